from playwright.sync_api import expect

from tests.support.browser import assert_accessible
from tests.support.editor_page import EditorPage


def open_example(page, site, name, slug):
    page.goto("/workflows/")
    page.get_by_role("button", name="New workflow").click()
    card = page.locator("dialog[open]").get_by_role("button", name=name)
    expect(card).to_be_visible()
    assert_accessible(page)
    card.click()
    expect(page.locator(".canvas.is-ready")).to_be_visible()
    expect(page).to_have_url(f"{site.url}/workflows/{slug}/")
    return EditorPage(page, site, slug)


def test_an_example_opens_with_one_click_and_runs(page, served):
    open_example(page, served, "Sort new leads", "sort-new-leads")
    editor = open_example(page, served, "Sort new leads", "sort-new-leads-2")
    editor.button("Run").click()
    editor.button("Run", editor.dialog).click()
    expect(editor.card("save_lead")).to_have_attribute("data-status", "succeeded")
    assert served.api("GET", "/tables/leads/rows")["items"][0]["email"] == "ada@example.com"
