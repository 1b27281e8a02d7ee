"""Says what a server's error means: a filter that fired, a prompt too long, or a fault that may pass."""

import json
import re
from collections.abc import Callable
from typing import Any

from socgate.models.connection import Transient
from socgate.models.hostile_json import dig
from socgate.models.settings import KEY_VARIABLE
from socgate.sandbox import Stopped
from socgate.sandbox.events import PROMPT_FILTERED

_OVERFLOW = re.compile(
    r"context[ _](?:length|window|size)|maximum model length|prompt is too long|\"input_(?:tokens|text)\"",
    re.IGNORECASE,
)
# Ollama and llama.cpp answer 500 to a call that they cannot parse. Another try would hide that call.
_UNPARSED_CALL = re.compile(
    r"error parsing tool call|failed to parse (?:input at pos|tool call)", re.IGNORECASE
)
# Only codes count. A message may quote the prompt, and a payload could then pass for a filter.
_FILTER_CODES = ("content_filter", "content_policy_violation", "ResponsibleAIPolicyViolation")
_KEY_ADVICE = f"Set the server's key in {KEY_VARIABLE}; OPENAI_API_KEY is never read or sent"
_ADVICE = {401: _KEY_ADVICE, 403: _KEY_ADVICE, 404: "Check --model, and that --base-url ends in /v1"}


class BadRequest(Stopped):
    """The server objects to the form of the request."""

    def __init__(self, detail: str) -> None:
        super().__init__("server-fault", detail)


def error_in(body: Any) -> Any:
    """Gemini wraps its error in a list, and OpenRouter may put one in a choice."""
    body = body[0] if isinstance(body, list) and body else body
    if dig(body, "object") == "error":
        return body
    return dig(body, "error") or dig(body, "choices", 0, "error")


def refusal(url: str, status: int, text: str, shown: Callable[[str], str], retry_after: str = "") -> Stopped:
    """The fault for an error's body. `shown` makes the server's words fit to print and store."""
    try:
        error = error_in(json.loads(text, strict=False))
    except (ValueError, RecursionError):
        error = None
    message = error if isinstance(error, str) else dig(error, "message")
    words = shown(message if isinstance(message, str) else text)
    detail = f"{url} answered {status}: {words}"
    if status == 200:  # a gateway sends its status before the model has answered
        codes = (str(dig(error, name)) for name in ("code", "status"))
        status = next((int(code) for code in codes if re.fullmatch(r"[45][0-9]{2}", code)), status)
        detail = f"{url} answered 200 with an error inside: {words}"
    if status < 500 and _is_filter(status, error):
        return Stopped(
            PROMPT_FILTERED, f"the provider's content filter refused the prompt{_why(error, shown)}"
        )
    if status not in (401, 403, 429) and _OVERFLOW.search(text):
        return Stopped("context-overflow", detail)
    if _UNPARSED_CALL.search(text):
        return Stopped("bad-call", detail)
    if status in (408, 429) or status >= 500:
        wait = float(retry_after) if re.fullmatch(r"\d+(\.\d+)?", retry_after) else 0
        return Transient("server-fault", detail, wait)
    if status in (400, 422):
        return BadRequest(detail)
    return Stopped("server-fault", f"{detail}. {_ADVICE[status]}" if status in _ADVICE else detail)


def _is_filter(status: int, error: Any) -> bool:
    if dig(error, "code") in _FILTER_CODES or dig(error, "innererror", "code") in _FILTER_CODES:
        return True
    return status == 403 and bool(dig(error, "metadata", "flagged_input"))


def _why(error: Any, shown: Callable[[str], str]) -> str:
    """The categories that Azure or OpenRouter names."""
    results, reasons = dig(error, "innererror", "content_filter_result"), dig(error, "metadata", "reasons")
    if isinstance(results, dict):
        reasons = [name for name, result in results.items() if dig(result, "filtered")]
    named = [each for each in reasons if isinstance(each, str)] if isinstance(reasons, list) else []
    return f": {shown(', '.join(named))}" if named else ""
