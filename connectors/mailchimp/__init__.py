import hashlib
import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

from connectors.sdk import (
    BasicAuth,
    Clear,
    Connector,
    Context,
    Credentials,
    Effect,
    EmailAddress,
    Field,
    Option,
    Paging,
    Response,
    as_list,
    bad_input,
    changes,
    dig,
    filled,
    refusal,
    segment,
    stated,
)


class ApiKey:
    def fields(
        self, api_key: Annotated[str, Field("API key", "It ends in something like -us6.", secret=True)]
    ) -> None: ...

    def credentials(self, connection: Mapping[str, Any]) -> Credentials:
        return BasicAuth().credentials(connection)


def read_key(connection: Mapping[str, Any]) -> dict[str, str]:
    found = re.search(r"-([a-z]+\d+)$", connection["api_key"].strip())
    if not (found or connection["base_url"]):
        raise bad_input("The API key must end in its data center, such as -us6. Or give the connection a base URL.")
    return {"data_center": found[1] if found else "", "username": "automate", "password": connection["api_key"].strip()}


def check(response: Response) -> None:
    if response.status >= 400:
        body = stated(response)
        errors = as_list(body.get("errors") or [])
        by_field: list[Any] = [f"{error['field']}: {dig(error, 'message')}" for error in errors if dig(error, "field")]
        advice = "Check the audience, and that the address is a member of it." if response.status == 404 else None
        # Under heavy load it throttles with a 403 too, which then lacks the JSON of a real refusal.
        is_busy = response.status == 429 or (response.status == 403 and not body)
        reasons = by_field or [body.get("detail") or body.get("title")]
        raise refusal(response, *reasons, advice=advice, rate_limited=is_busy)


mailchimp = Connector(
    "mailchimp",
    description="Keep an audience's members and their tags up to date.",
    color="#b7791f",
    base_url="https://{data_center}.api.mailchimp.com/3.0",
    auth=ApiKey(),
    derive=read_key,
    help="Make a key under Profile, Extras, API keys.",
    check_response=check,
)


@mailchimp.test
def ping(ctx: Context) -> None:
    ctx.http.get("ping")


def audiences(ctx: Context) -> Iterator[Option]:
    pages = ctx.http.pages("lists", Paging("lists", offset_param="offset"), params={"count": 1000})
    return (Option(audience["id"], audience["name"]) for page in pages for audience in page)


Audience = Annotated[str, Field("Audience", "Its ID.", options=audiences)]
Email = Annotated[EmailAddress, Field("Email")]
Status = Literal["pending", "subscribed", "unsubscribed", "transactional"]
TAGS = {"first_name": "FNAME", "last_name": "LNAME"}
MEMBER = {
    "id": "7f2ad3c1d8a34c6be0f1a7c5d2e94b60",
    "email_address": "customer@example.com",
    "status": "subscribed",
    "merge_fields": {"FNAME": "Sample", "LNAME": "Customer"},
    "list_id": "a1b2c3d4e5",
}


@mailchimp.action(effect=Effect.IDEMPOTENT, sample=MEMBER, summary="{email}", label="Add or update member")
def upsert_member(
    ctx: Context,
    audience: Audience,
    email: Email,
    status_if_new: Annotated[Status, Field("Status if new", "Pending asks the person to confirm.")] = "pending",
    first_name: Annotated[str, Field("First name")] = "",
    last_name: Annotated[str, Field("Last name")] = "",
    merge_fields: Annotated[
        dict[str, Any] | None, Field("Other fields", "By merge tag, such as PHONE.", null_clears=True)
    ] = None,
    clear: Clear | None = None,
) -> Any:
    """Add someone to an audience, or update them. Whoever has unsubscribed stays unsubscribed."""
    fields = filled(**merge_fields or {}) | filled(FNAME=first_name, LNAME=last_name)
    fields = changes(fields, [TAGS.get(name, name) for name in clear or []], "")
    member = filled(email_address=email, status_if_new=status_if_new, merge_fields=fields)
    return ctx.http.put(_member(audience, email), json=member).json()


@mailchimp.action(effect=Effect.IDEMPOTENT, sample={"email": "customer@example.com", "tag": "VIP"}, summary="{tag}")
def add_tag(ctx: Context, audience: Audience, email: Email, tag: Annotated[str, Field("Tag", max_length=100)]) -> Any:
    """Tag a member of an audience. A tag that does not exist is created."""
    ctx.http.post(f"{_member(audience, email)}/tags", json={"tags": [{"name": tag, "status": "active"}]})
    return {"email": email, "tag": tag}


def _member(audience: str, email: str) -> str:
    digest = hashlib.md5(email.lower().encode(), usedforsecurity=False).hexdigest()
    return f"lists/{segment(audience.strip())}/members/{digest}"
