"""Collecting records and releasing them. A record is in exactly one batch, and leaves it in the commit of its run."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db.models import Exists, Min, OuterRef, QuerySet
from django.utils import timezone

from automate.core import jsontext
from automate.core.errors import InvalidInput
from automate.core.limits import MAX_FILE_BYTES
from automate.core.times import iso
from automate.core.triggers import totals
from automate.core.triggers.batches import MAX_RECORDS, BatchRule, Placing
from automate.core.values import equality_key
from automate.engine import sql
from automate.engine.starting import enqueue
from automate.models import Batch, BatchRecord, BatchReport, Run
from automate.models.transactions import writing
from automate.triggers import attachments, state

Reason = Batch.Reason
ARRIVAL_SLOT_SECONDS = 900
FIGURES_KEPT = timedelta(days=31)


class Record(NamedTuple):
    payload: str
    placing: Placing


def collecting(**lookups: object) -> QuerySet[Batch]:
    return Batch.objects.filter(released_at=None, **lookups)


def collect(workflow_id: int, records: Sequence[Record]) -> list[int | None]:
    """Gives, for each record, the run that its arrival released. Call inside `writing()`, holding the lock."""
    # The version as it is under the lock: the records may have been placed just before another was published.
    version_id, trigger = state.published_trigger(workflow_id)
    now = timezone.now()
    groups: dict[str, list[int]] = {}
    for index, record in enumerate(records):
        groups.setdefault(_digest(record.placing.group), []).append(index)
    run_ids: list[int | None] = [None] * len(records)
    for digest, indexes in groups.items():
        filling = _Filling(workflow_id, version_id, digest, trigger.batch, now)
        for index in indexes:
            run_ids[index] = filling.add(records[index])
        filling.store()
    return run_ids


class _Filling:
    """One group's open batch, while one commit adds to it."""

    def __init__(self, workflow_id: int, version_id: int, digest: str, rule: BatchRule | None, now: datetime) -> None:
        self._identity = {"workflow_id": workflow_id, "group_digest": digest}
        self._version_id, self._rule, self._now = version_id, rule, now
        self._added: list[Record] = []
        self._batch = next(iter(Batch.objects.raw(sql.OPEN_BATCH, [workflow_id, digest])), None)
        if self._batch and self._batch.due_at and self._batch.due_at <= now:
            self._release(self._batch, self._batch.reason)

    def add(self, record: Record) -> int | None:
        size = len(record.payload.encode())
        if self._batch and self._batch.size + size > MAX_FILE_BYTES:
            self._release(self._batch, Reason.LIMIT)
        batch = self._batch = self._batch or self._open(record)
        self._added.append(record)
        batch.count, batch.size = batch.count + 1, batch.size + size
        batch.note = record.placing.note.replace("\0", "") or batch.note
        reason = self._reason_to_release(batch, record)
        return self._release(batch, reason) if reason else None

    def store(self) -> None:
        if not (self._added and (batch := self._batch)):
            return
        totals.add_up(batch.totals, (record.placing.numbers for record in self._added))
        slot = _slot(self._now)
        batch.arrivals[slot] = batch.arrivals.get(slot, 0) + len(self._added)
        if batch.pk:
            sql.update_batch(batch.pk, batch.count, batch.size, batch.note, batch.totals, batch.arrivals)
        else:
            batch.save()
        sql.insert_records(batch.pk, (record.payload for record in self._added), self._now.timestamp())
        self._added = []

    def _open(self, record: Record) -> Batch:
        due_at, reason = self._rule.due(self._now, self._now) if self._rule else (None, "")
        return Batch(group=record.placing.group, opened_at=self._now, due_at=due_at, reason=reason, **self._identity)

    def _reason_to_release(self, batch: Batch, record: Record) -> str | None:
        if not self._rule:
            return Reason.CHANGED
        if record.placing.releases:
            return Reason.WHEN
        if self._rule.count and batch.count >= self._rule.count:
            return Reason.COUNT
        return Reason.LIMIT if batch.count >= MAX_RECORDS or batch.size >= MAX_FILE_BYTES else None

    def _release(self, batch: Batch, reason: str) -> int:
        self.store()
        self._batch = None
        return _start_run(batch, self._version_id, reason)


def release(batches: QuerySet[Batch], reason: str = Reason.MANUAL) -> list[int]:
    """Release those that are still collecting, a commit each. Without a reason, each goes for the one it was due."""
    run_ids = []
    for batch_id, workflow_id in list(batches.filter(released_at=None).order_by("id").values_list("id", "workflow")):
        with writing():
            state.lock([workflow_id])
            if batch := batches.filter(pk=batch_id, released_at=None).first():
                run_ids.append(_start_run(batch, sql.published(workflow_id)[0], reason or batch.reason))
    return run_ids


def release_due(now: datetime, **lookups: object) -> list[int]:
    return release(Batch.objects.filter(due_at__lte=now, workflow__active=True, **lookups), reason="")


def forget_old(workflow_id: int, now: datetime) -> None:
    """Drop the figures of batches whose runs were cleaned up, once neither a chart nor a report can want them."""
    unreported = BatchReport.objects.aggregate(since=Min("covered_until", default=now))["since"]
    old = Batch.objects.filter(workflow_id=workflow_id, released_at__lt=min(now - FIGURES_KEPT, unreported))
    if ids := list(old.exclude(Exists(Run.objects.filter(pk=OuterRef("run")))).values_list("id", flat=True)[:500]):
        with writing():
            Batch.objects.filter(pk__in=ids).delete()


def follow_rule(workflow_id: int, version_id: int, old: BatchRule | None, new: BatchRule | None) -> None:
    """Fit what is collecting to a newly published rule. Call inside `writing()`, holding the lock."""
    now = timezone.now()
    for batch in collecting(workflow_id=workflow_id).order_by("id"):
        if new and new.count:
            _release_surplus(batch, version_id, new.count)
        if not batch.count:
            batch.delete()
        elif not (new and old and new.grouping == old.grouping):
            _start_run(batch, version_id, Reason.CHANGED)
        elif (new.max_wait, new.cron) != (old.max_wait, old.cron):
            batch.due_at, batch.reason = new.due(batch.opened_at, now)
            batch.save(update_fields=["due_at", "reason"])


def remove_record(record_id: int) -> Batch:
    """Gives its batch, which is gone too if that was the last one."""
    with writing():
        records = BatchRecord.objects.filter(pk=record_id)
        state.lock(list(records.values_list("batch__workflow", flat=True)))
        if not (record := records.select_related("batch").first()):
            raise InvalidInput("That record is no longer waiting: it was released or removed.")
        attachments.discard(record.payload)
        record.delete()
        if not _recount(record.batch).count:
            record.batch.delete()
    return record.batch


def discard(workflow_id: int) -> None:
    """Throw away what is collecting. Call inside `writing()`, holding the lock."""
    for batch in collecting(workflow_id=workflow_id):
        attachments.discard("".join(batch.records.values_list("payload", flat=True)))
        batch.delete()


def _release_surplus(batch: Batch, version_id: int, count: int) -> None:
    ids = list(batch.records.values_list("id", flat=True))
    for last in ids[count - 1 :: count]:
        now = timezone.now()
        part = Batch.objects.create(
            workflow_id=batch.workflow_id, group=batch.group, opened_at=batch.opened_at, released_at=now
        )
        batch.records.filter(pk__lte=last).update(batch=part)
        _start_run(_recount(part), version_id, Reason.COUNT)
    if len(ids) >= count:
        _recount(batch)


def _recount(batch: Batch) -> Batch:
    rows = list(batch.records.values_list("payload", "arrived_at"))
    batch.count, batch.size = len(rows), sum(len(payload.encode()) for payload, _ in rows)
    batch.totals = totals.add_up({}, (list(totals.numbers_in(jsontext.loads(payload))) for payload, _ in rows))
    batch.arrivals = dict(Counter(_slot(moment) for _, moment in rows))
    batch.save()
    return batch


def _start_run(batch: Batch, version_id: int, reason: str) -> int:
    facts = {
        "count": batch.count,
        "group": batch.group,
        "reason": reason,
        "opened_at": iso(batch.opened_at.timestamp()),
        "report": totals.as_report(batch.totals),
    }
    # The records are JSON already, and are only joined.
    payload = f'{{"records":[{",".join(batch.records.values_list("payload", flat=True))}],{jsontext.dumps(facts)[1:]}'
    [run_id] = enqueue([sql.NewRun(batch.workflow_id, version_id, "batch", payload)])
    attachments.hand_over(payload, run_id)
    batch.records.all().delete()
    batch.released_at, batch.due_at, batch.reason, batch.run_id = timezone.now(), None, reason, run_id
    batch.save(update_fields=["released_at", "due_at", "reason", "run"])
    return run_id


def _digest(group: object) -> str:
    # Two texts are one group only if identical; a number is one with its plain spelling.
    name = group if isinstance(group, str) else equality_key(group)
    return hashlib.blake2b(f"{group is None}{name}".encode(errors="replace"), digest_size=16).hexdigest()


def _slot(moment: datetime) -> str:
    return str(int(moment.timestamp()) // ARRIVAL_SLOT_SECONDS * ARRIVAL_SLOT_SECONDS)
