import requests
from playwright.sync_api import expect

from tests.support.browser import assert_accessible
from tests.support.workflows import action, filter_step, workflow


def orders(limit, tag):
    values = {"note": f"{{{{ trigger.name }}}} is {tag}"}
    return workflow(
        filter_step("big", "{{ trigger.total }}", "greater_than", limit),
        action("tag", "tables.add_row", {"table": "backtested", "values": values}, ["big"]),
    )


def test_the_publish_dialog_shows_which_runs_would_change_and_how(served, page):
    hook = served.activate("backtested", orders(500, "VIP"))
    for total in (400, *[100] * 10, 900):
        served.run_when(requests.post(hook, json={"name": "<b>Ann</b>", "total": total}).json()["run"])
    served.api("PUT", "/workflows/backtested", orders(300, "Gold"))
    page.goto("/workflows/backtested/")
    page.get_by_role("button", name="Publish").click()
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("2 of 12 runs would change")
    expect(dialog.locator("del")).to_have_text('"<b>Ann</b> is VIP"')
    expect(dialog.locator("ins mark")).to_have_text("Gold")
    dialog.locator(".backtest-run summary").last.click()
    expect(dialog.get_by_text("would newly run")).to_be_visible()
    assert_accessible(page)

    dialog.get_by_label("Runs to replay").select_option("10")
    expect(dialog).to_contain_text("1 of 10 runs would change")
    assert served.api("GET", "/tables/backtested/rows")["count"] == 1
    dialog.get_by_role("button", name="Publish").click()
    expect(dialog).to_be_hidden()
    assert served.api("GET", "/workflows/backtested")["published_version"] == 2
    assert served.api("POST", "/workflows/backtested/backtest", {"last": 10})["runs"][0]["steps"][0]["input"] == [
        {"path": "values.note", "before": "<b>Ann</b> is VIP", "after": "<b>Ann</b> is Gold"}
    ]
