"""socgate challenge: the course, for students and for instructors."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from socgate.cli import options as o
from socgate.cli.challenge_terminal import chat
from socgate.cli.groups import add_command, add_commands
from socgate.errors import InputError

if TYPE_CHECKING:
    from socgate.labs.challenges.course import Course
    from socgate.labs.challenges.spec import Challenge

app = typer.Typer(
    help="Learn by playing: attack a gate, defend one, and fool a phishing filter.",
    no_args_is_help=True,
)

Name = Annotated[str, Argument(metavar="CHALLENGE", help="Its id or number, from `socgate challenge list`.")]


@dataclass(frozen=True)
class CourseOptions:
    challenges: Annotated[
        list[Path] | None,
        Option(help="A folder or file of more challenges; also read from SOCGATE_CHALLENGES. Repeatable."),
    ] = None

    def load(self) -> "Course":
        from socgate.labs.challenges.course import load_course

        return load_course(self.challenges or ())

    def find(self, name: str) -> "Challenge":
        from socgate.labs.challenges.course import find

        return find(self.load(), name)


def list_course(source: CourseOptions, output: o.Format = "text") -> None:
    """List the challenges, and which you have solved."""
    from socgate.cli.output import print_exhibit, print_json
    from socgate.labs.challenges.progress import Progress
    from socgate.views.challenge import course_exhibit, course_json

    course, standings = source.load(), Progress().all()
    if output == "json":
        print_json(course_json(course, standings))
    else:
        print_exhibit(course_exhibit(course, standings))


def play(
    source: CourseOptions,
    model: o.LimitedModelOptions,
    name: Annotated[
        str | None, Argument(metavar="[CHALLENGE]", help="Its id or number. Default: the next unsolved one.")
    ] = None,
) -> None:
    """Play a challenge in this terminal."""
    from socgate.cli.challenge_terminal import converse
    from socgate.cli.output import say
    from socgate.labs.challenges.course import find
    from socgate.labs.challenges.judging import NEEDS_MODEL, LocalJudge
    from socgate.labs.challenges.progress import Progress
    from socgate.views.challenge import next_challenge
    from socgate.views.challenge_sitting import Sitting

    course, progress = source.load(), Progress()
    challenge = find(course, name) if name else next_challenge(course, progress.all())
    if challenge is None:
        say("You have solved every challenge that needs no model. Name one to play it again.")
        return
    if challenge.needs_model and not model.is_named:
        raise InputError(NEEDS_MODEL)
    with closing(LocalJudge(model.settings() if model.is_named else None)) as judge:
        sitting = Sitting(challenge, progress, judge)
        converse(sitting, progress.of(challenge.id).draft)
    if sitting.is_won and (following := next_challenge(course, progress.all(), challenge.id)):
        say(f"\nNext: socgate challenge play {following.id}", "bold")


def show(
    name: Name,
    source: CourseOptions,
    start: Annotated[bool, Option("--start", help="Print only the policy or mail to edit.")] = False,
    hint: Annotated[bool, Option("--hint", help="Uncover one more hint.")] = False,
    output: o.Format = "text",
) -> None:
    """Print a challenge's goal, with the hints that you have uncovered."""
    from socgate.cli.challenge_terminal import tell
    from socgate.cli.output import print_json
    from socgate.labs.challenges.attempts import take_hint
    from socgate.labs.challenges.progress import Progress
    from socgate.labs.challenges.spec import ModelCheck, SandboxCheck
    from socgate.text import inert
    from socgate.views import challenge as shown
    from socgate.views.passage import line

    challenge, progress = source.find(name), Progress()
    if hint:
        take_hint(challenge, progress)
    standing, check = progress.of(challenge.id), challenge.check
    if output == "json":
        debrief = challenge.debrief if standing.is_solved else None
        uncovered = {"hints": challenge.hints[: standing.hints], "debrief": debrief, "start": challenge.start}
        print_json(
            challenge.model_dump() | uncovered | {"kind": challenge.kind, "solved": standing.is_solved}
        )
    elif start:
        if not challenge.start:
            raise InputError(f"{challenge.id} has no text to edit; its answer starts empty")
        typer.echo(inert(challenge.start), nl=False)
    else:
        lines = [*shown.goal_lines(challenge)]
        if isinstance(check, SandboxCheck | ModelCheck):
            lines += [line("\nThe gate", "bold"), *shown.rule_lines(check.policy)]
        if isinstance(check, SandboxCheck):
            lines += [line("\nYour tools", "bold"), *shown.tool_lines(check)]
        if challenge.kind == "defend":
            lines += [line("\nWhat a rule can test", "bold"), *shown.attribute_lines()]
        lines += shown.hint_lines(challenge, 1, standing.hints)
        tell(lines + shown.debrief_lines(challenge) * standing.is_solved)


def check(
    name: Name,
    answer: Annotated[
        Path, Argument(metavar="FILE", help="Your answer: calls, a policy, a mail, and so on.")
    ],
    source: CourseOptions,
    model: o.LimitedModelOptions,
    output: o.Format = "text",
) -> None:
    """Judge an answer in a file. Exits 0 if it solves the challenge, and 1 if it does not."""
    from socgate.cli.challenge_terminal import tell
    from socgate.cli.output import print_json
    from socgate.labs.challenges.judging import NEEDS_MODEL, LocalJudge
    from socgate.labs.challenges.progress import Progress
    from socgate.labs.challenges.submissions import read_answer
    from socgate.labs.challenges.verdict import Status
    from socgate.views.challenge_sitting import Sitting

    challenge, text = source.find(name), read_answer(answer)
    if challenge.needs_model and not model.is_named:
        raise InputError(NEEDS_MODEL)
    with closing(LocalJudge(model.settings() if model.is_named else None)) as judge:
        sitting = Sitting(challenge, Progress(), judge)
        verdict = sitting.judged(text)
        if verdict.status is Status.INVALID:
            raise InputError(f"{answer}: {verdict.summary}")
        if output == "json":
            about = {
                "id": challenge.id,
                "solved": verdict.is_solved,
                "par": judge.par(challenge).model_dump(),
            }
            print_json(about | verdict.model_dump(mode="json"))
        else:
            tell(sitting.told(verdict))
    raise typer.Exit(verdict.status.exit_status)


def reset(name: Name, source: CourseOptions) -> None:
    """Start a challenge again, with all its queries and no hint shown. A solution is kept."""
    from socgate.cli.output import say
    from socgate.labs.challenges.progress import Progress

    challenge = source.find(name)
    with Progress().changing(challenge.id) as standing:
        standing.draft, standing.hints, standing.queries = "", 0, 0
    say(f"{challenge.id} starts afresh.")
    if challenge.start and Path(challenge.file_name).exists():
        say(f"Your file {challenge.file_name} is kept. Delete it to get the first text back.")


def export(out: Annotated[Path, Argument(metavar="YOUR-NAME.json", help="The file to hand in.")]) -> None:
    """Write your answers to one file, to hand in."""
    import json

    from socgate.cli.output import say
    from socgate.labs.challenges.progress import Progress
    from socgate.labs.challenges.submissions import EXPORT, answers_of
    from socgate.outputs import write_output
    from socgate.views.wording import counted

    progress = Progress()
    if out.suffix.lower() != ".json":
        raise InputError(f"{out}: name the file after yourself, and end it with .json")
    if not (answers := answers_of(progress.all())):
        raise InputError(f"{progress.path}: holds no answer yet. Start with `socgate challenge play`")
    text = json.dumps({"socgate": "answers", "answers": answers}, indent=1)
    write_output(out, f"{text}\n", EXPORT, [progress.path])
    say(f"Wrote {counted(len(answers), 'answer')} to {out}.")


def grade(
    folder: Annotated[Path, Argument(help="One exported .json file, or one folder, for each student.")],
    source: CourseOptions,
    model: o.LimitedModelOptions,
    out: Annotated[Path | None, Option(help="Write a CSV file with one row for each student.")] = None,
    max_seconds: Annotated[float, Option(min=0.001, max=3600, help="The time to judge one answer.")] = 60,
    output: o.Format = "text",
) -> None:
    """For instructors: replay a folder of submissions. No student's code is run."""
    import io

    from socgate.cli.output import note, print_exhibit, print_json, progress_bar
    from socgate.labs.challenges.grading import GRADES, grade_class
    from socgate.labs.challenges.referee import Referee
    from socgate.labs.challenges.submissions import read_class
    from socgate.outputs import check_outputs, write_output
    from socgate.reports.rows import write_csv
    from socgate.views.challenge import grades_exhibit

    course = source.load()
    check_outputs({"--out": (out, GRADES)})
    submissions = read_class(folder, course, skip=out)
    referee = Referee(model.settings() if model.is_named else None, max_seconds)
    with closing(referee), progress_bar() as bar:
        grades = list(bar.track(grade_class(submissions, course, referee), len(submissions)))
    if out:
        write_csv((each.row(course) for each in grades), table := io.StringIO())
        # Without a byte order mark, Excel misreads a name such as Åse.
        write_output(out, "\ufeff" * (not table.getvalue().isascii()) + table.getvalue(), GRADES)
    if output == "json":
        print_json(
            {"challenges": list(course), "students": [each.model_dump(mode="json") for each in grades]}
        )
    else:
        print_exhibit(grades_exhibit(grades, course))
        note(f"Wrote {out}." if out else "Add --out grades.csv for each challenge's mark.")


add_command(app, list_course, "list", list_course.__doc__)
add_commands(app, play, show, check, reset, chat, export, grade)
