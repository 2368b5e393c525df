"""The names that a run's expressions can read."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from automate.core.expressions import Scope
from automate.core.scope import new_scope
from automate.core.times import iso
from automate.engine import approval_links
from automate.engine.execution.plan import Plan
from automate.models import LedgerEntry


@dataclass(slots=True)
class Start:
    """Everything stored that a run begins, or goes on, from."""

    id: int
    workflow_id: int | None
    version_id: int
    mode: str
    created_at: float
    started_at: float
    payload: Any
    context: dict[str, Any] | None = None
    event_bytes: int = 0
    entries: list[LedgerEntry] = field(default_factory=list)


def opening_scope(start: Start, plan: Plan, public_url: str) -> Scope:
    scope = new_scope(plan.timezone, start.payload, plan.steps if "errors" in plan.names_read else ())
    if "run" in plan.names_read:
        scope["run"] = run_names(start.id, start.created_at, start.started_at, public_url)
    if start.context:
        scope.update(start.context.get("scope", ()))
    return scope


def with_own_link(scope: Scope, start: Start, public_url: str, approvals: Iterable[int]) -> Scope:
    return scope.child(run=run_names(start.id, start.created_at, start.started_at, public_url, approvals))


def run_names(
    run_id: int, created_at: float, started_at: float, public_url: str, approvals: Iterable[int] = ()
) -> dict[str, Any]:
    return {
        "id": run_id,
        "url": f"{public_url}/runs/{run_id}/",
        "started_at": iso(started_at),
        "approval_url": f"{public_url}/approvals/{approval_links.token_for(run_id, created_at, approvals)}/",
    }
