"""One run in memory: the only code that executes a step, whether live, simulated, tested or replayed.

It does no I/O. Its owner takes `changed` to the ledger, makes the `calls`, and reports back.
"""

import logging
from collections import deque
from time import time
from typing import Any

from automate.core.discarding import DISCARDED, Root, reads_any
from automate.core.errors import ExpressionError, InvalidInput
from automate.core.expressions import Placeholder, Scope
from automate.core.graph import NO, YES
from automate.core.progress import Progress, Skip, did_not_pass, failure_of
from automate.engine import files, logic, retrying
from automate.engine.entries import ENDED, Entry
from automate.engine.loops import TOO_MUCH_OUTPUT, Loop
from automate.engine.plan import Plan, PlannedStep, Resolver
from automate.engine.scopes import Start, add_error, opening_scope, with_own_link
from automate.models import SavedFile
from automate.models.runs import NEEDS_APPROVAL, WHOLE_STEP
from connectors.sdk import StepError

log = logging.getLogger(__name__)


class Execution:
    heard_until = float("inf")  # Signals sent before this time have all been passed on.

    def __init__(self, start: Start, plan: Plan, public_url: str) -> None:
        self.id = start.id
        self.start = start
        self.plan = plan
        self.scope = opening_scope(start, plan, public_url)
        self.changed: dict[Entry, None] = {}
        self.new_files: list[SavedFile] = []
        self.calls: list[Entry] = []
        self.sleeping: list[Entry] = []
        self.failures: list[dict[str, Any]] = []
        self.cancelled = False
        self.timer_at: float | None = None
        self._public_url = public_url
        self._simulated = start.mode == "simulate"
        self._sampled: set[Root] = set()
        if self._simulated:
            self._sampled.update(map(tuple, (start.context or {}).get("sampled", ())))
            self.scope.sampled = self._sampled
        self._progress = Progress(plan.graph)
        self._due: deque[Entry] = deque()
        self._open: dict[Entry, None] = {}
        self._skipped: set[str] = set()
        self._recorded = {(row.key, row.item): Entry.from_ledger(row, plan.steps[row.key]) for row in start.entries}
        start.entries = []
        self._now = time()

    @property
    def can_advance(self) -> bool:
        return bool(self._progress.ready or self._due) and not self.cancelled

    @property
    def status(self) -> str:
        if self.can_advance or self._open:
            return "running"
        if self.cancelled:
            return "cancelled"
        if self.sleeping:
            return "waiting"
        if self.failures:
            return "failed"
        return "filtered" if self._skipped and self._skipped.issuperset(self.plan.graph.leaves) else "succeeded"

    @property
    def wake_at(self) -> float | None:
        return min((entry.wake_at for entry in self.sleeping if entry.wake_at), default=None)

    def advance(self, until: float = float("inf")) -> None:
        """Do all that needs no call and no waiting, or as much of it as fits before `until`."""
        ready, due, steps = self._progress.ready, self._due, self.plan.steps
        self._now = time()
        while not self.cancelled:
            if ready:
                key, skip = ready.popleft()
                self._reach(steps[key], skip)
            elif due:
                self._take_up(due.popleft())
            else:
                return
            if self._now > until:
                return

    def wake(self, now: float) -> None:
        self._due.extend(entry for entry in self.sleeping if entry.wake_at and entry.wake_at <= now)
        self.sleeping = [entry for entry in self.sleeping if not entry.wake_at or entry.wake_at > now]

    def begin_call(self, entry: Entry, now: float) -> None:
        entry.status, entry.wake_at = "running", None
        entry.attempts += 1
        entry.started_at = entry.started_at or now
        self.changed[entry] = None

    def end_call(self, entry: Entry, output: Any, failure: StepError | None, timing: retrying.Timing) -> None:
        del self._open[entry]
        if failure is None:
            entry.output = output
            self._end(entry, "succeeded")
        elif error := retrying.after_failure(entry, failure, timing, time()):
            self._end(entry, "failed", error)
        elif self.cancelled:
            self._abandon(entry)
        else:
            self._sleep(entry)

    def resume(self, key: str, output: Any) -> None:
        """End a waiting delay now, or answer a waiting approval."""
        asleep = (entry for entry in (*self.sleeping, *self._due) if entry.step.key == key)
        entry = next(asleep, None) or self._recorded.get((key, WHOLE_STEP))
        if entry and entry.step.type == "delay" and entry.status == "waiting":
            entry.output = output or logic.delay_output(entry.input, time())
            entry.wake_at = time()
            self.changed[entry] = None
            self.wake(entry.wake_at)

    def cancel(self, in_flight: set[Entry]) -> None:
        """Stop here. Calls that have left are still recorded when they come back."""
        self.cancelled = True
        for entry in self._recorded.values():
            if entry.status == "running" and (entry.item != WHOLE_STEP or not entry.step.resolve_items):
                self._end(entry, "failed", retrying.INTERRUPTED)
        for entry in [*self._recorded.values(), *self._open, *self.sleeping, *self._due]:
            for unfinished in (entry, entry.loop and entry.loop.entry):
                if unfinished and unfinished.status not in ENDED and unfinished not in in_flight:
                    self._abandon(unfinished)
        self._open = {entry: None for entry in self._open if entry in in_flight}
        self.calls, self.sleeping = [], []

    def save_file(self, name: str, content_type: str, content: bytes, hidden: bool) -> dict[str, Any]:
        file = files.new_file(self.id, name, content_type, content, hidden)
        self.new_files.append(file)
        return files.file_value(file, name)

    def _reach(self, step: PlannedStep, skip: Skip | None) -> None:
        # Going on after a wait or a crash replays the graph over the recorded entries.
        entry = self._recorded.pop((step.key, WHOLE_STEP), None) or Entry(step)
        if not skip:
            self._take_up(entry)
            return
        # On a newer version, a step that has already run can come to lie behind a filter or a failure.
        if entry.status not in ENDED:
            entry.status, entry.reason = "skipped", skip.reason
            self.changed[entry] = None
        self._skipped.add(step.key)
        self._progress.end(step.key, skip)

    def _take_up(self, entry: Entry) -> None:
        if entry.status in ENDED:
            self._lead_on(entry)
            return
        try:
            self._execute(entry)
        except StepError as error:
            self._end(entry, "failed", retrying.describe(error))
        except InvalidInput as error:
            kind = "mapping" if isinstance(error, ExpressionError) else "input"
            self._end(entry, "failed", {"kind": kind, "message": str(error)})
        except Exception as error:
            log.error("Step %s of run %s broke.", entry.step.key, self.id, exc_info=not entry.step.hidden)
            self._end(entry, "failed", {"kind": "internal", "message": repr(error)})

    def _execute(self, entry: Entry) -> None:
        step = entry.step
        if step.resolve_items and not entry.loop:
            self._open_loop(entry, step.resolve_items)
        elif entry.status == "queued":
            self._begin(entry, step)
        elif entry.status == "running":
            if retrying.after_crash(entry, self._now):
                self._call(entry)
            else:
                self._end(entry, "failed", retrying.INTERRUPTED)
        elif entry.wake_at is None or entry.wake_at > time():
            self.sleeping.append(entry)
        elif entry.reason == NEEDS_APPROVAL and not entry.output and entry.wake_at > self.heard_until:
            self.sleeping.append(entry)  # An answer that was given in time may not have been heard yet.
        elif step.type == "delay":
            entry.output, entry.reason = entry.output or logic.delay_output(entry.input, time()), ""
            self._end(entry, "succeeded")
        else:
            self._call(entry)

    def _scope_of(self, entry: Entry) -> Scope:
        step, scope = entry.step, self.scope
        if step.key in self.plan.links:
            scope = with_own_link(scope, self.start, self._public_url, self.plan.links[step.key])
        if entry.loop:
            scope = scope.child(item=entry.loop.items[entry.item], index=entry.item)
            if self._sampled and reads_any(step.definition.for_each, self._sampled):
                scope.sampled = {*self._sampled, ("item",)}
        return scope

    def _begin(self, entry: Entry, step: PlannedStep) -> None:
        scope = self._scope_of(entry)
        entry.started_at = self._now
        entry.attempts += 1
        resolved = entry.input = step.resolve(scope)
        if step.resolve_shown:
            entry.shown_input = step.resolve_shown(scope)
        if step.type == "transform":
            entry.output = resolved.get("fields")
            self._end(entry, "succeeded")
        elif step.type == "filter":
            entry.input, entry.output = logic.filter_input(step.definition.config, resolved), resolved
            if resolved["passed"] or step.has_no_branch:
                self._end(entry, "succeeded")
            else:
                entry.reason = did_not_pass(step.key)
                self._end(entry, "skipped")
        elif step.type == "delay":
            entry.wake_at = logic.delay_end(resolved, self._now, self.plan.timezone)
            if self._simulated:
                self._stand_in(entry, logic.delay_output(resolved, self._now, simulated=True))
            else:
                entry.reason = NEEDS_APPROVAL if logic.is_approval(resolved) else ""
                self._sleep(entry)
        elif self._simulated:
            self._stand_in(entry, logic.declared_sample(step))
        else:
            entry.attempts -= 1  # It counts once the call is about to leave.
            self._call(entry)

    def _stand_in(self, entry: Entry, declared: Any) -> None:
        entry.output = logic.stand_in(entry, (self.start.context or {}).get("samples", {}), declared)
        self._end(entry, "simulated")

    def _open_loop(self, entry: Entry, resolve_items: Resolver) -> None:
        # The recorded list is kept, so an index means the same item after a crash or a retry.
        is_recorded = entry.input not in (None, DISCARDED)
        items = entry.input["for_each"] if is_recorded else resolve_items(self._scope_of(entry))
        loop = Loop(entry, [items] if isinstance(items, Placeholder) else items)
        if entry.status == "queued":
            entry.input, entry.shown_input = {"for_each": loop.items}, DISCARDED
            self.begin_call(entry, self._now)
        for _ in range(entry.step.definition.parallel or 1):
            self._next_item(loop)
        if not loop.items:
            self._end_loop(loop)

    def _next_item(self, loop: Loop) -> None:
        if (index := loop.next_index()) is not None:
            item = self._recorded.pop((loop.entry.step.key, index), None) or Entry(loop.entry.step)
            item.item, item.loop = index, loop
            self._due.append(item)

    def _end_loop(self, loop: Loop) -> None:
        error = loop.summarise()
        simulated = self._simulated and loop.entry.step.type == "action"
        self._end(loop.entry, "failed" if error else "simulated" if simulated else "succeeded", error)

    def _call(self, entry: Entry) -> None:
        self._open[entry] = None
        self.calls.append(entry)

    def _sleep(self, entry: Entry) -> None:
        entry.status = "waiting"
        self.changed[entry] = None
        self.sleeping.append(entry)

    def _abandon(self, entry: Entry) -> None:
        entry.status, entry.wake_at, entry.finished_at = "cancelled", None, time()
        entry.progress = None
        self.changed[entry] = None

    def _end(self, entry: Entry, status: str, error: dict[str, Any] | None = None) -> None:
        step = entry.step
        if step.save_to_file and entry.file is None and not error:
            try:
                entry.file = self.save_file(*files.output_as_file(step.save_to_file, entry.output), step.hidden)
            except StepError as too_large:
                status, error = "failed", retrying.describe(too_large)
        # Encoded now, so that large data uses up the run's turn, and one commit never holds much of it.
        entry.encoded = entry.encode()
        if entry.loop and not error and not entry.loop.has_room_for(entry.encoded[1]):
            status, error, entry.output, entry.encoded = "failed", TOO_MUCH_OUTPUT, None, None
        entry.status, entry.error, entry.wake_at, entry.progress = status, error, None, None
        entry.finished_at = self._now = time()
        self.changed[entry] = None
        if not self.cancelled:
            self._lead_on(entry)

    def _lead_on(self, entry: Entry) -> None:
        if loop := entry.loop:
            loop.end_item(entry)
            self._next_item(loop)
            if loop.is_done:
                self._end_loop(loop)
            return
        step, scope = entry.step, self.scope
        scope["steps"][step.key] = scope[step.alias] = entry.output
        if step.save_to_file:
            scope["files"][step.save_to_file] = entry.file
        outcome: str | Skip = YES
        if entry.error:
            add_error(scope, step.key, entry.error)
            if not step.settings.continue_on_error:
                outcome = failure_of(step.key)
                self.failures.append(entry.summarise(entry.error))
        elif step.type == "filter":
            outcome = YES if entry.output["passed"] else NO
            if entry.status == "skipped":
                self._skipped.add(step.key)
        elif entry.status == "simulated":
            self._sampled |= {("steps", step.key), (step.alias,)}
            scope["steps"][step.key] = scope[step.alias] = logic.as_read_later(step, entry.output)
        self._progress.end(step.key, outcome)
