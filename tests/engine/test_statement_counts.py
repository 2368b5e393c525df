"""The hot paths make the same few statements for one run as for a hundred."""

import pytest
from django.db import connection

from automate.engine.db import driver
from automate.engine.runner.runner import Runner
from automate.models import Run
from automate.triggers.activation import activate
from automate.triggers.webhooks import receiving
from automate.triggers.webhooks.deliveries import Incoming
from automate.workflows.drafts import import_data
from tests.support.calling import active, call, called
from tests.support.workflows import transform, workflow


@pytest.fixture
def statements(transactional_db, monkeypatch):
    """The first word of each statement, whether through the ORM or not, without those that only one database needs."""
    made, execute = [], driver._cursor

    def note(statement):
        if (verb := statement.split()[0]) not in ("BEGIN", "NOTIFY"):
            made.append(verb)

    monkeypatch.setattr(driver, "_cursor", lambda statement, values: note(statement) or execute(statement, values))
    with connection.execute_wrapper(lambda run, statement, *rest: note(statement) or run(statement, *rest)):
        yield made


@pytest.mark.parametrize("events", [1, 100])
def test_intake_and_each_round_of_a_runner_make_a_fixed_list_of_statements(statements, monkeypatch, events):
    monkeypatch.setattr("automate.engine.runner.runner.TICK_SECONDS", 3600)
    monkeypatch.setattr("automate.engine.runner.lanes.SLICE_SECONDS", 3600)
    activate(stored := import_data(workflow(transform("a"), transform("b", after=["a"]))))

    def deliver(count):
        receiving.receive([Incoming(stored.webhook_token, "POST", {}, "", b"x") for _ in range(count)])

    deliver(1)
    with Runner() as runner:
        runner.round(), runner.round()
        statements.clear()
        deliver(events)
        assert statements == ["SELECT", "INSERT", "INSERT"]
        statements.clear()
        runner.round()
        assert statements == ["SELECT", "UPDATE", "UPDATE", "SELECT"]
        statements.clear()
        runner.round()
        assert statements == ["SELECT", "UPDATE", "UPDATE", "INSERT", "INSERT", "SELECT"]
    assert Run.objects.filter(status="succeeded").count() == events + 1


@pytest.mark.parametrize("events", [1, 100])
def test_children_start_and_report_in_the_commits_that_there_are_anyway(statements, monkeypatch, events):
    monkeypatch.setattr("automate.engine.runner.runner.TICK_SECONDS", 3600)
    monkeypatch.setattr("automate.engine.runner.runner.ROUND_SECONDS", 3600)
    monkeypatch.setattr("automate.engine.runner.lanes.SLICE_SECONDS", 3600)
    active(called(transform("a"), output="{{ steps.a }}"))
    stored = active(workflow(call("ask")))
    receiving.receive([Incoming(stored.webhook_token, "POST", {}, "", b"x") for _ in range(events)])
    with Runner() as runner:
        runner.round()
        statements.clear()
        runner.round(), runner.round(), runner.round()
        assert len(statements) < 45
    assert Run.objects.filter(status="succeeded").count() == 2 * events
