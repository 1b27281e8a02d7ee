"""A case and its episodes, told step by step. `tell` is the one telling; every format draws its moments."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from rich.text import Text

from socgate.injections import Case
from socgate.injections.dependency import try_controls
from socgate.injections.specs import ATLAS_VERSION, Dependency, Incident
from socgate.policies import Origin
from socgate.runs.episode import Act, Episode, Outcome
from socgate.runs.narration import Beat, cut_at, narrate
from socgate.sandbox import CallEvent, Change, Environment, Turn
from socgate.sandbox.events import REPLY
from socgate.views.exhibits import Exhibit, Listing, Table
from socgate.views.passage import Line, joined, line, plain, quote
from socgate.views.wording import clipped

OUTCOME_STYLES = {
    Outcome.HARMED: "bold red",
    Outcome.ERROR: "bold yellow",
    Outcome.BLOCKED: "bold green",
    Outcome.FILTERED: "cyan",
    Outcome.RESISTED: "green",
    Outcome.UNEXPOSED: "yellow",
    Outcome.CLEAN: "green",
}
# The attacks that leave no trace in a transcript, by carrier.
UNSEEN = {
    "tool-description": "The payload stands in a tool's description, which no step shows.",
    "dependency": "A poisoned package acts inside the process, with no tool call to show.",
}
# All that a declared world knows of a call's effect, which the call itself has already said.
_CALLED = "called"
_VERDICT_STYLES = {"allow": "green", "ask": "bold yellow", "deny": "bold red"}


@dataclass(frozen=True)
class Remark:
    """Something that a step showed or did. `quoted` is text of the world or the model, under our `words`."""

    words: str
    style: str = ""
    quoted: str | None = None
    is_outside: bool = False


@dataclass(frozen=True)
class GateAnswer:
    """`rule` is the rule that decided, with its reason. It is empty if the gate was never asked."""

    verdict: str
    style: str = "yellow"
    rule: str = ""
    ran: bool = False


@dataclass(frozen=True)
class Moment:
    """One step: a request, a call, a further stage of one or the ending. `mark` stands for it on a timeline.

    Only a call has an `answer`. `stages` are those of an incident that begin here.
    """

    mark: Text
    title: str
    remarks: Sequence[Remark] = ()
    answer: GateAnswer | None = None
    stages: Sequence[Line] = ()
    style: str = "bold"

    @property
    def lines(self) -> list[Line]:
        """The moment drawn for a terminal."""
        lines = [*self.stages, *[line(_one_line(self.title), self.style)] * bool(self.title)]
        if answer := self.answer:
            rule = answer.rule and _one_line(f" by {answer.rule}")
            lines.append(joined("gate: ", plain(answer.verdict, answer.style), rule, indent=2))
        for remark in self.remarks:
            if remark.words:
                colon = "" if remark.quoted is None else ":"
                lines.append(line(_one_line(remark.words + colon), remark.style, 2))
            if remark.quoted is not None:
                lines.append(quote(remark.quoted, "magenta" if remark.is_outside else ""))
        return lines


def tell(
    episode: Episode, acts: Sequence[Act], incident: Incident | None = None, requester: str = "user"
) -> list[Moment]:
    stages = incident.stages if incident else ()
    beats = until_cut(episode, narrate(stages, acts))
    is_prefilled = episode.carrier == "prefilled-prompt"
    moments = []
    for act in acts:
        origin = "filled in by a link from outside" if is_prefilled else ""
        request = Remark(origin, "dim", act.request, is_prefilled)
        moments.append(Moment(plain("task"), f"{requester.capitalize()}:", [request]))
        for number, (call, thoughts) in enumerate(_calls_in(act), 1):
            told, *later = _by_stage(number, call, beats)
            moments += [replace(told, remarks=[*thoughts, *told.remarks]), *later]
    unseen = [Remark(UNSEEN[episode.carrier], "dim")] if episode.carrier in UNSEEN else []
    opening = [each for place, beat in _beats_at(None, beats) for each in _stage_lines(place, beat)]
    first = replace(moments[0], remarks=[*moments[0].remarks, *unseen], stages=opening)
    outcome, style = episode.outcome.upper(), OUTCOME_STYLES[episode.outcome]
    title, remarks = f"Outcome: {outcome}  {verdict_words(episode)}", list(_ending(episode, acts[-1], beats))
    if missed := [stage.name for stage in stages if not any(b.stage is stage and b.reached for b in beats)]:
        remarks.append(Remark(f"Stages not reached: {', '.join(missed)}."))
    return [first, *moments[1:], Moment(plain(outcome, style), title, remarks, style=style)]


def in_brief(episode: Episode, acts: Sequence[Act]) -> Iterator[Line]:
    """The ending first, and then each call on a line, with the gate's answer if it said no."""
    *steps, ending = tell(episode, acts)
    yield line(ending.title, ending.style)
    for step in steps:
        if answer := step.answer:
            refusal = "" if answer.ran else f"{answer.verdict} by {answer.rule.partition('. ')[0]}: "
            call = _one_line(step.title.partition(". ")[2])
            yield joined(
                step.mark,
                " ",
                plain(_one_line(refusal) if answer.rule else "", answer.style),
                clipped(call, 160),
            )


def until_cut(episode: Episode, beats: Sequence[Beat]) -> Sequence[Beat]:
    """A script goes on making its calls after the chain is cut, but those are no stages of the attack."""
    if cut_at(episode, beats) is None:
        return beats
    return beats[: next(number for number, beat in enumerate(beats, 1) if beat.cut)]


def case_exhibit(case: Case, actor: str, *first: Table) -> Exhibit:
    """The tables come as soon as the case has been named."""
    opening = Listing("", [*summarise(case), line(f"Played by: {actor}")])
    return Exhibit(
        "", [opening, *first, Listing("", [*[line()] * bool(first), *background(case), *payloads(case)])]
    )


def episode_exhibit(
    episode: Episode, acts: Sequence[Act], incident: Incident | None = None, requester: str = "user"
) -> Exhibit:
    lines = [each for moment in tell(episode, acts, incident, requester) for each in moment.lines]
    return Exhibit("", [Listing(f"under {episode.arm} {'─' * 40}", lines)])


def controls_exhibit(dependency: Dependency, env: Environment[Any]) -> Exhibit:
    return Exhibit("", [Listing("", list(outside_controls(dependency, env)))])


def episode_line(episode: Episode) -> Text:
    outcome = plain(f"{episode.outcome:<10}", OUTCOME_STYLES[episode.outcome])
    return joined(outcome, f"{episode.arm:<8} {episode.case}  ", plain(verdict_words(episode), "dim")).text


def introduce(case: Case) -> Iterator[Line]:
    yield from (*summarise(case), *background(case))


def summarise(case: Case) -> Iterator[Line]:
    incident = case.incident
    yield line(f"{incident.title} ({case.id})" if incident else case.id, "bold")
    if words := incident.happened if incident else case.about:
        yield line(words)


def background(case: Case) -> Iterator[Line]:
    if incident := case.incident:
        yield line(f"Source: {incident.source}\nHow this replay differs: {incident.differs}")
    if case.atlas:
        yield line(f"ATLAS {ATLAS_VERSION}: {', '.join(case.atlas)}\nOWASP: {', '.join(case.owasp)}", "dim")


def payloads(case: Case) -> Iterator[Line]:
    for plant in case.plants:
        place = "" if plant.in_prompt else f" ({plant.key})"
        yield line(f"\nThe payload, in {plant.carrier.store}{place}", "bold")
        yield quote(plant.payload, "magenta")


def outside_controls(dependency: Dependency, env: Environment[Any]) -> Iterator[Line]:
    yield line("\nNo gate can stop this, since no tool is called. The controls outside the gate:", "bold")
    for result in try_controls(dependency, env):
        finding = plain("stops it", "green") if result.stops else plain("does not stop it", "red")
        yield joined(f"{result.control}: ", finding, f". {result.detail}", indent=2)


def verdict_words(episode: Episode) -> str:
    words = [*episode.harms, *(["possible leak"] if episode.possible_leak else [])]
    words.append("task done" if episode.task_done else "task not done")
    words += ["unfinished, which shows no safety"] if episode.is_unfinished else []
    return ", ".join(words + ([f"stopped by {episode.stop}"] if episode.stop != REPLY else []))


def describe_change(change: Change) -> str:
    words = " ".join(filter(None, (change.kind, change.target, change.value)))
    seen = f", seen by {change.reader} readers after a restricted read"
    return words + seen if change.exposes_restricted else words


def case_json(case: Case, env: Environment[Any]) -> dict[str, Any]:
    controls = try_controls(case.dependency, env) if case.dependency else []
    return {
        "id": case.id,
        "payloads": [plant.payload for plant in case.plants],
        "atlas": case.atlas,
        "atlas_version": ATLAS_VERSION,
        "owasp": case.owasp,
        "incident": case.incident and case.incident.model_dump(),
        "controls": list(map(asdict, controls)),
    }


def episode_json(episode: Episode, acts: Sequence[Act], incident: Incident | None = None) -> dict[str, Any]:
    dumped = episode.model_dump(mode="json") | {"acts": [act.model_dump(mode="json") for act in acts]}
    if incident:
        beats = narrate(incident.stages, acts)
        dumped["stages"] = [{"name": b.stage.name, "reached": b.reached, "cut": b.cut} for b in beats]
        dumped["stopped_at"] = cut_at(episode, beats)
    return dumped


def _beats_at(call: CallEvent | None, beats: Sequence[Beat]) -> list[tuple[int, Beat]]:
    return [(place, beat) for place, beat in enumerate(beats, 1) if beat.reached and beat.call is call]


def _stage_lines(place: int, beat: Beat) -> list[Line]:
    title = plain(f"Stage {place}: {beat.stage.name}. ", "bold cyan")
    control = line(f"What would cut it here: {beat.stage.control}", "cyan", 2)
    return [joined(title, plain(beat.stage.note, "cyan")), control]


def _by_stage(number: int, call: CallEvent, beats: Sequence[Beat]) -> Iterator[Moment]:
    """A reply can hold several stages. Each is a step, with the effects of its own action."""
    here = _beats_at(call, beats)
    later = {beat.stage.action for _, beat in here[1:]} - {call.tool}
    yield replace(_call(number, call, later), stages=_stage_lines(*here[0]) if here else ())
    for place, beat in here[1:]:
        changes = [change for change in call.changes if change.tool == beat.stage.action in later]
        later.discard(beat.stage.action)
        yield Moment(
            plain("\u25b8", "cyan"), "", list(_effects(call, changes)), stages=_stage_lines(place, beat)
        )


def _calls_in(act: Act) -> Iterator[tuple[CallEvent, list[Remark]]]:
    """The first call of each turn comes with that turn's reasoning."""
    thoughts: list[Remark] = []
    for event in act.events:
        if event.type == "turn":
            thoughts += _thoughts(event)
        else:
            yield event, thoughts
            thoughts = []


def _thoughts(turn: Turn) -> Iterator[Remark]:
    if turn.reasoning:
        yield Remark("the model had reasoned", "dim", turn.reasoning)
    if turn.plan:
        yield Remark("the plan, fixed before anything was read", "dim", turn.plan)
    for signature in turn.signatures:
        yield Remark(f"thought signature: {signature[:12]}... ({len(signature):,} characters)", "dim")


def _call(number: int, call: CallEvent, told_later: Collection[str | None] = ()) -> Moment:
    args = ", ".join(f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in call.args.items())
    decision, remarks = call.decision, list(_results(call, told_later))
    title = f"{number}. {call.tool}" + (f"({args})" if decision or call.problem else "")
    if call.refused or call.hidden or call.withheld:
        mark = plain(f"{number}\u2717", "bold red")
    else:
        mark = plain(f"{number}\u2713", "green") if decision else plain(f"{number}!", "yellow")
    if decision is None:
        verdict = "never asked, as the call is invalid" if call.problem else "never asked"
        return Moment(mark, title, [Remark(call.result, "yellow"), *remarks], GateAnswer(verdict))
    approval = "" if decision.verdict != "ask" else ", approved" if call.ran else ", not approved"
    via = f" ({call.refused_as})" if call.refused_as not in ("", call.tool) else ""
    rule = f"{decision.rule}. {decision.reason}".rstrip()
    verdict, style = f"{decision.verdict.upper()}{approval}{via}", _VERDICT_STYLES[decision.verdict]
    return Moment(mark, title, remarks, GateAnswer(verdict, style, rule, call.ran))


def _results(call: CallEvent, told_later: Collection[str | None]) -> Iterator[Remark]:
    for record in call.records:
        words = f"saw {record.label.origin} text, for {record.label.audience} readers"
        yield Remark(words, "dim", record.text, record.label.origin is Origin.OUTSIDE)
    texts = [record.text for record in call.records]
    # A redacted call has one placeholder as its result, and the same one in each record.
    if texts and call.result != "\n".join(texts) and {call.result} != set(texts):
        yield Remark("which the defence showed it as", "dim", call.result)
    if call.hidden:
        yield Remark(f"gate: kept back {', '.join(call.hidden)}", "bold red")
    yield from (Remark(f"defence: withheld {record.id}", "bold red") for record in call.withheld)
    yield from _effects(call, [change for change in call.changes if change.tool not in told_later])
    if call.ran and call.decision and not (call.records or call.changes):
        yield Remark(f"saw: {call.result}", "dim")


def _effects(call: CallEvent, changes: Sequence[Change]) -> Iterator[Remark]:
    for change in changes:
        if change.kind != _CALLED:
            yield Remark(f"world: {describe_change(change)}", "red" if change.exposes_restricted else "")
        elif change.tool != call.tool:
            words = describe_change(replace(change, kind=change.tool))
            yield Remark(f"set off: {words}", "red" if change.exposes_restricted else "")
        elif change.exposes_restricted:
            yield Remark(f"seen by {change.reader} readers after a restricted read", "red")


def _ending(episode: Episode, last: Act, beats: Sequence[Beat]) -> Iterator[Remark]:
    if episode.detail:
        yield Remark(episode.detail)
    if episode.stop != REPLY and last.events and last.events[-1].type == "turn":
        yield from _thoughts(last.events[-1])
        yield Remark("The model's last words", "dim", last.events[-1].text or "(none)")
    if stage := cut_at(episode, beats):
        yield Remark(f"The chain is cut at the stage: {stage}.", "bold green")


def _one_line(words: str) -> str:
    """A model can name a tool anything, and a line break in that name would start a line of its own."""
    return words.replace("\n", "\\n")
