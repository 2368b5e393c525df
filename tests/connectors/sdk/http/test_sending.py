import email
import email.policy

import pytest

from connectors.sdk import Effect, installed
from tests.connectors.calling import MemoryHost, context, failure, request


def test_json_keeps_its_types_order_and_big_integers(fake_http):
    data = {"z": 2**70, "ok": False, "xs": [1, None], "zip": "0150", "name": "Åsa\0"}
    assert request(fake_http.reply("/", json=data), method="post", json=data) == data
    [sent] = fake_http.requests
    assert (sent.method, sent.headers["Content-Type"]) == ("POST", "application/json")
    assert list(sent.json.items()) == list(data.items())


def test_json_text_is_sent_as_written_and_refused_if_broken(fake_http):
    url = fake_http.reply("/")
    request(url, method="POST", json='{ "a":1.50 }')
    error = failure(request, url, method="POST", json='{"a": }')
    assert [sent.body for sent in fake_http.requests] == [b'{ "a":1.50 }']
    assert (error.kind, error.sent) == ("input", False)


def test_query_adds_to_the_address_and_a_list_repeats_its_key(fake_http):
    request(fake_http.reply("/") + "?v=2", query={"colour": ["red", "blue"], "q": "a&b c", "on": True, "no": None})
    assert fake_http.requests[0].target == "/?v=2&colour=red&colour=blue&q=a%26b%20c&on=true"


def test_an_address_is_escaped_once(fake_http):
    request(fake_http.url("/100%/a%2Fb/å b?x=%26#part"), accept_status=404)
    assert fake_http.requests[0].target == "/100%25/a%2Fb/%C3%A5%20b?x=%26"


@pytest.mark.parametrize("path", ["/users/../admin", "/users/%2E%2e/admin", "/users/..", "/users/.?x=1"])
def test_data_cannot_climb_out_of_its_part_of_the_path(fake_http, path):
    assert failure(request, fake_http.url(path)).kind == "input"
    assert not fake_http.requests


@pytest.mark.parametrize("url", ["/orders", "file:///tmp/x", "http://", "http://127.0.0.1:port/", "http://[::1"])
def test_a_bad_address_is_an_input_error(url):
    error = failure(request, url)
    assert (error.kind, error.sent) == ("input", False)


def test_a_form_flattens_lists_and_objects(fake_http):
    request(fake_http.reply("/"), method="POST", form={"tag": ["x", "y"], "meta": {"n": 7}, "rows": [{"a": "å"}]})
    assert fake_http.requests[0].form == {"tag": ["x", "y"], "meta[n]": ["7"], "rows[0][a]": ["å"]}


def test_headers_replace_the_defaults_in_any_letter_case(fake_http):
    headers = {"content-type": "text/csv", "USER-AGENT": "mine", "X-N": 7, "X-Name": "Åsa €", "Content-Length": 1}
    request(fake_http.reply("/"), method="PUT", body="a,b", headers=headers)
    [sent] = fake_http.requests
    assert (sent.headers.get_all("Content-Type"), sent.headers.get_all("User-Agent")) == (["text/csv"], ["mine"])
    assert (sent.headers["X-N"], sent.body) == ("7", b"a,b")
    assert sent.headers["X-Name"].encode("latin-1").decode() == "Åsa €"


@pytest.mark.parametrize("headers", [{"X-A": "a\r\nX-B: b"}, {"X-A": "a\n b"}, {"X-A: a\r\nX-B": "b"}, {"": "b"}])
def test_data_cannot_become_a_header(fake_http, headers):
    assert failure(request, fake_http.reply("/"), headers=headers).kind == "input"
    assert not fake_http.requests


def test_two_bodies_are_refused(fake_http):
    assert "not both" in failure(request, fake_http.url(), json={"a": 1}, form={"a": 1}).message


def test_a_download_is_uploaded_byte_for_byte(fake_http):
    content, host = bytes(range(256)), MemoryHost()
    url = fake_http.reply("/all.bin", body=content, headers={"Content-Type": "application/octet-stream"})
    file = request(url, context(host=host))
    upload = {"files": {"doc": file}, "form": {"note": "hi"}, "headers": {"Content-Type": "multipart/form-data"}}
    request(fake_http.reply("/up"), context(host=host), method="POST", **upload)
    request(fake_http.url("/up"), context(host=host), method="PUT", body=file)
    multipart, plain = fake_http.to("/up")
    head = f"Content-Type: {multipart.headers['Content-Type']}\r\n\r\n".encode()
    note, doc = email.message_from_bytes(head + multipart.body, policy=email.policy.default).iter_parts()
    assert (note.get_content(), doc.get_filename(), doc.get_content()) == ("hi", "all.bin", content)
    assert plain.body == content


def test_the_idempotency_key_goes_only_with_safe_to_repeat(fake_http):
    url = fake_http.reply("/")
    request(url, method="POST")
    request(url, context(safe_to_repeat=True), method="POST")
    request(url, context(safe_to_repeat=True), method="POST", headers={"idempotency-key": "own"})
    assert [sent.headers.get_all("Idempotency-Key") for sent in fake_http.requests] == [None, ["key-1"], ["own"]]


def test_cookies_are_not_carried_from_one_step_to_the_next(fake_http):
    url = fake_http.reply("/", headers={"Set-Cookie": "session=1"})
    request(url)
    request(url)
    assert "Cookie" not in fake_http.requests[1].headers


@pytest.mark.parametrize(
    ("method", "effect"),
    [(None, Effect.READ), ("head", Effect.READ), ("PUT", Effect.WRITE), ("{{ trigger.method }}", Effect.WRITE)],
)
def test_only_reading_methods_count_as_reads(method, effect):
    assert installed()["http"].actions["http_request"].effect_of({"method": method}) == effect


LATIN_XML = '<?xml version="1.0" encoding="ISO-8859-1"?><a>ü</a>'


@pytest.mark.parametrize(
    ("content_type", "given", "sent"),
    [
        ("text/xml", {"body": LATIN_XML}, LATIN_XML.encode("latin-1")),
        ("text/xml; charset=utf-8", {"body": LATIN_XML}, LATIN_XML.encode()),
        ("application/json; charset=windows-1252", {"json": ["€"]}, b'["\x80"]'),
        ("application/x-www-form-urlencoded; charset=windows-1252", {"form": {"a": "ü"}}, b"a=%FC"),
        ("application/x-ndjson", {"body": [{"a": 1}, 2]}, b'{"a":1}\n2\n'),
    ],
)
def test_a_body_is_written_as_its_content_type_declares(fake_http, content_type, given, sent):
    request(fake_http.reply("/"), method="POST", headers={"Content-Type": content_type}, **given)
    assert fake_http.requests[0].body == sent


def test_a_character_that_the_declared_encoding_lacks_is_not_replaced(fake_http):
    error = failure(request, fake_http.reply("/"), body="€", headers={"Content-Type": "text/plain; charset=latin1"})
    assert ("has no character '€'" in error.message, fake_http.requests) == (True, [])
