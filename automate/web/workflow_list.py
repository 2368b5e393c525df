from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from automate.models import Workflow


def show(request: HttpRequest) -> HttpResponse:
    return render(request, "workflows/list.html", {"workflows": Workflow.objects.all()})
