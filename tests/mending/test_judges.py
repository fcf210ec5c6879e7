import random

import made_up
import numpy as np
import pytest
from helpers import C, E

import bias_audit
from bias_audit.mending.judges import Trees, comparisons


def test_the_pair_judges_measures_by_hand():
    """ "cat" has five runs, and "cats" seven, of which three are the same."""
    corpus = bias_audit.read_corpus([("Cat, dog.", "dog cats", E), ("cat dog", "cat dog", C)])
    assert comparisons(corpus).T.tolist() == [
        pytest.approx([8 / 12, 8 / 10, 4, 0, 0, 1, 0.5]),
        [1, 1, 0, 1, 1, 0, 0],
    ]


def test_the_trees_learn_what_no_sum_can_and_ignore_how_common_a_label_is():
    features = np.random.default_rng(0).random((3, 3000))
    is_alike = (features[0] > 0.8) == (features[1] > 0.8)
    trees = Trees.fit(features[:, :2000], is_alike[:2000].astype(int), 2, np.ones(2000))
    assert np.mean(trees.probabilities(features[:, 2000:]).argmax(axis=1) == is_alike[2000:]) > 0.95
    skewed = Trees.fit(np.zeros((1, 100)), (np.arange(100) < 10).astype(int), 2, np.ones(100))
    assert skewed.probabilities(np.zeros((1, 1))).tolist() == [pytest.approx([0.5, 0.5])]


def rewritten(seed, number, rewrite):
    """Each hypothesis is made from its premise's words, in one way for each label."""
    chooser, rows = random.Random(seed), []
    for label in [E, C] * (number // 2):
        words = chooser.sample(made_up.WORDS[len(made_up.COMMON) :], 8)
        rows.append((" ".join(words), " ".join(rewrite(chooser, words, label)), label))
    return rows


def test_the_pair_judge_sees_what_no_shortcut_does_and_decides_the_verdict():
    def reordered(chooser, words, label):
        """No two neighbours stay in order either way, but a contradiction moves words further."""
        return words[::-1] if label == C else [words[i ^ 1] for i in range(8)]

    training, test = (rewritten(seed, 400, reordered) for seed in (0, 1))
    figures = bias_audit.mend(test, trained_on=training).to_dict()
    assert (figures["verdict"], figures["proof"]["mended"]["strongest"]) == (
        "not_met",
        "pair_judge",
    )
    assert figures["proof"]["mended"]["pair_judge"]["gain_points"] == pytest.approx(50)

    result = bias_audit.mend(test, trained_on=training, only="overlap,baseline")
    text = " ".join(str(result).split())
    assert result.to_dict()["verdict"] == "undecided"
    assert "the proof's 3 rules, leaving out the pair judge, may be up to" in text
    assert "That says nothing of other rules." in text


def test_overlap_is_balanced_in_words_that_differ_only_in_their_endings():
    def inflected(chooser, words, label):
        if chooser.random() < (0.7 if label == E else 0.3):
            return [f"{word}s" for word in words[:4]]
        return [f"{word}s" for word in made_up.WORDS[-1000:][chooser.randrange(250) :: 250]]

    def cued(seed):  # so that some shortcut of the registry calls for mending
        rows = rewritten(seed, 1000, inflected)
        return [
            (p, f"{h} not" if x == C and i % 10 < 2 else h, x) for i, (p, h, x) in enumerate(rows)
        ]

    proof = bias_audit.mend(cued(1), trained_on=cued(0)).to_dict()["proof"]
    assert proof["original"]["pair_judge"]["gain_points"] > 15
    assert abs(proof["mended"]["pair_judge"]["gain_points"]) < 6
