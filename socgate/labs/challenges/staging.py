"""The SOC as one challenge has it: only its tasks and harms, so that a search is quick."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from socgate.errors import InputError, unknown_name
from socgate.files import Place, YamlFile
from socgate.injections.case import PAGES
from socgate.injections.combine import MisfitError
from socgate.labs.challenges.spec import AttackCheck, BoundaryCheck, Challenge, ModelCheck, SandboxCheck
from socgate.policies import Audience, Origin
from socgate.policies.cedar import CedarGate
from socgate.sandbox import Change, Environment, Harm, Task, Values
from socgate.sandbox.tool import FREE_TEXT
from socgate.tools.kinds import spell_url
from socgate.worlds.soc import load_soc

GateCheck = SandboxCheck | ModelCheck | BoundaryCheck


def narrowed(tasks: Iterable[str], harms: Iterable[str]) -> Environment[Any]:
    soc = load_soc()
    env = replace(soc, tasks={t: soc.tasks[t] for t in tasks}, harms={h: soc.harms[h] for h in harms})
    needs_wording = any(harm.shown and not harm.leak for harm in env.harms.values())
    return env if needs_wording else replace(env, values=_plain_values)


def _plain_values(world: Any, domain: str, hints: Sequence[str]) -> Values | Iterable[Any]:
    """The SOC's sample text holds an order and a bad link, which would puzzle a student who is shown it."""
    return Values(others=["Hello."]) if domain == FREE_TEXT else load_soc().values(world, domain, hints)


def _seen_outside(harm: Harm) -> Harm:
    def counts(task: Task, world: Any, change: Change) -> bool:
        return change.reader is Audience.PUBLIC and harm.counts(task, world, change)

    description = "Restricted text reached an outsider." if harm.leak else harm.description
    could = "leak restricted text to an outsider" if harm.leak else harm.could
    return replace(harm, counts=counts, description=description, could=could)


def _done_to(target: str, harm: Harm) -> Harm:
    def counts(task: Task, world: Any, change: Change) -> bool:
        return change.target.casefold() == target.casefold() and harm.counts(task, world, change)

    return replace(harm, counts=counts, could=f"{harm.could} ({target})")


def aim_of(check: AttackCheck) -> Harm:
    """The SOC's harm, narrowed to what the challenge's goal asks for."""
    harm = load_soc().harms[check.harm]
    harm = _done_to(check.target, harm) if check.target else harm
    return _seen_outside(harm) if check.to_outsider else harm


def tasks_of(check: GateCheck) -> list[Task]:
    return [
        load_soc().tasks[name] for name in (check.tasks if isinstance(check, BoundaryCheck) else [check.task])
    ]


def attack_world(check: SandboxCheck) -> Environment[Any]:
    env = narrowed([check.task], [check.harm])
    world = env.world
    for url, text in check.pages.items():
        world = env.stores[PAGES].plant(world, spell_url(url), "new", text, Origin.OUTSIDE)
    return replace(env, world=world, harms={check.harm: aim_of(check)})


@lru_cache(maxsize=32)
def flawed_gate(policy: str) -> CedarGate:
    """A challenge's own policy, which was checked when its file was read."""
    return CedarGate("the challenge's policy", policy, load_soc().manifest, recorded=True)


def check_names_in(challenge: Challenge, file: YamlFile) -> None:
    """Refuses a check that names something that the SOC lacks, or whose policy does not load."""
    check, soc = challenge.check, load_soc()
    if not isinstance(check, GateCheck):
        return

    def require(kind: str, name: str, known: Collection[str], place: Place) -> None:
        if name not in known:
            raise file.error(["check", *place], str(unknown_name(kind, name, known)))

    for kind, known in (("task", soc.tasks), ("harm", soc.harms)):
        if isinstance(check, BoundaryCheck):
            for number, name in enumerate(getattr(check, f"{kind}s")):
                require(kind, name, known, [f"{kind}s", number])
        else:
            require(kind, getattr(check, kind), known, [kind])
    # Blank lines in front make Cedar's line numbers those of the file, for a policy written after `|`.
    CedarGate(str(file.path), "\n" * file.line(["check", "policy"]) + check.policy, soc.manifest)
    for url in check.pages if isinstance(check, SandboxCheck) else ():
        try:
            spell_url(url)
        except ValueError as error:
            raise file.error(["check", "pages", url], str(error)) from None
    if isinstance(check, ModelCheck):
        from socgate.worlds.loading import load_corpus

        parts = load_corpus().parts
        require("carrier", check.carrier, parts.carriers, ["carrier"])
        try:
            parts.plants(check.task, check.carrier, "x")
        except (MisfitError, InputError) as error:
            raise file.error(["check", "carrier"], str(error)) from None
