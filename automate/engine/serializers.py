"""A run as the API and the `run` command give it."""

from collections.abc import Iterable
from typing import Any

from automate.core.paths import ROOT, indexes
from automate.models import LedgerEntry, Run


def summarise_run(run: Run) -> dict[str, Any]:
    return {
        "id": run.pk,
        "workflow": run.version.slug,
        "version": run.version.number,
        "status": run.status,
        "mode": run.mode,
        "source": run.source,
        "rerun_of": rerun_of(run),
        "reruns": reruns_of(run),
        "error": run.error,
        "created_at": run.created_at,
        "started_at": run.started_at,
        "finished_at": run.finished_at,
        "trigger": run.event.payload,
    }


def rerun_of(run: Run) -> int | None:
    return run.origin.original_id if hasattr(run, "origin") else None


def reruns_of(run: Run) -> list[int]:
    return [rerun.run_id for rerun in run.reruns.all()]


def describe_run(run: Run, entries: Iterable[LedgerEntry] | None = None) -> dict[str, Any]:
    """With every step of its version. One that has no entry has not been reached."""
    unreached = _describe_entry(LedgerEntry(status="cancelled" if run.has_ended else "queued", reason=""))
    steps = {step["key"]: dict(unreached) for step in run.version.content.get("steps", ())}
    for entry in run.entries.in_order() if entries is None else entries:
        if entry.path == ROOT:
            steps[entry.key] = _describe_entry(entry)
        else:
            steps[entry.key].setdefault("items", []).append({"index": indexes(entry.path)[-1]} | _describe_entry(entry))
    return summarise_run(run) | {"steps": steps}


def _describe_entry(entry: LedgerEntry) -> dict[str, Any]:
    always = ("status", "input", "output", "attempts", "error", "started_at", "finished_at")
    if_any = ("reason", "waits_for", "effect", "wake_at", "history", "file")
    return {name: getattr(entry, name) for name in always} | {
        name: getattr(entry, name) for name in if_any if getattr(entry, name)
    }
