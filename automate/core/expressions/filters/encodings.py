"""Filters that encode, decode and sign."""

import base64
import hashlib
import hmac as signing
from typing import Any
from urllib.parse import quote, unquote_plus

from automate.core import jsontext
from automate.core.errors import ExpressionError
from automate.core.expressions.context import check_text_size
from automate.core.expressions.filters.registry import register
from automate.core.expressions.pieces import encoded
from automate.core.values import as_text, describe

ALGORITHMS = ("md5", "sha1", "sha256", "sha512")


def _bytes(value: Any) -> bytes:
    return as_text(value).encode()


def _spell(digest: bytes, encoding: Any) -> str:
    if encoding not in ("hex", "base64"):
        raise ExpressionError(f"The encoding must be hex or base64, not {describe(encoding)}.")
    return digest.hex() if encoding == "hex" else base64.b64encode(digest).decode()


@register()
def json(value: Any) -> str:
    """Write a value as JSON text."""
    return encoded(jsontext.dumps(value), "json")


@register()
def parse_json(value: Any) -> Any:
    """Read JSON text. What is not text is parsed already, and stays as it is."""
    return jsontext.parse(value.removeprefix("\ufeff")) if isinstance(value, str) else value


@register()
def url_encode(value: Any) -> str:
    """Escape text for a URL. A URL field does not escape it a second time."""
    check_text_size(len(text := _bytes(value)))
    return encoded(quote(text, safe=""), "url")


@register()
def url_decode(value: Any) -> str:
    """Undo URL escaping."""
    check_text_size(len(text := as_text(value)))
    try:
        return unquote_plus(text, errors="strict")
    except UnicodeDecodeError:
        raise ExpressionError(f"{describe(value)} holds escapes that are not UTF-8 text.") from None


@register()
def base64_encode(value: Any) -> str:
    """Write text as Base64."""
    return base64.b64encode(_bytes(value)).decode()


@register()
def base64_url_safe_encode(value: Any) -> str:
    """Write text as Base64 with - and _ for + and /."""
    return base64.urlsafe_b64encode(_bytes(value)).decode()


@register()
def base64_decode(value: Any) -> str:
    """Read Base64, in either alphabet and with or without padding, as UTF-8 text."""
    text = "".join(as_text(value).split()).rstrip("=")
    try:
        return base64.b64decode(text + "=" * (-len(text) % 4), altchars=b"-_", validate=True).decode()
    except ValueError:
        raise ExpressionError(f"{describe(value)} is not Base64 of UTF-8 text.") from None


@register()
def base64_url_safe_decode(value: Any) -> str:
    """The same as base64_decode."""
    return base64_decode(value)


@register()
def md5(value: Any, *, encoding: Any = "hex") -> str:
    """The MD5 hash, in hex or base64."""
    return _spell(hashlib.md5(_bytes(value), usedforsecurity=False).digest(), encoding)


@register()
def sha1(value: Any, *, encoding: Any = "hex") -> str:
    """The SHA-1 hash, in hex or base64."""
    return _spell(hashlib.sha1(_bytes(value), usedforsecurity=False).digest(), encoding)


@register()
def sha256(value: Any, *, encoding: Any = "hex") -> str:
    """The SHA-256 hash, in hex or base64."""
    return _spell(hashlib.sha256(_bytes(value)).digest(), encoding)


@register()
def hmac(value: Any, key: Any, algorithm: Any = "sha256", *, encoding: Any = "hex") -> str:
    """Sign text with a key, by md5, sha1, sha256 or sha512, in hex or base64."""
    if algorithm not in ALGORITHMS:
        raise ExpressionError(f"The algorithm must be one of {', '.join(ALGORITHMS)}, not {describe(algorithm)}.")
    return _spell(signing.digest(_bytes(key), _bytes(value), algorithm), encoding)
