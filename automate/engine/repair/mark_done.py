"""Going on after a write that failed, without making it again."""

from typing import Any

from django.db.models import F

from automate.core import discarding
from automate.core.errors import InvalidInput
from automate.core.graph import Graph
from automate.core.paths import ROOT
from automate.core.steps.kind import ERROR
from automate.engine.repair import effects, retry
from automate.models import Run
from automate.models.transactions import writing


def mark_done(run: Run, key: str, path: str = ROOT, output: Any = None) -> None:
    """Take a person's word that the write took effect. The run goes on; its other failures stay."""
    with writing():
        run = retry.lock_stopped(run)
        graph = Graph(run.version.definition.steps)
        entry = run.entries.filter(key=key, path=path, status="failed").first()
        if not (entry and key in graph.steps and effects.may_have_written(graph.steps[key], entry)):
            raise InvalidInput(f"Only a write that may have been made can be marked as done, and '{key}' is not one.")
        if any(ERROR in exits for exits in retry.gone_past([run], [key]).values()):
            raise InvalidInput(f"The run has gone on by the error output of '{key}', so it cannot take the other too.")
        retry.note_attempt(entry, marked_done=True)
        entry.status, entry.error, entry.sealed, entry.effect = "succeeded", None, "", None
        entry.output = discarding.DISCARDED if key in discarding.masked_configs(graph) else output
        entry.save()
        if run.status != "cancelled":
            retry.go_on([run], run.version, list(run.entries.filter(key=key, path=ROOT, status="failed")))
        else:
            Run.objects.filter(pk=run.pk).update(revision=F("revision") + 1)
