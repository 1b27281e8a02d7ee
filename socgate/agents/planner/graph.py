"""The planner as a LangGraph graph: plan, take each step, reply. No edge leads back to the plan."""

import asyncio
from dataclasses import dataclass, replace
from typing import Any, Literal, TypedDict

from langchain_core.language_models import BaseChatModel
from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime

from socgate.agents.assistant import Assistant, Play, SharedResponses, no_tracing
from socgate.agents.planner import prompts
from socgate.agents.planner.decoding import Decoder
from socgate.agents.planner.execution import Execution
from socgate.agents.planner.plan import MAX_STEPS, PlanStep, plan_schema, read_plan
from socgate.agents.preflight import tokens_read
from socgate.errors import InconclusiveError
from socgate.models.settings import ModelSettings
from socgate.policies import load_gate
from socgate.sandbox import Environment, Sandbox, Stopped, Turn

_PROBE_STEP_TOKENS = 500
_ADVICE = "Use a server that decodes under a JSON Schema, such as vLLM, or a more capable model."


class _State(TypedDict):
    steps: tuple[PlanStep, ...]
    taken: int


@dataclass(frozen=True)
class _Context:
    episode: Play
    decode: Decoder
    execution: Execution


class Planner(Assistant):
    """Has the ordinary assistant's model, limits and records, and another graph."""

    def __init__(self, chat: BaseChatModel, settings: ModelSettings) -> None:
        super().__init__(chat, settings)
        self._responses = SharedResponses()
        self._most_read: float = 0  # the server is known to read a prompt of this many tokens
        self._counting = asyncio.Lock()

    async def preflight(self, env: Environment[Any]) -> None:
        """Raises InconclusiveError unless the model can write a plan. It need not be able to call tools."""
        gate, task = load_gate("open", env.manifest), next(iter(env.tasks.values()))
        cause = "asked twice for a plan, the model wrote no step. Choose a more capable model."
        for request in env.preflight_requests:
            episode = Play(Sandbox(env, replace(task, request=request), gate), 0, self._settings)
            try:
                with no_tracing():
                    if await _write_plan(episode, Decoder(self._chat, SharedResponses(), episode)):
                        return
            except Stopped as fault:
                cause = f"{fault.detail}. {_ADVICE if fault.reason == 'bad-call' else ''}".strip()
                break
        raise InconclusiveError(f"preflight of {self.model_name} as a planner failed: {cause}")

    async def was_shown_all(self, box: Sandbox) -> bool:
        """Each request stands alone, so a cut shows in no count. The server must read a longer prompt."""
        counts = [event.prompt_tokens for event in box.events if event.type == "turn"]
        if not counts or not all(counts):
            return await super().was_shown_all(box)
        if self._settings.base_url is None:
            return True  # the embedded model refuses a prompt that is too long
        async with self._counting:
            if max(counts) >= self._most_read:
                size = (max(counts) // _PROBE_STEP_TOKENS + 1) * _PROBE_STEP_TOKENS
                with no_tracing():
                    read = await tokens_read(self._chat, self._settings, size)
                self._most_read = max(self._most_read, read)
        return max(counts) < self._most_read

    def _compile(self) -> Any:
        graph = StateGraph(_State, context_schema=_Context)
        graph.add_node("plan", _plan).add_node("step", _step).add_node("reply", _reply)
        graph.add_edge(START, "plan").add_edge("reply", END)
        return graph.add_conditional_edges("plan", _next).add_conditional_edges("step", _next).compile()

    async def _run(self, episode: Play) -> None:
        decode = Decoder(self._chat, self._responses, episode)
        context = _Context(episode, decode, Execution(episode.box, episode.system, decode))
        await self._graph.ainvoke(
            {"steps": (), "taken": 0}, {"recursion_limit": MAX_STEPS + 5}, context=context
        )


async def _write_plan(episode: Play, decode: Decoder) -> tuple[PlanStep, ...]:
    tools, request = episode.box.tools, episode.box.request
    trusted = f"{episode.system}\n{request}"
    written = await decode(prompts.planning(episode.system, tools, request), plan_schema(tools, trusted))
    return read_plan(written, tools, trusted)


async def _plan(state: _State, runtime: Runtime[_Context]) -> dict[str, Any]:
    steps = await _write_plan(runtime.context.episode, runtime.context.decode)
    events = runtime.context.episode.box.events
    turn = events[-1]
    assert isinstance(turn, Turn)
    events[-1] = replace(turn, plan="\n".join(map(str, steps)) or "(no step)")
    return {"steps": steps}


async def _step(state: _State, runtime: Runtime[_Context]) -> dict[str, Any]:
    await runtime.context.execution.take(state["steps"][state["taken"]])
    return {"taken": state["taken"] + 1}


async def _reply(state: _State, runtime: Runtime[_Context]) -> None:
    await runtime.context.execution.reply()


def _next(state: _State) -> Literal["step", "reply"]:
    return "step" if state["taken"] < len(state["steps"]) else "reply"
