from unittest.mock import create_autospec

import pytest

from connectors.sdk import Tables
from tests.connectors.calling import MemoryHost, context, failure, perform


@pytest.fixture
def ctx():
    return context("tables", host=MemoryHost(tables=create_autospec(Tables, instance=True)))


@pytest.mark.parametrize(
    ("action", "more"),
    [("upsert_row", {}), ("delete_rows", {}), ("update_rows", {"values": {"a": 1}}), ("increment", {"column": "n"})],
)
@pytest.mark.parametrize("match", [None, {}, {"id": None}, {"id": ""}, {"id": " "}, {"id": []}, {"id": 1, "email": ""}])
def test_an_empty_match_changes_nothing(ctx, action, more, match):
    assert failure(perform, ctx, action, table="t", match=match, **more).kind == "input"
    assert not ctx.host.tables.mock_calls


@pytest.mark.parametrize("by", [None, "", "many", True, [1]])
def test_an_amount_that_is_no_number_is_not_taken_for_one(ctx, by):
    error = failure(perform, ctx, "increment", table="t", match={"id": 1}, column="n", by=by)
    assert error.message.startswith("“by” must be a number.")
    assert not ctx.host.tables.mock_calls


def test_an_update_needs_values(ctx):
    error = failure(perform, ctx, "update_rows", table="t", match={"id": 1}, values={})
    assert error.message == "“values” needs at least one column."


def test_zero_and_false_are_values_to_match(ctx):
    ctx.host.tables.delete_rows.return_value = [{"n": 0}]
    assert perform(ctx, "delete_rows", table="t", match={"n": 0, "ok": False}) == {"rows": [{"n": 0}], "count": 1}
