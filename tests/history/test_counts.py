import itertools
import random
from datetime import timedelta

import pytest
from django.utils import timezone

from automate.core.errors import InvalidInput
from automate.engine.repair import cancel, retry
from automate.history import cleanup, statistics
from automate.history.filters import RunFilter
from automate.history.finding import Found
from automate.models import Run, Tally
from automate.workflows.running import start_run
from tests.support.fake_http import Reply
from tests.support.history import FOR_EVER, finish, found, later, published, store_runs
from tests.support.workflows import delay, post, transform, workflow


def test_every_mix_of_filters_gives_the_runs_that_match(transactional_db):
    chance = random.Random(6)
    workflows = [published(workflow(transform("a"), name=name)) for name in "ab"]
    for _ in range(60):
        status, mode = chance.choice(["succeeded", "failed", "waiting"]), chance.choice(["live", "simulate"])
        store_runs(chance.choice(workflows), [{}], status, mode, timedelta(minutes=chance.randrange(300)))
    runs = list(Run.objects.select_related("workflow"))
    early, late = later(minutes=-200.5), later(minutes=-50.5)
    choices = (
        ["", "a"],
        [None, "failed", "waiting"],
        [None, "live", "simulate"],
        [None, early],
        [None, late],
        [None, runs[20].pk],
    )
    for slug, status, mode, since, until, before in itertools.product(*choices):
        expected = [
            run.pk
            for run in runs
            if slug in ("", run.workflow.slug) and status in (None, run.status) and mode in (None, run.mode)
            if (since or run.created_at) <= run.created_at < (until or later(days=1)) and run.pk != before
            if run.pk <= (before or run.pk)
        ]
        times = {name: time.isoformat() for name, time in [("since", since), ("until", until)] if time}
        assert found(workflow=slug, status=status, mode=mode, before=before, **times) == expected
    assert Found(RunFilter()).ids(5, 3) == [run.pk for run in runs[3:8]]
    assert found(since="6h") == found()
    assert found(workflow="unknown") == []


@pytest.mark.parametrize("values", [{"status": "broken"}, {"before": "x"}, {"since": "soon"}, {"workflow": "a\0"}])
def test_a_filter_that_cannot_be_read_is_refused(db, values):
    with pytest.raises(InvalidInput):
        Found(RunFilter.read(values))


def test_figures_stay_right_through_retries_cancels_and_clean_up(engine, fake_http):
    def outcomes():
        total, _ = statistics.by_workflow(later(days=-1))
        start = timezone.now().replace(minute=0, second=0, microsecond=0) - timedelta(hours=2)
        [(_, over_time)] = statistics.over_time(start, timedelta(hours=3), 1)
        assert +over_time == +total.outcomes
        return dict(+total.outcomes)

    url = fake_http.script("/x", Reply(500), Reply(json={}))
    orders = published(workflow(post("call", url), keep_history="1d"))
    [failed] = finish(engine, orders)
    finish(engine, orders)
    engine.run_when(start_run(orders, simulate=True))
    waiting = engine.run_when(engine.start(workflow(delay("wait", "1d"), name="Waits")), "waiting")
    assert (outcomes(), statistics.backlog()[0]["waiting"]) == ({"failed": 1, "succeeded": 1}, 1)

    retry.retry(Run.objects.get(pk=failed["id"]))
    cancel.cancel([waiting["id"]])
    engine.run_when(failed["id"])
    assert outcomes() == {"succeeded": 2, "cancelled": 1}
    took = [run.seconds_taken for run in orders.runs.filter(mode="live")]
    mean = statistics.by_workflow(later(days=-1))[0].mean_seconds
    assert mean == pytest.approx(sum(took) / 2, abs=0.002)

    cleanup.delete_old_runs(later(days=2), FOR_EVER)
    statistics.merge_tallies(later(days=2))
    assert (outcomes(), found(), Tally.objects.count()) == ({"cancelled": 1}, [waiting["id"]], 1)
