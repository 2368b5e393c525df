from playwright.sync_api import expect

from tests.support.workflows import action, transform, workflow


def test_typing_searches_and_a_refused_switch_stays_off_and_says_why(page, served):
    mail = action("tell", "email.send_email", {"to": "a@example.com", "subject": "Hi"}, connection="absent")
    served.api("PUT", "/workflows/blocked", workflow(mail, name="Blocked by a connection"))
    served.api("PUT", "/workflows/bystander", workflow(name="Bystander"))
    page.goto("/workflows/")
    page.get_by_role("searchbox").fill("blocked by")
    expect(page.locator("[data-workflow]")).to_have_count(1)
    page.get_by_role("switch").click()
    expect(page.get_by_role("dialog")).to_contain_text("There is no connection 'absent'")
    page.keyboard.press("Escape")
    expect(page.get_by_role("switch")).not_to_be_checked()


def test_the_run_dialog_starts_from_the_sample_and_keeps_a_mistyped_payload(page, served):
    trigger = {"connector": "webhook", "sample": {"total": 750}}
    served.api("PUT", "/workflows/by-hand", workflow(transform("a"), trigger=trigger))
    page.goto("/workflows/?q=by-hand")
    page.get_by_role("button", name="Run", exact=True).click()
    payload = page.get_by_label("Payload")
    expect(payload).to_have_value('{\n  "total": 750\n}')
    payload.fill('{"total": }')
    page.get_by_role("button", name="Simulate").click()
    expect(page.get_by_role("alert")).to_contain_text("Not valid JSON")
    expect(payload).to_have_value('{"total": }')
    payload.fill('{"total": 9}')
    page.get_by_role("button", name="Simulate").click()
    expect(page.locator("#run-facts")).to_contain_text("Simulated")
    expect(page.locator("#trigger")).to_contain_text('"total": 9')


def test_copying_works_over_plain_http_and_inside_a_dialog(open_page, served):
    hook = served.activate("plain-http", workflow(transform("a")))
    page = open_page(base_url=f"http://plain.test:{served.port}")
    page.goto("/workflows/?q=plain-http")
    assert page.evaluate("navigator.clipboard") is None
    page.locator(".address .mono").click()
    page.get_by_role("button", name="Copy the address").click()
    page.keyboard.press("Escape")
    page.get_by_role("searchbox").clear()
    page.keyboard.press("ControlOrMeta+V")
    expect(page.get_by_role("searchbox")).to_have_value(hook.replace("127.0.0.1", "plain.test"))
