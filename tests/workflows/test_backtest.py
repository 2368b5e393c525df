import time
from datetime import UTC, datetime

import pytest

from automate.core.editing import steps
from automate.core.editing.draft import Draft
from automate.core.errors import InvalidWorkflow
from automate.engine import approvals
from automate.engine.repair import cancel
from automate.models import LedgerEntry, Row, Run, SavedFile, Workflow
from automate.models.transactions import writing
from automate.workflows.backtest import backtest
from automate.workflows.drafts import import_data, store
from automate.workflows.running import start_run
from tests.support.fake_http import Reply
from tests.support.waiting import eventually
from tests.support.workflows import action, approval, delay, filter_step, post, transform, workflow


def log(key, values, after=(), **options):
    return action(key, "tables.add_row", {"table": "log", "values": values}, after, **options)


def trying(*draft_steps, last=100):
    return backtest(import_data(workflow(*draft_steps)), last)


def changes(result):
    return [{step.key: step.change for step in run["steps"]} for run in result["runs"]]


def inputs(result):
    return [difference for run in result["runs"] for step in run["steps"] for difference in step.input]


def over(limit):
    return filter_step("big", "{{ trigger.total }}", "greater_than", limit)


def test_a_lower_limit_changes_only_the_runs_between_and_calls_and_stores_nothing(engine, fake_http):
    tag = post("tag", fake_http.reply("/tag", json={}), {"total": "{{ trigger.total }}"}, ["big"])
    runs = [engine.run(workflow(over(500), tag), {"total": total}) for total in (100, 400, 900)]
    stored = Run.objects.count(), LedgerEntry.objects.count()
    result = trying(over(300), tag)
    assert (result["compared"], result["changed"]) == (3, 1)
    assert changes(result) == [{"big": "passes", "tag": "runs"}]
    [run] = result["runs"]
    assert (run["id"], run["status_before"], run["status_after"]) == (runs[1]["id"], "filtered", "succeeded")
    assert run["sampled"] == ["tag"]
    assert changes(trying(over(1000), tag)) == [{"big": "stops", "tag": "skipped"}]
    assert len(fake_http.requests) == 1
    assert (Run.objects.count(), LedgerEntry.objects.count()) == stored


def test_only_the_last_real_runs_are_replayed(engine):
    for total in (400, 100, 100):
        engine.run(workflow(over(500)), {"total": total})
    engine.run(workflow(over(500)), {"total": 400}, simulate=True)
    assert [(result["compared"], result["changed"]) for result in (trying(over(300), last=2), trying(over(300)))] == [
        (2, 0),
        (3, 1),
    ]


def test_a_new_filter_changes_only_the_runs_that_it_stops(engine):
    for total in (100, 900):
        engine.run(workflow(log("note", {"a": 1})), {"total": total})
    assert changes(trying(over(500), log("note", {"a": 1}, ["big"]))) == [{"note": "skipped"}]


def test_a_recorded_output_stands_in_and_a_field_it_lacks_fails(engine, fake_http):
    get = post("get", fake_http.reply("/get", json={"name": "Ann", "city": "Oslo"}))
    engine.run(workflow(get, log("note", {"who": "{{ steps.get.name }}"}, ["get"])))
    result = trying(get, log("note", {"who": "{{ steps.get.city }}", "n": 1}, ["get"]))
    assert inputs(result) == [
        {"path": "values.who", "before": "Ann", "after": "Oslo"},
        {"path": "values.n", "after": 1},
    ]
    [step] = trying(get, log("note", {"who": "{{ steps.get.nmae }}"}, ["get"]))["runs"][0]["steps"]
    assert (step.change, step.detail) == ("fails", "steps.get.nmae is missing: steps.get has the keys name, city.")
    assert Row.objects.count() == 1


def test_a_new_action_gets_its_sample_and_a_removed_one_is_a_change(engine):
    engine.run(workflow(log("old", {"a": 1})))
    find = action("find", "tables.find_rows", {"table": "log"})
    result = trying(find, log("note", {"n": "{{ steps.find.count }}", "x": "{{ steps.find.other }}"}, ["find"]))
    assert changes(result) == [{"find": "runs", "note": "runs", "old": "removed"}]
    assert {"path": "values", "after": {"n": 1, "x": "[steps.find.other]"}} in inputs(result)


def test_a_recorded_failure_stands_in(engine, fake_http):
    call, note = post("call", fake_http.reply("/call", 503)), log("note", {"s": "{{ errors.call.status }}"}, ["call"])
    engine.run(workflow(call, note))
    assert trying(call, note)["changed"] == 0
    result = trying(call | {"settings": {"continue_on_error": True}}, note)
    assert changes(result) == [{"note": "runs"}]
    assert {"path": "values", "after": {"s": 503}} in inputs(result)


def test_a_mended_mapping_no_longer_fails_and_an_unfit_input_does(engine):
    engine.run(workflow(log("note", "{{ trigger.rwo }}")), {"row": {"a": 1}, "n": 5})
    assert changes(trying(log("note", "{{ trigger.row }}"))) == [{"note": "recovers"}]
    engine.run(workflow(log("note", "{{ trigger.row }}")), {"row": {"a": 1}, "n": 5})
    assert changes(trying(log("note", "{{ trigger.n }}"))) == [{"note": "fails"}]


def test_a_loop_replays_item_by_item_also_when_its_list_is_filtered(engine, fake_http):
    fake_http.script("/each", lambda request: Reply(500 if request.json["n"] == 1 else 200, {"got": request.json["n"]}))

    def looping(items, field="got"):
        each = post("each", fake_http.url("/each"), {"n": "{{ item }}"}, for_each=items)
        return each, log("note", {"last": f"{{{{ steps.each.last.{field} }}}}"}, ["each"])

    engine.run(workflow(*looping("{{ trigger.ns }}")), {"ns": [1, 2, 3]})
    assert trying(*looping("{{ trigger.ns }}"))["changed"] == 0
    result = trying(*looping([3, 2]))
    assert changes(result) == [{"each": "recovers", "note": "runs"}]
    assert {"path": "values", "after": {"last": 2}} in inputs(result)
    assert changes(trying(*looping([3, 2], "typo"))) == [{"each": "recovers", "note": "fails"}]


def test_an_approval_is_answered_as_it_was(engine):
    def gate(value):
        return approval("ask"), filter_step("ok", "{{ steps.ask.approved }}", value=value, after=["ask"])

    run_id = engine.start(workflow(*gate(True)))
    entry = eventually(approvals.waiting().first)
    approvals.answer(entry.run, entry.pk, False, "ann")
    engine.run_when(run_id)
    assert trying(*gate(True))["changed"] == 0
    assert changes(trying(*gate(False))) == [{"ok": "passes"}]


def test_a_renamed_step_is_known_by_its_number(engine, fake_http):
    get = post("get", fake_http.reply("/get", json={"name": "Ann"}))
    engine.run(workflow(get, log("note", {"who": "{{ steps.get.name }}"}, ["get"])))
    stored = Workflow.objects.get()
    with writing():
        store(stored, steps.rename(Draft(stored.draft(), stored.next_number), 1, "fetch").definition)
    assert [backtest(stored)[name] for name in ("compared", "changed")] == [1, 0]


def test_an_unchanged_draft_changes_nothing_whatever_differs_from_run_to_run(engine, fake_http):
    url = fake_http.reply("/get", json={"secret": "s3", "list": [1, 2]})
    values = {"now": '{{ "now" | date }}', "run": "{{ run }}", "at": "{{ steps.wait.resumed_at }}"}
    draft = (
        delay("wait", 0.01),
        transform("shape", values, ["wait"], settings={"save_to_file": "made"}),
        post("get", url, settings={"save_to_file": "got"}),
        post("secret", url, settings={"discard_output": True}),
        filter_step("known", "{{ steps.secret.secret }}", value="s3", after=["secret"]),
        post("each", url, {"n": "{{ item | plus: 1 }}"}, ["known"], for_each="{{ steps.secret.list }}"),
        log("note", {"shape": "{{ steps.shape }}", "files": ["{{ files.made }}", "{{ files.got }}"]}, ["shape", "get"]),
    )
    assert engine.run(workflow(*draft))["status"] == "succeeded"
    files = SavedFile.objects.count()
    assert [trying(*draft)[name] for name in ("compared", "changed")] == [1, 0]
    assert SavedFile.objects.count() == files


def test_now_is_when_the_step_ran(engine):
    due, early = time.time() + 3600, filter_step("early", "{{ trigger.due }}", "after", "now")
    run = engine.run(workflow(early), {"due": due})
    # The same run, had it been made two hours ago.
    event = Run.objects.get(pk=run["id"]).event
    event.payload = {"due": due - 7200}
    event.save()
    LedgerEntry.objects.update(started_at=datetime.fromtimestamp(due - 10_800, UTC))
    assert [trying(early)[name] for name in ("compared", "changed")] == [1, 0]


def test_a_changed_question_about_discarded_data_cannot_be_compared(engine, fake_http):
    secret = post("secret", fake_http.reply("/get", json={"n": 1}), settings={"discard_output": True})
    run = engine.run(workflow(secret, filter_step("is", "{{ steps.secret.n }}", value=1, after=["secret"])))
    result = trying(secret, filter_step("is", "{{ steps.secret.n }}", value=2, after=["secret"]))
    assert result["compared"] == 0
    assert result["not_compared"] == [{"id": run["id"], "reason": "The step 'is' needs data that was discarded."}]


def test_unfinished_and_cancelled_runs_are_compared_as_far_as_they_got(engine):
    def draft(first, last):
        return log("first", {"n": first}), delay("wait", "1d", ["first"]), log("last", {"n": last}, ["wait"])

    ids = [engine.run_when(engine.start(workflow(*draft(1, 1))), "waiting")["id"] for _ in range(2)]
    cancel.cancel(ids[:1])
    result = trying(*draft(1, 2))
    assert (result["changed"], result["partly_compared"]) == (0, ids[::-1])
    assert changes(trying(*draft(2, 2))) == [{"first": "input"}] * 2


def test_a_queued_run_is_not_compared_and_a_draft_with_problems_is_refused(db):
    run_id = start_run(import_data(workflow(over(1))))
    assert trying(over(2))["not_compared"] == [{"id": run_id, "reason": "None of its steps has run."}]
    with pytest.raises(InvalidWorkflow):
        trying(transform("a", after=["a"]))


def test_a_long_value_is_cut_down_to_where_it_differs(engine):
    engine.run(workflow(log("note", {"t": "{{ trigger.t }} old"})), {"t": "x" * 100_000})
    [difference] = inputs(trying(log("note", {"t": "{{ trigger.t }} new"})))
    assert difference["after"] == f"…{'x' * 39} new"
