import gzip
import time
import zlib
from email.utils import formatdate

import pytest

from tests.connectors.calling import context, failure, request

OK = b'{"ok":true}'
JSON = {"Content-Type": "application/json"}
LATIN_XML = '<?xml version="1.0" encoding="ISO-8859-1"?><a>Müller</a>'
LATIN_HTML = '<meta http-equiv="Content-Type" content="text/html; charset=iso-8859-1"><p>Müller'


@pytest.mark.parametrize(
    ("encoding", "packed"),
    [
        ("gzip", gzip.compress(OK)),
        ("GZIP", gzip.compress(OK[:4]) + gzip.compress(OK[4:])),
        ("deflate", zlib.compress(OK)),
        ("deflate", zlib.compress(OK, wbits=-15)),
    ],
    ids=["gzip", "gzip in two members", "deflate", "bare deflate"],
)
def test_each_offered_encoding_is_read_and_a_cut_off_stream_fails(fake_http, encoding, packed):
    headers = JSON | {"Content-Encoding": encoding}
    assert request(fake_http.reply("/", body=packed, headers=headers)) == {"ok": True}
    assert fake_http.requests[0].headers["Accept-Encoding"] == "gzip, deflate"
    assert "cut off" in failure(request, fake_http.reply("/", body=packed[:-3], headers=headers)).message


def test_an_encoding_that_was_not_offered_is_named(fake_http):
    assert "“br”" in failure(request, fake_http.reply("/", body=b"x", headers={"Content-Encoding": "br"})).message


@pytest.mark.parametrize("status", [200, 204])
def test_an_empty_body_is_null_with_a_readable_status(fake_http, status):
    url = fake_http.reply("/", status, headers=JSON | {"Content-Encoding": "gzip"})
    assert request(url) is None
    assert request(url, context(raw_response=True))["status"] == status


@pytest.mark.parametrize(
    ("content_type", "body", "value"),
    [
        ("text/plain; charset=ISO-8859-1", "Åsa".encode("latin-1"), "Åsa"),
        ('application/json; Charset="UTF-16"', '{"a":"Å"}'.encode("utf-16"), {"a": "Å"}),
        ("text/plain", "Åsa".encode(), "Åsa"),
        ("text/plain; charset=nonsense", "Åsa".encode(), "Åsa"),
        ("text/plain; charset=unicode_escape", rb"\ud800", r"\ud800"),
        ("text/plain; charset=windows-1252", b"\x80", "€"),
        ("text/plain; charset=Shift_JIS", "日本".encode("shift_jis"), "日本"),
        ("application/vnd.shop+json", b'\xef\xbb\xbf{"k":5}', {"k": 5}),
        ("text/plain", b'{"k":5}', {"k": 5}),
        ("text/plain", b"00731", "00731"),
        ("text/plain", b"731", "731"),
        ("application/json", b"731", 731),
        ("application/json", b"OK", "OK"),
        ("application/atom+xml", b"<a/>", "<a/>"),
        ("", b"hello", "hello"),
        ("text/xml", LATIN_XML.encode("latin-1"), LATIN_XML),
        ("text/xml; charset=utf-8", LATIN_XML.encode("latin-1"), LATIN_XML),
        ("text/html", LATIN_HTML.encode("latin-1"), LATIN_HTML),
        ("text/csv", "a;Å".encode("utf-16"), "a;Å"),
        ("text/plain; charset=iso-8859-1", "Åsa".encode("utf-8-sig"), "Åsa"),
        ("application/json", rb'{"a": "Great \ud83d"}', {"a": "Great \ufffd"}),
        ("application/json", b'["\xed\xa0\xbd"]', ["\ufffd"]),
        ("application/x-ndjson", '{"a":"\u2028"}\r\n\n[2]\n'.encode(), [{"a": "\u2028"}, [2]]),
        ("application/jsonl", b"1", [1]),
        ("application/jsonlines", b"", []),
        ("application/json-seq", b'\x1e{\n"a":1}\n\x1e2\n', [{"a": 1}, 2]),
    ],
)
def test_text_is_read_by_its_declared_charset_or_as_utf8(fake_http, content_type, body, value):
    assert request(fake_http.reply("/", body=body, headers={"Content-Type": content_type})) == value


@pytest.mark.parametrize("content_type", ["image/png", "text/plain", ""])
def test_what_is_not_text_becomes_a_file(fake_http, content_type):
    headers = {"Content-Type": content_type, "Content-Disposition": "attachment; filename*=UTF-8''..%2F%C3%85.png"}
    ctx = context()
    file = request(fake_http.reply("/", body=bytes(range(256)), headers=headers), ctx)
    assert (file["name"], ctx.host.read_file(file), ctx.saved_file) == ("Å.png", bytes(range(256)), None)


def test_a_file_name_in_plain_utf8_is_kept(fake_http):
    header = 'attachment; filename="år.pdf"'.encode().decode("latin-1")
    assert request(fake_http.reply("/", body=b"\0", headers={"Content-Disposition": header}))["name"] == "år.pdf"


def test_a_file_name_in_latin_1_is_kept(fake_http):
    headers = {"Content-Disposition": 'attachment; filename="år.pdf"'}
    assert request(fake_http.reply("/", body=b"\0", headers=headers))["name"] == "år.pdf"


def test_a_list_that_does_not_fit_its_charset_fails_with_the_cause(fake_http):
    error = failure(request, fake_http.reply("/", body=b'["M\xfcller"]', headers=JSON), paginate={})
    assert ("is not text in UTF-8, because of the byte FC" in error.message, error.body) == (True, r'["M\xfcller"]')


def test_saving_keeps_the_exact_bytes_and_the_output_stays_parsed(fake_http):
    ctx = context(save_as_file=True)
    assert request(fake_http.reply("/report", body=b'{ "a":1.50 }', headers=JSON), ctx) == {"a": 1.5}
    assert (ctx.saved_file["name"], ctx.host.files) == ("report.json", [b'{ "a":1.50 }'])


def test_broken_json_fails_and_says_that_the_server_answered(fake_http):
    error = failure(request, fake_http.reply("/", body='{"a":', headers=JSON))
    assert "answered 200 OK, but the body is not valid JSON" in error.message
    assert error.body == '{"a":'


def test_an_error_status_fails_with_its_body_unless_accepted(fake_http):
    url = fake_http.reply("/", 404, json={"error": "no such order"})
    error = failure(request, url, context(raw_response=True))
    assert (error.kind, error.status, error.body, error.sent) == ("http", 404, {"error": "no such order"}, True)
    assert error.message == '127.0.0.1 answered 404 Not Found: {"error":"no such order"}'
    for accepted in (404, [409, "404"], "409, 404"):
        assert request(url, accept_status=accepted) == {"error": "no such order"}


def test_retry_after_is_read_as_seconds_or_as_a_date_and_nothing_is_resent(fake_http):
    def refusal(header):
        return failure(request, fake_http.reply("/", 429, headers={"Retry-After": header}))

    assert (refusal("90").retry_after, refusal("90").rate_limited) == (90, False)
    assert 3500 < refusal(formatdate(time.time() + 3600, usegmt=True)).retry_after <= 3600
    assert [refusal(header).retry_after for header in ("Mon, 01 Jan 2001 00:00:00 GMT", "soon")] == [0, None]
    assert len(fake_http.requests) == 5


def test_the_raw_response_has_status_headers_body_url_and_time(fake_http):
    url = fake_http.reply("/a", 201, json=[1], headers={"X-Id": "7"})
    output = request(url, context(raw_response=True), query={"q": 1})
    assert list(output) == ["status", "headers", "body", "url", "elapsed_ms"]
    assert (output["status"], output["headers"]["x-id"], output["body"], output["url"]) == (201, "7", [1], f"{url}?q=1")


def test_early_hints_are_not_taken_for_the_answer(fake_http):
    wire = b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\nreal"
    assert request(fake_http.reply("/", raw=lambda sock: sock.sendall(wire))) == "real"


@pytest.mark.parametrize(
    "wire",
    [
        b"",
        b"SSH-2.0\r\n",
        b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf",
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\n",
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n-1\r\nendless",
    ],
)
def test_a_broken_answer_is_a_network_error_and_is_not_asked_for_again(fake_http, wire):
    error = failure(request, fake_http.reply("/", raw=lambda sock: sock.sendall(wire)), method="POST")
    assert (error.kind, error.sent, len(fake_http.requests)) == ("network", True, 1)
