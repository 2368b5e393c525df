from playwright.sync_api import expect

from tests.support.browser import assert_accessible
from tests.support.workflows import approval, transform, workflow

PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True}


def test_approvals_are_answered_on_a_phone_by_link_and_in_the_list(served, open_page):
    steps = transform("link", "{{ links.a }}"), approval("a", "Refund Ann?"), approval("b", "Refund Bo?")
    served.api("PUT", "/workflows/refunds", workflow(*steps))
    run = served.run_when(served.api("POST", "/workflows/refunds/runs")["id"], "waiting")
    editor, stranger = open_page("editor", **PHONE), open_page(None, **PHONE)
    editor.goto("/tables/")
    editor.get_by_role("button", name="Tables").tap()
    for link in editor.get_by_role("navigation").get_by_role("link").all():
        expect(link).to_be_in_viewport(ratio=1)
    editor.get_by_role("link", name="Approvals").tap()
    editor.locator("article", has_text="Refund Bo?").get_by_label("Comment").fill("Typed before the update")
    assert_accessible(editor)

    stranger.goto(run["steps"]["link"]["output"])
    assert_accessible(stranger)
    card = stranger.locator("section", has_text="Refund Ann?")
    card.get_by_label("Your name").fill("Kim")
    card.get_by_label("Your name").press("Enter")
    card.get_by_role("button", name="Approve").tap()
    expect(card).to_contain_text("Approved")

    expect(editor.locator("article", has_text="Refund Ann?")).to_contain_text("by Kim (by link)")
    editor.locator("article", has_text="Refund Bo?").get_by_role("button", name="Reject").tap()
    a, b = (served.run_when(run["id"])["steps"][key]["output"] for key in "ab")
    assert (a["approved"], a["by"]) == (True, "Kim (by link)")
    assert (b["approved"], b["by"], b["comment"]) == (False, "editor", "Typed before the update")
