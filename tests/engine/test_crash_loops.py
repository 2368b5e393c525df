"""A run that keeps killing its runner is set aside, and no other. Here, an uncaught error kills it."""

from contextlib import suppress

import pytest

from automate.engine.execution.executor import Execution
from automate.engine.repair import cancel, retry
from automate.engine.runner.runner import Runner
from automate.history import alerts
from automate.models import Crash, Run
from automate.models.runs import UNFINISHED
from automate.workflows.drafts import import_data
from automate.workflows.running import start_run
from tests.support.workflows import post, transform, workflow


class Killed(BaseException):
    pass


@pytest.fixture
def deadly(transactional_db, monkeypatch):
    """The ids of the runs that kill the runner that advances them."""
    ids, advance = set(), Execution.advance

    def advance_or_die(execution, *arguments):
        if execution.id in ids:
            raise Killed
        advance(execution, *arguments)

    monkeypatch.setattr(Execution, "advance", advance_or_die)
    return ids


def start(count, flow=None):
    stored = import_data(flow or workflow(transform("a")))
    return [start_run(stored, {}, False, draft=True) for _ in range(count)]


def work(until=lambda: False):
    """One runner's life."""
    with suppress(Killed), Runner() as runner:
        while Run.objects.filter(status__in=UNFINISHED).exists():
            runner.round()
            if until():
                raise Killed


def statuses():
    return list(Run.objects.order_by("id").values_list("status", flat=True))


def test_only_the_runs_that_kill_are_set_aside_and_the_crashes_raise_an_alert(deadly):
    ids = start(6)
    deadly.update((ids[1], ids[4]))
    for _ in range(9):
        work()
    assert statuses() == ["succeeded", "failed", "succeeded", "succeeded", "failed", "succeeded"]
    crashing, stopped = alerts.alerts()
    assert (crashing.title, alerts.count()) == ("8 crashes within an hour", 2)
    assert (stopped.runs, stopped.message[:23]) == (2, "The worker died 3 times")

    deadly.clear()
    retry.retry(Run.objects.get(pk=ids[1]))
    work()
    assert statuses()[1] == "succeeded"


def test_a_run_that_gets_further_each_time_is_never_blamed(deadly, fake_http):
    url, safe = fake_http.reply("/"), {"safe_to_repeat": True}
    start(1, workflow(post("each", url, for_each="{{ '1,2,3,4,5,6,7,8' | split: ',' }}", settings=safe)))
    done = Run.objects.get().entries.filter(status="succeeded")
    for _ in range(9):
        before = done.count()
        work(until=lambda before=before: done.count() > before)
    assert Crash.objects.count() >= 6
    assert statuses() == ["succeeded"]


def test_a_run_that_kills_its_runner_can_be_cancelled(deadly):
    deadly.update(ids := start(1))
    work(until=lambda: cancel.cancel(ids))
    assert statuses() == ["cancelled"]
    assert alerts.alerts() == []
