"""Importing an OpenAPI file, and the page of a connector that came from one."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from automate.models import Connection, ImportedConnector
from automate.web.forms import cleaned
from automate.web.responses import go_to
from automate.workflows.openapi_import import blueprint_of, import_connector, remove_connector


class UploadForm(forms.Form):
    file = forms.FileField(
        label="OpenAPI 3 file",
        help_text="JSON or YAML. Nothing that it links to is fetched.",
        widget=forms.FileInput({"accept": ".json,.yaml,.yml"}),
    )
    name = forms.CharField(required=False, max_length=60, help_text="For workflow files. Empty takes the file's title.")
    base_url = forms.CharField(
        label="Base URL", required=False, help_text="Every operation is sent there. Empty takes the file's servers."
    )


def upload(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    old = None if pk is None else get_object_or_404(ImportedConnector, pk=pk)
    if request.method != "POST":
        file = blueprint_of(old) if old else None
        form = UploadForm(initial={"base_url": file.base_url} if file and not file.base_url_is_from_file else {})
        return render(request, "connections/import.html", {"form": form, "old": old})
    given = cleaned(UploadForm(request.POST, request.FILES))
    stored = import_connector(given["file"].read(), old.name if old else given["name"], given["base_url"], bool(old))
    messages.success(request, f"Imported “{stored.name}”. Its actions are now in the editor.")
    return go_to(request, "imported-connector", stored.pk)


def show(request: HttpRequest, pk: int) -> HttpResponse:
    stored = get_object_or_404(ImportedConnector, pk=pk)
    context = {
        "stored": stored,
        "blueprint": blueprint_of(stored),
        "connections": Connection.objects.filter(connector=stored.name),
    }
    return render(request, "connections/imported.html", context)


def remove(request: HttpRequest, pk: int) -> HttpResponse:
    stored = get_object_or_404(ImportedConnector, pk=pk)
    if request.method != "POST":
        return render(request, "connections/delete.html", {"name": stored.name, "is_connector": True})
    remove_connector(stored)
    messages.success(request, f"Deleted “{stored.name}”.")
    return go_to(request, "connections")
