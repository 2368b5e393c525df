"""Schedule triggers. Moving `fire_at` on is a conditional update in the commit of the run, so a time fires once."""

from datetime import datetime

from automate.core import jsontext
from automate.core.definition import digest
from automate.core.times import iso
from automate.core.triggers.timetables import Cron, Interval, read_timetable
from automate.engine.sql import NewRun
from automate.engine.starting import enqueue
from automate.models import TriggerState
from automate.models.transactions import writing
from automate.triggers import state
from automate.triggers.compiled import CompiledTrigger


def timetable_of(trigger: CompiledTrigger) -> Cron | Interval:
    return read_timetable(trigger.config, trigger.definition.timezone)


def set_first_time(current: TriggerState, trigger: CompiledTrigger, now: datetime) -> None:
    """Publishing an unchanged timetable leaves its next time where it is."""
    timetable = timetable_of(trigger)
    if current.source != (identity := digest(repr(timetable))) or not current.fire_at:
        current.source = identity
        current.fire_at = next(timetable.times(max(now, current.fired_at or now)), None)


def fire_due(now: datetime, **lookups: object) -> None:
    """After downtime there is one run, for the latest time, which says how many were missed."""
    due = TriggerState.objects.filter(fire_at__lte=now, **lookups)
    for workflow_id, epoch, fire_at, fired_at in list(due.values_list("pk", "epoch", "fire_at", "fired_at")):
        version_id, trigger = state.published_trigger(workflow_id)
        if not (fire_at and trigger.kind == "schedule"):
            continue
        timetable = timetable_of(trigger)
        moment, missed = timetable.catch_up(fire_at, now)
        payload = {
            "scheduled_at": iso(moment.timestamp()),
            "previous_at": fired_at and iso(fired_at.timestamp()),
            "missed": missed,
        }
        following = next(timetable.times(moment), None)
        with writing():
            unchanged = TriggerState.objects.filter(pk=workflow_id, epoch=epoch, fire_at=fire_at)
            if unchanged.update(fire_at=following, fired_at=moment):
                enqueue([NewRun(workflow_id, version_id, "schedule", jsontext.dumps(payload))])
