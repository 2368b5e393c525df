from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from automate.core import jsontext
from automate.core.errors import ExpressionError
from automate.core.expressions import FILTERS, Scope, compile_value
from tests.support.templates import refusal, render

ROWS = [{"n": "10", "who": {"name": "b"}}, {"n": 9.5, "who": {"name": "A"}}, {"who": None}, {"n": 10}]


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("7 | divided_by: 2", 3.5),
        ("6 | divided_by: 2.0", 3),
        ("1 | divided_by: 3 | times: 3 | floor", 1),
        ("1.1 | times: 3", 3.3),
        ("' 10' | plus: '0.50'", 10.5),
        ("9223372036854775807 | plus: 1", 2**63),
        ("2.675 | round: 2", 2.68),
        ("2.5 | round", 3),
        ("-2.5 | round", -3),
        ("1250 | round: -2", 1300),
        ("-1.005 | money: 'EUR'", "-€1.01"),
        ("-0.001 | money", "0.00"),
        ("1234.5 | money: 'JPY'", "¥1,235"),
        ("'12345678901234567.89' | plus: 0.01 | money: 'CHF'", "CHF 12,345,678,901,234,567.90"),
        ("'1,234.5' | to_number", 1234.5),
        ("'1 234,5' | to_number: decimal: ','", 1234.5),
        ("rows | sum: 'n'", 29.5),
        ("rows | map: 'who.name'", ["b", "A", None, None]),
        ("rows | where: 'n', 10 | size", 2),
        ("rows | where: 'n', '10' | size", 2),
        ("rows | where: 'n', nil | size", 1),
        ("rows | sort: 'n' | map: 'n'", [9.5, "10", 10, None]),
        ("rows | group_by: 'n' | map: 'items.size'", [2, 1, 1]),
        ("'1.5,1.50,1.5' | split: ',' | uniq", ["1.5", "1.50"]),
        ("nil | sum: 'typo'", 0),
        ("nil | average", None),
        ("'a' | escape | reverse", ["a"]),
        ("'1 < 2 <script>x</script><!-- y -->' | strip_html", "1 < 2 "),
        ("'ab' | regex_replace: '(?P<x>a)|(c)', '[\\g<x>\\2]'", "[a]b"),
        ("'ab' | regex_extract: 'c'", None),
        ("'w6k' | base64_decode", "é"),
    ],
)
def test_filter_gives_the_right_value_and_type(expression, result):
    found = render(f"{{{{ {expression} }}}}", rows=ROWS)
    assert repr(found) == repr(result)
    assert type(found) is type(result)


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("'abc' | plus: 1", 'plus: "abc" is not a number.'),
        ("rows[2].who | plus: 1", "rows[2].who | plus: null is not a number."),
        ("true | times: 2", "true is not a number"),
        ("'NaN' | abs", "not a number"),
        ("'1_0' | abs", "not a number"),
        ("'1,5' | plus: 1", "not a number"),
        ("'1,5' | to_number", "not a number"),
        ("'0,500' | to_number", "not a number"),
        ("'1.5' | to_number: decimal: ','", "not a number"),
        ("1 | divided_by: 0", "by zero"),
        ("1 | modulo: '0.0'", "by zero"),
        ("rows | sum: 'typo'", 'No item has the key "typo". Their keys are n, who.'),
        ("rows | map: 'typo'", "No item has the key"),
        ("rows | where: 'typo', 1", "No item has the key"),
        ("rows | table: 'typo'", "No item has the key"),
        ("rows | sum", "an object is not a number"),
        ("rows | where: 'n', 'greater', 1", "Did you mean 'greater_than'?"),
        ("'{' | parse_json", "Not valid JSON"),
        ("'1e999' | parse_json | plus: 1", "larger than the limit"),
        ("'/w==' | base64_decode", "not Base64 of UTF-8"),
        ("'a' | regex_extract: 'a', 2", "no group 2"),
    ],
)
def test_filter_fails_rather_than_guesses(expression, message):
    assert message in refusal(f"{{{{ {expression} }}}}", rows=ROWS)


SCALARS = st.sampled_from(
    [None, True, 0, -1, 2, 2.5, 1e308, 10**40, "", "a", ",", "(", "%F", "1d", "0001-01-01", "1e999"]
)
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("a"), inner))


@settings(max_examples=30)
@given(st.lists(VALUES, min_size=4, max_size=4))
def test_any_filter_on_any_data_gives_plain_json_or_its_own_message(values):
    for name in FILTERS:
        for count in range(4):
            arguments = ", ".join(f"v[{index + 1}]" for index in range(count))
            try:
                result = render(f"{{{{ v[0] | {name}: {arguments} }}}}", v=values)
            except ExpressionError as error:
                unforeseen = error.__cause__
            else:
                unforeseen = None
                assert jsontext.parse(jsontext.dumps(result)) == result
            assert unforeseen is None, name


FRAGMENTS = ["{{", "}}", "{%", "%}", " ", "-", "a", ".", "0", "[", "]", "(", ")", "..", "|", ":", "'", "if ", "endif"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join), st.sampled_from([None, "url", "json", "html"]))
def test_any_text_gives_plain_json_or_an_expression_error(text, escape):
    for template in (text, f"{{{{ a{text} }}}}", f"{{% if {text} %}}1{{% endif %}}"):
        with suppress(ExpressionError):
            result = compile_value(template, escape)(Scope(a=[1]))
            assert jsontext.parse(jsontext.dumps(result)) == result
