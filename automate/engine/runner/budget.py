"""The memory that large responses and files may take, from when a call reads them until its result is committed."""

import threading
from collections import Counter
from dataclasses import dataclass, field

from automate.core.limits import MEGABYTE

WORKFLOW_BYTES = 128 * MEGABYTE
RUNNER_BYTES = 256 * MEGABYTE


@dataclass(eq=False)
class Share:
    """One call's part of the budget."""

    workflow_id: int | None
    held: int = 0
    wanted: int = 0
    granted: threading.Event = field(default_factory=threading.Event)


class Budget:
    """The oldest share of a workflow may pass that workflow's limit, and the oldest of all may pass both.

    So calls that each hold a part and want more cannot block each other, and a large one gets its turn.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._shares: dict[Share, None] = {}
        self._oldest: dict[int | None, Share] = {}
        self._held: Counter[int | None] = Counter()

    def ask(self, share: Share, size: int, insist: bool = False) -> bool:
        """Whether it has them at once. If not, wait for `share.granted`."""
        with self._lock:
            self._shares[share] = None
            self._oldest.setdefault(share.workflow_id, share)
            share.wanted = size
            share.granted.clear()
            if insist or self._fits(share):
                self._grant(share)
            return share.granted.is_set()

    def release(self, shares: list[Share]) -> None:
        with self._lock:
            for share in shares:
                del self._shares[share]
                self._held -= Counter({share.workflow_id: share.held})
            self._oldest = {share.workflow_id: share for share in reversed(self._shares)}
            for share in self._shares:
                if share.wanted and self._fits(share):
                    self._grant(share)

    def _fits(self, share: Share) -> bool:
        workflow = share.workflow_id
        in_workflow = self._oldest[workflow] is share or self._held[workflow] + share.wanted <= WORKFLOW_BYTES
        return in_workflow and (next(iter(self._shares)) is share or self._held.total() + share.wanted <= RUNNER_BYTES)

    def _grant(self, share: Share) -> None:
        self._held[share.workflow_id] += share.wanted
        share.held, share.wanted = share.held + share.wanted, 0
        share.granted.set()
