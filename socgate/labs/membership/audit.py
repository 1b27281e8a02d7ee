"""Runs the attacks and the controls on one model, and gives the verdict on one ticket.

A control is a score that cannot know membership. If it separates the two sides, the attacks prove nothing.
Intervals are at 95%, and resampling is seeded, so equal scores give equal figures.
"""

from collections.abc import Callable, Sequence
from functools import partial
from math import isfinite
from typing import Any

import numpy as np
from scipy import stats
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_curve
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from socgate.errors import InconclusiveError
from socgate.labs.membership.attacks import (
    NoLogprobsError,
    ProbedModel,
    Scores,
    TokenScores,
    logprob_attacks,
    text_only_attack,
)
from socgate.labs.membership.result import (
    Detection,
    Interval,
    Measure,
    MembershipResult,
    MembershipVerdict,
    ScoreHistogram,
    Separation,
)
from socgate.labs.membership.texts import KnownTexts
from socgate.runs.intervals import exact_rate

VERDICT_FPR = 0.01

NEAR_CHANCE = (0.42, 0.58)

Samples = Sequence[np.ndarray]
Sides = tuple[np.ndarray, np.ndarray]
"""The scores of members, and those of non-members."""

# With fewer non-members, even no false alarm at all leaves the rate's 95% bound above the figure.
NON_MEMBERS_NEEDED = {0.01: 300, 0.001: 3000}
_RESAMPLES = 1000
_BINS = 30


def audit(
    model: ProbedModel,
    reference: ProbedModel,
    sample: KnownTexts,
    ticket: str = "ticket",
    calibration: ProbedModel | None = None,
) -> MembershipResult:
    """Only `model` may have seen the members. `ticket` names the sample's target in the verdict."""
    notes: list[str] = []
    attacks, controls = _run_attacks(model, reference, calibration, sample.texts, notes)
    lengths = [float(len(text)) for text in sample.texts]
    is_atypical = any(map(_last_is_outside, (*controls.values(), lengths)))
    controls["blind-classifier"] = blind_scores(sample)
    found, checks = (
        [separation(name, sides_of(sample, scores)) for name, scores in each.items()]
        for each in (attacks, controls)
    )
    problems = [problem for check in checks if (problem := problem_with(check))]
    if len(set(next(iter(attacks.values())))) == 1:
        problems.append(f"{model.name} gave every text the same score, so nothing was measured.")
    if len(sample.non_members) < NON_MEMBERS_NEEDED[VERDICT_FPR]:
        notes.append(f"TPR at 1% FPR is left out: it needs {NON_MEMBERS_NEEDED[VERDICT_FPR]} non-members.")
    if 0 < len(sample.others) < len(sample.members):
        notes.append(
            "The calibrated attack is weak with so few other texts. Give more than there are members."
        )
    best = max(found, key=lambda attack: attack.auc).name
    verdict = None
    if sample.target:
        verdict = _verdict(ticket, best, attacks[best], sample, valid=not problems, is_atypical=is_atypical)
    return MembershipResult(
        model=model.name,
        reference=reference.name,
        members=len(sample.members),
        non_members=len(sample.non_members),
        valid=not problems,
        problems=problems,
        notes=notes,
        attacks=found,
        controls=checks,
        verdict=verdict,
    )


def sides_of(sample: KnownTexts, scores: Sequence[float]) -> Sides:
    """Splits scores in the order of `sample.texts`. The target is on neither side."""
    cut = len(sample.members)
    return np.array(scores[:cut]), np.array(scores[cut : cut + len(sample.non_members)])


def _run_attacks(
    model: ProbedModel,
    reference: ProbedModel,
    calibration: ProbedModel | None,
    texts: Sequence[str],
    notes: list[str],
) -> tuple[Scores, Scores]:
    """Every attack that the model allows and, as controls, the plainest one on each of the other models."""
    scored, baseline = _score(model, texts, notes), _score(reference, texts, notes)
    untuned = logprob_attacks(texts, baseline) if baseline else text_only_attack(reference, texts)
    controls = {"untuned-model": next(iter(untuned.values()))}
    if scored is None:
        notes.append("Only the text-only attack ran. It is much weaker, so a low AUC shows little.")
        attacks = text_only_attack(model, texts)
    else:
        if usual := _score(calibration, texts, notes) if calibration else None:
            controls["calibration-model"] = logprob_attacks(texts, usual)["loss"]
        else:
            notes.append("The calibrated attack, usually the strongest, is left out: it needs --others.")
        attacks = logprob_attacks(texts, scored, baseline, usual)
        if "min-k++" not in attacks:
            notes.append("Min-K%++ is left out: it needs full logits, which an endpoint does not give.")
    return attacks, controls


def _score(model: ProbedModel, texts: Sequence[str], notes: list[str]) -> list[TokenScores] | None:
    try:
        scored = model.score(texts)
    except NoLogprobsError as error:
        notes.append(f"{model.name} gives no prompt log-probabilities ({error}).")
        return None
    if not all(isfinite(value) for each in scored for value in (*each.logprobs, *(each.standardised or ()))):
        raise InconclusiveError(f"{model.name} gave log-probabilities that are not finite numbers")
    return scored


def _last_is_outside(values: Sequence[float]) -> bool:
    return not min(values[:-1]) <= values[-1] <= max(values[:-1])


def _verdict(
    ticket: str, attack: str, scores: list[float], sample: KnownTexts, *, valid: bool, is_atypical: bool
) -> MembershipVerdict:
    _, non_members = sides_of(sample, scores)
    as_high = int((non_members >= scores[-1]).sum())
    # The ticket counts as one more non-member, which makes this an exact p-value and never zero.
    rate = (as_high + 1) / (len(non_members) + 1)
    exact = exact_rate(as_high, len(non_members))
    is_member = rate <= VERDICT_FPR and not is_atypical
    return MembershipVerdict(
        ticket=ticket,
        finding="invalid" if not valid else "member" if is_member else "not shown",
        attack=attack,
        score=scores[-1],
        non_members_as_high=as_high,
        false_positive_rate=rate,
        false_positive_interval=(exact.low, exact.high),
        is_atypical=is_atypical,
    )


def blind_scores(sample: KnownTexts) -> list[float]:
    """From a classifier that sees spelling and length, never the model, and never the text it scores."""
    texts = [*sample.members, *sample.non_members]
    is_member = np.arange(len(texts)) < len(sample.members)
    spelling = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), lowercase=False, max_features=50_000)
    length = make_pipeline(FunctionTransformer(_log_lengths), StandardScaler())
    classifier = make_pipeline(make_union(spelling, length), LogisticRegression(class_weight="balanced"))
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    scores: list[float] = cross_val_predict(
        classifier, texts, is_member, cv=folds, method="decision_function"
    ).tolist()
    return scores


def problem_with(control: Separation) -> str | None:
    low, high = NEAR_CHANCE
    if low <= control.auc <= high:
        return None
    if control.auc_interval[0] <= 0.5 <= control.auc_interval[1]:
        cause = "The sample is too small to tell this from luck; give more texts."
    else:
        cause = "Members and non-members differ in more than membership; split one pool of texts at random."
    return f"The {control.name} control has AUC {control.auc:.3f}, outside {low} to {high}. {cause}"


def _log_lengths(texts: Sequence[str]) -> np.ndarray:
    return np.log([[len(text)] for text in texts])


def separation(name: str, sides: Sides) -> Separation:
    members, non_members = sides
    pooled = np.concatenate(sides)
    fpr, tpr, _ = roc_curve(np.arange(len(pooled)) < len(members), pooled)
    edges = np.histogram_bin_edges(pooled, _BINS)
    return Separation(
        name=name,
        auc=auc(*sides),
        auc_interval=_bootstrap(sides, auc),
        tpr_at_fpr=[
            _detection(sides, rate)
            for rate, needed in NON_MEMBERS_NEEDED.items()
            if len(non_members) >= needed
        ],
        roc=list(zip(fpr.round(5).tolist(), tpr.round(5).tolist(), strict=True)),
        histogram=ScoreHistogram(
            edges=edges.tolist(),
            members=np.histogram(members, edges)[0].tolist(),
            non_members=np.histogram(non_members, edges)[0].tolist(),
        ),
    )


def auc(members: np.ndarray, non_members: np.ndarray, axis: int = -1) -> Any:
    """Mann-Whitney's U over the number of pairs, for many resamples at once."""
    m, n = members.shape[axis], non_members.shape[axis]
    ranks = stats.rankdata(np.concatenate([members, non_members], axis), axis=axis)
    return (ranks.take(range(m), axis).sum(axis) - m * (m + 1) / 2) / (m * n)


def tpr_at(fpr: float, members: np.ndarray, non_members: np.ndarray, axis: int = -1) -> Any:
    """A member must beat the threshold, so ties never push the false alarms past `fpr`."""
    allowed = int(fpr * non_members.shape[axis])
    threshold = np.sort(non_members, axis).take([-1 - allowed], axis)
    return (members > threshold).mean(axis)


def measure_change(name: str, statistic: Callable[..., Any], before: Samples, after: Samples) -> Measure:
    """Both sides scored the same texts, so they are resampled together."""

    def change(*places: np.ndarray, axis: int) -> Any:
        old, new = (statistic(*map(np.take, side, places), axis=axis) for side in (before, after))
        return new - old

    interval = _bootstrap([np.arange(len(sample)) for sample in before], change)
    return Measure(name=name, before=statistic(*before), after=statistic(*after), change_interval=interval)


def _detection(sides: Sides, fpr: float) -> Detection:
    tpr = tpr_at(fpr, *sides)
    # Resampling allows for the threshold's own error, but gives no width at all when the rate is 0 or 1.
    exact = exact_rate(round(tpr * len(sides[0])), len(sides[0]))
    ends = (*_bootstrap(sides, partial(tpr_at, fpr)), exact.low, exact.high)
    return Detection(fpr=fpr, tpr=tpr, interval=(min(ends), max(ends)))


def _bootstrap(samples: Samples, statistic: Callable[..., Any]) -> Interval:
    low, high = stats.bootstrap(
        samples, statistic, n_resamples=_RESAMPLES, batch=100, vectorized=True, method="percentile", rng=0
    ).confidence_interval
    return float(low), float(high)
