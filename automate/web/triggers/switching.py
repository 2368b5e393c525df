"""The questions that switching a workflow on or off may raise."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django_htmx.http import reswap, retarget

from automate.models import Workflow
from automate.triggers import activation
from automate.web.access import signed_in_user


def question(request: HttpRequest, workflow: Workflow, active: bool) -> HttpResponse | None:
    """A dialog that posts the same request again with its answers, if there is anything to ask."""
    unfinished = None if active else activation.unfinished(workflow)
    if "answered" in request.POST or not (any(unfinished) if unfinished else activation.can_catch_up(workflow)):
        return None
    dialog = render(request, "triggers/switch_dialog.html", {"workflow": workflow, "unfinished": unfinished})
    return reswap(retarget(dialog, "#dialog"), "innerHTML")


def switch_as_answered(request: HttpRequest, workflow: Workflow, active: bool) -> None:
    if active:
        activation.activate(workflow, signed_in_user(request), catch_up=request.POST.get("catch_up") != "no")
    else:
        activation.deactivate(workflow, "cancel_waiting" in request.POST, "discard_batches" in request.POST)
