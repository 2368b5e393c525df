"""A mail server that says “not now”, or goes away, at each stage of a delivery."""

import pytest
from aiosmtpd.smtp import SMTP, AuthResult

from automate.core.errors import InvalidInput
from automate.models import Connection
from automate.workflows.connections import save_connection
from automate.workflows.providers import try_connection
from connectors.email.smtp import greeting_name
from tests.support.smtp import SmtpServer
from tests.support.workflows import action, workflow

# Each stage, by how the server's usual answer to it begins.
STAGES = {
    "greeting": "220 ",
    "hello": "250-localhost",
    "login": "235 ",
    "sender": "250 OK",
    "recipient": "250 Known",
    "data": "354 ",
    "end": "250 Taken",
}
RETRY = {"retry": {"count": 2, "interval": "constant", "delay_ms": 1}}


class Server(SmtpServer):
    async def handle_RCPT(self, *arguments):
        return (await super().handle_RCPT(*arguments)).replace("250 OK", "250 Known")

    async def handle_DATA(self, server, session, envelope):
        self.greeted_as = session.host_name
        await super().handle_DATA(server, session, envelope)
        return "250 Taken"


@pytest.fixture
def server(transactional_db):
    with Server(authenticator=lambda *_: AuthResult(success=True), auth_require_tls=False) as server:
        save_connection("mail", "email", server.connection | {"username": "ada", "password": "hunter2-hunter2"})
        yield server


@pytest.fixture
def once(monkeypatch):
    """Replace the server's answer at a stage, the first time. None hangs up."""

    def once(stage, answer):
        push, answers = SMTP.push, [answer]

        async def pushing(server, status):
            if answers and isinstance(status, str) and status.startswith(STAGES[stage]):
                status = answers.pop()
            await push(server, status) if status else server.transport.abort()

        monkeypatch.setattr(SMTP, "push", pushing)

    return once


def send(engine, to="a@x.test"):
    step = action("mail", "email.send_email", {"to": to, "text": "Hi"}, connection="mail", settings=RETRY)
    return engine.run(workflow(step))["steps"]["mail"]


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize("code", [421, 451])
def test_not_now_is_retried_at_any_stage(engine, server, once, stage, code):
    once(stage, f"{code} Later")
    step = send(engine)
    assert (step["status"], step["attempts"], Connection.objects.get().broken_at) == ("succeeded", 2, None)


@pytest.mark.parametrize("stage", list(STAGES)[:-1])
def test_a_connection_that_drops_before_the_message_ends_is_retried(engine, server, once, stage):
    once(stage, None)
    assert (send(engine)["attempts"], len(server.messages)) == (2, 1)


@pytest.mark.parametrize(("answer", "kind"), [(None, "network"), ("Eh?", "network"), ("554 Spam", "smtp")])
def test_a_message_that_may_have_been_taken_or_is_refused_for_good_is_not_sent_again(
    engine, server, once, answer, kind
):
    once("end", answer)
    step = send(engine)
    assert (step["error"]["kind"], step["attempts"], len(server.messages)) == (kind, 1, 1)


def test_one_recipient_who_is_put_off_does_not_make_the_other_get_it_twice(engine, server, once):
    once("recipient", "450 Greylisted")
    output = send(engine, "a@x.test, b@x.test")["output"]
    assert (output["refused"], len(server.messages)) == ({"a@x.test": "450 Greylisted"}, 1)


@pytest.mark.parametrize("stage", ["greeting", "hello", "login"])
def test_a_test_that_is_put_off_does_not_mark_the_connection(server, once, stage):
    once(stage, "454 Later")
    with pytest.raises(InvalidInput, match="try again later: 454 Later"):
        try_connection(Connection.objects.get())
    assert Connection.objects.get().broken_at is None


def test_a_machine_without_a_full_name_greets_with_its_address(engine, server, monkeypatch):
    monkeypatch.setattr("socket.gethostname", lambda: "3f2a9c1b7e44")
    send(engine)
    assert server.greeted_as == "[127.0.0.1]"


@pytest.mark.parametrize(
    ("host_name", "address", "name"),
    [
        ("jobs.example.com", "10.0.0.2", "jobs.example.com"),
        ("localhost.localdomain", "10.0.0.2", "[10.0.0.2]"),
        ("my_box.example.com", "10.0.0.2", "[10.0.0.2]"),
        ("jobs", "fe80::1%eth0", "[IPv6:fe80::1]"),
    ],
)
def test_the_greeting_is_a_full_name_or_an_address_literal(host_name, address, name):
    assert greeting_name(host_name, address) == name
