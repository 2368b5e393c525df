"""/workflows/, with each row's switch and webhook address."""

import re
import shlex
from datetime import datetime
from functools import lru_cache
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.core.paginator import Paginator
from django.db.models import Exists, F, OuterRef, Q, Subquery
from django.db.models.functions import Lower
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST
from django_htmx.http import reswap, retarget, trigger_client_event

from automate.core import jsontext
from automate.core.definition import TriggerDefinition
from automate.core.errors import InvalidInput, InvalidWorkflow
from automate.engine import catalog
from automate.models import HeldItem, Mode, Run, Workflow
from automate.web.access import editors_only
from automate.web.addresses import webhook_address
from automate.web.forms import SearchForm, cleaned
from automate.web.triggers import switching
from automate.workflows.running import sample_payload
from automate.workflows.versions import has_unpublished_changes

PAGE_SIZE = 50
TROUBLE: dict[str, Any] = {
    "has_held": Exists(HeldItem.objects.filter(workflow=OuterRef("pk"))),
    "failures": F("trigger_state__failures"),
}


class SwitchForm(forms.Form):
    active = forms.BooleanField(required=False)


def show(request: HttpRequest) -> HttpResponse:
    search = cleaned(SearchForm(request.GET))["q"]
    # By a pattern, since SQLite's LIKE knows the case of ASCII letters only.
    matches = [Q(name__iregex=re.escape(word)) | Q(slug__icontains=word) for word in search.split()]
    archived = "archived" in request.GET
    found = (
        Workflow.objects.filter(*matches, archived=archived)
        .order_by(Lower("name"), "slug")
        .values_list("pk", flat=True)
    )
    page = Paginator(found, PAGE_SIZE).get_page(request.GET.get("page"))
    context = {"rows": _rows(request, list(page)), "page": page, "search": search, "archived": archived}
    context["query"] = urlencode({name: request.GET[name] for name in ("q", "archived") if name in request.GET})
    context["archived_count"] = Workflow.objects.filter(archived=True).count()
    return render(request, "workflows/list.html", context)


@require_POST
def switch(request: HttpRequest, slug: str) -> HttpResponse:
    workflow = get_object_or_404(Workflow, slug=slug)
    active = cleaned(SwitchForm(request.POST))["active"]
    if question := switching.question(request, workflow, active):
        return question
    try:
        switching.switch_as_answered(request, workflow, active)
    except InvalidWorkflow as error:
        dialog = render(request, "workflows/problems.html", {"workflow": workflow, "problems": error.problems})
        return reswap(retarget(dialog, "#dialog"), "innerHTML")
    row = render(request, "workflows/_row.html", {"row": _rows(request, [workflow.pk])[0]})
    return trigger_client_event(row, "dialog:close")


@editors_only  # Whoever has the address can start runs.
def show_address(request: HttpRequest, slug: str) -> HttpResponse:
    workflow = get_object_or_404(Workflow, slug=slug)
    if not (address := webhook_address(request, workflow)):
        raise Http404
    body = jsontext.dumps(sample_payload(workflow.draft()))
    curl = f"curl {shlex.quote(address)} \\\n  -H 'Content-Type: application/json' \\\n  --data-raw {shlex.quote(body)}"
    return render(request, "workflows/address.html", {"workflow": workflow, "address": address, "curl": curl})


def _rows(request: HttpRequest, ids: list[int]) -> list[dict[str, Any]]:
    newest = Run.objects.filter(workflow=OuterRef("pk"), mode=Mode.LIVE).values("pk")[:1]
    listed = Workflow.objects.select_related("published").defer("published__content")
    workflows = listed.annotate(last_run_id=Subquery(newest), **TROUBLE).in_bulk(ids)
    runs = Run.objects.only("status", "created_at").in_bulk([each.last_run_id for each in workflows.values()])
    return [
        {
            "workflow": workflow,
            "trigger": _trigger_label(workflow.trigger),
            "address": webhook_address(request, workflow),
            "last_run": runs.get(workflow.last_run_id),
            "changed": workflow.published_id and _is_changed(workflow, workflow.updated_at, workflow.published_id),
        }
        for workflow in filter(None, map(workflows.get, ids))
    ]


@lru_cache(maxsize=2000)
def _is_changed(workflow: Workflow, edited_at: datetime, published_id: int) -> bool:
    """Reading a whole draft is slow, so the answer is kept until it is edited or published."""
    return has_unpublished_changes(workflow, workflow.draft())


def _trigger_label(trigger: dict[str, Any]) -> str:
    try:
        return catalog.find_trigger(TriggerDefinition.model_validate(trigger)).label
    except InvalidInput:
        return "Unknown trigger"
