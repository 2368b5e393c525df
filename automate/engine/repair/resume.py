"""Ending a wait from outside."""

from collections.abc import Collection
from typing import Any

from django.utils import timezone

from automate.core.errors import InvalidInput
from automate.core.paths import ROOT
from automate.core.steps.delay import APPROVAL, TIME
from automate.engine.db import wakeup
from automate.models import Run, Signal
from automate.models.transactions import writing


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
    wakeup.ring()
