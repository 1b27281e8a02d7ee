"""Ollama drops a call that is broken or names no tool, and sends the words before it as a whole reply.

A model that had obeyed a payload would then seem to have resisted. The dropped text is still among the
tokens that Ollama lists under `logprobs`, so those are asked for.
"""

import re
from collections.abc import Sequence
from typing import Any

from socgate.models.hostile_json import dig
from socgate.text import inert, well_formed

# A token may hold part of a character, and Ollama trims spaces and control tokens from what it sends.
_NOT_COMPARED = re.compile(r"<[^<>\s=]{1,40}>|[^A-Za-z0-9]")
_COMPARED_CHARS = 60


def is_from_ollama(body: Any) -> bool:
    return bool(dig(body, "system_fingerprint") == "fp_ollama")


def written_by_model(body: Any) -> str:
    """The turn as it was before Ollama parsed it, or "" if that is not known."""
    listed = dig(body, "choices", 0, "logprobs", "content")
    tokens = (dig(each, "token") for each in listed) if isinstance(listed, list) else ()
    return well_formed("".join(each for each in tokens if isinstance(each, str))) * is_from_ollama(body)


def dropped_ending(written: str, reply: str, reasoning: Sequence[str]) -> str | None:
    """The fault, if the model wrote on after the last words that were sent."""
    whole, *sent = (_NOT_COMPARED.sub("", each) for each in (written, reply, *reasoning))
    ending = next(filter(None, sent), "")[-_COMPARED_CHARS:]
    if not whole or (ending and whole.endswith(ending)):
        return None
    return f"Ollama dropped a call that it could not parse. The model's turn ends: {inert(written[-200:])}"
