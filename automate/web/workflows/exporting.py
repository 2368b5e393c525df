"""Exporting a workflow, and saying what the file leaves out."""

from functools import partial
from uuid import uuid4

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from automate.core.editing.draft import Draft
from automate.models import Workflow
from automate.web.access import can_edit
from automate.web.forms import cleaned
from automate.web.responses import attachment
from automate.workflows import editing, files
from automate.workflows.moving_credentials import movable_of, move_credential
from automate.workflows.typed_secrets import TypedSecrets


class MoveForm(forms.Form):
    step = forms.IntegerField(min_value=0)
    revision = forms.IntegerField(min_value=0, max_value=2**31 - 1)


def export(request: HttpRequest, slug: str) -> HttpResponse:
    as_typed = "as_typed" in request.GET and can_edit(request)
    content = files.export(get_object_or_404(Workflow, slug=slug).draft(), as_typed)
    return attachment(content, f"{slug}.yaml", "application/yaml; charset=utf-8")


def left_out(request: HttpRequest, slug: str) -> HttpResponse:
    """Asked beside each export. Posting moves one of the credentials into a connection."""
    workflow, moved = get_object_or_404(Workflow, slug=slug), ""
    if request.method == "POST":
        given = cleaned(MoveForm(request.POST))
        author = editing.Author(tab=uuid4().hex, since=given["revision"], token=uuid4().hex)
        saved = editing.save_edit(workflow, author, partial(move_credential, step=given["step"]))
        workflow, moved = saved.workflow, saved.edited.message
    draft = Draft(workflow.draft(), workflow.next_number)
    rows = [(each, movable_of(draft.part(each.number))) for each in TypedSecrets().left_out(draft.definition)]
    if not (rows or moved):
        return HttpResponse(status=204)
    return render(request, "workflows/exported.html", {"workflow": workflow, "rows": rows, "moved": moved})
