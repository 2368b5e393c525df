"""A real SMTP server on a free local port, which keeps what it receives."""

import asyncio
import email
import email.policy
import threading

from aiosmtpd.smtp import SMTP


class SmtpServer:
    """Runs inside `with`. `tls` is an SSLContext for implicit TLS; other options go to aiosmtpd's SMTP."""

    def __init__(self, tls=None, **options):
        self.messages = []
        self.envelopes = []
        self.unknown_recipients = set()
        self._arrival = threading.Condition()
        self._tls, self._options = tls, options

    @property
    def connection(self):
        """The fields of an email connection to this server."""
        return {"host": "127.0.0.1", "port": self.port, "security": "none", "sender": "automate@example.com"}

    def wait_for(self, count=1, timeout=30):
        with self._arrival:
            arrived = self._arrival.wait_for(lambda: len(self.messages) >= count, timeout)
        assert arrived, f"{len(self.messages)} of {count} messages arrived"
        return self.messages

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.unknown_recipients:
            return "550 No such mailbox"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        with self._arrival:
            self.envelopes.append(envelope)
            self.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            self._arrival.notify_all()
        return "250 OK"

    def __enter__(self):
        started = threading.Event()
        self._thread = threading.Thread(target=asyncio.run, args=(self._serve(started),), daemon=True)
        self._thread.start()
        assert started.wait(30)
        return self

    def __exit__(self, *error):
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()

    async def _serve(self, started):
        self._loop, self._stop = asyncio.get_running_loop(), asyncio.Event()
        server = await self._loop.create_server(
            lambda: SMTP(self, hostname="localhost", **self._options), "127.0.0.1", 0, ssl=self._tls
        )
        self.port = server.sockets[0].getsockname()[1]
        started.set()
        await self._stop.wait()
        server.close()
