"""A list that moves to disk when it grows, so that a backlog need not fit in memory."""

import os
import pickle
from tempfile import SpooledTemporaryFile
from typing import Generic, TypeVar
from weakref import finalize

from django.conf import settings

Item = TypeVar("Item")

MEMORY_BYTES = 1024 * 1024


class Spool(Generic[Item]):
    def __init__(self) -> None:
        # Not in the system's folder for such files, which is often in memory itself.
        self._file = SpooledTemporaryFile(MEMORY_BYTES, dir=str(settings.DATA_DIR))  # noqa: SIM115
        finalize(self, self._file.close)

    def add(self, item: Item) -> int:
        """Gives its place."""
        place = self._file.seek(0, os.SEEK_END)
        pickle.dump(item, self._file)
        return place

    def __getitem__(self, place: int) -> Item:
        self._file.seek(place)
        return pickle.load(self._file)
