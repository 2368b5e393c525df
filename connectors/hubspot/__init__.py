from collections.abc import Iterator
from operator import itemgetter
from typing import Annotated, Any

from connectors.sdk import (
    BearerToken,
    Clear,
    Connector,
    Context,
    Effect,
    EmailAddress,
    Field,
    Page,
    Response,
    as_list,
    as_text,
    changes,
    dig,
    filled,
    messages,
    recent,
    refusal,
    search_pages,
    segment,
    stated,
)

CONTACTS = "crm/objects/2026-09/contacts"
PAGE_SIZE = 200
LOCKED, MIGRATING = 423, 477
INTERNAL_NAMES = {"first_name": "firstname", "last_name": "lastname"}
# Every contact comes with these, asked for or not, and HubSpot refuses to be sent them back.
READ_ONLY = ("createdate", "hs_object_id", "lastmodifieddate")


def check(response: Response) -> None:
    if response.status >= 400:
        body = stated(response)
        reasons = messages(body.get("errors")) or [body.get("message")]
        is_limited = response.status == 429 and body.get("policyName") != "DAILY"
        raise refusal(response, *reasons, temporary=response.status in (LOCKED, MIGRATING), rate_limited=is_limited)


hubspot = Connector(
    "hubspot",
    label="HubSpot",
    description="Keep contacts up to date, and react to new ones.",
    color="#e8590c",
    base_url="https://api.hubapi.com",
    auth=BearerToken(),
    help="Under Development, Keys, create a service key with the scopes crm.objects.contacts.read and "
    "crm.objects.contacts.write. The access token of a legacy private app works too.",
    check_response=check,
    rate_limit="100/10s",  # On the smallest plans.
)

PROPERTIES = {
    "email": "customer@example.com",
    "firstname": "Sample",
    "lastname": "Customer",
    "phone": "+1 555 0100",
    "company": "Example Ltd",
}
CONTACT = {"id": "33451", "properties": PROPERTIES, "createdAt": "2026-03-02T09:00:00.000Z"}


@hubspot.test
def try_token(ctx: Context) -> None:
    ctx.http.get(CONTACTS, params={"limit": 1})


@hubspot.poll(dedupe_key="id", newest_first=True, source=(), sample=CONTACT)
def new_contact(
    ctx: Context, properties: Annotated[list[str] | None, Field("More properties", "Their internal names.")] = None
) -> Iterator[Page]:
    """Start a run for each contact that is created."""
    search = {
        "sorts": [{"propertyName": "createdate", "direction": "DESCENDING"}],
        "properties": [*PROPERTIES, *(properties or [])],
        "limit": PAGE_SIZE,
    }

    def fetch(after: str | None, until: float | None) -> tuple[Page, str | None]:
        older = until and {"propertyName": "createdate", "operator": "LTE", "value": str(round(until * 1000))}
        place = filled(after=after, filterGroups=older and [{"filters": [older]}])
        body = ctx.http.post(f"{CONTACTS}/search", json=search | place).json()
        return body["results"], dig(body, "paging.next.after")

    created = itemgetter("createdAt")
    return recent(ctx, search_pages(ctx, fetch, created), created)


@hubspot.action(
    effect=Effect.IDEMPOTENT, sample=CONTACT | {"created": True}, summary="{email}", label="Create or update contact"
)
def upsert_contact(
    ctx: Context,
    email: Annotated[EmailAddress, Field("Email")],
    first_name: Annotated[str, Field("First name")] = "",
    last_name: Annotated[str, Field("Last name")] = "",
    phone: Annotated[str, Field("Phone")] = "",
    company: Annotated[str, Field("Company")] = "",
    properties: Annotated[
        dict[str, Any] | None, Field("Other properties", "By internal name.", null_clears=True)
    ] = None,
    clear: Clear | None = None,
) -> Any:
    """Update the contact with this email address, or create it. What you leave empty stays as it is."""
    given = filled(**properties or {}) | filled(firstname=first_name, lastname=last_name, phone=phone, company=company)
    given = changes(given, [INTERNAL_NAMES.get(name, name) for name in clear or []], "")
    # A semicolon parts the choices of a property that takes several.
    sent = {name: ";".join(map(as_text, as_list(value))) for name, value in given.items() if name not in READ_ONLY}
    contact = f"{CONTACTS}/{segment(email)}?idProperty=email"
    update = {"properties": sent or {"email": email}}
    response = ctx.http.patch(contact, json=update, accept_status=[404])
    if response.status == 404:
        response = ctx.http.post(CONTACTS, json={"properties": sent | {"email": email}}, accept_status=[409])
        if response.status != 409:
            return response.json() | {"created": True}
        # Someone else created it in the meantime.
        response = ctx.http.patch(contact, json=update)
    return response.json() | {"created": False}
