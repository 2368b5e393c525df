"""Which due runs a runner takes next: a few from each workflow that has room, longest due first."""

from collections.abc import Mapping
from time import time
from uuid import UUID

from automate.engine.db import sql
from automate.engine.runner.lanes import LANE_BYTES, Lane

LOOK_AHEAD_SECONDS = 2
MAX_RUNS_PER_ROUND = 512
MAX_BYTES_PER_ROUND = LANE_BYTES // 2
NEVER = float("inf")

Offer = tuple[sql.DueWorkflow, int, int]


class Claims:
    def __init__(self, lease_id: UUID, lanes: Mapping[int | None, Lane]) -> None:
        self.next_due_at = NEVER
        self._lease_id = lease_id
        self._lanes = lanes
        self._worth_looking = True
        self._turns: dict[int, float] = {}

    def look_again(self) -> None:
        self._worth_looking = True

    def expect(self, due_at: float) -> None:
        self.next_due_at = min(self.next_due_at, due_at)

    def pause(self) -> list[Offer]:
        self.next_due_at = NEVER
        return []

    def find_due(self, free_threads: int) -> list[Offer]:
        """Each workflow with due runs, and how many runs and bytes its lane can take."""
        now = time()
        if not self._worth_looking and now < self.next_due_at:
            return []
        workflows = sql.due_workflows(now + LOOK_AHEAD_SECONDS)
        due = [workflow for workflow in workflows if workflow.due_at <= now]
        self.next_due_at = workflows[len(due)].due_at if len(due) < len(workflows) else NEVER
        self._worth_looking = bool(due)
        # Those that had a turn most recently go last, so that old backlogs cannot fill every round.
        self._turns = {workflow.id: self._turns.get(workflow.id, 0) for workflow in due}
        offers = []
        for workflow in sorted(due, key=lambda workflow: self._turns[workflow.id]):
            lane = self._lanes.get(workflow.id) or Lane()
            if (room := lane.room(free_threads)) > 0:
                offers.append((workflow, room, min(LANE_BYTES - lane.bytes, MAX_BYTES_PER_ROUND)))
        return offers

    def take(self, offers: list[Offer]) -> list[sql.Claimed]:
        taken: list[sql.Claimed] = []
        size = 0
        for workflow, room, most_bytes in offers:
            if len(taken) >= MAX_RUNS_PER_ROUND or size >= MAX_BYTES_PER_ROUND:
                break
            if workflow.concurrency:
                room = min(room, sql.free_slots(workflow.id, workflow.concurrency))
            if room > 0:
                self._turns[workflow.id] = now = time()
                taken += (runs := sql.claim(self._lease_id, workflow.id, room, most_bytes, now))
                size += sum(run.event_bytes + (run.ledger_bytes or 0) for run in runs)
        return taken
