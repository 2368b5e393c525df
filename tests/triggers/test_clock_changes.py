"""The clock is wrong for a while, and is then corrected."""

import threading
from datetime import timedelta
from uuid import uuid4

import pytest
from django.db.models.functions import Now
from django.test import RequestFactory
from django.utils import timezone
from django_q.models import OrmQ, Schedule

from automate.history import alerts, announcing, chores
from automate.models import AuditEntry, Batch, BatchReport, Failure, Lock, Run, TriggerState
from automate.triggers import batches, reports, schedules
from automate.triggers.polls.polling import check_now
from automate.triggers.rewinding import rewind
from automate.triggers.watcher import Watcher
from automate.web import login_limit
from automate.workflows.connections import save_connection
from automate.workflows.running import start_run
from tests.support.clock import Clock
from tests.support.engine import Engine
from tests.support.fake_http import Reply
from tests.support.triggers import Listing, deliver, hook, live, payload_ids, payloads
from tests.support.waiting import eventually
from tests.support.workflows import action, approval, delay, transform


@pytest.fixture
def clock(triggers, monkeypatch):
    (made := Clock(monkeypatch)).set("2027-03-01 10:00:05")
    return made


def corrected(clock, **by):
    clock.move(**by or {"days": -1})
    for _ in range(2):
        rewind(timezone.now())


def fired_at(clock, *moments):
    for moment in moments:
        clock.set(f"2027-03-{moment}:01")
        rewind(timezone.now())
        schedules.fire_due(timezone.now())
    return [payload["scheduled_at"][8:16].replace("T", " ") for payload in payloads()]


def schedule(**config):
    return live({"connector": "schedule", "config": config})


@pytest.mark.parametrize("fails", [False, True])
def test_a_running_watcher_notices_and_polls_go_on(clock, fake_http, fails):
    source, noticed = Listing(fake_http), threading.Event()
    flow = live(source.trigger())
    clock.move(days=1)
    source.before_page = lambda _: Reply(503) if fails else None
    check_now(flow)
    source.before_page = lambda _: None
    source.add(1)
    with Watcher(on_clock_set_back=noticed.set):
        clock.move(days=-1)
        eventually(payload_ids)
    assert noticed.is_set()
    assert AuditEntry.objects.filter(detail="the clock was set back").exists()


def test_a_daily_time_that_ran_a_day_early_runs_again_on_its_day(clock):
    schedule(cron="0 9 * * *")
    assert fired_at(clock, "02 10:01", "01 10:02", "02 08:59", "02 09:00", "02 09:01") == ["02 09:00"] * 2
    assert payloads()[1]["previous_at"] is None


@pytest.mark.parametrize("config", [{"cron": "* * * * *"}, {"every": "1m"}])
def test_a_frequent_schedule_goes_on_at_once(clock, config):
    clock.set("2027-03-01 10:00:00.1")
    schedule(**config)
    assert fired_at(clock, "02 10:00", "01 10:02", "01 10:03", "01 10:04") == ["02 10:00", "01 10:03", "01 10:04"]


def test_a_small_correction_repeats_no_time_and_leaves_none_out(clock):
    schedule(cron="*/10 * * * *")
    moments = ["01 10:30", "01 10:40", "01 10:05", *(f"01 10:{minute}0" for minute in range(1, 6))]
    assert fired_at(clock, *moments) == [f"01 10:{minute}0" for minute in (3, 4, 1, 2, 5)]


def test_a_clock_that_lags_for_a_moment_repeats_nothing(clock):
    schedule(cron="0 9 * * *")
    assert fired_at(clock, "02 09:00", "01 10:00", "02 10:01", "03 09:00") == ["02 09:00", "03 09:00"]


def test_runs_that_were_queued_or_began_a_wait_go_on(clock, fake_http):
    url = fake_http.script("/flaky", Reply(503), Reply(json={}))
    call = action("call", "http.http_request", {"url": url}, settings={"retry": {"count": 1, "delay_ms": 20_000}})
    flows = [live(hook(), step, name=step["key"]) for step in (call, delay("pause", "10m"), transform("note"))]
    clock.move(days=1)
    with Engine() as engine:
        ids = [engine.run_when(start_run(flow, {}), "waiting")["id"] for flow in flows[:2]]
    ids.append(start_run(flows[2], {}))
    corrected(clock)
    with Engine() as engine:
        assert engine.run_when(ids[2])["status"] == "succeeded"
        for run_id in ids[:2]:
            eventually(Run.objects.filter(pk=run_id, status="waiting", wake_at__gt=timezone.now()).exists)
        assert len(fake_http.requests) == 1
        clock.move(minutes=10)
        assert [engine.run_when(run_id)["status"] for run_id in ids] == ["succeeded"] * 3


def test_a_clock_that_lags_cuts_short_no_long_delay_date_or_approval(clock):
    until = delay("date", None) | {"config": {"until": "2027-03-01T10:30:00Z"}}
    flow = live(hook(), delay("long", "2d"), until, approval("ask", timeout="30m"))
    with Engine() as engine:
        run_id = engine.run_when(start_run(flow, {}), "waiting")["id"]
    times = Run.objects.get(pk=run_id).entries.order_by("key").values_list("wake_at")
    before = list(times.all())
    corrected(clock)
    assert list(times.all()) == before


def test_a_batch_waits_no_longer_than_its_max_wait(clock):
    flow = live(hook({"max_wait": "5m"}))
    clock.move(days=1)
    deliver(flow, {})
    corrected(clock)
    assert [len(batches.release_due(timezone.now() + timedelta(minutes=after))) for after in (4, 5)] == [0, 1]


def test_a_report_goes_on_and_covers_each_batch_once(clock, smtp):
    save_connection("mail", "email", smtp.connection)
    reports.save_report(report := BatchReport(recipients="a@example.com", connection="mail", cron="0 9 * * *"))
    flow = live(hook({"count": 1}))
    clock.move(days=1)
    deliver(flow, {})
    reports.send_if_due(report.pk)
    deliver(flow, {})
    corrected(clock)
    deliver(flow, {})
    clock.set("2027-03-02 09:00:01")
    reports.send_if_due(report.pk)
    assert [message["Subject"].split(": ")[1] for message in smtp.messages] == [
        "1 batch, 1 record",
        "2 batches, 2 records",
    ]


def test_an_alert_that_was_dismissed_stays_so_until_the_next_failure(clock):
    flow = live(hook(), transform("broken", {"x": "{{ trigger.typo }}"}))

    def fail():
        with Engine() as engine:
            engine.run_when(start_run(flow, {}))

    clock.move(days=1)
    fail()
    announcing.announce(timezone.now())
    alerts.dismiss(Failure.objects.get().cause)
    corrected(clock)
    assert alerts.alerts() == []
    fail()
    clock.move(hours=1)
    announcing.announce(timezone.now())
    [alert] = alerts.alerts()
    assert alert.mail_key


def test_chores_turns_and_a_lockout_take_their_usual_time(clock):
    request = RequestFactory().post("/")
    clock.move(days=1)
    chores.schedule()
    OrmQ.objects.create(key="automate", payload="", lock=timezone.now())
    Lock.objects.create(thing="sheet", holder=uuid4(), until=Now() + timedelta(days=1))
    while login_limit.take_attempt(request, "pat"):
        pass
    corrected(clock)
    assert not Schedule.objects.filter(next_run__gt=timezone.now()).exists()
    assert OrmQ.objects.get().lock <= timezone.now()
    assert Lock.objects.filter(until__range=(Now(), Now() + timedelta(seconds=16))).exists()
    assert not login_limit.take_attempt(request, "pat")
    clock.move(minutes=login_limit.WINDOW_MINUTES)
    assert login_limit.take_attempt(request, "pat")


def test_a_sound_clock_changes_nothing(clock, fake_http):
    chores.schedule()
    for number, config in enumerate([{"every": "1s"}, {"every": "3d"}, {"cron": "0 9 * * *"}]):
        live({"connector": "schedule", "config": config}, name=f"Schedule {number}")
    live(Listing(fake_http).trigger(every="1d"), name="Poll")
    deliver(live(hook({"max_wait": "2d"})), {})
    before = list(TriggerState.objects.values()), list(Batch.objects.values())
    rewind(timezone.now())
    assert (list(TriggerState.objects.values()), list(Batch.objects.values())) == before
    assert not AuditEntry.objects.filter(action="corrected").exists()
