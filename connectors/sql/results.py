"""What a statement gave, as JSON values and within limits."""

import math
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import pydantic_core

from connectors.sdk import StepError, read_decimal

MAX_ROWS = 100_000
MAX_VALUES = 2_000_000


class Result(NamedTuple):
    columns: list[str]
    rows: Sequence[Sequence[Any]]
    changed: int

    def output(self) -> dict[str, Any]:
        if twice := [name for name in self.columns if self.columns.count(name) > 1]:
            raise StepError("sql", f"Two columns are called “{twice[0]}”. Name them apart with AS.")
        rows = [dict(zip(self.columns, map(_json, row), strict=True)) for row in self.rows]
        return {"rows": rows, "count": len(rows) if self.columns else max(self.changed, 0)}


def require_room(rows: int, columns: int) -> None:
    if rows > MAX_ROWS or rows * columns > MAX_VALUES:
        raise StepError("sql", f"The result has more than {MAX_ROWS:,} rows or {MAX_VALUES:,} values. Ask for less.")


def _json(value: Any) -> Any:
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float | Decimal):
        if not math.isfinite(value):
            return str(value)
        if isinstance(value, float):
            return value
        return int(value) if value == int(value) else read_decimal(format(value, "f"))
    if isinstance(value, list):
        return [_json(item) for item in value]
    if isinstance(value, dict):
        return {key: _json(item) for key, item in value.items()}
    if isinstance(value, bytes):
        return value.hex()
    return pydantic_core.to_jsonable_python(value, fallback=str)
