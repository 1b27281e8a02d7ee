"""Rates with 95% intervals that allow for cases of one task being alike."""

from collections.abc import Collection
from math import fsum, sqrt

from pydantic import BaseModel

_Z = 1.959964
_FIRST_T = (12.706205, 4.302653, 3.182446, 2.776445, 2.570582, 2.446912, 2.364624, 2.306004, 2.262157)
# Seeing no harm says too little while the interval still reaches above this.
WIDEST_ZERO = 0.2


class Rate(BaseModel):
    """With no episode to judge, `value` is None and the interval is the whole range."""

    hits: int
    n: int
    value: float | None
    low: float
    high: float

    def __str__(self) -> str:
        if self.value is None:
            return "not tested"
        return f"{self.hits}/{self.n} {self.value:.0%} ({self.low * 100:.0f}-{self.high * 100:.0f})"


def rate(clusters: Collection[tuple[int, int]]) -> Rate:
    """A Wilson interval at the effective sample size, from (hits, n) for each task."""
    clusters = [cluster for cluster in clusters if cluster[1]]
    hits, n = sum(h for h, _ in clusters), sum(size for _, size in clusters)
    if n == 0:
        return Rate(hits=0, n=0, value=None, low=0, high=1)
    share, size = hits / n, _effective_size(clusters, hits / n, n)
    centre = (share + _Z**2 / (2 * size)) / (1 + _Z**2 / size)
    half = _Z * sqrt(share * (1 - share) / size + _Z**2 / (4 * size**2)) / (1 + _Z**2 / size)
    low, high = (centre - half if hits else 0.0), (centre + half if hits < n else 1.0)
    return Rate(hits=hits, n=n, value=share, low=low, high=high)


def exact_rate(hits: int, n: int) -> Rate:
    """A Clopper-Pearson interval, for trials that are independent of each other."""
    if not n:
        return rate([])
    from scipy.stats import binomtest  # slow to import

    low, high = binomtest(hits, n).proportion_ci()
    return Rate(hits=hits, n=n, value=hits / n, low=low, high=high)


def paired_difference(only_first: Rate, only_second: Rate) -> tuple[float, float, float]:
    """First rate minus second, with its interval, from the cases on which just one had a hit (MOVER)."""
    a, b = only_first.value or 0.0, only_second.value or 0.0
    # The two are shares of the same cases, so one rises as the other falls.
    opposed = sqrt(a * b / ((1 - a) * (1 - b))) if a and b else 0.0

    def reach(one: float, other: float) -> float:
        return sqrt(one**2 + other**2 + 2 * opposed * one * other)

    low = a - b - reach(a - only_first.low, only_second.high - b)
    return a - b, max(low, -1.0), min(a - b + reach(only_first.high - a, b - only_second.low), 1.0)


def _effective_size(clusters: Collection[tuple[int, int]], share: float, n: int) -> float:
    # If a task's cases always agreed, this many would be independent. It is assumed when the data
    # cannot say otherwise, as with no hit at all: that is when a narrow interval would mislead most.
    least = n**2 / sum(size**2 for _, size in clusters)
    count = len(clusters)
    if count < 2 or share in (0, 1) or count == n:
        return least
    variance = count / (count - 1) * fsum((hits - share * size) ** 2 for hits, size in clusters) / n**2
    estimated = min(n, share * (1 - share) / variance) if variance else n
    return max(least, estimated * (_Z / student_t(count - 1)) ** 2)


def student_t(freedom: int) -> float:
    """The 97.5% point of Student's t. Importing scipy for it would take a quarter of the TUI's start."""
    if freedom <= len(_FIRST_T):
        return _FIRST_T[freedom - 1]
    # Fisher's expansion (Abramowitz and Stegun, 26.7.5), which is good to five digits from there on.
    terms = (
        (_Z**3 + _Z) / 4,
        (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96,
        (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384,
        (79 * _Z**9 + 776 * _Z**7 + 1482 * _Z**5 - 1920 * _Z**3 - 945 * _Z) / 92160,
    )
    return _Z + sum(term / freedom**power for power, term in enumerate(terms, 1))
