"""The loop that advances many runs at once: evaluate, commit, and only then call."""

import heapq
from collections import defaultdict
from contextlib import suppress
from functools import lru_cache
from queue import Empty, SimpleQueue
from time import monotonic, time
from uuid import uuid4

from automate.core import jsontext
from automate.engine import bell, catalog, commits, leases, sql
from automate.engine.admission import admit
from automate.engine.calls import Call
from automate.engine.claims import Claims
from automate.engine.commits import Changes
from automate.engine.execution import Execution
from automate.engine.lanes import Lane
from automate.engine.plan import Plan
from automate.engine.pool import Pool
from automate.engine.scopes import Start
from automate.engine.storage import Storage
from automate.models import Installation, Lease, Signal, Version
from automate.models.transactions import writing
from connectors.sdk import AddressPolicy, StepError

TICK_SECONDS = 1.0
ROUND_SECONDS = 0.2
SHRINK_EVERY_TICKS = 30
# Past its deadline by this much, a call is stuck where no socket timeout reaches, such as in DNS.
OVERDUE_SECONDS = 2
# Loading a long loop again would cost more than keeping it through a short wait.
HOLD_LOOP_SECONDS = 10


class Runner:
    """Use as a context manager, which holds its lease. A foreground runner has one run and claims no other."""

    def __init__(self, foreground: bool = False) -> None:
        self.lease_id = uuid4()
        self.executions: dict[int, Execution] = {}
        self._foreground = foreground
        self._stopping = False
        self._inbox: SimpleQueue[Call | None] = SimpleQueue()
        self._pool = Pool(self._inbox)
        self._lanes: defaultdict[int | None, Lane] = defaultdict(Lane)
        self._claims = Claims(self.lease_id, self._lanes)
        self._recovery = leases.Recovery(self.lease_id)
        self._renewed_at = self._heard_until = 0.0
        self._in_flight: set[Call] = set()
        self._touched: dict[Execution, None] = {}
        self._timers: list[tuple[float, int]] = []
        self._heard_signals: list[int] = []
        self._ticks, self._next_tick = 0, 0.0
        self._plan = lru_cache(maxsize=2000)(_compile)
        self._imported: dict[str, str] = {}
        self._policy = lru_cache(maxsize=1)(AddressPolicy)

    def __enter__(self) -> "Runner":
        self._listener = bell.Listener(self.lease_id, lambda: self._inbox.put(None))
        self._storage = Storage()
        leases.take(self.lease_id, self._foreground)
        self._installation = Installation.current()
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.close()
        self._storage.close()
        try:
            for lease in Lease.objects.filter(pk=self.lease_id):
                leases.end(lease)
        finally:
            self._listener.close()

    def run(self) -> None:
        """Work until stopped, then until the calls in flight are back. Raises LeaseLost if taken for dead."""
        while not self._stopping or self._in_flight or self._touched:
            self.round()

    def stop(self) -> None:
        """Safe to call from a signal handler or another thread."""
        self._stopping = True
        self._inbox.put(None)

    def adopt(self, start: Start) -> None:
        execution = Execution(start, self._plan(start.version_id), self._installation.public_url)
        execution.heard_until = self._heard_until
        self.executions[start.id] = execution
        lane = self._lanes[start.workflow_id]
        lane.runs += 1
        lane.event_bytes += start.event_bytes
        lane.ready[execution] = None

    def round(self) -> None:
        self._collect()
        self._wake_sleepers()
        if monotonic() >= self._next_tick:
            self._tick()
        calls = [] if self._stopping else self._begin(self._advance())
        self._commit(calls)
        for call in calls:
            if call.execution.cancelled or self.executions.get(call.execution.id) is not call.execution:
                self._free_thread(call)
            else:
                call.leave_by = self._renewed_at + leases.SURELY_HELD_SECONDS
                self._in_flight.add(call)
                self._pool.submit(call)

    def _collect(self) -> None:
        """Wait for something to do, and take in the calls that came back."""
        with suppress(Empty):
            call = self._inbox.get(timeout=self._idle_seconds())
            while True:
                if call is None:
                    self._claims.look_again()
                else:
                    self._free_thread(call)
                    self._end_call(call)
                call = self._inbox.get_nowait()

    def _idle_seconds(self) -> float:
        if self._touched or (not self._stopping and any(lane.ready for lane in self._lanes.values())):
            return 0
        wake_at = min(self._claims.next_due_at, self._timers[0][0] if self._timers else float("inf"))
        return max(0, min(self._next_tick - monotonic(), wake_at - time()))

    def _free_thread(self, call: Call) -> None:
        self._pool.release()
        self._lanes[call.execution.start.workflow_id].threads -= 1

    def _end_call(self, call: Call) -> None:
        execution = call.execution
        if call in self._in_flight:
            self._in_flight.remove(call)
            if self.executions.get(execution.id) is execution:
                execution.new_files += call.new_files
                self._report(call)

    def _report(self, call: Call) -> None:
        call.entry.file, call.entry.progress = call.file, call.progress
        call.execution.end_call(call.entry, call.output, call.failure, call.timing)
        self._stir(call.execution)

    def _stir(self, execution: Execution) -> None:
        self._touched[execution] = None
        if execution.can_advance:
            self._lanes[execution.start.workflow_id].ready[execution] = None

    def _wake_sleepers(self) -> None:
        now = time()
        while self._timers and self._timers[0][0] <= now:
            if execution := self.executions.get(heapq.heappop(self._timers)[1]):
                execution.timer_at, execution.heard_until = None, self._heard_until
                execution.wake(now)
                self._stir(execution)

    def _tick(self) -> None:
        self._next_tick = monotonic() + TICK_SECONDS
        self._ticks += 1
        self._claims.look_again()
        for call in [call for call in self._in_flight if call.deadline + OVERDUE_SECONDS < monotonic()]:
            call.failure = StepError("timeout", "The step did not finish within its timeout.")
            self._end_call(call)
        if self._ticks % SHRINK_EVERY_TICKS == 0:
            self._pool.shrink()
        commits.until_it_lands(lambda _: self._look_around())

    def _look_around(self) -> None:
        self._installation = Installation.current()
        if (imported := catalog.imported.refresh()) != self._imported:
            self._imported = imported
            self._plan.cache_clear()
        if not self._foreground:
            self._recovery.look()

    def _advance(self) -> list[Call]:
        """Give each lane a turn. Returns the calls for which there are threads."""
        calls: list[Call] = []
        until = time() + ROUND_SECONDS
        policy = self._policy(tuple(self._installation.allowed_private_targets))
        for workflow_id, lane in list(self._lanes.items()):
            if lane.ready and time() < until:
                lane.take_turn(self._touched)
                self._lanes[workflow_id] = self._lanes.pop(workflow_id)  # To the back of the queue.
            for _ in range(min(len(lane.calls), lane.threads_allowed(self._pool.free - len(calls)))):
                calls.append(Call(*lane.calls.popleft(), self._storage, policy))
            if not lane.runs and not lane.threads:
                del self._lanes[workflow_id]
        return calls

    def _begin(self, calls: list[Call]) -> list[Call]:
        """Those that their connections let through, each with a thread set aside."""
        commits.until_it_lands(lambda _: admit(calls, may_jump_queue=self._foreground))
        begun, now = [], time()
        for call in calls:
            execution, lane = call.execution, self._lanes[call.execution.start.workflow_id]
            if call.failure:
                self._report(call)
            elif self._pool.reserve():
                execution.begin_call(call.entry, now)
                self._touched[execution] = None
                lane.threads += 1
                begun.append(call)
            else:
                lane.calls.append((execution, call.entry))
        return begun

    def _commit(self, calls: list[Call]) -> None:
        changes = self._gather_changes()
        claimed: list[Start] = []
        lost: set[int] = set()
        signals = []

        def commit(after_failure: bool) -> None:
            nonlocal claimed, signals
            claiming = not (self._foreground or self._stopping)
            due = self._claims.find_due(self._pool.free) if claiming else self._claims.pause()
            with writing():
                self._renewed_at = monotonic()
                if not sql.renew(self.lease_id, time()):
                    raise leases.LeaseLost
                lost.update(changes.write(checking=after_failure))
                if after_failure:
                    # A commit can land although it seemed to fail, and with it claims we never heard of.
                    leases.give_up_runs(self.lease_id, keeping=self.executions.keys())
                taken = self._claims.take(due)
                self._heard_until, signals = time(), sql.signals(self.lease_id)
            claimed = commits.with_entries(taken)
            for start in claimed:
                self._plan(start.version_id)

        commits.until_it_lands(commit)
        for run_id in lost & self.executions.keys():
            self._forget(self.executions[run_id])
        for start in claimed:
            self.adopt(start)
        for signal in signals:
            self._hear(*signal)

    def _gather_changes(self) -> Changes:
        now = time()
        changes = Changes(self.lease_id, now)
        changes.heard_signals, self._heard_signals = self._heard_signals, []
        touched, self._touched = self._touched, {}
        for execution in touched:
            status, wake_at = execution.status, execution.wake_at if execution.sleeping else None
            soon = wake_at and wake_at < now + HOLD_LOOP_SECONDS
            if status == "waiting" and soon and any(entry.loop for entry in execution.sleeping):
                status = "running"
            keep = status == "running" or (status == "waiting" and self._foreground)
            if execution.changed or not keep:
                changes.add(execution, status, keep)
            if not keep:
                self._forget(execution)
            if wake_at and keep:
                self._set_timer(execution, wake_at)
            elif wake_at:
                self._claims.expect(wake_at + 0.001)
        return changes

    def _set_timer(self, execution: Execution, wake_at: float) -> None:
        if execution.timer_at != wake_at:
            execution.timer_at = wake_at
            heapq.heappush(self._timers, (wake_at, execution.id))

    def _forget(self, execution: Execution) -> None:
        del self.executions[execution.id]
        lane = self._lanes[execution.start.workflow_id]
        lane.runs -= 1
        lane.event_bytes -= execution.start.event_bytes
        if execution.status == "running":
            lane.withdraw(execution)

    def _hear(self, signal_id: int, run_id: int, kind: str, key: str, output: str | None) -> None:
        if not (execution := self.executions.get(run_id)):
            return
        if kind == Signal.Kind.CANCEL:
            self._lanes[execution.start.workflow_id].withdraw(execution)
            execution.cancel({call.entry for call in self._in_flight if call.execution is execution})
        else:
            execution.resume(key, output and jsontext.loads(output))
        self._stir(execution)
        self._heard_signals.append(signal_id)


def _compile(version_id: int) -> Plan:
    catalog.imported.refresh()  # The version may be newer than our last look.
    return Plan(Version.objects.get(pk=version_id).definition)
