"""The items that wait for a person, to run or skip one by one."""

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models.functions import Left, Length
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from automate.core.errors import InvalidInput
from automate.core.wording import counted
from automate.models import Workflow
from automate.triggers.polls import held_items

PAGE_SIZE = 50
SHOWN_CHARACTERS = 2000


def show(request: HttpRequest, slug: str) -> HttpResponse:
    workflow = get_object_or_404(Workflow, slug=slug)
    items = workflow.held_items.defer("payload").annotate(
        start=Left("payload", SHOWN_CHARACTERS), size=Length("payload")
    )
    page = Paginator(items, PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "triggers/held.html", {"workflow": workflow, "page": page, "shown": SHOWN_CHARACTERS})


@require_POST
def decide_ticked(request: HttpRequest, slug: str) -> HttpResponse:
    try:
        ids = [forms.IntegerField(min_value=0, max_value=2**62).clean(pk) for pk in request.POST.getlist("item")]
    except forms.ValidationError:
        ids = []
    if not ids:
        raise InvalidInput("Tick the items first.")
    decide, done = (
        (held_items.skip, "Skipped") if request.POST.get("decision") == "skip" else (held_items.let_through, "Ran")
    )
    count = decide(get_object_or_404(Workflow, slug=slug), only=ids)
    gone = f" {counted(len(ids) - count, 'was', 'were')} no longer held." if count < len(ids) else ""
    messages.success(request, f"{done} {counted(count, 'item')}.{gone}")
    return HttpResponseClientRefresh()
