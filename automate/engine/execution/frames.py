"""A frame is one pass through a graph. The run is the first, and a loop opens one for each item."""

from collections import deque
from typing import Any

from automate.core.errors import InvalidInput
from automate.core.expressions import Scope, as_text
from automate.core.limits import MAX_LOOP_ITEMS, MAX_LOOP_OUTPUT_BYTES, MEGABYTE
from automate.core.paths import inside
from automate.core.progress import Progress
from automate.core.scope import for_item
from automate.engine.execution.entries import Entry
from automate.engine.execution.plan import Body
from automate.engine.execution.shortening import bound_input
from connectors.sdk.errors import gravest

TOO_MUCH_OUTPUT = {
    "kind": "input",
    "message": f"The loop's results passed {MAX_LOOP_OUTPUT_BYTES // MEGABYTE} MB in all, so this one was not kept.",
}


class Frame(Progress):
    def __init__(
        self, body: Body, scope: Scope, ready: deque[Any], path: str = "", loop: "Loop | None" = None, index: int = 0
    ) -> None:
        super().__init__(body.graph, ready)
        self.steps, self.scope, self.path, self.loop, self.index = body.steps, scope, path, loop, index


class Loop:
    """The passes of one entry, and their results."""

    def __init__(self, entry: Entry, body: Body, scope: Scope, items: Any) -> None:
        if not isinstance(items, list):
            raise InvalidInput(f"for_each needs a list, but got {as_text(items)[:80] or 'nothing'}.")
        if len(items) > MAX_LOOP_ITEMS:
            raise InvalidInput(f"for_each got {len(items):,} items. A loop takes at most {MAX_LOOP_ITEMS:,}.")
        self.entry, self.items = entry, items
        self._body, self._scope = body, scope
        self._indexes = iter(range(len(items)))
        self._output_size = 0
        self._ended: dict[int, Entry] = {}

    def open_pass(self, ready: deque[Any]) -> None:
        if (index := next(self._indexes, None)) is not None:
            scope = for_item(self._scope, self.items[index], index)
            Frame(self._body, scope, ready, inside(self.entry.path, index), self, index)

    def has_room_for(self, output: str) -> bool:
        self._output_size += len(output)
        return self._output_size <= MAX_LOOP_OUTPUT_BYTES

    def end_pass(self, index: int, last: Entry) -> None:
        self._ended[index] = last
        # One that was read from the ledger is not encoded, and stays as it is.
        if encoded := last.encode() if last.error is TOO_MUCH_OUTPUT else last.encoded:
            bound_input(last, index, encoded)

    @property
    def is_done(self) -> bool:
        return len(self._ended) == len(self.items)

    def conclude(self) -> tuple[str, dict[str, Any] | None]:
        """Give the entry its passes' results. Returns its status and its error."""
        ended = [self._ended[index] for index in range(len(self.items))]
        self.entry.output = [each.output for each in ended]
        if self.entry.step.save_to_file:
            self.entry.file = [each.file for each in ended]
        if not (failed := [(index, each.error) for index, each in enumerate(ended) if each.error]):
            return "simulated" if any(each.status == "simulated" for each in ended) else "succeeded", None
        self.entry.effect = gravest(*(each.effect for each in ended))
        # An interrupted item speaks for the loop, since nothing may go on before a person has checked it.
        index, error = next((each for each in failed if each[1]["kind"] == "interrupted"), failed[0])
        count, which = f"{len(failed):,} of {len(ended):,}", "The first" if index == failed[0][0] else "One"
        return "failed", error | {"message": f"{count} items failed. {which}, at index {index}: {error['message']}"}
