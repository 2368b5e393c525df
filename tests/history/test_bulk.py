import pytest

from automate.core.errors import InvalidInput
from automate.history import bulk, pacing, rerun
from automate.history.filters import RunFilter
from automate.models import LedgerEntry, Run
from tests.history.repairing import INTERRUPTED, broken, in_bulk
from tests.support.fake_http import Reply
from tests.support.history import FOR_EVER, finish, found, published, store_runs
from tests.support.workflows import action, post, transform, workflow


@pytest.mark.parametrize(
    ("method", "first", "is_left_out"),
    [
        ("POST", Reply(delay=60), True),
        ("POST", Reply(raw=lambda _: None), True),
        ("POST", Reply(503), False),
        ("GET", Reply(delay=60), False),
    ],
)
def test_bulk_retry_leaves_out_and_lists_writes_whose_outcome_is_unknown(engine, fake_http, method, first, is_left_out):
    url = fake_http.script("/x", first, Reply(500), Reply(json={}))
    flow = published(
        workflow(action("call", "http.http_request", {"method": method, "url": url}, settings={"timeout": 1}))
    )
    runs = [*finish(engine, flow, {}), *finish(engine, flow, {})]
    job = in_bulk("retry")
    assert [omission.run_id for omission in job.omissions.all()] == [runs[0]["id"]] * is_left_out
    assert [engine.run_when(run["id"])["status"] for run in runs] == [
        "failed" if is_left_out else "succeeded",
        "succeeded",
    ]


def test_among_many_runs_only_those_that_cannot_go_on_are_left_out(engine, fake_http, monkeypatch):
    url = fake_http.reply("/x", json={})
    runs = finish(engine, published(workflow(post("call", url), broken(["call"]))), *[{}] * 12)
    ids = [run["id"] for run in runs]
    job = bulk.start("retry-newest", RunFilter(), None)
    published(workflow(post("renamed", url, number=1), transform("last", after=["renamed"])))
    LedgerEntry.objects.filter(run=ids[3], key="call").update(status="failed", **INTERRUPTED)
    Run.objects.filter(pk=ids.pop(7)).delete()
    monkeypatch.setattr(pacing.Pace, "_count", 100)
    assert bulk.advance(job.pk, FOR_EVER)
    assert [omission.reason[:14] for omission in job.omissions.all()] == ["The outcome of", "It has been de"]
    ended = [(run["status"], run["version"]) for run in map(engine.run_when, ids)]
    assert (ended.pop(3), set(ended), len(fake_http.requests)) == (("failed", 1), {("succeeded", 2)}, 12)


def test_a_job_that_dies_halfway_handles_each_run_once(transactional_db, monkeypatch):
    orders = published(workflow(transform("a")))
    store_runs(orders, range(50))
    job = bulk.start("run-again", RunFilter(), None)
    run_again, calls = rerun.run_again, iter(range(30))
    with monkeypatch.context() as patch:
        patch.setattr(rerun, "run_again", lambda runs: [next(calls) for _ in runs] and run_again(runs))
        with pytest.raises((StopIteration, RuntimeError)):
            bulk.work(job.pk)
    job.refresh_from_db()
    assert 0 < job.done == Run.objects.filter(source="rerun").count() <= 30
    assert len(found(job=job.pk)) == job.done
    bulk.resume_all(FOR_EVER)
    assert [run.event.payload for run in Run.objects.filter(source="rerun").order_by("pk")] == list(range(50))


def test_bulk_cancel_keeps_to_its_filter(transactional_db):
    orders = published(workflow(transform("a")))
    wanted = store_runs(orders, ["refund"] * 25, "waiting")
    store_runs(orders, ["order"], "waiting")
    store_runs(orders, ["refund"])
    assert (in_bulk("cancel", q="refund").done, found(status="cancelled")) == (25, wanted[::-1])
    with pytest.raises(InvalidInput, match="None of the runs"):
        in_bulk("retry")
