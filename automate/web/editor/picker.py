"""What can be added to a workflow, or start one."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from automate.core.definition import LOGIC
from automate.engine import catalog
from automate.models import CustomAction

FIRST = (LOGIC, "http", "webhook", "schedule")


def offers() -> dict[str, Any]:
    connectors = sorted(catalog.connectors().values(), key=lambda each: (each.name not in FIRST, each.label.lower()))
    return {"connectors": connectors, "custom_actions": CustomAction.objects.all()}


def show_custom_actions(request: HttpRequest, slug: str) -> HttpResponse:
    return render(request, "editor/custom_offers.html", {"picker": offers()})
