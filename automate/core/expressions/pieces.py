"""Text under construction, in which what the author wrote is kept apart from inserted data."""

from typing import Any

from automate.core.expressions.context import check_list_size, check_text_size
from automate.core.expressions.files import refuse_file
from automate.core.expressions.lookup import present
from automate.core.values import Placeholder, as_text
from connectors.sdk.values import CONTAINERS

AUTHORED: Any = object()


class Encoded(str):
    """Text that a filter has already made safe for one kind of place: "html", "url" or "json"."""

    place: str


def encoded(text: str, place: str) -> Encoded:
    result = Encoded(text)
    result.place = place
    return result


def is_encoded(value: Any, place: Any) -> bool:
    return type(value) is Encoded and value.place == place


class Captured(str):
    """What {% capture %} keeps: plain text to a filter, but its pieces again when it is inserted."""

    pieces: "Pieces"


class Pieces(list[tuple[str, Any]]):
    """Each piece is a text and the value that it spells, or AUTHORED."""

    size = 0
    has_placeholder = False

    def write(self, text: str, value: Any = AUTHORED) -> None:
        self.size += len(text)
        check_text_size(self.size)
        self.append((text, value))

    def place(self, value: Any, raw: bool) -> None:
        if type(value) is Captured and not raw:
            self.size += len(value)
            check_text_size(self.size)
            check_list_size(len(self) + len(value.pieces))
            self.extend(value.pieces)
            return
        if type(value) is Placeholder:
            self.has_placeholder = True
        if isinstance(value, CONTAINERS):
            refuse_file(value)
        self.write(as_text(present(value)), AUTHORED if raw else value)

    def text(self) -> str:
        return "".join([text for text, _ in self])

    def capture(self) -> str:
        if self.has_placeholder:
            return Placeholder(self.text())
        captured = Captured(self.text())
        captured.pieces = self
        return captured
