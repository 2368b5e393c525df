import base64
import hmac
import json
import time

import pytest
import stripe

from automate.models import Connection, Event
from automate.triggers.activation import activate, deactivate, rotate_address
from automate.workflows.connections import save_connection
from tests.support.triggers import deliver, deliver_together, hook, live, payloads
from tests.triggers.test_webhook_bodies import MULTIPART, UPLOAD

pytestmark = pytest.mark.usefixtures("triggers")

SECRET = "whsec_shared-with-the-sender"


def guarded(methods="POST", **fields):
    save_connection("sender", "webhook", {"secret": SECRET, **fields})
    return live(hook(connection="sender", methods=methods))


def digest(body, secret=SECRET):
    return hmac.digest(secret.encode(), body, "sha256")


def test_the_signature_is_over_the_raw_bytes():
    flow, body = guarded(), b'{ "z":1.50,  "a":"\\u00f1" }'
    for signature in (
        digest(body).hex(),
        f"sha256={digest(body).hex().upper()}",
        base64.b64encode(digest(body)).decode(),
    ):
        assert deliver(flow, body, headers={"X-Signature": signature}).status == 202
        assert deliver(flow, json.loads(body), headers={"X-Signature": signature}).status == 401
    assert [deliver(flow, b"{", headers={"X-Signature": text}).status for text in ("", "=", "é")] == [401] * 3
    assert payloads() == [{"z": 1.5, "a": "ñ"}] * 3


def test_one_changed_byte_of_an_upload_is_refused_for_the_owner_to_see():
    flow, signed = guarded(), {"headers": {"X-Signature": digest(UPLOAD).hex()}, "content_type": MULTIPART}
    assert [deliver(flow, body, **signed).status for body in (UPLOAD, UPLOAD.replace(b"\xfe", b"\xfd"))] == [202, 401]
    assert "signature does not match" in flow.refusals.get().reason
    assert len(payloads()) == 1


@pytest.mark.parametrize("auth", ["header", "query"])
def test_a_shared_secret_is_checked_and_never_stored(auth):
    flow = guarded("GET", auth=auth, name="X-Word")
    for word, status in [(SECRET, 202), ("guess", 401), ("", 401)]:
        carried = {"headers": {"X-Word": word}} if auth == "header" else {"query": f"X-Word={word}"}
        assert deliver(flow, method="GET", **carried).status == status
    assert SECRET not in str(Event.objects.values().get())


def test_without_its_connection_a_webhook_asks_for_the_event_again():
    flow = guarded()
    Connection.objects.all().delete()
    answer = deliver(flow, {})
    assert (answer.status, answer.headers["retry-after"], payloads()) == (503, "5", [])


def test_the_address_outlives_deactivation_until_it_is_rotated():
    flow = live(hook())
    deactivate(flow)
    assert (deliver(flow).status, flow.refusals.get().reason) == (404, "The workflow was not active.")
    activate(flow)
    assert deliver(flow).status == 202
    rotate_address(renewed := type(flow).objects.get())
    assert (deliver(flow).status, deliver(renewed).status) == (404, 202)


def test_only_recent_refusals_are_kept():
    deliver_together(flow := live(hook()), [b"{"] * 70)
    deliver(flow, method="PUT")
    assert (flow.refusals.count(), flow.refusals.first().status) == (50, 405)


def from_stripe(flow, event_id="evt_1", kind="payment_intent.succeeded", age=0, secrets=(SECRET,)):
    body = json.dumps({"id": event_id, "object": "event", "type": kind, "data": {"object": {"amount": 5}}}, indent=2)
    at = int(time.time()) - age
    signatures = [stripe.WebhookSignature._compute_signature(f"{at}.{body}", secret) for secret in secrets]
    header = ",".join([f"t={at}", *(f"v1={signature}" for signature in signatures), "v0=ignored"])
    try:
        stripe_accepts = stripe.WebhookSignature.verify_header(body, header, SECRET, tolerance=300)
    except stripe.SignatureVerificationError:
        stripe_accepts = False
    answer = deliver(flow, body.encode(), headers={"Stripe-Signature": header})
    assert (answer.status == 202) == stripe_accepts
    return answer


@pytest.fixture
def payments():
    save_connection("shop", "stripe", {"webhook_secret": SECRET})
    return live({"connector": "stripe", "event": "payment_event", "connection": "shop"})


def test_stripe_events_run_once_and_only_for_wanted_types(payments):
    runs = [
        from_stripe(payments).json["run"],
        from_stripe(payments, age=5).json["run"],
        from_stripe(payments, "evt_2", "charge.succeeded").json["run"],
        from_stripe(payments, "evt_3", "payment_intent.payment_failed", secrets=("old", SECRET, "new")).json["run"],
    ]
    assert list(map(bool, runs)) == [True, False, False, True]
    assert [event["id"] for event in payloads()] == ["evt_1", "evt_3"]


def test_stripe_signatures_that_are_old_wrong_or_garbled_are_refused(payments):
    assert from_stripe(payments, age=301).status == 401
    assert from_stripe(payments, secrets=["another"]).status == 401
    assert {deliver(payments, {}, headers={"Stripe-Signature": text}).status for text in ("", "t=x,v1", ",")} == {401}
    assert payloads() == []


def test_a_stripe_connection_without_a_signing_secret_accepts_nothing(payments):
    save_connection("shop", "stripe", {"api_key": "sk_test_1"})
    assert from_stripe(payments, secrets=[""]).status == 401
