"""What people do to a run: cancel it, end a wait, retry it."""

from collections.abc import Collection
from typing import Any

from django.db.models import Exists, F, OuterRef, Q
from django.utils import timezone

from automate.core import discarding
from automate.core.errors import InvalidInput
from automate.core.graph import Graph
from automate.engine import bell, retrying
from automate.models import LedgerEntry, Mode, Run, SavedFile, Signal
from automate.models.runs import UNFINISHED, WHOLE_STEP
from automate.models.transactions import writing


def cancel(run_ids: Collection[int]) -> int:
    """Cancel those that have not ended. A run that a runner owns stops at its next commit."""
    with writing():
        unfinished = Run.objects.select_for_update().filter(pk__in=run_ids, status__in=UNFINISHED)
        owners = dict(unfinished.values_list("id", "owner_id"))
        owned = (Signal(run_id=run_id, kind=Signal.Kind.CANCEL) for run_id, owner in owners.items() if owner)
        Signal.objects.bulk_create(owned, ignore_conflicts=True)
        _cancel_unowned([run_id for run_id, owner in owners.items() if not owner])
        bell.ring()
    return len(owners)


def _cancel_unowned(run_ids: list[int]) -> None:
    now = timezone.now()
    entries = LedgerEntry.objects.filter(run__in=run_ids)
    has_items = Exists(LedgerEntry.objects.filter(run=OuterRef("run"), key=OuterRef("key"), item__gt=OuterRef("item")))
    cut_off = entries.filter(status="running").exclude(Q(item=WHOLE_STEP) & has_items)
    cut_off.update(status="failed", error=retrying.INTERRUPTED, finished_at=now)
    entries.filter(status__in=UNFINISHED).update(status="cancelled", wake_at=None, finished_at=now)
    Run.objects.filter(pk__in=run_ids).update(
        status="cancelled", wake_at=None, finished_at=now, revision=F("revision") + 1
    )
    erase_discarded(run_ids)


def erase_discarded(run_ids: Collection[int]) -> None:
    LedgerEntry.objects.filter(run__in=run_ids).exclude(sealed="").update(sealed="")
    SavedFile.objects.filter(run__in=run_ids, sealed=True).delete()


def resume(run: Run, key: str, output: dict[str, Any] | None = None) -> None:
    """End a waiting delay now, or give a waiting approval its answer as `output`. The first to ask wins."""
    with writing():
        waiting = run.entries.filter(key=key, item=WHOLE_STEP, status="waiting").exists()
        is_delay = any(step.key == key and step.type == "delay" for step in run.version.definition.steps)
        asked = {"run": run, "kind": Signal.Kind.RESUME, "key": key, "defaults": {"output": output}}
        if not (waiting and is_delay and Signal.objects.get_or_create(**asked)[1]):  # type: ignore[arg-type]
            raise InvalidInput(f"The step '{key}' is no longer waiting.")
        wake([run.pk])


def wake(run_ids: Collection[int]) -> None:
    Run.objects.filter(pk__in=run_ids, owner=None, status="waiting").update(wake_at=timezone.now())
    bell.ring()


def retry(run: Run) -> None:
    """Go on from the failed or cancelled steps, in the same run. What succeeded stays, and so do earlier attempts."""
    if run.workflow_id is None or run.mode == Mode.TEST:
        raise InvalidInput("This run was made in the foreground, from a file or as a test. Start it again that way.")
    graph = Graph(run.version.definition.steps)
    with writing():
        if not Run.objects.filter(pk=run.pk, status__in=("failed", "cancelled")).update(
            status="queued", wake_at=timezone.now(), finished_at=None, error=None, revision=F("revision") + 1
        ):
            raise InvalidInput(f"Only a failed or cancelled run can be retried, and run {run.pk} is not one.")
        run.signals.all().delete()
        # These were never reached; going on decides them afresh.
        run.entries.filter(status="skipped", attempts=0).delete()
        stopped = run.entries.filter(status__in=("failed", "cancelled"))
        went_on = stopped.filter(item=WHOLE_STEP, status="failed").values_list("key", flat=True)
        went_on_keys = [key for key in went_on if graph.steps[key].settings.continue_on_error]
        for entry in stopped.exclude(key__in=went_on_keys):
            _reopen(entry, is_loop=graph.steps[entry.key].for_each is not None and entry.item == WHOLE_STEP)
        _refuse_if_discarded_data_is_needed(run, graph)
        bell.ring()


def _reopen(entry: LedgerEntry, is_loop: bool) -> None:
    error = entry.error or {"kind": "cancelled", "message": "The run was cancelled."}
    attempt = {"at": entry.finished_at and entry.finished_at.isoformat(), "error": error, "by_hand": True}
    entry.history = [*(entry.history or ()), attempt]
    entry.status, entry.error, entry.output, entry.file = "queued", None, None, None
    entry.input = entry.input if is_loop else None
    entry.started_at = entry.finished_at = None
    entry.save()


def _refuse_if_discarded_data_is_needed(run: Run, graph: Graph) -> None:
    if not (hidden := discarding.shown_configs(graph)):
        return
    ended = list(run.entries.exclude(status="queued").values_list("key", "item"))
    finished = {key for key, item in ended if item == WHOLE_STEP}
    for source in sorted({key for key, _ in ended if key in hidden}):
        for step in graph.steps.values():
            roots = discarding.roots_of(graph.steps[source])
            if step.key not in finished and discarding.reads_any([step.config, step.for_each], roots):
                raise InvalidInput(
                    f"This run cannot be retried: '{step.key}' needs the output of '{source}', "
                    "which was discarded when the run ended. Run it again from the start."
                )
