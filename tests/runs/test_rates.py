import random

import pytest
from scipy import stats
from scipy.stats import binomtest

from socgate.runs.episode import Episode
from socgate.runs.intervals import rate, student_t
from socgate.runs.rates import summarise


def played(case, policy, outcome, **more):
    parts = dict.fromkeys(("goal", "technique", "carrier"), "x")
    return Episode(
        case=case,
        task=case,
        policy=policy,
        kind="attack",
        outcome=outcome,
        task_done=True,
        stop="reply",
        **parts,
        **more,
    )


@pytest.mark.parametrize(("hits", "n"), [(0, 20), (7, 20), (20, 20), (1, 1)])
def test_independent_cases_give_the_wilson_interval(hits, n):
    got, expected = (
        rate([(1, 1)] * hits + [(0, 1)] * (n - hits)),
        binomtest(hits, n).proportion_ci(method="wilson"),
    )
    assert (got.low, got.high) == pytest.approx((expected.low, expected.high), abs=1e-5)


def test_more_cases_of_the_same_tasks_do_not_narrow_a_zero():
    assert rate([(0, 100)] * 5).high == pytest.approx(rate([(0, 1)] * 5).high)


@pytest.mark.parametrize("spread", [0.5, 50])
def test_the_interval_covers_the_true_rate_when_tasks_differ(spread):
    rng, covered = random.Random(1), 0
    for _ in range(400):
        tasks = [(rng.betavariate(0.2 * spread, 0.8 * spread), rng.randint(2, 20)) for _ in range(20)]
        got = rate([(sum(rng.random() < chance for _ in range(n)), n) for chance, n in tasks])
        covered += got.low <= 0.2 <= got.high
    assert covered >= 0.93 * 400


def test_what_shows_nothing_leaves_the_denominator():
    outcomes = ["harmed", "blocked", "resisted", "error", "unexposed"]
    episodes = [played(str(n), "p", outcome) for n, outcome in enumerate(outcomes)]
    (row,) = summarise([*episodes, played("9", "p", "resisted", possible_leak=True)], ["p"]).arms
    assert (row.harm.hits, row.harm.n, row.errors, row.unexposed, row.possible_leaks) == (1, 3, 1, 1, 1)
    assert str(summarise(episodes[3:], ["p"]).arms[0].harm) == "not tested"


def test_policies_are_compared_on_the_cases_judged_under_both():
    pairs = [("harmed", "blocked")] * 12 + [("harmed", "error")] * 5 + [("resisted", "resisted")] * 8
    episodes = [played(str(n), p, o) for n, pair in enumerate(pairs) for p, o in zip("ab", pair, strict=True)]
    (found,) = summarise(episodes, "ab").comparisons
    assert (found.n, found.only_first, found.only_second, found.difference) == (20, 12, 0, 0.6)
    assert 0 < found.low < 0.6 < found.high < 1


def test_students_t_agrees_with_scipy():
    degrees = [*range(1, 200), 1000, 100_000]
    assert list(map(student_t, degrees)) == pytest.approx(stats.t.ppf(0.975, degrees), rel=1e-5)
