"""Keeping a tab and the draft in step: saving its edits, and telling it of everyone else's."""

from collections.abc import Callable
from functools import cache, partial
from typing import Annotated, Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_POST
from pydantic import BaseModel, ConfigDict, Field, ValidationError, validate_call

from automate.core import jsontext
from automate.core.editing import clipboard, conditions, links, steps
from automate.core.editing.draft import Conflict, Draft, Edited
from automate.core.errors import InvalidInput
from automate.core.graph import Graph
from automate.models import Mode, Run, Workflow
from automate.web import live
from automate.web.access import can_edit
from automate.web.editor import entries, settings
from automate.web.editor.loading import open_draft
from automate.web.editor.states import State
from automate.workflows import choices, editing, pasting, replaced_drafts, versions
from automate.workflows.moving_credentials import move_credential

EDITS: dict[str, Callable[..., Edited]] = {
    "add": choices.add_step,
    "change_step": choices.change_step,
    "change_trigger": choices.change_trigger,
    "duplicate": clipboard.duplicate,
    "enter": entries.enter,
    "link": links.link,
    "move": steps.move,
    "move_credential": move_credential,
    "paste": pasting.paste,
    "remove": steps.remove,
    "rename": steps.rename,
    "request": entries.replace_request,
    "restore": versions.restore,
    "restore_replaced": replaced_drafts.restore,
    "revert": editing.revert,
    "tidy": steps.tidy,
    "unlink": links.unlink,
    "workflow_settings": settings.apply_to_workflow,
}
NEED_THE_WORKFLOW = ("paste", "restore", "restore_replaced", "revert")
# These are about something else than when other steps run, and can change that by the way.
ASKING = {"add": "Change", "change_step": "Change", "remove": "Delete", "unlink": "Unlink"}

Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")]  # As Unicode, \w would compile to 8 MB.


class Edit(BaseModel):
    name: str
    arguments: dict[str, Any]
    token: Name
    tab: Name
    since: int = Field(ge=0, lt=2**31)
    known: str = ""
    confirmed: list[str] = []


class Question(Exception):
    """An edit has effects, in `args`, that its author has not confirmed."""


def show_state(request: HttpRequest, slug: str) -> HttpResponse:
    return _json(State(*open_draft(slug), can_edit(request)).as_data(request.GET.get("known", "")))


@require_POST
def save(request: HttpRequest, slug: str) -> HttpResponse:
    workflow = get_object_or_404(Workflow, slug=slug)
    try:
        edit = Edit.model_validate(jsontext.parse(request.body))
        author = editing.Author(edit.tab, edit.since, edit.token)
        saved = editing.save_edit(workflow, author, partial(_apply, edit, workflow))
    except Question as question:
        asked = {"effects": question.args, "verb": ASKING[edit.name]}
        return _json({"detail": " ".join(question.args), "question": asked}, status=409)
    except Conflict as conflict:
        # An edit made on this revision overwrites the values that are shown, and still nothing newer.
        clashes = [clash._asdict() for clash in conflict.clashes]
        return _json({"detail": str(conflict), "clashes": clashes, "revision": workflow.revision}, status=409)
    except ValidationError as error:
        raise InvalidInput(f"The edit cannot be read: {error.errors()[0]['msg']}.") from None
    edited = saved.edited
    state = State(saved.workflow, Draft(edited.definition, saved.workflow.next_number), editable=True)
    outcome = {"changed": saved.has_changed, "message": edited.message, "steps": edited.steps}
    return _json(outcome | {"state": state.as_data(edit.known)})


def _apply(edit: Edit, workflow: Workflow, draft: Draft) -> Edited:
    own = {"workflow": workflow} if edit.name in NEED_THE_WORKFLOW else {}
    edited = _checking(edit.name)(draft, **edit.arguments | own)
    effects = conditions.loosened(draft.graph, Graph(edited.definition.steps)) if edit.name in ASKING else []
    if not set(effects) <= set(edit.confirmed):
        raise Question(*effects)
    return edited


@cache
def _checking(name: str) -> Callable[..., Edited]:
    if name not in EDITS:
        raise InvalidInput(f"There is no edit named '{name}'.")
    return validate_call(config=ConfigDict(arbitrary_types_allowed=True))(EDITS[name])


def _json(data: Any, status: int = 200) -> HttpResponse:
    return HttpResponse(jsontext.dumps(data), "application/json", status)


def _pulse(slug: str) -> dict[str, Any]:
    """Enough for a tab to tell whether it is behind."""
    pulse: dict[str, Any] = dict(Workflow.objects.values("id", "revision", "active", "published").get(slug=slug))
    runs = Run.objects.filter(workflow=pulse["id"]).values_list("id", "mode")[:1]
    return pulse | {"run": next((run for run, mode in runs if mode == Mode.LIVE), None)}


live.register("draft", revision=_pulse, content=_pulse)
