import html
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal

from connectors.sdk import (
    Connector,
    Context,
    Credentials,
    Effect,
    Field,
    Response,
    dig,
    filled,
    matching,
    refusal,
    stated,
    without_mentions,
)

Token = Annotated[str, matching(r"(\d+:[\w-]+)", "like 123456:ABC-DEF"), Field("Bot token", secret=True)]


class BotToken:
    def fields(self, token: Token) -> None: ...

    def credentials(self, connection: Mapping[str, Any]) -> Credentials:
        return Credentials(path=f"/bot{connection['token']}")


def check(response: Response) -> None:
    body = stated(response)
    if response.status < 400 and body.get("ok") is not False:
        return
    advice = None
    if moved_to := dig(body, "parameters.migrate_to_chat_id"):
        advice = f"The group's ID is now {moved_to}."
    elif response.status == 403 or "chat not found" in str(body.get("description")):
        advice = "Add the bot to the group or channel. A person must write to the bot first."
    raise refusal(response, body.get("description"), advice=advice, retry_after=dig(body, "parameters.retry_after"))


telegram = Connector(
    "telegram",
    description="Send messages as your bot.",
    color="#1d8ec7",
    base_url="https://api.telegram.org",
    auth=BotToken(),
    help="Write /newbot to @BotFather in Telegram, and copy the token from its answer.",
    check_response=check,
    rate_limit="30/s",
)


@telegram.test
def who_am_i(ctx: Context) -> str:
    return f"Signed in as @{ctx.http.get('getMe').json()['result']['username']}."


def _escape_html(text: str) -> str:
    return html.escape(without_mentions(text)).replace("&#x27;", "'")


def _escape(config: Mapping[str, Any]) -> Callable[[str], str]:
    # A format that is itself an expression may turn out to be HTML.
    return without_mentions if str(config.get("format") or "text").strip().lower() == "text" else _escape_html


MESSAGE = {"message_id": 481, "date": 1772442000, "chat": {"id": -1001234567890}, "text": "Order 1042 has shipped"}


@telegram.action(effect=Effect.WRITE, sample=MESSAGE, summary="To {chat}")
def send_message(
    ctx: Context,
    chat: Annotated[str, Field("Chat", "Its ID, or a public channel's @name.")],
    text: Annotated[str, Field("Text", "Up to 4,096 characters.", multiline=True, escape_by=_escape)],
    format_: Annotated[Literal["text", "html"], Field("Format")] = "text",
    silent: Annotated[bool, Field("Send without a sound")] = False,
) -> Any:
    """Send a message to a person, a group or a channel. Mapped data cannot mention anyone."""
    mode = "HTML" if format_ == "html" else None
    message = filled(chat_id=chat.strip(), text=text, parse_mode=mode, disable_notification=silent)
    return ctx.http.post("sendMessage", json=message).json()["result"]
