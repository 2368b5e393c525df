"""Saving a step as a custom action, and managing those."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from automate.models import CustomAction, Workflow
from automate.models.transactions import writing
from automate.web.access import signed_in_user
from automate.web.editor.loading import done, open_draft
from automate.web.navigation import SECTIONS
from automate.workflows.custom_actions import describe_custom_action, save_custom_action
from automate.workflows.typed_secrets import TypedSecrets


def save_step(request: HttpRequest, slug: str, number: int) -> HttpResponse:
    opened, form = open_draft(slug), request.POST
    step = opened.draft.step(number)
    if request.method != "POST":
        left_out = [each for each in TypedSecrets().left_out(opened.draft.definition) if each.number == number]
        name = step.key.replace("_", " ").capitalize()
        return opened.render(request, "dialogs/custom_action", name=name, left_out=left_out)
    action = save_custom_action(step, form.get("name", ""), form.get("description", ""), signed_in_user(request))
    return done(f"“{action.name}” is now offered in every workflow.")


def show_all(request: HttpRequest) -> HttpResponse:
    slug = request.GET.get("from", "").replace("\0", "")
    context = {
        "actions": CustomAction.objects.select_related("created_by"),
        "came_from": Workflow.objects.filter(slug=slug).only("slug", "name").first(),
        "current_section": next(section for section in SECTIONS if section.path == reverse("workflows")),
    }
    return render(request, "editor/custom_actions.html", context)


def describe(request: HttpRequest, action_id: int) -> HttpResponse:
    action = get_object_or_404(CustomAction, pk=action_id)
    if request.method != "POST":
        return render(request, "editor/dialogs/custom_action.html", {"action": action, "name": action.name})
    describe_custom_action(action, request.POST.get("name", ""), request.POST.get("description", ""))
    return HttpResponseClientRefresh()


@require_POST
def delete(request: HttpRequest, action_id: int) -> HttpResponse:
    with writing():
        CustomAction.objects.filter(pk=action_id).delete()
    return HttpResponseClientRefresh()
