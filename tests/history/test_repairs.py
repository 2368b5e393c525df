import pytest

from automate.core.editing.draft import Draft
from automate.core.errors import InvalidInput
from automate.history import again, bulk, repairs
from automate.history.filters import RunFilter
from automate.models import AuditEntry, LedgerEntry, Run
from automate.workflows.drafts import import_data
from automate.workflows.running import start_run
from automate.workflows.samples import Samples
from tests.support.engine import statuses
from tests.support.fake_http import Reply
from tests.support.history import FOR_EVER, finish, found, published, store_runs
from tests.support.workflows import action, delay, filter_step, post, transform, workflow

INTERRUPTED = {"kind": "interrupted", "message": "The worker stopped."}


def broken(after=()):
    return transform("last", "{{ trigger.missing }}", after)


def on_newest(engine, *steps):
    published(workflow(*steps))
    repairs.retry(run := Run.objects.get(), newest=True)
    return engine.run_when(run.pk)


def in_bulk(name, **filters):
    job = bulk.start(name, RunFilter(**filters), None)
    assert bulk.advance(job.pk, FOR_EVER)
    job.refresh_from_db()
    return job


def test_the_newest_version_keeps_a_finished_write_even_if_renamed_or_filtered(engine, fake_http):
    url = fake_http.reply("/charge", json={"id": 7})
    finish(engine, published(workflow(post("charge", url, number=1), post("log", url), broken(["charge"]))))
    gate = filter_step("gate", "{{ trigger.go | default: false }}")
    run = on_newest(
        engine,
        post("pay", url, number=1),
        gate,
        post("log", url, after=["gate"]),
        transform("last", "{{ steps.pay.id }}", ["pay"]),
    )
    assert (run["status"], run["version"], run["steps"]["last"]["output"]) == ("succeeded", 2, 7)
    assert (statuses(run)["log"], len(fake_http.requests)) == ("succeeded", 2)
    assert run["steps"]["last"]["history"][0]["error"]["kind"] == "mapping"
    assert AuditEntry.objects.filter(action="retried").count() == 1


def test_the_newest_version_of_a_drafts_run_is_the_draft(engine):
    published(workflow(transform("last", "published")))
    run_id = engine.run(workflow(broken()))["id"]
    import_data(workflow(transform("last", "mended")))
    repairs.retry(Run.objects.get(), newest=True)
    assert engine.run_when(run_id)["steps"]["last"]["output"] == "mended"


def test_a_step_that_is_gone_or_of_another_kind_stays_on_record(engine, fake_http):
    finish(engine, published(workflow(post("call", fake_http.reply("/x", json={"id": 7})), broken(["call"]))))
    run = on_newest(engine, transform("call", "new"), transform("last", "{{ steps.call }}", ["call"]))
    assert [step["output"] for step in run["steps"].values()] == ["new", "new", {"id": 7}]


def test_the_newest_version_is_refused_if_it_might_repeat_a_write(engine, fake_http):
    url = fake_http.reply("/charge", json={})
    finish(engine, published(workflow(post("charge", url), broken(["charge"]))))
    with pytest.raises(InvalidInput, match="'charge' has already made its call"):
        on_newest(engine, post("charge", url, for_each=[1]), transform("last", after=["charge"]))
    assert (Run.objects.get().version.number, len(found(status="failed"))) == (1, 1)


def test_the_newest_version_cannot_read_what_the_old_one_discarded(engine, fake_http):
    url = fake_http.reply("/x", json={})
    finish(engine, published(workflow(post("fetch", url, settings={"discard_output": True}), broken(["fetch"]))))
    with pytest.raises(InvalidInput, match="was discarded"):
        on_newest(engine, post("fetch", url), transform("last", "{{ steps.fetch }}", ["fetch"]))


def test_marking_a_step_as_done_goes_on_without_repeating_any_call(engine, fake_http):
    url = fake_http.script("/x", Reply(500), Reply(json="second"), Reply(500))
    steps = (
        post("each", url, for_each=[1, 2]),
        transform("use", "{{ steps.each }}", ["each"]),
        post("other", fake_http.reply("/y", 500)),
    )
    [run] = finish(engine, published(workflow(*steps)))
    with pytest.raises(InvalidInput, match="outcome is unknown"):
        repairs.mark_done(Run.objects.get(), "each", 0, "first")
    LedgerEntry.objects.filter(status="failed").update(error=INTERRUPTED)
    repairs.mark_done(Run.objects.get(), "each", 0, "first")
    run = engine.run_when(run["id"])
    assert statuses(run) == {"each": "succeeded", "use": "succeeded", "other": "failed"}
    assert (run["steps"]["use"]["output"], len(fake_http.requests)) == (["first", "second"], 3)


def test_a_delay_can_be_ended_but_not_an_approval(engine):
    approval = {"key": "ask", "type": "delay", "config": {"approval": {"message": "May we?"}}}
    run_id = engine.run_when(engine.start(workflow(delay("wait", "1d"), approval)), "waiting")["id"]
    repairs.end_delay(Run.objects.get(pk=run_id), "wait")
    with pytest.raises(InvalidInput, match="Approve or reject"):
        repairs.end_delay(Run.objects.get(pk=run_id), "ask")


def test_running_again_uses_the_same_data_and_mode_on_the_published_version(engine):
    engine.run_when(start_run(published(workflow(broken())), {"n": 4}, simulate=True))
    published(workflow(transform("last", "{{ trigger.n }} {{ request.method }}")))
    run = engine.run_when(repairs.run_again(Run.objects.get()))
    assert (run["mode"], run["version"], run["steps"]["last"]["output"]) == ("simulate", 2, "4 POST")


def test_an_older_run_becomes_the_editors_sample(engine):
    orders = published(workflow(transform("copy", "{{ trigger.n }}")))
    for _ in range(2):
        finish(engine, orders, {"n": 1}, {"n": 2})
        again.use_as_sample(Run.objects.last())
        orders.refresh_from_db()
        samples = Samples(orders, Draft(orders.draft(), orders.next_number))
        assert (samples.trigger.value, samples.recorded(["copy"])["copy"].value) == ({"n": 1}, 1)


@pytest.mark.parametrize(
    ("method", "error", "is_left_out"),
    [
        ("POST", INTERRUPTED, True),
        ("POST", {"kind": "timeout", "message": "No answer."}, True),
        ("POST", {"kind": "network", "message": "Cut off."}, True),
        ("POST", {"kind": "network", "message": "Refused.", "sent": False}, False),
        ("GET", {"kind": "timeout", "message": "No answer."}, False),
    ],
)
def test_bulk_retry_leaves_out_and_lists_writes_whose_outcome_is_unknown(engine, fake_http, method, error, is_left_out):
    url = fake_http.script("/x", Reply(500), Reply(500), Reply(json={}))
    runs = finish(
        engine, published(workflow(action("call", "http.http_request", {"method": method, "url": url}))), {}, {}
    )
    LedgerEntry.objects.filter(run=runs[0]["id"]).update(error=error)
    job = in_bulk("retry")
    assert [omission.run_id for omission in job.omissions.all()] == [runs[0]["id"]] * is_left_out
    assert [engine.run_when(run["id"])["status"] for run in runs] == [
        "failed" if is_left_out else "succeeded",
        "succeeded",
    ]


def test_a_job_that_dies_halfway_handles_each_run_once(transactional_db, monkeypatch):
    orders = published(workflow(transform("a")))
    store_runs(orders, range(50))
    job = bulk.start("run-again", RunFilter(), None)
    run_again, calls = again.run_again, iter(range(30))
    with monkeypatch.context() as patch:
        patch.setattr(again, "run_again", lambda run: (next(calls), run_again(run)))
        with pytest.raises((StopIteration, RuntimeError)):
            bulk.work(job.pk)
    job.refresh_from_db()
    assert 0 < job.done == Run.objects.filter(source="rerun").count() <= 30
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
