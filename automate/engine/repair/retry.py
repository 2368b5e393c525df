"""Queueing stopped runs again. Any number of locked runs of one version take the same few statements."""

from collections.abc import Collection, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from automate.core import attempts, called, discarding
from automate.core.errors import InvalidInput
from automate.core.graph import Graph
from automate.core.paths import ROOT
from automate.core.progress import failure_exits
from automate.core.scope import result_roots
from automate.core.steps.kind import ERROR
from automate.engine.db import tallies, wakeup
from automate.engine.repair import change_version
from automate.models import Event, LedgerEntry, Run, Signal, Version
from automate.models.children import CHILD_SOURCE
from automate.models.runs import STOPPED, UNFINISHED
from automate.models.transactions import writing

REOPENED = ("status", "effect", "history", "error", "input", "output", "file", "sealed", "started_at", "finished_at")


def refuse_if_archived(run: Run) -> None:
    """Its runs may go on by themselves, but nobody sets one going."""
    if run.workflow:
        run.workflow.refuse_if_archived()


def require_stopped(run: Run) -> None:
    run.refuse_if_foreground()
    refuse_if_archived(run)
    if run.error and not run.has_ended and (run.status != "waiting" or run.signals.exists()):
        raise InvalidInput(f"Other steps of run {run.pk} are under way. Try again once it has ended or waits.")
    if not run.can_be_retried:
        raise InvalidInput(f"Only a failed or cancelled run can be retried, and run {run.pk} is not one.")


def retry(run: Run, version: Version | None = None) -> None:
    """Go on from the failed or cancelled steps, in the same run. What succeeded stays, and so do earlier attempts."""
    with writing():
        retry_all([lock_stopped(run)], version)


def lock_stopped(run: Run) -> Run:
    """The run as it is now, locked."""
    if not (now := Run.objects.select_for_update().filter(pk=run.pk).first()):
        raise InvalidInput(f"Run {run.pk} has been deleted.")
    require_stopped(now)
    return now


def retry_all(runs: Sequence[Run], newest: Version | None = None) -> None:
    """Raises InvalidInput, with part of the work done, if any of them cannot go on."""
    version = newest or runs[0].version
    optional = {step.number for step in version.definition.steps if step.settings.continue_on_error}
    # A step that the run went on without stays failed, unless the newest version cannot do without it.
    left_alone = {
        (run_id, number) for (run_id, number), exits in gone_past(runs).items() if ERROR in exits or number in optional
    }
    if version != runs[0].version:
        change_version.move(runs, version)
    numbers = {step.key: step.number for step in version.definition.steps}
    stopped = LedgerEntry.objects.filter(run__in=runs, status__in=STOPPED)
    go_on(runs, version, [entry for entry in stopped if (entry.run_id, numbers.get(entry.key)) not in left_alone])


def gone_past(runs: Sequence[Run], keys: Collection[str] | None = None) -> dict[tuple[int, int | None], list[str]]:
    """The failed steps after which their run went on, by run and number, each with the outputs that it took."""
    graph = Graph(runs[0].version.definition.steps)
    has_error_way = {key: graph.uses_error_output(key) for key in keys or graph.steps}
    optional = [key for key, has in has_error_way.items() if has or graph.steps[key].settings.continue_on_error]
    failed = LedgerEntry.objects.filter(run__in=runs, key__in=optional, path=ROOT, status="failed")
    return {
        (run_id, graph.steps[key].number): exits
        for run_id, key, error in failed.values_list("run", "key", "error")
        if (exits := failure_exits(graph.steps[key], has_error_way[key], error or {}))
    }


def go_on(runs: Sequence[Run], version: Version, stopped: list[LedgerEntry]) -> None:
    graph, entries = Graph(version.definition.steps), LedgerEntry.objects.filter(run__in=runs)
    refuse_if_trigger_is_discarded([run for run in runs if run.has_ended])
    tallies.withdraw([run.pk for run in runs])
    Run.objects.bulk_update([Run(pk=run.pk, stopped_ms=_stopped_ms(run)) for run in runs], ["stopped_ms"])
    Run.objects.filter(pk__in=[run.pk for run in runs]).update(
        status="queued",
        version=version,
        wake_at=timezone.now(),
        finished_at=None,
        error=None,
        revision=F("revision") + 1,
    )
    Signal.objects.filter(run__in=runs).delete()
    # These were not reached; going on decides them afresh.
    entries.filter(status="skipped", attempts=0).delete()
    entries.filter(status="skipped", output=None).update(status="queued", reason="")
    reopened = [entry for entry in stopped if entry.key in graph.steps]
    for entry in reopened:
        _reopen(entry, is_loop=graph.steps[entry.key].for_each is not None and entry.path == ROOT)
    LedgerEntry.objects.bulk_create(reopened, update_conflicts=True, unique_fields=["id"], update_fields=REOPENED)
    _refuse_if_discarded_data_is_needed(entries, graph, called.output_of(version.definition))
    wakeup.ring()


def refuse_if_trigger_is_discarded(runs: Sequence[Run]) -> None:
    children = [run for run in runs if run.source == CHILD_SOURCE]
    if children and (event := Event.objects.filter(run__in=children, payload=discarding.DISCARDED).first()):
        raise InvalidInput(f"The trigger data of run {event.pk} is discarded. Run the workflow that called it again.")


def note_attempt(entry: LedgerEntry, **details: Any) -> None:
    error = entry.error or {"kind": "cancelled", "message": "The run was cancelled."}
    attempt = {"at": entry.finished_at and entry.finished_at.isoformat(), "error": error, "by_hand": True}
    entry.history = [*(entry.history or ()), attempt | details]


def _stopped_ms(run: Run) -> int | None:
    """Its start cannot move instead, since idempotency keys are made from that."""
    if not (run.started_at and run.finished_at):
        return run.stopped_ms
    return (run.stopped_ms or 0) + max(int((timezone.now() - run.finished_at).total_seconds() * 1000), 0)


def _reopen(entry: LedgerEntry, is_loop: bool) -> None:
    note_attempt(entry, **({} if is_loop or entry.input is None else {"input": attempts.fingerprint(entry.input)}))
    entry.status, entry.error, entry.output, entry.file = "queued", None, None, None
    entry.input, entry.sealed = entry.input if is_loop else None, ""
    entry.started_at = entry.finished_at = None
    entry.effect = None if is_loop else entry.effect  # A loop's items keep theirs.


def _refuse_if_discarded_data_is_needed(entries: QuerySet[LedgerEntry], graph: Graph, output: Any) -> None:
    ended = entries.filter(key__in=graph.steps).exclude(status__in=UNFINISHED)
    # By what was stored too, since a run may have begun on a version that discarded other steps.
    gone = ended.filter(Q(key__in=discarding.masked_configs(graph)) | Q(output=discarding.DISCARDED), sealed="")
    if not (sources := sorted(set(gone.values_list("key", "run")))):
        return
    finished = set(ended.filter(path=ROOT).values_list("key", "run"))
    for source, of_runs in groupby(sources, itemgetter(0)):
        roots, run_ids = result_roots(graph.steps[source]), [run_id for _, run_id in of_runs]
        if discarding.reads_any(output, roots):
            raise _needs_discarded("the workflow's output", source)
        for step in graph.steps.values():
            is_to_come = any((step.key, run_id) not in finished for run_id in run_ids)
            if is_to_come and discarding.reads_any([step.config, step.for_each], roots):
                raise _needs_discarded(f"'{step.key}'", source)


def _needs_discarded(reader: str, source: str) -> InvalidInput:
    return InvalidInput(
        f"This run cannot be retried: {reader} needs the output of '{source}', "
        "which was discarded when the run ended. Run it again from the start."
    )
