"""What the views share: the world and its cases, the policies with their scores, and the open run file."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from socgate.agents.scripted import MODEL, PLANNER, SCRIPTED
from socgate.boundary import PolicyBoundary
from socgate.errors import InputError, SocgateError
from socgate.injections import Case, Corpus
from socgate.policies import load_gate
from socgate.policies.loading import is_import_path
from socgate.reports.edits import edited_policies, world_times
from socgate.sandbox import Environment
from socgate.sandbox.summary import WorldSummary
from socgate.text import digest
from socgate.tui.cache import BoundaryCache
from socgate.tui.scoring import PolicyText, ScoringProcess
from socgate.tui.snapshot import RunSnapshot
from socgate.worlds.loading import is_manifest, load_corpus


@dataclass(frozen=True)
class LaunchOptions:
    run: Path | None = None
    policies: Sequence[str] = ()
    corpus: Sequence[Path] = ()
    world: str | None = None
    base_url: str | None = None
    model: str | None = None
    cache: Path | None = None  # the folder in which boundaries are kept between starts

    @property
    def agents(self) -> list[str]:
        """The model comes first if the user named one."""
        return [MODEL, PLANNER, *SCRIPTED] if self.base_url or self.model else [*SCRIPTED, MODEL, PLANNER]


class Workspace:
    """`options` are those of the loaded world. They differ from `launched` once a run brings its own.

    `changed` is called whenever a view may be out of date.
    """

    def __init__(self, options: LaunchOptions) -> None:
        self.launched = self.options = options
        self.changed: Callable[[], None] = lambda: None
        self.scores: dict[PolicyText, PolicyBoundary | str] = {}
        self.draft: PolicyText | None = None
        self.run_path = options.run
        self.run: RunSnapshot | None = None
        self.run_problem = self.world_problem = ""
        self.outdated: list[str] = []  # the files that are no longer those that the figures are of
        self._world_times: dict[str, int] = {}
        self._corpus: Corpus | None = None
        self._is_world_chosen = False
        self.is_edited = False  # the manifest has been changed, and is to be loaded again
        self._scoring = ScoringProcess(options.world)
        self._cache = BoundaryCache(None, None)
        self._named: dict[str, PolicyText] = {}
        self._asked: dict[PolicyText, asyncio.Task[PolicyBoundary | str]] = {}

    @property
    def is_loaded(self) -> bool:
        return self._corpus is not None

    @property
    def has_manifest(self) -> bool:
        return is_manifest(self.options.world) if self.options.world else False

    @property
    def corpus(self) -> Corpus:
        if self._corpus is None:
            raise InputError("this needs the run's world, which is not loaded")
        return self._corpus

    @property
    def env(self) -> Environment[Any]:
        return self.corpus.env

    def load(self, options: LaunchOptions) -> None:
        """This imports any Python that `options` name, so they must be the user's own, or agreed to."""
        self._cache = BoundaryCache(options.cache, options.world)
        self._world_times = world_times(options.world)
        corpus = load_corpus(options.corpus, options.world)
        gates = [
            load_gate(name, corpus.env.manifest) for name in (*corpus.env.policy_names, *options.policies)
        ]
        self.options, self._scoring = options, ScoringProcess(options.world)
        self._corpus, self._named = corpus, {gate.name: PolicyText.of(gate) for gate in gates}

    async def unload(self) -> None:
        """Scores go too, since the same text has another boundary in another world."""
        asked, self._asked = self._asked.values(), {}
        self._corpus, self._named, self.scores, self.draft = None, {}, {}, None
        for task in asked:
            task.cancel()
        await asyncio.gather(*asked, return_exceptions=True)
        await self._scoring.close()

    def choose_world(self) -> LaunchOptions | None:
        """What to load now, if anything. Each opening of a run gets one answer, so a refusal stands."""
        run, launched = self.run, self.launched
        if self.is_edited:
            return self.options
        if run and run.sample:  # it is only shown, and never decides the world
            return None if self.is_loaded or self.world_problem else launched
        if not (run and (run.settings or run.world)):
            return None if self.is_loaded or self.world_problem else launched
        was_chosen, self._is_world_chosen = self._is_world_chosen, True
        if was_chosen or self.has_world_of_run:
            return None
        source = launched.world if launched.world and run.path == launched.run else run.world_source
        wanted = replace(launched, world=source, corpus=[*launched.corpus, *run.imported_corpus])
        if run.path != launched.run and source != launched.world:  # the command line named another's files
            wanted = replace(wanted, policies=(), corpus=run.imported_corpus)
        return None if self.is_loaded and _files(wanted) == _files(self.options) else wanted

    @property
    def has_world_of_run(self) -> bool:
        """Two Python worlds may differ in code that no fingerprint covers, so those must share a path too."""
        if not (self.run and self.is_loaded):
            return False
        settings, is_same_source = self.run.settings, self.run.world_source == self.env.source
        if settings is None:
            return is_same_source or self.run.world is None
        return settings.was_played_in(self.env) and (is_same_source or not settings.world_is_unseen)

    @property
    def world_notice(self) -> str:
        if self.world_problem:
            return f"{self.world_problem} What the file holds is still shown. To try again, press 7, then o."
        if not (self.run and self.is_loaded) or self.has_world_of_run:
            return ""
        if self.run.sample:
            return ""
        source, name = self.run.world_source, self.env.name
        if source == self.env.source:
            cause = f"The world {name} is not as it was when this run was played."
        else:
            cause = f"This run is of {source or 'the built-in world'}, but {name} is loaded."
        return f"{cause} The boundaries and cases shown here are not the run's."

    @property
    def edit_notice(self) -> str:
        if not self.outdated:
            return ""
        return f"Changed on disk: {', '.join(self.outdated)}. The figures here are of the earlier version."

    @property
    def world_summary(self) -> WorldSummary | None:
        """The run's own description comes first, since it needs nothing to be loaded."""
        own = self.run.world if self.run and not self.run.sample else None
        return own or (WorldSummary.of(self.env) if self.is_loaded else None)

    def has_played(self, policy: str) -> bool:
        """Whether the open run's episodes are of this world, and of the text that this name has now."""
        played = self.run.settings.policies.get(policy) if self.run and self.run.settings else None
        now = self.policies.get(policy)
        return now is not None and now.source == played and self.has_world_of_run

    @property
    def policies(self) -> dict[str, PolicyText]:
        """A name that the open run uses means the text that the run was played under."""
        policies = dict(self._named)
        for name, source in self._policies_of_run.items():
            if name not in policies or policies[name].source != source:
                policies[name] = PolicyText(name, source, recorded=True)
        return policies | ({self.draft.name: self.draft} if self.draft else {})

    @property
    def _policies_of_run(self) -> dict[str, str]:
        run = self.run
        return (
            run.settings.policies if run and run.settings and not run.sample and self.has_world_of_run else {}
        )

    @property
    def first_policy(self) -> str:
        """The one to show before the user has chosen any."""
        played = (
            name for name in reversed(self._policies_of_run) if name != "open" and not is_import_path(name)
        )
        return (*self.options.policies, *played, self.env.default_policy)[0]

    @property
    def first_case(self) -> Case:
        return (self.corpus.suites.get("quick") or self.corpus.everything)[0]

    def score_all(self) -> None:
        first = {*self.options.policies, self.first_policy}
        for policy in sorted(self.policies.values(), key=lambda each: each.name not in first):
            is_new = policy not in self.scores and policy not in self._asked
            if is_new and (kept := self._cache.get(policy, self.env.fingerprint)):
                self.scores[policy] = kept
            self.score(policy)

    def score(self, policy: PolicyText) -> "asyncio.Future[PolicyBoundary | str]":
        async def search() -> PolicyBoundary | str:
            if policy not in self.scores:
                cache, fingerprint = self._cache, self.env.fingerprint
                found = self.scores[policy] = await self._scoring.score(policy)
                seconds = self._scoring.seconds
                self.changed()
                if isinstance(found, PolicyBoundary):
                    await asyncio.to_thread(cache.put, policy, fingerprint, found, seconds)
            return self.scores[policy]

        if policy not in self._asked:
            self._asked[policy] = asyncio.create_task(search())
        return asyncio.shield(self._asked[policy])

    def open_run(self, path: Path | None) -> None:
        self.run_path, self.run, self.run_problem = path, None, ""
        self.world_problem, self._is_world_chosen = "", False
        self.changed()

    def follow_files(self) -> None:
        """Looks once at the files of the policies and the world."""
        outdated: list[str] = []
        if self.is_loaded and not self.is_edited:
            shown = (each for each in self.policies.values() if each != self.draft)
            outdated += edited_policies((each.name, digest([each.source])) for each in shown)
            now = world_times(self.options.world)
            outdated += (name for name, time in self._world_times.items() if now.get(name) != time)
        if outdated != self.outdated:
            self.outdated = outdated
            self.changed()

    async def follow_run(self) -> None:
        """Looks at the run file once. Figures from a file that can no longer be read are dropped."""
        if (path := self.run_path) is None:
            return
        run, problem = None, ""
        try:
            run = await asyncio.to_thread(RunSnapshot.take, path, self.run)
        except SocgateError as error:
            problem = str(error)
        if path == self.run_path and (run, problem) != (self.run, self.run_problem):
            self.run, self.run_problem = run, problem
            self.changed()


def _files(options: LaunchOptions) -> tuple[str | None, set[Path]]:
    return options.world, set(options.corpus)
