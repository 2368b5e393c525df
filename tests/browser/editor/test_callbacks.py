import requests
from playwright.sync_api import expect

from tests.support.browser import assert_accessible
from tests.support.workflows import callback, delay, transform, workflow


def test_a_callback_is_chosen_in_the_panel_and_its_link_is_picked_as_data(edit, page):
    editor = edit(transform("tell", {"to": ""}), delay("wait", "1d", after=["tell"]))
    editor.open_step("wait")
    editor.panel.get_by_role("radio", name="Callback").click()
    assert editor.steps()["wait"]["config"] == {"callback": {}}
    editor.type(editor.field("config.callback").locator("textarea"), "2h")
    assert editor.steps()["wait"]["config"] == {"callback": {"timeout": "2h"}}
    editor.press("Escape")
    editor.open_step("tell")
    editor.field("config.fields").locator("textarea").last.click()
    page.locator("#data-picker").get_by_role("button", name="links.wait").click()
    assert editor.steps()["tell"]["config"]["fields"] == {"to": "{{ links.wait }}"}


def test_the_runs_page_gives_the_link_and_follows_the_callback(served, page):
    address = served.activate("called-back", workflow(callback("back", "1h")))
    run = served.run_when(requests.post(address).json()["run"], "waiting")
    page.goto(f"/runs/{run['id']}/")
    link = page.locator("pre", has_text="/hooks/cbk_")
    expect(link).to_be_visible()
    assert_accessible(page)
    assert requests.post(link.inner_text(), json={"state": "rendered"}).status_code == 202
    expect(link).to_have_count(0)
    expect(page.get_by_text("rendered").first).to_be_attached()
