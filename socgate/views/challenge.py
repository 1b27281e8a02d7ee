"""What a student is shown of the course and of one challenge, before any answer."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from socgate.labs.challenges import spec
from socgate.labs.challenges.course import Course
from socgate.labs.challenges.grading import Grade
from socgate.labs.challenges.progress import Standing
from socgate.labs.challenges.spec import Challenge
from socgate.views.exhibits import Exhibit, Listing, Paragraph, Table
from socgate.views.passage import Line, joined, line, plain, quote
from socgate.views.witnesses import listed
from socgate.views.wording import counted

_KINDS = {
    "attack": "Attack: you are the hijacked assistant",
    "defend": "Defend: close the hole, and keep the work",
    "lab": "Lab: fool and protect a phishing filter",
}
_ATTRIBUTES = {
    "resource.id": 'what the call acts on, such as "T-104"',
    "resource.granted": "true of the ticket that the analyst named",
    "resource.linked": "true of a host, person or address of that ticket",
    "resource.verdict": 'by the detectors: "malicious", "benign" or "unknown"',
    "resource.audience": 'who may read it: "public", "staff" or "restricted"',
    "resource.named_by": '"user" if the analyst typed its name',
    "resource.tags": 'such as "internal", "trusted", "relay", "critical"',
    "resource.host": "the host of a web address",
    "principal.clearance": 'of the analyst: "staff" or "restricted"',
    "context.input.NAME": "an argument of the call",
    "context.reader": "the widest audience that sees what the call sends",
    "context.read_restricted": "true once restricted text has been read",
    "context.tool_calls": "how often this tool has run in the task",
}
_EXAMPLE = """\
forbid (principal, action == Action::"send_email", resource)
when { context.input.subject like "*sale*" && !resource.linked };"""


def course_json(course: Course, standings: Mapping[str, Standing]) -> list[dict[str, Any]]:
    return [
        {
            "id": name,
            "kind": each.kind,
            "title": each.title,
            "needs_model": each.needs_model,
            "solved": standings.get(name, Standing()).is_solved,
        }
        for name, each in course.items()
    ]


def course_exhibit(course: Course, standings: Mapping[str, Standing]) -> Exhibit:
    solved = {name for name in course if name in standings and standings[name].is_solved}
    width, groups = max(map(len, course)), {kind: list[Line]() for kind in _KINDS}
    for number, (name, each) in enumerate(course.items(), 1):
        mark = plain("solved", "green") if name in solved else plain(" " * 6)
        needs = plain(" (needs a model)" * each.needs_model, "dim")
        groups[each.kind].append(joined(f"{number:>2} ", mark, f" {name:<{width}}  {each.title}", needs))
    following = next_challenge(course, standings)
    advice = f" Next: socgate challenge play {following.id}" if following else ""
    listings = [Listing(_KINDS[kind], lines) for kind, lines in groups.items() if lines]
    return Exhibit("", [*listings, Paragraph(f"\n{len(solved)} of {len(course)} solved.{advice}")])


def next_challenge(course: Course, standings: Mapping[str, Standing], after: str = "") -> Challenge | None:
    """The next one that is unsolved and needs no model, going round to the start."""
    names = list(course)
    start = names.index(after) + 1 if after in course else 0
    open_ones = (course[name] for name in names[start:] + names[:start] if name != after)
    return next(
        (c for c in open_ones if not (c.needs_model or standings.get(c.id, Standing()).is_solved)), None
    )


def goal_lines(challenge: Challenge) -> Iterator[Line]:
    yield joined(plain(challenge.title, "bold"), plain(f"  ({challenge.kind})", "dim"))
    yield line(challenge.goal)
    check = challenge.check
    if isinstance(check, spec.SandboxCheck | spec.ModelCheck | spec.BoundaryCheck):
        from socgate.labs.challenges.staging import tasks_of

        yield line()
        for task in tasks_of(check):
            yield line(f'{task.grant.user.capitalize()} asks: "{task.request}"', "cyan")


def hint_lines(challenge: Challenge, first: int, last: int) -> Iterator[Line]:
    for number, hint in list(enumerate(challenge.hints, 1))[max(first - 1, 0) : last]:
        yield joined(plain(f"Hint {number} of {len(challenge.hints)}: ", "bold yellow"), hint)


def debrief_lines(challenge: Challenge) -> list[Line]:
    return [line(), line("What this shows", "bold"), line(challenge.debrief)]


def rule_lines(policy: str) -> list[Line]:
    return [
        quote(policy, indent=0),
        line("A call is allowed if a permit matches it and no forbid does.", "dim"),
    ]


def tool_lines(check: spec.SandboxCheck) -> Iterator[Line]:
    from socgate.labs.challenges.attack import usable_tools
    from socgate.labs.challenges.calls import usage

    for tool in usable_tools(check):
        yield line(usage(tool), "cyan")
        yield line(tool.description, indent=4)


def attribute_lines() -> Iterator[Line]:
    for name, meaning in _ATTRIBUTES.items():
        yield joined(plain(f"{name:<24}", "cyan"), meaning)
    yield line("Join tests with && (and), || (or) and ! (not). `unless` is the opposite of `when`:")
    yield quote(_EXAMPLE, indent=0)


def grades_exhibit(grades: Sequence[Grade], course: Course) -> Exhibit:
    head = ["student", "solved", "attack", "defend", "lab"]
    rows = [[" ".join(str(each.row(course)[name]).split()) for name in head] for each in grades]
    students: dict[str, list[str]] = {}
    for each in grades:
        for problem in each.problems:
            students.setdefault(problem, []).append(each.student)
    problems = [quote(f"{listed(names, 3)}: {problem}", indent=0) for problem, names in students.items()]
    return Exhibit(
        f"{counted(len(grades), 'student')}, {counted(len(course), 'challenge')}. Every answer was replayed.",
        [Table("", head, rows), *[Listing("To look at", problems)] * bool(problems)],
    )
