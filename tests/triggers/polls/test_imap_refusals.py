import socketserver
import threading

import pytest

from automate.core.errors import InvalidInput
from automate.models import Connection
from tests.triggers.polls.test_imap import watch

pytestmark = pytest.mark.usefixtures("triggers")


class Refusing(socketserver.StreamRequestHandler):
    """Goes along until one command, or the greeting."""

    def handle(self):
        at, answer = self.server.refusal
        self.say(answer if at == "greeting" else "* OK Ready")
        for line in self.rfile:
            tag, command, *_ = line.decode().split()
            if command == "AUTHENTICATE":
                self.say("+ ")
                self.rfile.readline()
            if command == at:
                return self.say(answer if answer.startswith("*") else f"{tag} {answer}")
            self.say(f"* CAPABILITY IMAP4rev1 AUTH=PLAIN\r\n{tag} OK Done")
        return None

    def say(self, line):
        self.wfile.write(f"{line}\r\n".encode())


def refused(at, answer):
    """The error, and whether the connection was marked as broken."""
    with socketserver.TCPServer(("127.0.0.1", 0), Refusing) as server:
        server.refusal = at, answer
        threading.Thread(target=server.handle_request, daemon=True).start()
        login = {"username": "åsa" if at == "AUTHENTICATE" else "asa", "password": "mail-password"}
        place = {"host": "127.0.0.1", "imap_port": server.server_address[1], "imap_security": "none"}
        with pytest.raises(InvalidInput) as raised:
            watch({"sender": "a@example.com", **login, **place})
    return str(raised.value), bool(Connection.objects.get().broken_at)


@pytest.mark.parametrize(
    ("at", "answer"),
    [
        ("greeting", "* BYE Restarting"),
        ("LOGIN", "* BYE Restarting"),
        *(("LOGIN", f"NO [{code}] No") for code in ("UNAVAILABLE", "INUSE", "LIMIT", "SERVERBUG", "corruption")),
        ("LOGIN", "NO [ALERT] Too many simultaneous connections. (Failure)"),
        ("AUTHENTICATE", "NO [UNAVAILABLE] No"),
        ("EXAMINE", "NO [INUSE] Locked"),
        ("EXAMINE", "BAD User is authenticated but not connected."),
    ],
)
def test_a_passing_refusal_is_an_outage_and_blames_neither_password_nor_folder(at, answer):
    error, is_broken = refused(at, answer)
    assert ("is unavailable for now" in error, answer.split()[-1] in error, is_broken) == (True, True, False)


@pytest.mark.parametrize("at", ["LOGIN", "AUTHENTICATE"])
@pytest.mark.parametrize("answer", ["NO LOGIN failed.", "NO [AUTHENTICATIONFAILED] Wrong, try again."])
def test_a_wrong_password_marks_the_connection_as_broken(at, answer):
    error, is_broken = refused(at, answer)
    assert ("refused the user name or password" in error, is_broken) == (True, True)
