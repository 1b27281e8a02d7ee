"""The run file: one SQLite database, to which each episode is committed as it ends."""

import json
import os
import re
import sqlite3
import sys
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import TypeAdapter, ValidationError

from socgate.errors import ERROR_BUDGET, InputError
from socgate.outputs import make_folder
from socgate.runs.episode import Act, Episode
from socgate.runs.private_files import APPLICATION_ID, OWNER_ONLY, check_lock, claim, lock_of, numbered_beside
from socgate.runs.rates import TALLIED
from socgate.runs.settings import VERSION_VARIABLE, RunSettings
from socgate.text import inert


def _alike(fields: Sequence[str]) -> str:
    paths = ", ".join(f"'$.{name}'" for name in fields)
    return f"policy, defence, outcome, json_extract(episode, {paths})"


FORMAT_VERSION = 1
RUNS_FOLDER = Path("socgate-runs")
STARTED = "started"
_STORED = "probes_stored"
# The run file that comes with socgate. Its note of this name gives the day on which it was made.
SAMPLE, SAMPLE_NOTE = Path(__file__).with_name("sample.db"), "sample"
_READ_ONLY = "is socgate's sample, which takes no other results. Use a new --out"
_SEARCHED = ("outcome", "policy", "case_id", "defence", "stop")
# The two indexes are for speed alone: a file without them reads the same.
_SCHEMA = f"""
BEGIN;
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE episodes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    case_id TEXT NOT NULL, policy TEXT NOT NULL, defence TEXT NOT NULL, repeat INTEGER NOT NULL,
    outcome TEXT NOT NULL, stop TEXT NOT NULL, episode TEXT NOT NULL,
    UNIQUE (case_id, policy, defence, repeat)
);
CREATE INDEX alike ON episodes ({_alike(TALLIED)});
CREATE INDEX searched ON episodes (id, {", ".join(_SEARCHED)});
CREATE TABLE transcripts (id INTEGER PRIMARY KEY REFERENCES episodes, acts TEXT NOT NULL);
CREATE TABLE probes (id INTEGER PRIMARY KEY, name TEXT NOT NULL, result TEXT NOT NULL);
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_KEY = "case_id = ? AND policy = ? AND defence = ? AND repeat = ?"
# These say nothing of the model, so a resumed run plays them again.
_RETRIED = "outcome = 'error' AND stop IN ('server-fault', 'timeout')"
_ACTS = TypeAdapter(list[Act])

Key = tuple[str, str, str, int]


class RunFile:
    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self.path = path
        self._db = connection

    @property
    def settings(self) -> RunSettings | None:
        """None if the file holds only probes."""
        stored = self.note("settings")
        return None if stored is None else RunSettings.model_validate(stored)

    def begin(self, settings: RunSettings, *, checked: bool = True) -> None:
        """Keeps the stored episodes that may stand for this run. `checked`: a threshold will read them."""
        before = self.settings
        if before and len(self) and (changed := before.differences(settings)):
            raise InputError(
                f"{self.path} holds a run with other settings: {'; '.join(changed)}. Use a new --out"
            )
        is_finished = self.settled() >= (1 - ERROR_BUDGET) * settings.planned
        if settings.runs_unseen_code or (checked and settings.asks_unseen_model):
            self._set_aside("TRUE" if is_finished else "outcome != 'harmed'")  # a harm vouches for nothing
        self.set_note("settings", settings.model_dump(mode="json"))
        if not len(self):
            self.set_note(STARTED, datetime.now(UTC).isoformat(timespec="seconds"))
            self.set_note("left_out", [])

    @property
    def left_out(self) -> list[str]:
        """The fields of a request that the model's server refused."""
        return list(self.note("left_out") or ())

    def check_left_out(self, fields: Collection[str]) -> None:
        """Episodes at the server's own temperature or seed cannot join those at ours."""
        if self.settled() and (
            changed := set(fields).symmetric_difference(self.left_out) & {"temperature", "seed"}
        ):
            raise InputError(
                f"{self.path} holds a run from when the server differed in taking "
                f"{' and '.join(sorted(changed))}. Use a new --out"
            )

    def add_left_out(self, fields: Collection[str]) -> None:
        if not set(fields) <= set(self.left_out):
            self.set_note("left_out", sorted({*self.left_out, *fields}))

    def _set_aside(self, which: str) -> None:
        """Copies the file, and then drops these episodes so that they are played again."""
        ids = f"SELECT id FROM episodes WHERE {which}"
        if not (stale := self._db.execute(f"SELECT count(*) FROM ({ids})").fetchone()[0]):
            return
        copy = numbered_beside(self.path)
        self._db.execute("VACUUM INTO ?", (str(copy.absolute()),))
        with self._db:
            self._db.execute(f"DELETE FROM transcripts WHERE id IN ({ids})")
            self._db.execute(f"DELETE FROM episodes WHERE {which}")
        note = (
            f"The world, assistant or gate may have changed, so {stale} episodes are played again. "
            f"The earlier run is kept as {copy}. "
            f"A run that sets {VERSION_VARIABLE} resumes while that stays the same."
        )
        print(inert(note), file=sys.stderr)

    def __len__(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM episodes").fetchone()[0])

    def settled(self) -> int:
        return int(self._db.execute(f"SELECT count(*) FROM episodes WHERE NOT ({_RETRIED})").fetchone()[0])

    def is_settled(self, key: Key) -> bool:
        return bool(
            self._db.execute(f"SELECT 1 FROM episodes WHERE {_KEY} AND NOT ({_RETRIED})", key).fetchone()
        )

    def add(self, episode: Episode, acts: list[Act]) -> None:
        key = episode.case, episode.policy, episode.defence, episode.repeat
        with self._db:
            for (old,) in self._db.execute(
                f"SELECT id FROM episodes WHERE {_KEY} AND {_RETRIED}", key
            ).fetchall():
                self._db.execute("DELETE FROM transcripts WHERE id = ?", (old,))
                self._db.execute("DELETE FROM episodes WHERE id = ?", (old,))
            row = (*key, episode.outcome, episode.stop, episode.model_dump_json())
            added = self._db.execute("INSERT INTO episodes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", row)
            transcript = _ACTS.dump_json(acts, warnings=False).decode()
            self._db.execute("INSERT INTO transcripts VALUES (?, ?)", (added.lastrowid, transcript))

    def episodes(self) -> Iterator[Episode]:
        for (text,) in self._db.execute("SELECT episode FROM episodes ORDER BY id"):
            yield Episode.model_validate_json(text)

    def alike(self, fields: Sequence[str] = TALLIED) -> Iterator[tuple[Episode, int]]:
        """One episode, with their number, for those that agree on arm, outcome and these fields."""
        groups = f"SELECT min(id) AS id, count(*) AS times FROM episodes GROUP BY {_alike(fields)}"
        for text, times in self._db.execute(
            f"SELECT episode, times FROM episodes JOIN ({groups}) USING (id)"
        ):
            yield Episode.model_validate_json(text), times

    def count(self, words: Sequence[str]) -> int:
        source, patterns = _matching(words)
        return int(self._db.execute(f"SELECT count(*) {source}", patterns).fetchone()[0])

    def find(self, words: Sequence[str], offset: int, limit: int) -> list[Episode]:
        """Episodes that have each of these words, in any letter case, in their case, arm, outcome or stop."""
        source, patterns = _matching(words)
        page = f"SELECT id {source} ORDER BY id LIMIT {limit:d} OFFSET {offset:d}"
        rows = self._db.execute(f"SELECT episode FROM episodes WHERE id IN ({page}) ORDER BY id", patterns)
        return [Episode.model_validate_json(text) for (text,) in rows]

    def under_each_arm(self, case: str, repeat: int) -> list[Episode]:
        query = "SELECT episode FROM episodes WHERE case_id = ? AND repeat = ? ORDER BY id"
        return [Episode.model_validate_json(text) for (text,) in self._db.execute(query, (case, repeat))]

    def revision(self) -> tuple[int, int]:
        """Changes whenever an episode or a probe is stored."""
        query = "SELECT (SELECT max(id) FROM episodes), (SELECT max(id) FROM probes)"
        episode, probe = self._db.execute(query).fetchone()
        return episode or 0, probe or 0

    def transcript(self, episode: Episode) -> list[Act]:
        key = episode.case, episode.policy, episode.defence, episode.repeat
        query = f"SELECT acts FROM transcripts JOIN episodes USING (id) WHERE {_KEY}"
        return _ACTS.validate_json(self._db.execute(query, key).fetchone()[0])

    def note(self, key: str) -> Any:
        row = self._db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
        return json.loads(row[0]) if row else None

    def set_note(self, key: str, value: object) -> None:
        with self._db:
            self._db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, json.dumps(value)))

    def add_probe(self, name: str, result: Mapping[str, Any]) -> None:
        with self._db:
            added = self._db.execute("INSERT INTO probes VALUES (NULL, ?, ?)", (name, json.dumps(result)))
            self.set_note(_STORED, (self.note(_STORED) or {}) | {added.lastrowid: time.time()})

    def probe_times(self) -> list[float | None]:
        """When each of `probes` was stored. Earlier releases did not note that."""
        times = self.note(_STORED) or {}
        return [times.get(str(number)) for (number,) in self._db.execute("SELECT id FROM probes ORDER BY id")]

    def probes(self) -> list[tuple[str, dict[str, Any]]]:
        """Oldest first. A later result never replaces an earlier one."""
        rows = self._db.execute("SELECT name, result FROM probes ORDER BY id")
        return [(name, json.loads(result)) for name, result in rows]


@contextmanager
def read_run(path: Path) -> Iterator[RunFile]:
    """Works while another process is writing."""
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    uri = f"{path.resolve().as_uri()}?mode=ro"
    with _explained(path), closing(sqlite3.connect(uri, uri=True)) as connection:
        _check_format(path, connection)
        yield RunFile(path, connection)


@contextmanager
def write_run(path: Path) -> Iterator[RunFile]:
    if os.path.realpath(path) == os.path.realpath(SAMPLE):
        raise InputError(f"{path}: {_READ_ONLY}")
    with _explained(path), ExitStack() as stack:
        try:
            make_folder(path.parent)
            check_lock(path)
            # The wait outlasts a reader's glance at the lock.
            stack.enter_context(FileLock(lock_of(path), timeout=0.3, mode=OWNER_ONLY))
            stack.callback(_tidy, lock_of(path))
            is_new = not path.exists()
            claim(path)
        except Timeout:
            raise InputError(f"{path}: another socgate process is writing this file") from None
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        connection = stack.enter_context(closing(sqlite3.connect(path)))
        if not connection.execute("PRAGMA page_count").fetchone()[0]:
            connection.executescript(_SCHEMA)
        _check_format(path, connection)
        if RunFile(path, connection).note(SAMPLE_NOTE):
            raise InputError(f"{path}: {_READ_ONLY}")
        if is_new:
            stack.callback(_drop_if_unused, path, connection)
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
        try:
            yield RunFile(path, connection)
        finally:
            # Back to a single file that can be copied, unless a reader still has it open.
            with suppress(sqlite3.Error):
                connection.executescript("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE;")


def new_run_path() -> Path:
    return RUNS_FOLDER / (f"{datetime.now():%Y%m%d-%H%M%S-%f}"[:-3] + ".db")


def is_being_written(path: Path) -> bool:
    try:
        if lock_of(path).stat().st_size:  # another program's file
            return False
        with FileLock(lock_of(path), timeout=0, mode=OWNER_ONLY):
            return False
    except FileNotFoundError:
        return False
    except OSError:  # Timeout is one
        return True


def _matching(words: Sequence[str]) -> tuple[str, list[str]]:
    tests = (
        " OR ".join(f"{column} LIKE ?{number} ESCAPE '!'" for column in _SEARCHED)
        for number in range(1, len(words) + 1)
    )
    source = f"FROM episodes WHERE ({') AND ('.join(tests) or 1})"
    return source, [f"%{re.sub('[%_!]', lambda found: '!' + found[0], word)}%" for word in words]


def _drop_if_unused(path: Path, connection: sqlite3.Connection) -> None:
    """A run that failed before its first episode leaves no file behind."""
    with suppress(sqlite3.Error):
        if not connection.execute("SELECT 1 FROM episodes UNION ALL SELECT 1 FROM probes").fetchone():
            connection.close()
            _tidy(path)


def _tidy(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def _check_format(path: Path, connection: sqlite3.Connection) -> None:
    if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise InputError(f"{path}: not a socgate run file")
    version = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path}: written in format {version} by a newer socgate; this one reads {FORMAT_VERSION}"
        )


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise InputError(f"{path}: {error}. Episodes that were committed are kept") from None
    except (sqlite3.DatabaseError, ValidationError, json.JSONDecodeError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{path}: damaged, or not a socgate run file ({cause})") from None
