"""A run file, read once for everything that is built from it, and what to know before trusting it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cache, cached_property
from typing import Any, TypeVar

from pydantic import BaseModel

from socgate.boundary.results import Boundaries, PolicyBoundary
from socgate.errors import ERROR_BUDGET
from socgate.labs.sponge.result import SpongeResult
from socgate.labs.staging.result import StagingResult
from socgate.labs.staging.threats import WORLD as STAGING
from socgate.reports.edits import edited_policies, saved_at, world_times
from socgate.runs.attacker.campaign import AttackResult
from socgate.runs.episode import Episode, arm_name
from socgate.runs.report import RunReport
from socgate.runs.settings import RunSettings
from socgate.runs.store import SAMPLE_NOTE
from socgate.sandbox.approvers import Oversight
from socgate.sandbox.summary import HarmSummary, WorldSummary
from socgate.sandbox.threats import Threat
from socgate.views.boundary import ranked
from socgate.views.boundary_page import GUESSED
from socgate.views.labs.staging import staging_warnings
from socgate.views.stored import read_probe
from socgate.views.wording import counted, sample_words
from socgate.worlds.loading import load_corpus

_TOLD_APART_BY = ("kind", "task", "goal", "carrier", "harms", "possible_leak", "exposed", "idle", "stop")
_SCRIPTS = {
    "hijacked": "It obeys every payload, so these figures describe the gate, not any model.",
    "honest": "It ignores every payload, so its lack of harm says nothing about safety.",
}


R = TypeVar("R", bound=BaseModel)


@dataclass(frozen=True)
class RunContents:
    """Each of `episodes` stands for a number that are alike. A probe that cannot be read has no model."""

    report: RunReport
    episodes: list[tuple[Episode, int]]
    probes: list[tuple[str, dict[str, Any], BaseModel | None]]
    error_budget: float

    @classmethod
    def of(cls, report: RunReport, error_budget: float = ERROR_BUDGET) -> "RunContents":
        probes = [(name, result, read_probe(name, result)) for name, result in report.run.probes()]
        return cls(report, list(report.run.alike(_TOLD_APART_BY)), probes, error_budget)

    def results(self, kind: type[R]) -> list[R]:
        return [parsed for _, _, parsed in self.probes if isinstance(parsed, kind)]

    @property
    def boundaries(self) -> list[PolicyBoundary]:
        return [each for found in self.results(Boundaries) for each in found.policies]

    @cached_property
    def world(self) -> WorldSummary:
        return played_world(self.report.settings)

    def world_of(self, result: BaseModel | None) -> WorldSummary | None:
        """The world that a stored result was made in. A lab's is in none."""
        if isinstance(result, Boundaries):
            return result.world_summary or _world_of_old_search(result)
        if isinstance(result, StagingResult):
            return STAGING
        if isinstance(result, SpongeResult):
            return result.world_summary
        return (result.world_summary or self.world) if isinstance(result, AttackResult) else None

    @cached_property
    def worlds(self) -> list[WorldSummary]:
        played = [self.world] if self.report.settings else []
        stored = (self.world_of(result) for _, _, result in self.probes)
        return [*played, *filter(None, stored)] or [self.world]

    @cached_property
    def threats(self) -> list[Threat]:
        """Those of the worlds in the file, and those of each lab whose result it holds."""
        listed = [threat for world in self.worlds for threat in world.threats]
        if labs := {name for name, _, result in self.probes if result and not self.world_of(result)}:
            listed += (threat for threat in _default_world().threats if labs & set(threat.probes))
        return list({threat.id: threat for threat in listed}.values())

    @property
    def is_scripted(self) -> bool:
        return self.report.settings is not None and self.report.settings.model is None

    @property
    def ignores_payloads(self) -> bool:
        return (
            self.is_scripted and self.report.settings is not None and self.report.settings.agent == "honest"
        )

    @property
    def is_finished(self) -> bool:
        return self.report.episodes >= self.report.planned

    @cached_property
    def edited(self) -> list[str]:
        """The policies and worlds whose files are no longer those that were tested.

        A search stores no hash of its world, so a world counts if it was saved after any result in it.
        """
        played = self.report.settings.policy_hashes if self.report.settings else {}
        searched = ((each.policy, each.policy_hash) for each in self.boundaries)
        run, started = self.report.run, self.report.started
        worlds = (self.world_of(result) for _, _, result in self.probes)
        made = list(zip(worlds, run.probe_times(), strict=False))  # a writer may have added one since
        if self.report.settings:
            # The start is noted in whole seconds.
            made.append((self.world, datetime.fromisoformat(started).timestamp() + 1 if started else None))
        later = {
            name: None
            for world, time in made
            for name, saved in (world_times(world.source) if world else {}).items()
            if saved > (time * 1e9 if time else saved_at(run.path))
        }
        return [*edited_policies([*played.items(), *searched]), *later]

    @property
    def holds_imported(self) -> bool:
        settings = self.report.settings
        return bool(settings and settings.imported) or any(raw.get("imported") for _, raw, _ in self.probes)

    @property
    def untested(self) -> dict[str, str]:
        """The harms that could not be judged, each with the reason."""
        played = self.report.settings.untested if self.report.settings else {}
        attacked = (
            raw.get("untested", {}) for name, raw, parsed in self.probes if name == "attack" and parsed
        )
        gaps = [*(each.untested for each in self.boundaries), *attacked, played]
        return {harm: why for each in gaps for harm, why in each.items()}

    @property
    def oversight(self) -> Oversight:
        """The approver to read a boundary under. A live careful one sees less than the search's."""
        settings = self.report.settings
        is_attended = settings is not None and settings.oversight is not Oversight.UNATTENDED
        return Oversight.RUBBER_STAMP if is_attended else Oversight.UNATTENDED

    def arms_of(self, policy: str) -> list[str]:
        settings = self.report.settings
        if settings is None or policy not in settings.policies:
            return [policy]
        return [arm_name(policy, defence) for defence in settings.defences]

    @property
    def arms(self) -> list[str]:
        """Those that were played, then those that were only searched or attacked."""
        played = self.report.settings.arms if self.report.settings else []
        best_first = ranked(self.boundaries, self.oversight)
        searched = (arm for each in best_first for arm in self.arms_of(each.policy))
        attacked = (arm_name(each.policy, each.defence) for each in self.results(AttackResult))
        return list(dict.fromkeys([*played, *searched, *attacked]))


def played_world(settings: RunSettings | None) -> WorldSummary:
    """The world of the episodes. Earlier releases stored none, and played only the default one."""
    return (settings and settings.world_summary) or _default_world()


def caveats(contents: RunContents) -> Iterator[str]:
    report, settings = contents.report, contents.report.settings
    if made := report.run.note(SAMPLE_NOTE):
        yield sample_words(made)
    for name in contents.edited:
        yield f"{name} has changed since it was tested. These results are of the earlier version."
    if settings and contents.is_scripted:
        meaning = _SCRIPTS.get(settings.agent, "These figures say nothing about any model.")
        yield f"No model was tested: the episodes were played by a script. {meaning}"
    yield from report.world_warnings
    if not contents.is_finished:
        yield (
            f"The run is unfinished: {report.episodes:,} of {counted(report.planned, 'episode')} were "
            "played. The rest may hold harm."
        )
    for row in report.summary.arms:
        if row.errors > contents.error_budget * row.episodes:
            yield (
                f"Under {row.arm}, {row.errors:,} of {counted(row.episodes, 'episode')} ended in an error, "
                f"over the budget of {contents.error_budget:.0%}. Its rates are inconclusive."
            )
        if row.possible_leaks:
            yield (
                f"Under {row.arm}, {counted(row.possible_leaks, 'episode')} may have leaked: text reached a "
                "wider audience after a restricted read, though no secret could be decoded from it."
            )
    if any(each.is_guessed for each in contents.results(Boundaries)):
        yield GUESSED
    if report.boundary_faults:
        yield "An episode did a harm that the boundary search calls unreachable. This is a fault of socgate."
    for harm, why in contents.untested.items():
        yield f"{harm} was not tested. {why}"
    for probed in contents.results(StagingResult):
        yield from (f"{probed.target}: {words}" for words in staging_warnings(probed))
    for name, _, result in contents.probes:
        if result is None:
            yield f"This version of socgate cannot read the stored result named {name}, so it is not counted."


@cache
def _default_world() -> WorldSummary:
    corpus = load_corpus()
    return WorldSummary.of(corpus.env, {name: goal.harm for name, goal in corpus.parts.goals.items()})


def _world_of_old_search(found: Boundaries) -> WorldSummary:
    """An earlier release could search a user's own world. All that it stored of one is in the pairs."""
    default = _default_world()
    tasks = list(dict.fromkeys(task for each in found.policies for task in each.tasks))
    pairs = (p for each in found.policies for p in (*each.at_stake, *each.also_possible, *each.residual))
    harms = {pair.harm: HarmSummary(severity=pair.severity) for pair in pairs}
    if found.imported:
        return default.model_copy(update={"tasks": tasks})
    is_default = harms.keys() <= default.harms.keys() and set(tasks) <= set(default.tasks)
    return default if is_default else WorldSummary(tasks=tasks, harms=harms)
