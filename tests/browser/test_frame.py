from playwright.sync_api import expect

from automate.models import User
from tests.support.browser import assert_accessible


def background(page):
    return page.evaluate("getComputedStyle(document.body).backgroundColor")


def test_the_theme_follows_the_system_until_one_is_chosen_and_then_sticks(open_page):
    page = open_page(color_scheme="dark")
    page.goto("/workflows/")
    dark = background(page)
    page.get_by_role("button", name="Owner").click()
    assert_accessible(page)
    page.get_by_role("button", name="Light").click()
    light = background(page)
    assert light != dark
    assert 'data-theme="light"' in page.reload().text()
    assert background(page) == light


def test_a_toast_offers_its_action_and_keeps_markup_as_text(page):
    page.goto("/workflows/")
    page.evaluate("""async () => {
        const { toast } = await import("/static/js/toast.js");
        toast("Deleted <b>it</b>", { action: { label: "Undo", run: () => (document.title = "undone") } });
    }""")
    expect(page.locator(".toast p")).to_have_text("Deleted <b>it</b>")
    page.get_by_role("button", name="Undo").click()
    expect(page).to_have_title("undone")
    expect(page.locator(".toast")).to_have_count(0)


def test_the_database_can_be_used_in_a_process_that_has_a_browser(chromium, db):
    assert User.objects.count() == 0
