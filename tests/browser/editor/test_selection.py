from playwright.sync_api import expect

from tests.support.browser import assert_accessible
from tests.support.editor_page import middle
from tests.support.workflows import action, filter_step, transform


def expect_selected(editor, *keys):
    expect(editor.page.locator(".is-selected strong")).to_have_text(list(keys))
    expect(editor.page.locator("#selection-bar")).to_contain_text(f"{len(keys)} selected")


def test_steps_are_selected_in_every_way_and_acted_on_together(edit, page):
    editor = edit(transform("a"), transform("b", after=["a"]), transform("c", after=["a"]), transform("d", after=["c"]))
    editor.button("Select steps").click()
    expect(editor.button("Test a")).to_be_hidden()
    page.get_by_label("Select b").click()
    editor.title("d").click(modifiers=["Shift"])
    expect_selected(editor, "b", "c", "d")
    assert_accessible(page)
    editor.button("Cancel").click()
    expect(editor.button("Test a")).to_be_visible()

    editor.title("a").click(button="right")
    page.get_by_role("button", name="Select step Space").click()
    expect_selected(editor, "a")
    editor.press("Escape")
    editor.title("d").click(modifiers=["Control"])
    expect_selected(editor, "d")

    left, right = editor.card("b").bounding_box(), editor.card("c").bounding_box()
    editor.drag((left["x"] - 30, left["y"] - 50), (right["x"] + 290, right["y"] + 110))
    expect_selected(editor, "b", "c")
    x, y = middle(editor.title("b"))
    editor.drag((x, y), (x - 160, y))
    expect(editor.toast("Moved 2 steps")).to_be_visible()
    assert [step["at"][0] for step in editor.saved()["steps"]] == [0, -320, 0, 160]

    editor.button("Delete").click()
    expect(editor.link("a", "d")).to_be_attached()
    editor.button("Undo", editor.toast("Deleted 2 steps")).click()
    expect(editor.link("c", "d")).to_be_attached()


def test_a_paste_reads_its_own_steps_and_is_undone_at_once(edit, page):
    reader = filter_step("b", "{{ steps.a.from }}", value="{{ trigger.n }}", after=["a"])
    editor = edit(transform("a"), reader, transform("c", after=["b"]), transform("d", after=["c"]))
    originals = editor.steps()
    for key in "ab":
        editor.title(key).click(modifiers=["Control"])
    editor.press("Control+c")
    expect(page.locator(".is-copied")).to_have_count(2)
    editor.press("Control+v")
    expect(editor.card("b_2")).to_be_in_viewport(ratio=0.99)
    steps = editor.steps()
    rule = steps["b_2"]["config"]["rules"][0]
    assert (rule["field"], rule["value"], steps["b_2"]["depends_on"]) == (
        "{{ steps.a_2.from }}",
        "{{ trigger.n }}",
        ["a_2"],
    )
    assert ({key: steps[key] for key in originals}, steps["b_2"]["number"]) == (originals, 6)
    editor.press("Control+z")
    expect(editor.card("a_2")).not_to_be_attached()
    assert editor.steps() == originals
    editor.press("Escape")
    expect(page.locator(".is-copied")).to_have_count(0)
    editor.card("c").press("Control+d")
    expect(editor.link("b (yes)", "c_2")).to_be_attached()


def test_a_cut_crosses_tabs_without_secrets_and_foreign_text_gets_a_message(edit, page, served):
    served.connect("clipboard", "http", base_url="https://example.com", auth="bearer", token="STORED-SECRET")
    config = {"headers": {"X-Api-Key": "TYPED-SECRET"}, "json": {"id": 2**70 + 1}}
    source = edit(action("call", "http.http_request", config, connection="clipboard"))
    source.title("call").click(modifiers=["Control"])
    source.button("Cut").click()
    expect(source.toast("Cut 1 step. Credentials")).to_be_visible()

    target = edit(on=page.context.new_page())
    target.press("Control+v")
    expect(target.card("call")).to_contain_text("2 problems")
    pasted = target.steps()["call"]
    assert (pasted["connection"], pasted["config"]["json"]) == ("clipboard", config["json"])

    target.press("Escape")
    target.open_step("", "Sample")
    box = target.panel.get_by_label("JSON payload")
    box.click()
    target.press("Control+a", "Control+v")
    assert '"key":"call"' in box.input_value()
    assert "SECRET" not in box.input_value()
    target.type(box, "hello")
    target.press("Control+a", "Control+c", "Escape", "Control+v")
    expect(target.toast("The clipboard holds no steps")).to_be_visible()


def test_cutting_a_filter_asks_first_and_pasting_puts_it_back(edit, page):
    branches = transform("yes", after=["big"]), transform("no", after=["big.no"])
    editor = edit(filter_step("big", "{{ trigger.big }}"), *branches)
    before = editor.steps()
    editor.card("big").focus()
    editor.press("Delete")
    expect(editor.dialog).to_contain_text("“no” runs only when big is No. It would run for every event.")
    editor.press("Enter")
    expect(editor.card("big")).to_be_focused()
    assert editor.steps() == before
    editor.press("Control+x")
    editor.button("Cut anyway").click()
    expect(editor.card("big")).to_have_count(0)
    editor.press("Control+v")
    expect(editor.toast("Pasted 1 step back in place.")).to_be_visible()
    assert editor.steps() == before
