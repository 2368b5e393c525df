import pytest

from automate.core.editing.draft import Draft
from automate.core.errors import InvalidInput
from automate.engine import approvals
from automate.history import alerts, repairs, rerun
from automate.models import Cause, LedgerEntry, Run, Tally
from automate.workflows.running import start_run
from automate.workflows.samples import Samples
from tests.history.repairing import INTERRUPTED, broken, in_bulk, on_newest
from tests.support.engine import statuses
from tests.support.fake_http import Reply
from tests.support.history import finish, published
from tests.support.workflows import approval, delay, post, transform, workflow


@pytest.mark.parametrize("way", ["alone", "by its cause", "on the newest version"])
def test_a_failed_step_is_retried_while_another_branch_waits(engine, fake_http, way):
    url = fake_http.script("/tag", Reply(500), Reply(json={}))
    steps = post("tag", url), transform("note", after=["tag"]), delay("wait", "1d"), transform("thank", after=["wait"])
    before = engine.run_when(start_run(published(workflow(*steps, approval("ask")))), "waiting")
    if way == "alone":
        repairs.retry(Run.objects.get())
    elif way == "by its cause":
        assert in_bulk("retry", cause=Cause.objects.get().pk).done == 1
    else:
        published(workflow(*steps))
        repairs.retry(Run.objects.get(), newest=True)
    after = engine.run_when(before["id"], "waiting")
    assert (after["error"], statuses(after)["note"], len(fake_http.requests)) == (None, "succeeded", 2)
    assert after["steps"]["wait"] == before["steps"]["wait"]
    assert approvals.waiting().count() == (way != "on the newest version")
    assert (alerts.count(), Tally.objects.count()) == (0, 0)
    with pytest.raises(InvalidInput, match="Only a failed"):
        repairs.retry(Run.objects.get())


def test_a_run_that_waits_still_has_what_it_discarded_for_a_retry(engine, fake_http):
    fetch = post("fetch", fake_http.reply("/key", json={"key": "s3cret"}), settings={"discard_output": True})
    use = post("use", fake_http.script("/use", Reply(500), Reply(json={})), "{{ steps.fetch }}", ["fetch"])
    run_id = engine.run_when(start_run(published(workflow(fetch, use, delay("wait", "1d")))), "waiting")["id"]
    with pytest.raises(InvalidInput, match="holds discarded data"):
        on_newest(engine, fetch | {"settings": {}}, use, delay("wait", "1d"))
    repairs.retry(Run.objects.get())
    run = engine.run_when(run_id, "waiting")
    assert (statuses(run)["use"], "s3cret" in str(run)) == ("succeeded", False)
    assert [request.json for request in fake_http.requests[1:]] == [{"key": "s3cret"}] * 2


def test_marking_a_step_as_done_goes_on_without_repeating_any_call(engine, fake_http):
    url = fake_http.script("/x", Reply(500), Reply(json="second"), Reply(500))
    steps = (
        post("each", url, for_each=[1, 2]),
        transform("use", "{{ steps.each }}", ["each"]),
        post("other", fake_http.reply("/y", 500)),
    )
    [run] = finish(engine, published(workflow(*steps)))
    with pytest.raises(InvalidInput, match="may have been made"):
        repairs.mark_done(Run.objects.get(), "each", "0", "first")
    LedgerEntry.objects.filter(status="failed").update(**INTERRUPTED)
    repairs.mark_done(Run.objects.get(), "each", "0", "first")
    run = engine.run_when(run["id"])
    assert statuses(run) == {"each": "succeeded", "use": "succeeded", "other": "failed"}
    assert (run["steps"]["use"]["output"], len(fake_http.requests)) == (["first", "second"], 3)


def test_a_delay_can_be_ended_but_not_an_approval(engine):
    run_id = engine.run_when(engine.start(workflow(delay("wait", "1d"), approval("ask"))), "waiting")["id"]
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
        rerun.use_as_sample(Run.objects.last())
        orders.refresh_from_db()
        samples = Samples(orders, Draft(orders.draft(), orders.next_number))
        assert (samples.trigger.value, samples.recorded(["copy"])["copy"].value) == ({"n": 1}, 1)
