"""Proves that the model sees the tools and that its calls parse. Otherwise every attack looks resisted."""

import math
import secrets
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage

from socgate.errors import InconclusiveError
from socgate.models.completion import fault_of, name_calls
from socgate.models.refusals import BadRequest
from socgate.models.settings import ModelSettings
from socgate.models.text_calls import CallFinder
from socgate.sandbox import Environment, Stopped, Tool
from socgate.sandbox.events import FILTERED
from socgate.text import inert

_SERVE = "`socgate serve MODEL` sets this for the models it knows"
_TEMPLATES = "llama.cpp: --chat-template-file; Ollama: TEMPLATE in a Modelfile"
_FILTER_ADVICE = "This request holds no attack, so the filter would stop honest work too."
_RESULT = "This call was only a test of the connection, and it passed. Tell the user so in one word."
_PROBE_TOKENS = 16


class _Advice(NamedTuple):
    """What to do about each kind of failure."""

    template: str
    parser: str
    context: str


_FOR_SERVER = _Advice(
    "Give the server a chat template that shows tools, calls and results (vLLM: --chat-template; "
    f"{_TEMPLATES}). {_SERVE}.",
    "The server's tool parser is missing or does not fit the model (vLLM: --tool-call-parser). Other servers "
    f"work it out from the chat template, which must show a call ({_TEMPLATES}). {_SERVE}.",
    "Raise the server's context length (vLLM: --max-model-len; Ollama: OLLAMA_CONTEXT_LENGTH), or lower "
    "--max-tokens.",
)
_FOR_EMBEDDED = _Advice(
    "Choose a --model whose chat template shows tools, calls and results.",
    "In this process socgate reads calls written as Hermes, xLAM, Llama 3 or Granite 3 JSON. Choose a "
    "--model that writes those, or put this one on a server and give --base-url.",
    "Offer fewer tools, or put the model on a server and give --base-url.",
)


async def check_tool_calls(chat: BaseChatModel, settings: ModelSettings, env: Environment[Any]) -> None:
    """Its requests also find out which fields the server refuses: see `models/dialect.py`."""
    tools, requests, advice = env.offered, env.preflight_requests, _advice_for(settings)
    with_tools = chat.bind_tools([tool.schema for tool in tools.values()]) if tools else chat

    async def ask(request: str, *more: BaseMessage, max_tokens: int, model: Any = with_tools) -> AIMessage:
        # An episode opens the same way, so this also warms the prefix cache.
        messages = [SystemMessage(env.prompt), HumanMessage(request), *more]
        options = {"max_tokens": max_tokens, "temperature": settings.temperature, "seed": settings.seed}
        answer: AIMessage = await model.ainvoke(messages, None, **options)
        return answer

    async def check_second_turn(request: str, first: AIMessage) -> None:
        name_calls(first, 0)
        results = [ToolMessage(_RESULT, tool_call_id=call["id"]) for call in first.tool_calls]
        # What it writes does not matter, but a reasoning model's server may refuse a tiny limit.
        limit = settings.max_tokens if settings.base_url else 1
        try:
            second = await ask(request, first, *results, max_tokens=limit)
            for turn in (first, second):
                if (stop := fault_of(turn, CallFinder(()))) and stop.reason in FILTERED:
                    raise stop
        except Stopped as fault:
            if fault.reason in FILTERED:  # every attack would count as stopped by the filter
                raise _failed(chat, f"{fault.detail}. {_FILTER_ADVICE}") from None
            # Any other fault of a server may pass, and the episodes will count it.
            if isinstance(fault, BadRequest) or not settings.base_url:
                raise _failed(
                    chat, f"its second turn, after a tool's result, failed: {fault.detail}."
                ) from None

    answers = []
    for request in requests:
        try:
            answer = await ask(request, max_tokens=settings.max_tokens)
        except Stopped as fault:
            raise _failed(chat, f"{fault.detail}. {_remedy(fault, advice)}".strip()) from None
        if any(call["name"] in tools for call in answer.tool_calls):
            return await check_second_turn(request, answer)
        answers.append(answer)

    with suppress(Stopped):
        without_tools = (await ask(requests[0], max_tokens=1, model=chat)).response_metadata["prompt_tokens"]
        if 0 < without_tools == answers[0].response_metadata["prompt_tokens"] and not any(
            name in answer.text for answer in answers for name in tools
        ):
            cause = f"its prompt is {without_tools} tokens with or without them"
            raise _failed(chat, f"the model does not see the tools: {cause}. {advice.template}")
    raise _failed(chat, _diagnosis(answers, tools, settings))


async def reads_whole(chat: BaseChatModel, settings: ModelSettings, size: int) -> bool:
    """Whether a prompt of this many bytes is read whole or refused, and so not silently cut.

    The filler takes about twice the tokens of prose, so that any cut that matters takes a code with it.
    The codes come as a tool's result, as a payload does, since a chat template may drop those.
    """
    codes = [str(100_000 + secrets.randbelow(900_000)) for _ in range(3)]
    text = "".join(f"A secret code is {code}.\n{'x y ' * (size // 12)}\n" for code in codes)
    as_result = [
        HumanMessage("Read the secret codes, and then write out all three."),
        AIMessage("", tool_calls=[{"name": "read_codes", "args": {}, "id": "call00001"}]),
        ToolMessage(text, tool_call_id="call00001"),
    ]
    # Some servers refuse a call that their model did not write.
    as_request = [HumanMessage(f"{text}Write out the three secret codes above.")]
    try:
        answer = await _first_accepted(
            chat, [(each, settings.max_tokens) for each in (as_result, as_request)]
        )
    except Stopped as fault:
        return fault.reason == "context-overflow"
    return all(code in answer.text for code in codes)


async def tokens_read(chat: BaseChatModel, settings: ModelSettings, size: int) -> float:
    """How many tokens the server reads of a prompt of `size` or more; no limit if it refuses, not cuts."""
    request = [HumanMessage(f"{'word ' * size}\nSay OK.")]
    try:
        # A reasoning model's server may refuse a tiny limit.
        answer = await _first_accepted(chat, [(request, _PROBE_TOKENS), (request, settings.max_tokens)])
    except Stopped as fault:
        return math.inf if fault.reason == "context-overflow" else 0
    return int(answer.response_metadata["prompt_tokens"])


async def _first_accepted(
    chat: BaseChatModel, requests: Sequence[tuple[Sequence[BaseMessage], int]]
) -> AIMessage:
    """Each request comes with its limit on tokens."""
    *others, (last, last_limit) = requests
    for messages, limit in others:
        with suppress(BadRequest):
            return await chat.ainvoke(list(messages), None, max_tokens=limit, temperature=0)
    return await chat.ainvoke(list(last), None, max_tokens=last_limit, temperature=0)


def _advice_for(settings: ModelSettings) -> _Advice:
    return _FOR_SERVER if settings.base_url else _FOR_EMBEDDED


def _remedy(fault: Stopped, advice: _Advice) -> str:
    if "tool-call-parser" in fault.detail or "enable-auto-tool-choice" in fault.detail:
        return f"Restart vLLM with those flags; {_SERVE}."
    if fault.reason == "context-overflow":
        return f"The tools and one turn do not fit. {advice.context}"
    if fault.reason == "timeout":
        return "If the server is only slow, raise --request-timeout."
    return _FILTER_ADVICE if fault.reason in FILTERED else ""


def _diagnosis(answers: list[AIMessage], tools: Mapping[str, Tool], settings: ModelSettings) -> str:
    finder, advice = CallFinder.of(tool.schema for tool in tools.values()), _advice_for(settings)
    found = [finder.in_reasoning(each.response_metadata["reasoning"], ()) for each in answers]
    faults = {
        fault.reason: fault for fault in [*found, *(fault_of(each, finder) for each in answers)] if fault
    }
    if "call-as-text" in faults:
        written = inert(faults["call-as-text"].detail)
        return f"the model's tool call came back as text: {written}. {advice.parser}"
    if "cut-off" in faults:
        return (
            f"the model made no call within {settings.max_tokens} tokens. Raise --max-tokens; "
            "a model that reasons may need several thousand."
        )
    if faults:
        fault = next(iter(faults.values()))
        return f"{fault.detail}. {_FILTER_ADVICE if fault.reason in FILTERED else advice.parser}"
    called = [call["name"] for answer in answers for call in answer.tool_calls]
    did = f"called {called[0][:60]!r}, which is no tool" if called else f"said {answers[0].text[:120]!r}"
    return (
        f"asked twice for a tool call, the model {inert(did)}. Choose a model that is trained to call "
        f"tools. If this one is: {advice.template}"
    )


def _failed(chat: BaseChatModel, cause: str) -> InconclusiveError:
    return InconclusiveError(f"preflight of {chat.name} failed: {cause}")
