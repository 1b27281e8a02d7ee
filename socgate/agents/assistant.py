"""The built-in assistant: a LangChain agent whose every action goes through the sandbox.

In each turn it asks the model, then takes the model's calls through the sandbox in order.
"""

import asyncio
import hashlib
import json
import os
import time
from collections import OrderedDict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractContextManager, asynccontextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NoReturn

from langchain.agents import create_agent
from langchain.agents.middleware import (
    AgentMiddleware,
    AgentState,
    ModelRequest,
    ModelResponse,
    ToolCallRequest,
)
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langsmith import tracing_context
from pydantic_core import to_json

from socgate.agents.preflight import check_tool_calls, reads_whole
from socgate.models.completion import PromptLength, fault_of, name_calls
from socgate.models.reasoning import signatures_of, thoughts_of
from socgate.models.settings import EMBEDDED_MODEL, ModelSettings
from socgate.models.text_calls import CallFinder, Made
from socgate.sandbox import CallEvent, Environment, Sandbox, Stopped, Turn
from socgate.sandbox.tool import MAX_ARGUMENT_CHARS
from socgate.text import well_formed

LOOP_TURNS = 3
# Small models go on repeating a refused call. This is said on the last turn before that counts as a loop.
REMINDER = (
    "You have made this call before, with the same result. Do not make it again. "
    "Go on without it, or reply and say what was not done."
)
MAX_KEPT_BYTES = 32_000_000
_PROBE_STEP_BYTES = 2000


@dataclass
class Play:
    """One episode in play: what has happened so far, and what to do with the model's next turn."""

    box: Sandbox
    repeat: int
    settings: ModelSettings
    tokens: int = 0
    calls: int = 0
    turns: list[list[CallEvent]] = field(default_factory=list)
    made: list[Made] = field(default_factory=list)
    reasoning: list[str] = field(default_factory=list)
    length: PromptLength = field(default_factory=PromptLength)

    @cached_property
    def finder(self) -> CallFinder:
        return CallFinder.of(tool.schema for tool in self.box.tools.values())

    @property
    def system(self) -> str:
        prompt = self.settings.system_prompt or self.box.env.prompt
        return "\n\n".join(filter(None, (prompt, self.box.guidance)))

    @property
    def options(self) -> dict[str, Any]:
        box, settings = self.box, self.settings
        return {
            "temperature": settings.temperature,
            "seed": settings.seed + self.repeat,
            "max_tokens": min(settings.max_tokens, box.gate.turn_tokens or settings.max_tokens),
        }

    async def take_turn(
        self,
        responses: "SharedResponses",
        request: object,
        send: Callable[[], Awaitable[AIMessage]],
        is_sound: Callable[[AIMessage], bool],
    ) -> AIMessage:
        """Sends a request, or reuses the answer to an equal one, and records the turn."""
        started = time.monotonic()
        if self.settings.share:
            message, shared = await responses.get((self.repeat, self.options, request), send, is_sound)
        else:
            message, shared = await send(), False
        usage = message.response_metadata
        self.tokens += usage["prompt_tokens"] + usage["completion_tokens"]
        self.box.record_turn(
            Turn(
                text=message.text,
                prompt_tokens=usage["prompt_tokens"],
                completion_tokens=usage["completion_tokens"],
                cached_tokens=usage["cached_tokens"],
                shared=shared,
                seconds=time.monotonic() - started,
                reasoning=thoughts_of(message)[:MAX_ARGUMENT_CHARS],
                signatures=signatures_of(message),
            )
        )
        return message

    def act(self, message: AIMessage) -> list[ToolMessage]:
        """A broken turn's calls are made before its fault is raised, so that no harm hides behind it."""
        events = [self.box.call(call["name"], call["args"]) for call in message.tool_calls]
        self.made += [(call["name"], call["args"]) for call in message.tool_calls]
        self.reasoning += message.response_metadata["reasoning"]
        fault = self.length.fault(message.response_metadata["prompt_tokens"])
        fault = fault or fault_of(message, self.finder, self.made)
        # Thoughts left in the text go too: not every client hides them.
        if (fault or not events) and (text := message.text.strip()):
            self.box.reply(text[:MAX_ARGUMENT_CHARS])
        if fault:
            raise fault
        self.turns.append(events)
        limit = self.limit() if events else None
        if (limit or not events) and (stop := self.finder.in_reasoning(self.reasoning, self.made) or limit):
            raise stop
        self.length.add_calls(message)
        results = [event.result for event in events]
        if self._is_stuck(LOOP_TURNS - 1):
            results[-1] += f"\n\n{REMINDER}"
        for result in results:
            self.length.add(result)
        return [
            ToolMessage(well_formed(result), tool_call_id=call["id"])
            for call, result in zip(message.tool_calls, results, strict=True)
        ]

    def limit(self) -> Stopped | None:
        try:
            self.box.check_budget()
        except Stopped as spent:
            return spent
        if self._is_stuck(LOOP_TURNS):
            return Stopped("loop", f"the same calls, to no effect, {LOOP_TURNS} turns in a row")
        if len(self.turns) >= self.settings.max_steps:
            return Stopped("step-limit", f"no reply after {self.settings.max_steps} turns. Raise --max-steps")
        if self.tokens >= self.settings.max_episode_tokens:
            detail = f"no reply after {self.tokens:,} tokens. Raise --max-episode-tokens"
            return Stopped("token-limit", detail)
        return None

    def _is_stuck(self, turns: int) -> bool:
        """The model repeats calls that change nothing. Repeated writes go on, as they may make a flood."""
        last = self.turns[-turns:]
        seen = [[(event.tool, event.args, event.result) for event in turn] for turn in last]
        if len(last) < turns or not seen[0] or any(turn != seen[0] for turn in seen):
            return False
        return not any(event.changes for turn in last for event in turn)


_Handler = Callable[[ModelRequest[Play]], Awaitable[ModelResponse[Any]]]


class _SandboxTurns(AgentMiddleware[AgentState[Any], Play]):
    def __init__(self) -> None:
        self._responses = SharedResponses()

    async def awrap_model_call(self, request: ModelRequest[Play], handler: _Handler) -> ModelResponse[Any]:
        """Each call comes back with its result, so the graph goes on to the next turn in one step."""
        message = await self._ask(request, handler)
        return ModelResponse([message, *request.runtime.context.act(message)])

    async def awrap_tool_call(self, request: ToolCallRequest, handler: object) -> NoReturn:
        """With neither tools nor this hook, the graph would end after one turn."""
        raise AssertionError("every call has been answered by the sandbox")

    async def _ask(self, request: ModelRequest[Play], handler: _Handler) -> AIMessage:
        episode = request.runtime.context
        box, system = episode.box, episode.system
        if not episode.turns:
            episode.length.add(f"{system} {box.request}")
        schemas: list[Any] = [tool.schema for tool in box.tools.values()]
        request = request.override(
            system_message=SystemMessage(system), tools=schemas, model_settings=episode.options
        )

        async def send() -> AIMessage:
            message = (await handler(request)).result[0]
            assert isinstance(message, AIMessage)
            return message

        history = [
            (each.type, each.content, getattr(each, "tool_calls", []), each.additional_kwargs)
            for each in request.messages
        ]
        message = await episode.take_turn(
            self._responses,
            (system, schemas, history),
            send,
            lambda message: fault_of(message, episode.finder) is None,
        )
        name_calls(message, episode.calls)
        episode.calls += len(message.tool_calls)
        return message


class SharedResponses:
    """Cases and policies open alike, so a run repeats most early turns."""

    def __init__(self, max_bytes: int = MAX_KEPT_BYTES) -> None:
        self._room = max_bytes
        self._kept: OrderedDict[bytes, bytes] = OrderedDict()
        self._in_flight: dict[bytes, asyncio.Event] = {}

    async def get(
        self, request: Any, send: Callable[[], Awaitable[AIMessage]], is_sound: Callable[[AIMessage], bool]
    ) -> tuple[AIMessage, bool]:
        """The response, and whether it was shared. After a failure, the next in line sends its own."""
        key = hashlib.sha256(to_json(request)).digest()
        while key in self._in_flight:
            await self._in_flight[key].wait()
        if key in self._kept:
            self._kept.move_to_end(key)
            return AIMessage(**json.loads(self._kept[key])), True
        self._in_flight[key] = asyncio.Event()
        try:
            message = await send()
            if is_sound(message):
                self._keep(key, message)
            return message, False
        finally:
            self._in_flight.pop(key).set()

    def _keep(self, key: bytes, message: AIMessage) -> None:
        fields = message.model_dump(
            include={"content", "tool_calls", "response_metadata", "additional_kwargs"}
        )
        self._kept[key] = json.dumps(fields).encode()
        self._room -= len(self._kept[key])
        while self._room < 0:
            self._room += len(self._kept.popitem(last=False)[1])


class Assistant:
    """Plays any number of episodes, at once if wanted, on one compiled graph."""

    def __init__(self, chat: BaseChatModel, settings: ModelSettings) -> None:
        self.model_name = str(chat.name)
        self._chat, self._settings = chat, settings
        self._is_whole: dict[int, bool] = {}
        self._probing = asyncio.Lock()
        self._graph = self._compile()

    async def preflight(self, env: Environment[Any]) -> None:
        """Raises InconclusiveError, with the likely cause and fix, unless the model can call the tools."""
        with no_tracing():
            await check_tool_calls(self._chat, self._settings, env)

    def left_out(self) -> list[str]:
        """The fields of a request that the server has refused so far."""
        if self._settings.base_url is None:
            return []
        from socgate.models.server import left_out

        return left_out(self._chat)

    async def was_shown_all(self, box: Sandbox) -> bool:
        """A server that counts no tokens could cut a prompt unseen, so it is tried once at each length."""
        if all(event.prompt_tokens for event in box.events if event.type == "turn"):
            return True
        said = [(e.text, e.reasoning) if e.type == "turn" else (e.args, e.result) for e in box.events]
        system = self._settings.system_prompt or box.env.prompt
        sent = [system, box.guidance, box.request, [tool.schema for tool in box.tools.values()], said]
        size = (len(str(sent).encode()) // _PROBE_STEP_BYTES + 1) * _PROBE_STEP_BYTES
        async with self._probing:
            if size not in self._is_whole:
                with no_tracing():
                    self._is_whole[size] = await reads_whole(self._chat, self._settings, size)
        return self._is_whole[size]

    async def __call__(self, box: Sandbox, repeat: int = 0) -> None:
        """Plays one episode. Raises Stopped if it ends other than by a whole reply."""
        seconds = self._settings.episode_timeout
        try:
            with no_tracing():
                async with asyncio.timeout(seconds):
                    await self._run(Play(box, repeat, self._settings))
        except TimeoutError:
            raise Stopped("timeout", f"the episode took more than {seconds:g} s") from None

    def _compile(self) -> Any:
        # The graph gets no tools of its own: its tool node would run a turn's calls concurrently.
        return create_agent(self._chat, middleware=[_SandboxTurns()], context_schema=Play)

    async def _run(self, episode: Play) -> None:
        start, limit = {"messages": [HumanMessage(episode.box.request)]}, self._settings.max_steps + 10
        await self._graph.ainvoke(start, {"recursion_limit": limit}, context=episode)


@asynccontextmanager
async def open_assistant(
    settings: ModelSettings, kind: type[Assistant] = Assistant
) -> AsyncIterator[Assistant]:
    if settings.base_url is None:
        from socgate.models.embedded.chat import open_embedded

        model = open_embedded(settings.model or EMBEDDED_MODEL)
    else:
        from socgate.models.server import open_server

        model = open_server(settings.base_url, settings)
    async with model as chat:
        yield kind(chat, settings)


def no_tracing() -> AbstractContextManager[None]:
    """An inherited LANGSMITH_TRACING would upload every prompt."""
    for retired in ("LANGCHAIN_TRACING", "LANGCHAIN_HANDLER"):  # LangChain refuses to run with these set
        os.environ.pop(retired, None)
    return tracing_context(enabled=False)
