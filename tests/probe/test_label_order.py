from itertools import permutations

import numpy as np
import pytest
from helpers import LABELS, C, E, N

from bias_audit import BiasAuditError, probe, read_corpus
from bias_audit.models.protocol import Model, Predictions

GOOD = [(0.85, 0.1, 0.05), (0.15, 0.7, 0.15), (0.05, 0.15, 0.8)]


def is_warned(counts, confusion, names=LABELS, labels=LABELS, seed=0):
    """For a model that answers each true label with these chances."""
    gold = np.repeat(range(len(counts)), counts)
    draws = np.random.default_rng(seed).random((len(gold), 1))
    predicted = (draws > np.cumsum(confusion, axis=1)[gold]).sum(axis=1)
    corpus = [(f"p{n}", f"h{n}", labels[label]) for n, label in enumerate(gold)]
    result = probe.evaluate(probe.load_predictions(predicted, model_label_names=names), corpus)
    return any("another order" in warning for warning in result.warnings)


@pytest.mark.parametrize("names", list(permutations(LABELS)))
def test_every_wrong_order_of_a_good_model_gets_the_warning(names):
    assert is_warned([100] * 3, GOOD, names) == (names != LABELS)


def test_a_three_way_model_in_the_wrong_order_on_a_two_way_corpus():
    confusion, labels = [GOOD[0], (0.1, 0.5, 0.4)], (E, "not_entailment")
    assert is_warned([100, 100], confusion, (C, N, E), labels)
    assert not is_warned([100, 100], confusion, (E, C, N), labels)


@pytest.mark.parametrize(
    ("counts", "confusion"),
    [
        ([500, 0, 500], [(0.95, 0.02, 0.03), GOOD[1], (0.97, 0.01, 0.02)]),
        ([0, 0, 1000], [(0.95, 0.02, 0.03)] * 3),
        ([120, 6, 874], [(0.95, 0.03, 0.02), (0.6, 0.1, 0.3), (0.7, 0.1, 0.2)]),
        ([300] * 3, [(0.2, 0.45, 0.35), (0.4, 0.2, 0.4), (0.45, 0.35, 0.2)]),
    ],
    ids=["overlap always entails", "one label", "mostly contradictions", "adversarial"],
)
def test_low_scores_on_a_challenge_set_are_left_alone(counts, confusion):
    assert not is_warned(counts, confusion)


WEAK = np.array([0] * 50 + [1] * 25 + [2] * 25)  # 50% right, for pairs whose label is 0
GOLD = np.repeat(range(3), 100)
PREDICTED = (np.tile(WEAK, 3) + GOLD) % 3
NUMBERED = read_corpus([(f"p{n}", f"h{n}", g) for n, g in enumerate(GOLD)], label_names=LABELS)


@pytest.mark.parametrize("order", list(permutations(range(3)))[1:], ids=str)
def test_a_weak_model_in_an_assumed_order_stops_until_the_order_is_given(order):
    predicted = np.array(order)[PREDICTED]
    with pytest.raises(
        BiasAuditError, match=r"would get 50.0%.*model_label_names='0=\?,1=\?,2=\?'"
    ):
        probe.evaluate(probe.load_predictions(predicted), NUMBERED)
    for names, is_right in ((dict(zip(order, LABELS, strict=True)), True), (LABELS, False)):
        result = probe.evaluate(
            probe.load_predictions(predicted, model_label_names=names), NUMBERED
        )
        assert (result.to_dict()["models"][0]["accuracy"] == 0.5) == is_right


def test_a_weak_model_in_the_assumed_order_is_left_alone():
    assert not probe.evaluate(probe.load_predictions(PREDICTED), NUMBERED).warnings


def test_a_checkpoint_that_does_not_tell_its_order_stops_too():
    class Turned(Model):
        name, assumed = "turned", ()

        def answer(self, corpus):
            return Predictions(LABELS, (GOLD + 1) % 3, settings={"assumed": self.assumed})

    assert "another order" in probe.evaluate(Turned(), NUMBERED).warnings[0]
    Turned.assumed = ["label_names"]
    with pytest.raises(BiasAuditError, match="than the one that was assumed"):
        probe.evaluate(Turned(), NUMBERED)


@pytest.mark.simulation
def test_chance_is_seldom_taken_for_another_order():
    assert sum(is_warned([5] * 3, np.full((3, 3), 1 / 3), seed=seed) for seed in range(60)) <= 2
