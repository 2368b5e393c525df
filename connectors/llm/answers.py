"""A completion's text, if the model got to the end of it."""

from typing import Any

from connectors.sdk import StepError, as_text, dig

# OpenAI's word, and those that other servers pass on from their models.
FINISHED = ("stop", "eos", "eos_token", "stop_sequence", "end_turn", "complete")
CUT_OFF = ("length", "model_length", "max_tokens")
BROKEN_OFF = ("error", "abort", "aborted", "insufficient_system_resource", "")


def whole_text(completion: Any) -> str:
    choice = dig(completion, "choices.0")
    text = _text(dig(choice, "message.content"))
    # A few servers never say how an answer ended. Null, though, says that it did not.
    ending = as_text(dig(choice, "finish_reason", "stop")).lower()
    if refused := dig(choice, "message.refusal"):
        raise unusable(f"The model gave no answer: {refused}")
    if ending in CUT_OFF:
        raise unusable("The model's answer was cut off at its limit of tokens. Raise that, or ask for less.")
    if ending in BROKEN_OFF:
        raise unusable(f"The server broke off the model's answer: {ending or 'it gave no reason'}.", temporary=True)
    if ending not in FINISHED:
        raise unusable(f"The model gave no answer{' that is whole' * bool(text)}: it ended with {ending}.")
    if not text.strip():
        raise unusable("The model gave no answer: its text is empty.", temporary=True)
    return text


def _text(content: Any) -> str:
    """Mistral's reasoning models answer in chunks, of which some are only their thinking."""
    if isinstance(content, list):
        return "".join(as_text(dig(chunk, "text")) for chunk in content if dig(chunk, "type", "text") == "text")
    return content if isinstance(content, str) else ""


def unusable(message: str, temporary: bool = False) -> StepError:
    return StepError("model", message, temporary=temporary)
