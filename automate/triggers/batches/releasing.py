"""From a batch to its run."""

from datetime import datetime, timedelta

from django.db.models import Exists, Min, OuterRef, QuerySet
from django.utils import timezone

from automate.core import jsontext
from automate.core.times import iso
from automate.core.triggers import totals
from automate.engine.db import sql
from automate.engine.starting import enqueue
from automate.models import Batch, BatchReport, Run
from automate.models.transactions import writing
from automate.triggers import state

Reason = Batch.Reason
FIGURES_KEPT = timedelta(days=31)


def collecting(**lookups: object) -> QuerySet[Batch]:
    return Batch.objects.filter(released_at=None, **lookups)


def release(batches: QuerySet[Batch], reason: str = Reason.MANUAL) -> list[int]:
    """Release those that are still collecting, a commit each. Without a reason, each goes for the one it was due."""
    run_ids = []
    for batch_id, workflow_id in list(batches.filter(released_at=None).order_by("id").values_list("id", "workflow")):
        with writing():
            state.lock([workflow_id])
            if batch := batches.filter(pk=batch_id, released_at=None).select_related("workflow").first():
                batch.workflow.refuse_if_archived()
                run_ids.append(release_one(batch, sql.published(workflow_id)[0], reason or batch.reason))
    return run_ids


def release_due(now: datetime, **lookups: object) -> list[int]:
    return release(Batch.objects.filter(due_at__lte=now, workflow__active=True, **lookups), reason="")


def release_one(batch: Batch, version_id: int, reason: str) -> int:
    facts = {
        "count": batch.count,
        "group": batch.group,
        "reason": reason,
        "opened_at": iso(batch.opened_at.timestamp()),
        "report": totals.as_report(batch.totals, batch.count),
    }
    # The records are JSON already, and are only joined.
    payload = f'{{"records":[{",".join(batch.records.values_list("payload", flat=True))}],{jsontext.dumps(facts)[1:]}'
    [run_id] = enqueue([sql.NewRun(batch.workflow_id, version_id, "batch", payload)])
    batch.records.all().delete()
    batch.released_at, batch.due_at, batch.reason, batch.run_id = timezone.now(), None, reason, run_id
    batch.save(update_fields=["released_at", "due_at", "reason", "run"])
    return run_id


def forget_old(workflow_id: int, now: datetime) -> None:
    """Drop the figures of batches whose runs were cleaned up, once neither a chart nor a report can want them."""
    unreported = BatchReport.objects.aggregate(since=Min("covered_until", default=now))["since"]
    old = Batch.objects.filter(workflow_id=workflow_id, released_at__lt=min(now - FIGURES_KEPT, unreported))
    if ids := list(old.exclude(Exists(Run.objects.filter(pk=OuterRef("run")))).values_list("id", flat=True)[:500]):
        with writing():
            Batch.objects.filter(pk__in=ids).delete()
