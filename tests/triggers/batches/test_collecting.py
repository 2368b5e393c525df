import threading
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from automate.core.errors import InvalidInput
from automate.models import Batch, BatchRecord, Run
from automate.triggers import batches
from automate.triggers.activation import activate, deactivate, unfinished
from automate.triggers.polls.polling import check_now
from automate.triggers.watcher import Watcher
from automate.triggers.webhooks import receiving
from automate.triggers.webhooks.deliveries import Incoming
from automate.workflows.running import sample_payload
from tests.support.triggers import Listing, deliver, deliver_together, hook, live, payloads
from tests.support.waiting import eventually
from tests.support.workflows import transform

pytestmark = pytest.mark.usefixtures("triggers")

LAST = [{"field": "{{ trigger.last }}", "check": "equals", "value": True}]


def send(flow, *numbers, **fields):
    return [deliver(flow, {"n": number, **fields}) for number in numbers]


def released():
    return [(payload["reason"], [record["n"] for record in payload["records"]]) for payload in payloads()]


def test_a_full_batch_starts_one_run_with_its_records_in_order():
    answers = send(live(hook({"count": 3})), 1, 2, 3, 4)
    assert [answer.json["run"] for answer in answers] == [None, None, Run.objects.get().pk, None]
    assert released() == [("count", [1, 2, 3])]
    assert list(payloads()[0]) == ["records", "count", "group", "reason", "opened_at", "report"]


def test_the_report_adds_up_exactly_nested_fields_and_decimal_text_too():
    flow = live(hook({"count": 3}))
    for total, tax in [(0.1, "1.10"), (0.2, None), ("0.3", "2.20")]:
        deliver(flow, {"total": total, "tax": {"due": tax}, "paid": True, "sku": "12e45", "name": "x"})
    assert payloads()[0]["report"] == {
        "total": {"sum": 0.6, "min": 0.1, "max": 0.3, "mean": 0.2, "count": 3, "left_out": 0},
        "tax": {"due": {"sum": 3.3, "min": 1.1, "max": 2.2, "mean": 1.65, "count": 2, "left_out": 1}},
    }


def test_a_poll_fills_several_batches_and_none_over_its_count(fake_http):
    source = Listing(fake_http, ids=range(7))
    check_now(live(source.trigger({"count": 3}, include_existing=True)))
    assert ([payload["count"] for payload in payloads()], BatchRecord.objects.count()) == ([3, 3], 1)


def test_only_and_group_by_decide_where_a_record_goes():
    only = [{"field": "{{ trigger.n }}", "check": "greater_than", "value": 0}]
    flow = live(hook({"count": 2, "only": only, "group_by": "{{ trigger.shop }}"}))
    for number, shop in [(1, "a"), (2, 7), (0, "a"), (3, "7"), (4, "A"), (5, "a")]:
        send(flow, number, shop=shop)
    assert released() == [("count", [2, 3]), ("count", [1, 5])]
    assert [payload["group"] for payload in payloads()] == [7, "a"]
    assert "group_by" in send(flow, 6)[0].json["detail"]


def test_a_condition_releases_and_one_that_cannot_be_read_loses_no_record():
    flow = live(hook({"when": LAST}))
    send(flow, 1)
    assert "last" in Batch.objects.get().note
    send(flow, 2, last=True)
    assert released() == [("when", [1, 2])]


def test_a_batch_is_released_when_it_has_waited():
    send(live(hook({"max_wait": "200ms"})), 1)
    with Watcher():
        assert eventually(released) == [("max_wait", [1])]


def test_a_weekly_digest_outlives_history_and_an_empty_week_sends_nothing():
    flow = live(hook({"cron": "0 9 * * MON"}), keep_history="1d")
    send(flow, *range(7))
    due_at = Batch.objects.get().due_at
    batches.release_due(due_at - timedelta(seconds=1))
    Run.objects.all().delete()
    for weeks in (0, 1):
        batches.release_due(due_at + timedelta(weeks=weeks))
    assert (released(), due_at.weekday(), due_at.hour) == ([("cron", list(range(7)))], 0, 9)
    assert batches.release(flow.batches.all()) == []


def test_a_record_does_not_join_a_batch_that_is_overdue():
    send(flow := live(hook({"max_wait": "1h"})), 1)
    Batch.objects.update(due_at=timezone.now())
    send(flow, 2)
    assert released() == [("max_wait", [1])]


def test_batches_hold_while_inactive():
    send(flow := live(hook({"max_wait": "1h"})), 1, 2)
    deactivate(flow)
    batches.release_due(later := timezone.now() + timedelta(hours=2))
    assert (released(), unfinished(flow)[:2]) == ([], ([], 2))
    activate(flow)
    batches.release_due(later)
    assert released() == [("max_wait", [1, 2])]


def test_deactivating_can_cancel_what_waits():
    send(flow := live(hook({"count": 2})), 1, 2, 3)
    assert unfinished(flow)[:2] == ([Run.objects.get().pk], 1)
    deactivate(flow, cancel_waiting=True, discard_batches=True)
    assert (unfinished(flow), Run.objects.get().status) == (([], 0, 0, []), "cancelled")


def test_publishing_fits_what_is_held_to_the_new_rule():
    send(live(hook({"count": 10})), *range(5))
    live(hook({"count": 10, "max_wait": "1h"}), transform("changed"))
    assert (released(), Batch.objects.get().reason) == ([], "max_wait")
    live(hook({"count": 2}))
    live(hook())
    assert released() == [("count", [0, 1]), ("count", [2, 3]), ("changed", [4])]
    assert [payload["report"]["n"]["sum"] for payload in payloads()] == [1, 5, 4]


@pytest.mark.parametrize("batch", [None, {"count": 1, "group_by": "{{ trigger.n }}"}])
def test_what_was_collected_for_other_steps_runs_on_the_version_that_collected_it(batch):
    send(flow := live(hook({"count": 10})), 1, 2)
    late = Incoming(flow.webhook_token, "POST", {"content-type": "application/json"}, "", b'{"n": 3}' + b" " * 200_000)
    receiving.receive([late])  # So large that it is prepared aside, and stored after the publishing.
    receiving.prepare(late)
    live(hook(batch))
    receiving.receive([late])
    assert released() == [("changed", [1, 2]), ("changed", [3])]
    assert {run.version.number for run in Run.objects.all()} == {1}


def test_a_removed_record_leaves_the_figures_too():
    send(flow := live(hook({})), 1, 20, 3)
    batches.remove_record(record_id := BatchRecord.objects.all()[1].pk)
    batches.release(flow.batches.all())
    assert (released(), payloads()[0]["report"]["n"]["max"]) == ([("manual", [1, 3])], 3)
    with pytest.raises(InvalidInput, match="no longer waiting"):
        batches.remove_record(record_id)


def test_fifty_thousand_records_are_each_delivered_once():
    flow = live(hook({}, split="{{ trigger }}"))
    for start in range(0, 50_001, 7_143):
        deliver(flow, [{"n": n} for n in range(start, min(start + 7_143, 50_001))])
    batches.release(flow.batches.all())
    assert [(reason, len(numbers)) for reason, numbers in released()] == [("limit", 10_000)] * 5 + [("manual", 1)]
    assert [n for _, numbers in released() for n in numbers] == list(range(50_001))


def test_a_batch_is_released_before_it_grows_too_large(monkeypatch):
    monkeypatch.setattr(batches.filling, "MAX_FILE_BYTES", 250)
    send(live(hook({})), 1, 2, 3, text="x" * 100)
    assert released() == [("limit", [1, 2])]


def test_every_record_is_in_one_batch_whatever_races_with_it():
    flow, done = live(hook({"count": 7})), threading.Event()

    def interfere():
        while not done.wait(0.002):
            batches.release(flow.batches.all())
            for rule in ({"count": 3}, None, {"count": 7}):
                live(hook(rule))
        connection.close()

    (thread := threading.Thread(target=interfere)).start()
    for start in range(0, 400, 10):
        deliver_together(flow, [{"n": n} for n in range(start, start + 10)])
    done.set()
    thread.join()
    batches.release(flow.batches.all())
    runs = [payload.get("records", [payload]) for payload in payloads()]
    assert sorted(record["n"] for records in runs for record in records) == list(range(400))
    assert max(map(len, runs)) <= 7


def test_the_sample_of_a_collecting_trigger_is_a_batch():
    sample = sample_payload(live(hook({}) | {"sample": {"total": 5}}).draft())
    assert (sample["records"], sample["report"]["total"]["sum"]) == ([{"total": 5}], 5)


def test_the_figures_of_a_batch_go_a_month_after_it_if_its_run_has_gone():
    first, *_ = send(flow := live(hook({"count": 1})), 1, 2)
    Run.objects.filter(pk=first.json["run"]).delete()
    for days, left in [(30, 2), (32, 1)]:
        batches.forget_old(flow.pk, timezone.now() + timedelta(days=days))
        assert Batch.objects.count() == left
