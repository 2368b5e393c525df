from unittest.mock import create_autospec

import pytest

from connectors.sdk import Tables
from tests.connectors.calling import MemoryHost, context, failure, perform


@pytest.fixture
def ctx():
    return context("tables", host=MemoryHost(tables=create_autospec(Tables, instance=True)))


def test_a_row_is_added_under_the_steps_idempotency_key(ctx):
    ctx.host.tables.add_row.return_value = {"n": 1}
    assert perform(ctx, "add_row", table=2026, values={"n": 1}) == {"row": {"n": 1}, "created": True}
    ctx.host.tables.add_row.assert_called_once_with("2026", {"n": 1}, "key-1")


@pytest.mark.parametrize("action", ["upsert_row", "delete_rows"])
@pytest.mark.parametrize("match", [None, {}, {"id": None}, {"id": ""}, {"id": " "}, {"id": []}, {"id": 1, "email": ""}])
def test_an_empty_match_changes_nothing(ctx, action, match):
    assert failure(perform, ctx, action, table="t", match=match).kind == "input"
    assert not ctx.host.tables.mock_calls


def test_zero_and_false_are_values_to_match(ctx):
    ctx.host.tables.delete_rows.return_value = [{"n": 0}]
    assert perform(ctx, "delete_rows", table="t", match={"n": 0, "ok": False}) == {"rows": [{"n": 0}], "count": 1}
