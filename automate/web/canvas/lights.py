"""How far a run has come, in the form that a canvas lights up with."""

from typing import Any

from automate.core.editing.draft import TRIGGER
from automate.core.paths import ROOT
from automate.core.steps.filter import NO
from automate.core.steps.kind import YES
from automate.models import Run


def lights_of(run: Run) -> dict[int, dict[str, Any]]:
    """For each step that was reached, by number: its status, and the output by which the run went on, if any."""
    steps = {step.key: step for step in run.version.definition.steps}
    entries = run.entries.filter(path=ROOT)
    filters = [key for key, step in steps.items() if step.type == "filter"]
    decisions = dict(entries.filter(key__in=filters, status="succeeded").values_list("key", "output"))
    lights: dict[int, dict[str, Any]] = {TRIGGER: {"status": "succeeded", "output": YES}}
    for key, status in entries.filter(key__in=steps).values_list("key", "status"):
        step = steps[key]
        goes_on = status in ("succeeded", "simulated") or (status == "failed" and step.settings.continue_on_error)
        output = NO if (decision := decisions.get(key)) and not decision["passed"] else YES
        lights[step.number or 0] = {"status": status, "output": output if goes_on else None}
    return lights
