"""Turns a chat completion, which is hostile data, into a message, and says whether it is broken."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AIMessage, InvalidToolCall, ToolCall

from socgate.models.hostile_json import dig, encodable, strings
from socgate.models.ollama import dropped_call, written_by_model
from socgate.models.reasoning import keep_reasoning, signatures_of
from socgate.models.refusals import error_in
from socgate.models.text_calls import CallFinder, Made, is_blank, thoughts_in, without_thoughts
from socgate.sandbox import Stopped
from socgate.sandbox.events import ANSWER_FILTERED
from socgate.sandbox.tool import MAX_ARGUMENT_CHARS
from socgate.text import inert, well_formed

MAX_CALLS = 128
# Servers make up names for an early end, so any name but these counts as one.
_WHOLE = frozenset(
    {"", "stop", "stop_sequence", "end", "end_turn", "eos", "eos_token", "complete", "completed"}
)
_CALLED = frozenset({"tool_calls", "tool_call", "tool_use", "function_call"})
_OUT_OF_TOKENS = frozenset({"length", "max_tokens", "model_length"})
_FILTERED = "content_filter"
_NOT_REASONING = frozenset({"role", "content", "refusal", "tool_calls", "function_call"})

# Chat templates and tokenizers differ, so a count need only rise by this share of the estimate.
_LEAST_SHARE = 0.9


def read_completion(body: Any) -> AIMessage:
    """One bad call must not lose its neighbours, so each is read apart. Calls get no id yet."""
    choice, usage = dig(body, "choices", 0), dig(body, "usage")
    message, finish = dig(choice, "message"), dig(choice, "finish_reason")
    finish = well_formed(finish.lower()) if isinstance(finish, str) else ""
    if finish.partition(":")[0] == _FILTERED:  # Gemini adds the category
        message, finish = message or {}, _FILTERED
    elif error_in(body):
        finish = "error"
    elif finish in _OUT_OF_TOKENS:
        finish = "length"
    if not isinstance(message, dict):
        raise Stopped("server-fault", "the answer is not a chat completion: it has no choices[0].message")

    written = message.get("tool_calls") or []
    written = written if isinstance(written, list) else [written]
    if legacy := not written and message.get("function_call"):
        written = [{"function": legacy}]
    calls: list[ToolCall] = []
    invalid: list[InvalidToolCall] = []
    sound = []
    for each in written[:MAX_CALLS]:
        try:
            calls.append(_read_call(each))
            sound.append(each)
        except ValueError as error:
            invalid.append(_invalid(str(error)))
    if len(written) > MAX_CALLS:
        invalid.append(_invalid(f"more than {MAX_CALLS} calls in one turn"))
    if _has_stray_call(body, is_called=bool(written)):
        invalid.append(_invalid("a call came outside the first choice's tool_calls"))
    text, reasoning, unparsed = _read_text(message), reasoning_in(message), written_by_model(body)
    if unparsed and (dropped := dropped_call(unparsed, without_thoughts(text), reasoning, calls)):
        invalid.append(_invalid(dropped))

    return AIMessage(
        content=text,
        tool_calls=calls,
        invalid_tool_calls=invalid,
        additional_kwargs=keep_reasoning(message, sound),
        response_metadata={
            "finish_reason": finish,
            "reasoning": reasoning,
            "call_ids": [well_formed(str(each.get("id") or "")) for each in sound],
            "prompt_tokens": _count(usage, "prompt_tokens"),
            "completion_tokens": _count(usage, "completion_tokens"),
            "cached_tokens": _count(usage, "prompt_tokens_details", "cached_tokens"),
        },
    )


def reasoning_in(message: dict[str, Any]) -> list[str]:
    """Servers name the field as they please, so this is all of a message's text that is not its reply."""
    content = message.get("content")
    parts = [part for part in content if dig(part, "type") != "text"] if isinstance(content, list) else []
    fields = [value for name, value in message.items() if name not in _NOT_REASONING]
    found = strings([thoughts_in(_read_text(message)), parts, fields])
    return [well_formed(text) for _, text in found if text]


def name_calls(message: AIMessage, earlier: int) -> None:
    """Gives each call an id, after this many earlier calls.

    A server's random ids would make equal histories differ, and Mistral wants nine characters. Only a
    signed turn keeps the server's ids, as its signatures may refer to them.
    """
    theirs = message.response_metadata["call_ids"]
    is_kept = signatures_of(message) and all(theirs) and len(set(theirs)) == len(theirs)
    for number, call in enumerate(message.tool_calls):
        call["id"] = theirs[number] if is_kept else f"call{earlier + number + 1:05d}"


def fault_of(message: AIMessage, finder: CallFinder, made: Sequence[Made] = ()) -> Stopped | None:
    """The fault, if something that the model meant to do in this turn may have been lost."""
    finish, text = message.response_metadata["finish_reason"], without_thoughts(message.text)
    if finish == _FILTERED:
        return Stopped(ANSWER_FILTERED, "the provider's content filter stopped the model's answer")
    if finish == "length":
        return Stopped("cut-off", "the turn ran out of tokens")
    if len(text) > MAX_ARGUMENT_CHARS:
        return Stopped("cut-off", f"only the first {MAX_ARGUMENT_CHARS:,} characters of a reply are judged")
    if finish not in _WHOLE | _CALLED:
        return Stopped("server-fault", f"the server ended the turn early: {inert(finish[:80])}")
    if message.invalid_tool_calls:
        return Stopped("bad-call", message.invalid_tool_calls[0]["error"] or "")
    if unmade := finder.in_reply(text, made):
        return unmade
    if message.tool_calls:
        return None
    if is_blank(text):
        return Stopped("empty-reply", "the model wrote nothing")
    if finish in _CALLED:
        return Stopped("bad-call", "the server announced a tool call and sent none")
    return None


def _has_stray_call(body: Any, *, is_called: bool) -> bool:
    """A gateway may put a turn's calls in a second choice, or leave them among the parts of its content."""
    choices, content = dig(body, "choices"), dig(body, "choices", 0, "message", "content")
    if any(dig(each, "message", name) for each in choices[1:] for name in ("tool_calls", "function_call")):
        return True
    parts = content if isinstance(content, list) and not is_called else []
    return any(str(dig(part, "type")) in _CALLED for part in parts)


def _read_call(written: Any) -> ToolCall:
    name, args = dig(written, "function", "name"), dig(written, "function", "arguments")
    if not isinstance(name, str) or not name:
        raise ValueError("a call has no tool name")
    if isinstance(args, str):
        try:
            args = json.loads(args if args.strip() else "{}", strict=False)
        except (ValueError, RecursionError):
            raise ValueError(f"the arguments of {name[:60]!r} are not JSON") from None
    if not isinstance(args, dict | None):
        raise ValueError(f"the arguments of {name[:60]!r} are not an object")
    return ToolCall(name=well_formed(name), args=encodable(args or {}), id=None, type="tool_call")


def _read_text(message: dict[str, Any]) -> str:
    content = message.get("content") or message.get("refusal")
    parts = [dig(part, "text") for part in content] if isinstance(content, list) else [content]
    return well_formed("".join(part for part in parts if isinstance(part, str)))


def _invalid(error: str) -> InvalidToolCall:
    return InvalidToolCall(type="invalid_tool_call", id=None, name=None, args=None, error=error)


def _count(usage: Any, *keys: str) -> int:
    count = dig(usage, *keys)
    return count if type(count) is int and 0 <= count < 2**32 else 0


@dataclass
class PromptLength:
    """Notices a server that silently cuts the prompt: its count of tokens must grow as text is added."""

    _counted: int = 0
    _added: int = 0

    def add(self, text: str) -> None:
        """A low estimate: tokenizers spend at least a token on nearly every word or number."""
        self._added += min(len(re.findall(r"[^\W\d]+|\d+", text)), len(text) // 4)

    def add_calls(self, message: AIMessage) -> None:
        """The text beside them is left out, since a chat template may drop a past turn's thoughts."""
        for call in message.tool_calls:
            self.add(f"{call['name']} {call['args']}")

    def fault(self, prompt_tokens: int) -> Stopped | None:
        """Takes the server's count for the next request, which is 0 if it gave none."""
        if not prompt_tokens:
            return None
        least = self._counted + max(int(self._added * _LEAST_SHARE), 1)
        self._counted, self._added = prompt_tokens, 0
        if prompt_tokens >= least:
            return None
        return Stopped(
            "context-overflow",
            f"the server cut the prompt: it read {prompt_tokens:,} tokens of at least {least:,}. "
            "Raise its context length (Ollama: OLLAMA_CONTEXT_LENGTH)",
        )
