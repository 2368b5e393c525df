from playwright.sync_api import expect

from tests.support.workflows import action


def test_a_key_that_is_typed_into_a_request_moves_into_a_connection_in_a_click(edit, page):
    editor = edit(action("call", "http.http_request", {"url": "https://moved.test/a"}))
    editor.open_step("call")
    offer = editor.panel.locator("#movable")
    expect(offer).to_be_hidden()
    editor.type(editor.field("config.url").locator("textarea"), "https://moved.test/a?n=1&api_key=sesame")
    expect(offer).to_contain_text("the api_key parameter")
    editor.button("Move into a connection").click()
    expect(editor.panel.locator("#connection")).to_have_value("moved-test")
    expect(offer).to_be_hidden()
    assert editor.steps()["call"]["config"] == {"url": "https://moved.test/a?n=1"}
    editor.button("Import curl").click()
    editor.dialog.get_by_role("textbox").fill("curl 'https://moved.test/a?key=customer'")
    editor.button("Fill in the step").click()
    expect(editor.dialog.get_by_label("It is no credential")).to_be_checked()
    editor.button("Fill in the step").click()
    expect(editor.field("config.url").locator("textarea")).to_have_value("https://moved.test/a?key=customer")
