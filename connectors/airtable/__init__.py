import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from typing import Annotated, Any

from connectors.sdk import (
    MAX_PAGES,
    BearerToken,
    Clear,
    Connector,
    Context,
    Effect,
    Field,
    Option,
    Page,
    Paging,
    Problem,
    Response,
    StepError,
    changes,
    dig,
    filled,
    matching,
    refusal,
    segment,
    service_time,
    stated,
)

PAUSE_SECONDS = 30
# Covers a difference between our clock and Airtable's.
OVERLAP_SECONDS = 3600
COMPUTED_TYPES = {
    *("formula", "rollup", "count", "multipleLookupValues", "autoNumber", "button", "aiText", "externalSyncSource"),
    *("createdTime", "createdBy", "lastModifiedTime", "lastModifiedBy"),
}


def check(response: Response) -> None:
    if response.status < 400:
        return
    if "BILLING_LIMIT" in response.text:
        raise refusal(response, "the plan's calls for this month are used up", rate_limited=False)
    body = stated(response)
    error = body.get("error") or dig(body, "errors.0")
    pause = response.retry_after or PAUSE_SECONDS if response.status == 429 else None
    raise refusal(response, dig(error, "message") or dig(error, "type") or error, retry_after=pause)


airtable = Connector(
    "airtable",
    description="Create and update records, and react to new ones.",
    color="#0d9488",
    base_url="https://api.airtable.com/v0",
    auth=BearerToken(),
    help="At airtable.com/create/tokens, make a token for your bases with the scopes data.records:read, "
    "data.records:write and schema.bases:read.",
    check_response=check,
    rate_limit="5/s",
)


@airtable.test
def try_token(ctx: Context) -> None:
    ctx.http.get("meta/whoami")


def _pages(ctx: Context, path: str, items: str, **params: Any) -> Iterator[Page]:
    return ctx.http.pages(path, Paging(items, MAX_PAGES, cursor="offset", param="offset"), params=filled(**params))


def bases(ctx: Context) -> Iterator[Option]:
    return (Option(base["id"], base["name"]) for page in _pages(ctx, "meta/bases", "bases") for base in page)


Base = Annotated[
    str,
    matching(r"(?:https://[^/]+/)?(app\w+)(?:[/?].*)?", "a base's ID, which begins with app, or its address"),
    Field("Base", "Its ID or its address.", options=bases),
]


def tables(ctx: Context, base: Base) -> list[Option]:
    found = ctx.http.get(f"meta/bases/{base}/tables").json()["tables"]
    return [Option(table["id"], table["name"]) for table in found]


Table = Annotated[str, Field("Table", "Its name or ID.", options=tables)]
FIELDS = Field("Fields", "A value for each field's name.")
Fields = Annotated[dict[str, Any], FIELDS]
Convert = Annotated[bool, Field("Convert values", "Lets Airtable read text as numbers and dates, and add choices.")]
RECORD = {
    "id": "rec560UJdUtocSouk",
    "createdTime": "2026-03-02T09:00:00.000Z",
    "fields": {"Name": "Example Ltd", "Email": "customer@example.com"},
}


# That is 372 of the 1,000 calls that a free plan has in a month.
@airtable.poll(dedupe_key="id", every="2h", sample=RECORD)
def new_record(
    ctx: Context,
    base: Base,
    table: Table,
    view: Annotated[str, Field("View", "With one, a record is new when it first shows in the view.")] = "",
) -> Iterator[Page]:
    """Start a run for each new record. Airtable leaves a record's empty fields out, and counts each check as a call."""
    recently = time.time() - OVERLAP_SECONDS
    since = ((ctx.earlier or {}) if ctx.baseline else ctx.cursor).get("since")
    since = _stamp(recently) if ctx.baseline and ctx.earlier is None else since
    formula = f"IS_AFTER(CREATED_TIME(), '{since}')" if since and not view else ""
    for page in _pages(ctx, f"{base}/{segment(table)}", "records", view=view, filterByFormula=formula):
        # If our clock runs ahead, records that Airtable has yet to make must not be passed over.
        recently = min(recently, service_time(ctx) - 60)
        ctx.cursor = {} if view else {"since": _stamp(recently)}
        yield page


def _stamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


@airtable.action(effect=Effect.WRITE, sample=RECORD, summary="In {table}")
def create_record(ctx: Context, base: Base, table: Table, fields: Fields, typecast: Convert = False) -> Any:
    """Add a record to a table."""
    return _write(ctx, "POST", base, table, {"fields": fields}, typecast)


def _something_to_change(config: Mapping[str, Any]) -> Iterator[Problem]:
    if "fields" not in config and "clear" not in config:
        yield "fields", "Give “fields”, or some to “clear”."


@airtable.action(effect=Effect.IDEMPOTENT, sample=RECORD, summary="In {table}", cross_check=_something_to_change)
def update_record(
    ctx: Context,
    base: Base,
    table: Table,
    record: Annotated[str, Field("Record", "Its ID, which begins with rec.")],
    fields: Annotated[Fields | None, replace(FIELDS, null_clears=True)] = None,
    typecast: Convert = False,
    clear: Clear | None = None,
) -> Any:
    """Change some fields of a record. The others stay as they are, and so does one whose mapped value is null."""
    return _write(
        ctx, "PATCH", base, table, {"id": record.strip(), "fields": changes(fields or {}, clear, None)}, typecast
    )


def _write(ctx: Context, method: str, base: str, table: str, record: dict[str, Any], typecast: bool) -> Any:
    """A record that was read holds its computed fields too, which Airtable refuses to be sent."""

    def send(fields: dict[str, Any]) -> Any:
        body = {"records": [record | {"fields": fields}], "typecast": typecast}
        return ctx.http.request(method, f"{base}/{segment(table)}", json=body).json()["records"][0]

    try:
        return send(record["fields"])
    except StepError as error:
        if "field is computed" not in error.message:
            raise
        computed = _computed(ctx, base, table)
        writable = {name: value for name, value in record["fields"].items() if name not in computed}
        if len(writable) in (0, len(record["fields"])):
            raise
    return send(writable) | {"not_written": [name for name in record["fields"] if name in computed]}


def _computed(ctx: Context, base: str, table: str) -> set[str]:
    """Their names and IDs. None is known to a token that may not read the schema."""
    found = ctx.http.get(f"meta/bases/{base}/tables", accept_status=[403]).json().get("tables", [])
    fields = (field for each in found if table in (each["id"], each["name"]) for field in each["fields"])
    return {field[key] for field in fields if field["type"] in COMPUTED_TYPES for key in ("id", "name")}
