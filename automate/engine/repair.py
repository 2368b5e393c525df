"""What people do to a run: cancel it, end a wait, retry it, mark a step as done."""

from collections.abc import Collection
from typing import Any

from django.db.models import F, QuerySet
from django.utils import timezone

from automate.core import discarding
from automate.core.errors import InvalidInput
from automate.core.graph import Graph
from automate.core.paths import ROOT
from automate.core.steps.delay import APPROVAL, TIME
from automate.core.steps.kind import ERROR
from automate.engine import bell, effects, outcomes, rates, reopening, retrying
from automate.models import LedgerEntry, Receipt, Run, SavedFile, Signal, Version
from automate.models.runs import UNFINISHED
from automate.models.transactions import writing


def cancel(run_ids: Collection[int]) -> int:
    """Cancel those that have not ended. A run that a runner owns stops at its next commit."""
    with writing():
        unfinished = Run.objects.select_for_update().filter(pk__in=run_ids, status__in=UNFINISHED)
        owners = dict(unfinished.values_list("id", "owner_id"))
        owned = (Signal(run_id=run_id, kind=Signal.Kind.CANCEL) for run_id, owner in owners.items() if owner)
        Signal.objects.bulk_create(owned, ignore_conflicts=True)
        _cancel_unowned([run_id for run_id, owner in owners.items() if not owner])
        rates.forget_queues()
        bell.ring()
    return len(owners)


def _cancel_unowned(run_ids: list[int]) -> None:
    _end(run_ids, status="cancelled")
    outcomes.record(run_ids)


def fail(runs: QuerySet[Run], kind: str, message: str) -> None:
    """End runs for a reason that lies in no step. It reads none of their data, which may be that reason."""
    error = {"step": "", "kind": kind, "status": None, "message": message}
    rows = list(runs.order_by().values_list("id", "workflow_id", "mode"))
    _end(run_ids := [row[0] for row in rows], status="failed", error=error, owner=None)
    live = [(run_id, workflow_id) for run_id, workflow_id, mode in rows if workflow_id and mode == "live"]
    outcomes.record(run_ids, [outcomes.FailedStep.of(*run, "", error) for run in live])


def _end(run_ids: list[int], **outcome: Any) -> None:
    now = timezone.now()
    entries = LedgerEntry.objects.filter(run__in=run_ids)
    ended = {"wake_at": None, "waits_for": None, "progress": None, "finished_at": now}
    cut_off = entries.filter(status="running", waits_for=None)
    cut_off.update(status="failed", error=retrying.INTERRUPTED, effect="unknown", **ended)
    entries.filter(status__in=UNFINISHED).update(status="cancelled", **ended)
    Run.objects.filter(pk__in=run_ids).update(**outcome, wake_at=None, finished_at=now, revision=F("revision") + 1)
    erase_discarded(run_ids)


def erase_discarded(run_ids: Collection[int]) -> None:
    LedgerEntry.objects.filter(run__in=run_ids).exclude(sealed="").update(sealed="")
    SavedFile.objects.filter(run__in=run_ids, sealed=True).delete()
    Receipt.objects.filter(run__in=run_ids, sealed=True).delete()


def resume(run: Run, key: str, output: dict[str, Any] | None = None) -> None:
    """End a waiting delay now, or give a waiting approval its answer as `output`. The first to ask wins."""
    with writing():
        waiting = run.entries.filter(key=key, path=ROOT, status="waiting", waits_for__in=(TIME, APPROVAL)).exists()
        asked = {"run": run, "kind": Signal.Kind.RESUME, "key": key, "defaults": {"output": output}}
        if not (waiting and Signal.objects.get_or_create(**asked)[1]):  # type: ignore[arg-type]
            raise InvalidInput(f"The step '{key}' is no longer waiting.")
        wake([run.pk])


def wake(run_ids: Collection[int]) -> None:
    Run.objects.filter(pk__in=run_ids, owner=None, status="waiting").update(wake_at=timezone.now())
    bell.ring()


def retry(run: Run, version: Version | None = None) -> None:
    """Go on from the failed or cancelled steps, in the same run. What succeeded stays, and so do earlier attempts."""
    with writing():
        reopening.retry([_stopped(run)], version)


def mark_done(run: Run, key: str, path: str = ROOT, output: Any = None) -> None:
    """Take a person's word that an unanswered call took effect. The run goes on; its other failures stay."""
    with writing():
        run = _stopped(run)
        graph = Graph(run.version.definition.steps)
        entry = run.entries.filter(key=key, path=path, status="failed").first()
        if not (entry and key in graph.steps and effects.may_have_written(graph.steps[key], entry)):
            raise InvalidInput(f"Only a write that may have been made can be marked as done, and '{key}' is not one.")
        if any(ERROR in exits for exits in reopening.gone_past([run], [key]).values()):
            raise InvalidInput(f"The run has gone on by the error output of '{key}', so it cannot take the other too.")
        reopening.note_attempt(entry, marked_done=True)
        entry.status, entry.error, entry.sealed, entry.effect = "succeeded", None, "", None
        entry.output = discarding.DISCARDED if key in discarding.shown_configs(graph) else output
        entry.save()
        if run.status != "cancelled":
            reopening.go_on([run], run.version, list(run.entries.filter(key=key, path=ROOT, status="failed")))
        else:
            Run.objects.filter(pk=run.pk).update(revision=F("revision") + 1)


def _stopped(run: Run) -> Run:
    """The run as it is now, locked."""
    if not (now := Run.objects.select_for_update().filter(pk=run.pk).first()):
        raise InvalidInput(f"Run {run.pk} has been deleted.")
    reopening.require_stopped(now)
    return now
