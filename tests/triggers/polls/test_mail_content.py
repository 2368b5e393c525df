"""What `trigger` holds for mail as real programs write it."""

import pytest

from automate.triggers.polls.polling import check_now
from automate.workflows.connections import save_connection
from tests.support.dovecot import Dovecot
from tests.support.triggers import live, payloads

pytestmark = pytest.mark.usefixtures("triggers")

HTML = "Content-Type: text/html\n\n<style>p {}</style><p>R&amp;D</p><p>Order 7</p>\n"


@pytest.fixture(scope="module")
def dovecot():
    with Dovecot() as server:
        yield server


def received(dovecot, user, *messages):
    save_connection("mail", "email", dovecot.connection(user))
    flow = live({"connector": "email", "event": "new_email", "connection": "mail", "config": {}})
    with dovecot.client(user) as client:
        for message in messages:
            client.append("INBOX", None, None, message.encode())
    assert check_now(flow).error is None
    return payloads()


def mixed(*parts, headers=""):
    body = "".join(f"--b\n{part}\n" for part in parts)
    return f"{headers}Content-Type: multipart/mixed;\n boundary=b\n\n{body}--b--\n"


def test_every_header_is_unfolded_and_decoded(dovecot):
    headers = (
        "Subject: Invoice for\n March\n\tfrån =?iso-8859-1?q?=C5sa?=\n =?utf-8?q?_Lind=0D=0AAB?=\n"
        'From: "Lind,\n\tÅsa"\n <asa@example.com>\nTo: a@example.com,\n\tB\n <b@example.com>\n'
        "Message-ID:\n <long\n -id@example.com>\nDate: Mon, 2 Mar 2026\n 09:00:00 +0000\n"
    )
    names = [
        'filename="Report for\n March.pdf"',
        'filename="=?utf-8?q?r=C3=A4k?=\n =?utf-8?q?ning.pdf?="',
        "filename*0*=utf-8''r%C3%A4k;\n filename*1*=ning.pdf",
        'filename="räkning\n 2.pdf"',
    ]
    files = [
        f"Content-Disposition: attachment;\n {name}\nContent-Transfer-Encoding:\n base64\n\nAAEC" for name in names
    ]
    [mail] = received(dovecot, "folded", mixed(*files, headers=headers))
    assert [mail[key] for key in ("subject", "from_name", "to", "message_id", "date", "unreadable")] == [
        "Invoice for March från Åsa Lind AB",
        "Lind, Åsa",
        ["a@example.com", "b@example.com"],
        "<long-id@example.com>",
        "2026-03-02T09:00:00+00:00",
        [],
    ]
    assert [(file["name"], file["size"]) for file in mail["attachments"]] == [
        (name, 3) for name in ("Report for March.pdf", "räkning.pdf", "räkning.pdf", "räkning 2.pdf")
    ]


def test_mail_without_text_of_its_own_gets_it_from_its_html(dovecot):
    forwarded = "Content-Type: message/rfc822\n\nSubject: Old\n\nÄldre"
    mails = received(dovecot, "html", HTML, mixed("\n ", HTML), mixed(HTML, forwarded), mixed("\nAs written", HTML))
    assert [mail["text"] for mail in mails] == ["R&D\n\nOrder 7"] * 3 + ["As written"]
    assert mails[2]["attachments"][0]["content_type"] == "message/rfc822"
