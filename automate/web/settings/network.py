from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from automate.models import Installation
from automate.team.private_targets import save_targets
from automate.web.access import owners_only
from automate.web.responses import go_to


@owners_only
def edit(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        context = {"targets": "\n".join(Installation.current().private_targets), "fixed": settings.PRIVATE_TARGETS}
        return render(request, "settings/network.html", context)
    save_targets(request.POST.get("targets", ""))
    messages.success(request, "Saved")
    return go_to(request, "private-targets")
