"""What a recorded call has done to the world, or may have."""

from collections.abc import Sequence
from typing import Any

from automate.core.definition import StepDefinition
from automate.core.errors import InvalidInput
from automate.core.steps import kind_of
from automate.engine import catalog
from automate.models import LedgerEntry, Run
from automate.models.runs import STOPPED
from connectors.sdk import Effect


def may_have_written(step: StepDefinition, entry: LedgerEntry) -> bool:
    """Whether the entry is a call that changed something, for all we know."""
    is_call = kind_of(step).calls_out and (step.for_each is None or bool(entry.path))
    has_left = entry.status == "succeeded" or bool(entry.effect)
    return is_call and has_left and _effect(step, entry.input) is not Effect.READ


def unchecked_writes(runs: Sequence[Run]) -> list[LedgerEntry]:
    """In runs of one version, the entries whose write a retry might make for a second time."""
    steps = {step.key: step for step in runs[0].version.definition.steps}
    stopped = LedgerEntry.objects.filter(run__in=runs, status__in=STOPPED, effect__isnull=False)
    return [
        entry
        for entry in stopped.defer("output", "history").in_order()
        if (step := steps.get(entry.key))
        and may_have_written(step, entry)
        and not step.settings.safe_to_repeat
        and _effect(step, entry.input) is Effect.WRITE
    ]


def _effect(step: StepDefinition, config: Any) -> Effect:
    try:
        return catalog.find_action(step).effect_of(config if isinstance(config, dict) else step.config)
    except InvalidInput:
        return Effect.WRITE
