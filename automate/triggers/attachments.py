"""Files that come with an event. Each is stored with the event, and kept while anything names it."""

from collections.abc import Iterable
from typing import Any

from automate.engine.host import files
from automate.models import SavedFile


class Attachments:
    def __init__(self, run_id: int | None = None, hidden: bool = False) -> None:
        self._run_id, self._hidden = run_id, hidden
        self._files: dict[str, SavedFile] = {}

    def save_file(self, name: str, content_type: str, content: bytes) -> dict[str, Any]:
        file = files.new_file(self._run_id, name, content_type, content, self._hidden)
        self._files[file.id.hex] = file
        return files.file_value(file, name if self._hidden else None)

    def named_in(self, payload: str) -> list[SavedFile]:
        if not self._files:
            return []
        return [self._files[file_id] for file_id in files.FILE_ID.findall(payload) if file_id in self._files]


def store(new_files: Iterable[SavedFile]) -> None:
    for file in {file.id: file for file in new_files}.values():
        file.save(force_insert=True)
