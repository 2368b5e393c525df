"""Names of tables and columns ignore letter case."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from automate.engine.host import table_rows
from automate.models import Row, Table
from automate.models.transactions import writing
from automate.tables.importing import create_table
from tests.support.workflows import action, workflow


def step(engine, name, **config):
    return engine.run(workflow(action("it", f"tables.{name}", config)))["steps"]["it"]


def test_every_action_finds_an_imported_table_and_gives_both_spellings(engine):
    create_table("Customers", [{"Email": "a@example.com", "Tag": "new"}])
    match = {"email": "a@example.com"}
    upserted = step(engine, "upsert_row", table="customers", match=match, values={"TAG": "VIP"})["output"]
    stored = {"Email": "a@example.com", "Tag": "VIP"}
    assert upserted == {"row": stored | match | {"TAG": "VIP"}, "created": False}
    assert step(engine, "add_row", table="CUSTOMERS", values=upserted["row"])["output"]["row"] == upserted["row"]
    assert (list(Row.objects.values_list("values", flat=True)), Table.objects.count()) == ([stored] * 2, 1)
    for name in ("find_rows", "delete_rows"):
        assert step(engine, name, table="cUSTOMERS", match=match)["output"]["rows"] == [stored | match] * 2


@pytest.mark.parametrize(
    ("first", "second"),
    [("Straße", "STRASSE"), ("ИМЯ", "имя"), ("ΟΔΟΣ", "οδος"), ("İL ADI", "il adı"), ("É", "e\u0301")],
)
def test_case_is_ignored_in_every_script(db, first, second):
    table_rows.add_row(first, {first: 1})
    table_rows.upsert_row(second, {second: 1}, {second: 2})
    assert (Table.objects.get().columns, Row.objects.get().values) == ([first], {first: 2})


def test_one_write_names_a_new_column_once_and_loses_no_value(db):
    table_rows.upsert_row("t", {"Id": 1}, {"id": 2, "url": "a", "URL": "b"})
    assert Row.objects.get().values == {"Id": 2, "url": "a", "URL": "b"}


def test_twins_are_reached_by_their_exact_names_and_no_other(engine):
    create_table("Leads", [{"Email": "upper", "email": "lower"}])
    Table.objects.create(name="leads")
    step(engine, "add_row", table="leads", values={"n": 1})
    assert [table_rows.find_rows(name, {}) for name in ("Leads", "leads")] == [
        [{"Email": "upper", "email": "lower"}],
        [{"n": 1}],
    ]
    assert [len(table_rows.find_rows("Leads", {name: "lower"})) for name in ("Email", "email")] == [0, 1]
    for config in ({"table": "LEADS"}, {"table": "Leads", "match": {"EMAIL": "lower"}}):
        error = step(engine, "find_rows", **config)["error"]
        assert (error["kind"], "could mean" in error["message"]) == ("input", True)


def test_first_writes_at_once_make_one_table(transactional_db):
    def write(name):
        with writing():
            table_rows.add_row(name, {name: 1})
        connection.close()

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(write, ["ab", "Ab", "aB", "AB"]))
    assert (len(Table.objects.get().columns), Row.objects.count()) == (1, 4)
