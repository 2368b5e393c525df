import pytest
from django.db import DataError
from django.utils import timezone

from automate.core.errors import InvalidInput
from automate.engine.host import table_rows
from automate.engine.repair import cancel, resume
from automate.history import cleanup
from automate.models import LedgerEntry, Receipt, Row, Table
from automate.models.transactions import writing
from tests.support.history import FOR_EVER
from tests.support.workflows import action, delay, workflow


def test_many_upserts_at_once_make_one_row_and_merge_into_it(engine):
    config = {"table": "people", "match": {"email": "a@example.com"}, "values": {"k{{ item }}": "{{ item }}"}}
    run = engine.run(workflow(action("up", "tables.upsert_row", config, for_each=[*range(20)], parallel=20)))
    assert sum(result["created"] for result in run["steps"]["up"]["output"]) == 1
    assert Row.objects.get().values == {"email": "a@example.com"} | {f"k{n}": n for n in range(20)}
    assert len(Table.objects.get().columns) == 21


def test_a_match_compares_as_equals_does(db):
    for values in [{"id": 7}, {"id": "7"}, {"id": "07x"}, {"id": "7.0"}, {"name": "none"}]:
        table_rows.add_row("t", values)
    table_rows.add_row("other", {"id": 7})
    assert table_rows.find_rows("t", {"id": "7"}) == [{"id": 7}, {"id": "7"}]
    assert table_rows.find_rows("t", {"id": None}) == [{"name": "none"}]
    assert table_rows.delete_rows("t", {"id": "07x"}) == [{"id": "07x"}]
    assert (len(table_rows.find_rows("t", {})), table_rows.find_rows("missing", {})) == (4, [])


def test_a_changed_row_is_found_by_its_new_value_only(db):
    table_rows.upsert_row("t", {"id": 1}, {"tag": "old"})
    table_rows.upsert_row("t", {"id": 1}, {"tag": "new"})
    assert [len(table_rows.find_rows("t", {"tag": tag})) for tag in ("old", "new")] == [0, 1]


def test_an_update_changes_every_row_that_matches_and_adds_none(db):
    for values in [{"Id": 1, "tag": "a"}, {"Id": 2, "tag": "b"}, {"Id": 3, "tag": "a"}]:
        table_rows.add_row("t", values)
    changed = table_rows.update_rows("t", {"tag": "a"}, {"tag": "c", "n": 1})
    assert changed == table_rows.find_rows("t", {"tag": "c"}) == [{"Id": n, "tag": "c", "n": 1} for n in (1, 3)]
    assert (
        table_rows.update_rows("t", {"tag": "a"}, {"new": 1})
        == table_rows.update_rows("none", {"a": 1}, {"b": 1})
        == []
    )
    assert (Row.objects.count(), Table.objects.get().columns) == (3, ["Id", "tag", "n"])


@pytest.mark.parametrize(
    ("name", "config", "output"),
    [
        ("add_row", {"values": {"id": 2}}, {"row": {"id": 2}, "created": True}),
        ("upsert_row", {"match": {"id": 2}}, {"row": {"id": 2}, "created": True}),
        ("update_rows", {"match": {"id": 1}, "values": {"n": 2}}, {"rows": [{"id": 1, "n": 2}], "count": 1}),
        ("increment", {"match": {"id": 1}, "column": "n", "by": 5}, {"value": 5}),
        ("delete_rows", {"match": {"id": 1}}, {"rows": [{"id": 1}], "count": 1}),
    ],
)
def test_a_write_that_a_crash_cut_off_is_made_once_and_gives_its_first_result(engine, name, config, output):
    def fill_afresh():
        with writing():
            Row.objects.all().delete()
            table_rows.add_row("t", {"id": 1})

    fill_afresh()
    run_id = engine.start(workflow(action("write", f"tables.{name}", {"table": "t", **config}), delay("wait", "1d")))
    engine.run_when(run_id, "waiting")
    fill_afresh()
    cleanup.delete_spent_receipts(FOR_EVER)
    with writing():  # As if its worker had died before it recorded the result.
        LedgerEntry.objects.filter(key="write").update(status="running", output=None)
        LedgerEntry.objects.filter(key="wait").update(wake_at=timezone.now())
        resume.wake([run_id])
    step = engine.run_when(run_id)["steps"]["write"]
    assert (step["attempts"], step["output"], Row.objects.get().values) == (2, output, {"id": 1})
    cleanup.delete_spent_receipts(FOR_EVER)
    assert not Receipt.objects.exists()


def test_the_receipt_of_a_discarded_write_is_unreadable_and_goes_when_the_run_ends(engine):
    write = action(
        "write", "tables.add_row", {"table": "t", "values": {"pin": "s3cret"}}, settings={"discard_output": True}
    )
    run_id = engine.run_when(engine.start(workflow(write, delay("wait", "1d"))), "waiting")["id"]
    assert "s3cret" not in Receipt.objects.get().result
    cancel.cancel([run_id])
    assert not Receipt.objects.exists()


def test_more_rows_than_a_step_can_hold_are_refused_and_kept(db, monkeypatch):
    monkeypatch.setattr(table_rows, "MAX_FILE_BYTES", 50)
    for number in range(10):
        table_rows.add_row("t", {"n": number, "kind": "a"})
    for use in (table_rows.find_rows, table_rows.delete_rows):
        with pytest.raises(InvalidInput, match="Match fewer"):
            use("t", {"kind": "a"})
    with pytest.raises(InvalidInput, match="Match fewer"):
        table_rows.update_rows("t", {"n": 1}, {"text": "x" * 50})
    assert (table_rows.find_rows("t", {"n": 9, "other": None}), Row.objects.count()) == ([{"n": 9, "kind": "a"}], 10)


def test_a_name_with_nul_makes_no_table(engine):
    run = engine.run(workflow(action("add", "tables.add_row", {"table": "a\0", "values": {"n": 1}})))
    assert (run["steps"]["add"]["error"]["kind"], Table.objects.count()) == ("input", 0)


def test_a_value_that_the_database_refuses_fails_at_once_and_is_not_waited_out(engine, monkeypatch):
    def refuse(*_):
        raise DataError("text fields cannot contain NUL")

    monkeypatch.setattr(table_rows, "find_rows", refuse)
    step = engine.run(workflow(action("find", "tables.find_rows", {"table": "t"})))["steps"]["find"]
    assert (step["error"]["kind"], step["attempts"]) == ("input", 1)
