"""How much one answer may hold, whatever the protocol."""

from connectors.sdk.errors import StepError

MAX_RESPONSE_BYTES = 50 * 1024 * 1024


def too_large() -> StepError:
    return StepError("http", f"The response is larger than the limit of {MAX_RESPONSE_BYTES // 1024**2} MB.")
