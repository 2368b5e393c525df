"""What a server answered, and how it is read."""

import mimetypes
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC
from email.message import Message
from email.utils import parsedate_to_datetime
from http.client import responses
from typing import Any, Protocol
from urllib.parse import unquote

from connectors.sdk.errors import StepError
from connectors.sdk.host import Host
from connectors.sdk.http.charsets import PERCENT, TEXT_TYPE, decode, decode_header, misfit, read_content_type
from connectors.sdk.http.json_lines import JSON_LINES_TYPE, parse_json_lines
from connectors.sdk.network.urls import Url
from connectors.sdk.values import TooDeep, as_text, parse_json

MAX_ERROR_BODY_CHARACTERS = 65_536
EXCERPT_CHARACTERS = 300
JSON_TYPE = re.compile(r".*[/+](x-)?json")
STRUCTURE = re.compile(r"\s*[\[{]")


class Labelled(Protocol):
    label: str


class Reader(Protocol):
    """What a response needs of the call that it answers."""

    host: Host
    save_as_file: bool
    saved_file: dict[str, Any] | None

    @property
    def connector(self) -> Labelled: ...
    def hide(self, *secrets: str) -> None: ...
    def redact(self, value: Any) -> Any: ...
    def redact_data(self, value: Any) -> Any: ...


@dataclass(slots=True)
class Response:
    ctx: Reader
    method: str
    address: Url
    status: int
    headers: dict[str, str]  # Names are in lower case.
    content: bytes
    _file: dict[str, Any] | None = None

    @property
    def url(self) -> str:
        return str(self.address)

    @property
    def text(self) -> str:
        """A byte that does not fit the charset is spelled out, as in \\xfc."""
        return self._decode("backslashreplace")

    def header_text(self, name: str) -> str:
        """For a header that holds addresses. Its bytes arrive read as Latin-1, but are UTF-8."""
        return self.headers.get(name, "").encode("latin-1").decode(errors=PERCENT)

    def readable_headers(self) -> dict[str, str]:
        return {name: decode_header(value.encode("latin-1")) for name, value in self.headers.items()}

    def json(self) -> Any:
        """The body as JSON, whatever it is labelled; None if it is empty, and a list if it is JSON lines."""
        try:
            return self._parse(self._decode("surrogatepass"))
        except UnicodeDecodeError as error:
            raise self.error(f"{self._answered()}, but the body {misfit(error)}.") from None

    def output(self) -> Any:
        """Its value, for a step whose output is the body. The exact bytes are kept if the step saves to a file."""
        if self.ctx.save_as_file:
            self.ctx.saved_file = self.save()
        return self.value()

    def value(self) -> Any:
        """The body: JSON parsed, text as it is, None if empty, and anything else as a file."""
        media_type = self._media_type
        is_lines, labelled = JSON_LINES_TYPE.fullmatch(media_type), JSON_TYPE.fullmatch(media_type)
        if not self.content:
            return [] if is_lines else None
        try:
            is_text = is_lines or TEXT_TYPE.fullmatch(media_type)
            text = self._decode("surrogatepass" if is_lines or labelled else "strict") if is_text else None
        except UnicodeError:
            text = None
        if text is None or (not media_type and "\0" in text):
            return self.save()
        structured = STRUCTURE.match(text)
        if (is_lines or (labelled and structured)) and self.status < 400:
            return self._parse(text)
        # Plenty of servers label a bare “OK” as JSON, or JSON as plain text.
        if is_lines or labelled or (structured and media_type in ("", "text/plain", "text/html")):
            with suppress(StepError):
                return self._parse(text)
        return text

    def save(self) -> dict[str, Any]:
        """Keep the body's exact bytes as a file."""
        if self._file is None:
            content_type = self.headers.get("content-type", "application/octet-stream")
            self._file = self.ctx.host.save_file(self.ctx.redact_data(self._file_name()), content_type, self.content)
        return self._file

    @property
    def retry_after(self) -> float | None:
        value = self.headers.get("retry-after", "")
        if re.fullmatch(r"[0-9]{1,12}(\.[0-9]+)?", value):
            return float(value)
        try:
            moment = parsedate_to_datetime(value)
        except (ValueError, OverflowError):
            return None
        return max(0.0, moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time())

    def error(self, message: str = "", *, rate_limited: bool = False, retry_after: float | None = None) -> StepError:
        """This response as a failure, optionally in a connector's own words."""
        # Redacted before it is shortened, or the cut could leave half a secret.
        text = self.ctx.redact(self.text)
        body = text[:MAX_ERROR_BODY_CHARACTERS] or None
        if len(text) <= MAX_ERROR_BODY_CHARACTERS and STRUCTURE.match(text):
            with suppress(ValueError):
                body = self.ctx.redact(parse_json(text))
        excerpt = "" if text.lstrip().startswith("<") else " ".join(as_text(body or "").split())[:EXCERPT_CHARACTERS]
        return StepError(
            "http",
            message or self._answered() + (f": {excerpt}" if excerpt else "."),
            status=self.status,
            body=body,
            retry_after=self.retry_after if retry_after is None else retry_after,
            rate_limited=rate_limited,
        )

    def rejected(self, message: str = "") -> StepError:
        """This response as a sign that the credentials are no good. A 401 is taken so without being told."""
        failure = self.error(message)
        failure.kind = "connection"
        return failure

    def _answered(self) -> str:
        return f"{self.address.origin.host} answered {self.status} {responses.get(self.status, '')}".rstrip()

    def _decode(self, errors: str) -> str:
        return decode(self.content, self.headers.get("content-type", ""), errors=errors)

    @property
    def _media_type(self) -> str:
        return read_content_type(self.headers.get("content-type", ""))[0]

    def _parse(self, text: str) -> Any:
        try:
            if JSON_LINES_TYPE.fullmatch(self._media_type):
                return parse_json_lines(text)
            return parse_json(text) if text and not text.isspace() else None
        except ValueError as error:
            fault = "cannot be used" if isinstance(error, TooDeep) else "is not valid JSON"
            raise self.error(f"{self._answered()}, but the body {fault}: {error}.") from None

    def _file_name(self) -> str:
        message = Message()
        message["Content-Disposition"] = self.readable_headers().get("content-disposition", "")
        name = message.get_filename() or unquote(self.address.path, errors=PERCENT)
        name = "".join(filter(str.isprintable, re.split(r"[/\\]", name)[-1])).strip(". ")[-200:] or "download"
        return name if "." in name else name + (mimetypes.guess_extension(self._media_type) or "")
