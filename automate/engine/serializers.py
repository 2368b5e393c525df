"""A run as the API and the `run` command give it."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from django.db.models import QuerySet

from automate.core.chunks import chunks_by_size
from automate.core.jsonstream import Members, whole
from automate.core.limits import MEGABYTE
from automate.core.paths import ROOT, indexes
from automate.core.steps import RUN_WORKFLOW, kind_of
from automate.models import LedgerEntry, Run
from automate.models.children import CHILD_SOURCE

ROWS_AT_ONCE = 500
BYTES_AT_ONCE = 2 * MEGABYTE

Sizes = list[tuple[int, int]]  # Of entries: the id and the size.


def summarise_run(run: Run) -> dict[str, Any]:
    return {
        "id": run.pk,
        "workflow": run.version.slug,
        "version": run.version.number,
        "status": run.status,
        "mode": run.mode,
        "source": run.source,
        "parent": parent_of(run),
        "rerun_of": rerun_of(run),
        "reruns": reruns_of(run),
        "error": run.error,
        "created_at": run.created_at,
        "started_at": run.started_at,
        "finished_at": run.finished_at,
        "trigger": run.event.payload,
    }


def parent_of(run: Run) -> int | None:
    return run.caller.parent_id if run.source == CHILD_SOURCE and hasattr(run, "caller") else None


def _children_of(run: Run) -> dict[tuple[str, str], int]:
    """By the key and path of the entry that started each."""
    if not (links := list(run.children.values_list("number", "path", "pk"))):
        return {}
    keys = {step.number: step.key for step in run.version.definition.steps if kind_of(step) is RUN_WORKFLOW}
    return {(keys[number], path): child for number, path, child in links if number in keys}


def rerun_of(run: Run) -> int | None:
    return run.origin.original_id if hasattr(run, "origin") else None


def reruns_of(run: Run) -> list[int]:
    return [rerun.run_id for rerun in run.reruns.all()]


def describe_run(run: Run) -> dict[str, Any]:
    return whole(describe_lazily(run))


def describe_lazily(run: Run) -> Members:
    """With every step of its version. One that has no entry has not been reached. Entries are read when needed."""
    return Members([*summarise_run(run).items(), ("steps", Members(_steps(run)))])


def _steps(run: Run) -> Iterator[tuple[str, Any]]:
    unreached = _describe_entry(LedgerEntry(status="cancelled" if run.has_ended else "queued", reason=""))
    whole_steps: dict[str, Sizes] = {step["key"]: [] for step in run.version.content.get("steps", ())}
    passes: dict[str, Sizes] = {}
    sized: QuerySet[Any] = run.entries.in_order().with_size()
    for key, path, pk, size in sized.values_list("key", "path", "pk", "size"):
        whole_steps.setdefault(key, [])
        (whole_steps if path == ROOT else passes).setdefault(key, []).append((pk, size))
    children = _children_of(run)

    def describe(entry: LedgerEntry) -> dict[str, Any]:
        return _describe_entry(entry) | ({"run": child} if (child := children.get((entry.key, entry.path))) else {})

    entries = _load(chain.from_iterable(whole_steps.values()))
    for key, stored in whole_steps.items():
        entry = next(entries) if stored else None
        step = describe(entry) if entry else dict(unreached)
        if key in passes:
            items = ({"index": indexes(each.path)[-1]} | describe(each) for each in _load(passes[key]) if each)
            yield key, Members([*step.items(), ("items", items)])
        else:
            yield key, step


def _load(sizes: Iterable[tuple[int, int]]) -> Iterator[LedgerEntry | None]:
    """None for one that has been deleted meanwhile."""
    for ids in chunks_by_size(sizes, ROWS_AT_ONCE, BYTES_AT_ONCE):
        yield from map(LedgerEntry.objects.defer("sealed", "progress").in_bulk(ids).get, ids)


def _describe_entry(entry: LedgerEntry) -> dict[str, Any]:
    always = ("status", "input", "output", "attempts", "error", "started_at", "finished_at")
    if_any = ("reason", "waits_for", "effect", "wake_at", "history", "file")
    return {name: getattr(entry, name) for name in always} | {
        name: getattr(entry, name) for name in if_any if getattr(entry, name)
    }
