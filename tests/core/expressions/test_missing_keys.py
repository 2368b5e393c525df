"""A key that no item of a list has: a typo, unless a default says that it may be so."""

import pytest

from automate.core.expressions import FILTERS
from tests.support.templates import refusal, render

ROWS = [{"n": 1}, {"n": 2}]
KEYED = [name for name, each in FILTERS.items() if "key" in each.signature.partition(":")[2]] + ["table", "csv"]
LISTS = [name for name in KEYED if name not in ("reject", "hmac")]


@pytest.mark.parametrize("name", LISTS)
def test_a_later_default_applies(name):
    assert render(f"{{{{ rows | {name}: 'tax' | default: 'none' }}}}", rows=ROWS) == "none"
    assert render(f"{{{{ rows | {name}: 'tax' | size | plus: 1 | default: 0 }}}}", rows=ROWS) == 0
    assert render({"tax": f"{{{{ rows | {name}: 'tax' | optional }}}}"}, rows=ROWS) == {}


@pytest.mark.parametrize("name", [*LISTS, "reject"])
def test_without_a_later_default_it_is_a_typo(name):
    assert f'{name}: No item has the key "tax"' in refusal(f"{{{{ rows | default: 1 | {name}: 'tax' }}}}", rows=ROWS)


def test_a_default_does_not_replace_the_items_that_reject_keeps():
    assert render("{{ rows | reject: 'cancelled' | size | default: 0 }}", rows=ROWS) == 2


def test_a_default_hides_no_other_error():
    assert "is not a number" in refusal("{{ rows | sum | default: 0 }}", rows=ROWS)
