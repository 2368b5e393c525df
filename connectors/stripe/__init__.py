from collections.abc import Mapping
from typing import Annotated, Any

from connectors.sdk import Accepted, Connector, Credentials, Delivery, Field, Refused
from connectors.sdk.errors import bad_input
from connectors.sdk.hooks import require_recent, require_signature, signature_header
from connectors.stripe.actions import add_actions, check


class Keys:
    def fields(
        self,
        webhook_secret: Annotated[
            str, Field("Signing secret", "For triggers. It begins with whsec_.", secret=True)
        ] = "",
        api_key: Annotated[str, Field("API key", "For actions: a secret or restricted key.", secret=True)] = "",
    ) -> None: ...

    def credentials(self, connection: Mapping[str, Any]) -> Credentials:
        if not connection["api_key"]:
            raise bad_input("The connection to Stripe has no API key. Edit it and add one.")
        return Credentials({"Authorization": f"Bearer {connection['api_key'].strip()}"})


stripe = Connector(
    "stripe",
    description="React to payments, add customers and refund.",
    color="#635bff",
    base_url="https://api.stripe.com/v1",
    auth=Keys(),
    help="In Stripe's Dashboard, API keys has the key, and each endpoint under Webhooks its signing secret.",
    headers={"Stripe-Version": "2023-08-16"},
    check_response=check,
)
add_actions(stripe)

PAYMENT_TYPES = ["payment_intent.succeeded", "payment_intent.payment_failed"]
PAYMENT = {
    "id": "pi_3Nq7sample",
    "object": "payment_intent",
    "amount": 12500,
    "amount_received": 12500,
    "currency": "usd",
    "status": "succeeded",
    "customer": "cus_Ob4sample",
    "description": "Order 1042",
    "receipt_email": "customer@example.com",
    "last_payment_error": None,
    "metadata": {},
}
EVENT = {
    "id": "evt_3Nq7sample",
    "object": "event",
    "type": "payment_intent.succeeded",
    "created": 1772442000,
    "livemode": False,
    "data": {"object": PAYMENT},
}
SETUP = (
    "In Stripe's Dashboard, open Webhooks and add an endpoint with this address.",
    f"Select the snapshot payload and this trigger's event types: by default, {' and '.join(PAYMENT_TYPES)}.",
    "Copy the endpoint's signing secret, which begins with whsec_, into this trigger's connection.",
    "Activate the workflow and make a test payment.",
)


def signed_by_stripe(delivery: Delivery) -> None:
    # While a secret is being rolled, the header holds a v1 for each.
    parts = [part.strip().partition("=")[::2] for part in signature_header(delivery, "Stripe-Signature").split(",")]
    timestamp = next((value for name, value in parts if name == "t"), "")
    signatures = [value for name, value in parts if name == "v1"]
    require_signature(delivery.connection["webhook_secret"], f"{timestamp}.".encode() + delivery.body, *signatures)
    require_recent(timestamp)


@stripe.webhook(verify=signed_by_stripe, sample=EVENT, setup=SETUP, label="Payment Event")
def payment_event(
    delivery: Delivery,
    /,
    types: Annotated[list[str], Field("Event types", "Stripe's names. Others start nothing.")] = PAYMENT_TYPES,
) -> Accepted | None:
    """Start a run when a payment succeeds or fails."""
    event = delivery.payload
    if not (isinstance(event, dict) and event.get("id") and event.get("type")):
        raise Refused("The body is not a Stripe event.", 400)
    wanted = " ".join(types or PAYMENT_TYPES).replace(",", " ").lower().split()
    return Accepted(event, key=event["id"]) if event["type"] in wanted else None
