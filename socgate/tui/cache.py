"""Keeps boundaries between starts. A stale one could say "safe", so any doubt means a new search."""

import json
import os
import stat
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict
from hashlib import sha256
from pathlib import Path

from pydantic import ValidationError

import socgate
from socgate.boundary import Limits, PolicyBoundary
from socgate.errors import SocgateError
from socgate.outputs import Kind, write_output
from socgate.policies.loading import is_import_path
from socgate.tui.scoring import PolicyText
from socgate.worlds.loading import files_of, is_manifest

PACKAGE = Path(socgate.__file__).parent
MOST_KEPT = 64
_ENTRY = Kind("cached boundary")
_NOT_SOURCE = (".pyc", ".db")

Key = Sequence[str | bytes]


class BoundaryCache:
    """Make this before the world is loaded. An entry is written only if nothing has changed since then."""

    def __init__(self, folder: Path | None, world: str | None) -> None:
        self._folder, self._world = folder, world
        self._basis = _basis(world) if folder else None

    def get(self, policy: PolicyText, fingerprint: str) -> PolicyBoundary | None:
        with suppress(ValidationError):
            if (key := _key(policy, fingerprint)) and (body := self.read(key)):
                return PolicyBoundary.model_validate_json(body)
        return None

    def put(self, policy: PolicyText, fingerprint: str, result: PolicyBoundary, seconds: float) -> None:
        """A search that failed or ran out of time may do better on another day, so it is not kept."""
        if (key := _key(policy, fingerprint)) and not result.gate_errors and seconds < Limits().seconds:
            self.write(key, result.model_dump_json().encode())

    def read(self, key: Key) -> bytes | None:
        with suppress(OSError):
            if (path := self._path(key)) and _is_private(path):
                seal, _, body = path.read_bytes().partition(b"\n")
                if seal == _seal(path, body):
                    return body
        return None

    def write(self, key: Key, body: bytes) -> None:
        if (path := self._path(key)) is None or _basis(self._world) != self._basis:
            return
        with suppress(OSError, SocgateError):  # a cache that cannot be written only costs time
            path.unlink(missing_ok=True)  # or a link in its place would be followed
            write_output(path, _seal(path, body) + b"\n" + body, _ENTRY)
            for old in sorted(path.parent.glob("*.boundary"), key=os.path.getmtime)[:-MOST_KEPT]:
                old.unlink()

    def _path(self, key: Key) -> Path | None:
        if not (self._folder and self._basis):
            return None
        return self._folder / f"{_digest([self._basis, *key])}.boundary"


def _key(policy: PolicyText, fingerprint: str) -> Key | None:
    """Python and Rego can read what no key covers, such as another file or the clock."""
    if policy.in_python or policy.name.lower().endswith(".rego"):
        return None
    return [fingerprint, json.dumps([asdict(policy), asdict(Limits())])]


def _basis(world: str | None) -> str | None:
    """All that a boundary depends on but its policy and limits, or None if that cannot be known."""
    if world and is_import_path(world) and not is_manifest(world):
        return None
    try:
        named = [Path(name) for name in files_of(world)]
        if not all(path.is_file() for path in named):
            return None
        own = [part for path in _source_files() for part in (str(path), path.read_bytes())]
        return _digest([sys.version, *_libraries(), *own, world or "", *map(Path.read_bytes, named)])
    except OSError:
        return None


def _source_files() -> list[Path]:
    """The code, and the built-in world's data and policies."""
    found = (
        Path(folder, name)
        for folder, _, names in os.walk(PACKAGE)
        for name in names
        if not (folder.endswith("__pycache__") or name.endswith(_NOT_SOURCE))
    )
    return sorted(found)


def _libraries() -> list[str]:
    """Each installed package has a folder that is named after its version."""
    folders = (Path(entry) for entry in sys.path if entry)
    return sorted(each.name for folder in folders for each in folder.glob("*.*-info"))


def _is_private(path: Path) -> bool:
    """An entry that someone else could have written proves nothing."""
    found = path.lstat()
    if not hasattr(os, "getuid"):
        return stat.S_ISREG(found.st_mode)
    return stat.S_ISREG(found.st_mode) and found.st_uid == os.getuid() and not found.st_mode & 0o077


def _seal(path: Path, body: bytes) -> bytes:
    return _digest([path.name, body]).encode()


def _digest(parts: Iterable[str | bytes]) -> str:
    whole = sha256()
    for part in parts:
        whole.update(sha256(part.encode(errors="surrogatepass") if isinstance(part, str) else part).digest())
    return whole.hexdigest()
