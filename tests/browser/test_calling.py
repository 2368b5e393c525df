import requests
from playwright.sync_api import expect

from tests.support.calling import called
from tests.support.editor_page import EditorPage
from tests.support.workflows import action, transform, workflow


def test_choosing_a_workflow_to_call_and_following_its_run(served, page):
    inputs = [{"key": "net", "type": "number", "required": True}, {"key": "note"}]
    add = transform("add", {"gross": "{{ trigger.net | times: 2 }}"})
    served.activate("taxed", called(add, name="Taxed", inputs=inputs, output={"gross": "{{ steps.add.gross }}"}))
    served.api(
        "PUT", "/workflows/quote", workflow(action("price", "workflows.run", {"input": {"net": 4}}), name="Quote")
    )
    editor = EditorPage(page, served, "quote").open()
    editor.open_step("price")
    editor.button("List the workflows that can be called").click()
    editor.panel.locator('[data-option="taxed"]').click()
    expect(page.locator("#callee")).to_contain_text("net number, required")

    hook = served.url + served.api("POST", "/workflows/quote/activate")["webhook_path"]
    run = served.run_when(requests.post(hook, json={}).json()["run"])
    page.goto(f"/runs/{run['id']}/")
    page.locator("#step-price > summary").click()
    page.locator("[data-child-run]").click()
    expect(page.locator("#parent-run")).to_have_text(f"Quote #{run['id']}")

    editor = EditorPage(page, served, "taxed").open()
    expect(editor.card("")).to_contain_text("Takes net, note")
    editor.open_step("")
    expect(page.locator("#callers")).to_contain_text("Quote")
    page.goto("/workflows/")
    page.locator('[data-workflow="taxed"]').get_by_role("switch").click()
    expect(page.locator("#active-callers")).to_contain_text("Quote calls this workflow")
    assert served.api("POST", "/workflows/taxed/archive")["callers"] == ["quote"]
