from datetime import UTC, datetime, timedelta
from itertools import islice, takewhile

import pytest
from django.db import OperationalError
from django.utils import timezone

from automate.core.triggers.timetables import read_cron
from automate.models import TriggerState
from automate.triggers import schedules
from automate.triggers.activation import activate, deactivate
from automate.triggers.watcher import Watcher
from tests.support.triggers import live, payloads
from tests.support.waiting import eventually
from tests.support.workflows import transform


def at(text):
    return datetime.fromisoformat(text if "-" in text else f"2027-03-01 {text}").replace(tzinfo=UTC)


def in_berlin(line, after):
    return read_cron(line, "Europe/Berlin").times(at(after))


def hours(name="scheduled_at"):
    return [payload[name] and payload[name][11:16] for payload in payloads()]


@pytest.fixture
def live_at(db, monkeypatch):
    def activate_at(moment, *steps, **config):
        monkeypatch.setattr(timezone, "now", lambda: at(moment))
        return live({"connector": "schedule", "config": config}, *steps)

    return activate_at


@pytest.mark.parametrize(
    ("line", "times"), [("0 9 * * *", ["08:00", "07:00", "07:00"]), ("30 2 * * *", ["01:30", "01:00", "00:30"])]
)
def test_a_daily_time_comes_once_when_the_clocks_go_forward(line, times):
    expected = [at(f"2027-03-{day} {time}") for day, time in zip((27, 28, 29), times, strict=True)]
    assert list(islice(in_berlin(line, "2027-03-27 00:00"), 3)) == expected


def test_when_the_clocks_go_back_an_interval_runs_on_and_a_daily_time_comes_once():
    def count(line):
        return len(list(takewhile(at("2027-10-31 02:00").__gt__, in_berlin(line, "2027-10-30 23:59"))))

    assert (count("*/10 * * * *"), count("30 2 * * *")) == (12, 1)
    assert next(in_berlin("30 2 * * *", "2027-10-31 01:10")) == at("2027-11-01 01:30")


def test_a_time_fires_once_and_never_early_though_the_clock_is_set_back(live_at):
    live_at("05:00", cron="0 6 * * *")
    schedules.fire_due(at("05:59:59"))
    assert hours() == []
    for moment in ("06:00:01", "05:59:56", "06:00:02"):
        schedules.fire_due(at(moment))
    assert payloads() == [{"scheduled_at": "2027-03-01T06:00:00.000Z", "previous_at": None, "missed": 0}]


@pytest.mark.parametrize("config", [{"every": "5h"}, {"cron": "0 1,5,10,15,20 * * *"}])
def test_downtime_gives_one_run_that_notes_what_was_missed(live_at, config):
    live_at("00:00" if "every" in config else "02:00", **config)
    for moment in ("04:50", "11:00", "14:59", "15:00", "20:00", "2027-03-02 01:00"):
        schedules.fire_due(at(moment))
    assert hours() == ["10:00", "15:00", "20:00", "01:00"]
    assert hours("previous_at") == [None, "10:00", "15:00", "20:00"]
    assert [payload["missed"] for payload in payloads()] == [1, 0, 0, 0]


def test_publishing_keeps_the_beat_and_time_spent_inactive_is_not_made_up(live_at, monkeypatch):
    live_at("00:00", every="1h")
    flow = live_at("00:40", transform("changed"), every="60m")
    assert TriggerState.objects.get().fire_at == at("01:00")
    deactivate(flow)
    schedules.fire_due(at("03:00"))
    monkeypatch.setattr(timezone, "now", lambda: at("03:10"))
    activate(flow)
    assert (payloads(), TriggerState.objects.get().fire_at) == ([], at("04:10"))


def test_schedules_go_on_by_themselves_after_the_database_was_away(triggers, monkeypatch):
    live({"connector": "schedule", "config": {"cron": "0 0 1 1 *"}})
    TriggerState.objects.update(fire_at=timezone.now() - timedelta(seconds=1))
    outages, enqueue = [OperationalError("connection refused")], schedules.enqueue

    def unless_away(runs):
        if outages:
            raise outages.pop()
        return enqueue(runs)

    monkeypatch.setattr(schedules, "enqueue", unless_away)
    with Watcher(), Watcher():
        eventually(payloads)
    assert (outages, len(payloads())) == ([], 1)
