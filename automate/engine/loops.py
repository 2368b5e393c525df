"""The bookkeeping of a `for_each` step."""

from typing import Any

from automate.core.errors import InvalidInput
from automate.core.expressions import as_text
from automate.core.limits import MAX_LOOP_ITEMS, MAX_LOOP_OUTPUT_BYTES, MEGABYTE
from automate.engine.entries import Entry

TOO_MUCH_OUTPUT = {
    "kind": "input",
    "message": f"The loop's results passed {MAX_LOOP_OUTPUT_BYTES // MEGABYTE} MB in all, so this one was not kept.",
}


class Loop:
    def __init__(self, entry: Entry, items: Any) -> None:
        if not isinstance(items, list):
            raise InvalidInput(f"for_each needs a list, but got {as_text(items)[:80] or 'nothing'}.")
        if len(items) > MAX_LOOP_ITEMS:
            raise InvalidInput(f"for_each got {len(items):,} items. A loop takes at most {MAX_LOOP_ITEMS:,}.")
        self.entry = entry
        self.items = items
        self._indexes = iter(range(len(items)))
        self._output_size = 0
        self._ended: dict[int, Entry] = {}

    def next_index(self) -> int | None:
        return next(self._indexes, None)

    def has_room_for(self, output: str) -> bool:
        self._output_size += len(output)
        return self._output_size <= MAX_LOOP_OUTPUT_BYTES

    def end_item(self, item: Entry) -> None:
        self._ended[item.item] = item

    @property
    def is_done(self) -> bool:
        return len(self._ended) == len(self.items)

    def summarise(self) -> dict[str, Any] | None:
        """Give the step its items' results, and return its error if any of them failed."""
        ended = [self._ended[index] for index in range(len(self.items))]
        self.entry.output = [item.output for item in ended]
        if self.entry.step.save_to_file:
            self.entry.file = [item.file for item in ended]
        failed = [(item.item, item.error) for item in ended if item.error]
        if not failed:
            return None
        index, error = failed[0]
        count = f"{len(failed):,} of {len(ended):,} items failed."
        return error | {"message": f"{count} The first, at index {index}: {error['message']}"}
