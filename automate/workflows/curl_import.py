"""Filling in an HTTP step from a curl command, with its credential kept out of the draft."""

import base64
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, unquote_plus, urlsplit

from automate.core.definition import slugify
from automate.core.editing.credentials import is_secret_name, withheld
from automate.core.editing.draft import fresh_name
from automate.core.errors import InvalidInput
from automate.models import Connection
from automate.workflows.connections import save_connection
from connectors.http.curl import from_curl
from connectors.sdk import StepError


@dataclass(frozen=True)
class CurlImport:
    config: dict[str, Any]
    host: str
    # The fields of a connection that would hold the credential, and where in the command that was.
    connection: dict[str, str] | None
    found_in: str
    has_blanks: bool

    @property
    def suggested_name(self) -> str:
        return fresh_name(slugify(self.host.replace(".", " ")), set(Connection.objects.values_list("name", flat=True)))

    def store_connection(self, name: str) -> None:
        if Connection.objects.filter(name=name).exists():
            raise InvalidInput(f"There is already a connection named “{name}”.")
        save_connection(name, "http", self.connection)


def read_curl(command: str) -> CurlImport:
    """A connection holds one credential. Any other becomes a blank."""
    try:
        config = from_curl(command)
        url = urlsplit(config["url"])
    except StepError as error:
        raise InvalidInput(error.message) from None
    except ValueError:
        raise InvalidInput("The address in the curl command cannot be read.") from None
    host = url.netloc.rpartition("@")[2]
    headers = config.get("headers", {})
    parameters = url.query.split("&")
    found_in, fields = "", None
    names = sorted((name for name in headers if is_secret_name(name)), key=lambda name: name.lower() == "cookie")
    if url.username is not None:
        found_in, fields = "the address", _basic(unquote(url.username), unquote(url.password or ""))
        url = url._replace(netloc=host)
    elif names:
        value = headers.pop(names[0])
        found_in, fields = f"the {names[0]} header", _header(names[0], value if isinstance(value, str) else value[-1])
    elif parameter := next((each for each in parameters if is_secret_name(each.partition("=")[0], True)), None):
        name, _, value = map(unquote_plus, parameter.partition("="))
        found_in, fields = f"the {name} parameter", {"auth": "query", "name": name, "value": value}
        url = url._replace(query="&".join(each for each in parameters if each != parameter))
    rest = {name: value for name, value in (config | {"url": url.geturl()}).items() if value or name != "headers"}
    safe = withheld(rest)
    return CurlImport(safe, host, fields and fields | {"base_url": f"{url.scheme}://{host}"}, found_in, safe != rest)


def _header(name: str, value: str) -> dict[str, str]:
    scheme, _, token = value.partition(" ")
    if name.lower() == "authorization" and scheme.lower() == "bearer":
        return {"auth": "bearer", "token": token}
    if name.lower() == "authorization" and scheme.lower() == "basic":
        with suppress(ValueError):
            return _basic(*base64.b64decode(token, validate=True).decode().partition(":")[::2])
    return {"auth": "header", "name": name, "value": value}


def _basic(username: str, password: str) -> dict[str, str]:
    return {"auth": "basic", "username": username, "password": password}
