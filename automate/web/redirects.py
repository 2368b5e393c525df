from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django_htmx.http import HttpResponseClientRedirect


def go_to(request: HttpRequest, name: str, *args: object) -> HttpResponse:
    """Take the browser to a named page, also when htmx made the request."""
    redirect = HttpResponseClientRedirect if "HX-Request" in request.headers else HttpResponseRedirect
    return redirect(reverse(name, args=args))
