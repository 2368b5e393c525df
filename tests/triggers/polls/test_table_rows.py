from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection

from automate.core.definition import digest
from automate.engine.host import table_rows
from automate.engine.host.table_index import shape_of
from automate.models import Row, Table, TriggerState
from automate.models.transactions import writing
from automate.tables.deleting import delete_table
from automate.triggers import sampling
from automate.triggers.polls.polling import check_now
from tests.support.triggers import live, payloads

pytestmark = pytest.mark.usefixtures("triggers")


def test_each_added_row_runs_once_and_an_updated_one_does_not():
    with writing():
        table_rows.add_row("leads", {"n": -1})
    flow = live({"connector": "tables", "event": "new_row", "config": {"table": "leads"}})
    with writing():
        table_rows.upsert_row("leads", {"n": -1}, {"seen": True})
        for table, number in [("leads", 1), ("other", 2), ("leads", 1), ("leads", 3)]:
            table_rows.add_row(table, {"n": number})
    assert [check_now(flow).new for _ in range(2)] == [3, 0]
    assert (payloads(), sampling.fetch_recent(flow)) == ([{"n": 1}, {"n": 1}, {"n": 3}], {"n": 3})


def watch(table, **config):
    return live({"connector": "tables", "event": "new_row", "config": {"table": table, **config}})


def add(table, number):
    with writing():
        table_rows.add_row(table, {"n": number})


def test_a_table_is_watched_in_any_letter_case_even_before_it_exists():
    flow = watch("übung")
    add("ÜBUNG", 1)
    assert (check_now(flow).new, payloads()) == (1, [{"n": 1}])


def test_spelling_the_table_another_way_repeats_no_row():
    add("Leads", 1)
    assert check_now(watch("Leads", include_existing=True)).new == 1
    add("Leads", 2)
    check_now(watch("leads", include_existing=True))
    assert payloads() == [{"n": 1}, {"n": 2}]


def test_rows_of_a_twin_table_are_held_when_the_name_comes_to_mean_it():
    add("Leads", 1)
    twin = Table.objects.create(name="leads")
    flow = watch("leads")
    add("Leads", 2)
    assert check_now(flow).new == 0
    delete_table(twin)
    assert check_now(flow).held == 2
    add("Leads", 3)
    assert (check_now(flow).new, payloads()) == (1, [{"n": 3}])


@pytest.mark.parametrize(("name", "started"), [("Leads", [1, 2]), ("LEADS", [2])])
def test_upgrading_keeps_a_triggers_place_or_starts_it_at_the_end(name, started):
    flow = watch(name)
    add("Leads", 1)
    Table.objects.update(folded_name="")
    Row.objects.update(shape=0)
    TriggerState.objects.update(source=digest(["tables", "new_row", "", {"table": name}]), cursor={"after": 0})
    for step in import_module("automate.migrations.0011_index_stored_tables").Migration.operations:
        step.code(apps, connection.schema_editor())
    add("leads", 2)
    assert (check_now(flow).held, payloads()) == (0, [{"n": n} for n in started])
    assert Row.objects.first().shape == shape_of({"n": 1})
