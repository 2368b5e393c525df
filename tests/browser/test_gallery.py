from playwright.sync_api import expect

from automate.gallery import examples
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


def test_an_example_leads_to_the_connection_that_it_needs(page, served, fake_http):
    fake_http.reply("/auth.test", json={"ok": True, "user": "bot", "team": "Shop"})
    example = examples()["failed-runs-to-slack"].definition.as_data()
    example["steps"][0]["connection"] = "yet to add"
    served.api("PUT", f"/workflows/{example['slug']}", example)
    editor = EditorPage(page, served, example["slug"]).open()
    editor.button("Activate").click()
    editor.dialog.get_by_role("button", name="There is no connection").click()
    expect(editor.field("config.channel")).to_contain_text("#your-channel is only an example")

    editor.button("Connect Slack").click()
    page.get_by_text("More settings").click()
    editor.dialog.get_by_label("Base URL").fill(fake_http.url())
    editor.dialog.locator("#field-token").fill("xoxb-t0ken")
    editor.button("Save and test").click()
    editor.button("Done").click()
    expect(page.locator("#needs")).to_be_hidden()
    editor.button("Activate").click()
    expect(editor.dialog).to_contain_text("#your-channel is only an example")
    expect(editor.button("Activate", editor.dialog)).to_be_enabled()
