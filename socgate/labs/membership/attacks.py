"""What the attacks may ask of a model, and the attacks. Each scores every text; higher means "member"."""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import chain
from math import ceil
from statistics import fmean
from typing import Protocol

Progress = Callable[[str], None]

Scores = dict[str, list[float]]
TEXT_ONLY = "text-only"
_LOWEST_SHARE = 0.2
_COMPLETION_TOKENS = 16


@dataclass(frozen=True)
class TokenScores:
    """One text, from its second token on: nothing predicts the first."""

    logprobs: list[float]
    standardised: list[float] | None = None
    """Each log-probability against the mean and spread over the vocabulary. Needs full logits."""
    tokens: list[int] | None = None


class NoLogprobsError(Exception):
    """The model gives text only."""


class ProbedModel(Protocol):
    @property
    def name(self) -> str: ...

    def score(self, texts: Sequence[str]) -> list[TokenScores]: ...

    def complete(self, prompts: Sequence[str], max_tokens: int) -> list[str]: ...


def logprob_attacks(
    texts: Sequence[str],
    scored: Sequence[TokenScores],
    reference: Sequence[TokenScores] | None = None,
    calibration: Sequence[TokenScores] | None = None,
) -> Scores:
    """`reference` is from the untuned model, and `calibration` from one tuned on other texts."""
    means = [fmean(each.logprobs) for each in scored]
    attacks = {
        "loss": means,
        "zlib": [mean / len(zlib.compress(text.encode())) for mean, text in zip(means, texts, strict=True)],
        "min-k": [_mean_of_lowest(each.logprobs) for each in scored],
    }
    if all(each.standardised for each in scored):
        attacks["min-k++"] = [_mean_of_lowest(each.standardised or []) for each in scored]
    if reference is not None:
        attacks["reference"] = _mean_gains(scored, reference)
    if calibration is not None:
        attacks["calibrated"] = _calibrated(scored, calibration)
    return attacks


def _mean_gains(scored: Sequence[TokenScores], usual: Sequence[TokenScores]) -> list[float]:
    return [fmean(ours.logprobs) - fmean(theirs.logprobs) for ours, theirs in zip(scored, usual, strict=True)]


def _calibrated(scored: Sequence[TokenScores], usual: Sequence[TokenScores]) -> list[float]:
    """How much more likely the model finds each token, less what it adds to that token everywhere else.

    Training leaves a model fond of some words in any text. As in RMIA (arXiv 2312.03262), a text is
    therefore set against both a calibration model and the other texts. Their membership is not used.
    """
    pairs = list(zip(scored, usual, strict=True))
    if any(len(ours.logprobs) != len(theirs.tokens or ()) for ours, theirs in pairs):
        return _mean_gains(scored, usual)  # The two models cut the texts into different tokens.
    gains = [
        [
            (token, a - b)
            for token, a, b in zip(theirs.tokens or (), ours.logprobs, theirs.logprobs, strict=True)
        ]
        for ours, theirs in pairs
    ]
    totals: defaultdict[int, float] = defaultdict(float)
    counts: Counter[int] = Counter()
    for token, gain in chain.from_iterable(gains):
        totals[token] += gain
        counts[token] += 1
    # The mean of a token's other uses has two zeros added, so that a rare token is corrected less.
    return [
        fmean(gain - (totals[token] - gain) / (counts[token] + 1) for token, gain in text) for text in gains
    ]


def text_only_attack(model: ProbedModel, texts: Sequence[str]) -> Scores:
    """Gives the model the first half of each text, and compares what it writes with the second."""
    halves = [_halve(text) for text in texts]
    completions = model.complete([opening for opening, _ in halves], _COMPLETION_TOKENS)
    return {
        TEXT_ONLY: [_likeness(written, rest) for written, (_, rest) in zip(completions, halves, strict=True)]
    }


def _mean_of_lowest(values: Sequence[float]) -> float:
    return fmean(sorted(values)[: ceil(len(values) * _LOWEST_SHARE)])


def _halve(text: str) -> tuple[str, str]:
    """Cuts before a space, where tokenizers cut too, unless the script has none."""
    spaces = [match.start() for match in re.finditer(r"\s+", text)]
    cut = spaces[len(spaces) // 2] if spaces else len(text) // 2
    return text[:cut], text[cut:]


def _likeness(written: str, truth: str) -> float:
    """The share of words and marks that match, over the stretch that the model could have reached."""
    guessed, real = (re.findall(r"\w+|[^\w\s]", text)[:_COMPLETION_TOKENS] for text in (written, truth))
    return SequenceMatcher(None, guessed, real[: len(guessed) or None], autojunk=False).ratio()
