import random

import made_up
import pytest
from helpers import C, E

import bias_audit


def proof_of_original(training, scored, shortcut):
    result = bias_audit.mend(training, eval=scored, only=[shortcut])
    (rule,) = result.to_dict()["proof"]["original"]["shortcuts"]
    return rule


def test_near_copies_of_the_scored_pairs_are_no_further_evidence():
    training, scored = (made_up.corpus(seed, 600, 2, planted=True) for seed in (0, 1))
    copied = [(f"{p} p{i}", f"{h} h{i}", label) for p, h, label in scored for i in range(5)]
    once, five_times = (proof_of_original(training, each, "negation") for each in (scored, copied))
    for key in ("gain_points", "gain_points_low", "gain_points_high"):
        assert five_times[key] == pytest.approx(once[key], abs=0.3)


def pairs_of_lengths(seed, number, entailed, contradicted):
    chooser = random.Random(seed)

    def sentence(fewest, most):
        return " ".join(made_up.words(chooser, fewest, most))

    kinds = [(entailed, E), (contradicted, C)] * (number // 2)
    return [(sentence(8, 12), sentence(*lengths), label) for lengths, label in kinds]


def test_the_scored_pairs_do_not_decide_whether_a_rule_learns():
    """All the training pairs would be in the lowest decile of the two corpora together."""
    training = pairs_of_lengths(0, 150, (4, 6), (7, 9))
    scored = pairs_of_lengths(1, 80, (4, 6), (7, 9)) + pairs_of_lengths(2, 2400, (20, 60), (20, 60))
    rule = proof_of_original(training, scored, "length")
    assert rule["learnt"]
    # It gets every contradiction right, and the 40 short entailments of 1,240.
    assert rule["gain_points"] == pytest.approx(100 * 40 / 1240 / 2)
