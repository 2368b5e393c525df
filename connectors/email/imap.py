"""Reading new mail from the connection's server, under the same guard and deadline as HTTP. Nothing is marked read."""

import imaplib
import re
import socket
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

from imap_tools import BaseMailBox

from connectors.email import imap_refusals as refusals
from connectors.email import stamps
from connectors.email.position import REMEMBERED_MESSAGES, Position
from connectors.email.received import describe
from connectors.email.stamps import Stamp
from connectors.sdk import Context, Keyed
from connectors.sdk.http.client import RUN_HEADER
from connectors.sdk.http.response import MAX_RESPONSE_BYTES
from connectors.sdk.network.sockets import call, connect
from connectors.sdk.network.tls import tls_context

DEFAULT_PORTS = {"tls": 993, "starttls": 143, "none": 143}
# With less time left than this, the rest of the mail waits for the next poll.
SPARE_SECONDS = 45
MAX_MESSAGE_BYTES = 100 * 1024 * 1024
MAX_HEADER_BYTES = 1024 * 1024
# A message that this many polls could not fetch is given without its content, so that later mail flows.
MAX_TRIES = 3
RUN_TAG = re.compile(rb"\n%s: ([\w.-]{1,100})" % RUN_HEADER.encode())
RENUMBERED = "The folder was renumbered or changed, and this message was not recognised."


class Unfetchable(Exception):
    """The server lists a message but will not give it, perhaps only for now."""


class Session(imaplib.IMAP4):
    def __init__(self, host: str, port: int, security: str, ca_certificate: str) -> None:
        self._tls = None if security == "none" else tls_context("imap", ca_certificate)
        self._security = security
        super().__init__(host, port)
        if security == "starttls":
            self.starttls(self._tls)

    def _create_socket(self, timeout: Any) -> socket.socket:
        sock = connect(self.host, self.port, call.policy)
        return self._tls.wrap_socket(sock, server_hostname=self.host) if self._tls and self._security == "tls" else sock

    def read(self, size: int) -> bytes:
        if size > MAX_MESSAGE_BYTES + 1:
            raise self.abort("it sent more than was asked for")
        return super().read(size)


class Mailbox(BaseMailBox):
    def __init__(self, session: Session) -> None:
        self._session = session
        super().__init__()

    def _get_mailbox_client(self) -> imaplib.IMAP4:
        return self._session


def new_mail(ctx: Context, folder: str) -> Iterator[list[Keyed]]:
    server = ctx.connection
    host, security = server["imap_host"].strip() or server["host"].strip(), server["imap_security"]
    port = server.get("imap_port") or DEFAULT_PORTS[security]
    call.begin(ctx.deadline, ctx.host.private_targets)
    try:
        session = Session(host, port, security, server["ca_certificate"])
        try:
            mailbox = Mailbox(session)
            _sign_in(mailbox, host, server["username"], server["password"])
            mailbox.folder.set(folder, readonly=True)
            address = host if port in DEFAULT_PORTS.values() else f"{host}:{port}"
            here = Position(int(session.response("UIDVALIDITY")[1][-1]), address.lower(), folder.lower())
            position = _position(ctx, mailbox, here)
            if ctx.earlier or not ctx.baseline:
                yield from _read(ctx, mailbox, position)
            ctx.cursor = asdict(position)
        finally:
            with suppress(OSError):
                session.shutdown()
    except refusals.ERRORS as error:
        raise refusals.of_reading(host, folder, error) from None
    except OSError as error:
        raise call.failure(host, error) from None


def _sign_in(mailbox: Mailbox, host: str, username: str, password: str) -> None:
    sign_in = mailbox.login if f"{username}{password}".isascii() else mailbox.login_utf8
    try:
        sign_in(username, password, initial_folder=None)
    except refusals.ERRORS as error:
        raise refusals.of_sign_in(host, error) from None


def _position(ctx: Context, mailbox: Mailbox, here: Position) -> Position:
    """Where to go on from. Numbers hold only in one folder of one server, and only while it keeps counting up."""
    if not (stored := ctx.cursor or ctx.earlier):
        if ctx.baseline:
            _pass_all(mailbox, here)
        return here
    position = Position(**{"server": here.server, "folder": here.folder, **stored})
    is_elsewhere = (position.validity, position.server, position.folder) != (here.validity, here.server, here.folder)
    next_uid = int(mailbox.client.response("UIDNEXT")[1][-1] or 0)
    if ctx.earlier or is_elsewhere or (0 < next_uid <= position.uid and _last_uid(mailbox) < position.uid):
        position.renumber(here.folder, _last_uid(mailbox))
    return replace(position, validity=here.validity, server=here.server, folder=here.folder)


def _pass_all(mailbox: Mailbox, position: Position) -> None:
    count = int(mailbox.client.response("EXISTS")[1][-1])
    # One more than is remembered, so that the position knows if there were more.
    latest = _search(mailbox, f"{max(count - REMEMBERED_MESSAGES, 1)}:*") if count else []
    found = _stamps_if_given(mailbox, latest)
    for uid in latest:
        position.pass_message(uid, found.get(uid))


def _read(ctx: Context, mailbox: Mailbox, position: Position) -> Iterator[list[Keyed]]:
    last = _last_uid(mailbox)
    unread = _search(mailbox, f"UID {last if ctx.sampling else position.uid + 1}:{last}") if last > position.uid else []
    # Most of these will only be recognised, so they are asked for together.
    found = _stamps_if_given(mailbox, unread[: 2 * REMEMBERED_MESSAGES]) if position.expected else {}
    size = 0
    for uid in unread:
        if uid > position.last_uid_then:
            position.reach(position.last_uid_then)
        try:
            stamp = found.get(uid) or (_stamps(mailbox, uid, uid).get(uid) if position.tries < MAX_TRIES else None)
            raw, is_whole = (None, True) if position.was_read(stamp) else _message(mailbox, uid, stamp, position.tries)
        except (Unfetchable, TimeoutError, imaplib.IMAP4.abort) as error:
            if refusals.is_busy(str(error)):
                raise
            position.tries += 1
            return
        position.pass_message(uid, stamp)
        if raw is not None:
            size += len(raw)
            # Another server, or a restored one, may give the same numbers to other messages.
            key = [position.validity, uid, stamp and stamp.fingerprint]
            in_doubt, tag = RENUMBERED if position.is_from_before(uid, stamp) else "", RUN_TAG.search(raw)
            yield [Keyed(key, describe(ctx, raw, is_whole), in_doubt, started_by=tag[1].decode() if tag else "")]
        if size > MAX_RESPONSE_BYTES or call.deadline - time.monotonic() < SPARE_SECONDS:
            return
    position.reach(last)


def _last_uid(mailbox: Mailbox) -> int:
    return max(_search(mailbox, "UID *"), default=0)


def _message(mailbox: Mailbox, uid: int, stamp: Stamp | None, tries: int) -> tuple[bytes | None, bool]:
    """Its bytes, and whether they are all of it or only its header. None if it was deleted meanwhile."""
    # The size that a server states may be an estimate, so the fetch is bounded too.
    if tries < MAX_TRIES and not (stamp and stamp.size > MAX_MESSAGE_BYTES):
        raw = _content(mailbox, uid, "", MAX_MESSAGE_BYTES + 1)
        if raw is None or len(raw) <= MAX_MESSAGE_BYTES:
            return raw, True
    if tries <= MAX_TRIES:
        with suppress(Unfetchable):
            return _content(mailbox, uid, "HEADER", MAX_HEADER_BYTES), False
    return b"", False


def _search(mailbox: Mailbox, criteria: str) -> list[int]:
    return sorted(map(int, mailbox.uids(criteria)))


def _stamps(mailbox: Mailbox, first: int, last: int) -> dict[int, Stamp]:
    return stamps.by_uid(_fetch(mailbox, f"{first}:{last}" if first < last else first, stamps.ITEMS))


def _stamps_if_given(mailbox: Mailbox, uids: list[int]) -> dict[int, Stamp]:
    """One broken message must not keep the others from being read."""
    with suppress(Unfetchable):
        return _stamps(mailbox, uids[0], uids[-1]) if uids else {}
    return {}


def _content(mailbox: Mailbox, uid: int, section: str, most_bytes: int) -> bytes | None:
    parts = _fetch(mailbox, uid, f"BODY.PEEK[{section}]<0.{most_bytes}>")
    return next((part[1] for part in parts if isinstance(part, tuple)), None)


def _fetch(mailbox: Mailbox, uids: int | str, what: str) -> list[Any]:
    status, parts = mailbox.client.uid("FETCH", str(uids), f"({what})")
    if status != "OK":
        raise imaplib.IMAP4.error(parts[-1]) if refusals.is_busy(str(parts)) else Unfetchable
    return list(parts)
