"""A real run, simulated again with what it recorded standing in for its calls and waits."""

import hashlib
from contextvars import copy_context
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from automate.core import jsontext, times
from automate.core.discarding import DISCARDED
from automate.core.expressions import Placeholder
from automate.engine import logic
from automate.engine.entries import ENDED, Entry
from automate.engine.execution import Execution
from automate.engine.plan import Plan, PlannedStep
from automate.engine.scopes import Start
from automate.models.runs import WHOLE_STEP
from connectors.sdk.errors import bad_input


class Recorded(NamedTuple):
    """The columns of a ledger entry that a replay reads. What is sealed stays sealed."""

    status: str
    started_at: Any
    input: Any
    output: Any
    error: dict[str, Any] | None
    file: Any


@dataclass
class Recording:
    start: Start
    plan: Plan
    entries: dict[tuple[str, int], Recorded]
    is_complete: bool

    @cached_property
    def steps(self) -> dict[str, PlannedStep]:
        """By number, which a step keeps when it is renamed."""
        return {step.alias: step for step in self.plan.steps.values()}


class Replay(Execution):
    """It stops wherever the recording does. `changed` then holds every entry that was reached."""

    def __init__(self, recording: Recording, plan: Plan, public_url: str) -> None:
        super().__init__(recording.start, plan, public_url)
        self.recording = recording
        self.given_samples: dict[str, None] = {}
        self.needs_discarded = ""
        self._inexact: set[str] = set()
        self._indexes: dict[str, dict[str, int]] = {}
        copy_context().run(self._play)

    def save_file(self, name: str, content_type: str, content: bytes, hidden: bool) -> dict[str, Any]:
        digest = hashlib.blake2b(content, digest_size=16).hexdigest()
        return {"file": digest, "name": name, "size": len(content), "content_type": content_type}

    def _play(self) -> None:
        times.pinned_now.set(self.start.started_at)
        self.advance()

    def _execute(self, entry: Entry) -> None:
        if (recorded := self._find(entry)) and recorded.started_at:
            times.pinned_now.set(recorded.started_at.timestamp())
        super()._execute(entry)

    def _stand_in(self, entry: Entry, declared: Any) -> None:
        step, then, recorded = entry.step, self._counterpart(entry.step), self._find(entry)
        if then and not self.recording.is_complete and (not recorded or recorded.status not in ENDED):
            self._sleep(entry)
            return
        is_new_input = not recorded or recorded.input != entry.input
        if is_new_input and step.type == "action" and not self._sampled:
            for _, problem in step.action.inputs.problems(entry.input, lambda _: False):
                raise bad_input(problem)
        if not (then and recorded and _was_answered(step, recorded, is_new_input and not then.hidden)):
            self.given_samples[step.key] = None
            self._inexact.add(step.key)
            super()._stand_in(entry, declared)
        elif recorded.error:
            self._end(entry, "failed", recorded.error)
        else:
            entry.file = recorded.file if step.save_to_file else None
            entry.output, is_exact = _output(then, step, recorded.output)
            if not is_exact:
                self._inexact.add(step.key)
            self._end(entry, "succeeded" if is_exact else "simulated")

    def _end(self, entry: Entry, status: str, error: dict[str, Any] | None = None) -> None:
        step = entry.step
        if status == "simulated" and step.key not in self._inexact:
            status = "succeeded"  # A loop of recorded items: a field that they lack must fail.
        elif step.type == "filter" and not error and self.recording.plan.hides_data:
            status = self._decide_blindly(entry) or status
        super()._end(entry, status, error)

    def _decide_blindly(self, entry: Entry) -> str | None:
        """A filter on discarded data keeps its recorded answer while it asks the same question."""
        step, then, recorded = entry.step, self._counterpart(entry.step), self._find(entry)
        if then and then.hidden and recorded and recorded.output and self._hides_the_same:
            entry.output = entry.output | {"passed": recorded.output["passed"]}
            return "succeeded" if entry.output["passed"] or step.has_no_branch else "skipped"
        compared = (rule[side] for rule in entry.output["rules"] for side in ("actual", "value"))
        if step.hidden or any(isinstance(value, Placeholder) for value in compared):
            self.needs_discarded = step.key
        return None

    @cached_property
    def _hides_the_same(self) -> bool:
        return all(
            (then := self._counterpart(step)) and then.definition.config == step.definition.config
            for step in self.plan.steps.values()
            if step.hidden and step.type in ("filter", "transform")
        )

    def _counterpart(self, step: PlannedStep) -> PlannedStep | None:
        then = self.recording.steps.get(step.alias)
        return then if then is step or (then and then.definition.kind == step.definition.kind) else None

    def _find(self, entry: Entry) -> Recorded | None:
        if not (then := self._counterpart(entry.step)):
            return None
        entries = self.recording.entries
        whole = entries.get((then.key, WHOLE_STEP))
        if not (entry.loop and whole) or whole.input == DISCARDED:
            return whole
        before, items = whole.input["for_each"] if whole.input else [], entry.loop.items
        if entry.item < len(before) and before[entry.item] == items[entry.item]:
            return entries.get((then.key, entry.item))
        # A filtered or sorted list has the same items elsewhere; a reshaped one has other items in the same places.
        if then.key not in self._indexes:
            self._indexes[then.key] = {jsontext.dumps(item): index for index, item in enumerate(before)}
        index = self._indexes[then.key].get(jsontext.dumps(items[entry.item]))
        if index is None and len(before) == len(items):
            index = entry.item
        return None if index is None else entries.get((then.key, index))


def _was_answered(step: PlannedStep, recorded: Recorded, is_new_input: bool) -> bool:
    """Whether the record says what the call or the wait gave. One that failed before it began does not."""
    if not recorded.error:
        return recorded.status == "succeeded"
    kind = recorded.error["kind"]
    return step.type == "action" and kind != "mapping" and not (kind == "input" and is_new_input)


def _output(then: PlannedStep, step: PlannedStep, output: Any) -> tuple[Any, bool]:
    """A recorded output as this step would give it, and whether all of it is known."""
    if then.hidden:
        return Placeholder(DISCARDED), False
    if then.settings.raw_response == step.settings.raw_response:
        return output, True
    if step.settings.raw_response:
        return logic.as_raw_response(output), False
    return output.get("body") if isinstance(output, dict) else output, True
