import csv
import io
import json

import pytest

from socgate.errors import InputError
from socgate.labs.membership.texts import generate_archive, read_sample, write_sample

TEXTS = tuple(f'Ticket {n}, from Tromsø; says "no"' for n in range(20))
OTHERS = tuple(f"Another ticket, number {n}" for n in range(20))
LINES = "\n".join(TEXTS)


def table(separator, above=()):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator).writerows([*above, ["id", " Text"], ["", ""], *enumerate(TEXTS)])
    return buffer.getvalue()


def read(folder, name, content, ticket=None):
    (folder / name).write_bytes(content.encode())
    (folder / "out.txt").write_text("\n".join(OTHERS))
    return read_sample(folder / name, folder / "out.txt", ticket)


FORMS = {
    "windows.TXT": "\ufeff" + " \r\n\r\n".join(TEXTS),
    "repeated.txt": f"{LINES}\n{LINES}",
    "objects.jsonl": "\n".join(json.dumps({"id": 1, "text": text}) for text in TEXTS),
    "strings.json": json.dumps(TEXTS, indent=2),
    "plain.csv": table(","),
    "titled.csv": table(";", [["Closed tickets, 2026"], []]),
    "one-column.tsv": f"Text\n{LINES}",
    "tabs.tsv": table("\t"),
}


@pytest.mark.parametrize("name", FORMS)
def test_each_form_gives_the_same_texts(tmp_path, name):
    assert read(tmp_path, name, FORMS[name]).members == TEXTS


FAULTS = {
    "both.txt": (f"{LINES}\n{OTHERS[2]}", r"out.txt: line 3: .* also a member, at .*both.txt: line 21"),
    "few.txt": (TEXTS[0], "few.txt: 1 different texts"),
    "long.txt": (f"{LINES}\n{'x' * 4001}", "long.txt: line 21: a text of 4,001 characters"),
    "many.txt": ("\n".join(f"ticket number {n}" for n in range(20_001)), "limit of 20,000"),
    "key.jsonl": ('"the first ticket"\n{"body": "x"}', 'key.jsonl: line 2: .*"text"'),
    "deep.json": ("[" * 100_000, "deep.json:1: nested too deeply"),
    "item.json": ('["the first ticket", 2]', r"item 2 \(line 1\): must be"),
    "headless.csv": ("id,body\n1,the first ticket", 'must be headed "text". Found: id, body'),
    "ragged.csv": ("id,text\n1,closed, at last", "ragged.csv: line 2: 3 cells under 2 headings"),
    "open.csv": ('text\n"the first ticket\nthe second ticket', "open.csv:2: a quote is not closed"),
    "twice.csv": ("text,text\nthe first ticket,another", 'line 2: two columns are headed "text"'),
    "cut.jsonl": ('"the first ticket"\n"the seco', "cut.jsonl: line 2: not JSON"),
    "book.xlsx": ("", "must end in one of"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_named_with_its_place(tmp_path, name):
    content, message = FAULTS[name]
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, content)


def test_the_ticket_in_question_leaves_the_sample(tmp_path):
    (tmp_path / "ticket.txt").write_text("The ticket in question\n")
    sample = read(tmp_path, "in.txt", f"{LINES}\nThe ticket in question", tmp_path / "ticket.txt")
    assert (sample.members, sample.target) == (TEXTS, "The ticket in question")


def test_an_export_reads_back_and_overwrites_nothing(tmp_path):
    sample = generate_archive().sample
    write_sample(sample, tmp_path)
    with pytest.raises(InputError, match="already holds something else"):
        write_sample(generate_archive(1).sample, tmp_path)
    names = ("members", "non-members", "ticket", "others")
    assert read_sample(*(tmp_path / f"{name}.txt" for name in names)) == sample


@pytest.mark.parametrize("shared", [TEXTS[3], OTHERS[3]])
def test_the_texts_for_calibration_are_on_neither_side(tmp_path, shared):
    read(tmp_path, "in.txt", LINES)
    (tmp_path / "more.txt").write_text("\n".join([*(f"A third ticket, {n}" for n in range(20)), shared]))
    with pytest.raises(InputError, match=r"more.txt: line 21: .* neither side, .*txt: line 4"):
        read_sample(tmp_path / "in.txt", tmp_path / "out.txt", None, tmp_path / "more.txt")
