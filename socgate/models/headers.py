"""The key and the user's own headers. They come from the environment, and are never stored or printed."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from socgate.errors import InputError
from socgate.models.connection import api_key, without_key

_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_RESERVED = frozenset({"host", "content-type", "content-length", "transfer-encoding", "accept-encoding"})
_SECRET_NAME = re.compile(r"auth|key|token|secret|cookie|password|signature|credential")
_SECRET_VALUE = re.compile(r"(?=\S*\d)\S{16,}")
# Blanking a value such as "1" would garble every message.
_SHORTEST_BLANKED = 4


@dataclass(frozen=True)
class Credentials:
    key: str = field(repr=False)
    headers: Mapping[str, str] = field(repr=False)

    @classmethod
    def read(cls, key_variable: str) -> "Credentials":
        """SOCGATE_HEADERS goes with SOCGATE_API_KEY, and so on, so that no server gets another's."""
        return cls(api_key(key_variable), _read_headers(key_variable.replace("API_KEY", "HEADERS")))

    def blank(self, text: str, *, is_reply: bool = True) -> str:
        """A reply loses only what looks secret: `X-Team: security` must not change what the model said."""
        values = [self.key]
        for name, value in self.headers.items():
            is_secret = _SECRET_NAME.search(name) or _SECRET_VALUE.fullmatch(value)
            if is_secret or (not is_reply and len(value) >= _SHORTEST_BLANKED):
                values += [value, value.partition(" ")[2]] if is_secret else [value]  # "Bearer ..."
            if is_secret:  # one cookie of several
                values += filter(_SECRET_VALUE.fullmatch, re.split(r'[\s;,="]+', value))
        for value in sorted(values, key=len, reverse=True):
            text = without_key(value, text, is_reply=is_reply)
        return text


def _read_headers(variable: str) -> dict[str, str]:
    headers: dict[str, str] = {}
    for number, line in enumerate(os.environ.get(variable, "").split("\n"), 1):
        if not line.strip():
            continue
        name, colon, value = (part.strip() for part in line.partition(":"))
        place = f"{variable}, line {number}"
        if not (colon and _NAME.fullmatch(name)):
            raise InputError(f"{place}: write one header on each line, as `Name: value`")
        if not value:
            raise InputError(f"{place}: the header has no value")
        if not (value.isascii() and value.isprintable()):
            raise InputError(f"{place}: the value holds a character that cannot be sent in a header")
        if name.lower() in _RESERVED:
            raise InputError(f"{place}: socgate sets {name} itself")
        if name.lower() in headers:
            raise InputError(f"{place}: an earlier line has the same header")
        headers[name.lower()] = value
    return headers
