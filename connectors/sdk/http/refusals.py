"""A service's refusal, put into the words of the workflow's author."""

from contextlib import suppress
from typing import Any

from connectors.sdk.errors import StepError
from connectors.sdk.http.response import EXCERPT_CHARACTERS, Response
from connectors.sdk.values import as_list, as_text, dig

ADVICE = {
    401: "The connection's credentials are wrong, expired or revoked. Edit the connection.",
    403: "The connection's account lacks permission for this.",
    404: "It does not exist, or the connection's account cannot see it.",
}


def stated(response: Response) -> dict[str, Any]:
    """The object in the body. It is empty when, say, a gateway answered with a page of its own."""
    with suppress(StepError):
        if isinstance(body := response.json(), dict):
            return body
    return {}


def messages(errors: Any, key: str = "message") -> list[Any]:
    """The words of each error in a list, or the error as it is. A service's endpoints differ in how they shape them."""
    return [dig(error, key) or error for error in as_list(errors or [])]


def refusal(
    response: Response,
    *reasons: Any,
    advice: str | None = None,
    rejected: bool = False,
    temporary: bool = False,
    **waiting: Any,
) -> StepError:
    """`reasons` are the service's own words. `rejected` blames the credentials, as a 401 does by itself.

    `temporary` means that nothing was accepted and a later try may be.
    `waiting` may hold `rate_limited` and `retry_after`.
    """
    service, status = response.ctx.connector.label, response.status
    waiting.setdefault("rate_limited", status == 429)
    if waiting["rate_limited"]:
        opening, advice = f"{service} asks for a pause", ""
    elif status >= 500:
        opening = f"{service} is having trouble ({status})"
    else:
        opening = f"{service} refused this" + " for now" * temporary
    # Redacted before it is shortened, or the cut could leave half a secret.
    said = response.ctx.redact("; ".join(as_text(reason).strip().rstrip(".") for reason in reasons if reason))
    advice = ADVICE.get(401 if rejected else status, "") if advice is None else advice
    detail = said[:EXCERPT_CHARACTERS] or ("" if str(status) in opening else f"status {status}")
    message = f"{opening}{detail and ': '}{detail}. {advice}".strip()
    failure = response.rejected(message) if rejected else response.error(message, **waiting)
    failure.temporary = temporary
    return failure
