from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from automate.core.errors import InvalidInput
from automate.core.jsontext import dumps, loads
from automate.engine.host import table_rows
from automate.models import Row
from automate.models.transactions import writing
from tests.support.workflows import action, workflow

COUNTER = {"table": "counters", "match": {"name": "invoices"}, "column": "last"}


def test_steps_at_once_each_get_a_value_of_their_own(engine):
    run = engine.run(workflow(action("count", "tables.increment", COUNTER, for_each=[*range(20)], parallel=20)))
    assert sorted(result["value"] for result in run["steps"]["count"]["output"]) == [*range(1, 21)]
    assert Row.objects.get().values == {"name": "invoices", "last": 20}


def test_workers_with_connections_of_their_own_lose_no_increment(transactional_db):
    def count(_):
        try:
            with writing():
                return table_rows.increment("counters", {"name": "a"}, "total", 0.1)
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(count, range(30))) == [tenths / 10 for tenths in range(1, 31)]
    assert Row.objects.get().values == {"name": "a", "total": 3}


@pytest.mark.parametrize(
    ("cell", "by", "value"),
    [
        ("0.1", "0.2", "0.3"),
        ("null", "-2", "-2"),
        ('""', '"1,200.50"', "1200.5"),
        ('"41"', "1", "42"),
        ("12345678901234567.89", "0.01", "12345678901234567.9"),
        ("1", "9007199254740993", "9007199254740994"),
    ],
)
def test_sums_are_exact(engine, cell, by, value):
    with writing():
        table_rows.add_row("counters", {"name": "invoices", "Last": loads(cell)})
    step = action("count", "tables.increment", COUNTER | {"by": "{{ trigger.by }}"})
    assert dumps(engine.run(workflow(step), {"by": loads(by)})["steps"]["count"]["output"]["value"]) == value
    assert dumps(table_rows.find_rows("counters", {"Last": loads(value)})) == f'[{{"name":"invoices","Last":{value}}}]'


@pytest.mark.parametrize(
    ("match", "column", "message"),
    [({"kind": "a"}, "n", "Several rows"), ({"id": 1}, "kind", "is not a number"), ({"id": 1}, "ID", "picks the row")],
)
def test_an_increment_with_no_clear_meaning_changes_nothing(db, match, column, message):
    rows = [table_rows.add_row("t", {"id": number, "kind": "a"}) for number in (1, 2)]
    with pytest.raises(InvalidInput, match=message):
        table_rows.increment("t", match, column, 1)
    assert table_rows.find_rows("t", {}) == rows


def test_a_simulation_counts_nothing(engine):
    first = action("first", "tables.increment", COUNTER)
    second = action("second", "tables.increment", COUNTER | {"by": "{{ steps.first.value }}"}, ["first"])
    assert engine.run(workflow(first, second), simulate=True)["status"] == "succeeded"
    assert not Row.objects.exists()
