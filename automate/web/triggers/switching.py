"""Switching a workflow on or off, with the answers from the list's or the editor's dialog."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from django.http import HttpRequest

from automate.core.definition import Definition
from automate.core.errors import InvalidInput
from automate.models import TriggerState, Workflow
from automate.triggers import activation
from automate.triggers.compiled import CompiledTrigger
from automate.triggers.polls import sources
from automate.triggers.polls.changeover import is_of_same_kind, left_behind
from automate.web import shown
from automate.web.access import signed_in_user


def switch_as_answered(request: HttpRequest, workflow: Workflow, active: bool) -> None:
    if active:
        activation.activate(workflow, signed_in_user(request), catch_up=request.POST.get("catch_up") != "no")
    else:
        switch_off_as_answered(request, workflow, activation.deactivate)


def switch_off_as_answered(request: HttpRequest, workflow: Workflow, switch_off: Callable[[Workflow], None]) -> None:
    run_ids, up_to = shown.run_ids(request), shown.up_to(request)
    switch_off(workflow)
    cancel, discard = "cancel_waiting" in request.POST, "discard_batches" in request.POST
    activation.drop_unfinished(workflow, cancel, discard, run_ids, up_to)


class Changeover(NamedTuple):
    has_last_check: bool
    was_failing: bool
    is_polled: bool
    includes_existing: bool
    may_have_moved: bool


def changeover(workflow: Workflow, draft: Definition) -> Changeover | None:
    """What publishing will do, if the draft leaves the source that was polled so far."""
    with suppress(InvalidInput):
        identity = sources.identity_of(trigger := CompiledTrigger(draft))
        is_polled = bool(identity)
        old = TriggerState.objects.filter(pk=workflow.pk).exclude(source__in=["", identity]).first()
        has_last_check = bool(left_behind({workflow.slug: identity}))
        if old and (is_polled or has_last_check):
            includes_existing = is_polled and trigger.config["include_existing"]
            return Changeover(
                has_last_check, bool(old.failures), is_polled, includes_existing, is_of_same_kind(old, trigger)
            )
    return None
