"""/runs/<id>/: the version that ran, beside what each step really took and gave, live."""

from datetime import timedelta
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render

from automate.core.graph import Graph
from automate.core.paths import ROOT
from automate.engine.serializers import describe_lazily, parent_of, rerun_of, reruns_of
from automate.models import Event, Failure, LedgerEntry, Run
from automate.models.history import UNDISMISSED
from automate.web import live
from automate.web.canvas import draw, lights_of
from automate.web.history import blocks, ledger
from automate.web.history.ledger import Row
from automate.web.streaming import json_response
from automate.workflows.versions import has_unpublished_changes

# In a longer run, a step's data is fetched when the step is opened.
MOST_STEPS_IN_FULL = 20
MOST_STEPS_OPEN = 3


def show(request: HttpRequest, run_id: int) -> HttpResponse:
    run = get_object_or_404(Run.objects.select_related("version", "workflow"), pk=run_id)
    return render(request, "runs/run.html", {"run": run, "scene": draw(run.version.definition)})


def download(request: HttpRequest, run_id: int) -> HttpResponseBase:
    """The whole run, with nothing cut short."""
    response = json_response(request, describe_lazily(get_object_or_404(Run, pk=run_id)), indent=2)
    response["Content-Disposition"] = f'attachment; filename="run-{run_id}.json"'
    return response


def _revision(run_id: str) -> Any:
    of_workflow = ("workflow__published", "workflow__revision", "workflow__archived")
    return Run.objects.values_list("revision", *of_workflow).get(pk=int(run_id))


def _content(run_id: str) -> dict[str, Any]:
    run = Run.objects.select_related("version", "workflow", "origin").get(pk=int(run_id))
    rows = _rows(run)
    payload = Event.objects.filter(run=run).values_list(blocks.start_of("payload"), flat=True).first()
    failures = Failure.objects.filter(UNDISMISSED)
    cause_id = failures.filter(run=run).order_by("pk").values_list("cause", flat=True).first() if run.error else None
    return {
        "run": run,
        "rows": rows,
        "trigger": blocks.block("Trigger data", payload or "null", run.pk, "trigger"),
        "opens_on_a_step": any(row.is_open for row in rows),
        "handled": [row for row in rows if row.handlers],
        "lights": lights_of(run),
        "can_repeat": not (run.is_foreground or (run.workflow and run.workflow.archived)),
        "parent": Run.objects.select_related("version").filter(pk=parent).first()
        if (parent := parent_of(run))
        else None,
        "rerun_of": rerun_of(run),
        "reruns": reruns_of(run),
        "has_newer_version": _has_newer_version(run),
        "has_unpublished_fix": _has_unpublished_fix(run),
        "cause_query": f"cause={cause_id}",
        "same_cause": failures.filter(cause=cause_id).count() if cause_id else 0,
    }


def _has_newer_version(run: Run) -> bool:
    if not run.workflow:
        return False
    if run.version.number:
        return run.workflow.published_id != run.version_id
    return run.workflow.updated_at > run.created_at


def _has_unpublished_fix(run: Run) -> bool:
    if not (run.error and run.can_be_retried and run.workflow and run.version.number):
        return False
    return run.workflow.updated_at > run.created_at and has_unpublished_changes(run.workflow, run.workflow.draft())


def _rows(run: Run) -> list[Row]:
    graph = Graph(run.version.definition.steps)
    read = ledger.in_full if len(graph.steps) <= MOST_STEPS_IN_FULL else ledger.headings
    entries = {entry.key: entry for entry in read(run.entries.filter(path=ROOT))}
    unreached = {"status": "cancelled" if run.has_ended else "queued", "reason": "", "path": ROOT}
    rows = [
        Row(run, entries.pop(key, None) or LedgerEntry(key=key, **unreached), graph.steps[key])
        for stage in graph.stages
        for key in stage
    ]
    urgent = [row for status in ("failed", "waiting") for row in rows if row.entry.status == status]
    for row in urgent[:MOST_STEPS_OPEN]:
        row.is_open = True
    _place_in_time([row for row in rows if row.entry.started_at])
    return rows + [Row(run, entry, None) for entry in entries.values()]


def _place_in_time(rows: list[Row]) -> None:
    """As percentages of the time from the first step's start to the last thing that happened."""
    if not rows:
        return
    first = min(row.entry.started_at for row in rows)
    last = max(row.entry.finished_at or row.entry.started_at for row in rows)
    percent = max(last - first, timedelta(milliseconds=1)) / 100
    for row in rows:
        row.offset = round((row.entry.started_at - first) / percent, 1)
        row.width = round(((row.entry.finished_at or last) - row.entry.started_at) / percent, 1)


live.register("run", _revision, _content, "runs/_run.html")
