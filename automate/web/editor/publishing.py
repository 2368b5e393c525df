"""Activating, publishing, deactivating, and the versions so far."""

from django.http import HttpRequest, HttpResponse

from automate.core.errors import InvalidInput
from automate.engine import catalog
from automate.models import Mode
from automate.triggers import activation
from automate.web.editor.loading import done, open_draft
from automate.web.editor.notes import listed_notes
from automate.web.triggers.switching import changeover, switch_as_answered
from automate.workflows import versions

VERSIONS_PER_PAGE = 20


def publish(request: HttpRequest, slug: str) -> HttpResponse:
    opened = open_draft(slug)
    workflow, definition = opened.workflow, opened.draft.definition
    if request.method != "POST":
        notes = listed_notes(*opened)
        problems = [(step, note) for step, note in notes if not note.is_warning]
        return opened.render(
            request,
            "dialogs/publish",
            digest=definition.behaviour_digest(),
            notes=notes,
            problems=problems,
            is_polled=not problems and catalog.find_trigger(definition.trigger).kind == "poll",
            has_steps=bool(definition.steps),
            has_real_runs=workflow.runs.filter(mode=Mode.LIVE).exists(),
            changes=versions.unpublished_changes(workflow, definition),
            can_catch_up=activation.can_catch_up(workflow),
            changeover=not problems and changeover(workflow, definition),
        )
    if request.POST.get("digest") != definition.behaviour_digest():
        raise InvalidInput("The draft has changed since this list was made. Close this and look again.")
    was_active = workflow.active
    switch_as_answered(request, workflow, active=True)
    return done(f"Published {workflow.published}." if was_active else "The workflow is active.")


def deactivate(request: HttpRequest, slug: str) -> HttpResponse:
    opened = open_draft(slug)
    if request.method != "POST":
        return opened.render(request, "dialogs/deactivate", unfinished=activation.unfinished(opened.workflow))
    switch_as_answered(request, opened.workflow, active=False)
    return done("The workflow takes no new events.")


def show_versions(request: HttpRequest, slug: str) -> HttpResponse:
    opened = open_draft(slug)
    first = int(text) if (text := request.GET.get("first", "")[:9]).isdecimal() else 0
    history = versions.history(opened.workflow, first, VERSIONS_PER_PAGE)
    return opened.render(
        request,
        "panels/version_list" if first else "panels/versions",
        history=history,
        replaced_drafts=opened.workflow.replaced_drafts.all(),
        more=first + VERSIONS_PER_PAGE if history and history[-1][0].number != 1 else None,
        changes=versions.unpublished_changes(opened.workflow, opened.draft.definition),
    )
