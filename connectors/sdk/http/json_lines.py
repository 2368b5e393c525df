"""A list written as one JSON value a line, which goes by many names."""

import re
from contextlib import suppress
from typing import Any

from connectors.sdk.values import TooDeep, dump_json, parse_json

JSON_LINES_TYPE = re.compile(r".*[/+.-]([nl]d-?json|jsonl|json-?lines|json-seq|json-stream)")
RECORD_SEPARATOR = "\x1e"  # In application/json-seq, it comes before each value.


def parse_json_lines(text: str) -> list[Any]:
    """Raises ValueError."""
    lines = text[1:].split(RECORD_SEPARATOR) if text.startswith(RECORD_SEPARATOR) else text.split("\n")
    filled = list(filter(str.strip, lines))
    # All at once, which is many times quicker. Line by line only to name the one that is wrong.
    with suppress(ValueError):
        if len(values := parse_json(f"[{','.join(filled)}]")) == len(filled):
            return list(values)
    for number, line in enumerate(lines, 1):
        try:
            parse_json(line.strip() or "null")
        except ValueError as error:
            raise ValueError(f"in line {number}, {str(error).replace('line 1 ', '')}") from None
    raise TooDeep


def dump_json_lines(values: list[Any], media_type: str) -> str:
    start = RECORD_SEPARATOR if media_type.endswith("json-seq") else ""
    return "".join(f"{start}{dump_json(value)}\n" for value in values)
