"""A row's switch. Where there is something to know or decide, a dialog comes first and posts here again."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST
from django_htmx.http import reswap, retarget, trigger_client_event

from automate.core.editing.draft import Draft
from automate.core.errors import InvalidInput, InvalidWorkflow
from automate.models import Workflow
from automate.triggers import activation
from automate.web.forms import cleaned
from automate.web.triggers.switching import changeover, switch_as_answered
from automate.web.workflows.listing import rows_of
from automate.workflows.samples import Samples
from automate.workflows.validation import require_valid
from automate.workflows.versions import has_unpublished_changes
from automate.workflows.warnings import find_warnings


class SwitchForm(forms.Form):
    active = forms.BooleanField(required=False)


@require_POST
def flip(request: HttpRequest, slug: str) -> HttpResponse:
    workflow, active = get_object_or_404(Workflow, slug=slug), cleaned(SwitchForm(request.POST))["active"]
    ask = _ask_before_activating if active else _ask_before_deactivating
    try:
        if "answered" not in request.POST and (dialog := ask(request, workflow)):
            return dialog
        if "digest" in request.POST and request.POST["digest"] != workflow.draft().behaviour_digest():
            raise InvalidInput("The draft has changed since this was opened. Close this and look again.")
        switch_as_answered(request, workflow, active)
    except InvalidWorkflow as error:
        return render(request, "workflows/problems.html", {"workflow": workflow, "problems": error.problems})
    row = render(request, "workflows/_row.html", {"row": rows_of(request, [workflow.pk])[0]})
    return trigger_client_event(reswap(retarget(row, f"[data-workflow='{slug}']"), "outerHTML"), "dialog:close")


def _ask_before_activating(request: HttpRequest, workflow: Workflow) -> HttpResponse | None:
    draft = Draft(workflow.draft(), workflow.next_number)
    require_valid(draft.definition, connections=True)
    points = {
        "has_no_steps": not draft.steps,
        "warnings": find_warnings(Samples(workflow, draft)),
        "is_changed": workflow.published_id and has_unpublished_changes(workflow, draft.definition),
        "can_catch_up": activation.can_catch_up(workflow),
        "changeover": changeover(workflow, draft.definition),
    }
    if not any(points.values()):
        return None
    context = {"workflow": workflow, "digest": draft.definition.behaviour_digest(), **points}
    return render(request, "workflows/activate.html", context)


def _ask_before_deactivating(request: HttpRequest, workflow: Workflow) -> HttpResponse | None:
    if not any(unfinished := activation.unfinished(workflow)):
        return None
    return render(request, "workflows/deactivate.html", {"workflow": workflow, "unfinished": unfinished})
