"""The settings of a step and of the workflow."""

from functools import cache
from typing import Any
from zoneinfo import available_timezones

from django.http import HttpRequest, HttpResponse

from automate.core.editing import steps
from automate.core.editing.draft import Draft, Edited
from automate.core.errors import InvalidInput, InvalidWorkflow
from automate.core.reading import read_definition
from automate.web.editor.cells import read_cell
from automate.web.editor.loading import open_draft

SWITCHES = ("continue_on_error", "raw_response", "discard_output", "safe_to_repeat")
LABELS = {
    "settings.timeout": "Timeout",
    "settings.save_to_file": "File identifier",
    "settings.retry.count": "Retries",
    "settings.retry.delay_ms": "Delay",
    "settings.retry.on_status": "Statuses",
    "name": "Name",
    "timezone": "Time zone",
    "concurrency": "Runs at once",
    "keep_history": "Keep history for",
}


def apply_to_step(draft: Draft, step: int, **form: str) -> Edited:
    settings: dict[str, Any] = {name: name in form for name in SWITCHES}
    settings["timeout"] = _optional(form, "timeout")
    if "save" in form:
        settings["save_to_file"] = form.get("save_to_file", "").strip()
    if "retry" in form:
        statuses = form.get("on_status", "").replace(",", " ").split()
        settings["retry"] = {
            "count": _optional(form, "count"),
            "interval": form.get("interval"),
            "delay_ms": _optional(form, "delay_ms") if form.get("interval") == "constant" else None,
            "on_status": statuses or None,
        }
    try:
        return Edited(steps.update(draft, step, {"settings": settings}).definition, "Settings applied.")
    except InvalidWorkflow as error:
        raise _labelled(error) from None


def apply_to_workflow(draft: Draft, **form: str) -> Edited:
    own = {name: form.get(name, "").strip() for name in ("name", "timezone")}
    limits = {name: _optional(form, name) for name in ("concurrency", "keep_history")}
    try:
        checked = read_definition(own | limits | {"slug": "-", "trigger": {"connector": "-"}})
    except InvalidWorkflow as error:
        raise _labelled(error) from None
    fields = {name: getattr(checked, name) for name in own | limits}
    return Edited(draft.definition.model_copy(update=fields), "Workflow settings applied.")


def show_workflow_settings(request: HttpRequest, slug: str) -> HttpResponse:
    return open_draft(slug).render(request, "dialogs/settings", zones=_zones())


@cache
def _zones() -> list[str]:
    return sorted(available_timezones())


def _optional(form: dict[str, str], name: str) -> Any:
    return read_cell(text) if (text := form.get(name, "").strip()) else None


def _labelled(error: InvalidWorkflow) -> InvalidInput:
    lines = dict.fromkeys(f"{LABELS.get(each.field, each.field)}: {each.message}" for each in error.problems)
    return InvalidInput("\n".join(lines))
