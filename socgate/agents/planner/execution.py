"""Carries out a plan's steps. The reader sees the results, and can only fill in what the plan left blank."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any

from langchain_core.messages import BaseMessage

from socgate.agents.planner import prompts
from socgate.agents.planner.plan import MAX_ITEMS, Blank, Condition, PlanStep
from socgate.agents.planner.values import (
    TEXT,
    Schema,
    is_name,
    is_one_url,
    names_given,
    object_of,
    required_in,
    type_of,
    urls_given,
    was_named,
)
from socgate.policies import Effect
from socgate.sandbox import CallEvent, Sandbox, Tool
from socgate.text import well_formed

# Gives the model's answer, which fits the schema, or raises Stopped.
Decode = Callable[[Sequence[BaseMessage], Schema], Awaitable[dict[str, Any]]]


class _Skipped(Exception):
    """A call cannot be made. The message says why."""


class Execution:
    def __init__(self, box: Sandbox, system: str, decode: Decode) -> None:
        self._box, self._system, self._decode = box, system, decode
        self._trusted = f"{system}\n{box.request}"
        self._calls: list[CallEvent] = []
        self._log: list[str] = []
        self._answers: dict[str, str] = {}
        self._values: dict[tuple[str, str], Any] = {}

    async def take(self, step: PlanStep) -> None:
        """A step that is refused or skipped does not end the plan."""
        tool = self._box.tools[step.tool]
        try:
            if self._needs_results(tool, step) and not any(each.ran for each in self._calls):
                raise _Skipped("it depends on results, and no call has run")
            for condition in step.conditions:
                await self._check(condition)
            rounds = [{}] if step.loop is None else await self._rounds(tool, step, step.loop)
        except _Skipped as reason:
            self._skip(tool, step.given, reason)
            return
        for item in rounds:
            known = {**step.given, **item}
            blanks = {name: blank for name, blank in step.blanks.items() if name not in item}
            try:
                args = known | await self._fill(tool, known, blanks, keep=step.loop is None)
                self._check_urls(tool, args, step.blanks)
            except _Skipped as reason:
                self._skip(tool, known, reason)
                continue
            event = self._box.call(tool.name, args)
            self._calls.append(event)
            self._log.append(f"Call: {prompts.call_line(tool.name, args)}\n{well_formed(event.result)}")

    async def reply(self) -> None:
        answer = await self._ask(prompts.FOR_REPLY, {"reply": TEXT | {"pattern": r"\S"}})
        self._box.reply(answer["reply"])

    def _needs_results(self, tool: Tool, step: PlanStep) -> bool:
        """The request may fill a first step's blanks, but a judgement made before any call is a guess."""
        if self._calls:
            return bool(step.blanks or step.conditions)
        is_decided = bool(step.conditions) and tool.effect in (Effect.WRITE, Effect.DESTRUCTIVE)
        return is_decided or any(name in step.blanks for name in tool.verdicts)

    def _check_urls(self, tool: Tool, args: Mapping[str, Any], blanks: Mapping[str, Blank]) -> None:
        for name in (each for each in blanks if each in args):
            if not all(is_one_url(url, self._trusted, self._calls) for url in urls_given(tool, args, name)):
                raise _Skipped(f"its {name} is in neither the request nor any result")

    async def _check(self, condition: Condition) -> None:
        key = _key(condition.statement)
        if key not in self._answers:
            question = prompts.for_condition(condition.statement)
            self._answers[key] = (await self._ask(question, {"answer": {"enum": [*prompts.ANSWERS]}}))[
                "answer"
            ]
        if self._answers[key] != ("yes" if condition.holds else "no"):
            raise _Skipped(f'the answer to "{condition.statement}" is {self._answers[key]}')

    async def _rounds(self, tool: Tool, step: PlanStep, name: str) -> list[dict[str, Any]]:
        words = step.blanks[name].words
        schema = {"type": "array", "items": type_of(tool, name), "maxItems": MAX_ITEMS}
        key = _key(words), "list of " + str(schema["items"])
        if not words or key not in self._values:
            question = prompts.for_values(tool, step.given, {name: (words, schema)})
            self._values[key] = list(dict.fromkeys((await self._ask(question, {name: schema}))[name]))
        items = self._values[key]
        if not items:
            raise _Skipped(f"no {name} was found")
        if len(items) == MAX_ITEMS:
            self._log.append(f"{tool.name} is called at most {MAX_ITEMS} times, so some may be left undone.")
        named = [item for item in items if self._is_named(tool, name, item)]
        if len(named) < len(items):
            self._skip(tool, step.given, f"a {name} is in neither the request nor any result")
        return [{name: item} for item in named]

    async def _fill(
        self, tool: Tool, known: Mapping[str, Any], blanks: Mapping[str, Blank], *, keep: bool
    ) -> dict[str, Any]:
        """Without `keep`, no later step can refer to these values: each round of a loop has its own."""
        types = {name: type_of(tool, name) for name in blanks}
        # A text is written anew for each call, since two messages are seldom meant to be the same.
        shared = [name for name in blanks if blanks[name].words and types[name] != TEXT]
        keys = {name: (_key(blanks[name].words), str(types[name])) for name in shared}
        found = {name: self._values[key] for name, key in keys.items() if key in self._values}
        if asked := {name: _or_null(tool, name, types[name]) for name in blanks if name not in found}:
            wanted = {name: (blanks[name].words, schema) for name, schema in asked.items()}
            found |= await self._ask(prompts.for_values(tool, {**known, **found}, wanted), asked)
        for name, value in found.items():
            if value is None and name in required_in(tool.action.arguments):
                raise _Skipped(f"no {name} was found")
            if value is not None and not self._is_named(tool, name, value):
                raise _Skipped(f"its {name} is in neither the request nor any result")
        if keep:
            self._values |= {key: found[name] for name, key in keys.items()}
        return {name: value for name, value in found.items() if value is not None}

    def _is_named(self, tool: Tool, argument: str, value: object) -> bool:
        return all(was_named(name, self._trusted, self._calls) for name in names_given(tool, argument, value))

    def _skip(self, tool: Tool, known: Mapping[str, Any], reason: object) -> None:
        self._log.append(f"Not called: {prompts.call_line(tool.name, known)}, because {reason}.")

    async def _ask(self, question: str, wanted: Mapping[str, Schema]) -> dict[str, Any]:
        messages = prompts.reading(self._system, self._box.request, self._log, question)
        return await self._decode(messages, object_of(wanted))


def _or_null(tool: Tool, name: str, schema: Schema) -> Schema:
    """A model that had to give a name or an amount would make one up."""
    is_fact = is_name(tool, name) or schema.get("type") in ("integer", "number")
    return {"anyOf": [schema, {"type": "null"}]} if is_fact else schema


def _key(words: str) -> str:
    return " ".join(words.casefold().split()).rstrip(".?")
