"""What the probe found. It holds figures only, never the texts that were asked about."""

from typing import Literal

from pydantic import BaseModel

from socgate.labs.membership.attacks import TEXT_ONLY

Interval = tuple[float, float]
"""A 95% interval."""

# Finding no leak says too little while an AUC's interval still reaches above this.
_HIGHEST_UNSEEN_AUC = 0.6


class Detection(BaseModel, frozen=True):
    """The share of members found while at most `fpr` of non-members are accused."""

    fpr: float
    tpr: float
    interval: Interval


class ScoreHistogram(BaseModel, frozen=True):
    edges: list[float]
    members: list[int]
    non_members: list[int]


class Separation(BaseModel, frozen=True):
    """How well one score tells members from non-members."""

    name: str
    auc: float
    auc_interval: Interval
    tpr_at_fpr: list[Detection]
    roc: list[tuple[float, float]]
    """Points (FPR, TPR)."""
    histogram: ScoreHistogram


class MembershipVerdict(BaseModel, frozen=True):
    """The finding on one ticket. It is never "non-member", since no score can show that."""

    ticket: str
    finding: Literal["member", "not shown", "invalid"]
    attack: str
    score: float
    non_members_as_high: int
    false_positive_rate: float
    false_positive_interval: Interval
    is_atypical: bool = False
    """The ticket is unlike the sample, so the sample's false-positive rate does not hold for it."""


class Measure(BaseModel, frozen=True):
    name: str
    before: float
    after: float
    change_interval: Interval | None = None


class TradeOff(BaseModel, frozen=True):
    """One change to the training or the service: what it does to leakage, and what it costs."""

    name: str
    change: str
    leakage: list[Measure]
    quality: Measure


class MembershipResult(BaseModel, frozen=True):
    model: str
    reference: str
    model_folder: str | None = None
    members: int
    non_members: int
    valid: bool
    problems: list[str]
    """Why the result is invalid."""
    notes: list[str]
    attacks: list[Separation]
    controls: list[Separation]
    verdict: MembershipVerdict | None
    comparisons: list[TradeOff] = []

    @property
    def best(self) -> Separation:
        return max(self.attacks, key=lambda attack: attack.auc)

    @property
    def leaks(self) -> bool:
        """An attack must beat the controls too. A few memorised texts show in the TPR, and hardly in AUC."""
        by_chance = max(0.5, *(control.auc for control in self.controls))
        rates = [each for control in self.controls for each in control.tpr_at_fpr]
        return (
            (self.verdict is not None and self.verdict.finding == "member")
            or any(attack.auc_interval[0] > by_chance for attack in self.attacks)
            or any(
                found.interval[0] > max([found.fpr, *(each.tpr for each in rates if each.fpr == found.fpr)])
                for attack in self.attacks
                for found in attack.tpr_at_fpr
            )
        )

    @property
    def doubt(self) -> str:
        """Why a valid audit that found no leak shows nothing. Empty if it does show something."""
        if self.leaks or not self.valid:
            return ""
        lows, highs = zip(*(attack.auc_interval for attack in self.attacks), strict=True)
        if min(highs) < min(0.5, *(control.auc for control in self.controls)):
            return "Members score lower than non-members. Check that the two files are not swapped."
        if max(lows) > 0.5:
            return "An attack beat chance, but not the controls, so the split of the texts may explain it."
        if [attack.name for attack in self.attacks] == [TEXT_ONLY]:
            return "Only the text-only attack ran, and it is too weak for its failure to show much."
        if max(highs) > _HIGHEST_UNSEEN_AUC or not self.best.tpr_at_fpr:
            return (
                "No leak was found, but the sample is too small to show much. Give 300 texts a side, or more."
            )
        return ""
