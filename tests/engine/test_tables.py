from django.db import DataError

from automate.engine import tables
from automate.models import Row, Table
from tests.support.workflows import action, workflow


def test_many_upserts_at_once_make_one_row_and_merge_into_it(engine):
    config = {"table": "people", "match": {"email": "a@example.com"}, "values": {"k{{ item }}": "{{ item }}"}}
    run = engine.run(workflow(action("up", "tables.upsert_row", config, for_each=[*range(20)], parallel=20)))
    assert sum(result["created"] for result in run["steps"]["up"]["output"]) == 1
    assert Row.objects.get().values == {"email": "a@example.com"} | {f"k{n}": n for n in range(20)}
    assert len(Table.objects.get().columns) == 21


def test_a_match_compares_as_equals_does(db):
    for number, values in enumerate([{"id": 7}, {"id": "7"}, {"id": "07x"}, {"id": "7.0"}, {"name": "none"}]):
        tables.add_row("t", values, str(number))
    tables.add_row("other", {"id": 7})
    assert tables.find_rows("t", {"id": "7"}) == [{"id": 7}, {"id": "7"}]
    assert tables.find_rows("t", {"id": None}) == [{"name": "none"}]
    assert tables.delete_rows("t", {"id": "07x"}) == [{"id": "07x"}]
    assert (len(tables.find_rows("t", {})), tables.find_rows("missing", {})) == (4, [])


def test_a_changed_row_is_found_by_its_new_value_only(db):
    tables.upsert_row("t", {"id": 1}, {"tag": "old"})
    tables.upsert_row("t", {"id": 1}, {"tag": "new"})
    assert [len(tables.find_rows("t", {"tag": tag})) for tag in ("old", "new")] == [0, 1]


def test_a_repeated_call_adds_its_row_once(db):
    for key in ("a", "a", "b"):
        tables.add_row("t", {"n": 1}, key)
    assert Row.objects.count() == 2


def test_a_name_with_nul_makes_no_table(engine):
    run = engine.run(workflow(action("add", "tables.add_row", {"table": "a\0", "values": {"n": 1}})))
    assert (run["steps"]["add"]["error"]["kind"], Table.objects.count()) == ("input", 0)


def test_a_value_that_the_database_refuses_fails_at_once_and_is_not_waited_out(engine, monkeypatch):
    def refuse(*_):
        raise DataError("text fields cannot contain NUL")

    monkeypatch.setattr(tables, "find_rows", refuse)
    step = engine.run(workflow(action("find", "tables.find_rows", {"table": "t"})))["steps"]["find"]
    assert (step["error"]["kind"], step["attempts"]) == ("input", 1)
