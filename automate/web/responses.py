from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import resolve_url
from django.utils.http import content_disposition_header
from django_htmx.http import HttpResponseClientRedirect


def go_to(request: HttpRequest, to: Any, *args: object) -> HttpResponse:
    """Like Django's `redirect`, but it takes the whole window there when htmx made the request."""
    redirect = HttpResponseClientRedirect if "HX-Request" in request.headers else HttpResponseRedirect
    return redirect(resolve_url(to, *args))


def attachment(content: str | bytes, name: str, content_type: str) -> HttpResponse:
    disposition = content_disposition_header(True, name) or ""
    return HttpResponse(content, content_type, headers={"Content-Disposition": disposition})
