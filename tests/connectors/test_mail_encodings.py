import pytest

from connectors.email.received import describe
from tests.connectors.calling import context


@pytest.mark.parametrize(
    ("raw", "part", "text"),
    [
        (b"Subject: M\xfcller\r\n\r\n", "subject", "Müller"),
        (b"Subject: \xc3\xa5 =?utf-8?Q?M=C3?= =?utf-8?Q?=BCller_=FC?= 2\r\n\r\n", "subject", r"å Müller \xfc 2"),
        (b"Subject: =?utf-7?Q?Great_+2D0-?=\r\n\r\n", "subject", "Great \ufffd"),
        (b"Content-Type: text/plain; charset=us-ascii\r\n\r\nM\xc3\xbcller", "text", "Müller"),
        (b"Content-Type: text/plain; charset=utf-8\r\n\r\nM\xfcller", "text", r"M\xfcller"),
        (b"Content-Type: text/plain; charset=utf-7\r\n\r\nGreat +2D0-", "text", "Great \ufffd"),
        (b"Content-Type: text/html\r\n\r\n<meta charset=windows-1252>5 \x80", "text", "5 €"),
    ],
)
def test_no_byte_of_a_mail_is_dropped(raw, part, text):
    assert describe(context("email"), raw, True)[part] == text
