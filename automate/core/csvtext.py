"""CSV as spreadsheets save it, and CSV that they open as text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from automate.core.errors import InvalidInput
from automate.core.limits import MAX_FILE_BYTES, MEGABYTE
from automate.core.values import as_number, as_text

SEPARATORS = "\t;,|"
SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\r?\n', re.IGNORECASE)
FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
SAMPLE_ROWS = 50
SAMPLE_CHARACTERS = 100_000

# The default refuses a cell over 128 kB.
csv.field_size_limit(MAX_FILE_BYTES)

Row = tuple[int, list[str]]


def write_row(cells: Iterable[Any], separator: str = ",") -> str:
    line = io.StringIO()
    csv.writer(line, delimiter=separator).writerow(map(_inert, cells))
    return line.getvalue()


def read_records(
    text: str,
    separator: str | None = None,
    header: bool | int = True,
    pace: Callable[[Iterable[Row]], Iterable[Row]] = iter,
) -> list[Any]:
    """`header` is True to find the header, its row number, or False for lists of cells. `pace` sees each row pass."""
    text = text.removeprefix("\ufeff")
    if declared := SEPARATOR_LINE.match(text):
        text, separator = text[declared.end() :], separator or declared[1]
    separator = separator or max(SEPARATORS, key=lambda candidate: _fit(text, candidate))
    try:
        rows = list(pace(_rows(text, separator, strict=True)))
    except csv.Error as error:
        raise InvalidInput(f"Not valid CSV, as a quote is misplaced or not closed: {error}.") from None
    if header is False or not rows:
        return [cells for _, cells in rows]
    first = _header_number(rows) if header is True else header
    if not (rows := [row for row in rows if row[0] >= first]):
        raise InvalidInput(f"The CSV has no row {first} to be its header.")
    names = [name.strip() for name in rows[0][1]]
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise InvalidInput(f"Two columns of the CSV are named '{repeated[0]}'. Rename one, or give header: false.")
    return _records(names, rows[1:], pace)


def _inert(cell: Any) -> str:
    text = as_text(cell)
    return f"'{text}" if FORMULA.match(text) and (text[0] != "-" or as_number(text) is None) else text


def _rows(text: str, separator: str, strict: bool) -> Iterator[Row]:
    """The rows that hold anything, numbered as a spreadsheet shows them."""
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ", strict=strict)
    return ((number, cells) for number, cells in enumerate(reader, 1) if "".join(cells).strip())


def _fit(text: str, separator: str) -> tuple[int, int]:
    """How many rows a separator cuts into the same number of cells, and that number."""
    rows = islice(_rows(text[:SAMPLE_CHARACTERS], separator, strict=False), SAMPLE_ROWS)
    widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _header_number(rows: list[Row]) -> int:
    """A title is a row with only its first cell filled, above a row of several names."""
    for number, cells in rows[:SAMPLE_ROWS]:
        if any(cell.strip() for cell in cells[1:]):
            return number
    return rows[0][0]


def _records(names: list[str], rows: list[Row], pace: Callable[[Iterable[Row]], Iterable[Row]]) -> list[Any]:
    used = {index for _, cells in pace(rows) for index, cell in enumerate(cells) if cell.strip()}
    columns = {name or f"column{index + 1}": index for index, name in enumerate(names) if name or index in used}
    if sum(len(name) + 5 for name in columns) * len(rows) > MAX_FILE_BYTES:
        raise InvalidInput(f"As records, the CSV is larger than the limit of {MAX_FILE_BYTES // MEGABYTE} MB.")
    records = []
    for number, cells in pace(rows):
        if "".join(cells[len(names) :]).strip():
            raise InvalidInput(
                f"Row {number} of the CSV has {len(cells)} cells, but its header has {len(names)}. "
                "Quote cells that hold the separator, or give separator: or header: (a row number)."
            )
        records.append({name: cells[index] if index < len(cells) else "" for name, index in columns.items()})
    return records
