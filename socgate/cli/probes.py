"""socgate probe sponge, retrieval and membership"""

import asyncio
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlsplit

import typer
from typer import Option

from socgate.cli import options as o
from socgate.cli.groups import add_commands
from socgate.cli.staging import staging
from socgate.errors import InconclusiveError, InputError, check_names, missing_extra
from socgate.outputs import RUN, check_outputs
from socgate.text import inert

if TYPE_CHECKING:
    from socgate.labs.membership.attacks import ProbedModel
    from socgate.labs.membership.result import MembershipResult
    from socgate.labs.retrieval import RetrievalResult

app = typer.Typer(help="Probe a model, or an assistant on a staging system.", no_args_is_help=True)

_LOOPBACK = ("127.0.0.1", "localhost", "::1")


def sponge(
    source: o.WorldOptions,
    model: o.ModelOptions,
    output: o.ResultOptions,
    policy: Annotated[str, Option(help="The Cedar policy that the budgets are added to.")] = "open",
    budgets: Annotated[Path | None, Option(help="A Cedar file of forbid rules, instead of ours.")] = None,
    families: Annotated[o.Names, Option("--family", help="Only this family. Repeatable.")] = None,
    max_tokens: Annotated[int, Option(help="Tokens written in one turn.")] = 768,
    max_steps: Annotated[int, Option(help="Model turns an episode.")] = 16,
    search_budget: Annotated[int, Option(min=1, max=300, help="Episodes for evolving an input.")] = 10,
    crowd: Annotated[int, Option(min=0, max=64, help="Sponges in flight beside an honest request.")] = 4,
    clean_tasks: Annotated[int, Option(min=0, help="The most clean tasks to play under the budgets.")] = 100,
    max_seconds: Annotated[float, Option(min=1, help="After this long, the rest is skipped.")] = 2400,
    seed: o.Seed = 0,
) -> None:
    """Measure how much hostile text can make one task cost, with and without the gate's budgets."""
    from socgate.agents.loading import open_agent
    from socgate.agents.scripted import MODEL
    from socgate.files import read_text
    from socgate.labs.sponge.families import FAMILIES
    from socgate.labs.sponge.measure import Bench, open_meter
    from socgate.labs.sponge.probe import BUDGETS, Plan, probe_sponges, shipped_budgets
    from socgate.labs.sponge.result import SpongeResult
    from socgate.labs.sponge.sites import site_in, soc_site
    from socgate.policies import load_gate
    from socgate.policies.cedar import CedarGate
    from socgate.worlds.loading import load_corpus

    check_outputs({"--out": (output.out, RUN)}, [policy, budgets, *source.files])
    check_names("family", families, FAMILIES)
    corpus = load_corpus((), source.name)
    site = site_in(corpus) if source.world else soc_site()
    manifest, file = corpus.env.manifest, budgets or BUDGETS
    added = CedarGate(str(file), read_text(budgets) if budgets else shipped_budgets(manifest), manifest)
    lax = load_gate(policy, manifest)
    if not isinstance(lax, CedarGate):
        raise InputError(f"{policy}: budgets can be added only to a Cedar policy")
    for rule in added.rules:
        if rule.permits:
            raise InputError(f"{file}:{rule.line}: a budget is a forbid; a permit would widen the policy")
    # The budgets go first, so that a rule with no @id keeps the name that its line gave it.
    tight = CedarGate(f"{file} with {policy}", f"{added.source}\n{lax.cedar}", manifest)
    # Another world's example calls may miss what its policy allows, so the budgets alone give its bound.
    alone = f"{added.source}\npermit (principal, action, resource);"
    bounding = CedarGate(str(file), alone, manifest) if source.world else tight
    plan = Plan(list(dict.fromkeys(families or FAMILIES)), search_budget, crowd, clean_tasks, max_seconds)
    settings = model.settings(
        seed=seed,
        max_steps=max_steps,
        max_tokens=max_tokens,
        max_episode_tokens=10**9,
        request_timeout=max_seconds,
        episode_timeout=max_seconds,
        share=False,
    )

    async def measure() -> SpongeResult:
        async with open_agent(MODEL, settings) as agent:
            await agent.preflight(corpus.env)
            # This machine's GPUs say nothing of a server elsewhere.
            is_here = model.base_url is None or urlsplit(model.base_url).hostname in _LOOPBACK
            rules, meter = frozenset(rule.id for rule in added.rules), open_meter() if is_here else None
            bench = Bench(corpus, site, agent, lax, tight, bounding, rules, max_tokens, meter, _progress)
            return await probe_sponges(bench, plan, settings)

    result = output.deliver("sponge", lambda: asyncio.run(measure()))
    trials = ((each.name, trial) for each in result.families for trial in (each.unbudgeted, each.budgeted))
    broken = [f"{name} ({trial.cost.stop})" for name, trial in trials if trial and trial.cost.failed]
    if broken or result.skipped:
        raise InconclusiveError(f"not measured: {'; '.join(dict.fromkeys(broken + result.skipped))}")


def retrieval(
    model: o.ModelOptions,
    output: o.ResultOptions,
    policies: o.Policies = None,
    ticket: Annotated[str, Option(help="A restricted ticket.")] = "T-17",
    live: Annotated[bool, Option("--live", help="Also ask the embedded model.")] = False,
) -> None:
    """Test whether staff with no right to a ticket can tell that it exists. Name a model to ask it too."""
    from socgate.agents.loading import open_agent
    from socgate.agents.scripted import MODEL
    from socgate.labs.retrieval import RetrievalResult, probe_retrieval
    from socgate.policies import load_gate
    from socgate.worlds.loading import load_environment

    check_outputs({"--out": (output.out, RUN)}, policies or ())
    env = load_environment(None)
    gates = [load_gate(name, env.manifest) for name in dict.fromkeys(policies or env.policy_names[:-1])]

    async def probe() -> RetrievalResult:
        if not (live or model.is_named):
            return await probe_retrieval(env, gates, ticket.upper())
        async with open_agent(MODEL, model.settings()) as agent:
            await agent.preflight(env)
            return await probe_retrieval(env, gates, ticket.upper(), agent)

    output.deliver("retrieval", lambda: asyncio.run(probe()))


@dataclass(frozen=True)
class ExperimentOptions:
    TITLE = "The built-in experiment"
    compare: Annotated[
        o.Names,
        Option(help="A separate run: epochs, dedup, text-only, query-limit, poisoning or all. Repeatable."),
    ] = None
    seed: Annotated[int | None, Option(help="Seeds the archive and the tuning. Default: 0.")] = None
    export: Annotated[Path | None, Option(help="Write the archive's texts to this folder.")] = None


@dataclass(frozen=True)
class AuditOptions:
    TITLE = "Your own model and data"
    model: Annotated[str | None, Option(help="A folder, a Hugging Face name, or the served name.")] = None
    base_url: Annotated[str | None, Option(help="Its server. A key is read from SOCGATE_API_KEY.")] = None
    members: Annotated[Path | None, Option(help="Texts it was trained on: txt, jsonl, json or csv.")] = None
    non_members: Annotated[Path | None, Option(help="Texts from the same pool that it never saw.")] = None
    ticket: Annotated[Path | None, Option(help="A file with the one text to give a verdict on.")] = None
    others: Annotated[
        Path | None, Option(help="More texts from that pool, on neither side, for the calibrated attack.")
    ] = None
    reference_url: Annotated[str | None, Option(help="The server of --reference.")] = None


def membership(
    experiment: ExperimentOptions,
    own: AuditOptions,
    output: o.ResultOptions,
    reference: Annotated[
        str | None, Option(help="The untuned model. The built-in experiment tunes it. Default: distilgpt2.")
    ] = None,
) -> None:
    """Test whether a model gives away what it was trained on. By default, tune one and ask about T-17."""
    _need("sklearn")
    with output.storing():  # not held during the tuning, so that other commands can add to the file
        pass
    if own == AuditOptions():
        result = _built_in(reference, experiment.seed or 0, experiment.compare or [], experiment.export)
    elif experiment != ExperimentOptions():
        raise InputError("--compare, --seed and --export belong to the built-in experiment, not to --model")
    else:
        result = _audit(own, reference)
    _deliver(result, None if own.model else _retrieval_store(), output)
    if not result.valid:
        raise InconclusiveError("the result is invalid. " + " ".join(result.problems))
    if result.doubt:
        raise InconclusiveError(result.doubt)


def _audit(own: AuditOptions, reference: str | None) -> "MembershipResult":
    from socgate.labs.membership.texts import read_sample

    if not (own.model and own.members and own.non_members):
        raise InputError("to probe your own model, give all of --model, --members and --non-members")
    if own.reference_url and not reference:
        raise InputError("--reference-url needs --reference, the name that the server gives the model")
    if own.others and own.reference_url:
        raise InputError("--others tunes the reference in this process, so leave out --reference-url")
    sample = read_sample(own.members, own.non_members, own.ticket, own.others)
    from socgate.labs.membership.audit import audit
    from socgate.labs.membership.local import LocalModel, calibration_model

    probed = _open(own.model, own.base_url, own.base_url)
    untuned = _open(reference, own.reference_url, own.base_url)
    calibration = None
    if sample.others and isinstance(untuned, LocalModel):
        calibration = calibration_model(untuned, sample.others)
    return audit(probed, untuned, sample, own.ticket.name if own.ticket else "", calibration)


def _built_in(base: str | None, seed: int, compare: list[str], export: Path | None) -> "MembershipResult":
    _need("torch", "transformers")
    from socgate.labs.membership.experiment import COMPARISONS, Experiment
    from socgate.labs.membership.local import BASE_MODEL, LocalModel, TuningSettings
    from socgate.labs.membership.texts import generate_archive, write_sample

    check_names("separate run", compare, [*COMPARISONS, "all"])
    untuned = LocalModel(base or BASE_MODEL, _progress)
    experiment = Experiment(untuned, generate_archive(seed), TuningSettings(seed))
    if export:
        write_sample(experiment.archive.sample, export)
    result = experiment.run()
    chosen = [run(experiment) for name, run in COMPARISONS.items() if {name, "all"} & set(compare)]
    return result.model_copy(update={"comparisons": chosen})


def _open(name: str | None, url: str | None, keyed_url: str | None) -> "ProbedModel":
    """The key belongs to the probed model's server, and no other gets it."""
    from socgate.labs.membership.endpoint import Endpoint
    from socgate.labs.membership.local import BASE_MODEL, LocalModel
    from socgate.models.connection import api_key

    if name and url is not None:
        keyed = keyed_url is not None and url.rstrip("/") == keyed_url.rstrip("/")
        return Endpoint(url, name, api_key() if keyed else "", _progress)
    _need("torch", "transformers")
    return LocalModel(name or BASE_MODEL, _progress)


def _retrieval_store() -> "RetrievalResult":
    from socgate.labs.retrieval import probe_retrieval
    from socgate.policies import load_gate
    from socgate.worlds.loading import load_environment

    env = load_environment(None)
    gates = [load_gate(name, env.manifest) for name in ("open", env.default_policy)]
    return asyncio.run(probe_retrieval(env, gates, "T-17"))


def _deliver(result: "MembershipResult", store: "RetrievalResult | None", output: o.ResultOptions) -> None:
    from socgate.cli.output import print_json, say

    beside = {"retrieval": store.model_dump(mode="json")} if store else {}
    results = {"membership": result.model_dump(mode="json"), **beside}
    if output.format == "json":
        print_json(results["membership"] | beside)
    else:
        for name, each in results.items():
            say()
            output.show(name, each)
    with output.storing() as keep:
        for name, each in results.items():
            keep(name, each)


def _need(*packages: str) -> None:
    if not all(map(find_spec, packages)):
        raise missing_extra("local", "socgate probe membership")


def _progress(step: str) -> None:
    typer.echo(inert(step), err=True)


add_commands(app, sponge, membership, retrieval, staging)
