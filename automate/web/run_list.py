"""/runs/: newest first, live. The filters are the query string, which is also the feed's key."""

from typing import Any
from urllib.parse import urlencode

from django import forms
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, render

from automate.models import Run, RunStatus, Workflow
from automate.web import live
from automate.web.forms import cleaned

PAGE_SIZE = 50
LOOKUPS = {"workflow": "workflow__slug", "status": "status", "before": "pk__lt"}


class FilterForm(forms.Form):
    workflow = forms.SlugField(required=False)
    status = forms.ChoiceField(choices=RunStatus.choices, required=False)
    # Paged by id, so that an old page neither shifts nor gets slower as runs arrive.
    before = forms.IntegerField(min_value=1, required=False)


def show(request: HttpRequest) -> HttpResponse:
    filters = _filters(request.GET)
    workflow = get_object_or_404(Workflow, slug=filters["workflow"]) if "workflow" in filters else None
    context = {"filters": filters, "query": urlencode(filters), "workflow": workflow, "statuses": RunStatus.choices}
    return render(request, "runs/list.html", context)


def _filters(query: QueryDict) -> dict[str, Any]:
    return {name: value for name, value in cleaned(FilterForm(query)).items() if value}


def _matching(filters: dict[str, Any]) -> QuerySet[Run]:
    return Run.objects.filter(**{LOOKUPS[name]: value for name, value in filters.items()})


def _revision(query: str) -> Any:
    return list(_matching(_filters(QueryDict(query))).values_list("pk", "revision")[: PAGE_SIZE + 1])


def _content(query: str) -> dict[str, Any]:
    filters = _filters(QueryDict(query))
    listed = _matching(filters).select_related("version").defer("version__content", "version__trigger")
    runs = list(listed[: PAGE_SIZE + 1])
    return {
        "runs": runs[:PAGE_SIZE],
        "filters": filters,
        "newest": urlencode({name: value for name, value in filters.items() if name != "before"}),
        "older": urlencode(filters | {"before": runs[-2].pk}) if len(runs) > PAGE_SIZE else None,
    }


live.register("runs", _revision, _content, "runs/_table.html")
