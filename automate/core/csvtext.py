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
from automate.core.values import as_text

SEPARATORS = "\t;,|"
SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\r?\n', re.IGNORECASE)
CODE_FENCE = re.compile(r"```\w*\r?\n(.*)```", re.DOTALL)
FORMULA_START = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
NEGATIVE_NUMBER = re.compile(r"-(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d{1,3})?\s*", re.ASCII)
# What has a sign in front, but nothing to work out.
FIGURE = re.compile(
    r"""[ ]*[+-](?:
        [+-]*  # A dash, for no value
        | [$€£¥₹]? [ ]? \.? \d [\d.,'’ \u00a0\u202f]*+  # An amount, and its exponent or unit
          (?:[eE][+-]?\d+ | [%$€£¥₹] | °[CF]? | (?<=\s)[^\W\d_]+)?
        | (?=.*[\d)][ ][\d(]) [\d ()./-]+  # A phone number. No formula has a space between two numbers.
    )""",
    re.VERBOSE,
)
SAMPLE_ROWS = 50
SAMPLE_CHARACTERS = 100_000

# The default refuses a cell over 128 kB.
csv.field_size_limit(MAX_FILE_BYTES)

Row = tuple[int, list[str]]
Pace = Callable[[Iterable[Row]], Iterable[Row]]


class UnclearLayout(InvalidInput):
    """The advice is for an expression's author. A page gives its own after `finding`."""

    def __init__(self, finding: str, advice: str) -> None:
        super().__init__(f"{finding} {advice}")
        self.finding = finding


def write_row(cells: Iterable[Any], separator: str = ",") -> str:
    line = io.StringIO()
    csv.writer(line, delimiter=separator).writerow(map(_guarded, cells))
    return line.getvalue()


def write_exactly(rows: Iterable[Iterable[Any]]) -> str:
    """Rows that read back as they were, with `unguarded`. Every cell is quoted, so no separator can split one."""
    lines = io.StringIO()
    csv.writer(lines, quoting=csv.QUOTE_ALL).writerows(map(_guarded, cells) for cells in rows)
    return lines.getvalue()


def unguarded(cell: str) -> str:
    """Without the apostrophe that kept a spreadsheet from running it. Some exports have one before a figure too."""
    if cell.startswith("'") and FORMULA_START.match(bare := cell.lstrip("'")) and not NEGATIVE_NUMBER.fullmatch(bare):
        return cell[1:]
    return cell


def read_records(
    text: str,
    separator: str | None = None,
    header: bool | int = True,
    pace: Pace = iter,
    trim: bool = True,
) -> list[Any]:
    """`header` is True to find the header, its row number, or False for lists of cells. `pace` sees each row pass."""
    text = text.removeprefix("\ufeff")
    if fenced := CODE_FENCE.fullmatch(text.strip()):
        text = fenced[1]
    if declared := SEPARATOR_LINE.match(text):
        text, separator = text[declared.end() :], separator or declared[1]
    separator = separator or max(SEPARATORS, key=lambda candidate: _fit(text, candidate))
    try:
        rows = list(pace(_rows(text, separator, strict=True, trim=trim)))
    except csv.Error as error:
        raise InvalidInput(f"Not valid CSV, as a quote is misplaced or not closed: {error}.") from None
    if header is False or not rows:
        return [cells for _, cells in rows]
    first = _header_number(rows) if header is True else header
    if not (rows := [row for row in rows if row[0] >= first]):
        raise InvalidInput(f"The CSV has no row {first} to be its header.")
    names = rows[0][1]
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise UnclearLayout(f"Two columns of the CSV are named '{repeated[0]}'.", "Rename one, or give header: false.")
    used = {index for _, cells in pace(rows) for index, cell in enumerate(cells) if cell}
    # A nameless first column is a row index. Any other may mean that this row only groups the real names.
    if header is True and any(not name and index in used for index, name in enumerate(names) if index):
        raise UnclearLayout(
            f"A column of the CSV has no name in row {first}.", f"Say which row is the header, such as header: {first}."
        )
    columns = {name or f"column{index + 1}": index for index, name in enumerate(names) if index in used}
    return _records(columns, len(names), rows[1:], pace)


def _guarded(cell: Any) -> str:
    """An apostrophe goes before what a spreadsheet could run, and before one that reading would take away."""
    text = as_text(cell)
    could_run = FORMULA_START.match(text) and not FIGURE.fullmatch(text.rstrip())
    return f"'{text}" if could_run or unguarded(text) != text else text


def _rows(text: str, separator: str, strict: bool, trim: bool = True) -> Iterator[Row]:
    """The rows that hold anything, numbered as a spreadsheet shows them."""
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ", strict=strict)
    filled = ((number, cells) for number, cells in enumerate(reader, 1) if "".join(cells).strip())
    return ((number, [cell.strip() for cell in cells]) for number, cells in filled) if trim else filled


def _fit(text: str, separator: str) -> tuple[int, int]:
    """How many rows a separator cuts into the same number of cells, and that number."""
    rows = islice(_rows(text[:SAMPLE_CHARACTERS], separator, strict=False), SAMPLE_ROWS)
    widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _header_number(rows: list[Row]) -> int:
    """A title is a row with only its first cell filled, above a row of several names."""
    wide = [number for number, cells in rows[:SAMPLE_ROWS] if any(cells[1:])]
    if not wide:
        return rows[0][0]
    below = [cells for number, cells in rows[:SAMPLE_ROWS] if number > wide[0]]
    if wide[0] != rows[0][0] and sum(len(cells) == 1 for cells in below) * 2 >= len(below):
        raise UnclearLayout(
            f"The CSV may be one column with a separator in row {wide[0]}, or have a title above that row.",
            "Give separator:, or say which row is the header with header:.",
        )
    return wide[0]


def _records(columns: dict[str, int], width: int, rows: list[Row], pace: Pace) -> list[Any]:
    if sum(len(name) + 5 for name in columns) * len(rows) > MAX_FILE_BYTES:
        raise InvalidInput(f"As records, the CSV is larger than the limit of {MAX_FILE_BYTES // MEGABYTE} MB.")
    records = []
    for number, cells in pace(rows):
        if any(cells[width:]):
            raise UnclearLayout(
                f"Row {number} of the CSV has {len(cells)} cells, but its header has {width}.",
                "Quote cells that hold the separator, or give separator: or header: (a row number).",
            )
        records.append({name: cells[index] if index < len(cells) else "" for name, index in columns.items()})
    return records
