"""Keeping the tallies and the failures in step with the runs. Call these in the transaction that changes the runs."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from django.utils import timezone

from automate.core import jsontext
from automate.engine.db import sql
from automate.models import Cause, Failure

CAUSE_FIELDS = ("workflow_id", "step", "kind", "status", "connection")


class FailedStep(NamedTuple):
    run_id: int
    cause: tuple[int, str, str, int, str]
    message: str

    @classmethod
    def of(cls, run_id: int, workflow_id: int, connection: str, error: dict[str, Any]) -> "FailedStep":
        cause = (workflow_id, error["step"], error["kind"][:40], error["status"] or 0, connection)
        return cls(run_id, cause, jsontext.dumps(error["message"]))


def record(run_ids: Sequence[int], failed_steps: Collection[FailedStep] = ()) -> None:
    """After the runs have ended. A failed step may be of a run that waits, and be recorded already."""
    sql.tally(run_ids, 1)
    if failed_steps:
        causes = {
            cause: Cause.objects.get_or_create(None, **dict(zip(CAUSE_FIELDS, cause, strict=True)))[0].pk
            for cause in sorted({step.cause for step in failed_steps})
        }
        rows = ((step.run_id, causes[step.cause], step.message) for step in failed_steps)
        sql.insert_failures(rows, timezone.now().timestamp())


def withdraw(run_ids: Sequence[int]) -> None:
    """Before runs, which the caller has locked, are reopened or deleted."""
    sql.tally(run_ids, -1)
    Failure.objects.filter(run__in=run_ids).delete()
