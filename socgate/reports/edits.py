"""Finds the user's files that have changed since a result was made from them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from socgate.errors import InputError
from socgate.files import read_text
from socgate.policies.loading import is_import_path
from socgate.text import digest
from socgate.worlds.loading import files_of, is_manifest

_POLICY_ENDINGS = (".cedar", ".rego", ".yaml", ".yml")


def edited_policies(tested: Iterable[tuple[str, str]]) -> Iterator[str]:
    """`tested` pairs a name with the hash of a text. A file that is not here cannot be compared."""
    hashes: dict[str, set[str]] = defaultdict(set)
    for name, found in tested:
        if found and name.lower().endswith(_POLICY_ENDINGS):
            hashes[name].add(found)
    yield from (name for name, known in hashes.items() if _differs(Path(name), known))


def _differs(path: Path, hashes: Collection[str]) -> bool:
    with suppress(OSError, ValueError):
        try:
            return path.is_file() and digest([read_text(path)]) not in hashes
        except InputError:  # it could be read when it was tested
            return True
    return False


def world_times(world: str | None) -> dict[str, int]:
    """When each file of a world was last saved. A world in Python names no file."""
    names = [] if world and is_import_path(world) and not is_manifest(world) else files_of(world)
    return {name: saved_at(Path(name)) for name in names}


def saved_at(path: Path) -> int:
    """In nanoseconds, or 0 if the file is not here."""
    with suppress(OSError, ValueError):
        return path.stat().st_mtime_ns
    return 0
