"""No byte of a delivery is replaced: it is read as declared, kept whole, or refused with the cause."""

import pytest

from automate.models import Event, SavedFile
from tests.support.triggers import deliver, hook, live, payloads
from tests.triggers.webhooks.uploads import MULTIPART

pytestmark = pytest.mark.usefixtures("triggers")

FORM = "application/x-www-form-urlencoded"
XML = '<?xml version="1.0" encoding="ISO-8859-1"?><a>Müller</a>'


def multipart(*parts):
    start = b"--XX\r\nContent-Disposition: form-data; "
    return b"".join(b"%s%s\r\n\r\n%s\r\n" % (start, head, content) for head, content in parts) + b"--XX--\r\n"


def assert_read(flow, bodies):
    assert [deliver(flow, body, content_type=label).status for label, body, _ in bodies] == [202] * len(bodies)
    assert payloads() == [payload for _, _, payload in bodies]


def test_what_a_delivery_declares_is_honoured():
    declaring = multipart((b'name="n\xe5"', b"\x80"), (b'name="_charset_"', b"windows-1252"))
    assert_read(
        live(hook()),
        [
            ("text/xml", XML.encode("latin-1"), XML),
            ("application/soap+xml", XML.encode("latin-1"), XML),
            ("text/csv", "a;Å".encode("utf-16"), "a;Å"),
            ("application/json", '["Å"]'.encode("utf-16-le"), ["Å"]),
            (FORM, b"name=M%FCller+%80&charset=windows-1252", {"name": "Müller €", "charset": "windows-1252"}),
            (f"{FORM}; charset=ISO-8859-1", b"a=%FC&b=\xfc", {"a": "ü", "b": "ü"}),
            (f"{FORM}; charset=Shift_JIS", b"a=%83e%83X%83g", {"a": "テスト"}),
            (MULTIPART, declaring, {"nå": "€", "_charset_": "windows-1252"}),
            (MULTIPART, multipart((b"name=a\r\nContent-Type: text/plain; charset=koi8-r", b"\xd1")), {"a": "я"}),
        ],
    )


def test_the_triggers_encoding_is_for_what_declares_none():
    flow = live(hook(encoding="windows-1252", methods=["POST", "GET"]))
    assert_read(
        flow,
        [
            (FORM, b"name=M%FCller", {"name": "Müller"}),
            ("text/plain", b"5 \x80", "5 €"),
            ("text/plain; charset=utf-8", "5 €".encode(), "5 €"),
            ("application/json", b'["\x80"]', ["€"]),
            ("application/json", '["€"]'.encode(), ["€"]),
            (MULTIPART, multipart((b"name=a", b"\x80")), {"a": "€"}),
        ],
    )
    deliver(flow, method="GET", query="name=M%FCller")
    deliver(flow, b"\xff\xd8\xff", content_type="image/jpeg")
    assert (payloads()[-2], payloads()[-1]["size"]) == ({"name": "Müller"}, 3)


def test_an_unknown_encoding_cannot_be_activated():
    with pytest.raises(Exception, match="such as windows-1252"):
        live(hook(encoding="hex"))


def test_fields_that_do_not_decode_are_refused_with_the_cause():
    flow = live(hook(methods=["POST", "GET"]))
    answers = [
        deliver(flow, b"name=M%FCller", content_type=FORM),
        deliver(flow, b'["M\xfcller"]'),
        deliver(flow, method="GET", query="name=M%FCller"),
    ]
    assert {(answer.status, "byte FC" in answer.text, "encoding" in answer.text) for answer in answers} == {
        (400, True, True)
    }
    assert (payloads(), flow.refusals.count()) == ([], 3)


def test_text_that_does_not_decode_is_kept_whole():
    flow = live(hook())
    deliver(flow, b"M\xfcller", content_type="text/plain", query="from=M%FCller", headers={"X-Name": "Åsa"})
    parts = (b"name=note", b"\xe5\r\n"), (b'name=doc; filename="C:\\docs\\\xe5r.pdf"', b"\r\n%PDF\n")
    deliver(flow, multipart(*parts, (b"name=b; filename=a; filename*=iso-8859-1''%E5r", b"")), content_type=MULTIPART)
    assert {file.name: bytes(file.content) for file in SavedFile.objects.all()} == {
        "body": b"M\xfcller",
        "note": b"\xe5\r\n",
        "%E5r.pdf": b"\r\n%PDF\n",
        "år": b"",
    }
    request = Event.objects.earliest("run_id").context["scope"]["request"]
    assert (request["query"], request["headers"]["x-name"]) == ({"from": "M%FCller"}, "Åsa")


def test_half_a_character_is_replaced():
    assert_read(live(hook()), [("application/json", rb'{"\ud83d": "Great \ud83d"}', {"\ufffd": "Great \ufffd"})])


def test_json_lines_are_a_list():
    flow = live(hook())
    labels = ["application/x-ndjson", "application/jsonl; charset=utf-8", "application/x-jsonlines"]
    bodies = [(label, b'{"a":1}\r\n\n{"a":2}\n', [{"a": 1}, {"a": 2}]) for label in labels]
    assert_read(flow, [*bodies, (labels[0], b'{"a":1}', [{"a": 1}]), (labels[0], b"", [])])
    for broken in (b'1\n\n{"a":\n2', b"1\n\n2,3"):
        answer = deliver(flow, broken, content_type=labels[0])
        assert (answer.status, "in line 3" in answer.text) == (400, True)
