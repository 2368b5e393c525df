"""What a match costs, counted in rows that are read."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import permutations

import pytest

from automate.engine.db.storage import Storage
from automate.engine.host import table_index, table_rows
from automate.engine.host.stored_tables import StoredTables
from automate.models.transactions import writing


def fill(rows):
    table, _ = table_rows.find_or_create("t")
    table_rows.add_rows(table, [table_rows.encode(table, row) for row in rows])
    return table


@pytest.fixture
def shops(db):
    rows = [dict.fromkeys("abcd", "same") | {"id": n, "email": "x"} for n in range(300)]
    return fill([*rows, rows[0] | {"email": None}, dict.fromkeys("abcd", "same")])


def test_a_match_starts_from_its_rarest_value_in_any_order(shops):
    for columns in permutations("abcd", 4):
        match = dict.fromkeys(columns, "same") | {"id": 7}
        assert len(list(table_index.candidates(shops.pk, match))) == 1
    digests = [table_index.cell_digest(shops.pk, *cell) for cell in match.items()]
    assert {table_index._narrowest(shops.pk, order, [])[0].size(1000) for order in (digests, digests[::-1])} == {1}


@pytest.mark.parametrize(
    ("match", "count"), [({"email": None}, 2), ({"a": "same", "email": None}, 2), ({"email": None, "id": None}, 1)]
)
def test_a_null_is_matched_without_reading_the_other_rows(shops, match, count):
    assert len(list(table_index.candidates(shops.pk, match))) == len(table_rows.find_rows("t", match)) == count


def test_the_index_finds_what_reading_every_row_would(db, monkeypatch):
    monkeypatch.setattr(table_index, "FEW_ROWS", 2)
    chance = random.Random(1)

    def some_values():
        return {column: chance.choice([None, 0, 0, 1]) for column in chance.sample("abcde", chance.randint(1, 4))}

    fill([some_values() for _ in range(120)])
    for _ in range(60):
        table_rows.upsert_row("t", some_values() | {"a": 1, "b": 1}, some_values())
        match, rows = some_values(), table_rows.find_rows("t", {})
        assert table_rows.find_rows("t", match) == [row for row in rows if all(row.get(c) == match[c] for c in match)]


def test_a_read_does_not_wait_for_a_writer(transactional_db):
    with writing():
        table_rows.add_row("t", {"n": 1})
    with closing(Storage()) as storage, ThreadPoolExecutor(1) as thread, writing():
        table_rows.add_row("t", {"n": 2})
        stored = StoredTables(storage)
        reads = thread.submit(lambda: (stored.find_rows("t", {}), stored.last_row("t")[1], stored.rows_after("t", 0)))
        rows, last, after = reads.result(20)
    assert (rows, last, len(after)) == ([{"n": 1}], {"n": 1}, 1)
