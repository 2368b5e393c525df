"""What `to_number` reads is a number everywhere."""

import pytest

from tests.support.templates import refusal, render


@pytest.mark.parametrize("text", ["1,200.50", "1 200.50", "1'200.5", "1\u202f200.50"])
def test_grouped_thousands_are_read_by_arithmetic_totals_sorting_and_checks(text):
    data = {"n": text, "all": [text, "900", 10_000]}
    assert render("{{ n | to_number }} {{ n | plus: 1 }} {{ all | sum }}", **data) == "1200.5 1201.5 12100.5"
    assert render("{{ all | sort }}", **data) == ["900", text, 10_000]
    assert render("{% if n >= 500 and n < '1,300' and n == 1200.5 %}yes{% endif %}", **data) == "yes"


@pytest.mark.parametrize("text", ["1,20", "12,00.5", "1.200,50", "0,500", "1,,200", "1234,567"])
def test_what_is_not_grouped_in_threes_is_no_number(text):
    assert "not a number" in refusal("{{ n | plus: 1 }}", n=text)
    assert "not a number" in refusal("{{ n | to_number }}", n=text)


def test_a_code_does_not_equal_a_number_and_a_time_is_not_grouped():
    assert render("{% if '030 123' == 30123 or '1,200' == '1200' %}equal{% endif %}") == ""
    assert "1 200" in refusal("{{ '1 200' | to_unix }}")
    assert render("{{ 0 | date_add: '1,200' | to_unix }}") == 1200
