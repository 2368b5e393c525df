import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Annotated, Any

from connectors.sdk import (
    ClientCredentials,
    Connector,
    Context,
    Day,
    Effect,
    Field,
    OAuth2,
    OneOf,
    Option,
    Response,
    Way,
    bad_input,
    dig,
    filled,
    messages,
    refusal,
    stated,
)

API = "api.xro/2.0"
TOKEN_URL = "https://identity.xero.com/connect/token"
SCOPE = "accounting.payments accounting.settings.read"
GUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)

AUTH = OneOf(
    oauth2=Way(
        "Sign in with Xero",
        OAuth2(
            authorize_url="https://login.xero.com/identity/connect/authorize",
            token_url=TOKEN_URL,
            scope=f"offline_access {SCOPE}",
            client_auth="header",
        ),
        "Create a web app under My Apps at developer.xero.com. Its Configuration page has the ID and the secret.",
    ),
    client_credentials=Way(
        "Custom connection",
        ClientCredentials(token_url=TOKEN_URL, scope=SCOPE, client_auth="header"),
        "Create a custom connection under My Apps at developer.xero.com, with the scopes accounting.payments and "
        "accounting.settings.read, and have it authorised.",
    ),
)


def organisation(
    tenant_id: Annotated[
        str, Field("Organisation ID", "For API requests, or if there are several. Testing the connection shows it.")
    ] = "",
) -> None: ...


def check(response: Response) -> None:
    if response.status < 400:
        return
    body, advice = stated(response), None
    inner = [said for part in body.get("Elements") or [] for said in messages(dig(part, "ValidationErrors"), "Message")]
    # Xero misspells the standard insufficient_scope.
    if "ent_scope" in response.headers.get("www-authenticate", ""):
        advice = "The connection lacks a scope for this. Add it to the connection's scope, and sign in again."
    limit = response.headers.get("x-rate-limit-problem")
    reasons = inner or [body.get("Message") or body.get("Detail"), limit and f"{limit} limit"]
    is_disconnected = response.status == 403 and body.get("Detail") == "AuthenticationUnsuccessful"
    if is_disconnected:
        advice = "The connection does not reach that organisation. Check its ID, or sign in again."
    raise refusal(response, *reasons, advice=advice, rejected=is_disconnected)


xero = Connector(
    "xero",
    description="Record payments against invoices.",
    color="#0891b2",
    base_url="https://api.xero.com",
    connection=organisation,
    auth=AUTH,
    help="Xero ends a sign-in that has not been used for 60 days.",
    headers=lambda connection: {"Accept": "application/json", "xero-tenant-id": connection.get("tenant_id") or None},
    check_response=check,
    rate_limit="60/m",
)


@xero.test
def list_organisations(ctx: Context) -> str:
    return f"Connected to {_listed(ctx.http.get('connections').json())}."


def accounts(ctx: Context) -> Iterator[Option]:
    for account in ctx.http.get(f"{API}/Accounts", headers=_tenant(ctx)).json()["Accounts"]:
        if account.get("Status") == "ACTIVE" and (account["Type"] == "BANK" or account.get("EnablePaymentsToAccount")):
            yield Option(account["AccountID"], account["Name"])


PAYMENT = {
    "PaymentID": "61ed71fc-01bf-4eb8-8419-8a18789ff45f",
    "Date": "2026-03-02",
    "Amount": 125.0,
    "Reference": "pi_3Nq7sample",
    "Status": "AUTHORISED",
    "Invoice": {"InvoiceID": "c7c37b83-ac95-45ea-88ba-8ad83a5f22fe", "InvoiceNumber": "INV-1042"},
}


# A write, because Xero keeps the idempotency key for only six minutes.
@xero.action(effect=Effect.WRITE, sample=PAYMENT, summary="{amount} for {invoice}")
def record_payment(
    ctx: Context,
    invoice: Annotated[str, Field("Invoice", "Its number or ID. It must be approved.")],
    account: Annotated[str, Field("Account", "The code or ID of the account that was paid into.", options=accounts)],
    amount: Annotated[float, Field("Amount", "In the invoice's currency, such as 12.50. Not in cents.", min=0.01)],
    date: Annotated[Day, Field("Date", "Such as 2026-04-03.")],
    reference: Annotated[str, Field("Reference", max_length=255)] = "",
) -> Any:
    """Record that an invoice was paid, in full or in part."""
    payment = filled(
        Invoice={"InvoiceID" if GUID.fullmatch(invoice.strip()) else "InvoiceNumber": invoice.strip()},
        Account={"AccountID" if GUID.fullmatch(account.strip()) else "Code": account.strip()},
        Amount=amount,
        Date=date,
        Reference=reference,
    )
    headers = _tenant(ctx) | {"Idempotency-Key": ctx.idempotency_key}
    response = ctx.http.put(f"{API}/Payments?summarizeErrors=true", json={"Payments": [payment]}, headers=headers)
    (recorded,) = response.json()["Payments"]
    if errors := recorded.get("ValidationErrors"):
        raise refusal(response, *messages(errors, "Message"))
    if stamp := re.match(r"/Date\((\d+)", recorded.get("Date", "")):
        recorded["Date"] = datetime.fromtimestamp(int(stamp[1]) / 1000, UTC).date().isoformat()
    return recorded


def _tenant(ctx: Context) -> dict[str, str]:
    if ctx.connection["tenant_id"]:
        return {}
    tenants = ctx.http.get("connections").json()
    if len(tenants) != 1:
        raise bad_input(f"Edit the connection and give it an organisation ID. It reaches {_listed(tenants)}.")
    return {"xero-tenant-id": tenants[0]["tenantId"]}


def _listed(tenants: list[dict[str, Any]]) -> str:
    return ", ".join(f"{tenant.get('tenantName')} ({tenant['tenantId']})" for tenant in tenants) or "no organisation"
