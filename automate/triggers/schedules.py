"""Schedule triggers. Moving `fire_at` on is a conditional update in the commit of the run, so a time fires once."""

import math
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from automate.core import jsontext
from automate.core.definition import digest
from automate.core.times import iso
from automate.core.triggers.timetables import Cron, Interval, read_timetable
from automate.engine.db.sql import NewRun
from automate.engine.starting import enqueue
from automate.models import TriggerState
from automate.models.transactions import writing
from automate.triggers import state
from automate.triggers.compiled import CompiledTrigger

# As in Debian's cron, a smaller change of the clock repeats nothing, and a larger one is a correction.
RAN_ABOUT_ON_TIME = timedelta(hours=3)
ON_TIME = timedelta(minutes=5)
REMEMBERED_TIMES = 200


def timetable_of(trigger: CompiledTrigger) -> Cron | Interval:
    return read_timetable(trigger.config, trigger.definition.timezone)


def set_first_time(current: TriggerState, trigger: CompiledTrigger, now: datetime) -> None:
    """Publishing an unchanged timetable leaves its next time where it is."""
    timetable = timetable_of(trigger)
    if current.source != (identity := digest(repr(timetable))) or not current.fire_at:
        current.source = identity
        current.fire_at = _next_time(current, timetable.times(now))


def rewound(current: TriggerState, trigger: CompiledTrigger, now: datetime, tolerance: timedelta) -> dict[str, Any]:
    """What to change if times lie between now and the next, as after the clock was set back."""
    timetable, fire_at = timetable_of(trigger), current.fire_at or now

    def times_after(moment: datetime) -> Iterator[datetime]:
        # An interval keeps its beat.
        return timetable.times(timetable.catch_up(fire_at, moment)[0] if isinstance(timetable, Interval) else moment)

    if next(times_after(now + tolerance), fire_at) >= fire_at:
        return {}
    if current.fired_at and current.fired_at > now:
        current.cursor = {"fired": _fired(current), "early_after": (now + RAN_ABOUT_ON_TIME).timestamp()}
        last = max((moment for moment in current.cursor["fired"] if moment <= now.timestamp()), default=None)
        current.fired_at = last and datetime.fromtimestamp(last, UTC)
    if (due := _next_time(current, times_after(now))) == fire_at:
        return {}
    return {"fire_at": due, "fired_at": current.fired_at, "cursor": current.cursor}


def fire_due(now: datetime, **lookups: object) -> None:
    """After downtime there is one run, for the latest time, which says how many were missed."""
    for current in list(TriggerState.objects.filter(fire_at__lte=now, **lookups)):
        version_id, trigger = state.published_trigger(current.pk)
        if not (current.fire_at and trigger.kind == "schedule"):
            continue
        timetable = timetable_of(trigger)
        moment, missed = timetable.catch_up(current.fire_at, now)
        payload = {
            "scheduled_at": iso(moment.timestamp()),
            "previous_at": current.fired_at and iso(current.fired_at.timestamp()),
            "missed": missed,
        }
        # If the clock lagged and has leapt forward again, this is a time that ran when it should.
        has_run = moment.timestamp() in _fired(current) and (missed or now - moment > ON_TIME)
        fired = [*_fired(current), moment.timestamp()][-REMEMBERED_TIMES:]
        following = _next_time(current, timetable.times(moment))
        with writing():
            unchanged = TriggerState.objects.filter(pk=current.pk, epoch=current.epoch, fire_at=current.fire_at)
            is_ours = unchanged.update(fire_at=following, fired_at=moment, cursor=current.cursor | {"fired": fired})
            if is_ours and not has_run:
                enqueue([NewRun(current.pk, version_id, "schedule", jsontext.dumps(payload))])


def _fired(current: TriggerState) -> list[float]:
    """The last times that ran, in Unix seconds."""
    return current.cursor.get("fired") or ([current.fired_at.timestamp()] if current.fired_at else [])


def _next_time(current: TriggerState, times: Iterator[datetime]) -> datetime | None:
    """A time that has run does not come again, unless a wrong clock ran it much too early."""
    done = {moment for moment in _fired(current) if moment <= current.cursor.get("early_after", math.inf)}
    return next((moment for moment in times if moment.timestamp() not in done), None)
