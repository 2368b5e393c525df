"""Test this step, and running the whole draft."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.views.decorators.http import require_POST
from django_htmx.http import trigger_client_event

from automate.core import jsontext
from automate.core.definition import StepDefinition
from automate.core.errors import InvalidInput, InvalidWorkflow
from automate.engine import approvals
from automate.models import LedgerEntry, Mode, Run, Workflow
from automate.models.runs import WHOLE_STEP
from automate.web import live
from automate.web.canvas import lights_of
from automate.web.editor.loading import open_draft
from automate.web.editor.states import listed_notes, notes_of
from automate.workflows.running import start_run
from automate.workflows.samples import Samples
from automate.workflows.step_tests import StepTest

RUNS_SEARCHED = 50


@require_POST
def test_step(request: HttpRequest, slug: str, number: int) -> HttpResponse:
    """A write is first shown, and is sent only once the revision that was shown is confirmed."""
    opened = open_draft(slug)
    step = opened.draft.step(number)
    context: dict[str, Any] = {"number": number, "step": step}
    try:
        if problems := [note.message for note in notes_of(*opened).get(step.key, ()) if not note.is_warning]:
            raise InvalidInput("\n".join(problems))
        test = context["test"] = StepTest(*opened, step)
        if request.POST.get("confirmed") != str(opened.workflow.revision) and (write := test.write()):
            return opened.render(request, "panels/test", **context, write=write)
        context["result"] = test.run().entries.get(item=WHOLE_STEP)
    except InvalidInput as error:
        context["refusal"] = str(error)
    return trigger_client_event(opened.render(request, "panels/test", **context), "editor:tested")


def last_result(workflow: Workflow, step: StepDefinition, run: str) -> LedgerEntry | None:
    """The step's entry in the run that is lit, or else in a recent test or run."""
    runs: Any = (
        [int(run[:18])] if run.isdecimal() else workflow.runs.exclude(mode=Mode.SIMULATE).values("id")[:RUNS_SEARCHED]
    )
    entries = LedgerEntry.objects.filter(run__workflow=workflow, run__in=runs, key=step.key, item=WHOLE_STEP)
    entry = entries.select_related("run__version").order_by("-run_id").first()
    ran = entry.run.version.definition.steps if entry else []
    return entry if any((each.key, each.number) == (step.key, step.number) for each in ran) else None


def run(request: HttpRequest, slug: str) -> HttpResponse:
    opened = open_draft(slug)
    if request.method != "POST":
        sample = jsontext.dumps(Samples(*opened).trigger.value, indent=2)
        simulate = "simulate" in request.GET
        # A run by hand never uses the trigger's connection, and a simulation uses none.
        notes = [
            (step, note)
            for step, note in listed_notes(*opened)
            if (step and not simulate) or not (note.is_warning or note.field == "connection")
        ]
        return opened.render(request, "dialogs/run", payload=sample, simulate=simulate, notes=notes[:5])
    text = request.POST.get("payload", "")
    try:
        payload = jsontext.parse(text) if text.strip() else None
        run_id = start_run(opened.workflow, payload, simulate="simulate" in request.POST, draft=True)
    except InvalidWorkflow as error:
        raise InvalidInput(f"Fix these first:\n{error}") from None
    return trigger_client_event(HttpResponse(), "editor:run", {"id": run_id})


def _progress(run_id: str) -> dict[str, Any]:
    run = Run.objects.select_related("version").get(pk=int(run_id))
    needs_approval = not run.has_ended and approvals.waiting().filter(run=run).exists()
    bar = render_to_string("editor/run_bar.html", {"run": run, "needs_approval": needs_approval})
    return {"lights": lights_of(run), "bar": bar, "ended": run.has_ended}


def _revision(run_id: str) -> Any:
    return Run.objects.values_list("revision", "status").get(pk=int(run_id))


live.register("editor-run", revision=_revision, content=_progress)
