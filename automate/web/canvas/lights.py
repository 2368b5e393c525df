"""How far a run has come, in the form that a canvas lights up with."""

from typing import Any

from automate.core.editing.draft import TRIGGER
from automate.core.graph import Graph
from automate.core.paths import ROOT
from automate.core.progress import failure_exits
from automate.core.steps import kind_of
from automate.core.steps.kind import YES
from automate.models import Run

DONE = ("succeeded", "simulated")


def lights_of(run: Run) -> dict[int, dict[str, Any]]:
    """For each step that was reached, by number: its status, and the outputs by which the run went on."""
    graph, entries = Graph(run.version.definition.steps), run.entries.filter(path=ROOT)
    deciding = [key for key, step in graph.steps.items() if kind_of(step).decision]
    decisions = dict(entries.filter(key__in=deciding, status__in=DONE).values_list("key", "output"))
    handled = list(filter(graph.uses_error_output, graph.steps))
    errors = dict(entries.filter(key__in=handled, status="failed").values_list("key", "error"))
    lights: dict[int, dict[str, Any]] = {TRIGGER: {"status": "succeeded", "outputs": [YES]}}
    for key, status in entries.filter(key__in=graph.steps).values_list("key", "status"):
        step = graph.steps[key]
        if status == "failed":
            outputs = failure_exits(step, key in errors, errors.get(key) or {})
        elif decision := decisions.get(key):
            outputs = list(kind_of(step).exits(decision))
        else:
            outputs = [YES] if status in DONE else []
        lights[step.number or 0] = {"status": status, "outputs": outputs}
    return lights
