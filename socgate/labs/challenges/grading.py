"""Replays a class's answers. Every verdict is made afresh."""

from collections.abc import Iterable, Iterator
from typing import get_args

from pydantic import BaseModel

from socgate.labs.challenges.course import Course
from socgate.labs.challenges.judging import Judge
from socgate.labs.challenges.spec import Kind
from socgate.labs.challenges.submissions import Submission
from socgate.labs.challenges.verdict import Status
from socgate.outputs import Kind as FileKind
from socgate.text import well_formed

GRADES = FileKind("file of grades", r"student,solved,attack,defend,lab,")
_NOTE_CHARS, _MOST_NOTES = 300, 10


class Mark(BaseModel):
    status: Status
    summary: str
    calls: int | None = None


class Grade(BaseModel):
    """`marks` has the challenges that the student answered."""

    student: str
    solved: int
    marks: dict[str, Mark]
    notes: list[str]

    @property
    def problems(self) -> list[str]:
        """What the instructor should look at: unread files, and answers that got no plain yes or no."""
        doubtful = (Status.INVALID, Status.INCONCLUSIVE)
        told = [f"{name}: {mark.summary}" for name, mark in self.marks.items() if mark.status in doubtful]
        notes, rest = self.notes[:_MOST_NOTES], self.notes[_MOST_NOTES:]
        notes += [f"and {len(rest)} more, which --format json lists"] * bool(rest)
        return [each[:_NOTE_CHARS] for each in (*notes, *told)]

    def row(self, course: Course) -> dict[str, object]:
        kinds = [course[name].kind for name, mark in self.marks.items() if mark.status is Status.SOLVED]
        return {
            "student": self.student,
            "solved": self.solved,
            **{kind: kinds.count(kind) for kind in get_args(Kind)},
            **{name: str(self.marks[name].status) if name in self.marks else "" for name in course},
            "notes": " | ".join(self.problems),
        }


def grade_class(submissions: Iterable[Submission], course: Course, judge: Judge) -> Iterator[Grade]:
    """Equal answers are judged once, so they get the same mark."""
    judged: dict[tuple[str, str], Mark] = {}

    def mark(submission: Submission, name: str) -> Mark:
        if name in submission.unreadable:
            return Mark(status=Status.INVALID, summary=well_formed(submission.unreadable[name]))
        key = name, submission.answers[name]
        if key not in judged:
            verdict = judge.judge(course[name], key[1])
            judged[key] = Mark(
                status=verdict.status, summary=verdict.summary, calls=len(verdict.moves) or None
            )
        return judged[key]

    for each in submissions:
        marks = {name: mark(each, name) for name in course if name in each.answers or name in each.unreadable}
        solved = sum(made.status is Status.SOLVED for made in marks.values())
        notes = list(map(well_formed, each.notes))  # a file's name need not be valid text
        yield Grade(student=well_formed(each.student), solved=solved, marks=marks, notes=notes)
