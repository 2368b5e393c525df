import pytest
import requests
from playwright.sync_api import expect

from tests.support.browser import assert_accessible
from tests.support.fake_http import Reply
from tests.support.triggers import Listing, hook
from tests.support.workflows import delay, transform, workflow


@pytest.mark.parametrize(("answer", "runs"), [("Catch up", 6), ("Start from now", 0)])
def test_reactivating_asks_what_becomes_of_items_that_came_meanwhile(served, page, fake_http, answer, runs):
    source, slug = Listing(fake_http), f"meanwhile-{runs}"
    served.activate(slug, workflow(transform("note"), trigger=source.trigger(), name=slug))
    page.goto(f"/workflows/?q={slug}")
    page.get_by_role("switch").click()
    expect(page.get_by_role("switch")).not_to_be_checked()
    source.add(*range(6))
    page.get_by_role("switch").click()
    page.get_by_label(answer).check()
    page.get_by_role("button", name="Activate").click()
    expect(page.get_by_role("dialog")).to_be_hidden()
    expect(page.get_by_role("switch")).to_be_checked()
    served.api("POST", f"/workflows/{slug}/poll")
    assert served.api("GET", f"/runs?workflow={slug}")["count"] == runs
    served.api("POST", f"/workflows/{slug}/deactivate")


def test_deactivating_counts_what_waits_and_offers_to_cancel_it(served, page):
    url = served.activate("leftovers", workflow(delay("wait", "1h"), trigger=hook({"count": 3}), name="leftovers"))
    run_id = [requests.post(url, json={}).json()["run"] for _ in range(5)][2]
    served.run_when(run_id, "waiting")
    page.goto("/workflows/?q=leftovers")
    page.get_by_role("switch").click()
    expect(page.get_by_role("dialog")).to_contain_text("1 run is waiting")
    expect(page.get_by_role("dialog")).to_contain_text("2 collected records will be held")
    assert_accessible(page)
    page.get_by_label("Cancel it instead").check()
    page.get_by_role("button", name="Deactivate").click()
    expect(page.get_by_role("switch")).not_to_be_checked()
    assert served.run_when(run_id)["status"] == "cancelled"
    assert len(served.api("POST", "/workflows/leftovers/release")["runs"]) == 1


def test_the_list_marks_a_source_that_fails(served, page, fake_http):
    source = Listing(fake_http)
    served.activate("ailing", workflow(transform("note"), trigger=source.trigger(), name="ailing"))
    source.before_page = lambda _: Reply(500)
    served.api("POST", "/workflows/ailing/poll")
    page.goto("/workflows/?q=ailing")
    expect(page.get_by_text("Source failing")).to_be_visible()
    served.api("POST", "/workflows/ailing/deactivate")
