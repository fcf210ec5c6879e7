"""Every interval and test allows for pairs that share a sentence, and all in one way."""

import numpy as np
import pytest
from helpers import LABELS, C, E, needs_torch

import bias_audit
from bias_audit import probe
from bias_audit.analyzers.shortcut import Options
from bias_audit.analyzers.shortcuts.length import Length
from bias_audit.analyzers.shortcuts.overlap import Overlap
from bias_audit.core import stats


def by_premise(premises, size):
    first = np.repeat(np.arange(premises), size)
    return stats.Clusters(first, premises + np.arange(len(first)))


def wilson(successes, trials):
    return pytest.approx(stats.proportion(successes, trials).interval)


def ends(estimate):
    return [estimate["low"], estimate["high"]]


def copied(labels, times=20):
    """Each premise has one label, and hypotheses of its own."""
    return [
        (f"Story number{i} is told.", f"Claim{i}x{copy} follows.", label)
        for i, label in enumerate(labels)
        for copy in range(times)
    ]


def scored(triples, answers):
    return probe.evaluate(probe.load_predictions(answers), triples).to_dict()["models"][0]


@pytest.mark.parametrize("right", [0, 1, 5, 10])
def test_ten_premises_whose_pairs_agree_are_worth_ten_pairs(right):
    flags = np.repeat(np.arange(10) < right, 20)
    assert stats.clustered_share(flags, by_premise(10, 20)).interval == wilson(right, 10)


def test_pairs_that_share_nothing_keep_their_wilson_interval():
    assert stats.clustered_share(np.arange(50) < 49, by_premise(50, 1)).interval == wilson(49, 50)


def test_a_group_whose_few_premises_agree_learns_from_the_others():
    """It is as wide as its four premises only if the other premises' pairs agree too."""
    clusters, group = by_premise(100, 10), np.arange(1000) < 40
    agreeing, mixed = np.repeat(np.arange(100) % 2 == 0, 10), np.arange(1000) % 2 == 0
    (wide,), (narrow,) = (
        stats.clustered_shares(others | group, clusters, [group]) for others in (agreeing, mixed)
    )
    assert (wide.interval, narrow.interval) == (wilson(4, 4), wilson(40, 40))


def test_a_group_learns_only_from_pairs_that_are_related_within_a_group():
    """Each premise has five pairs in each of two groups, and only those of one group agree."""
    premise, is_second = np.arange(1000) // 10, np.arange(1000) % 10 >= 5
    flags = np.where(is_second, premise % 2 == 0, premise % 4 < 2) | (premise < 4)
    groups = [(premise < 4) & is_second, (premise >= 4) & is_second, ~is_second]
    assert stats.clustered_shares(flags, by_premise(100, 10), groups)[0].interval == wilson(4, 4)


@pytest.mark.parametrize(("share", "correlation"), [(0.5, 0.3), (0.9, 0.3), (0.98, 0.9)])
def test_intervals_cover_the_truth_with_few_premises(share, correlation):
    generator, clusters = np.random.default_rng(0), by_premise(10, 20)
    chances = generator.beta(*np.array([share, 1 - share]) * (1 / correlation - 1), (200, 10))
    runs = generator.random((200, 200)) < chances[:, clusters.first]
    found = [stats.clustered_share(flags, clusters) for flags in runs]
    assert np.mean([each.low <= share <= each.high for each in found]) >= 0.9


def test_the_probe_and_leakage_give_one_share_one_interval():
    triples = copied([E, C] * 5)
    training = [("Other.", "Words.", E), ("More.", "Text.", E), ("Last.", "One.", C)]
    (split,) = bias_audit.leakage(training, eval=triples).to_dict()["evals"]
    assert scored(triples, [E] * 200)["accuracy_interval"] == wilson(5, 10)
    assert ends(split["remembering"]["majority_accuracy"]) == wilson(5, 10)


def test_asymmetry_counts_premises():
    """Four of five entailed premises are called so, and one of five contradicted ones."""
    answers = np.repeat([E, E, E, E, C, E, C, C, C, C], 20).tolist()
    (group,) = scored(copied([E] * 5 + [C] * 5), answers)["groups"]
    assert group["asymmetry"]["interval"] == pytest.approx(stats.difference([4, 1, 1, 4]).interval)
    # Fisher's test of 4, 1, 1, 4: (1 + 25 + 25 + 1) ways of 252.
    for test in (group["asymmetry"], group["distribution_test"]):
        assert 10 ** test["log10_pvalue"] == pytest.approx(52 / 252)


def test_twins_count_premises():
    triples = [
        (f"Story number{i} is told.", " ".join([f"claim{i}x{copy}", "follows"][::step]), label)
        for i in range(10)
        for copy in range(8)
        for step, label in ((1, E), (-1, C))
    ]
    answers = [label if row < 4 * 16 else C for row, (*_, label) in enumerate(triples)]
    (group,) = scored(triples, answers)["groups"]
    assert ends(group["twins"]["both_right"]) == wilson(4, 10)
    assert 10 ** group["asymmetry"]["log10_pvalue"] == pytest.approx(2 / 2**4)


def test_the_answers_in_a_task_of_ones_own_count_premises():
    answers = np.repeat(list("aaaababbbb"), 20).tolist()
    (group,) = scored(copied("aaaaabbbbb"), answers)["groups"]
    assert 10 ** group["distribution_test"]["log10_pvalue"] == pytest.approx(52 / 252)


def test_the_shares_of_bins_count_premises():
    corpus = bias_audit.read_corpus(copied([E, C] * 5))
    _, (at_one_overlap,) = Overlap.of(corpus, Options()).by_tenth()
    length = Length.of(corpus, Options())
    (at_one_length,) = length.label_shares
    assert at_one_overlap[0].interval == at_one_length[0].interval == wilson(5, 10)
    assert length.histogram(5)[1][-1][0].interval == wilson(5, 5)


def test_the_rates_of_an_excess_count_premises():
    outcomes, is_exposed = (np.repeat(np.arange(10) % each == 0, 20) for each in (3, 2))
    excess = stats.Excess(outcomes, is_exposed, np.zeros(200, int), by_premise(10, 20))
    assert [rate.interval for rate in excess.rates] == [wilson(2, 5)] * 2


@needs_torch
def test_training_gives_the_probes_intervals():
    triples, suite, histories = copied(LABELS * 4, 5), probe.generate_suite("logic", size=200), []
    model = probe.train(
        triples, dev=triples, eval=suite, arch="bow", epochs=1, on_epoch=histories.append
    )
    last = histories[-1].to_dict()["epochs"][-1]
    for score, corpus in ((last["dev"], triples), (last["eval"][0], suite)):
        (of_probe,) = probe.evaluate(model, corpus).to_dict()["models"]
        assert score["interval"] == pytest.approx(of_probe["accuracy_interval"])
    assert last["dev"]["interval"] != wilson(round(last["dev"]["accuracy"] * 60), 60)
