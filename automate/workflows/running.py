"""Starting a run by hand."""

from collections.abc import Callable
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from automate.core import jsontext
from automate.core.called import is_called
from automate.core.definition import Definition, StepDefinition
from automate.core.errors import InvalidInput, InvalidWorkflow, Problem
from automate.core.paths import ROOT
from automate.core.triggers.batches import sample_batch
from automate.engine import catalog
from automate.engine.children.inputs import Callee
from automate.engine.db.sql import NewRun
from automate.engine.starting import enqueue, run_in_foreground
from automate.models import Mode, Run, Step, Workflow
from automate.models.transactions import writing
from automate.workflows.drafts import discarding_keys
from automate.workflows.validation import find_connection_problems, find_problems, require_valid
from automate.workflows.versions import snapshot
from connectors.sdk import StepError

SAMPLE_REQUEST = {"method": "POST", "headers": {}, "query": {}}
SAMPLE = object()  # In place of a payload. None cannot say so, since null is one.


def sample_payload(definition: Definition) -> Any:
    """What a run started by hand gets when it is given no payload."""
    event = sample_event(definition)
    return event if definition.trigger.batch is None else sample_batch(event)


def sample_event(definition: Definition) -> Any:
    if definition.trigger.sample is not None:
        return definition.trigger.sample
    try:
        if is_called(definition.trigger):
            return Callee(definition).example
        return catalog.find_trigger(definition.trigger).sample or {}
    except (InvalidInput, StepError):
        return {}


def tested_samples(workflow: Workflow) -> dict[str, Any]:
    return dict(workflow.steps.exclude(sample=None, sampled_at=None).values_list("key", "sample"))


def _connections_lacking(definition: Definition) -> list[Problem]:
    """What would fail a run by hand halfway through. It never uses the trigger's connection."""
    return [problem for problem in find_connection_problems(definition) if problem.step]


def start_run(
    workflow: Workflow, payload: Any = SAMPLE, simulate: bool = False, draft: bool = False, by_person: bool = False
) -> int:
    """Queue a run of the published version, or of the draft if asked or if there is none.

    A person is told to add a missing connection first. A script's data is worth keeping, so its run fails at that step.
    """
    workflow.refuse_if_archived()
    version = workflow.published
    if draft or version is None:
        definition = workflow.draft()
        require_valid(definition)
        version = snapshot(workflow, definition)
    if by_person and not simulate and (lacking := _connections_lacking(version.definition)):
        raise InvalidWorkflow(lacking)
    samples = tested_samples(workflow) if simulate else {}
    payload = sample_payload(version.definition) if payload is SAMPLE else payload
    run = _by_hand(workflow.pk, version.pk, payload, Mode.SIMULATE if simulate else Mode.LIVE, samples=samples)
    with writing():
        return enqueue([run])[0]


def run_file(definition: Definition, payload: Any, simulate: bool, on_wait: Callable[[str], None]) -> Run:
    """Run a definition to its end in this process, changing no stored workflow."""
    require_valid(definition)
    mode = Mode.SIMULATE if simulate else Mode.LIVE
    return run_in_foreground(_by_hand(None, snapshot(None, definition).pk, payload, mode), on_wait)


def run_one_step(workflow: Workflow, key: str, payload: Any, scope: dict[str, Any]) -> Run:
    """Run one step of the draft for real, with `scope` standing in for earlier steps. Its output becomes its sample."""
    workflow.refuse_if_archived()
    draft = workflow.draft()
    if problems := [problem for problem in find_problems(draft) if problem.step == key]:
        raise InvalidWorkflow(problems)
    step = next(step for step in draft.steps if step.key == key).model_copy(update={"depends_on": []})
    version = snapshot(workflow, draft.with_steps([step]))
    mode = Mode.SIMULATE if step.type == "delay" else Mode.TEST
    run = run_in_foreground(_by_hand(workflow.pk, version.pk, payload, mode, scope=scope))
    entry = run.entries.filter(key=key, path=ROOT, error=None).first()
    if entry and key not in discarding_keys(workflow.draft()):
        with writing():
            keep_sample(workflow.steps.all(), step, entry.output)
    return run


def keep_sample(steps: QuerySet[Step], ran: StepDefinition, output: Any) -> None:
    """Unless the draft's step has become another since it ran."""
    same = steps.filter(number=ran.number or 0, type=ran.type, connector=ran.connector, action=ran.action)
    same.update(sample=output, sampled_at=timezone.now())


def _by_hand(workflow_id: int | None, version_id: int, payload: Any, mode: Mode, **context: Any) -> NewRun:
    context["scope"] = {"request": SAMPLE_REQUEST} | context.get("scope", {})
    if mode == Mode.SIMULATE:
        context["sampled"] = [["request"]]  # No sender's headers are there to read.
    return NewRun(workflow_id, version_id, "manual", jsontext.dumps(payload), jsontext.dumps(context), mode.value)
