"""A value of any JSON type in one text box. 12, true and [1, 2] are what they look like; "12" in quotes is text."""

from typing import Any

from automate.core import jsontext
from automate.core.errors import InvalidInput


def read_cell(text: str) -> Any:
    try:
        value = jsontext.parse(text)
    except InvalidInput:
        return text
    if isinstance(value, str):
        return value if value == "" or read_cell(value) != value else text
    # 1.50 and 1e3 stay as they were typed.
    return value if isinstance(value, dict | list) or jsontext.dumps(value) == text else text


def write_cell(value: Any) -> str:
    return value if isinstance(value, str) and read_cell(value) == value else jsontext.dumps(value)
