from contextlib import closing
from datetime import timedelta
from time import monotonic
from uuid import uuid4

import pytest
from django.utils import timezone

from automate.core.definition import digest
from automate.core.reading import read_definition
from automate.engine import retrying, turns
from automate.engine.entries import Entry
from automate.engine.plan import Plan
from automate.engine.storage import Storage
from automate.models import Turn
from connectors.sdk import StepError
from connectors.sdk.queues import waited_too_long
from tests.support.waiting import eventually
from tests.support.workflows import post, workflow


@pytest.fixture
def turn(transactional_db):
    with closing(Storage()) as storage:
        yield lambda seconds=30: turns.take_turn(storage, "sheet", monotonic() + seconds)


def test_another_workers_turn_is_waited_for_until_it_runs_out(turn):
    Turn.objects.create(thing=digest("sheet"), holder=uuid4(), until=timezone.now() + timedelta(hours=1))
    with pytest.raises(StepError, match="had their turn") as caught, turn(0.2):
        pass
    assert (caught.value.kind, caught.value.sent) == ("busy", False)
    Turn.objects.update(until=timezone.now() + timedelta(seconds=0.2))
    with turn() as confirm:
        confirm()
    assert not Turn.objects.exists()


@pytest.mark.parametrize(("timeout", "is_tried_again"), [(None, True), (120, False)])
def test_waiting_for_a_turn_uses_up_only_a_timeout_that_the_author_set(timeout, is_tried_again):
    step = post("write", "https://example.com/", settings={"timeout": timeout})
    entry = Entry(Plan(read_definition(workflow(step))).steps["write"])
    entry.input = step["config"]
    errors = [retrying.after_failure(entry, waited_too_long(), retrying.Timing(60), 0) for _ in range(10)]
    assert (errors[-1] is None) == is_tried_again


def test_a_slow_call_keeps_its_turn(turn, monkeypatch):
    monkeypatch.setattr(turns, "RENEW_EVERY_SECONDS", 0.02)
    with turn():
        first = Turn.objects.get().until
        eventually(lambda: Turn.objects.get().until > first)


def test_a_stalled_holder_neither_writes_nor_ends_the_next_ones_turn(turn):
    with turn() as confirm:
        Turn.objects.update(holder=uuid4())
        with pytest.raises(StepError, match="lost its turn") as caught:
            confirm()
    assert (caught.value.postponed, Turn.objects.count()) == (True, 1)


@pytest.mark.parametrize(("kind", "is_kept"), [("http", False), ("timeout", True)])
def test_a_write_that_may_still_land_keeps_others_out(turn, kind, is_kept):
    with pytest.raises(StepError), turn():
        raise StepError(kind, "It failed.")
    assert Turn.objects.exists() == is_kept
