from contextlib import closing
from datetime import timedelta
from time import monotonic
from uuid import uuid4

import pytest
from django.utils import timezone

from automate.core.definition import digest
from automate.core.reading import read_definition
from automate.engine.db import locks
from automate.engine.db.storage import Storage
from automate.engine.execution import retry_policy
from automate.engine.execution.entries import Entry
from automate.engine.execution.plan import Plan
from automate.models import Lock
from connectors.sdk import StepError
from connectors.sdk.queues import waited_too_long
from tests.support.waiting import eventually
from tests.support.workflows import post, workflow


@pytest.fixture
def turn(transactional_db):
    with closing(Storage()) as storage:
        yield lambda seconds=30: locks.lock(storage, "sheet", monotonic() + seconds)


def test_another_workers_turn_is_waited_for_until_it_runs_out(turn):
    Lock.objects.create(thing=digest("sheet"), holder=uuid4(), until=timezone.now() + timedelta(hours=1))
    with pytest.raises(StepError, match="had their turn") as caught, turn(0.2):
        pass
    assert (caught.value.kind, caught.value.sent) == ("busy", False)
    Lock.objects.update(until=timezone.now() + timedelta(seconds=0.2))
    with turn() as confirm:
        confirm()
    assert not Lock.objects.exists()


@pytest.mark.parametrize(("timeout", "is_tried_again"), [(None, True), (120, False)])
def test_waiting_for_a_turn_uses_up_only_a_timeout_that_the_author_set(timeout, is_tried_again):
    step = post("write", "https://example.com/", settings={"timeout": timeout})
    entry = Entry(Plan(read_definition(workflow(step))).steps["write"])
    entry.input = step["config"]
    errors = [retry_policy.after_failure(entry, waited_too_long(), retry_policy.Timing(60), 0) for _ in range(10)]
    assert (errors[-1] is None) == is_tried_again


def test_a_slow_call_keeps_its_turn(turn, monkeypatch):
    monkeypatch.setattr(locks, "RENEW_EVERY_SECONDS", 0.02)
    with turn():
        first = Lock.objects.get().until
        eventually(lambda: Lock.objects.get().until > first)


def test_a_stalled_holder_neither_writes_nor_ends_the_next_ones_turn(turn):
    with turn() as confirm:
        Lock.objects.update(holder=uuid4())
        with pytest.raises(StepError, match="lost its lock") as caught:
            confirm()
    assert (caught.value.postponed, Lock.objects.count()) == (True, 1)


@pytest.mark.parametrize(("kind", "is_kept"), [("http", False), ("timeout", True)])
def test_a_write_that_may_still_land_keeps_others_out(turn, kind, is_kept):
    with pytest.raises(StepError), turn():
        raise StepError(kind, "It failed.")
    assert Lock.objects.exists() == is_kept
