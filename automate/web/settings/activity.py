"""The record of who did what."""

from urllib.parse import urlencode

from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from automate.models import AuditEntry
from automate.web.access import owners_only
from automate.web.forms import SearchForm, cleaned

PAGE_SIZE = 50
SEARCHED = ("actor", "action", "kind", "subject", "detail")


@owners_only
def show(request: HttpRequest) -> HttpResponse:
    search = cleaned(SearchForm(request.GET))["q"]
    matches = [Q(*((f"{name}__icontains", word) for name in SEARCHED), _connector=Q.OR) for word in search.split()]
    page = Paginator(AuditEntry.objects.filter(*matches), PAGE_SIZE).get_page(request.GET.get("page"))
    return render(
        request, "settings/activity.html", {"page": page, "search": search, "query": urlencode({"q": search})}
    )
