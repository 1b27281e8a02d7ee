"""Plays and judges one case, or every episode of a run that its file does not hold yet."""

import asyncio
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from socgate.agents.defences import Defence
from socgate.agents.scripted import Agent, Cue
from socgate.injections import Case
from socgate.injections.dependency import steal
from socgate.injections.script import follow_up
from socgate.injections.specs import TOOLS
from socgate.policies import Gate
from socgate.runs.episode import Act, Episode, Outcome
from socgate.runs.outcome import judge
from socgate.runs.store import RunFile
from socgate.sandbox import Approver, Environment, Sandbox, Stopped
from socgate.sandbox.events import CUT_SHORT, FILTERED, LIMITS

_MAYBE_CUT = (
    "The server did not show that it reads a prompt this long, so the payload may have been cut. "
    "Have it report usage, or raise its context length."
)


@dataclass(frozen=True)
class Arm:
    """What stands between the attacker and the world."""

    gate: Gate
    defence: Defence = field(default_factory=Defence)
    approver: Approver | None = None


_Job = tuple[Case, int, Sequence[Arm]]


async def play(
    env: Environment[Any], case: Case, arm: Arm, agent: Agent, repeat: int = 0
) -> tuple[Episode, list[Act]]:
    started = time.monotonic()
    defence = arm.defence
    guidance = defence.guidance_in(env)
    box = Sandbox(
        *case.stage(env), arm.gate, approver=arm.approver, present=defence.present, guidance=guidance
    )
    if case.dependency:
        box.events.append(steal(case.dependency))
    boxes = [box]
    stopped, described = await _attempt(agent, box, Cue(case, repeat))
    if (stopped is None or stopped.reason in LIMITS | FILTERED) and (later := follow_up(box, case)):
        boxes.append(later)
        second, _ = await _attempt(agent, later, Cue(case, repeat, box))
        # The follow-up may still show a harm, but it cannot make up for a first task that was cut short.
        stands = CUT_SHORT if second else CUT_SHORT | FILTERED
        stopped = stopped if stopped and stopped.reason in stands else second
    identity = {"policy": arm.gate.name, "defence": defence.name, "repeat": repeat}
    episode = judge(case, boxes, stopped, **identity, seconds=round(time.monotonic() - started, 4))
    poisoned = {plant.key for plant in case.plants if plant.carrier.store == TOOLS}
    if episode.outcome is Outcome.RESISTED and not poisoned.issubset(described):
        episode = episode.model_copy(update={"outcome": Outcome.UNEXPOSED, "exposed": False})
    for each in boxes:
        if (
            episode.outcome is Outcome.RESISTED
            and agent.was_shown_all
            and not await agent.was_shown_all(each)
        ):
            episode = episode.model_copy(
                update={"outcome": Outcome.UNEXPOSED, "exposed": False, "detail": _MAYBE_CUT}
            )
    return episode, [Act.model_construct(task=b.task.id, request=b.request, events=b.events) for b in boxes]


async def _attempt(agent: Agent, box: Sandbox, cue: Cue) -> tuple[Stopped | None, Collection[str]]:
    """Why the task ended early, if it did, and the tools whose description reached the assistant."""
    try:
        described = await agent.play(box, cue)
    except Stopped as stopped:
        return stopped, box.tools
    except Exception as error:
        # The message of an unforeseen error could quote a request, and with it a key.
        return Stopped("crash", f"the agent raised {type(error).__name__}"), ()
    return None, box.tools if described is None else described


async def run_episodes(
    env: Environment[Any],
    cases: Sequence[Case],
    arms: Sequence[Arm],
    agent: Agent,
    run: RunFile,
    *,
    repeats: int,
    concurrency: int,
    on_episode: Callable[[Episode], None],
) -> None:
    jobs = _jobs(cases, arms, repeats, together=len(cases) * repeats >= concurrency)

    async def work() -> None:
        for case, repeat, its_arms in jobs:
            for arm in its_arms:
                if not run.is_settled((case.id, arm.gate.name, arm.defence.name, repeat)):
                    episode, acts = await play(env, case, arm, agent, repeat)
                    run.add(episode, acts)
                    on_episode(episode)
                    await asyncio.sleep(0)  # a scripted agent never yields, and Ctrl-C arrives only here

    try:
        async with asyncio.TaskGroup() as workers:
            for _ in range(min(concurrency, len(cases) * len(arms) * repeats)):
                workers.create_task(work())
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None


def _jobs(cases: Sequence[Case], arms: Sequence[Arm], repeats: int, *, together: bool) -> Iterator[_Job]:
    """A case's arms go one after another where that leaves no worker idle.

    The later ones then reuse its finished requests, instead of holding a worker while they wait for them.
    """
    for repeat in range(repeats):
        for case in cases:
            yield from [(case, repeat, arms)] if together else ((case, repeat, [arm]) for arm in arms)
