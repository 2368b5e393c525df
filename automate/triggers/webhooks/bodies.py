"""A delivery's body as `trigger`."""

import json
import zlib
from contextlib import suppress
from typing import Any

from automate.core import jsontext
from automate.core.errors import InvalidInput
from automate.core.limits import MAX_BODY_BYTES, MEGABYTE
from automate.triggers.attachments import Attachments
from automate.triggers.webhooks.forms import UNKNOWN_TYPE, read_fields, read_multipart
from connectors.sdk import Delivery, Refused
from connectors.sdk.http.charsets import PERCENT, TEXT_TYPE, decode, misfit, read_content_type
from connectors.sdk.http.json_lines import JSON_LINES_TYPE, parse_json_lines

ADVICE = "Have the sender declare its charset, or set the trigger's encoding, such as windows-1252."


def read_body(delivery: Delivery, files: Attachments, encoding: str = "", advice: str = ADVICE) -> Any:
    """`encoding` is for a sender that declares none. Raises InvalidInput if the body is malformed."""
    if delivery.method in ("GET", "HEAD"):
        return delivery.query
    if (body := delivery.body) and "content-encoding" in delivery.headers:
        body = _decompressed(body, delivery.headers["content-encoding"].strip().lower())
    try:
        return _read(body, delivery.headers.get("content-type", ""), encoding, files)
    except UnicodeDecodeError as error:
        raise InvalidInput(f"The body {misfit(error)}. {advice}") from None


def read_query(query: bytes, method: str, encoding: str) -> dict[str, Any]:
    """Beside a body, a query that does not decode is no reason to turn the event away."""
    try:
        return read_fields(query, "", encoding, "strict" if method in ("GET", "HEAD") else PERCENT)
    except UnicodeDecodeError as error:
        raise InvalidInput(f"The query {misfit(error)}. {ADVICE}") from None


def _read(body: bytes, label: str, encoding: str, files: Attachments) -> Any:
    media_type, charset = read_content_type(label)
    if JSON_LINES_TYPE.fullmatch(media_type):
        return _read_json_lines(decode(body, label, encoding, "surrogatepass"))
    if not body:
        return {}
    if media_type.endswith("json"):
        return _read_json(body, label, encoding)
    if media_type == "multipart/form-data":
        return read_multipart(body, label, encoding, files)
    if media_type == "application/x-www-form-urlencoded":
        # It is the label that curl and many scripts put on JSON.
        if body.lstrip()[:1] in (b"{", b"["):
            with suppress(InvalidInput):
                return _read_json(body, f"application/json; charset={charset}", encoding)
        return read_fields(body, charset, encoding)
    with suppress(UnicodeDecodeError):
        # Any bytes are text in some encodings, so a picture is not tried in the trigger's.
        return decode(body, label, encoding) if TEXT_TYPE.fullmatch(media_type) else body.decode(charset or "utf-8")
    return files.save_file("body", media_type or UNKNOWN_TYPE, body)


def _read_json(body: bytes, label: str, encoding: str) -> Any:
    # JSON has a rule of its own for UTF-16 and UTF-32, which holds without a byte order mark.
    is_wide = json.detect_encoding(body).startswith(("utf-16", "utf-32"))
    return jsontext.parse(body if is_wide else decode(body, label, encoding, "surrogatepass"))


def _read_json_lines(text: str) -> list[Any]:
    try:
        return parse_json_lines(text)
    except ValueError as error:
        raise InvalidInput(f"Not valid JSON lines: {error}.") from None


def _decompressed(body: bytes, encoding: str) -> bytes:
    if encoding in ("", "identity", "utf-8"):
        return body
    if encoding not in ("gzip", "deflate"):
        raise Refused("Send the body plain, or compressed with gzip or deflate.", 415)
    stream = zlib.decompressobj(zlib.MAX_WBITS | 32)
    with suppress(zlib.error):
        if len(content := stream.decompress(body, MAX_BODY_BYTES + 1)) > MAX_BODY_BYTES:
            raise Refused(f"Decompressed, the body is over the limit of {MAX_BODY_BYTES // MEGABYTE} MB.", 413)
        if stream.eof and not stream.unused_data:
            return content
    raise InvalidInput(f"The body is not one whole {encoding} stream.")
