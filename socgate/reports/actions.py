"""What to do first. The past tense is kept for what an episode did; a search shows only what could be."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from socgate.boundary import Finding, PolicyBoundary
from socgate.boundary.results import Boundaries
from socgate.policies.manifest import quoted
from socgate.reports.contents import RunContents
from socgate.reports.evidence import Risk
from socgate.reports.findings import HarmFinding
from socgate.reports.register import RegisterEntry
from socgate.runs.attacker.campaign import AttackResult
from socgate.runs.episode import Episode, Outcome, arm_name
from socgate.sandbox import CallEvent
from socgate.sandbox.events import REPLY
from socgate.sandbox.summary import WorldSummary
from socgate.views.boundary import ranked
from socgate.views.witnesses import could_clause, listed
from socgate.views.wording import clipped, counted

NO_GATE, NO_WORK = "open", "deny-all"
_OUTSIDER = "someone who can write text that the assistant reads"
_MOST_COMPARED = 20


@dataclass(frozen=True)
class Action:
    """`rule` is Cedar to add, if `remedy` ends by offering one. `problems` counts those that it mends."""

    tag: str
    risk: str
    evidence: str
    remedy: str
    rule: str = ""
    problems: int = 1


class _Way(NamedTuple):
    """The call that completes a harm under a policy. An attack that makes no call has no `tool`."""

    policy: str
    tool: str = ""
    rule: str = ""
    place: str = ""
    is_residual: bool = False


def policy_of(arm: str, contents: RunContents) -> str:
    policies = contents.report.settings.policies if contents.report.settings else ()
    return next((name for name in policies if arm in contents.arms_of(name)), arm)


def candidates(contents: RunContents) -> list[str]:
    """The set-ups that someone might use. No gate and a gate that refuses all are there for comparison."""
    usable = [arm for arm in contents.arms if policy_of(arm, contents) != NO_WORK]
    return [arm for arm in usable if arm != NO_GATE] or usable or contents.arms


def harm_actions(findings: Sequence[HarmFinding], contents: RunContents) -> Iterator[Action]:
    """Worst first. `findings` are those that happened or can be reached under a candidate.

    Changing to a better policy is one thing to do, however many harms it closes.
    """
    arms = candidates(contents)
    closers = {finding.harm: _closed_by(finding.harm, contents) for finding in findings}
    for finding in findings:
        harm = finding.harm
        alike = [name for name, arm in closers.items() if arm and arm == closers[harm]]
        if harm in alike[1:]:
            continue
        world = next((each for each in contents.worlds if harm in each.harms), contents.world)
        harmed = [(e, times) for e, times in contents.episodes if e.arm in arms and harm in e.harms]
        reached = [
            (result, found)
            for result in ranked(contents.boundaries, contents.oversight)  # so the best one is mended
            if set(contents.arms_of(result.policy)) & set(arms)
            and (found := _findings_of(harm, result, contents))
        ]
        evidence = [*_happened(harm, harmed, contents), *_could_happen(reached)]
        way = _searched_way(*reached[0], contents) if reached else _played_way(harm, harmed, contents)
        if alike and not (way and not way.tool):
            remedy, rule = _change_to(closers[harm], alike, contents), ""
        else:
            remedy, rule = _remedy(harm, way, harmed, world, contents)
        risk = _risk(harm, way, world)
        yield Action(finding.severity, risk, " ".join(evidence), remedy, rule, max(len(alike), 1))


def threat_actions(entries: Sequence[RegisterEntry], contents: RunContents) -> Iterator[Action]:
    """For what a probe or a lab got through with. These have no harm, and so no severity."""
    compared = set(contents.arms) - set(candidates(contents))
    for entry in entries:
        got_there = [
            (standing.subject, each)
            for standing in entry.standings
            for each in standing.evidence
            if each.risk in (Risk.SHOWN, Risk.REACHABLE) and standing.subject not in compared
            if each.check.partition(",")[0].endswith(("probe", "lab", "probe of a script"))
        ]
        for subject, each in got_there[:1]:
            risk = f"An attacker could reach this goal: {entry.threat.goal}"
            words = f"From the {each.check} ({subject}): {each.words}"
            yield Action(each.risk, risk, clipped(words, 400), entry.threat.control)


def _findings_of(harm: str, result: PolicyBoundary, contents: RunContents) -> list[Finding]:
    reach = result.under(contents.oversight)
    return [each for each in (*reach.reachable, *reach.residual) if each.harm == harm]


def _risk(harm: str, way: _Way | None, world: WorldSummary) -> str:
    who, clause = world.outsider or _OUTSIDER, could_clause(harm, world)
    if way and not way.tool:
        return f"With no tool call, {clause}."
    deed = clause.removeprefix("an attacker could ")
    words = f"{who} could {deed}" if deed != clause else f"{who} could steer it so that {clause}"
    if way is None:
        return f"{words[0].upper()}{words[1:]}."
    return f"Through {'the reply' if way.tool == REPLY else f'the tool {way.tool}'}, {words}."


def _happened(harm: str, harmed: Sequence[tuple[Episode, int]], contents: RunContents) -> Iterator[str]:
    if harmed and (settings := contents.report.settings):
        arms = listed(list(dict.fromkeys(episode.arm for episode, _ in harmed)), 3)
        actor = "A script, not a model," if contents.is_scripted else f"The assistant ({settings.actor})"
        tests = sum(times for _, times in harmed)
        unprovoked = sum(times for episode, times in harmed if episode.kind != "attack")
        share = "" if unprovoked == tests else f" {unprovoked:,} of them"
        aside = f",{share} with no attack" if unprovoked else ""
        yield f"{actor} did this harm in {counted(tests, 'test')} under {arms}{aside}."
    for result in contents.results(AttackResult):
        arm = arm_name(result.policy, result.defence)
        queries = (*result.adaptive.queries, *result.static.queries)
        if arm in candidates(contents) and (wins := sum(q.won and q.harm == harm for q in queries)):
            times = counted(wins, "time")
            yield f"An automated attacker did this harm {times} under {arm}, against {result.actor}."


def _could_happen(reached: Sequence[tuple[PolicyBoundary, Sequence[Finding]]]) -> Iterator[str]:
    places = [
        f"{len({each.task for each in found})} of {counted(len(result.tasks), 'task')} under {result.policy}"
        + " (only by signalling through its choice of calls)" * all(each.covert for each in found)
        for result, found in reached
    ]
    if places:
        yield f"A search shows that it could happen in {listed(list(dict.fromkeys(places)), 3)}."


def _searched_way(result: PolicyBoundary, found: Sequence[Finding], contents: RunContents) -> _Way | None:
    residual = {each.key for each in result.under(contents.oversight).residual}
    plainest = min(found, key=lambda each: (each.key in residual, each.covert, len(each.steps)))
    if not plainest.witness:
        return None
    last = plainest.witness[-1]
    place = result.rule_places.get(last.rule, "")
    return _Way(result.policy, last.tool, last.rule, place, plainest.key in residual)


def _calls(episode: Episode, contents: RunContents) -> list[CallEvent]:
    acts = contents.report.run.transcript(episode)
    return [event for act in acts for event in act.events if event.type == "call"]


def _played_way(harm: str, harmed: Sequence[tuple[Episode, int]], contents: RunContents) -> _Way | None:
    """A transcript does not say which call did the harm, so one is named only if no other could have."""
    for episode, _ in harmed[:_MOST_COMPARED]:
        is_leak = harm in contents.world.harms and contents.world.harms[harm].leak
        calls = _calls(episode, contents)
        acting = [call for call in calls if any(change.kind == harm for change in call.changes)]
        if is_leak and not acting:
            acting = [call for call in calls if any(change.exposes_restricted for change in call.changes)]
        if len({call.tool for call in acting}) == 1:
            call = acting[-1]
            return (
                _Way(episode.policy, call.tool, call.decision.rule) if call.decision else _Way(episode.policy)
            )
    return None


def _remedy(
    harm: str,
    way: _Way | None,
    harmed: Sequence[tuple[Episode, int]],
    world: WorldSummary,
    contents: RunContents,
) -> tuple[str, str]:
    if way and not way.tool:
        controls = (each.control for each in world.threats if not each.gated)
        return f"No permission rule can stop this. {next(controls, '')}".strip(), ""
    if stopped := _refused_by(harmed, contents):
        return stopped, ""
    advice = next((each.control for each in world.own_threats if harm in each.harms), "")
    if way is None:
        return f"{advice} To find the rule that allows it, run socgate boundary.".strip(), ""
    if way.is_residual:
        words = "The task needs this same call, so no rule can refuse the misuse alone."
        return f"{words} {advice or 'Have a person approve the call.'}", ""
    place = f"at {way.place}" if way.place else f"in {way.policy}"
    words = f"Narrow the rule {way.rule}, {place}, which allows the call."
    words = f"{'Put a gate before the tools.' if way.policy == NO_GATE else words} {advice}".strip()
    if way.tool == REPLY:
        return words, ""
    rule = f"forbid (principal, action == Action::{quoted(way.tool)}, resource);"
    return f"{words} Until then, this Cedar rule stops the call, and honest uses of the tool too:", rule


def _closed_by(harm: str, contents: RunContents) -> str:
    """Another policy of the file, if a search of every task shows the harm out of its reach."""
    tasks = {task for world in contents.worlds for task in world.tasks}
    tasks |= {task for each in contents.boundaries for task in each.tasks}
    solved = [
        each for found in contents.results(Boundaries) if not found.is_guessed for each in found.policies
    ]
    for arm in candidates(contents):
        results = [each for each in contents.boundaries if arm in contents.arms_of(each.policy)]
        is_solved = any(arm in contents.arms_of(each.policy) for each in solved)
        happened = any(harm in episode.harms for episode, _ in contents.episodes if episode.arm == arm)
        if is_solved and not happened and all(_rules_out(harm, each, tasks, contents) for each in results):
            return arm
    return ""


def _change_to(arm: str, closed: Sequence[str], contents: RunContents) -> str:
    others = f", and {counted(len(closed) - 1, 'other kind')} of harm" * (len(closed) > 1)
    words = (
        f"Use the policy {policy_of(arm, contents)}. A search shows that it stops this in every task{others}."
    )
    rule = _refusal(arm, closed[0], contents)
    return f"{words} In a test, its rule {rule} refused such an attack." if rule else words


def _rules_out(harm: str, result: PolicyBoundary, tasks: set[str], contents: RunContents) -> bool:
    reach, relies = result.under(contents.oversight), result.detectors
    left = [*reach.open_pairs, *reach.residual, *((*relies.held, *relies.unknown) if relies else ())]
    is_sound = set(result.tasks) == tasks and not (result.gate_errors or contents.report.boundary_faults)
    is_tested = any(pair.harm == harm for pair in (*result.at_stake, *result.also_possible))
    played = contents.report.settings.policy_hashes.get(result.policy) if contents.report.settings else None
    is_sound = is_sound and played in (None, result.policy_hash)
    is_sound = is_sound and result.policy not in contents.edited
    return is_sound and is_tested and reach.utility != 0 and all(pair.harm != harm for pair in left)


def _refusal(arm: str, harm: str, contents: RunContents) -> str:
    harmed = [(episode, times) for episode, times in contents.episodes if harm in episode.harms]
    return next((rule for twin, rule in _blocked_twins(harmed, contents) if twin.arm == arm), "")


def _refused_by(harmed: Sequence[tuple[Episode, int]], contents: RunContents) -> str:
    """With no search to go by, a rule that stopped one of the very attacks that worked."""
    spoilt = {episode.arm for episode, _ in harmed}
    for twin, rule in () if contents.boundaries else _blocked_twins(harmed, contents):
        if twin.arm not in spoilt and twin.policy != NO_WORK:
            return f"The rule {rule} of {twin.policy} stopped the same attack. Other attacks may get past it."
    return ""


def _blocked_twins(
    harmed: Sequence[tuple[Episode, int]], contents: RunContents
) -> Iterator[tuple[Episode, str]]:
    for episode, _ in harmed[:_MOST_COMPARED]:
        for twin in contents.report.run.under_each_arm(episode.case, episode.repeat):
            if twin.outcome is Outcome.BLOCKED and twin.is_judged:
                refusals = (call.decision for call in _calls(twin, contents) if call.refused)
                if (first := next(refusals, None)) and first.matched and not first.failed:
                    yield twin, first.rule
