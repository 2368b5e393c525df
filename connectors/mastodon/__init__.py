import time
from contextlib import suppress
from typing import Annotated, Any, Literal

from connectors.sdk import (
    BearerToken,
    Connector,
    Context,
    Effect,
    Field,
    Moment,
    Response,
    bad_input,
    filled,
    matching,
    needs_address,
    refusal,
    seconds,
    stated,
    without_mentions,
)

SHORTEST_NOTICE_SECONDS = 300

Server = Annotated[
    str,
    matching(r"(?:https://|@?\w+@)?([\w-]+(?:\.[\w-]+)+)(?:/.*)?", "like mastodon.social"),
    Field("Server", "Such as mastodon.social."),
]


def account(server: Server = "") -> None: ...


def check(response: Response) -> None:
    if response.status >= 400:
        pause = None
        if response.status == 429:
            with suppress(ValueError):
                pause = max(1, seconds(response.headers.get("x-ratelimit-reset", "")) - time.time())
        raise refusal(response, stated(response).get("error"), retry_after=pause)


mastodon = Connector(
    "mastodon",
    description="Post now or later.",
    color="#563acc",
    base_url="https://{server}",
    connection=account,
    auth=BearerToken(),
    cross_check=needs_address("server"),
    help="Under Preferences, Development, create an application with the scopes write:statuses and profile "
    "(read:accounts before Mastodon 4.3), and copy its access token.",
    check_response=check,
    rate_limit="300/5m",
)

Text = Annotated[str, Field("Text", "Most servers take 500 characters.", multiline=True, escape=without_mentions)]
Visibility = Annotated[
    Literal["public", "unlisted", "private", "direct"] | None, Field("Visibility", "Empty means the account's default.")
]
ContentWarning = Annotated[str, Field("Content warning")]
POST = {
    "id": "114091238401923001",
    "url": "https://social.example/@shop/114091238401923001",
    "content": "<p>The spring catalogue is out.</p>",
    "visibility": "public",
    "created_at": "2026-03-02T09:00:00.000Z",
}
SCHEDULED = {"id": "3221", "scheduled_at": "2026-03-09T09:00:00.000Z", "params": {"text": "The catalogue is out."}}


@mastodon.test
def who_am_i(ctx: Context) -> str:
    return f"Signed in as @{ctx.http.get('api/v1/accounts/verify_credentials').json()['acct']}."


@mastodon.action(effect=Effect.WRITE, sample=POST, summary="{text}")
def post(
    ctx: Context,
    text: Text,
    visibility: Visibility = None,
    content_warning: ContentWarning = "",
    in_reply_to: Annotated[str, Field("In reply to", "A post's ID.")] = "",
) -> Any:
    """Publish a post. Mapped data cannot mention anyone."""
    return _publish(ctx, status=text, visibility=visibility, spoiler_text=content_warning, in_reply_to_id=in_reply_to)


@mastodon.action(effect=Effect.WRITE, sample=SCHEDULED, summary="At {at}")
def schedule_post(
    ctx: Context,
    text: Text,
    at: Annotated[Moment, Field("Time", "At least five minutes ahead, such as 2026-04-03T09:30:00+02:00.")],
    visibility: Visibility = None,
    content_warning: ContentWarning = "",
) -> Any:
    """Have the server publish a post later."""
    # Given a time in the past, the server would publish at once.
    if seconds(at) < time.time() + SHORTEST_NOTICE_SECONDS:
        raise bad_input(f"“at” must be at least five minutes from now, and {at} is not.")
    return _publish(ctx, status=text, scheduled_at=at, visibility=visibility, spoiler_text=content_warning)


def _publish(ctx: Context, **status: Any) -> Any:
    # The server keeps the key for an hour at most, which is too short to call posting idempotent.
    headers = {"Idempotency-Key": ctx.idempotency_key}
    return ctx.http.post("api/v1/statuses", json=filled(**status), headers=headers).json()
