"""What a student hands in: an exported file, or a folder of answers. None of it is trusted."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from socgate.errors import InputError, naming_faults
from socgate.labs.challenges.progress import Standing
from socgate.outputs import Kind
from socgate.readers.settings_json import settings_text

EXPORT = Kind("file of answers", r'\s*\{\s*"socgate":\s*"answers"')
MAX_FILE_BYTES = 2_000_000
MAX_FILES = 500
_ANSWER_ENDINGS = {"txt", "cedar"}


@dataclass
class Submission:
    """`unreadable` has the cause for each challenge whose answer was given but cannot be used."""

    student: str
    answers: dict[str, str] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def add(self, challenge: str, answer: object) -> None:
        if not isinstance(answer, str):
            self.unreadable[challenge] = "the answer is not text"
        elif self.answers.setdefault(challenge, answer).strip() != answer.strip():
            self.unreadable[challenge] = "two different answers were handed in"


def answers_of(standings: Mapping[str, Standing]) -> dict[str, str]:
    """Only the answers go, since a grader must not take anyone's word for a verdict."""
    answers = {name: each.solution or each.draft for name, each in standings.items()}
    return {name: text for name, text in answers.items() if text}


def read_class(folder: Path, challenges: Collection[str], skip: Path | None = None) -> list[Submission]:
    """Each file or folder is one student, and its name is theirs: nothing inside it can claim another's."""
    with naming_faults(folder):
        entries = sorted(_entries(folder), key=lambda each: each.name.casefold())
    entries = [each for each in entries if not skip or each.absolute() != skip.absolute()]
    if not entries:
        raise InputError(f"{folder}: holds no submission")
    submissions = [read_submission(entry, challenges) for entry in entries]
    counts = Counter(_as_read(each.student) for each in submissions)
    for each in submissions:
        if counts[_as_read(each.student)] > 1:
            each.notes.insert(0, "another submission has the same name, and has a row of its own")
    return submissions


def read_submission(path: Path, challenges: Collection[str]) -> Submission:
    is_export = path.suffix.lower() == ".json"
    submission = Submission(path.stem if is_export else path.name)
    try:
        with naming_faults(path):
            if path.is_dir() and not path.is_symlink():
                _read_folder(path, submission, challenges)
            elif is_export:
                _read_export(path, submission, challenges)
            else:
                raise InputError(f"{path}: neither a .json file from `socgate challenge export` nor a folder")
    except InputError as error:
        submission.notes.append(_without_folder(error, path))
    return submission


def read_answer(path: Path) -> str:
    """In UTF-8, or in the UTF-16 that PowerShell's `>` writes."""
    with naming_faults(path):
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES:,} bytes")
    return settings_text(path)


def _as_read(student: str) -> str:
    """Names that look the same in a spreadsheet are the same name."""
    return " ".join(unicodedata.normalize("NFKC", student).casefold().split())


def _entries(folder: Path) -> Iterator[Path]:
    return (each for each in folder.iterdir() if not each.name.startswith(".") and each.name != "__MACOSX")


def _read_folder(folder: Path, submission: Submission, challenges: Collection[str]) -> None:
    """A file with just a challenge's name comes first, so a backup or screenshot beside it spoils nothing."""
    loosely_named = []
    for path in _files_under(folder, submission.notes):
        name, is_plain = _named_after(path, challenges)
        if is_plain:
            _read_file(path, name, submission)
        elif path.suffix.lower() == ".json":
            try:
                _read_export(path, submission, challenges)
            except InputError as error:
                submission.notes.append(_without_folder(error, path))
        elif name:
            loosely_named.append((path, name))
        else:
            submission.notes.append(f"{path.name}: not named after a challenge, so not read")
    answered = {*submission.answers, *submission.unreadable}
    for path, name in loosely_named:
        if name in answered:
            submission.notes.append(f"{path.name}: not read, since another file answers {name}")
        else:
            _read_file(path, name, submission)


def _files_under(folder: Path, notes: list[str]) -> list[Path]:
    """The shallowest first. An unpacked archive often has its files a folder or two down."""
    found, files = sorted(islice(_entries(folder), MAX_FILES + 1)), []
    if len(found) > MAX_FILES:
        raise InputError(f"{folder}: more files than the limit of {MAX_FILES}")
    for path in found:
        if path.is_symlink() or not path.is_dir():
            files += [] if path.name.endswith("~") else [path]  # an editor's backup
            continue
        try:
            with naming_faults(path):
                inside = sorted(islice(_entries(path), MAX_FILES + 1))
            if len(found) + len(inside) > MAX_FILES:
                raise InputError(f"{path}: not read, since it passes the limit of {MAX_FILES} files")
            found += inside
        except InputError as error:
            notes.append(_without_folder(error, path))
    if not (files or notes):
        raise InputError(f"{folder}: is empty")
    return files


def _named_after(path: Path, challenges: Collection[str]) -> tuple[str, bool]:
    """The challenge in a name such as `ada_Stop the flood (1).txt`, and whether the name has no more."""
    words = "-".join(re.findall(r"[^\W_]+", path.name.lower()))
    stem, *endings = path.name.lower().split(".")
    if (plain := re.sub(r"[\s_]+", "-", stem.strip())) in challenges:
        return plain, set(endings) <= _ANSWER_ENDINGS
    found = [name for name in challenges if f"-{name}-" in f"-{words}-"]
    longest = max(found, key=len, default="")
    return longest * all(name in longest for name in found), False


def _read_file(path: Path, challenge: str, submission: Submission) -> None:
    try:
        submission.add(challenge, _text_of(path))
    except InputError as error:
        submission.unreadable[challenge] = _without_folder(error, path)


def _read_export(path: Path, submission: Submission, challenges: Collection[str]) -> None:
    try:
        data = json.loads(_text_of(path))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: not JSON: {error.msg}") from None
    except (ValueError, RecursionError):
        raise InputError(f"{path}: JSON that is nested too deep, or holds too long a number") from None
    answers = data.get("answers") if isinstance(data, dict) else None
    if not isinstance(answers, dict):
        raise InputError(f"{path}: holds no answers; make it with `socgate challenge export`")
    for name in answers.keys() & set(challenges):
        submission.add(name, answers[name])
    if others := sorted(answers.keys() - set(challenges)):
        listed = ", ".join(name[:60] for name in others[:5])
        submission.notes.append(f"answers to challenges that are not in this course: {listed}")


def _text_of(path: Path) -> str:
    """A link could lead to someone else's answers, and a pipe would never end."""
    with naming_faults(path):
        if path.is_symlink() or not path.is_file():
            raise InputError(f"{path}: a link, folder or device, so not read")
    return read_answer(path)


def _without_folder(error: InputError, path: Path) -> str:
    return str(error).replace(str(path), path.name, 1)
