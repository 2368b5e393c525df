from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import resolve_url
from django_htmx.http import HttpResponseClientRedirect


def go_to(request: HttpRequest, to: Any, *args: object) -> HttpResponse:
    """Like Django's `redirect`, but it takes the whole window there when htmx made the request."""
    redirect = HttpResponseClientRedirect if "HX-Request" in request.headers else HttpResponseRedirect
    return redirect(resolve_url(to, *args))
