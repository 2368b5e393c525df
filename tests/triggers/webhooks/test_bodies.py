import gzip

import pytest

from automate.core.expressions import Scope, compile_value, reference_to
from automate.models import Event, FileUse, SavedFile
from tests.support.triggers import deliver, hook, live, payloads
from tests.triggers.webhooks.uploads import MULTIPART, UPLOAD

pytestmark = pytest.mark.usefixtures("triggers")

FORM = "application/x-www-form-urlencoded"


def test_bodies_are_read_by_their_label():
    flow = live(hook())
    bodies = [
        ("application/json", b'[{"n":1},{"n":2}]', [{"n": 1}, {"n": 2}]),
        ("application/json", b"[]", []),
        ("application/json", b"", {}),
        ("application/json", '\ufeff{"a":"ñ"}'.encode(), {"a": "ñ"}),
        ("application/json; charset=iso-8859-1", b'{"a":"\xf1"}', {"a": "ñ"}),
        ("application/vnd.shop+json; charset=UTF-8", b'{"k":5}', {"k": 5}),
        ("", b'{"k":5}', '{"k":5}'),
        ("text/plain; charset=windows-1252", b"5 \x80", "5 €"),
        ("application/xml", b"<a/>", "<a/>"),
        (FORM, b"a=&b[]=1&c=%C3%A5", {"a": "", "b[]": ["1"], "c": "å"}),
        (FORM, b'{"k": "a=b"}', {"k": "a=b"}),
    ]
    assert {deliver(flow, body, content_type=label).status for label, body, _ in bodies} == {202}
    assert payloads() == [payload for _, _, payload in bodies]


def test_form_fields_can_be_picked_as_they_are():
    deliver(live(hook()), b"order[ship_to]=Oslo&tag=x&tag=y&full+title=A%26B", content_type=FORM)
    [form] = payloads()
    picked = [compile_value(reference_to(["trigger", name]))(Scope(trigger=form)) for name in form]
    assert picked == ["Oslo", ["x", "y"], "A&B"]


def test_an_upload_keeps_its_bytes_with_its_run():
    run_id = deliver(live(hook()), UPLOAD, content_type=MULTIPART).json["run"]
    [form], file = payloads(), SavedFile.objects.get()
    assert (form["note"], form["doc"]["name"], form["doc"]["size"]) == ("hi", "a.bin", 3)
    assert (bytes(file.content), file.id.hex, FileUse.objects.get().run_id) == (
        b"\xff\x00\xfe",
        form["doc"]["file"],
        run_id,
    )


def test_a_collected_upload_passes_to_the_batchs_run():
    flow = live(hook({"count": 2}))
    answers = [deliver(flow, UPLOAD, content_type=MULTIPART) for _ in range(2)]
    assert [use.run_id for use in FileUse.objects.all()] == [answers[1].json["run"]] * 2


def test_a_binary_body_becomes_a_file():
    deliver(live(hook()), b"\x89PNG\xff", content_type="image/png")
    assert (payloads()[0]["content_type"], bytes(SavedFile.objects.get().content)) == ("image/png", b"\x89PNG\xff")


def test_a_compressed_body_is_read_up_to_the_limit():
    flow, zipped = live(hook()), {"content-encoding": "gzip"}
    bodies = [gzip.compress(b'{"a":1}'), gzip.compress(b'{"a":1}')[:-9], gzip.compress(b" " * 11 * 2**20)]
    assert [deliver(flow, body, headers=zipped).status for body in bodies] == [202, 400, 413]
    assert payloads() == [{"a": 1}]


def test_a_malformed_body_is_refused_with_its_reason():
    flow = live(hook())
    for label, body, reason in [
        ("application/json", b'{"a":', "Not valid JSON"),
        ("application/json", b"[" * 200 + b"]" * 200, "nested"),
        (MULTIPART, UPLOAD[:-12], "boundary"),
        ("multipart/form-data", UPLOAD, "boundary"),
        ("multipart/form-data; boundary=YY", UPLOAD, "boundary"),
    ]:
        answer = deliver(flow, body, content_type=label)
        assert (answer.status, reason in answer.text, reason in flow.refusals.first().reason) == (400, True, True)
    assert payloads() == []


def test_the_request_is_stored_without_credentials():
    secret = dict.fromkeys(["Authorization", "Cookie", "X-Api-Key", "X-Gitlab-Token", "X-Hook-Secret"], "hush")
    deliver(live(hook()), {}, query="a=1", headers=secret | {"X-Topic": "paid", "Idempotency-Key": "7"})
    request = Event.objects.get().context["scope"]["request"]
    assert "hush" not in str(request)
    assert (request["method"], request["query"]) == ("POST", {"a": "1"})
    assert (request["headers"]["x-topic"], request["headers"]["idempotency-key"]) == ("paid", "7")
