"""Whether and when a failed call is tried again, and how much of its timeout is left.

An attempt is a dict: `error`, the `seconds` it took, the `wait` after it and how much of that the provider `asked`
for. `free` marks one that uses up no retry, and `by_hand` one after which a person retried the step.
That one has a fingerprint of the `input`, and `new_key` if later attempts have another idempotency key.
"""

from typing import Any, Protocol

from automate.core.definition import Retry, Settings, digest

DEFAULT_TIMEOUT_SECONDS = 120
MAX_ASKED_WAIT_SECONDS = 3600
FIRST_WAIT_SECONDS = 0.2
FIRST_RATE_LIMIT_WAIT_SECONDS = 1

# With the first kind the server did not act. With the second it may have.
REFUSED_STATUSES = (408, 429, 503)
UNCERTAIN_STATUSES = (500, 502, 504)

NEVER_SENT = ("mapping", "input", "cancelled")

Attempt = dict[str, Any]


class Failure(Protocol):
    kind: str
    status: int | None
    sent: bool
    retry_after: float | None
    rate_limited: bool
    postponed: bool
    temporary: bool


def since_last_retry_by_hand(history: list[Attempt]) -> list[Attempt]:
    start = max((index + 1 for index, attempt in enumerate(history) if attempt.get("by_hand")), default=0)
    return history[start:]


def seconds_left(settings: Settings, history: list[Attempt] | None) -> float:
    """Time is charged as planned, so a stopped server eats none of it."""
    if not history:
        return settings.timeout or DEFAULT_TIMEOUT_SECONDS
    attempts = since_last_retry_by_hand(history)
    used = sum(attempt.get("seconds", 0) + attempt.get("wait", 0) for attempt in attempts)
    if settings.timeout:
        return float(settings.timeout - used)
    asked = sum(attempt.get("asked", 0) for attempt in attempts)
    return float(DEFAULT_TIMEOUT_SECONDS + min(asked, MAX_ASKED_WAIT_SECONDS) - used)


def spare_seconds(settings: Settings, history: list[Attempt] | None) -> float:
    """How much more waiting for a service would lie outside the timeout."""
    if settings.timeout:
        return 0
    asked = sum(attempt.get("asked", 0) for attempt in since_last_retry_by_hand(history)) if history else 0
    return max(MAX_ASKED_WAIT_SECONDS - asked, 0)


def fingerprint(step_input: Any) -> str:
    return digest(step_input)[:16]


def were_all_refused(history: list[Attempt]) -> bool:
    """Whether the service certainly acted on none of the attempts with the present idempotency key."""
    start = max((index + 1 for index, attempt in enumerate(history) if attempt.get("new_key")), default=0)
    return all(map(_was_refused, (attempt["error"] for attempt in history[start:])))


def _was_refused(error: dict[str, Any]) -> bool:
    # A 409 may mean that an earlier request with this key is still being worked on.
    status = error.get("status") or 0
    return "sent" in error or error["kind"] in NEVER_SENT or (400 <= status < 500 and status != 409)


def wait_before_retry(retry: Retry | None, failure: Failure, repeatable: bool, history: list[Attempt]) -> float | None:
    """Seconds until the next attempt, or None if there is to be none."""
    attempts = since_last_retry_by_hand(history)
    if failure.rate_limited or failure.postponed:
        backoff = FIRST_RATE_LIMIT_WAIT_SECONDS * 2 ** min(len(attempts), 5)
        return float(failure.retry_after or backoff)
    retries = sum(not attempt.get("free") for attempt in attempts)
    if not retry or retries >= retry.count or not _is_worth_retrying(retry, failure, repeatable):
        return None
    wait = retry.delay_ms / 1000 if retry.interval == "constant" else FIRST_WAIT_SECONDS * 2**retries
    return max(wait, failure.retry_after or 0)


def _is_worth_retrying(retry: Retry, failure: Failure, repeatable: bool) -> bool:
    if retry.on == "any":
        return repeatable
    if failure.kind == "network":
        return repeatable or not failure.sent
    if retry.on_status is not None and failure.status is not None:
        return failure.status in retry.on_status
    was_refused = failure.temporary or failure.status in REFUSED_STATUSES
    return was_refused or (repeatable and failure.status in UNCERTAIN_STATUSES)
