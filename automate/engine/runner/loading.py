"""From claimed rows to runs in memory. This happens after the commit, so that no other writer waits for it."""

from collections import defaultdict
from typing import Any

from automate.core.jsontext import loads
from automate.engine.db.driver import read_stamp
from automate.engine.db.sql import Claimed
from automate.engine.execution.scopes import Start
from automate.engine.repair.change_version import RETIRED
from automate.models import Callback, LedgerEntry


def load(claimed: list[Claimed]) -> list[Start]:
    entries = defaultdict(list)
    if resumed := [run.id for run in claimed if run.revision > 1]:
        for entry in LedgerEntry.objects.filter(run__in=resumed).exclude(key__contains=RETIRED).with_size():
            entries[entry.run_id].append(entry)
    starts = {run.id: _start(run, entries.get(run.id, [])) for run in claimed}
    if resumed:
        for callback in Callback.objects.filter(run__in=resumed):
            starts[callback.run_id].callbacks[callback.number, callback.path] = callback.sealed
    return list(starts.values())


def _start(run: Claimed, entries: list[Any]) -> Start:
    times = read_stamp(run.created_at), read_stamp(run.started_at)
    event = loads(run.payload), loads(run.context) if run.context else None
    size = sum(entry.size for entry in entries) if entries else 0
    return Start(run.id, run.workflow_id, run.version_id, run.mode, *times, *event, run.event_bytes, entries, size)
