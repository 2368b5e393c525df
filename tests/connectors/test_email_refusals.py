"""A mail server that says “not now”, or goes away, at each stage of a delivery."""

import pytest
from aiosmtpd.smtp import SMTP, AuthResult

from automate.core.errors import InvalidInput
from automate.engine.repair import retry
from automate.models import Connection, Run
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
    def __init__(self, **options):
        super().__init__(**options)
        self.answers = {}  # By address, for its first few times. None takes it.

    async def handle_RCPT(self, server, session, envelope, address, options):
        if (answers := self.answers.get(address)) and (answer := answers.pop(0)):
            return answer
        return (await super().handle_RCPT(server, session, envelope, address, options)).replace("250 OK", "250 Known")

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


def delivered(server):
    return [envelope.rcpt_tos for envelope in server.envelopes]


def test_recipients_who_are_put_off_are_tried_again_without_the_others(engine, server):
    server.answers = {"b@x.test": ["450 Greylisted"], "c@x.test": ["452 Too many"] * 2}
    server.unknown_recipients = {"d@x.test"}
    step = send(engine, "a@x.test, b@x.test, c@x.test, d@x.test")
    assert delivered(server) == [["a@x.test"], ["b@x.test"], ["c@x.test"]]
    assert step["output"]["accepted"] == ["a@x.test", "b@x.test", "c@x.test"]
    assert step["output"]["refused"] == {"d@x.test": "550 No such mailbox"}
    assert "b@x.test: 450 Greylisted" in step["history"][0]["error"]["message"]


def test_a_recipient_who_is_put_off_and_then_refused_is_listed_beside_the_other(engine, server):
    server.answers = {"b@x.test": ["450 Later", "550 Gone"]}
    output = send(engine, "a@x.test, b@x.test")["output"]
    assert (output["accepted"], output["refused"]) == (["a@x.test"], {"b@x.test": "550 Gone"})


@pytest.mark.parametrize("last", ["450 Full", "421 Closing"])
def test_when_the_retries_run_out_the_error_says_who_has_it_and_a_retry_by_hand_leaves_them_out(engine, server, last):
    server.answers = {"b@x.test": ["450 Full", "450 Full", last]}
    step = send(engine, "a@x.test, b@x.test")
    assert step["error"]["message"].endswith(f"{last}. It was sent to a@x.test, whom a retry leaves out.")
    retry.retry(run := Run.objects.get())
    assert engine.run_when(run.pk, "succeeded")["steps"]["mail"]["output"]["accepted"] == ["a@x.test", "b@x.test"]
    assert delivered(server) == [["a@x.test"], ["b@x.test"]]


def test_each_item_of_a_loop_reaches_a_recipient_whom_another_has_reached(engine, server):
    server.answers = {"b@x.test": ["450 Later"], "a@x.test": [None, "450 Later"]}
    config = {"to": "a@x.test, b@x.test", "text": "{{ item }}"}
    step = action("mail", "email.send_email", config, connection="mail", settings=RETRY, for_each="{{ trigger }}")
    engine.run(workflow(step), [1, 2])
    assert delivered(server) == [["a@x.test"], ["b@x.test"], ["b@x.test"], ["a@x.test"]]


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
