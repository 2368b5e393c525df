"""Nothing in one run stops the runner."""

import sys

import pytest
from django.db import connection
from django.utils import timezone

from automate.engine.execution.executor import Execution
from automate.engine.repair import retry
from automate.history import alerts
from automate.models import LedgerEntry, Run
from connectors.sdk import StepError
from connectors.sdk.operations import Action
from tests.connectors.services.databases import Database
from tests.support.engine import statuses
from tests.support.waiting import eventually
from tests.support.workflows import delay, post, transform, workflow

WAITS = workflow(transform("first"), delay("wait", "1h", ["first"]), transform("last", after=["wait"]))


def nested(depth):
    return "[" * depth + "]" * depth


def wake_all():
    for model in (LedgerEntry, Run):
        model.objects.filter(status="waiting").update(wake_at=timezone.now())


def ended(run_id):
    return Run.objects.filter(pk=run_id, finished_at__isnull=False).first()


def test_a_query_whose_result_is_nested_too_deeply_fails_its_step(engine, postgres):
    error = Database(engine, postgres.new_database()).error(f"select '{nested(210)}'::jsonb as deep")
    assert "100 levels" in error["message"]


def test_a_run_that_stored_such_a_result_goes_on(engine):
    engine.run_when(run_id := engine.start(WAITS), "waiting")
    connection.cursor().execute(f"UPDATE automate_ledgerentry SET output = '{nested(210)}' WHERE \"key\" = 'first'")
    wake_all()
    assert engine.run_when(run_id)["status"] == "succeeded"


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE automate_ledgerentry SET output = '{{' WHERE run_id = {run}",
        f"UPDATE automate_ledgerentry SET output = '{nested(5000)}' WHERE run_id = {{run}}",
        "UPDATE automate_event SET payload = 'nul' WHERE run_id = {run}",
        "UPDATE automate_ledgerentry SET \"key\" = 'gone' WHERE run_id = {run} AND \"key\" = 'first'",
        "UPDATE automate_run SET version_id = 999999 WHERE id = {run}",
    ],
    ids=["entry", "depth", "event", "key", "version"],
)
def test_a_run_that_cannot_be_loaded_fails_alone_and_raises_an_alert(engine, damage):
    before, damaged, after = ids = [engine.start(WAITS) for _ in range(3)]
    for run_id in ids:
        engine.run_when(run_id, "waiting")
    connection.cursor().execute(damage.format(run=damaged))
    wake_all()
    assert [engine.run_when(run_id)["status"] for run_id in (before, after)] == ["succeeded"] * 2
    run = eventually(lambda: ended(damaged))
    assert (run.status, run.error["kind"], run.owner) == ("failed", "internal", None)
    assert [alert.title for alert in alerts.alerts()] == ["A run had to be stopped"]


def test_a_fault_while_advancing_fails_that_run_and_a_retry_repeats_no_step(engine, fake_http, monkeypatch):
    lead_on, faults = Execution._lead_on, [KeyError("x")]

    def faulty(self, entry):
        if entry.step.key == "next" and faults:
            raise faults[0]
        lead_on(self, entry)

    monkeypatch.setattr(Execution, "_lead_on", faulty)
    steps = (
        post("call", fake_http.reply("/x", json={})),
        delay("wait", 0.01, ["call"]),
        transform("next", after=["wait"]),
    )
    run = engine.run(workflow(*steps))
    assert (run["status"], run["error"]["kind"], run["steps"]["call"]["status"]) == ("failed", "internal", "succeeded")
    faults.clear()
    retry.retry(Run.objects.get())
    assert (set(statuses(engine.run_when(run["id"])).values()), len(fake_http.requests)) == ({"succeeded"}, 1)


def circular():
    (value := []).append(value)
    return value


def refuse():
    raise StepError("odd", "No.", status=10**30)


@pytest.mark.parametrize("misdeed", [circular, sys.exit, refuse])
def test_a_connector_that_misbehaves_fails_only_its_run(engine, monkeypatch, misdeed):
    monkeypatch.setattr(Action, "perform", lambda *_: misdeed())
    run = engine.run(workflow(post("call", "http://127.0.0.1/")))
    assert (run["status"], run["steps"]["call"]["status"]) == ("failed", "failed")
    assert engine.run(workflow(transform("fine"), name="Other"))["status"] == "succeeded"
