import time
from email.message import EmailMessage
from email.utils import formatdate

import pytest

from automate.core.errors import InvalidInput
from automate.models.history import FileUse
from automate.triggers import sampling
from automate.triggers.activation import deactivate
from automate.triggers.polls import held_items
from automate.triggers.polls.polling import check_now
from automate.workflows.connections import save_connection
from connectors.email import imap, position
from tests.support.dovecot import Dovecot
from tests.support.triggers import live, payloads

pytestmark = pytest.mark.usefixtures("triggers")


@pytest.fixture(scope="module")
def dovecot():
    with Dovecot() as server:
        yield server


def arrives(client, subject, folder="INBOX", attachment=None, at=None, written=None):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = "Åsa <asa@example.com>", "shop@example.com", subject
    message["Message-ID"] = f"<{subject.encode().hex()}@example.com>"
    if written:
        message["Date"] = formatdate(written)
    message.set_content("Hej då")
    if attachment:
        message.add_attachment(attachment, "application", "pdf", filename="räkning.pdf")
    assert client.append(folder, None, at, message.as_bytes())[0] == "OK"


def watch(connection, **config):
    save_connection("mail", "email", connection)
    return live({"connector": "email", "event": "new_email", "connection": "mail", "config": config})


def subjects():
    return [payload["subject"] for payload in payloads()]


@pytest.mark.parametrize("security", ["none", "starttls", "tls"])
def test_new_mail_runs_once_with_its_attachments_and_stays_unread(dovecot, security):
    with dovecot.client(security) as client:
        arrives(client, "Old")
        flow = watch(dovecot.connection(security, security))
        arrives(client, "Räkning", attachment=bytes(range(256)))
        assert [check_now(flow)[1:] for _ in range(2)] == [(1, 0, None), (0, 0, None)]
        client.select(readonly=True)
        assert client.search(None, "UNSEEN")[1] == [b"1 2"]
    [mail], file = payloads(), FileUse.objects.get().file
    assert (mail["subject"], mail["from_name"], mail["text"].strip()) == ("Räkning", "Åsa", "Hej då")
    assert (mail["attachments"][0]["name"], bytes(file.content)) == ("räkning.pdf", bytes(range(256)))


def test_malformed_mail_blocks_nothing(dovecot):
    flow = watch(dovecot.connection("junk"))
    with dovecot.client("junk") as client:
        for raw in [
            b"\r\nNo headers at all",
            b"Subject: \xe5\xff raw\r\nFrom: \xe5 <\r\nTo: ,;<>\xff\r\nDate: \xff\r\nMessage-ID: \xff\r\n\r\n\xff",
            b"Subject: =?nope?B?!!?=\r\nDate: 99 Jan 2027 25:61\r\nContent-Type: text/plain; charset=x\r\n\r\n\xff",
            b"Subject: =?utf-8?B?A?=\r\nContent-Type: multipart/mixed; boundary=b\r\n\r\n--b\r\n"
            b'Content-Disposition: attachment; filename="\xff"\r\nContent-Transfer-Encoding: base64\r\n\r\nA',
        ]:
            client.append("INBOX", None, None, raw)
        arrives(client, "Fine")
    assert (check_now(flow)[1:], subjects()[-1]) == ((5, 0, None), "Fine")
    assert payloads()[3]["unreadable"] == ["subject"]


@pytest.mark.parametrize("is_size_stated", [True, False])
def test_an_oversized_message_comes_without_its_content_and_blocks_nothing(dovecot, monkeypatch, is_size_stated):
    monkeypatch.setattr(imap, "MAX_MESSAGE_BYTES", 2000)
    if not is_size_stated:
        monkeypatch.setattr(imap, "_stamps", lambda *_: {})
    flow = watch(dovecot.connection(user := f"large-{is_size_stated}".lower()))
    with dovecot.client(user) as client:
        arrives(client, "Huge", attachment=bytes(2000))
        arrives(client, "Fine")
    assert (check_now(flow).error, subjects()) == (None, ["Huge", "Fine"])
    assert [mail["unreadable"] for mail in payloads()] == [["text", "html", "attachments"], []]


@pytest.mark.parametrize(
    ("answer", "started", "expected"),
    [
        (b"Broken", [1, 0, 0, 2, 0], ["Before", "", "After"]),
        (None, [1, 0, 0, 0, 2], ["Before", "", "After"]),
        (b"[UNAVAILABLE] Later", [0] * 5, []),
    ],
    ids=["refuses", "hangs-up", "busy"],
)
def test_a_withheld_message_is_marked_in_the_end_unless_the_server_is_busy(
    dovecot, monkeypatch, answer, started, expected
):
    flow, ask = watch(dovecot.connection(user := f"stuck-{len(answer or '')}")), imap.Session.uid

    def withholding(session, *words):
        if words[:2] != ("FETCH", "2"):
            return ask(session, *words)
        if not answer:
            raise session.abort("socket error: EOF")
        return "NO", [answer]

    monkeypatch.setattr(imap.Session, "uid", withholding)
    with dovecot.client(user) as client:
        for subject in ("Before", "Broken", "After"):
            arrives(client, subject)
    assert ([check_now(flow).new for _ in range(5)], subjects()) == (started, expected)
    assert all(mail["subject"] or "subject" in mail["unreadable"] for mail in payloads())


def test_deleting_mail_hides_no_new_mail(dovecot):
    with dovecot.client("tidy") as client:
        arrives(client, "First")
        flow = watch(dovecot.connection("tidy"), include_existing=True)
        check_now(flow)
        client.select()
        client.store("1", "+FLAGS", r"(\Deleted)")
        client.expunge()
        assert check_now(flow).error is None
        for subject in ("Second", "Third"):
            arrives(client, subject)
    check_now(flow)
    assert (subjects(), sampling.fetch_recent(flow)["subject"]) == (["First", "Second", "Third"], "Third")


@pytest.mark.parametrize("by", ["its connection", "its trigger"])
def test_mail_that_came_while_the_mailbox_moved_is_held_for_a_person(dovecot, monkeypatch, by):
    monkeypatch.setattr(imap, "MAX_RESPONSE_BYTES", 1)  # A message for each read.
    here = dovecot.connection(user := by.replace(" ", "-"))
    with dovecot.client(user) as client:
        arrives(client, "Old")
        flow = watch(here)
        for subject in ("First", "Second"):
            arrives(client, subject)
        if by == "its connection":
            save_connection("mail", "email", here | {"username": user.upper()})
        else:
            deactivate(flow)
            watch(here, folder="inbox")
        check_now(flow)
        arrives(client, "Third")
    for _ in range(3):
        check_now(flow)
    assert (subjects(), held_items.let_through(flow)) == (["Third"], 2)
    assert subjects() == ["Third", "First", "Second"]


def refill(client, mail):
    """Make the folder anew, as a migration or a rebuilt index does, with each subject at its time."""
    client.delete("Orders")
    client.create("Orders")
    for subject, at in mail.items():
        arrives(client, subject, "Orders", at=at)


@pytest.mark.parametrize("bytes_per_read", [1, 10**6])
def test_after_a_renumbering_only_mail_that_never_ran_is_held(dovecot, monkeypatch, bytes_per_read):
    monkeypatch.setattr(imap, "MAX_RESPONSE_BYTES", bytes_per_read)
    now = int(time.time())
    old, ran = {"Ancient": now - 10**7, "Old": now - 60}, {"Ran": now - 30, "Misdated": now - 10**7}
    with dovecot.client(user := f"renumbered-{bytes_per_read}") as client:
        refill(client, old)
        flow = watch(dovecot.connection(user), folder="Orders")
        for subject, at in ran.items():
            arrives(client, subject, "Orders", at=at)
            check_now(flow)
        refill(client, {"Later": now - 10, **ran, "Moved in": now - 10**5, **old})
        check_now(flow)
        arrives(client, "New", "Orders", written=time.time())
    assert [check_now(flow).error for _ in range(3)] == [None] * 3
    assert (subjects(), held_items.let_through(flow)) == (["Ran", "Misdated", "New"], 2)
    assert subjects()[3:] == ["Later", "Moved in"]


@pytest.mark.parametrize("keeps_dates", [True, False])
def test_a_check_in_the_middle_of_a_migration_repeats_nothing(dovecot, keeps_dates):
    mail = {"Old": time.time() - 10**7}
    with dovecot.client(user := f"copied-{keeps_dates}".lower()) as client:
        refill(client, mail)
        flow = watch(dovecot.connection(user), folder="Orders")
        arrives(client, "Ran", "Orders")
        check_now(flow)
        for _ in range(2):
            refill(client, {})
            check_now(flow)
        for subject, at in (mail | {"Ran": time.time()}).items():
            arrives(client, subject, "Orders", at=at if keeps_dates else None)
            check_now(flow)
        arrives(client, "Missed", "Orders", at=time.time() - 60)
        arrives(client, "New", "Orders")
    assert (check_now(flow).held, subjects()) == (1, ["Ran", "New"])


def test_mail_that_is_not_remembered_is_held_however_old_and_even_without_its_arrival(dovecot, monkeypatch):
    for module in (imap, position):
        monkeypatch.setattr(module, "REMEMBERED_MESSAGES", 1)
    long_ago = time.time() - 10**7
    with dovecot.client("many") as client:
        refill(client, {"Forgotten": long_ago, "Remembered": long_ago})
        flow = watch(dovecot.connection("many"), folder="Orders")
        refill(client, {"Moved in": long_ago - 5})
        check_now(flow)
        arrives(client, "Remembered", "Orders")
        arrives(client, "Forgotten", "Orders", written=long_ago)
        arrives(client, "New", "Orders", written=time.time())
    assert (check_now(flow).error, subjects(), held_items.let_through(flow)) == (None, ["New"], 2)
    assert subjects()[1:] == ["Moved in", "Forgotten"]


def test_old_mail_that_is_moved_in_after_the_copy_is_whole_is_held(dovecot):
    mail = {"Old": time.time() - 10**7}
    with dovecot.client("whole") as client:
        refill(client, mail)
        flow = watch(dovecot.connection("whole"), folder="Orders")
        refill(client, mail)
        assert check_now(flow).held == 0
        arrives(client, "Moved in", "Orders", at=mail["Old"])
    assert (check_now(flow).held, subjects()) == (1, [])


def test_once_a_renumbering_has_settled_old_mail_that_is_moved_in_runs_again(dovecot, monkeypatch):
    monkeypatch.setattr(position, "SETTLING_SECONDS", -10)
    with dovecot.client("settled") as client:
        refill(client, {})
        flow = watch(dovecot.connection("settled"), folder="Orders")
        refill(client, {})
        check_now(flow)
        arrives(client, "Moved in", "Orders", at='"01-Jan-1970 00:00:00 +0000"')
    assert (check_now(flow).held, subjects()) == (0, ["Moved in"])


def test_a_mailbox_that_moves_to_another_account_has_only_unknown_mail_held(dovecot):
    with dovecot.client("left") as left, dovecot.client("joined") as joined:
        refill(left, {"Ancient": time.time() - 10**7})
        flow = watch(dovecot.connection("left"), folder="Orders")
        refill(joined, {"Ancient": None, "Never there": time.time() - 10**7, "Missed": None})
    save_connection("mail", "email", dovecot.connection("joined"))
    assert [check_now(flow).error for _ in range(2)] == [None, None]
    assert (subjects(), held_items.let_through(flow), subjects()) == ([], 2, ["Never there", "Missed"])


@pytest.mark.parametrize("is_restored", [False, True], ids=["another-server", "restored"])
def test_the_same_numbers_for_other_mail_hide_none(dovecot, monkeypatch, is_restored):
    answer = imap.Session.response
    monkeypatch.setattr(
        imap.Session, "response", lambda self, name: (name, [b"7"]) if name == "UIDVALIDITY" else answer(self, name)
    )
    with Dovecot() as other, dovecot.client(user := f"same-{is_restored}".lower()) as client:
        refill(client, {})
        flow = watch(dovecot.connection(user), folder="Orders")
        for subject in "abc":
            arrives(client, subject, "Orders")
        check_now(flow)
        server = dovecot if is_restored else other
        with server.client(user) as client:
            refill(client, dict.fromkeys(["a", "Missed"] if is_restored else ["a", "b", "Missed"]))
            save_connection("mail", "email", server.connection(user))
            assert check_now(flow).held == 1
            arrives(client, "New", "Orders")
        assert (check_now(flow).held, subjects()) == (0, [*"abc", "New"])


def test_after_a_change_of_folder_mail_that_is_moved_there_runs(dovecot):
    with dovecot.client("sorter") as client:
        arrives(client, "Old", at=time.time() - 10**7)
        refill(client, {})
        watch(dovecot.connection("sorter"))
        flow = watch(dovecot.connection("sorter"), folder="Orders")
        client.select()
        client.copy("1", "Orders")
    assert (check_now(flow).held, subjects()) == (0, ["Old"])


def test_the_times_of_mail_decide_nothing(dovecot):
    flow, now = watch(dovecot.connection("timeless")), time.time()
    with dovecot.client("timeless") as client:
        for subject, at in {"Tomorrow": now + 86_400, "First": now, "Second": now, "Last week": now - 10**6}.items():
            arrives(client, subject, at=at, written=at)
            assert [check_now(flow)[1:] for _ in range(2)] == [(1, 0, None), (0, 0, None)]


@pytest.mark.parametrize(
    ("fields", "folder", "words"),
    [
        ({"password": "wrong"}, "INBOX", "refused the user name or password"),
        ({}, "Nowhere", "has no folder “Nowhere”"),
        ({"ca_certificate": ""}, "INBOX", "not trusted"),
    ],
)
def test_what_keeps_mail_from_being_read_is_named(dovecot, fields, folder, words):
    with pytest.raises(InvalidInput, match=words):
        watch(dovecot.connection("someone", "tls") | fields, folder=folder)
