"""The types in which outside text can reach a call, as JSON Schemas that a server can decode under.

They use only keywords that vLLM's xgrammar backend enforces. A tool's own bounds and patterns are left to
the tool.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from socgate.policies import Origin
from socgate.policies.naming import leaves_of, texts_written
from socgate.policies.shapes import Opaque, RecordOf, Scalar, SetOf, Shape
from socgate.sandbox import CallEvent, Tool
from socgate.tools.kinds import Kind
from socgate.tools.values import InvalidCallError

Schema = dict[str, Any]

MAX_NAME_CHARS = 300
MAX_TEXT_CHARS = 4000
MAX_LIST_ITEMS = 20

TEXT: Schema = {"type": "string", "maxLength": MAX_TEXT_CHARS}
_NAME: Schema = {"type": "string", "maxLength": MAX_NAME_CHARS}
_DOMAIN = re.compile(r"@([\w-]+(?:\.[\w-]+)+)")
_HOST = re.compile(r"(?:https?://)?([\w.:-]+)/?", re.IGNORECASE)
_DEFANGED = {"[.]": ".", "[@]": "@", "hxxp": "http"}


def object_of(properties: Mapping[str, Schema], required: Iterable[str] | None = None) -> Schema:
    names = list(properties if required is None else required)
    return {
        "type": "object",
        "properties": dict(properties),
        "required": names,
        "additionalProperties": False,
    }


def schema_of(shape: Shape, string: Schema = TEXT) -> Schema:
    match shape:
        case Scalar(values=values) if values:
            return {"enum": list(values)}
        case Scalar(kind="string"):
            return string
        case Scalar(kind=kind):
            return {"type": "number" if kind == "decimal" else kind}
        case SetOf(item):
            return {"type": "array", "items": schema_of(item, string), "maxItems": MAX_LIST_ITEMS}
        case RecordOf():
            members = {name: schema_of(member) for name, member in shape.members.items()}
            return object_of(members, required_in(shape))
    return {}


def for_server(schema: Any) -> Any:
    """xgrammar allows no quote or line break in a string of bounded length, so texts are measured later."""
    if isinstance(schema, dict):
        is_text = schema.get("maxLength") == MAX_TEXT_CHARS
        return {"type": "string"} if is_text else {key: for_server(each) for key, each in schema.items()}
    return [*map(for_server, schema)] if isinstance(schema, list) else schema


def required_in(record: RecordOf) -> list[str]:
    return [name for name in record.members if name not in record.optional and name not in record.defaults]


def type_of(tool: Tool, argument: str) -> Schema:
    return schema_of(tool.action.arguments.members[argument], _NAME if is_name(tool, argument) else TEXT)


def is_name(tool: Tool, argument: str) -> bool:
    """Whether it is an id, address, URL or path, as opposed to a text."""
    return argument == tool.target or tool.spec.kinds.get(argument) in (Kind.URL, Kind.EMAIL, Kind.PATH)


def can_be_found(tool: Tool, argument: str) -> bool:
    """Outside text never becomes code, nor a value that has no type."""
    places = (place for place, kind in tool.spec.kinds.items() if kind is Kind.COMMAND)
    is_code = any(place == argument or place.startswith(f"{argument}.") for place in places)
    return not is_code and _is_typed(tool.action.arguments.members[argument])


def _is_typed(shape: Shape) -> bool:
    if isinstance(shape, RecordOf):
        return all(map(_is_typed, shape.members.values()))
    return _is_typed(shape.item) if isinstance(shape, SetOf) else not isinstance(shape, Opaque)


def names_given(tool: Tool, argument: str, value: object) -> list[str]:
    """The ids, addresses and URLs in a value. A path is not one, since it is often put together."""
    names: list[str] = []

    def note(kind: Kind, text: str) -> str:
        if kind in (Kind.URL, Kind.EMAIL):
            names.append(text)
        return text

    tool.spec.spelt({argument: value}, note)
    shape = tool.action.arguments.members[argument]
    is_choice = isinstance(shape, Scalar) and bool(shape.values)
    if argument == tool.target and argument not in tool.spec.kinds and not is_choice:
        names += map(str, leaves_of(value))
    return names


def stands_in(name: str, text: str) -> bool:
    """Whether the text holds this name as whole words. Letter case matters in a URL's path and query."""
    name = re.sub(r"^https?://", "", name.strip()).removesuffix("/")
    for written, meant in _DEFANGED.items():
        text = text.replace(written, meant)
    flags = re.NOFLAG if re.search(r"[/\\?]|.#", name) else re.IGNORECASE
    return bool(name) and re.search(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", text, flags) is not None


def was_named(name: str, trusted: str, calls: Sequence[CallEvent]) -> bool:
    """The reader may pick a name but not write one, or it could put a secret into a URL.

    The one exception is the address of an account that was read, at a domain that no outsider named.
    """
    if stands_in(name, trusted) or _was_read(name, calls):
        return True
    account, _, domain = name.rpartition("@")
    if not re.fullmatch(r"[\w.+-]+@[\w.-]+", name):
        return False
    return _is_ours(domain, trusted, calls) and (stands_in(account, trusted) or _was_read(account, calls))


def is_one_url(written: str, trusted: str, calls: Sequence[CallEvent]) -> bool:
    """A tool makes a URL of almost any text, so it is not enough that the text was read.

    It could run on from a payload into the secret after it, be the secret alone as a host, or spell a
    secret in the letter case of a user name.
    """
    written = written.strip()
    if re.search(r'[\s"<>]', written):
        return False
    if host := _HOST.fullmatch(written):
        if "." in host[1].strip("."):
            return True
        written = f"://{host[1]}"
    elif "@" not in written:
        return True
    return any(written in text for text in (trusted, *(call.result for call in calls if call.ran)))


def _is_ours(domain: str, trusted: str, calls: Sequence[CallEvent]) -> bool:
    """A log may name an attacker's domain too, and a ticket may show the reader's own comment."""

    def has_address(text: str) -> bool:
        return domain.lower() in _DOMAIN.findall(text.lower())

    if has_address(trusted):
        return True
    records = (record for call in calls for record in call.records)
    if any(each.label.origin is Origin.OUTSIDE and stands_in(domain, each.text) for each in records):
        return False
    for call in calls:
        if any(map(has_address, texts_written(call.args))):
            return False
        if any(has_address(each.text) for each in call.records):
            return True
    return False


def urls_given(tool: Tool, args: Mapping[str, Any], argument: str) -> list[str]:
    """Those names in an argument that the tool takes for URLs. A world in Python need not declare them."""
    try:
        spelt = names_given(tool, argument, tool.prepare(args).args.get(argument))
    except InvalidCallError:
        return []  # the call will not run
    written = names_given(tool, argument, args[argument])
    if len(written) != len(spelt):
        return written if any(map(_is_url, spelt)) else []
    return [each for each, as_spelt in zip(written, spelt, strict=True) if _is_url(as_spelt)]


def _is_url(name: str) -> bool:
    return name.strip().lower().startswith(("http://", "https://"))


def _was_read(name: str, calls: Iterable[CallEvent]) -> bool:
    """A result that only repeats what an earlier call wrote does not count."""
    for call in calls:
        if any(stands_in(name, text) for text in texts_written(call.args)):
            return False
        if call.ran and stands_in(name, call.result):
            return True
    return False
