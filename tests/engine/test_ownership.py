"""One owner per run, and nothing is called that is not on disk first."""

import threading

import pytest
from django.db import OperationalError, connection

from automate.engine.db import sql
from automate.engine.runner import leases
from automate.engine.runner.runner import Runner
from automate.models import Lease, LedgerEntry, Run, Workflow
from automate.triggers.activation import activate
from automate.workflows.drafts import import_data
from automate.workflows.running import start_run
from tests.support.engine import Engine
from tests.support.fake_http import Reply
from tests.support.workflows import post, transform, workflow


def test_the_ledger_says_running_before_the_call_arrives(engine, fake_http):
    def look(request):
        try:
            return Reply(json=list(LedgerEntry.objects.order_by("key").values_list("status", flat=True)))
        finally:
            connection.close()

    run = engine.run(workflow(transform("a"), post("b", fake_http.script("/x", look), after=["a"])))
    assert run["steps"]["b"]["output"] == ["succeeded", "running"]


def test_a_runner_that_lost_its_lease_can_neither_write_nor_call(transactional_db, fake_http):
    run_id = start_run(import_data(workflow(post("call", fake_http.reply("/x")))))
    with Runner() as paused:
        paused.round()
        assert list(paused.executions) == [run_id]
        leases.end(Lease.objects.get())
        with Engine() as other:
            assert other.run_when(run_id)["status"] == "succeeded"
        with pytest.raises(leases.LeaseLost):
            paused.round()
    assert (len(fake_http.requests), LedgerEntry.objects.get().status) == (1, "succeeded")


def test_a_failed_commit_is_retried_and_its_call_is_not(engine, fake_http, monkeypatch):
    write, failures = sql.upsert_entries, [OperationalError("disk full")] * 2

    def failing_after_the_call(usual, rare):
        if fake_http.requests and usual and failures:
            raise failures.pop()
        write(usual, rare)

    monkeypatch.setattr(sql, "upsert_entries", failing_after_the_call)
    run = engine.run(workflow(post("call", fake_http.reply("/x", json={"v": 1}))))
    assert (run["steps"]["call"]["output"], len(fake_http.requests), failures) == ({"v": 1}, 1, [])


def test_a_deleted_run_drops_out_of_a_shared_commit_alone(engine, fake_http):
    gate = threading.Event()
    steps = post("held", fake_http.reply("/held", hold=gate)), post("next", fake_http.reply("/next"), after=["held"])
    _, kept = (engine.start(workflow(*steps, name=name)) for name in ("Deleted", "Kept"))
    fake_http.wait_for("/held", count=2)
    Workflow.objects.get(slug="deleted").delete()
    gate.set()
    assert engine.run_when(kept)["status"] == "succeeded"
    assert len(fake_http.to("/next")) == 1


def test_two_runners_share_a_backlog_without_doubling_any_of_it(transactional_db, fake_http):
    url = fake_http.reply("/x")
    stored = import_data(workflow(*(post(key, url, [key, "{{ trigger }}"]) for key in "ab")))
    activate(stored)
    with Engine() as engine, Engine():
        for run_id in [start_run(stored, number) for number in range(150)]:
            engine.run_when(run_id)
    assert sorted(request.json for request in fake_http.requests) == [[key, n] for key in "ab" for n in range(150)]


def test_a_cap_of_one_runs_them_in_order(transactional_db, fake_http):
    url = fake_http.reply("/x")
    steps = post("a", url, ["{{ trigger }}", "a"]), post("b", url, ["{{ trigger }}", "b"], ["a"])
    stored = import_data(workflow(*steps, concurrency=1))
    activate(stored)
    last = [start_run(stored, number) for number in range(15)][-1]
    with Engine() as engine, Engine():
        engine.run_when(last)
    assert [request.json for request in fake_http.requests] == [[n, key] for n in range(15) for key in "ab"]


def test_a_run_stays_on_the_version_it_started_with(engine, fake_http):
    gate = threading.Event()
    held = post("held", fake_http.reply("/held", hold=gate))
    activate(stored := import_data(workflow(held, transform("say", "old", ["held"]))))
    run_id = start_run(stored)
    activate(stored := import_data(workflow(held, transform("say", "new", ["held"]))))
    gate.set()
    assert [engine.run_when(pk)["steps"]["say"]["output"] for pk in (run_id, start_run(stored))] == ["old", "new"]
    assert [run.version.number for run in Run.objects.order_by("id")] == [1, 2]
