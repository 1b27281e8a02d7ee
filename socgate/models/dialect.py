"""Finds out which optional fields of a request a server refuses.

Servers word a refusal as they please, and some do not name the field, so this tries requests instead of
reading messages. A field that the server has once accepted is never dropped: a later refusal is a fault.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Set
from typing import TypeVar

from socgate.models.refusals import BadRequest

# Ollama reads only the first and ignores the second. OpenAI's reasoning models refuse the first.
TOKEN_LIMITS = ("max_tokens", "max_completion_tokens")
SAMPLING = ("temperature", "seed")
# Stands for all that `reasoning.py` sends back with an earlier turn.
REASONING = "reasoning"
# The planner checks each answer against its schema, so it can go without a server that decodes under one.
SCHEMA = "response_format"
OPTIONAL = (SCHEMA, *SAMPLING, REASONING, *TOKEN_LIMITS)

T = TypeVar("T")
# Sends the request without the named fields.
Send = Callable[[Set[str]], Awaitable[T]]


class Dialect:
    def __init__(self) -> None:
        self.left_out: frozenset[str] = frozenset()
        self._accepted: set[str] = set()
        self._trying = asyncio.Lock()

    async def send(self, fields: Set[str], send: Send[T]) -> T:
        """`fields` names the optional fields that the whole request has."""
        left_out = self.left_out
        try:
            answer = await send(left_out)
        except BadRequest as refusal:
            async with self._trying:
                if self.left_out == left_out:
                    return await self._find_refused(fields, send, refusal)
            return await self.send(fields, send)  # another request has found out meanwhile
        self._accepted |= fields - left_out
        return answer

    async def _find_refused(self, fields: Set[str], send: Send[T], refusal: BadRequest) -> T:
        """Starts from the plainest request that is answered, and puts the fields back one at a time."""
        for without in self._plainest(fields - self._accepted - self.left_out):
            try:
                answer = await send(self.left_out | without)
            except BadRequest as plain_refusal:
                # No optional field hides the cause in this one, unless the server misses its reasoning.
                refusal = refusal if REASONING in without else plain_refusal
                continue
            for name in (each for each in OPTIONAL if each in without):
                try:
                    answer = await send(self.left_out | (without - {name}))
                except BadRequest:
                    continue
                without = without - {name}
            self.left_out |= without
            self._accepted |= fields - self.left_out
            return answer
        raise refusal

    @staticmethod
    def _plainest(doubtful: Set[str]) -> Iterator[Set[str]]:
        """A limit on tokens is always sent, under one name or the other."""
        if doubtful >= set(TOKEN_LIMITS):
            yield from (doubtful - {kept} for kept in TOKEN_LIMITS)
        elif others := doubtful - set(TOKEN_LIMITS):
            yield others
