import pytest

from automate.core.errors import ExpressionError
from automate.core.expressions import Placeholder, Scope, compile_value
from automate.core.expressions.rules import compile_rules


@pytest.fixture
def scope():
    scope = Scope(trigger={}, steps={"tag": {"rows": [{"n": 1}]}, "shape": {"ns": [Placeholder("[steps.tag.id]")]}})
    scope.sampled = [("steps", "tag"), ("files", "pdf")]
    return scope


@pytest.mark.parametrize(
    ("template", "shown"),
    [
        ("{{ steps.tag.id }}", "[steps.tag.id]"),
        ("{{ files.pdf.name }}", "[files.pdf.name]"),
        ("{{ steps.tag.id | plus: 1 | date: '%F' | default: 2 | optional }}", "[steps.tag.id]"),
        ("{{ 1 | times: steps.tag.id }}", "[steps.tag.id]"),
        ("/tags/{{ steps.tag.id }}", "/tags/[steps.tag.id]"),
        ("{{ steps.tag.rows | sum: 'total' }}", "[steps.tag.rows]"),
        ("{% for row in steps.tag.rows %}{{ row.n }}{{ row.name }}{% endfor %}", "1[row.name]"),
        ("{% for row in steps.tag.more %}{{ row.name }}{% endfor %}", "[row.name]"),
        ("{{ steps.shape.ns | sum }}", "[steps.shape.ns]"),
        ("{{ steps.shape.ns[0].deeper }}", "[steps.shape.ns[0].deeper]"),
    ],
)
def test_what_a_sample_lacks_is_a_visible_placeholder(scope, template, shown):
    result = compile_value(template, "url" if template.startswith("/") else None)(scope)
    assert (result, type(result)) == (shown, Placeholder)


def test_real_data_still_fails_on_a_missing_field(scope):
    with pytest.raises(ExpressionError, match="is missing"):
        compile_value("{{ steps.shape.typo }}")(scope)


@pytest.mark.parametrize("check", ["equals", "not_equals", "exists", "not_exists", "matches"])
def test_no_rule_matches_a_placeholder(scope, check):
    output = compile_rules([{"field": "{{ steps.tag.id }}", "check": check, "value": "tag"}])(scope)
    assert not output["passed"]
    assert "[steps.tag.id] is not in the sample" in output["rules"][0]["note"]
