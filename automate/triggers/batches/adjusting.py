"""Changing batches that are open: by hand, or because a new version was published."""

from collections import Counter
from contextlib import suppress

from django.utils import timezone

from automate.core import jsontext
from automate.core.errors import InvalidInput
from automate.core.triggers import totals
from automate.core.triggers.batches import BatchRule
from automate.models import Batch, BatchRecord, Version
from automate.models.transactions import writing
from automate.triggers import compiled, state
from automate.triggers.batches.filling import arrival_slot
from automate.triggers.batches.releasing import collecting, release, release_one

Reason = Batch.Reason


def follow_version(workflow_id: int, before: Version, version: Version) -> None:
    """Fit what is collecting to a newly published version. Call inside `writing()`, holding the lock."""
    old, trigger = None, compiled.of_version(version.pk, version.digest)
    with suppress(InvalidInput):  # Its connector may be gone.
        old = compiled.of_version(before.pk, before.digest)
    for batch in collecting(workflow_id=workflow_id).order_by("id"):
        if old and old.batch and trigger.batch and trigger.batches_like(old):
            _follow_rule(batch, version.pk, old.batch, trigger.batch)
        else:
            # The new steps would take it for a single record, or for another group.
            release_one(batch, before.pk, Reason.CHANGED)


def remove_record(record_id: int) -> Batch:
    """Gives its batch, which is gone too if that was the last one."""
    with writing():
        records = BatchRecord.objects.filter(pk=record_id)
        state.lock(list(records.values_list("batch__workflow", flat=True)))
        if not (record := records.select_related("batch").first()):
            raise InvalidInput("That record is no longer waiting: it was released or removed.")
        record.delete()
        if not _recount(record.batch).count:
            record.batch.delete()
    return record.batch


def discard(workflow_id: int, up_to: int | None = None) -> None:
    """Throw away what is collecting, or only the records up to that one."""
    with writing():
        state.lock([workflow_id])
        if up_to is not None:
            for batch in collecting(workflow_id=workflow_id, records__pk__gt=up_to).distinct():
                batch.records.filter(pk__lte=up_to).delete()
                _recount(batch)
        whole = collecting(workflow_id=workflow_id)
        (whole if up_to is None else whole.exclude(records__pk__gt=up_to)).delete()


def release_up_to(batch_id: int, record_id: int | None) -> int:
    """Gives its run. Records that came after that one go on collecting in a new batch, due when this one was."""
    with writing():
        state.lock(list(Batch.objects.filter(pk=batch_id).values_list("workflow", flat=True)))
        if not (batch := collecting(pk=batch_id).first()):
            raise InvalidInput("That batch is no longer collecting.")
        if record_id is None or not (first_later := batch.records.filter(pk__gt=record_id).first()):
            return release(collecting(pk=batch_id))[0]
        alike = {name: getattr(batch, name) for name in ("workflow_id", "group", "group_digest", "due_at", "reason")}
        # A group has one open batch, so the new one is closed until the old one has gone.
        rest = Batch.objects.create(**alike, opened_at=first_later.arrived_at, released_at=timezone.now())
        batch.records.filter(pk__gt=record_id).update(batch=rest)
        if not _recount(batch).count:
            raise InvalidInput("Those records have been removed.")
        [run_id] = release(collecting(pk=batch_id))
        rest.released_at = None
        _recount(rest)
    return run_id


def _follow_rule(batch: Batch, version_id: int, old: BatchRule, new: BatchRule) -> None:
    if new.count:
        _release_surplus(batch, version_id, new.count)
    if not batch.count:
        batch.delete()
    elif (new.max_wait, new.cron) != (old.max_wait, old.cron):
        batch.due_at, batch.reason = new.due(batch.opened_at, timezone.now())
        batch.save(update_fields=["due_at", "reason"])


def _release_surplus(batch: Batch, version_id: int, count: int) -> None:
    ids = list(batch.records.values_list("id", flat=True))
    for last in ids[count - 1 :: count]:
        now = timezone.now()
        part = Batch.objects.create(
            workflow_id=batch.workflow_id, group=batch.group, opened_at=batch.opened_at, released_at=now
        )
        batch.records.filter(pk__lte=last).update(batch=part)
        release_one(_recount(part), version_id, Reason.COUNT)
    if len(ids) >= count:
        _recount(batch)


def _recount(batch: Batch) -> Batch:
    rows = list(batch.records.values_list("payload", "arrived_at"))
    batch.count, batch.size = len(rows), sum(len(payload.encode()) for payload, _ in rows)
    batch.totals = totals.add_up({}, (list(totals.numbers_in(jsontext.loads(payload))) for payload, _ in rows))
    batch.arrivals = dict(Counter(arrival_slot(moment) for _, moment in rows))
    batch.save()
    return batch
