"""A real run, simulated again with what it recorded standing in for its calls and waits."""

import hashlib
from collections.abc import Collection
from contextvars import copy_context
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from automate.core import jsontext, times
from automate.core.discarding import DISCARDED
from automate.core.expressions import Placeholder
from automate.core.paths import ROOT, inside
from automate.engine.execution.entries import ENDED, Entry
from automate.engine.execution.executor import Execution
from automate.engine.execution.plan import Plan, PlannedStep
from automate.engine.execution.scopes import Start
from automate.engine.execution.simulation import SimulatedResult, Simulation, as_raw_response
from automate.models import SavedFile
from connectors.sdk.errors import bad_input


class Recorded(NamedTuple):
    """The columns of a ledger entry that a replay reads. What is sealed stays sealed."""

    status: str
    started_at: Any
    input: Any
    output: Any
    error: dict[str, Any] | None
    file: Any
    effect: str | None


@dataclass
class Recording:
    start: Start
    plan: Plan
    entries: dict[tuple[str, str], Recorded]
    is_complete: bool

    @cached_property
    def steps(self) -> dict[str, PlannedStep]:
        """By number, which a step keeps when it is renamed."""
        return {step.alias: step for step in self.plan.steps.values()}


class Replay(Simulation):
    """It stops wherever the recording does. `entries` then has all that were reached."""

    def __init__(self, recording: Recording, plan: Plan, public_url: str) -> None:
        super().__init__((recording.start.context or {}).get("samples", {}))
        self.recording, self.plan = recording, plan
        self.given_samples: dict[str, None] = {}
        self.needs_discarded = ""
        self._indexes: dict[str, dict[str, int]] = {}
        execution = Execution(recording.start, plan, public_url, self)
        context = copy_context()
        context.run(times.pinned_now.set, recording.start.started_at)
        context.run(execution.advance)
        self.entries, self.status = list(execution.changed), execution.status

    def before(self, entry: Entry) -> None:
        if (recorded := self._find(entry)) and recorded.started_at:
            times.pinned_now.set(recorded.started_at.timestamp())

    def result_for(self, entry: Entry, declared: Any, sampled: Collection[Any]) -> SimulatedResult:
        step, then, recorded = entry.step, self._counterpart(entry.step), self._find(entry)
        if then and not self.recording.is_complete and (not recorded or recorded.status not in ENDED):
            return SimulatedResult("waiting")
        is_new_input = not recorded or recorded.input != entry.input
        if is_new_input and step.kind.calls_out and not sampled:
            for _, problem in step.action.inputs.problems(entry.input, lambda _: False):
                raise bad_input(problem)
        if not (then and recorded and _was_answered(step, recorded, is_new_input and not then.discards)):
            self.given_samples[step.key] = None
            return super().result_for(entry, declared, sampled)
        if recorded.error:
            entry.effect = recorded.effect
            return SimulatedResult("failed", error=recorded.error)
        output, is_exact = _output(then, step, recorded.output)
        return SimulatedResult(
            "succeeded" if is_exact else "simulated", output, file=step.save_to_file and recorded.file
        )

    def decision(self, entry: Entry) -> Any:
        """A step that decided on discarded data keeps its recorded answer while it asks the same question."""
        step, then, recorded = entry.step, self._counterpart(entry.step), self._find(entry)
        if then and then.discards and recorded and recorded.output and self._discards_the_same:
            return entry.output | {step.kind.decision: recorded.output[step.kind.decision]}
        if self.recording.plan.discards_data and (step.discards or _holds_placeholder(entry.input)):
            self.needs_discarded = step.key
        return entry.output

    def file_value(self, file: SavedFile, name: str, content: bytes) -> dict[str, Any]:
        """The same in both replays of a run, unless the content differs."""
        return super().file_value(file, name, content) | {"file": hashlib.blake2b(content, digest_size=16).hexdigest()}

    @cached_property
    def _discards_the_same(self) -> bool:
        return all(
            (then := self._counterpart(step)) and then.definition.config == step.definition.config
            for step in self.plan.steps.values()
            if step.discards and step.kind.is_pure
        )

    def _counterpart(self, step: PlannedStep) -> PlannedStep | None:
        then, now = self.recording.steps.get(step.alias), self.plan.steps[step.key]
        return then if then is now or (then and then.definition.kind == now.definition.kind) else None

    def _find(self, entry: Entry) -> Recorded | None:
        if not (then := self._counterpart(entry.step)):
            return None
        entries, loop, index = self.recording.entries, entry.frame.loop, entry.frame.index
        whole = entries.get((then.key, ROOT))
        if not (loop and whole) or whole.input == DISCARDED:
            return whole
        before, items = whole.input["for_each"] if whole.input else [], loop.items
        if index < len(before) and before[index] == items[index]:
            return entries.get((then.key, entry.path))
        # A filtered or sorted list has the same items elsewhere; a reshaped one has other items in the same places.
        if then.key not in self._indexes:
            self._indexes[then.key] = {jsontext.dumps(item): place for place, item in enumerate(before)}
        place = self._indexes[then.key].get(jsontext.dumps(items[index]), index if len(before) == len(items) else None)
        return None if place is None else entries.get((then.key, inside(ROOT, place)))


def _was_answered(step: PlannedStep, recorded: Recorded, is_new_input: bool) -> bool:
    """Whether the record says what the call or the wait gave. One that failed before it began does not."""
    if not recorded.error:
        return recorded.status == "succeeded"
    kind = recorded.error["kind"]
    return step.kind.calls_out and kind != "mapping" and not (kind == "input" and is_new_input)


def _output(then: PlannedStep, step: PlannedStep, output: Any) -> tuple[Any, bool]:
    """A recorded output as this step would give it, and whether all of it is known."""
    if then.discards:
        return Placeholder(DISCARDED), False
    if then.settings.raw_response == step.settings.raw_response:
        return output, True
    if step.settings.raw_response:
        return as_raw_response(output), False
    return output.get("body") if isinstance(output, dict) else output, True


def _holds_placeholder(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_holds_placeholder, value.values() if isinstance(value, dict) else value))
    return isinstance(value, Placeholder)
