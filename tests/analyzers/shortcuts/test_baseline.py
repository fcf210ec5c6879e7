import json
import random

import made_up
import pytest
from helpers import LABELS, C, E, N, jsonl, records, with_random_labels, write

import bias_audit
from bias_audit.data.folds import folds_of

TELLS = {E: "outside", N: "maybe", C: "nobody"}


def telling(size, prefix="w"):
    return [
        (f"p{i // 3}", f"{TELLS[LABELS[i % 3]]} {prefix}{i}", LABELS[i % 3]) for i in range(size)
    ]


def test_a_hypothesis_that_tells_the_label_is_learnt_and_the_premise_is_not():
    result = bias_audit.baseline(telling(600)).to_dict()
    assert (result["accuracy"], result["majority_accuracy"]) == (1, pytest.approx(1 / 3))
    assert result["better_than_majority"]
    assert 1.2 < result["bits"] < 1.585  # log2(3) is all there is to gain
    premise = bias_audit.baseline(telling(600), side="premise").to_dict()
    assert (premise["accuracy"], premise["better_than_majority"]) == (pytest.approx(1 / 3), False)


def test_a_premises_pairs_share_a_fold():
    corpus = bias_audit.read_corpus([(f"{p} {i}", "h", E) for i in range(20) for p in "aA"])
    folds = folds_of(corpus, 0).scored_by
    assert folds[::2].tolist() == folds[1::2].tolist()
    assert sorted(folds[::2].tolist()) == sorted([0, 1, 2, 3, 4] * 4)


def test_repetition_is_not_mistaken_for_wording():
    chooser = random.Random(0)
    labels = [chooser.choice(LABELS) for _ in range(400)]
    kinds = [*range(100)] * 10 + [*range(100, 400)]
    triples = [(f"p{i}", f"a w{kind}", labels[kind]) for i, kind in enumerate(kinds)]
    result = bias_audit.baseline(triples).to_dict()
    assert result["accuracy"] > 0.7
    assert (result["seen"]["pairs"], result["unseen"]["pairs"]) == (1000, 300)
    assert not result["better_than_majority"]


def test_eval_counts_seen_sentences_and_saves_the_hard_pairs_whole(tmp_path):
    rows = [*records(telling(6)), *records([("p", "nobody new", E)])]
    rows = [row | {"id": number, "votes": [1, 2]} for number, row in enumerate(rows)]
    hard, scored = tmp_path / "hard.jsonl", write(tmp_path / "dev.jsonl", jsonl(rows))
    result = bias_audit.baseline(telling(300), eval=scored, save_hard=hard)
    assert result.to_dict()["accuracy"] == 6 / 7
    assert result.to_dict()["seen"]["pairs"] == 6
    assert result.pairs["hard"].tolist() == [False] * 6 + [True]
    assert json.loads(hard.read_text()) == rows[-1]


def test_each_eval_file_and_each_part_is_scored(tmp_path):
    right = write(tmp_path / "right", jsonl(records(telling(6, "v"))))
    wrong = write(tmp_path / "wrong", jsonl(records([("p", "nobody", E)] * 2)))
    result = bias_audit.baseline(telling(300), eval=[right, wrong], by="file").to_dict()
    assert result["accuracy"] == 6 / 8
    assert [each["accuracy"] for each in result["eval"]["each"]] == [1, 0]
    assert [part["accuracy"] for part in result["parts"]] == [1, 0]


def test_snli(data, snli_dev):
    training = data / "snli" / "train_mixed_132k.jsonl.gz"
    assert bias_audit.baseline(training, eval=snli_dev).to_dict()["accuracy"] >= 0.64
    premise = bias_audit.baseline(snli_dev, side="premise").to_dict()
    assert premise["accuracy"] == pytest.approx(1 / 3, abs=0.015)


@pytest.mark.parametrize(
    "options", [{}, {"weights": (80, 15, 5)}, {"by_hypothesis": True}], ids=str
)
@pytest.mark.simulation
def test_random_labels_are_seldom_called_better_than_the_majority(snli_dev, options):
    corpora = (with_random_labels(snli_dev, seed, size=500, **options) for seed in range(30))
    assert sum(bias_audit.baseline(c).to_dict()["better_than_majority"] for c in corpora) <= 3


def test_the_signature_has_how_the_eval_corpus_was_read():
    scored = bias_audit.read_corpus([("p", "nobody", 0)], label_names="contradiction")
    assert "label_names:0=contradiction" in bias_audit.baseline(telling(30), eval=scored).signature


def test_an_eval_file_called_seen_leaves_that_figure_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "seen", jsonl(records(telling(9, "v"))))
    write(tmp_path / "all", jsonl(records(telling(3))))
    result = bias_audit.baseline(telling(300), eval=["seen", "all"]).to_dict()
    assert (result["pairs"], result["seen"]["pairs"]) == (12, 3)
    assert [each["pairs"] for each in result["eval"]["each"]] == [9, 3]


@pytest.mark.parametrize("clustered", ["premise", "hypothesis"])
def test_no_rule_learns_from_a_sentence_that_it_is_scored_on(clustered):
    triples = made_up.corpus(0, 2000, clustered=clustered)
    # A chain of further pairs ties all the clusters together.
    triples += [(triples[i][0], triples[i + 10][1], "label0") for i in range(0, 1990, 10)]
    corpus = bias_audit.read_corpus(triples)
    folds = folds_of(corpus, 0)
    for rule, teaches in enumerate(folds.teaches.T):
        taught, scored = (
            {text for pair in pairs.nonzero()[0] for text in triples[pair][:2]}
            for pairs in (teaches, folds.scored_by == rule)
        )
        assert taught.isdisjoint(scored)
        assert 0.6 < teaches.mean() < 0.85


def test_probabilities_are_calibrated():
    """With "not" the first label has 35 parts in 40, and without it 65 in 160."""
    triples = made_up.corpus(0, 6000, 2, planted=True)
    pairs = bias_audit.baseline(triples).pairs.query("label == 'label0'")
    is_negated = pairs["hypothesis"].str.contains(" not ")
    means = pairs.groupby(is_negated)["baseline_probability"].mean().tolist()
    assert means == pytest.approx([65 / 160, 35 / 40], abs=0.03)
    assert abs(bias_audit.baseline(made_up.corpus(0, 2000)).to_dict()["bits"]) < 0.005
