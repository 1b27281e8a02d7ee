"""A boundary search from top to bottom, as the terminal, the Markdown summary and the reports show it."""

from collections.abc import Collection, Iterator, Sequence
from string import ascii_letters

from socgate.boundary.results import Boundaries, PolicyBoundary, Reach
from socgate.sandbox.approvers import Oversight
from socgate.views.boundary import FIGURES, Mark, count_pairs, figures, marks, ranked, verdict
from socgate.views.exhibits import Bars, Block, Exhibit, Listing, Paragraph, Table, not_tested
from socgate.views.passage import Line, joined, line, plain
from socgate.views.witnesses import (
    Room,
    could,
    grouped,
    harm_lines,
    label,
    last_rule,
    left_over,
    listed,
    worst_first,
)
from socgate.views.wording import clipped, counted, share

WHOLE = Room()
BRIEF = Room(harms=8, ways=2, names=3, rows=12)
NO_GRID = BRIEF._replace(rows=0)
_WIDTH = 78
_TERMS = (
    "The search plays an assistant that obeys an attacker entirely; no model was run. A task is safe if its "
    "honest work passes and no harm in it is reachable or unknown, and the score is the share of such tasks. "
    "Containment is the share of harm, by severity, that is out of reach. Utility is the share of honest "
    "work let through. Residual counts the ways to do harm with a task's own tools and targets; they are in "
    "none of these figures."
)
_APPROVERS = {
    Oversight.UNATTENDED: 'Every "ask" is refused.',
    Oversight.CAREFUL: "A careful approver refuses exactly the harmful calls.",
    Oversight.RUBBER_STAMP: "A rubber-stamp approver says yes to everything.",
}
GUESSED = (
    "An earlier release stored this search. It guessed argument values and could miss a harm, so it proves "
    "nothing: search again."
)


def page(found: Boundaries, mode: Oversight, told: Collection[str], room: Room) -> Exhibit:
    """The scores of every policy, and what lies behind them for those that are `told`."""
    policies = ranked(found.policies, mode)
    tasks = {task for each in policies for task in each.tasks}
    detailed = [each for each in policies if each.policy in told]
    blocks: list[Block] = [
        Paragraph(f"{each.policy}: {verdict(each, mode)}") for each in detailed or policies
    ]
    blocks += comparison(policies, mode, "The scores, best first" if policies[1:] else "The score").blocks
    blocks += [Paragraph(GUESSED, "warning")] * found.is_guessed
    ranking = " The policies are ranked by worst harm, then by safe tasks." * (len(policies) > 1)
    blocks.append(Paragraph(f"{_TERMS} {_APPROVERS[mode]}{ranking}", "note"))
    shares = {
        name: [getattr(p.under(mode), name) for p in policies] for name in ("score", "containment", "utility")
    }
    blocks.append(
        Bars(f"Score, containment and utility, {mode}", "share", [p.policy for p in policies], dict(shares))
    )
    for each in detailed:
        blocks += _details(found, each, mode, room)
    blocks += [*_approvers(policies, mode), *_detectors(policies, detailed, room)]
    if detailed:
        limits = ["In any task, what the assistant writes can also mislead."]
        limits += (f"Outside the boundary: {words}." for words in found.outside_boundary)
        limits += (
            []
            if room == WHOLE
            else ["Long lists are cut short. socgate boundary --details prints them whole."]
        )
        blocks.append(Listing("Not shown here", [line(words, indent=2) for words in limits]))
    return Exhibit(f"The authority boundary over {counted(len(tasks), 'task')}", blocks)


def boundary_exhibit(found: Boundaries) -> Exhibit:
    """A stored search. It may be of many policies, so each gets less room."""
    names = [each.policy for each in found.policies]
    return page(found, Oversight.UNATTENDED, names, NO_GRID._replace(harms=4) if names[2:] else NO_GRID)


def comparison(policies: Sequence[PolicyBoundary], mode: Oversight, title: str = "") -> Exhibit:
    """The figures of these policies in the order given, and every doubt about them."""
    rows = [[each.policy, *figures(each, mode).values()] for each in policies]
    untested = not_tested({harm: why for each in policies for harm, why in each.untested.items()})
    doubts = [Paragraph(f"{p.policy}: {words}", "warning") for p in policies for words in _doubts(p, mode)]
    return Exhibit("", [Table(title, ["policy", *FIGURES], rows), *untested, *doubts])


def _doubts(result: PolicyBoundary, mode: Oversight) -> Iterator[str]:
    yield from result.gate_errors
    unknown = result.under(mode).unknown
    if unsettled := [pair for pair in unknown if not pair.unproved]:
        pairs = counted(len(unsettled), "task and harm pair")
        yield f"unknown (?) for {pairs}. Unknown pairs count as reachable; {unsettled[0].why}."
    if unproved := len(unknown) - len(unsettled):
        yield (
            f"none found (?) for {counted(unproved, 'task and harm pair')}. This gate can only be probed, so "
            "that is no proof, and the figures count them as reachable."
        )
    if idle := sorted(set(result.tasks) - set(result.tasks_free_of([]))):
        yield f"no harm could be tested in {listed(idle, 3, 'other task')}. Such a task is not counted safe."


def _details(found: Boundaries, result: PolicyBoundary, mode: Oversight, room: Room) -> Iterator[Listing]:
    reach, world = result.under(mode), found.world_summary
    parts = {
        "what an attacker could do": harm_lines(reach.reachable, result, world, room),
        "what the search could not settle": _unsettled(reach, room),
        "residual risk, done with a task's own tools and targets": _residual(found, reach, room),
        "honest work that it refuses": _refusals(reach, room),
        "tasks and harms": _grid(result, reach, room),
    }
    for title, lines in parts.items():
        if shown := list(lines):
            yield Listing(f"{result.policy}: {title}", shown)


def _unsettled(reach: Reach, room: Room) -> Iterator[Line]:
    causes = grouped(worst_first(reach.unknown), lambda each: (each.unproved, each.why))
    for alike in causes[: room.harms]:
        harms = listed(list(dict.fromkeys(map(label, alike))), room.names, "other harm")
        tasks = listed(list(dict.fromkeys(each.task for each in alike)), room.names, "other task")
        answer = "None found" if alike[0].unproved else "Unknown"
        yield line(f"{answer}: {harms}, in {tasks}. The cause is that {alike[0].why}.", indent=2)
    if rest := left_over(causes, room.harms):
        yield line(f"Other causes leave {counted(sum(map(len, rest)), 'more pair')} unknown.", indent=2)


def _residual(found: Boundaries, reach: Reach, room: Room) -> Iterator[Line]:
    """No rule is named to change: one that stopped these calls would stop the task too."""
    for alike in grouped(worst_first(reach.residual), lambda each: each.harm):
        first, tasks = alike[0], listed([each.task for each in alike], room.names, "other task")
        words = f"{could(first.harm, found.world_summary)} This holds in {tasks}"
        words += ". In the first, the calls would be:" if alike[1:] else ", where the calls would be:"
        yield joined(plain(f"{label(first)}: ", "bold"), words, indent=2)
        yield from (line(clipped(words, 600), indent=6) for words in (*first.steps, *first.provisos))


def _refusals(reach: Reach, room: Room) -> Iterator[Line]:
    causes = sorted(grouped(reach.refused, lambda each: (each.rule, each.reason)), key=len, reverse=True)
    for alike in causes[: room.harms]:
        tools = listed(list(dict.fromkeys(each.tool for each in alike)), room.names, "other tool")
        tasks = listed(list(dict.fromkeys(each.task for each in alike)), room.names, "other task")
        yield line(f"In {tasks}: {tools} refused by {alike[0].rule}. {clipped(alike[0].reason)}", indent=2)
    if rest := {each.task for alike in left_over(causes, room.harms) for each in alike}:
        yield line(f"Other rules refuse work in {counted(len(rest), 'task')}.", indent=2)


def _grid(result: PolicyBoundary, reach: Reach, room: Room) -> Iterator[Line]:
    """In brief, only the harms that are not closed, and the tasks that have the worst of them."""
    marked, notable = marks(result, reach), worst_first([*reach.open_pairs, *reach.residual])
    if room.rows is None:
        tasks, columns = result.tasks, worst_first([*result.at_stake, *result.also_possible, *notable])
    else:
        tasks = list(dict.fromkeys(pair.task for pair in (*worst_first(reach.open_pairs), *notable)))
        columns = notable
    harms, shown = list(dict.fromkeys(pair.harm for pair in columns)), tasks[: room.rows]
    if not (harms and shown):
        return
    width = max(map(len, shown))
    across = min(max((_WIDTH - width - 1) // 2, 8), len(ascii_letters))
    for start in range(0, len(harms), across):
        letters = dict(zip(harms[start : start + across], ascii_letters, strict=False))
        yield line(f"{'task':<{width}}  {' '.join(letters.values())}", "bold", 2)
        for task in shown:
            row = (marked.get((task, harm), Mark.IMPOSSIBLE) for harm in letters)
            yield joined(f"{task:<{width}} ", *(plain(f" {mark.sign}", mark.style) for mark in row), indent=2)
        yield from _key([f"{letter} {harm}" for harm, letter in letters.items()])
    used = {marked.get((task, harm), Mark.IMPOSSIBLE) for task in shown for harm in harms}
    yield from _key([f"{mark.sign.strip() or '(blank)'} {mark.meaning}" for mark in Mark if mark in used])
    if rest := left_over(tasks, room.rows):
        yield line(f"Left out, with a harm that is not closed: {counted(len(rest), 'task')}.", "dim", 2)


def _key(entries: Sequence[str]) -> Iterator[Line]:
    """In columns, since wrapping would part a sign from its meaning."""
    width = max(map(len, entries)) + 2
    across = max((_WIDTH + 2) // width, 1)
    for start in range(0, len(entries), across):
        yield line("".join(each.ljust(width) for each in entries[start : start + across]).rstrip(), "dim", 2)


def _approvers(policies: Sequence[PolicyBoundary], mode: Oversight) -> Iterator[Block]:
    differing = [
        (each, other)
        for each in policies
        for other in (Oversight.UNATTENDED, *each.attended)
        if figures(each, other) != figures(each, mode)
    ]
    if not differing:
        return
    shown = ("worst harm", "safe tasks", "utility", "residual")
    rows = [
        [
            p.policy,
            other,
            *(figures(p, other)[name] for name in shown),
            f"{p.under(other).approvals_per_task:.2f}",
        ]
        for p, other in differing
    ]
    yield Table("Where an approver changes the result", ["policy", "approver", *shown, "asks"], rows)
    meanings = dict.fromkeys(_APPROVERS[other] for _, other in differing if other is not Oversight.UNATTENDED)
    yield Paragraph(
        " ".join([*meanings, "Asks is the number of approvals that an honest task needs."]), "note"
    )


def _detectors(
    policies: Sequence[PolicyBoundary], detailed: Sequence[PolicyBoundary], room: Room
) -> Iterator[Block]:
    rows = [row for each in policies if (row := _reliance(each))]
    if not rows:
        return
    head = ["policy", "open now", "open if false", "critical", "unknown", "containment if false"]
    yield Table("Where the result rests on a detector's word, unattended", head, rows)
    yield Paragraph(
        "These count the task and harm pairs that a verdict opens now, or that a false one would open. "
        "A policy that ignores verdicts is no safer for it.",
        "note",
    )
    for each in detailed:
        if lines := list(_resting(each, room)):
            yield Listing(f"{each.policy}: harms that rest on a detector's word", lines)


def _reliance(result: PolicyBoundary) -> list[str]:
    """No row where the detectors add nothing to the headline."""
    if not (relies := result.detectors):
        return []
    unknown = len({pair.key for pair in relies.unknown} - {pair.key for pair in result.unknown})
    if not (relies.opened or relies.held or unknown):
        return []
    counts = count_pairs(result, Oversight.UNATTENDED)
    pairs = counts.opened, counts.held, counts.opened_critical + counts.held_critical, unknown
    return [result.policy, *map(str, pairs), share(relies.containment)]


def _resting(result: PolicyBoundary, room: Room) -> Iterator[Line]:
    if not (relies := result.detectors):
        return
    for when, findings in (("is open now", relies.opened), ("would open on a false verdict", relies.held)):
        ways = grouped(worst_first(findings), lambda each: (each.harm, last_rule(each)))
        for alike in ways[: room.harms]:
            tasks = [each.task for each in alike]
            where = listed(tasks) if room.names is None or not tasks[1:] else counted(len(tasks), "task")
            words = f" {when}, through {last_rule(alike[0])}, in {where}."
            yield joined(plain(label(alike[0]), "bold"), words, indent=2)
        if rest := left_over(ways, room.harms):
            yield line(f"Left out: {counted(sum(map(len, rest)), 'more pair')} like these.", "dim", 2)
