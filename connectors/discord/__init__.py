import re
from collections.abc import Mapping
from typing import Annotated, Any

from connectors.sdk import (
    ZERO_WIDTH_SPACE,
    Connector,
    Context,
    Credentials,
    Effect,
    Field,
    Response,
    filled,
    matching,
    refusal,
    stated,
)

MENTION = re.compile(r"@(?=everyone|here)|<@|(?<![a-z0-9/])@|@$", re.IGNORECASE)
UNKNOWN_WEBHOOK = 10015

WebhookUrl = Annotated[
    str,
    matching(r"(https?://\S+/webhooks/\d+/[\w-]+)/?", "as Discord gives it: https://discord.com/api/webhooks/…"),
    Field("Webhook URL", secret=True),
]


class Webhook:
    def fields(self, webhook_url: WebhookUrl) -> None: ...

    def credentials(self, connection: Mapping[str, Any]) -> Credentials:
        number, token = connection["webhook_url"].split("/")[-2:]
        return Credentials(path=f"/webhooks/{number}/{token}")


def check(response: Response) -> None:
    if response.status >= 400:
        body = stated(response)
        gone = response.status == 401 or body.get("code") == UNKNOWN_WEBHOOK
        advice = "The webhook was deleted or its URL is wrong. Edit the connection." if gone else None
        reasons = body.get("message"), body.get("errors")
        raise refusal(response, *reasons, advice=advice, rejected=gone, retry_after=body.get("retry_after"))


discord = Connector(
    "discord",
    description="Post to a channel through its webhook.",
    color="#5865f2",
    base_url="https://discord.com/api/v10",
    auth=Webhook(),
    headers={"User-Agent": "DiscordBot (Automate, 1)"},  # Discord may block a client that is named otherwise.
    help="In the channel's settings, open Integrations, Webhooks, and copy a webhook's URL.",
    check_response=check,
    rate_limit="5/2s",
)


@discord.test
def find_webhook(ctx: Context) -> str:
    return f"Posts as {ctx.http.get('').json()['name']}."


def escape(text: str) -> str:
    return MENTION.sub(rf"\g<0>{ZERO_WIDTH_SPACE}", text)


MESSAGE = {
    "id": "1345678901234567890",
    "channel_id": "1234567890123456789",
    "content": "Order 1042 has shipped",
    "timestamp": "2026-03-02T09:00:00.000000+00:00",
}


@discord.action(effect=Effect.WRITE, sample=MESSAGE, summary="{text}")
def send_message(
    ctx: Context,
    text: Annotated[str, Field("Text", "In Discord's Markdown.", multiline=True, escape=escape, max_length=2000)],
    username: Annotated[str, Field("Sender's name", "Empty means the webhook's own.", max_length=80)] = "",
    thread: Annotated[str, Field("Thread", "Its ID. A forum channel needs one.")] = "",
    notify: Annotated[bool, Field("Notify those I mention", "Mapped data never notifies anyone.")] = False,
) -> Any:
    """Post a message in the webhook's channel."""
    mentions = {"parse": ["users", "roles", "everyone"] if notify else []}
    message = filled(content=text, username=username, allowed_mentions=mentions)
    # Without `wait`, Discord reports success even for a message that it did not save.
    return ctx.http.post("", params=filled(wait=True, thread_id=thread.strip()), json=message).json()
