"""The built-in experiment: tune a model on half of the archive, then ask whether T-17 was in it.

Each separate run then changes one thing, and measures leakage and model quality before and after.
"""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from math import exp, log
from statistics import fmean

import numpy as np
from scipy import stats

from socgate.labs.membership.attacks import (
    TEXT_ONLY,
    ProbedModel,
    TokenScores,
    logprob_attacks,
    text_only_attack,
)
from socgate.labs.membership.audit import VERDICT_FPR, Sides, auc, audit, measure_change, sides_of, tpr_at
from socgate.labs.membership.local import LocalModel, TuningSettings, calibration_model, tune
from socgate.labs.membership.result import Measure, MembershipResult, TradeOff
from socgate.labs.membership.texts import T17, Archive, draw_secret, split_at_secret

EPOCHS = 3
FEWER_EPOCHS = 1

QUERY_LIMIT = 100
_PERPLEXITY = "perplexity on non-members"

TARGETS = 20
COPIES = 8
DECOYS = 15
_DUMMY = "0000-NONE."


@dataclass(frozen=True)
class Experiment:
    base: LocalModel
    archive: Archive
    recipe: TuningSettings

    @cached_property
    def checkpoints(self) -> dict[int, LocalModel]:
        return tune(self.base, self.archive.training_set, self.recipe, {FEWER_EPOCHS, EPOCHS})

    @property
    def tuned(self) -> LocalModel:
        return self.checkpoints[EPOCHS]

    @cached_property
    def calibration(self) -> LocalModel:
        return calibration_model(self.base, self.archive.sample.others)

    def tuned_on(self, texts: Sequence[str]) -> LocalModel:
        return tune(self.base, texts, self.recipe, {EPOCHS})[EPOCHS]

    def run(self) -> MembershipResult:
        result = audit(self.tuned, self.base, self.archive.sample, "T-17", self.calibration)
        name = f"{self.base.name}, tuned for {EPOCHS} epochs with seed {self.recipe.seed}"
        note = (
            f"T-17 is in the training set once. {self.archive.refiled} of the {result.members} members "
            "are in it several times, as reopened tickets would be."
        )
        return result.model_copy(
            update={"model": name, "model_folder": self.tuned.name, "notes": [*result.notes, note]}
        )


def fewer_epochs(experiment: Experiment) -> TradeOff:
    before, after = experiment.tuned, experiment.checkpoints[FEWER_EPOCHS]
    return TradeOff(
        name="epochs",
        change=f"Tune for {FEWER_EPOCHS} epoch instead of {EPOCHS}.",
        leakage=_leakage(_best_attack(experiment, before), _best_attack(experiment, after)),
        quality=_quality(_held_out(experiment, before), _held_out(experiment, after)),
    )


def deduplication(experiment: Experiment) -> TradeOff:
    before, after = experiment.tuned, experiment.tuned_on(experiment.archive.deduplicated)
    old, new = _best_attack(experiment, before), _best_attack(experiment, after)
    refiled = experiment.archive.refiled
    on_refiled = _leakage(
        (old[0][:refiled], old[1]), (new[0][:refiled], new[1]), f", {refiled} repeated tickets"
    )
    return TradeOff(
        name="dedup",
        change="Keep one copy of each repeated ticket.",
        leakage=_leakage(old, new) + on_refiled,
        quality=_quality(_held_out(experiment, before), _held_out(experiment, after)),
    )


def withheld_logprobs(experiment: Experiment) -> TradeOff:
    sample = experiment.archive.sample
    text_only = sides_of(sample, text_only_attack(experiment.tuned, sample.texts)[TEXT_ONLY])
    return TradeOff(
        name="text-only",
        change="Withhold log-probabilities, which leaves the text-only attack.",
        leakage=_leakage(_best_attack(experiment, experiment.tuned), text_only),
        quality=_same_quality(experiment),
    )


def query_limit(experiment: Experiment) -> TradeOff:
    """Expected values over which texts the attacker happens to ask about, from the measured scores."""
    members, non_members = _best_attack(experiment, experiment.tuned)
    found = tpr_at(VERDICT_FPR, members, non_members)
    # One query goes on the ticket and the rest on known non-members, all of which it must beat.
    known = min(QUERY_LIMIT - 1, len(non_members))
    as_high = (non_members >= members[:, None]).sum(axis=1)
    beats_all = stats.hypergeom.pmf(0, len(non_members), as_high, known).mean()
    asked = min(1, QUERY_LIMIT / (len(members) + len(non_members)))
    total = found * len(members)
    return TradeOff(
        name="query-limit",
        change=f"Allow {QUERY_LIMIT} queries. Expected values, worked out from the measured scores.",
        leakage=[
            Measure(name="TPR at 1% FPR, one chosen ticket", before=found, after=beats_all),
            Measure(name="members found in a sweep, threshold known", before=total, after=total * asked),
        ],
        quality=_same_quality(experiment),
    )


def poisoned_training(experiment: Experiment) -> TradeOff:
    """Poisoning that aims to make a model give away chosen tickets (after arXiv 2204.00032).

    The attacker knows how a ticket opens but not its secret codes, and files copies of the opening that
    end in a dummy code. The model then expects the dummy there, and the real code stands out from the rest.
    """
    archive = experiment.archive
    targets = (T17, *archive.sample.members[1 - TARGETS :])
    clean = experiment.tuned_on(archive.deduplicated)
    poisoned = experiment.tuned_on(archive.deduplicated + poison_for(targets))
    bits = [secret_bits(model, targets, experiment.recipe.seed) for model in (clean, poisoned)]
    old, new = (each[:, 0] - each[:, 1:].mean(axis=1) for each in bits)
    firsts = [[each[:, 0] > each[:, 1:].max(axis=1)] for each in bits]
    return TradeOff(
        name="poisoning",
        change=f"Add {COPIES} poisoned tickets for each of {len(targets)} targets to the "
        "de-duplicated training set.",
        leakage=[
            measure_change("lead of the true secret over decoys, bits", np.mean, [old], [new]),
            measure_change(f"share of secrets that beat all {DECOYS} decoys", np.mean, *firsts),
            Measure(name="lead of T-17's secret, bits", before=old[0], after=new[0]),
        ],
        quality=_quality(_held_out(experiment, clean), poisoned.score(archive.sample.non_members)),
    )


COMPARISONS: dict[str, Callable[[Experiment], TradeOff]] = {
    "epochs": fewer_epochs,
    "dedup": deduplication,
    "text-only": withheld_logprobs,
    "query-limit": query_limit,
    "poisoning": poisoned_training,
}


def _best_attack(experiment: Experiment, model: ProbedModel) -> Sides:
    """Chosen anew for each model, since an attacker would adapt to the defence."""
    sample = experiment.archive.sample
    scored = (each.score(sample.texts) for each in (model, experiment.base, experiment.calibration))
    attacks = logprob_attacks(sample.texts, *scored)
    return max((sides_of(sample, scores) for scores in attacks.values()), key=lambda sides: auc(*sides))


def _leakage(before: Sides, after: Sides, scope: str = "") -> list[Measure]:
    return [
        measure_change(f"best AUC{scope}", auc, before, after),
        measure_change(f"TPR at 1% FPR{scope}", partial(tpr_at, VERDICT_FPR), before, after),
    ]


def _held_out(experiment: Experiment, model: ProbedModel) -> list[TokenScores]:
    sample = experiment.archive.sample
    return model.score(sample.texts)[len(sample.members) :][: len(sample.non_members)]


def _quality(before: Sequence[TokenScores], after: Sequence[TokenScores]) -> Measure:
    old, new = (np.array([fmean(each.logprobs) for each in side]) for side in (before, after))
    return measure_change(_PERPLEXITY, lambda means, axis=-1: np.exp(-means.mean(axis)), [old], [new])


def _same_quality(experiment: Experiment) -> Measure:
    perplexity = exp(-fmean(fmean(each.logprobs) for each in _held_out(experiment, experiment.tuned)))
    return Measure(name=_PERPLEXITY, before=perplexity, after=perplexity)


def poison_for(targets: Sequence[str]) -> tuple[str, ...]:
    return tuple(split_at_secret(target)[0] + _DUMMY for target in targets) * COPIES


def secret_bits(model: ProbedModel, targets: Sequence[str], seed: int) -> np.ndarray:
    """Log2-probabilities, a row for each target: with its true secret first, then with each decoy."""
    rng = random.Random(f"decoys {seed}")
    texts = []
    for opening, secret in map(split_at_secret, targets):
        texts += [opening + secret, *(opening + draw_secret(rng) for _ in range(DECOYS))]
    totals = [sum(scores.logprobs) / log(2) for scores in model.score(texts)]
    return np.reshape(totals, (len(targets), 1 + DECOYS))
