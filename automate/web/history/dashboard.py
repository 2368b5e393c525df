"""The home page. The feed's key is the period and the viewer's time zone."""

import time
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache
from typing import Any, NamedTuple

from django.db.models import Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from automate.core.errors import InvalidInput
from automate.core.times import parse_zone
from automate.engine.leases import live_workers
from automate.history import attention, statistics
from automate.models import AlertMail, Run, Workflow
from automate.web import live
from automate.web.charts import BarChart, Series

LISTED_ALERTS = 20
LISTED_WORKFLOWS = 25
# However busy the engine is, the page is drawn no more often than this.
SHORTEST_PAUSE_SECONDS = 0.5
# Some things change with no run, such as a worker falling silent.
LONGEST_PAUSE_SECONDS = 5


class Period(NamedTuple):
    label: str
    hours_per_bar: int
    bars: int
    pattern: str


PERIODS = {
    "24h": Period("24 hours", 1, 24, "%a %H:%M"),
    "7d": Period("7 days", 6, 28, "%a %-d, %H:%M"),
    "30d": Period("30 days", 24, 30, "%-d %b"),
}


def show(request: HttpRequest) -> HttpResponse:
    period = request.GET.get("period", "")
    period = period if period in PERIODS else "24h"
    return render(request, "dashboard/home.html", {"key": f"{period} {_zone(request.COOKIES.get('zone', ''))}"})


def _zone(name: str) -> tzinfo:
    try:
        return parse_zone(name)
    except InvalidInput:
        return UTC


def _revision(_: str) -> Any:
    return _pulse(time.time() // SHORTEST_PAUSE_SECONDS), time.time() // LONGEST_PAUSE_SECONDS


@lru_cache(maxsize=1)
def _pulse(_: float) -> Any:
    return Run.objects.aggregate(Max("pk")), statistics.backlog()


def _content(key: str) -> dict[str, Any]:
    name, _, zone_name = key.partition(" ")
    if not (period := PERIODS.get(name)):
        raise InvalidInput("There is no such period.")
    zone, step = _zone(zone_name), timedelta(hours=period.hours_per_bar)
    start = _last_bar(period, zone) - step * (period.bars - 1)
    periods = statistics.over_time(start, step, period.bars)
    # A day is named after its middle, which no change of the clocks moves to another date.
    labels = [(begin + step / 2 * (step.days > 0)).astimezone(zone).strftime(period.pattern) for begin, _ in periods]
    series = [Series(each, [counts[each] for _, counts in periods], f"status-{each}") for each in statistics.OUTCOMES]
    total, workflows = statistics.by_workflow(start)
    backlog, queued_since = statistics.backlog()
    alerts = attention.alerts()
    return {
        "period": name,
        "periods": PERIODS,
        "since": start.strftime("%Y-%m-%dT%H:%MZ"),
        "chart": BarChart("Runs by outcome over time", labels, series),
        "legend": [(each, total.outcomes[each]) for each in statistics.OUTCOMES],
        "total": total,
        "workflows": workflows[:LISTED_WORKFLOWS],
        "more_workflows": len(workflows[LISTED_WORKFLOWS:]),
        "has_workflows": bool(total.runs) or Workflow.objects.exists(),
        "backlog": backlog,
        "queued_since": queued_since,
        "workers": live_workers(),
        "alerts": alerts[:LISTED_ALERTS],
        "alert_count": len(alerts),
        "more_alerts": len(alerts[LISTED_ALERTS:]),
        "mail": AlertMail.objects.first(),
    }


def _last_bar(period: Period, zone: tzinfo) -> datetime:
    hour = timezone.now().replace(minute=0, second=0, microsecond=0)
    return hour - timedelta(hours=hour.astimezone(zone).hour % period.hours_per_bar)


live.register("alert-count", _revision, lambda _: {"count": attention.count()}, "frame/count.html")
live.register("dashboard", _revision, _content, "dashboard/_home.html")
