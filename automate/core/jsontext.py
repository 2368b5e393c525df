"""The SDK's JSON, which keeps key order, NUL characters and every digit, with the application's errors."""

import json
from typing import Any

from automate.core.errors import InvalidInput
from connectors.sdk import values

TOO_DEEP = f"The data is nested more than {values.MAX_DEPTH} levels deep."

dumps = values.dump_json
loads = values.load_json


def parse(source: str | bytes) -> Any:
    """Read JSON from outside, or raise InvalidInput."""
    try:
        text = source if isinstance(source, str) else source.decode(json.detect_encoding(source), "surrogatepass")
        return values.parse_json(text)
    except values.TooDeep:
        raise InvalidInput(TOO_DEEP) from None
    except UnicodeDecodeError as error:
        raise InvalidInput(f"Not valid JSON: byte {error.start} is not {error.encoding.upper()} text.") from None
    except ValueError as error:
        raise InvalidInput(f"Not valid JSON: {error}.") from None


def check_depth(value: Any, depth: int = 0) -> None:
    """Of a value that sits `depth` levels down."""
    try:
        values.check_depth(value, depth)
    except values.TooDeep:
        raise InvalidInput(TOO_DEEP) from None
