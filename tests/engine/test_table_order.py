import tracemalloc

import pytest
from django.db import connection

from automate.core.errors import InvalidInput
from automate.engine.db.driver import fetch
from automate.engine.host import table_rows
from automate.models.transactions import writing
from tests.support.workflows import action, workflow

TOTALS = [10, None, "9", "b", 2.5, "A", "", 10]


@pytest.mark.parametrize("limit", [None, 1, 3, 100])
@pytest.mark.parametrize(
    ("sort", "ids"),
    [
        ([], [0, 1, 2, 3, 4, 5, 6, 7]),
        (["Total"], [4, 2, 0, 7, 5, 3, 1, 6]),
        (["-total"], [3, 5, 0, 7, 2, 4, 1, 6]),
        (["total", "-id"], [4, 2, 7, 0, 5, 3, 6, 1]),
    ],
)
def test_numbers_come_before_text_and_empty_cells_last(db, sort, ids, limit):
    for number, total in enumerate(TOTALS):
        table_rows.add_row("t", {"id": number, "Total": total})
    table_rows.update_rows("t", {"id": 0}, {"moved": "on PostgreSQL's disk"})
    assert [row["id"] for row in table_rows.find_rows("t", {}, sort, limit)] == ids[:limit]


def test_a_step_sorts_and_limits_the_rows_that_match(engine):
    with writing():
        for number in range(6):
            table_rows.add_row("t", {"N": number, "odd": number % 2})
    top = action("top", "tables.find_rows", {"table": "t", "match": {"odd": 0}, "sort": "-n", "limit": "2"})
    first = action("first", "tables.find_rows", {"table": "t", "match": {"odd": 1}, "limit": 1})
    steps = engine.run(workflow(top, first))["steps"]
    assert steps["top"]["output"] == {"rows": [{"N": n, "odd": 0, "n": n} for n in (4, 2)], "count": 2}
    assert steps["first"]["output"] == {"rows": [{"N": 1, "odd": 1}], "count": 1}


def test_a_column_that_the_table_lacks_is_named_unless_it_has_no_rows(db):
    table_rows.find_or_create("t")
    assert table_rows.find_rows("t", {}, ["total"]) == []
    table_rows.add_row("t", {"total": 1})
    with pytest.raises(InvalidInput, match=r"no column “total desc” to sort by\. It has total"):
        table_rows.find_rows("t", {}, ["total desc"])


@pytest.mark.parametrize(("sort", "numbers"), [([], [0, 1]), (["-n"], [4999, 4998])])
def test_a_small_limit_holds_few_rows_of_a_table_that_is_over_the_cap(db, monkeypatch, sort, numbers):
    monkeypatch.setattr(table_rows, "MAX_FILE_BYTES", 100_000)
    table, _ = table_rows.find_or_create("t")
    table_rows.add_rows(table, [table_rows.encode(table, {"n": n, "text": "x" * 2000}) for n in range(5000)])
    tracemalloc.start()
    rows = table_rows.find_rows("t", {}, sort, 2)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert [row["n"] for row in rows] == numbers
    assert peak < 4_000_000
    with pytest.raises(InvalidInput, match="Match fewer"):
        table_rows.find_rows("t", {}, sort, 100)


def test_a_refusal_leaves_no_cursor_for_its_traceback_to_close_later(db, monkeypatch):
    if connection.vendor != "postgresql":
        pytest.skip("Only there does the server hold a cursor.")
    monkeypatch.setattr(table_rows, "MAX_FILE_BYTES", 1)
    table_rows.add_row("t", {"n": 1})
    with pytest.raises(InvalidInput) as refusal:
        table_rows.find_rows("t", {}, limit=5)
    assert (fetch("SELECT name FROM pg_cursors WHERE name <> ''", ()), bool(refusal.tb)) == ([], True)
