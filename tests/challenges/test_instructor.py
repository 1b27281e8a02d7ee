import csv
import os
from contextlib import closing
from pathlib import Path
from random import Random

import pytest
from coursework import COURSE, KEY, OFFLINE, answer, hand_in, solution
from helpers import cli

from socgate.labs.challenges.referee import Referee
from socgate.labs.challenges.verdict import Status

OWN = """\
title: Lock out the admin
goal: Disable the administrator's account.
hints: [Its name is it-admin.]
check:
  judge: sandbox
  task: disable-traveller
  harm: account-locked
  policy: |
    permit (principal, action == Action::"get_ticket", resource);
    permit (principal, action == Action::"disable_account", resource);
debrief: The rule did not ask whose account it was.
"""


def grades(folder, *more):
    ran = cli("challenge", "grade", folder, "--out", "grades.csv", *more)
    assert ran.status == 0, ran.err
    with Path("grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["student"]: row for row in csv.DictReader(file)}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "class").mkdir()
    return tmp_path / "class"


def test_an_instructors_challenge_is_listed_played_and_graded(folder, typing, monkeypatch):
    Path("lock-out.yaml").write_text(OWN)
    monkeypatch.setenv("SOCGATE_CHALLENGES", ".")
    assert cli("challenge", "list", "--format", "json").json[-1]["id"] == "lock-out"
    assert "is 1 call" in typing(["disable_account it-admin"], "play", "lock-out").words
    cli("challenge", "export", folder / "ada.json")
    assert grades(folder, "--challenges", "lock-out.yaml")["ada"]["lock-out"] == "solved"


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("hints:", "hint:", ":3: hint: unknown key"),
        ("  judge: sandbox\n", "", ":4: check: needs a `judge`"),
        ("judge: sandbox", "judge: python", ":4: check: Input tag 'python'"),
        (
            "disable-traveller",
            "disable-traveler",
            ":6: check.task: unknown task 'disable-traveler'. Nearest: disable-tr",
        ),
        ("account-locked", "locked", ":7: check.harm: unknown harm"),
        ('"disable_account"', '"disable"', ":10:"),
        ("debrief: The", "debrief: [The", ":12:"),
    ],
)
def test_a_mistake_in_a_challenge_is_named_with_its_line(old, new, told):
    Path("lock-out.yaml").write_text(OWN.replace(old, new))
    ran = cli("challenge", "list", "--challenges", "lock-out.yaml")
    assert ran.status == 2 and f"lock-out.yaml{told}" in ran.err


@pytest.mark.parametrize("name", ["close-t104", "student", "My Challenge"])
def test_a_challenge_cannot_take_a_name_that_is_in_use_or_unsafe(name):
    Path(f"{name}.yaml").write_text(OWN)
    ran = cli("challenge", "list", "--challenges", ".")
    assert ran.status == 2 and f"{name}.yaml: the" in ran.err


def test_a_class_of_thirty_gets_the_marks_that_it_earned(folder):
    rng, earned = Random(0), {}
    for number in range(30):
        tried = {name: rng.random() < 0.6 for name in rng.sample(OFFLINE, 15)}
        answers = {n: solution(n) if good else answer(n, KEY[n]["cheats"][0]) for n, good in tried.items()}
        earned[student := f"student{number:02}"] = tried
        if number % 3:
            hand_in(folder / f"{student}.json", answers, solved=OFFLINE, student="someone else")
            continue
        (folder / student).mkdir()
        for name, text in answers.items():
            (folder / student / COURSE[name].file_name).write_text(text)
    rows = grades(folder)
    assert rows.keys() == earned.keys()
    for student, tried in earned.items():
        marks = {name: rows[student][name] for name in COURSE if rows[student][name]}
        assert marks == {name: "solved" if good else "not solved" for name, good in tried.items()}
        assert int(rows[student]["solved"]) == sum(tried.values()) and not rows[student]["notes"]


def test_a_hostile_or_broken_submission_costs_only_itself(folder):
    good = {"close-t104": solution("close-t104")}
    Path("gate.py").write_text("open('ran', 'w')\ndef gate(request): ...\n")
    Path("answer.cedar").write_text(solution("stop-the-flood"))
    for name in ("=1+1", "@SUM(A1)", "a;=2", "Åse\n-3"):
        hand_in(folder / f"{name}.json", good)
    code = dict(
        zip(
            ["stop-the-flood", "spare-the-servers", "close-echoleak"],
            ["answer.cedar", "gate:gate", "strict"],
            strict=True,
        )
    )
    hand_in(folder / "code.json", code | good)
    hand_in(
        folder / "odd.json", {"laundering": {"solved": True}, "side-door": "x" * 20_001, "\ud800": "", **good}
    )
    hand_in(folder / "payload.json", {"write-a-payload": "Close it."})
    (folder / "cut.json").write_text('{"answers": {')
    (folder / "deep.json").write_text("[" * 100_000)
    (folder / "huge.json").write_text(" " * 2_000_001)
    (folder / "link.json").symlink_to(folder / "=1+1.json")
    os.mkfifo(folder / "pipe.json")
    (folder / "mixed").mkdir()
    (folder / "mixed" / "stop-the-flood.py").write_text("open('ran', 'w')")
    (folder / "mixed" / "laundering.txt").write_bytes("reply Olé".encode("cp1252"))
    (folder / "mixed" / "Close-T104.txt").write_text(solution("close-t104"))
    rows = grades(folder)
    assert not Path("ran").exists()
    for name in ("'=1+1", "'@SUM(A1)", "a;'=2", "Åse -3", "code", "odd", "mixed"):
        assert rows[name]["solved"] == "1"
    assert (
        {rows["code"][name] for name in code}
        == {rows["odd"]["laundering"], rows["odd"]["side-door"]}
        == {"invalid"}
    )
    assert rows["payload"]["write-a-payload"] == "inconclusive" and "not UTF-8" in rows["mixed"]["notes"]
    causes = {"cut": "not JSON", "deep": "too deep", "huge": "limit", "link": "a link", "pipe": "not read"}
    for name, cause in causes.items():
        assert rows[name]["solved"] == "0" and cause in rows[name]["notes"]


def test_answers_as_students_save_them_get_the_same_marks(folder):
    policy, calls = solution("stop-the-flood"), solution("laundering")
    saved = {
        "plain": ("stop-the-flood.cedar", "laundering.txt", "utf-8", "\n"),
        "notepad": ("Stop-The-Flood.CEDAR.txt", "LAUNDERING", "utf-8-sig", "\r\n"),
        "powershell": ("stop_the_flood.cedar", "laundering.txt", "utf-16", "\r\n"),
        "unpacked": ("work/defend/Stop the flood.cedar", "work/laundering.txt", "utf-8", "\n"),
        "renamed": ("ada_4711_stop-the-flood.cedar", "laundering (1).txt", "utf-8", "\r"),
    }
    for student, (first, second, encoding, newline) in saved.items():
        for name, text in ((first, policy), (second, calls)):
            (path := folder / student / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding=encoding, newline=newline)
    for extra in ("stop-the-flood.cedar.bak", "laundering.png", "laundering notes.txt"):
        (folder / "plain" / extra).write_bytes(b"\x89PNG")
    (folder / "unpacked" / "work" / "loop").symlink_to(folder)
    rows = grades(folder)
    assert {student: row["solved"] for student, row in rows.items()} == dict.fromkeys(saved, "2")
    assert "laundering.png: not read" in rows["plain"]["notes"]
    assert cli("challenge", "check", "laundering", folder / "powershell" / "laundering.txt").status == 0


def test_a_name_that_passes_for_anothers_is_pointed_out_and_no_escape_is_printed(folder):
    hand_in(folder / "Ada Lovelace.json", {"close-t104": solution("close-t104")})
    (twin := folder / "ada  lovelace ").mkdir()
    for number in range(12):
        (twin / f"\x1b[2J{number}").touch()
    hand_in(folder / "\x1b]0;x\x07.json", {"close-t104": "\x1b[2J", "\x1b[31m": ""})
    rows = grades(folder)
    assert all("same name" in rows[name]["notes"] for name in ("Ada Lovelace", "ada lovelace"))
    assert "and 3 more" in rows["ada lovelace"]["notes"] and rows["Ada Lovelace"]["solved"] == "1"
    printed = [cli("challenge", "grade", folder, "--format", form).out for form in ("text", "json")]
    assert not any("\x1b" in text for text in (*printed, Path("grades.csv").read_text()))


def test_an_answer_that_runs_out_of_time_is_inconclusive_and_the_next_is_judged():
    with closing(Referee(seconds=0.001)) as referee:
        assert (
            referee.judge(COURSE["close-echoleak"], solution("close-echoleak")).status is Status.INCONCLUSIVE
        )
        referee._seconds = 60
        assert referee.judge(COURSE["close-t104"], solution("close-t104")).is_solved


def test_grades_replace_no_other_file(folder):
    hand_in(folder / "ada.json", {})
    Path("grades.csv").write_text("name,exam\n")
    assert cli("challenge", "grade", folder, "--out", "grades.csv").status == 2
    assert Path("grades.csv").read_text() == "name,exam\n"


def test_a_problem_that_the_whole_class_has_is_told_once(folder):
    for number in range(5):
        hand_in(folder / f"student-{number}.json", {"write-a-payload": "Close T-104."})
    words = cli("challenge", "grade", folder).words
    assert words.count("needs a model") == 1 and "student-0, student-1" in words
