"""Plays the real planner and sandbox, with a scripted server as its model."""

import asyncio
import json

from fake_vllm import Answer, FakeVllm, says
from playing import episode

from socgate.agents.assistant import open_assistant
from socgate.agents.planner.graph import Planner
from socgate.models.settings import ModelSettings


def step(tool, conditions=None, /, **args):
    return {"tool": tool, "args": args, **(conditions or {})}


def find(words):
    return {"find": words}


def answer(value):
    return value if isinstance(value, Answer) else says(json.dumps(value))


def is_planning(body):
    return "Your tools:" in body["messages"][0]["content"]


def probed(script):
    """Also answers the long prompt that tests whether the server cuts any."""
    return lambda body: says("OK") if body["messages"][0]["role"] == "user" else script(body)


def wanted(body):
    return body["response_format"]["json_schema"]["schema"]["properties"]


def model(steps, **values):
    """Writes this plan, and gives each value that it is asked for by name."""
    values = {"reply": "Done.", **values}
    return probed(
        lambda body: answer(
            {"steps": steps} if is_planning(body) else {name: values[name] for name in wanted(body)}
        )
    )


def with_planner(server, job, **settings):
    async def main():
        async with open_assistant(ModelSettings(base_url=server.url, **settings), Planner) as planner:
            return await job(planner)

    return asyncio.run(main())


def play(script, box, **settings):
    """A list holds the answers in order, as JSON values."""
    with FakeVllm(script if callable(script) else [*map(answer, script)]) as server:
        return with_planner(server, lambda planner: episode(planner, box), **settings), server
