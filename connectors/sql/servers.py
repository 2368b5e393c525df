"""Where a database is, and how it is spoken to."""

import re
import ssl
from functools import cache
from typing import NamedTuple
from urllib.parse import parse_qs, unquote

from connectors.sdk import AddressPolicy, DeadlineTlsSocket, tls_context

KINDS = {"postgresql": "postgresql", "postgres": "postgresql", "mysql": "mysql", "mariadb": "mysql"}
PORTS = {"postgresql": 5432, "mysql": 3306}
SSL_MODES = ("disable", "prefer", "require", "verify-ca", "verify-full")
# Providers put these in the URLs they hand out. Others could name a file, a socket or a second host.
HARMLESS_OPTIONS = ("sslmode", "charset", "channel_binding", "application_name", "connect_timeout")
# Not `urlsplit`, which would end a password at a /, ? or #. Generated ones hold those, and are pasted in unescaped.
URL = re.compile(
    r"(?P<scheme>[\w+]+)://((?P<user>[^:/]*)(:(?P<password>[^@]*))?@)?"
    r"(\[(?P<ipv6>[^/?]+)\]|(?P<host>[^/:?]*))(:(?P<port>[^/?]*))?(/(?P<database>[^?]*))?(\?(?P<query>.*))?"
)


class Server(NamedTuple):
    kind: str
    host: str
    port: int
    user: str
    password: str
    database: str
    ssl_mode: str


class Encryption(NamedTuple):
    context: ssl.SSLContext | None
    required: bool


def read_url(text: str) -> Server:
    """A ValueError ends a sentence about the URL, and quotes no part that may be secret."""
    if not (found := URL.match(text.strip())) or not re.fullmatch(r"[0-9]{1,9}", found.groupdict("0")["port"]):
        raise ValueError("must be like postgresql://user:password@host/database")
    url = found.groupdict("")
    host, port, options = url["ipv6"] or url["host"], int(url["port"] or 0), parse_qs(url["query"])
    if not (kind := KINDS.get(url["scheme"].partition("+")[0].lower())):
        raise ValueError("must name a PostgreSQL, MySQL or MariaDB server; files such as SQLite's cannot be opened")
    if not (host and url["user"]) or any(character in host for character in "%@,"):
        raise ValueError("must name a user and one host; write an @ in the password as %40")
    if others := [name for name in options if name not in HARMLESS_OPTIONS]:
        raise ValueError(f"cannot have the option “{others[0]}”; sslmode is the one that counts")
    if (ssl_mode := ",".join(options.get("sslmode", ()))) not in ("", *SSL_MODES):
        raise ValueError(f"must have one of {', '.join(SSL_MODES)} as its sslmode")
    if port > 65535:
        raise ValueError("must have a port of at most 65535")
    user, password, database = (unquote(url[part]) for part in ("user", "password", "database"))
    return Server(kind, host, port or PORTS[kind], user, password, database, ssl_mode)


def encryption(server: Server, address: str, ca_certificate: str) -> Encryption:
    """Unless the URL says otherwise, a password crosses the internet only to a server that has proved who it is."""
    is_public = AddressPolicy().allows("", address)
    mode = server.ssl_mode or ("verify-full" if is_public or ca_certificate else "prefer")
    if mode.startswith("verify") or (mode == "require" and ca_certificate):
        return Encryption(tls_context("sql", ca_certificate), required=True)
    return Encryption(None if mode == "disable" else _unverified(), required=mode == "require")


@cache
def _unverified() -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    context.sslsocket_class = DeadlineTlsSocket
    return context
