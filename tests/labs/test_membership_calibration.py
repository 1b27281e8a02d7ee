import random

import numpy as np

from socgate.labs.membership.attacks import TokenScores, logprob_attacks
from socgate.labs.membership.audit import auc

SIDE, LENGTH = 200, 20


def calibrated_auc(memory, with_tokens=True):
    """The target likes some tokens in any text, and adds `memory` to each token of a member."""
    rng = random.Random(0)
    liking = [rng.gauss(0, 1) for _ in range(50)]
    rows = [rng.choices(range(50), k=LENGTH) for _ in range(2 * SIDE)]
    scored = [
        TokenScores([-5 + liking[token] + memory * (place < SIDE) + rng.gauss(0, 0.1) for token in row])
        for place, row in enumerate(rows)
    ]
    usual = [TokenScores([-5] * LENGTH, None, row if with_tokens else row[1:]) for row in rows]
    scores = logprob_attacks(["a text"] * len(rows), scored, None, usual)["calibrated"]
    return auc(np.array(scores[:SIDE]), np.array(scores[SIDE:]))


def test_a_liking_for_some_tokens_does_not_hide_the_members():
    assert calibrated_auc(0.1) > 0.95


def test_a_model_that_remembers_nothing_stays_at_chance():
    assert 0.42 < calibrated_auc(0) < 0.58


def test_with_another_tokenizer_only_the_means_are_compared():
    assert 0.55 < calibrated_auc(0.1, with_tokens=False) < 0.75
