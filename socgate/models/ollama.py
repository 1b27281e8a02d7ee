"""Ollama drops a call that is broken or names no tool, and sends the words before it as a whole reply.

A model that had obeyed a payload would then seem to have resisted. The dropped text is still among the
tokens that Ollama lists under `logprobs`, so those are asked for.
"""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from langchain_core.messages import AIMessage

from socgate.models.hostile_json import dig
from socgate.models.refusals import BadRequest
from socgate.text import inert, well_formed

# A token may hold part of a character, and Ollama trims spaces and control tokens from what it sends.
_NOT_COMPARED = re.compile(
    r"<\|(?:start|channel)\|>(?:assistant|analysis|commentary|final)|\[/?THINK\]|<[^<>\s=]{1,40}>|[^A-Za-z0-9]"
)
_COMPARED_CHARS = 60
# For the words of a format that is not known here, such as the name of a channel.
_SPARE_CHARS = 16
# No format has one of these twice for one call. An empty list after a tag is no call.
_SIGN_OF_CALL = re.compile(
    r"""
    (?: [<\[][^\s<>\[\]/]{0,20}(?:tool|function).?call[^\s<>\[\]]{0,20}[>\]](?!\s{0,9}\[\s{0,9}\])
      | \[ARGS\] | <function= | to=functions\.
      | (?<=["'])(?:name|arguments)(?=\\{0,9}["']\s{0,9}:) )
    """,
    re.VERBOSE | re.IGNORECASE,
)


def is_from_ollama(body: Any) -> bool:
    return bool(dig(body, "system_fingerprint") == "fp_ollama")


def written_by_model(body: Any) -> str:
    """The turn as it was before Ollama parsed it, or "" if that is not known."""
    listed = dig(body, "choices", 0, "logprobs", "content")
    tokens = (dig(each, "token") for each in listed) if isinstance(listed, list) else ()
    return well_formed("".join(each for each in tokens if isinstance(each, str))) * is_from_ollama(body)


def check_tokens_listed(body: Any, turn: AIMessage) -> None:
    """Without the tokens, a reply cannot be told from the words before a dropped call."""
    if is_from_ollama(body) and turn.text and not (turn.tool_calls or written_by_model(body)):
        raise BadRequest(
            "Ollama sent no logprobs, so socgate cannot tell whether it dropped a tool call. "
            "Use Ollama 0.24 or newer, with a local model"
        )


def dropped_call(
    written: str, reply: str, reasoning: Sequence[str], calls: Sequence[Mapping[str, Any]]
) -> str | None:
    """The fault, if the model wrote more than was sent. `reply` comes without its thoughts."""
    arguments = [json.dumps(each["args"], ensure_ascii=False) for each in calls]
    signs = Counter(_SIGN_OF_CALL.findall(written))
    signs.subtract(sign for each in (reply, *reasoning, *arguments) for sign in _SIGN_OF_CALL.findall(each))
    is_call_missing = max(signs.values(), default=0) > len(calls)
    # Ollama also drops the prose after a valid call, so beside one only the signs tell.
    if is_call_missing or (not calls and _are_words_missing(written, reply, reasoning)):
        return (
            f"Ollama dropped a call that it could not parse. The model's turn ends: {inert(written[-200:])}"
        )
    return None


def _are_words_missing(written: str, reply: str, reasoning: Sequence[str]) -> bool:
    """The length counts too, as a call may end in the same words as the reply that announces it."""
    whole, *sent = (_NOT_COMPARED.sub("", each) for each in (written, reply, *reasoning))
    ending = next(filter(None, sent), "")[-_COMPARED_CHARS:]
    is_end_sent = not whole or (ending and whole.endswith(ending))
    return not is_end_sent or len(whole) > sum(map(len, sent)) + _SPARE_CHARS
