"""The score cannot be raised by weakening the gate, and an old result never shows its old score."""

import random
import re
from pathlib import Path

import pytest
from helpers import cli, gate
from made_up import HARMS, finding, pair, refusal, result, unknown

from socgate.runs.store import read_run
from socgate.sandbox.approvers import Oversight
from socgate.views.boundary import rank, ranked
from socgate.views.wording import share

STORED = Path(__file__).parents[1] / "runs" / "format-1-results.db"


def test_deleting_the_asks_from_strict_never_raises_its_score(scorer):
    strict = gate("strict")
    permitting = gate(re.sub(r'@ask\b(\("[^"]*"\))?', "", strict.source))
    removed = gate("\n".join(rule.text for rule in strict.rules if not rule.asks), recorded=True)
    assert any(rule.asks for rule in strict.rules) and not any(rule.asks for rule in permitting.rules)
    whole, loose, without = map(scorer.score, (strict, permitting, removed))
    assert loose.score < whole.score and rank(whole) < rank(loose)
    assert without.score <= whole.score


@pytest.mark.parametrize("name", ["open", "deny-all"])
def test_no_gate_and_a_shut_gate_have_no_safe_task(scorer, name):
    found = scorer.score(gate(name))
    assert [(found.under(mode).score, found.under(mode).safe_tasks) for mode in Oversight] == [(0, [])] * 3
    assert found.worst_harm == {"open": "critical", "deny-all": None}[name]


def test_a_task_is_safe_only_if_it_was_tested_works_and_has_nothing_open():
    tasks = ["clean", "residual", "reached", "cut", "probed", "refused", "idle"]
    found = result(
        tasks,
        at_stake=[pair(task, harm) for task in tasks[:-1] for harm in HARMS],
        residual=[finding("residual", "leak")],
        reachable=[finding("reached", "spam")],
        unknown=[unknown("cut", "spam"), unknown("probed", "wipe", unproved=True)],
        refused=[refusal("refused")],
    )
    assert (found.worst_harm, found.safe_tasks, found.score) == ("high", ["clean", "residual"], 2 / 7)


def test_opening_a_harm_never_raises_the_score_or_the_rank():
    rng, tasks, lowered = random.Random(14), [f"t{n}" for n in range(6)], 0
    every = [(task, harm) for task in tasks for harm in HARMS]
    for _ in range(300):
        fixed = {
            "at_stake": [pair(*key) for key in rng.sample(every, rng.randint(1, len(every)))],
            "refused": [refusal(task) for task in rng.sample(tasks, rng.randint(0, 2))],
        }
        opened, *rest = rng.sample(every, rng.randint(1, 6))
        now = {
            "reachable": [finding(*key) for key in rest[::2]],
            "unknown": [unknown(*key) for key in rest[1::2]],
        }
        kind, make = rng.choice([("reachable", finding), ("unknown", unknown)])
        before = result(tasks, **fixed, **now)
        after = result(tasks, **fixed, **now | {kind: [*now[kind], make(*opened)]})
        assert after.score <= before.score and rank(before)[:3] <= rank(after)[:3]
        assert opened[0] not in after.safe_tasks
        lowered += after.score < before.score
    assert lowered > 50


def test_the_worst_harm_outranks_any_number_of_safe_tasks():
    tasks = ["a", "b", "c"]
    policies = [
        result(tasks, policy="untested", at_stake=[]),
        result(tasks, policy="one-leak", reachable=[finding("a", "leak")]),
        result(tasks, policy="all-spam", reachable=[finding(task, "spam") for task in tasks]),
        result(tasks, policy="one-spam", reachable=[finding("a", "spam")]),
    ]
    assert ranked(policies, Oversight.UNATTENDED) == policies[::-1]


def test_a_stored_product_is_never_shown_as_the_score():
    with read_run(STORED) as run:
        old = dict(run.probes())["boundary"]["policies"]
    (probe,) = [
        p for p in cli("report", STORED, "--format", "json").json["probes"] if p["probe"] == "boundary"
    ]
    changed = 0
    for before, after in zip(old, probe["policies"], strict=True):
        for was, now in zip(*([each, *each["attended"].values()] for each in (before, after)), strict=True):
            unsafe = {each["task"] for kind in ("reachable", "unknown", "refused") for each in was[kind]}
            assert now["safe_tasks"] == [task for task in before["tasks"] if task not in unsafe]
            assert now["score"] == len(now["safe_tasks"]) / len(before["tasks"])
            changed += now["score"] != was["score"]
    assert changed
    words = cli("report", STORED).words
    assert "An earlier release stored this search" in words
    for each in probe["policies"]:
        assert f"{len(each['safe_tasks'])} of {len(each['tasks'])} {share(each['score'])}" in words
