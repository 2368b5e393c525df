"""Sockets that reach only allowed addresses and never wait past the deadline of the call that is using them."""

import os
import socket
import ssl
import struct
import threading
import time
from functools import lru_cache
from typing import Any

import certifi

from connectors.sdk.addresses import AddressPolicy, blocked
from connectors.sdk.errors import StepError

CONNECT_SECONDS = 20
# A wait may overrun by this much, which spares most reads and writes the system call that sets a timeout.
SLACK_SECONDS = 0.1


class Call(threading.local):
    """The call that this thread is making. Pooled sockets pass from one call to the next."""

    deadline = 0.0
    policy: AddressPolicy | None = None
    sent = False

    def begin(self, deadline: float, policy: AddressPolicy | None) -> None:
        self.deadline, self.policy, self.sent = deadline, policy, False

    def seconds_left(self) -> float:
        if (left := self.deadline - time.monotonic()) <= 0:
            raise TimeoutError
        return left

    def failure(self, host: str, error: BaseException) -> StepError:
        """Put an error from the network into the author's words."""
        if time.monotonic() >= self.deadline:
            message = f"{host} did not answer in time." if self.sent else f"Time ran out while connecting to {host}."
            return StepError("timeout", message, sent=self.sent)
        while not isinstance(error, ssl.SSLError) and (cause := error.__cause__ or error.__context__):
            error = cause
        if isinstance(error, ssl.SSLCertVerificationError):
            message = f"The certificate of {host} is not trusted: {error.verify_message.rstrip('.')}."
        else:
            what = f"The connection to {host} broke" if self.sent else f"Could not connect to {host}"
            message = f"{what}: {str(getattr(error, 'strerror', None) or error)[:200].strip().rstrip('.')}."
        return StepError("network", message, sent=self.sent)


call = Call()


class DeadlineSocket(socket.socket):
    """Left in blocking mode with the kernel keeping time, so that a read is one system call and not two."""

    _timeout_seconds = 0.0

    def settimeout(self, seconds: float | None) -> None:
        """Libraries set a timeout for each read; only the deadline counts."""

    def recv(self, *arguments: Any) -> bytes:
        return self._in_time(super().recv, arguments)

    def recv_into(self, *arguments: Any) -> int:
        return self._in_time(super().recv_into, arguments)

    def sendall(self, data: Any, flags: int = 0) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[self._in_time(self.send, (rest, flags)) :]

    def _in_time(self, operation: Any, arguments: tuple[Any, ...]) -> Any:
        while True:
            left = call.seconds_left()
            if not left <= self._timeout_seconds <= left + SLACK_SECONDS:
                self._timeout_seconds = left + SLACK_SECONDS / 2
                self._set_timeout(self._timeout_seconds)
            try:
                return operation(*arguments)
            except BlockingIOError:
                continue

    def _set_timeout(self, seconds: float) -> None:
        interval = struct.pack("ll", int(seconds), int(seconds % 1 * 1_000_000))
        self.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, interval)
        self.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, interval)


class DeadlineTlsSocket(DeadlineSocket, ssl.SSLSocket):
    def do_handshake(self, block: bool = False) -> None:
        self._in_time(super().do_handshake, (block,))

    def _set_timeout(self, seconds: float) -> None:
        # One TLS read may be many reads in the kernel; Python's timeout spans them all.
        socket.socket.settimeout(self, seconds)


def resolve(host: str, port: int, policy: AddressPolicy | None) -> list[tuple[Any, ...]]:
    """The allowed addresses of a host."""
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except UnicodeError:
        raise socket.gaierror("that is not a valid host name") from None
    if allowed := [entry for entry in found if policy is None or policy.allows(host, str(entry[4][0]))]:
        return allowed
    raise blocked(host, str(found[0][4][0]))


def connect(host: str, port: int, policy: AddressPolicy | None) -> DeadlineSocket:
    """Connect to the very address that was checked, so that a second DNS answer cannot differ."""
    candidates = resolve(host, port, policy)
    while True:
        family, kind, protocol, _, address = candidates.pop(0)
        seconds = min(call.seconds_left() / (len(candidates) + 1), CONNECT_SECONDS)
        try:
            return _open(DeadlineSocket(family, kind, protocol), address, seconds)
        except OSError:
            if not candidates:
                raise


def _open(sock: DeadlineSocket, address: Any, seconds: float) -> DeadlineSocket:
    try:
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        socket.socket.settimeout(sock, seconds)
        sock.connect(address)
        sock.setblocking(True)
    except BaseException:
        sock.close()
        raise
    return sock


_tls_lock = threading.Lock()


def tls_context(protocol: str, ca_certificate: str = "") -> ssl.SSLContext:
    """Shared, since reading the authorities is slow; one for each protocol, since HTTP announces itself in it."""
    with _tls_lock:
        try:
            return _tls_context(
                protocol, ca_certificate, os.getenv("REQUESTS_CA_BUNDLE") or os.getenv("CURL_CA_BUNDLE")
            )
        except OSError as error:
            raise StepError("network", f"The trusted certificates could not be read: {error}", sent=False) from None


@lru_cache(maxsize=32)
def _tls_context(protocol: str, ca_certificate: str, bundle: str | None) -> ssl.SSLContext:
    context = ssl.create_default_context()
    context.sslsocket_class = DeadlineTlsSocket
    bundle = bundle or certifi.where()
    context.load_verify_locations(*((None, bundle) if os.path.isdir(bundle) else (bundle,)))  # noqa: PTH112
    if ca_certificate:
        context.load_verify_locations(cadata=ca_certificate)
    return context
