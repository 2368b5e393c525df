"""The fields of a query, a form or a multipart body."""

import base64
import binascii
import re
from collections.abc import Iterable, Iterator
from email.message import Message
from email.parser import HeaderParser
from typing import Any
from urllib.parse import unquote_to_bytes

from automate.core.errors import InvalidInput
from automate.triggers.attachments import Attachments
from connectors.sdk.http.charsets import PERCENT, decode_as, find_charset, read_content_type

MAX_FORM_FIELDS = 100_000
MAX_PARTS = 1_100
MAX_PART_HEADER_BYTES = 4096
# Where a form names its own encoding: as HTML defines it, and as PayPal does.
CHARSET_FIELDS = (b"_charset_", b"charset")
UNKNOWN_TYPE = "application/octet-stream"
END_OF_HEADERS = re.compile(rb"\n\r?\n")


def read_fields(source: bytes, charset: str = "", otherwise: str = "", errors: str = "strict") -> dict[str, Any]:
    """`charset` is the one in its label. Raises UnicodeDecodeError."""
    if not source:
        return {}
    if source.count(b"&") >= MAX_FORM_FIELDS:
        raise InvalidInput(f"The form has more than {MAX_FORM_FIELDS:,} fields.")
    halves = (field.partition(b"=") for field in source.replace(b"+", b" ").split(b"&") if field)
    pairs = [(unquote_to_bytes(name), unquote_to_bytes(value)) for name, _, value in halves]
    charsets = [charset, _own_charset(pairs), otherwise or "utf-8"]
    return _gathered((decode_as(name, charsets, errors), decode_as(value, charsets, errors)) for name, value in pairs)


def read_multipart(body: bytes, label: str, otherwise: str, files: Attachments) -> dict[str, Any]:
    """Not by Django's parser, which drops a part whose file name is not UTF-8 and ignores a part's charset."""
    parts = [(name, head, content) for head, content in _parts(body, label) if (name := _parameter(head, "name"))]
    own = _own_charset((name, content) for name, _, content in parts)
    charsets = [read_content_type(label)[1], own, otherwise or "utf-8"]

    def text(name: bytes | str) -> str:
        return name if isinstance(name, str) else decode_as(name, charsets, PERCENT)

    def value(name: str, head: Message, content: bytes) -> Any:
        media_type, charset = read_content_type(head.get("content-type", ""))
        if not (file_name := text(_parameter(head, "filename"))):
            try:
                return decode_as(content, [charset, *charsets])
            except UnicodeDecodeError:
                file_name = name
        file_name = "".join(filter(str.isprintable, re.split(r"[/\\]", file_name)[-1]))
        return files.save_file(file_name if file_name.strip(".") else "file", media_type or UNKNOWN_TYPE, content)

    return _gathered((text(name), value(text(name), head, content)) for name, head, content in parts)


def _own_charset(pairs: Iterable[tuple[Any, bytes]]) -> str:
    named = (find_charset(value[:40].decode("latin-1")) for name, value in pairs if name in CHARSET_FIELDS)
    # A field that could be read as ASCII is not in these, so it speaks of something else.
    return next((charset for charset in named if charset and not charset.startswith(("utf-16", "utf-32"))), "")


def _gathered(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """A name that is repeated, or that ends in [], gives a list."""
    fields: dict[str, list[Any]] = {}
    for name, value in pairs:
        fields.setdefault(name, []).append(value)
    return {name: values if len(values) > 1 or name.endswith("[]") else values[0] for name, values in fields.items()}


def _parts(body: bytes, label: str) -> Iterator[tuple[Message, bytes]]:
    outer = Message()
    outer["Content-Type"] = label
    delimiter = f"\n--{outer.get_boundary('')}".encode()
    inside, is_whole, _ = (b"\n" + body).partition(delimiter + b"--")
    if not (is_whole and outer.get_boundary()):
        raise InvalidInput("The multipart body does not end with the boundary that its Content-Type names.")
    if inside.count(delimiter) > MAX_PARTS:
        raise InvalidInput(f"The multipart body has more than {MAX_PARTS:,} parts.")
    for part in inside.split(delimiter)[1:]:
        if not (gap := END_OF_HEADERS.search(part, 0, MAX_PART_HEADER_BYTES)):
            raise InvalidInput("The multipart body has a part whose headers do not end.")
        head = HeaderParser().parsestr(part[: gap.start()].strip().decode("latin-1"))
        content = part[gap.end() :].removesuffix(b"\r")
        try:
            is_base64 = head.get("content-transfer-encoding", "").strip().lower() == "base64"
            yield head, base64.b64decode(content) if is_base64 else content
        except binascii.Error:
            raise InvalidInput("The multipart body has a part that is not the Base64 that it says.") from None


def _parameter(head: Message, name: str) -> bytes | str:
    """Its bytes, unless it names its own charset, as filename*= does."""
    given = [value for key, value in head.get_params([], "content-disposition")[1:] if key == name]
    if declaring := [value for value in given if isinstance(value, tuple)]:
        return decode_as(declaring[0][2].encode("latin-1"), [find_charset(declaring[0][0] or ""), "utf-8"], PERCENT)
    return given[0].strip().encode("latin-1") if given else b""
