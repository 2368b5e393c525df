"""Addresses, queries and forms."""

import base64
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import quote, unquote, unquote_plus, urlencode, urljoin

from connectors.sdk.errors import bad_input
from connectors.sdk.values import as_text, is_file

MAX_URL_CHARACTERS = 65_536
DEFAULT_PORTS = {"http": 80, "https": 443}
HAS_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*://", re.IGNORECASE)
DOT_SEGMENT = re.compile(r"[^?#]*/(\.|%2e){1,2}([/?#]|$)", re.IGNORECASE)
PLACEHOLDER = re.compile(r"\{(\w+)\}")
STRAY_PERCENT = re.compile(r"%(?![0-9a-f]{2})", re.IGNORECASE)


class Origin(NamedTuple):
    scheme: str
    host: str
    port: int

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{self.scheme}://{host}" + ("" if self.port == DEFAULT_PORTS[self.scheme] else f":{self.port}")


class Url(NamedTuple):
    origin: Origin
    path: str
    query: str
    login: tuple[str, str] | None

    @property
    def target(self) -> str:
        return f"{self.path}?{self.query}" if self.query else self.path

    def __str__(self) -> str:
        return f"{self.origin}{self.target}"

    def adding(self, params: Mapping[str, Any]) -> "Url":
        return self._replace(query="&".join(filter(None, (self.query, encode_pairs(params)))))

    def without(self, name: str, value: str | None = None) -> "Url":
        """Drop a query parameter, or only where it has the given value, leaving the others as they are spelled."""

        def stays(pair: str) -> bool:
            key, _, text = pair.partition("=")
            return unquote_plus(key) != name or value not in (None, unquote_plus(text), unquote(text))

        return self._replace(query="&".join(filter(stays, self.query.split("&"))))

    def follow(self, link: str) -> "Url":
        try:
            return parse_url(urljoin(str(self), link))
        except ValueError:
            raise bad_input("The address is not a valid URL.") from None


def parse_url(text: str) -> Url:
    if len(text) > MAX_URL_CHARACTERS:
        raise bad_input(f"The address is longer than {MAX_URL_CHARACTERS:,} characters.")
    return _parse_url(text)


@lru_cache(maxsize=256)
def _parse_url(text: str) -> Url:
    import urllib3

    try:
        # Beside one stray percent sign, urllib3 would escape every existing escape a second time.
        parts = urllib3.util.parse_url(STRAY_PERCENT.sub("%25", text.strip()))
    except ValueError:
        raise bad_input("The address is not a valid URL: check its host and port.") from None
    if parts.scheme not in DEFAULT_PORTS or not parts.host:
        raise bad_input("The address must begin with https:// or http:// and a host, unless a connection gives those.")
    username, _, password = (parts.auth or "").partition(":")
    origin = Origin(
        parts.scheme, parts.host.strip("[]"), DEFAULT_PORTS[parts.scheme] if parts.port is None else parts.port
    )
    login = (unquote(username), unquote(password)) if parts.auth else None
    return Url(origin, parts.path or "/", parts.query or "", login)


def locate(address: str, base: Url | None) -> Url:
    """An absolute address, or one below the base."""
    address = address.strip()
    if DOT_SEGMENT.match(f"/{address}"):
        # Dots cannot be escaped, so mapped data could otherwise climb to another endpoint.
        raise bad_input("The path of the address may not have “.” or “..” as one of its parts.")
    if base is None or HAS_SCHEME.match(address):
        return parse_url(address)
    path = base.path if address[:1] in ("", "?") else base.path.rstrip("/") + "/"
    url = parse_url(f"{base.origin}{path}{address.lstrip('/')}")
    return url._replace(query="&".join(filter(None, (base.query, url.query))))


def fill_in(template: str, connection: Mapping[str, Any]) -> str:
    """An address such as `https://{shop}.example.com`, with the connection's fields in their places."""

    def fill(placeholder: re.Match[str]) -> str:
        value = str(connection.get(placeholder[1], "")).strip()
        if not re.fullmatch(r"[\w.:-]+", value):
            raise bad_input(f"The connection's “{placeholder[1]}” must be a plain name, without slashes or spaces.")
        return value

    return PLACEHOLDER.sub(fill, template)


def segment(value: Any) -> str:
    """A value as one part of a path, whatever characters it holds."""
    if value is None:
        raise bad_input("A part of the address is null.")
    return quote(as_text(value), safe="")


def encode_pairs(values: Mapping[str, Any], charset: str = "utf-8") -> str:
    return urlencode(list(pairs(values)), encoding=charset, errors="strict", quote_via=quote)


def pairs(values: Mapping[str, Any], parent: str = "") -> Iterator[tuple[str, str]]:
    """Flatten for a query or a form: a list repeats its key, an object gives `key[inner]`, null is left out."""
    for name, value in values.items():
        key = f"{parent}[{name}]" if parent else name
        if isinstance(value, dict) and not is_file(value):
            yield from pairs(value, key)
        elif isinstance(value, list):
            for index, item in enumerate(value):
                yield from pairs({str(index): item}, key) if isinstance(item, dict | list) else pairs({key: item})
        elif value is not None:
            yield key, as_text(value)


def basic_token(username: str, password: str) -> str:
    return base64.b64encode(f"{username}:{password}".encode()).decode()
