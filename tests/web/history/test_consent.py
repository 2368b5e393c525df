"""An action takes what the person saw and agreed to, and nothing else."""

import pytest

from automate.engine import approvals
from automate.engine.host.table_rows import add_row
from automate.history import alerts, bulk
from automate.history.filters import RunFilter
from automate.models import ApiToken, Batch, BulkJob, Cause, HeldItem, LedgerEntry, Refusal, Run, Table, Workflow
from automate.triggers import archive, sampling
from automate.triggers.activation import unfinished
from automate.workflows.drafts import import_data
from automate.workflows.running import start_run
from tests.history.repairing import INTERRUPTED, in_bulk
from tests.support.history import FOR_EVER, finish, found, published, store_runs
from tests.support.pages import press
from tests.support.triggers import deliver, hook, live, payloads
from tests.support.workflows import approval, delay, post, transform, workflow
from tests.web.approvals.asking import link_to

BROKEN = transform("broken", "{{ trigger.missing }}")


@pytest.fixture
def api(client, db):
    headers = {"Authorization": f"Bearer {ApiToken.issue(None)}"}

    def call(path, body=None, method="post"):
        return getattr(client, method)(f"/api/v1{path}", body or {}, content_type="application/json", headers=headers)

    return call


def work_off():
    bulk.advance((job := BulkJob.objects.latest("pk")).pk, FOR_EVER)
    return {omission.run_id: omission.reason for omission in job.omissions.all()}


def failed_runs(engine, count, step=BROKEN):
    orders = published(workflow(step))
    return orders, [run["id"] for run in finish(engine, orders, *[{}] * count)]


@pytest.mark.parametrize(
    ("action", "status", "before"),
    [("run-again", "failed", "succeeded"), ("retry", "failed", "succeeded"), ("cancel", "waiting", "queued")],
)
def test_a_bulk_action_takes_only_the_runs_that_were_counted(owner, action, status, before):
    orders = published(workflow(BROKEN))
    older, [counted] = store_runs(orders, ["older"] * 5, before), store_runs(orders, ["counted"], status)
    dialog = owner.get(f"/runs/bulk/{action}/?status={status}").text
    Run.objects.filter(pk__in=older).update(status=status)
    store_runs(orders, ["newer"], status)
    press(owner, dialog, "1 run")
    assert work_off() == {}
    [handled] = Run.objects.filter(pk__in=found(job=BulkJob.objects.get().pk))
    assert (handled.event.payload, handled.pk == counted) == ("counted", action != "run-again")


@pytest.mark.parametrize(("action", "since"), [("run-again", "succeeded"), ("retry", "cancelled")])
def test_a_counted_run_that_was_dealt_with_meanwhile_is_left_out(owner, action, since):
    first, _ = store_runs(published(workflow(BROKEN)), [{}] * 2, "failed")
    dialog = owner.get(f"/runs/bulk/{action}/?status=failed").text
    Run.objects.filter(pk=first).update(status=since)
    press(owner, dialog, "2 runs")
    assert work_off() == {first: f"Its status has become {since}."}


def test_a_damaged_list_of_runs_is_refused(owner):
    store_runs(published(workflow(BROKEN)), [{}], "failed")
    assert owner.post("/runs/bulk/retry/", {"runs": "1,2"}).status_code == 400
    assert not BulkJob.objects.exists()


@pytest.mark.parametrize(("path", "button"), [("switch-off", "Deactivate"), ("archive", "Archive")])
def test_switching_off_drops_only_the_runs_and_records_that_were_counted(triggers, owner, path, button):
    flow = live(hook({"group_by": "{{ trigger.shop }}"}))
    [running], [counted] = store_runs(flow, [{}], "running"), store_runs(flow, [{}], "waiting")
    for shop in "ab":
        deliver(flow, {"shop": shop, "total": 1})
    dialog = owner.get(f"/workflows/test/{path}/").text
    Run.objects.filter(pk=running).update(status="waiting")
    deliver(flow, {"shop": "a", "total": 20})
    press(owner, dialog, button, cancel_waiting="on", discard_batches="on")
    assert (found(status="cancelled"), unfinished(flow)[:2]) == ([counted], ([running], 1))
    assert (Batch.objects.get().count, '"total":20' in Batch.objects.get().records.get().payload) == (1, True)


def test_the_lists_switch_activates_only_the_draft_that_it_asked_about(owner):
    import_data(workflow())
    asked = owner.post("/workflows/test/switch/", {"active": "true"}).text
    import_data(workflow(transform("added")))
    assert "has changed" in press(owner, asked, "Activate").text
    import_data(workflow())
    press(owner, asked, "Activate")
    assert Workflow.objects.get().published.definition.steps == []


def test_a_table_is_not_deleted_with_rows_that_were_not_counted(owner):
    add_row("tasks", {"title": "Counted"})
    asked = owner.get(path := f"/tables/{Table.objects.get().pk}/delete/").text
    add_row("tasks", {"title": "New"})
    assert "Rows were added" in press(owner, asked, "Delete table").text
    press(owner, owner.get(path).text, "Delete table")
    assert not Table.objects.exists()


@pytest.mark.parametrize("page", ["/batches/", "/batches/{}/"])
def test_release_now_takes_the_records_that_were_shown_and_the_rest_go_on_collecting(triggers, owner, page):
    flow = live(hook({"count": 3, "max_wait": "1h"}))
    deliver(flow, {"n": 1})
    first = Batch.objects.get()
    shown = owner.get(page.format(first.pk)).text
    deliver(flow, {"n": 2})
    assert [press(owner, shown, "Release now").status_code for _ in range(2)] == [204, 400]
    assert Batch.objects.get(released_at=None).due_at == first.due_at
    for n in (3, 4):
        deliver(flow, {"n": n})
    assert [(each["count"], each["records"][0], each["reason"]) for each in payloads()] == [
        (1, {"n": 1}, "manual"),
        (3, {"n": 2}, "count"),
    ]


@pytest.mark.parametrize(("button", "started"), [("Run it", [1]), ("Skip it", [])])
def test_only_the_held_items_that_were_shown_are_run_or_skipped(owner, button, started):
    flow = live(hook())
    HeldItem.objects.create(workflow=flow, payload="1")
    shown = owner.get("/workflows/test/steps/0/").text
    HeldItem.objects.create(workflow=flow, payload="2")
    press(owner, shown, button)
    assert (payloads(), HeldItem.objects.get().payload) == (started, "2")


def test_a_dialog_about_one_run_is_good_for_once(engine, owner, fake_http):
    _, [run_id] = failed_runs(engine, 1, post("pay", fake_http.reply("/pay", 500)))
    LedgerEntry.objects.update(**INTERRUPTED)
    asked = owner.post(f"/runs/{run_id}/retry/").text
    assert press(owner, asked, "Retry anyway").status_code == 302
    engine.run_when(run_id)
    assert press(owner, asked, "Retry anyway").status_code == 400
    dialog = owner.get(f"/runs/{run_id}/again/").text
    assert [press(owner, dialog, "Run again").status_code for _ in range(2)] == [302, 400]
    engine.run_when(Run.objects.first().pk)
    assert len(fake_http.requests) == 3


def test_dismissing_takes_the_failures_that_were_shown_and_they_stay_dismissed(engine, owner):
    orders, dismissed = failed_runs(engine, 5)
    shown = owner.get("/").text
    [newer] = (run["id"] for run in finish(engine, orders))
    press(owner, shown, "Dismiss")
    cause = Cause.objects.get().pk
    assert ([alert.runs for alert in alerts.alerts()], found(cause=cause)) == ([1], [newer])
    assert "failed in this way" not in owner.get(f"/runs/{dismissed[0]}/").text
    press(owner, owner.get(f"/runs/bulk/retry/?cause={cause}").text, "Retry 1 run")
    assert found(job=BulkJob.objects.get().pk) == [newer]
    engine.run_when(newer)

    bulk.start("retry", RunFilter(cause=cause), None)
    press(owner, owner.get("/").text, "Dismiss")
    press(owner, shown, "Dismiss")
    assert (work_off(), alerts.alerts()) == ({newer: "Its failure was dismissed or retried."}, [])


def test_a_connections_retry_passes_over_dismissed_failures(engine):
    _, run_ids = failed_runs(engine, 1)
    Cause.objects.update(connection="crm")
    alerts.dismiss(Cause.objects.get())
    assert (found(connection="crm"), bulk.suited("retry", RunFilter(connection="crm")).ids()) == (run_ids, [])


def test_dismissing_refusals_keeps_one_that_came_since(owner):
    flow = live(hook())
    Refusal.objects.create(workflow=flow, status=400, reason="Seen")
    shown = owner.get("/").text
    Refusal.objects.create(workflow=flow, status=400, reason="New")
    press(owner, shown, "Dismiss")
    assert Refusal.objects.get().reason == "New"


@pytest.mark.parametrize("way", ["page", "api", "bulk"])
def test_a_run_that_was_run_again_leaves_its_alert_and_is_not_retried_unasked(engine, owner, api, way):
    orders, (first, *others) = failed_runs(engine, 3)
    published(workflow(transform("broken")))
    under_way = bulk.start("retry", RunFilter(before=others[0]), None)
    if way == "page":
        press(owner, owner.get(f"/runs/{first}/again/").text, "Run again")
    elif way == "api":
        api(f"/runs/{first}/run-again")
    else:
        in_bulk("run-again", before=others[0])
    second = engine.run_when(orders.runs.first().pk, "succeeded")["id"]
    assert ([alert.runs for alert in alerts.alerts()], found(cause=Cause.objects.get().pk)) == ([2], others[::-1])

    links = {run["id"]: (run["rerun_of"], run["reruns"]) for run in api("/runs", method="get").json()["items"]}
    assert (links[first], links[second]) == ((None, [second]), (first, []))
    assert f'href="/runs/{second}/"' in owner.get(f"/runs/{first}/").text
    assert f'href="/runs/{first}/"' in owner.get(f"/runs/{second}/").text

    bulk.advance(under_way.pk, FOR_EVER)
    for job in (under_way, *(in_bulk(name, before=others[0]) for name in ("retry-newest", "run-again"))):
        assert job.omissions.get().reason == f"It was run again as run {second}."
    assert "twice" in owner.post(f"/runs/{first}/retry/").text
    for path in ("retry", "steps/broken/done"):
        assert f"run again as run {second}" in api(f"/runs/{first}/{path}").json()["detail"]
    assert LedgerEntry.objects.get(run=first).history is None
    assert api(f"/runs/{first}/retry", {"anyway": True}).status_code == 200


def test_nothing_sets_an_archived_workflow_going(triggers, engine, owner, api, client, fake_http):
    url = fake_http.reply("/pay", 500)
    steps = post("pay", url), approval("ask"), delay("wait", "1d"), post("late", url, after=["ask"])
    flow = live(hook({"count": 9}), *steps)
    run_id = engine.run_when(start_run(flow), "waiting")["id"]
    LedgerEntry.objects.filter(key="pay").update(**INTERRUPTED)
    [failed] = store_runs(flow, [{}], "failed")
    deliver(flow, {})
    HeldItem.objects.create(workflow=flow, payload="{}")
    answer = {"approval": approvals.waiting().get().pk, "decision": "approve"}
    jobs = [bulk.start(name, RunFilter(status="failed"), None) for name in ("retry", "retry-newest", "run-again")]
    sampling.listen(flow)
    archive.archive(flow)

    repairs_by_api = ["retry", "run-again", "steps/pay/done", "steps/wait/resume"]
    refusals = [
        *(api(f"/runs/{run_id}/{path}") for path in repairs_by_api),
        *(api(f"/workflows/test/{path}") for path in ("release", "runs", "activate")),
        api("/workflows/test/held", {"start": True}),
        owner.post(f"/runs/{failed}/retry/"),
        owner.post(f"/runs/{failed}/retry/?newest"),
        owner.post(f"/batches/{Batch.objects.get().pk}/release/"),
        owner.post(f"/runs/{run_id}/approval/", answer),
        client.post(link_to(run_id), answer),
    ]
    assert [(each.status_code, "is archived" in each.text) for each in refusals] == [(400, True)] * len(refusals)
    confirmed = {"confirmed": f"{flow.revision} {failed}"}
    assert "is archived" in owner.post("/workflows/test/steps/1/test/", confirmed).text
    for job in jobs:
        bulk.advance(job.pk, FOR_EVER)
        assert "is archived" in job.omissions.get().reason
    assert (deliver(flow, {}).status, Run.objects.count(), len(fake_http.requests)) == (404, 2, 1)
    assert not approvals.waiting().exists()
    for page in ("/", "/batches/", f"/runs/{run_id}/"):
        assert not [word for word in ("/retry/", "/release/", "/approval/") if word in owner.get(page).text]

    archive.bring_back(flow)
    assert owner.post(f"/runs/{run_id}/approval/", answer).status_code == 204
