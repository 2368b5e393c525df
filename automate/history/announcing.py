"""Deciding when a cause is news, and starting the workflows that have a "Run failed" trigger."""

from datetime import datetime, timedelta
from typing import Any

from automate.core import jsontext
from automate.core.times import iso
from automate.engine import catalog
from automate.engine.db.sql import NewRun
from automate.engine.starting import enqueue
from automate.history import alerts
from automate.models import Cause, Installation, Workflow
from automate.models.transactions import writing

CONNECTOR = "runs"
SOURCE = "alert"
REMIND_AFTER = timedelta(days=1)
# Even a cause that was dealt with and came back waits this long, so that no chain of workflows can make a flood.
QUIET_FOR = timedelta(hours=1)


def announce(now: datetime) -> None:
    """Of several clusters, the one that moves `announced_at` on starts the runs, in the same commit."""
    if not (news := [cause for cause in alerts.open_causes() if _is_news(cause, now)]):
        return
    published = Workflow.objects.filter(active=True).values_list("pk", "published", "published__trigger")
    listeners = [row for row in published if row[2] and row[2]["connector"] == CONNECTOR]
    public_url = Installation.current().public_url
    for cause in news:
        payload = jsontext.dumps(_describe(cause, public_url))
        # A failure in a run that an alert began, or in any workflow that listens, starts nothing: it could loop.
        is_own = cause.workflow_id in {row[0] for row in listeners}
        is_own = is_own or not cause.failures.exclude(run__source=SOURCE).exists()
        runs = [
            NewRun(pk, version, SOURCE, payload) for pk, version, trigger in listeners if _wants(trigger, cause.slug)
        ]
        with writing():
            unchanged = Cause.objects.filter(pk=cause.pk, announced_at=cause.announced_at)
            if unchanged.update(announced_at=max(now, cause.last_at)) and runs and not is_own:
                enqueue(runs)


def _is_news(cause: Any, now: datetime) -> bool:
    if not (told_at := cause.announced_at):
        return True
    if cause.last_at <= told_at or now - told_at < QUIET_FOR:
        return False
    return now - told_at >= REMIND_AFTER or not cause.is_told


def _wants(trigger: dict[str, Any], slug: str) -> bool:
    slugs = (
        catalog.find_connector(CONNECTOR).triggers["run_failed"].inputs.check(trigger.get("config", {}))["workflows"]
    )
    return not slugs or slug.lower() in [each.strip().lower() for each in slugs]


def _describe(cause: Any, public_url: str) -> dict[str, Any]:
    return {
        "workflow": {"slug": cause.slug, "name": cause.name},
        "step": cause.step,
        "error": {"kind": cause.kind, "status": cause.status or None, "message": alerts.message_of(cause)},
        "count": cause.runs,
        "failed_at": iso(cause.last_at.timestamp()),
        "run": {"id": cause.last_run, "url": f"{public_url}/runs/{cause.last_run}/"},
        "url": f"{public_url}/runs/?cause={cause.pk}",
    }
