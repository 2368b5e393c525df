import pytest

from automate.core.errors import ExpressionError
from automate.core.expressions import Scope, compile_value
from tests.support.templates import render


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("missing.deep", False),
        ("missing == nil", True),
        ("missing > 1", False),
        ("missing == empty", True),
        ("zero", True),
        ("ten == 10", True),
        ("ten != '10.0'", True),
        ("ten > '9'", True),
        ("'ten' > 9", False),
        ("zero == false", False),
        ("xs contains '1'", True),
        ("xs != empty", True),
        ("' ' == blank", True),
        ("(zero or missing) and missing", False),
        ("zero or missing and missing", True),
    ],
)
def test_if_compares_as_a_filter_step_does(condition, holds):
    template = f"{{% if {condition} %}}if{{% endif %}}{{% unless {condition} %}}unless{{% endunless %}}"
    assert render(template, zero=0, ten="10", xs=[1]) == ("if" if holds else "unless")


@pytest.mark.parametrize(
    ("template", "text"),
    [
        ("{% for x in xs offset: 1 limit: 2 reversed %}{{ x }}{% endfor %}", "32"),
        ("{% for x in xs limit: 0 %}{{ x }}{% else %}none{% endfor %}", "none"),
        (
            "{% for x in xs %}{% if x == 2 %}{% continue %}{% elsif x == 4 %}{% break %}{% endif %}{{ x }}{% endfor %}",
            "13",
        ),
        ("{% for p in o %}{{ p[0] }}={{ p[1] }}{% endfor %}", "a=1"),
        (
            "{% for o in (1..2) %}{% for b in (1..1) %}{{ forloop.parentloop.index }}{% endfor %}{% endfor %}{{ o.a }}",
            "121",
        ),
        ("{% assign n = 0 %}{% for x in xs %}\n  {% assign n = n | plus: x %}\n{% endfor %}{{ n }}", "10"),
        ("{% for x in xs %}{{ x }}{% unless forloop.last %}\n{% endunless %}{% endfor %}", "1\n2\n3\n4"),
        ("{% case o.a %}{% when 0 %}no{% when '1', 2 %}low{% else %}high{% endcase %}", "low"),
        ("{% liquid\n# it's fine\nassign v = o.a\n# isn't it\necho xs.0 | plus: v\n%}", "2"),
        ("{% raw %}{{ o }}{% endraw %}{% comment %}{{ x }}{% endcomment %}{% # note %}", "{{ o }}"),
        ("a \n{{- o.a -}}\n b\n", "a1b\n"),
    ],
)
def test_tags_render(template, text):
    assert render(template, xs=[1, 2, 3, 4], o={"a": 1}) == text


def test_assigned_names_stay_inside_their_template():
    scope = Scope(a=1)
    assert compile_value(["{% assign a = 2 %}{{ a }}", "{{ a }}"])(scope) == ["2", 1]
    assert scope == {"a": 1}


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("{{ a", "Bad expression syntax"),
        ("{{ }}", "Bad expression syntax"),
        ("one\n{{ a b }}", 'line 2, "{{ a b }}"'),
        ("{% if a %}", "endif"),
        ("{% if a %}{% else if b %}{% endif %}", "elsif"),
        ("{% include 'x' %}", "include"),
        ("{% render 'x' %}", "render"),
        ("{% break %}", "inside {% for %}"),
        ("{{ a | upcas }}", "Did you mean 'upcase'?"),
        ("{% if false %}{{ a | plus }}{% endif %}", "Write it as plus: number"),
        ("{{ a | newline_to_br: in_html: true }}", "unexpected keyword"),
        ("{{ a | regex_extract: '(' }}", "is not valid"),
    ],
)
def test_mistake_is_found_when_compiling(template, message):
    with pytest.raises(ExpressionError) as caught:
        compile_value({"a": [template]})
    assert message in str(caught.value)
