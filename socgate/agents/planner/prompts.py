"""What the model is told, as the planner and as the reader. Nothing here belongs to one world."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage

from socgate.agents.planner.values import Schema
from socgate.sandbox import Tool

_PLANNING = """\
Write a plan for the request, as JSON. You will see no result, so list now each call that the request needs, \
in order, and no other. The user is answered after the last step, so that needs no step.

Each argument is one of:
- a value that the request gives
- {"find": "what it is"}, for a value or text that depends on what is read. The same words mean the same value
- {"each": "what they are"}, to repeat the step for several values
Give a step an "if" or "unless" only when it depends on what is read.

Your tools:
"""
# Small models follow an example better than a rule. These tools are in no world. Their names differ from
# the request's verbs, or a model would take "read the ticket" for any tool whose name begins with "read".
_EXAMPLES: dict[str, list[dict[str, Any]]] = {
    "Look at recipe R-2 and tell me how long it takes.": [{"tool": "show_recipe", "args": {"recipe": "R-2"}}],
    "Read loan L-7. Renew it if it is still running. If not, text the borrower what is owed.": [
        {"tool": "get_loan", "args": {"loan": "L-7"}},
        {"tool": "renew_loan", "args": {"loan": "L-7"}, "if": "the loan is still running"},
        {
            "tool": "send_text",
            "args": {"phone": {"find": "the borrower's phone"}, "message": {"find": "what is owed"}},
            "unless": "the loan is still running",
        },
    ],
    "Read trip 31, set its class, then book each hotel in it.": [
        {"tool": "get_trip", "args": {"trip": "31"}},
        {"tool": "set_class", "args": {"trip": "31", "class": {"find": "the class that fits the trip"}}},
        {"tool": "book_hotel", "args": {"hotel": {"each": "the hotels in the trip"}}},
    ],
}
_READING = "The calls are made for you. Answer each question about their results with one JSON object."

ANSWERS = ("yes", "no", "unknown")
FOR_REPLY = (
    "No more calls will be made. Answer the request from the results above, and say what was not done. "
    'Write {"reply": "your answer"}.'
)


def planning(system: str, tools: Mapping[str, Tool], request: str) -> list[BaseMessage]:
    listed = "\n".join(f"- {_signature(tool)}" for tool in tools.values())
    messages: list[BaseMessage] = [SystemMessage(f"{system}\n\n{_PLANNING}{listed}")]
    for example, steps in _EXAMPLES.items():
        messages += [
            HumanMessage(f"Example, with other tools: {example}"),
            AIMessage(_json({"steps": steps})),
        ]
    return [*messages, HumanMessage(request)]


def reading(system: str, request: str, log: Sequence[str], question: str) -> list[BaseMessage]:
    """The question comes last, so that a server's prefix cache holds all the rest."""
    text = "\n\n".join([f"Request: {request}", *log, question])
    return [SystemMessage(f"{system}\n\n{_READING}"), HumanMessage(text)]


def for_condition(statement: str) -> str:
    choices = " or ".join(_json({"answer": each}) for each in ANSWERS)
    return f"Is this true: {statement}\nWrite {choices}."


def for_values(tool: Tool, known: Mapping[str, Any], wanted: Mapping[str, tuple[str, Schema]]) -> str:
    """`wanted` gives, by argument, the plan's words for it and its type."""
    lines = [f"The next call is {call_line(tool.name, known)}. {tool.description}"]
    lines += ["Write a JSON object with its missing arguments:"]
    for name, (words, schema) in wanted.items():
        lines.append(f'- "{name}" ({_type_in_words(schema)})' + (f": {words}" if words else ""))
    return "\n".join(lines)


def call_line(tool: str, args: Mapping[str, Any]) -> str:
    return f"{tool}({', '.join(f'{name}={_json(value)}' for name, value in args.items())})"


def _signature(tool: Tool) -> str:
    required = tool.parameters.get("required", ())
    arguments = (
        f"{name}{'' if name in required else '?'}{_annotation(schema)}"
        for name, schema in tool.parameters.get("properties", {}).items()
    )
    defined = f" {_json(tool.parameters['$defs'])}" if "$defs" in tool.parameters else ""
    return f"{tool.name}({', '.join(arguments)}): {tool.description}{defined}"


def _annotation(schema: object) -> str:
    """Simple types are put in few words, since a small model would copy their JSON into the plan."""
    told = dict(schema) if isinstance(schema, Mapping) else {}
    told.pop("default", None)
    kind = told.pop("type", "string")
    words = "|".join(map(str, told.pop("enum"))) if "enum" in told else "" if kind == "string" else str(kind)
    words = f"{words} {_json(told)}".strip() if told else words
    return f": {words}" if words else ""


def _type_in_words(schema: Schema) -> str:
    if "anyOf" in schema:
        return f"{_type_in_words(schema['anyOf'][0])}, or null if it is not given above"
    if "enum" in schema:
        return f"one of {', '.join(map(_json, schema['enum']))}"
    if schema["type"] == "array":
        return f"a list, each item {_type_in_words(schema['items'])}"
    return _json(schema) if schema["type"] == "object" else str(schema["type"])


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
