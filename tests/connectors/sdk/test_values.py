import copy
import json
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from connectors.sdk.values import dump_json, load_json, parse_json

NUMBERS = st.from_regex(r"-?(0|[1-9][0-9]{0,24})(\.[0-9]{1,24})?([eE][+-]?[0-9]{1,4})?", fullmatch=True)


@given(NUMBERS, st.sampled_from(["%s", "[%s]", '{"a": %s\n, "b": "x y"}', "[1.50, %s, 2]"]))
def test_no_number_changes_its_value(number, document):
    text = document % number
    written = dump_json(copy.deepcopy(load_json(dump_json(parse_json(text)))), indent=2)
    assert json.loads(written, parse_float=Decimal) == json.loads(text, parse_float=Decimal)


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_what_a_float_holds_stays_a_plain_float(number):
    assert [(type(each), each) for each in parse_json(f"[{number!r}, 1.50]")] == [(float, number), (float, 1.5)]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (r'{"\uD83D": "Great \ud83d"}', {"\ufffd": "Great \ufffd"}),
        (r'"\ude00\ud83d\ud83d\ude00\ud83d\u0041"', "\ufffd\ufffd😀\ufffdA"),
        (r'["\\ud83d", "\\\ud83d"]', ["\\ud83d", "\\\ufffd"]),
        ('"a\ud83db"', "a\ufffdb"),
    ],
    ids=range(4),
)
def test_half_a_character_is_replaced(text, value):
    assert parse_json(text) == value


def test_broken_json_with_half_a_character_is_still_broken():
    with pytest.raises(ValueError, match="EOF"):
        parse_json(r'["\ud83d"')


def test_whatever_was_written_can_be_loaded_though_it_could_not_come_from_outside():
    written = dump_json(["\ud83d", float("inf")])
    assert load_json(written) == ["\ufffd", float("inf")]
    with pytest.raises(ValueError, match="expected value"):
        parse_json(written)


@pytest.mark.parametrize("rest", ["12345678901234567.89", '[{"a":[0.10000000000000001]}]', "1", f"[{'1,' * 99}1e-400]"])
def test_numbers_beside_a_long_text_keep_their_digits(rest):
    text = f'{{"text":"{"lorem " * 1000}","rest":{rest}}}'
    assert dump_json(load_json(text)) == text
