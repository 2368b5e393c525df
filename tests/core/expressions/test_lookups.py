import pytest

from automate.core.expressions import Scope, compile_fields, compile_value
from tests.support.templates import refusal, render


def test_lone_expression_keeps_its_type():
    data = {"n": 4, "ok": False, "xs": [1, 2], "zip": "0150", "none": None, "big": 10**30}
    body = {key: f"{{{{ trigger.{key} }}}}" for key in data} | {"text": "n={{ trigger.n }}"}
    assert repr(render(body, "json", trigger=data)) == repr(data | {"text": "n=4"})


@pytest.mark.parametrize(
    ("value", "text"),
    [(None, ""), (True, "true"), (2.0, "2"), (1e-7, "0.0000001"), ({"a": [None, "é"]}, '{"a":[null,"é"]}')],
)
def test_value_inside_text_is_written_as_people_expect(value, text):
    assert render("<{{ v }}>", v=value) == render("<{% echo v %}>", v=value) == f"<{text}>"


@pytest.mark.parametrize("path", ["xs[1][0]", "xs.1.0", "xs.last.first", "xs[-1][zero]", 'xs["1"].0'])
def test_list_item_is_read_by_any_spelling(path):
    assert render(f"{{{{ {path} }}}}", xs=[[1], [2]], zero=0) == 2


@pytest.mark.parametrize("key", ["is-paid", "2fa", "2-fa", "1", "007", "-x", "limit", "in", "empty", "true", "größe"])
def test_any_step_key_works_after_a_dot(key):
    template = f"{{{{ steps.{key}.ok }}}} {{% if steps.{key}.ok %}}yes{{% endif %}}"
    assert render(template, steps={key: {"ok": 1}}) == "1 yes"


def test_dots_in_strings_numbers_and_ranges_are_not_keys():
    assert render("{{ 'a.b' }} {{ -1.5 }} {{ (1..a.n) }} {{ (a.n..3) }}", a={"n": 2}) == "a.b -1.5 [1,2] [2,3]"


def test_missing_field_is_named_with_the_keys_that_are_there():
    data = {"row": {"sku": "K2"}}
    assert refusal("{{ trigger.sku }}", trigger=data) == "trigger.sku is missing: trigger has the keys row."
    assert refusal("x{{ trigger.row.sku.a }}", trigger=data) == "trigger.row.sku.a is missing: trigger.row.sku is text."
    assert refusal("{{ sku }}", trigger=data) == "sku is missing: the names here are trigger."
    assert render("{{ trigger.sku | default: 'K0' }}", trigger=data) == "K0"


@pytest.mark.parametrize(
    "template",
    [
        "{{ a.typo | upcase }}",
        "{{ 1 | plus: a.typo }}",
        "{{ a[a.typo] }}",
        "{{ a.other | default: a.typo }}",
        "{% assign x = a.typo %}{{ x.y }}",
        "{% for x in a.typo %}{% endfor %}",
        {"{{ a.typo }}": 1},
    ],
)
def test_missing_field_fails_wherever_it_is_used(template):
    assert "a.typo is missing" in refusal(template, a={"b": 1})


@pytest.mark.parametrize(
    "path", ["o.size", "o.first", "o.items", "o.__class__", "t.upper", "t[0]", "xs.append", "xs.5"]
)
def test_only_data_can_be_read(path):
    assert "is missing" in refusal(f"{{{{ {path} }}}}", o={"a": 1}, t="abc", xs=[1])


@pytest.mark.parametrize(("value", "result"), [(None, 5), ("", 5), (0, 0), (False, False), ([], []), (" ", " ")])
def test_default_replaces_only_null_and_empty_text(value, result):
    assert repr(render("{{ v | default: 5 }}", v=value)) == repr(result)


def test_fallback_is_not_needed_when_the_value_is_there():
    assert render("{{ a | default: nowhere }}", a=1) == 1


@pytest.mark.parametrize(
    "body",
    [
        {"city": "{{ t.city }}", "floor": "{{ t.floor | optional }}", "all": ["{{ t.floor | optional }}"]},
        '{"city": "{{ t.city }}", "floor": {{ t.floor | optional }}, "all": [{{ t.floor | optional }}]}',
    ],
)
def test_optional_leaves_out_only_what_is_missing(body):
    assert render(body, "json", t={"city": "Bern"}) == {"city": "Bern", "all": []}
    assert render(body, "json", t={"city": "Bern", "floor": 0}) == {"city": "Bern", "floor": 0, "all": [0]}


def test_optional_input_is_left_out_of_a_config():
    resolve = compile_fields({"cc": "{{ x | optional }}", "url": "/{{ y }}", "text": "/{{ y }}"}, {"url": "url"})
    assert resolve(Scope(y="a b")) == {"url": "/a%20b", "text": "/a b"}
    assert render("{{ x | optional }}") is None


def test_keys_are_templates_and_may_not_collide():
    assert render({"{{ a }}": 1, "x{{ a }}": 2}, a=7) == {"7": 1, "x7": 2}
    assert "Two keys" in refusal({"{{ a }}": 1, "7": 2}, a=7)


def test_data_is_never_evaluated():
    text = "{{ secret }}{% if"
    assert render(["{{ a }}", "{% capture c %}{{ a }}{% endcapture %}{{ c }}"], a=text, secret=1) == [text, text]


def test_reading_all_steps_does_not_tie_the_result_to_later_ones():
    scope = Scope(steps={"a": 1})
    scope["steps"]["b"] = compile_value("{{ steps }}")(scope)
    assert scope["steps"] == {"a": 1, "b": {"a": 1}}


def test_child_scope_keeps_settings_and_leaves_its_parent_alone():
    scope = Scope(a=1)
    scope.timezone, scope.sampled = "Asia/Tokyo", [("a",)]
    child = scope.child(item=2)
    assert (child, child.timezone, child.sampled, scope) == ({"a": 1, "item": 2}, "Asia/Tokyo", [("a",)], {"a": 1})


@pytest.mark.parametrize("path", ["steps.vip.id", "step2.id", "step2"])
def test_reading_a_skipped_step_says_that_it_has_not_run(path):
    assert refusal("{{ " + path + " }}", steps={"other": 1}).startswith(f"{path} is missing: that step has not run.")
