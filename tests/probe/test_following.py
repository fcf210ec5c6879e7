import random

import numpy as np
import pytest
from helpers import LABELS, C, E, N

import bias_audit
from bias_audit import probe
from bias_audit.analyzers.selection import shortcuts_of
from bias_audit.analyzers.shortcut import Options
from bias_audit.corpus.schemes import NLI
from bias_audit.probe.following import check_cues, find_cues


def checks(labels, corpus, **options):
    result = probe.evaluate(probe.load_predictions(labels), corpus, **options).to_dict()
    return {check["name"]: check for check in result["models"][0]["cues"]}


def test_a_model_that_only_follows_negation_is_flagged_for_it(example):
    labels = np.where(bias_audit.negation(example).pairs["negation"], C, N)
    found = checks(labels, example, trained_on=example)
    assert [name for name, check in found.items() if check["verdict"] == "follows"][:1] == [
        "negation"
    ]
    assert found["negation"]["favoured_label"] == C
    assert found["negation"]["difference"]["value"] == pytest.approx(1)
    assert found["antonym"]["verdict"] == "too few pairs"


def test_a_hard_gold_label_does_not_pass_for_a_cue():
    """The cue is mostly on neutral pairs, which the model gets wrong with or without it."""
    training = [("a", "cue", C)] * 20 + [("a", "plain", E), ("a", "plain", N)] * 20
    rows = [("a", "cue", N)] * 180 + [("a", "plain", N)] * 20
    rows += [("a", "cue", E)] * 20 + [("a", "plain", E)] * 180
    rows = [(f"p{n}", f"{kind} {n}", label) for n, (_, kind, label) in enumerate(rows * 2)]
    labels = [C if label == N else E for *_, label in rows]
    own = {"own": lambda premise, hypothesis: "cue" in hypothesis}
    check = checks(labels, rows, trained_on=training, cues=own)["own"]
    assert (check["rate_with_cue"]["value"], check["rate_without_cue"]["value"]) == (0.9, 0.1)
    assert (check["difference"]["value"], check["verdict"]) == (0, "no sign")
    assert check["matched_rate_with_cue"] == check["matched_rate_without_cue"] == 0.5


def test_an_own_cue_can_be_booleans_for_each_corpus():
    training, rows = [("a", "b", C), ("a", "c", E)], [("p", "d", E), ("q", "e", E), ("r", "f", E)]
    check = checks([C, E, E], rows, trained_on=training, cues={"own": ([1, 0], [1, 0, 0])})["own"]
    assert 10 ** check["log10_pvalue"] == pytest.approx(1 / 3)


def test_on_comparisons_high_overlap_has_no_contrast(example):
    result = probe.evaluate(probe.load_predictions([E] * 2004), trained_on=example, top="50%")
    overlap = result.to_dict()["models"][0]["cues"][0]
    assert (overlap["verdict"], overlap["log10_pvalue"]) == ("no contrast", None)
    assert overlap["predicted_with_cue"] == {E: 2004, N: 0, C: 0}
    assert "there is no contrast to test" in str(result)


def test_real_predictions(data, snli_40k):
    file = data / "corpora" / "snli_dev_with_predictions.jsonl"
    corpus = bias_audit.read_corpus(file, label_names=[E, N, C])
    negation = checks(file, corpus, trained_on=snli_40k)["negation"]
    rates = [round(negation[f"rate_{side}_cue"]["value"], 3) for side in ("with", "without")]
    assert (rates, negation["verdict"]) == ([0.25, 0.068], "follows")


@pytest.mark.simulation
def test_errors_that_depend_only_on_the_gold_label_are_seldom_flagged(snli_40k, snli_dev):
    cues = find_cues(shortcuts_of(snli_40k, Options()), snli_dev, NLI)
    confusion, gold = [(85, 10, 5), (15, 60, 25), (5, 15, 80)], snli_dev.label_ids.astype(int)
    flagged = 0
    for seed in range(100):
        chooser, predicted = random.Random(seed), gold.copy()
        for label, weights in enumerate(confusion):
            predicted[gold == label] = chooser.choices(
                range(len(LABELS)), weights, k=(gold == label).sum()
            )
        flagged += any(check.verdict == "follows" for check in check_cues(cues, predicted, NLI))
    assert flagged <= 8


def test_the_data_table_has_the_cues_too(example):
    frame = probe.evaluate(
        probe.load_predictions(example.labels), example, trained_on=example
    ).to_frame()
    assert frame.set_index("cue").loc["negation", "favoured_label"] == C


def test_an_own_cue_may_be_a_number_or_have_a_built_in_name():
    rows = [("a", f"h{i}", C if i >= 180 or i % 2 else E) for i in range(200)]
    values = np.arange(1, 201)
    probed = [("a", f"h{i}", E) for i in range(200)]
    cues = {"negation": (values, values)}
    found = checks(np.where(values > 180, C, E), probed, trained_on=rows, cues=cues)
    assert found["negation"]["verdict"] == "no contrast"
    assert found["own_negation >= 181"]["pairs_with_cue"] == 20
    assert found["own_negation >= 181"]["verdict"] == "follows"


def test_a_wide_interval_is_not_called_no_sign():
    training = [("a", "cue", C)] * 20 + [("a", "plain", E), ("a", "plain", N)] * 20
    rows = [(f"p{n}", f"{'cue' if n < 40 else 'plain'} {n}", E) for n in range(80)]
    own = {"own": lambda premise, hypothesis: "cue" in hypothesis}
    check = checks([C, E] * 40, rows, trained_on=training, cues=own)["own"]
    assert (check["difference"]["value"], check["verdict"]) == (0, "too few pairs")


def test_accuracy_where_the_hypothesis_alone_points_right_and_wrong():
    def pairs(name, times, word_of):
        return [
            (f"{name} {n}", f"{word_of[label]} {name}{n}", label)
            for n, label in enumerate(LABELS * times)
        ]

    usual, shifted = dict(zip(LABELS, "xyz", strict=True)), dict(zip(LABELS, "yzx", strict=True))
    rows = pairs("easy", 30, usual) + pairs("hard", 20, shifted)
    labels = [LABELS["xyz".index(hypothesis[0])] for _, hypothesis, _ in rows]
    result = probe.evaluate(probe.load_predictions(labels), rows, trained_on=pairs("t", 100, usual))
    (model,) = result.to_dict()["models"]
    (alone,) = (each for each in model["shortcuts"] if each["name"] == "baseline")
    found = [
        (alone[s]["pairs"], alone[s]["accuracy"]["value"]) for s in ("points_right", "misleads")
    ]
    assert found == [(90, 1), (60, 0)]
    assert alone["excess"]["value"] == pytest.approx(1)
    assert "hypothesis alone (100 points)" in " ".join(str(result).split())


def test_a_pair_that_was_trained_on_gets_a_held_out_guess(example):
    baseline = shortcuts_of(example, Options())["baseline"]
    again = bias_audit.read_corpus(example.to_frame()[::-1])
    assert (baseline.predictions_for(again)[::-1] == baseline.held_out.argmax(axis=1)).all()


def test_a_cue_on_two_much_repeated_hypotheses_is_not_followed():
    """The model errs on a third of the hypotheses, among them both that have the cue."""
    training = [("a", "cue", C)] * 20 + [("a", "plain", E), ("a", "plain", N)] * 20
    rows = [(f"p{n}", f"{'cue' if n < 40 else 'plain'} {n // 20}", E) for n in range(600)]
    own = {"own": lambda premise, hypothesis: "cue" in hypothesis}
    check = checks([C] * 200 + [E] * 400, rows, trained_on=training, cues=own)["own"]
    assert check["verdict"] == "too few pairs"
