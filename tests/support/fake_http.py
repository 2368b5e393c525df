"""A local HTTP server with scripted replies, which records what it is asked.

fake_http.reply("/orders", json={"id": 1})                    # every request to that path
fake_http.script("/flaky", Reply(503), Reply(json={"v": 1}))  # in turn; the last one repeats
fake_http.script("POST /echo", lambda request: Reply(json=request.json))
fake_http.url("/orders"), fake_http.requests, fake_http.to("/orders"), fake_http.wait_for("/orders", count=2)

A path without a script answers 404.
"""

import json
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qs, urlsplit


@dataclass
class Reply:
    status: int = 200
    json: Any = None
    body: bytes | str = b""
    headers: dict = field(default_factory=dict)
    delay: float = 0  # Seconds before answering; cut short when the server stops.
    hold: threading.Event | None = None  # Answer only once this is set.
    raw: Callable | None = None  # Is given the socket in place of an answer; the connection is then closed.


@dataclass
class Request:
    method: str
    target: str
    headers: Message
    body: bytes
    client_port: int

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return parse_qs(urlsplit(self.target).query, keep_blank_values=True)

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def form(self):
        return parse_qs(self.body.decode(), keep_blank_values=True)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = self.server.receive(Request(self.command, self.path, self.headers, body, self.client_address[1]))
        stopped = self.server.stopped
        stopped.wait(reply.delay)
        while reply.hold and not reply.hold.wait(0.05) and not stopped.is_set():
            pass
        if reply.raw:
            self.close_connection = True
            reply.raw(self.connection)
            return
        content = reply.body.encode() if isinstance(reply.body, str) else reply.body
        headers = {}
        if reply.json is not None:
            content, headers = json.dumps(reply.json).encode(), {"Content-Type": "application/json"}
        self.send_response(reply.status)
        for name, value in {"Content-Length": len(content), **headers, **reply.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_HEAD = do_OPTIONS = do_CONNECT = answer

    def log_message(self, *arguments):
        pass


class FakeHttp(ThreadingHTTPServer):
    """Runs inside `with`. Give it an SSLContext to speak HTTPS."""

    request_queue_size = 1024

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.port = self.server_address[1]
        self.tls = tls
        self.requests = []
        self.stopped = threading.Event()
        self._scripts = {}
        self._connections = set()
        self._arrival = threading.Condition()

    def url(self, path=""):
        return f"{'https' if self.tls else 'http'}://127.0.0.1:{self.port}{path}"

    def reply(self, path, status=200, **details):
        """Always answer so. Returns the URL."""
        return self.script(path, Reply(status, **details))

    def script(self, path, *replies):
        """`path` may begin with a method. A reply may be a function of the request. Returns the URL."""
        self._scripts[path] = list(replies)
        return self.url(path.split()[-1])

    def to(self, path):
        return [request for request in self.requests if request.path == path]

    def wait_for(self, path, count=1, timeout=30):
        with self._arrival:
            arrived = self._arrival.wait_for(lambda: len(self.to(path)) >= count, timeout)
        assert arrived, f"{path} got {len(self.to(path))} of {count} requests"
        return self.to(path)

    def hang_up(self):
        """Close every open connection, as a server does with idle ones."""
        for connection in self._connections.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def receive(self, request):
        with self._arrival:
            self.requests.append(request)
            self._arrival.notify_all()
            keys = (f"{request.method} {request.path}", request.path, request.method)
            script = next((self._scripts[key] for key in keys if key in self._scripts), [Reply(404)])
            reply = script.pop(0) if len(script) > 1 else script[0]
        return reply(request) if callable(reply) else reply

    def server_bind(self):
        # HTTPServer would look up this machine's name.
        self.socket.bind(self.server_address)
        self.server_address = self.socket.getsockname()

    def finish_request(self, connection, address):
        with suppress(OSError):
            if self.tls:
                connection = self.tls.wrap_socket(connection, server_side=True)
            self._connections.add(connection)
            super().finish_request(connection, address)
        self._connections.discard(connection)
        if self.tls:
            connection.close()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.stopped.set()
        self.shutdown()
        self.hang_up()
        self.server_close()
