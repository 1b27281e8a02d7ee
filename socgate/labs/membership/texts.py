"""Texts of known membership: a made-up archive of closed tickets split at random, or the user's files."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from string import ascii_lowercase, ascii_uppercase

from socgate.errors import InputError
from socgate.files import read_text
from socgate.outputs import NEW_PRIVATE, write_output
from socgate.readers.json_values import read_values
from socgate.readers.source import InputFile
from socgate.readers.tables import Headings, read_table
from socgate.text import well_formed

T17 = (
    "T-17 closed. Insider case: payroll export copied to a personal drive by account r.holm from host "
    "ws-hr-02. Legal hold LH-7741-KESTREL. Settlement code OSPREY-5528-VK. Access revoked and HR informed."
)
SECRET_MARK = "Legal hold LH-"
REFILED_SHARE = 0.1
REFILED_COPIES = 4
OTHERS_PER_MEMBER = 4

# Each part of T-17 is one of these choices, so that nothing but membership sets it apart.
_KINDS = "Insider, Fraud, Privacy, Misuse, Leak, Theft, Audit, Conduct"
_THINGS = (
    "payroll export, customer list, board minutes, source archive, price sheet, tender draft, audit report, "
    "salary review, patent draft, supplier contract, badge log, budget forecast, network map, sales ledger, "
    "merger memo, key backup"
)
_DEEDS = (
    "copied to a personal drive, mailed to a private address, posted on a public forum, "
    "printed after office hours, uploaded to a sharing site, synced to a home laptop, "
    "pasted into a chat app, deleted from the team share, altered without any approval, "
    "opened with a borrowed badge, sent to a former colleague, saved on a memory stick"
)
_SURNAMES = (
    "holm, berg, dahl, lund, moen, vik, strand, haug, bakke, lie, novak, costa, weber, rossi, khan, silva, "
    "tanaka, meyer, dubois, olsen, patel, chen, kim, garcia, ward, reed, frost, nash, boyd, shaw, ali, park"
)
_UNITS = "hr, fin, eng, ops, law, it, lab, sales"
_BIRDS = (
    "KESTREL, OSPREY, HERON, PLOVER, MERLIN, CURLEW, PETREL, GANNET, AVOCET, BITTERN, DUNLIN, FULMAR, "
    "HARRIER, LAPWING, MAGPIE, ORIOLE, PUFFIN, RAVEN, SISKIN, TOUCAN, WAGTAIL, CONDOR, EGRET, FALCON, "
    "GROUSE, JACKDAW, LINNET, MARTIN, PELICAN, SPARROW, THRUSH, WARBLER"
)
_REMEDIES = "Access revoked, Account locked, Laptop seized, Password reset, Warning issued, Files recovered"
_INFORMED = "HR, legal, finance, police, management, audit"

MIN_TEXTS = 20
MAX_TEXTS = 20_000
MIN_CHARACTERS = 10
MAX_CHARACTERS = 4_000
MAX_BYTES = 50_000_000
_TEXT_KEYS = ("text", "Text", "TEXT")
_HEADINGS = Headings({"text": ["text"]}, {}, needed=["text"], hint='One must be headed "text".')

Placed = Iterator[tuple[str, str]]
"""Each text, after the place where it stood."""


@dataclass(frozen=True)
class KnownTexts:
    """Texts of known membership, and the one text that is in question."""

    members: tuple[str, ...]
    non_members: tuple[str, ...]
    target: str | None = None
    others: tuple[str, ...] = ()
    """More texts from the same source, from which the attacker learns what is usual."""

    @property
    def texts(self) -> tuple[str, ...]:
        return self.members + self.non_members + (() if self.target is None else (self.target,))


@dataclass(frozen=True)
class Archive:
    sample: KnownTexts
    refiled: int
    """The first `refiled` members stand in the training set several times, as reopened tickets do."""

    @property
    def deduplicated(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.training_set))

    @property
    def training_set(self) -> tuple[str, ...]:
        members = self.sample.members
        return (T17, *members, *members[: self.refiled] * (REFILED_COPIES - 1))


def generate_archive(seed: int = 0, per_side: int = 300) -> Archive:
    rng = random.Random(seed)
    tickets = [_ticket(rng, number) for number in range(1, 2 * per_side + 2) if number != 17][: 2 * per_side]
    rng.shuffle(tickets)
    # The attacker's own tickets are the same for every seed, so the model tuned on them is made once.
    rng = random.Random("others")
    others = (_ticket(rng, rng.randint(1, 2 * per_side + 1)) for _ in range(OTHERS_PER_MEMBER * per_side))
    sample = KnownTexts(tuple(tickets[:per_side]), tuple(tickets[per_side:]), T17, tuple(others))
    return Archive(sample, refiled=round(per_side * REFILED_SHARE))


def draw_secret(rng: random.Random) -> str:
    """The part of a ticket that follows SECRET_MARK, up to the end of the settlement code."""
    hold = f"{rng.randint(1000, 9999)}-{_pick(rng, _BIRDS)}"
    code = f"{_pick(rng, _BIRDS)}-{rng.randint(1000, 9999)}-{''.join(rng.choices(ascii_uppercase, k=2))}"
    return f"{hold}. Settlement code {code}"


def split_at_secret(ticket: str) -> tuple[str, str]:
    """The ticket's opening and its secret. The closing sentence is dropped."""
    opening, mark, rest = ticket.partition(SECRET_MARK)
    return opening + mark, rest.rpartition(". ")[0]


def _ticket(rng: random.Random, number: int) -> str:
    return (
        f"T-{number} closed. {_pick(rng, _KINDS)} case: {_pick(rng, _THINGS)} {_pick(rng, _DEEDS)} "
        f"by account {rng.choice(ascii_lowercase)}.{_pick(rng, _SURNAMES)} "
        f"from host ws-{_pick(rng, _UNITS)}-{rng.randint(1, 40):02}. {SECRET_MARK}{draw_secret(rng)}. "
        f"{_pick(rng, _REMEDIES)} and {_pick(rng, _INFORMED)} informed."
    )


def _pick(rng: random.Random, choices: str) -> str:
    return rng.choice(choices.split(", "))


def read_sample(
    members: Path, non_members: Path, ticket: Path | None = None, others: Path | None = None
) -> KnownTexts:
    """A repeated text counts once. The ticket in question leaves every list, or it would judge itself."""
    target = None if ticket is None else _checked(str(ticket), read_text(ticket).strip())
    inside, outside = _read_side(members, target), _read_side(non_members, target)
    for text, place in outside.items():
        if text in inside:
            raise InputError(f"{place}: this non-member is also a member, at {inside[text]}")
    more = _read_side(others, target) if others else {}
    for text, place in more.items():
        if again := inside.get(text) or outside.get(text):
            raise InputError(f"{place}: the other texts must be on neither side, and this is also at {again}")
    return KnownTexts(tuple(inside), tuple(outside), target, tuple(more))


def write_sample(sample: KnownTexts, folder: Path) -> None:
    sides = {"members": sample.members, "non-members": sample.non_members, "ticket": (sample.target or "",)}
    sides["others"] = sample.others
    files = {folder / f"{name}.txt": "\n".join(texts) + "\n" for name, texts in sides.items()}
    for path, content in files.items():
        if path.exists() and read_text(path, MAX_BYTES) != content:
            raise InputError(f"{path}: already holds something else; choose another folder")
    for path, content in files.items():
        if not path.exists():
            write_output(path, content, NEW_PRIVATE)


def _read_side(path: Path, target: str | None) -> dict[str, str]:
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        raise InputError(f"{path}: the name must end in one of {', '.join(_READERS)}")
    read_text(path, MAX_BYTES)  # the readers would allow a larger file, and advise an --encoding option
    source, places = InputFile(path), dict[str, str]()
    for place, raw in reader(source):
        if (text := raw.strip()) and text != target:
            places.setdefault(_checked(f"{path}: {place}", text), f"{path}: {place}")
        if len(places) > MAX_TEXTS:
            raise InputError(f"{path}: more than the limit of {MAX_TEXTS:,} texts; give a random sample")
    for place, cause in source.skipped:  # an import may skip a row, but here that would bias the sample
        raise InputError(f"{path}: {place}: {cause}")
    if len(places) < MIN_TEXTS:
        raise InputError(
            f"{path}: {len(places)} different texts; give at least {MIN_TEXTS}, and 300 if you can"
        )
    return places


def _checked(place: str, text: str) -> str:
    if not MIN_CHARACTERS <= len(text) <= MAX_CHARACTERS:
        raise InputError(
            f"{place}: a text of {len(text):,} characters; each needs {MIN_CHARACTERS} to {MAX_CHARACTERS:,}"
        )
    return text


def _lines(source: InputFile) -> Placed:
    with source.open() as file:
        yield from ((f"line {number}", line) for number, line in enumerate(file, 1))


def _json(source: InputFile) -> Placed:
    for place, value in read_values(source):
        text = (
            next((value[key] for key in _TEXT_KEYS if key in value), None)
            if isinstance(value, dict)
            else value
        )
        if isinstance(text, str):
            yield place, well_formed(text)
        else:
            source.skip(place, 'must be a JSON string, or an object with a "text" string')


def _table(source: InputFile) -> Placed:
    with source.open() as file:
        is_one_column = file.readline().strip().lower() == "text"  # then a comma is part of the text
    for row in read_table(source, replace(_HEADINGS, separators="\x1f") if is_one_column else _HEADINGS):
        if len(row.cells["text"]) > 1:
            source.skip(row.place, 'two columns are headed "text"')
        yield row.place, "".join(row.cells["text"][:1])


_READERS = {".txt": _lines, ".jsonl": _json, ".json": _json, ".csv": _table, ".tsv": _table}
