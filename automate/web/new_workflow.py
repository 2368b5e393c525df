"""The dialogs that add a workflow: an empty one, or one from a file."""

from contextlib import suppress
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from automate.core.errors import InvalidInput
from automate.engine import catalog
from automate.models import Workflow
from automate.models.transactions import writing
from automate.web.forms import cleaned
from automate.web.redirects import go_to
from automate.workflows import drafts, files
from automate.workflows.duplicating import free_slug


def _trigger_choices() -> dict[str, dict[str, str]]:
    return {
        connector.label: {f"{name}.{event}": trigger.label for event, trigger in connector.triggers.items()}
        for name, connector in catalog.connectors().items()
        if connector.triggers
    }


class NewWorkflowForm(forms.Form):
    name = forms.CharField(max_length=200, widget=forms.TextInput({"autofocus": True, "autocomplete": "off"}))
    trigger = forms.ChoiceField(
        label="Trigger",
        choices=_trigger_choices,
        initial="webhook.received",
        help_text="What starts it. You can change this later.",
    )
    timezone = forms.CharField(required=False)


class ImportForm(forms.Form):
    file = forms.FileField(
        help_text="YAML or JSON. It arrives as a draft, and nothing runs until you activate it.",
        widget=forms.FileInput({"accept": ".yaml,.yml,.json", "autofocus": True}),
    )
    replace = forms.BooleanField(required=False)


def create(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return render(request, "workflows/new.html", {"form": NewWorkflowForm()})
    given = cleaned(NewWorkflowForm(request.POST))
    connector, _, event = given["trigger"].partition(".")
    data: dict[str, Any] = {"name": given["name"], "trigger": {"connector": connector, "event": event}}
    with writing():
        data["slug"] = free_slug(given["name"])
        with suppress(InvalidInput):  # A zone that the browser knows and this machine does not.
            return go_to(request, drafts.import_data(data | {"timezone": given["timezone"]}))
        return go_to(request, drafts.import_data(data))


def import_file(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return render(request, "workflows/import.html", {"form": ImportForm()})
    given = cleaned(ImportForm(request.POST, request.FILES))
    data = files.parse_file(given["file"].name, given["file"].read())
    slug = files.read_checking_the_rest(data).slug
    with writing():
        if not given["replace"] and Workflow.objects.filter(slug=slug).exists():
            raise InvalidInput(f"There is already a workflow '{slug}'. Tick Replace, or change the slug in the file.")
        workflow = drafts.import_data(data)
    messages.success(request, f"Imported {workflow.name}")
    return go_to(request, "workflows")
