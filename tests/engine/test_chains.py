"""Runs that start each other."""

import pytest

from automate.engine import chains
from automate.engine.repair import retry
from automate.history import alerts
from automate.models import Run
from automate.triggers.polls.polling import check_now
from automate.workflows.connections import save_connection
from automate.workflows.running import start_run
from tests.support.dovecot import Dovecot
from tests.support.triggers import live
from tests.support.waiting import eventually
from tests.support.workflows import action, delay, filter_step, post, transform, workflow


def settled(site, slug):
    def runs():
        found = site.api("GET", f"/runs?workflow={slug}&limit=200")
        return not any(run["finished_at"] is None for run in found["items"]) and found

    return eventually(lambda: (first := runs()) and first == runs() and first)["items"]


def circle(site, slug, *steps):
    hook = site.activate(slug, workflow(transform("a"), name=slug))
    site.activate(slug, workflow(*(step(hook) for step in steps), name=slug))
    return site.api("POST", f"/workflows/{slug}/runs", {"payload": {"n": 0}})


def test_a_workflow_that_posts_to_itself_is_stopped_with_its_last_event_kept(served):
    circle(served, "ouroboros", lambda hook: post("again", hook, {"n": "{{ trigger.n | plus: 1 }}"}))
    last, *earlier = settled(served, "ouroboros")
    assert (last["status"], last["error"]["kind"], last["trigger"]) == ("failed", "chain", {"n": chains.MAX_LAPS + 2})
    assert {run["status"] for run in earlier} == {"succeeded"}


def test_handing_much_work_to_its_own_workflow_once_is_no_circle(served):
    items = list(range(chains.MAX_LAPS + 20))
    circle(
        served,
        "dispatcher",
        lambda _: filter_step("is_first", "{{ trigger.n }}", value=0),
        lambda hook: post("each", hook, {"n": 1}, ["is_first"], for_each=items, parallel=10),
    )
    assert [run["status"] for run in settled(served, "dispatcher")] == ["filtered"] * len(items) + ["succeeded"]


@pytest.fixture
def few_laps(engine, monkeypatch):
    monkeypatch.setattr(chains, "MAX_LAPS", 3)


def go_round(*flows):
    """Check each source in turn until none gives more."""
    for _ in range(20):
        eventually(lambda: not Run.objects.filter(finished_at=None).exists())
        if not sum(check_now(flow).new for flow in flows):
            return list(Run.objects.order_by("pk").values_list("status", flat=True))
    raise AssertionError("It does not end.")


def copying(source, target, *more, **options):
    trigger = {"connector": "tables", "event": "new_row", "config": {"table": source}}
    add = action("add", "tables.add_row", {"table": target, "values": {"n": 1}}, **options)
    return live(trigger, add, *more, name=f"From {source}")


def test_two_workflows_that_fill_each_others_tables_raise_an_alert_and_a_retry_goes_on(few_laps):
    flows = copying("a", "b"), copying("b", "a")
    start_run(flows[0], {}, False)
    assert go_round(*flows) == ["succeeded"] * 7 + ["failed"]
    assert [alert.title for alert in alerts.alerts()] == ["Runs keep starting each other"]
    retry.retry(Run.objects.get(status="failed"))
    assert go_round(*flows) == ["succeeded"] * 14 + ["failed"]


def test_a_circle_that_doubles_is_limited_in_all(few_laps):
    start_run(flow := copying("a", "a", for_each=[1, 2]), {}, False)
    assert go_round(flow).count("succeeded") == 1 + 2 + 3


def test_a_circle_with_a_delay_counts_only_its_recent_runs(few_laps, monkeypatch):
    monkeypatch.setattr(chains, "PACED_WITHIN", chains.timedelta(0))
    start_run(flow := copying("a", "a", delay("wait", 0)), {}, False)
    with pytest.raises(AssertionError, match="does not end"):
        go_round(flow)
    assert not Run.objects.filter(status="failed").exists()


def test_a_workflow_that_answers_its_own_mail_is_stopped(few_laps, smtp):
    with Dovecot() as dovecot, dovecot.client("circle") as client:
        save_connection("mail", "email", dovecot.connection("circle"))
        send = action("send", "email.send_email", {"to": "shop@example.com", "text": "Thanks"}, connection="out")
        save_connection("out", "email", smtp.connection)
        flow = live({"connector": "email", "event": "new_email", "connection": "mail"}, send)
        start_run(flow, {}, False)
        for number in range(5):
            eventually(lambda: not Run.objects.filter(finished_at=None).exists())
            client.append("INBOX", None, None, smtp.envelopes[number].content)
            check_now(flow)
    assert Run.objects.get(status="failed").error["kind"] == "chain"
