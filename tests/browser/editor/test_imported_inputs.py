import json

from playwright.sync_api import expect

from tests.support.workflows import action


def test_an_optional_boolean_is_yes_no_or_not_set_and_null_survives_an_edit_beside_it(edit, page, served, fake_http):
    text = {"type": "string", "nullable": True}
    properties = {"tame": {"type": "boolean"}, "home": {"properties": {"street": text, "city": text}}}
    body = {"content": {"application/json": {"schema": {"properties": properties}}}}
    paths = {"/cats": {"patch": {"operationId": "changeCat", "requestBody": body}}}
    file = {"openapi": "3.0.3", "info": {"title": "Cats"}, "servers": [{"url": fake_http.url()}], "paths": paths}
    page.goto("/connections/")
    page.get_by_role("button", name="Import an API").first.click()
    upload = {"name": "cats.json", "mimeType": "application/json", "buffer": json.dumps(file).encode()}
    page.get_by_label("OpenAPI 3 file").set_input_files(upload)
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("change_cat")).to_be_visible()

    editor = edit(action("cat", "cats.change_cat", {"home": {"street": None}}))
    editor.open_step("cat")
    for label, value in [("Yes", True), ("Not set", None), ("No", False)]:
        editor.panel.get_by_label("Tame").select_option(label=label)
        assert editor.steps()["cat"]["config"].get("tame") is value
    editor.type(editor.panel.get_by_label("City"), "Oslo")
    editor.saved()
    editor.open().open_step("cat")
    expect(editor.panel.get_by_label("Tame")).to_have_value("false")
    fake_http.reply("PATCH")
    served.run_when(served.api("POST", f"/workflows/{editor.slug}/runs", {})["id"])
    assert fake_http.requests[-1].json == {"tame": False, "home": {"street": None, "city": "Oslo"}}
