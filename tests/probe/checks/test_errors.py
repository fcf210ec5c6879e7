import random
import re

import numpy as np
import pytest
from helpers import LABELS, C, E, N

import bias_audit
from bias_audit import probe
from bias_audit.analyzers.selection import shortcuts_of
from bias_audit.analyzers.shortcut import Options


def checks(labels, corpus, **options):
    result = probe.evaluate(probe.load_predictions(labels), corpus, **options).to_dict()
    return {check["name"]: check for check in result["models"][0]["cues"]}


def test_a_model_that_only_follows_negation_is_flagged_for_it(example):
    labels = np.where(bias_audit.negation(example).pairs["negation"], C, N)
    found = checks(labels, example, trained_on=example)
    assert [name for name, check in found.items() if check["verdict"] == "present"][:1] == [
        "negation"
    ]
    assert found["negation"]["favoured_label"] == C
    assert found["negation"]["difference"]["value"] == pytest.approx(1)
    assert found["antonym"]["verdict"] == "undecided"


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
    assert (check["difference"]["value"], check["verdict"]) == (0, "absent")
    assert check["matched_rate_with_cue"] == check["matched_rate_without_cue"] == 0.5


def test_an_own_cue_can_be_booleans_for_each_corpus():
    training, rows = [("a", "b", C), ("a", "c", E)], [("p", "d", E), ("q", "e", E), ("r", "f", E)]
    check = checks([C, E, E], rows, trained_on=training, cues={"own": ([1, 0], [1, 0, 0])})["own"]
    assert 10 ** check["log10_pvalue"] == pytest.approx(1 / 3)


def test_on_comparisons_high_overlap_has_no_contrast(example):
    result = probe.evaluate(probe.load_predictions([E] * 2004), trained_on=example, top="50%")
    overlap = result.to_dict()["models"][0]["cues"][0]
    assert (overlap["verdict"], overlap["log10_pvalue"]) == ("not_checked", None)
    assert overlap["predicted_with_cue"] == {E: 2004, N: 0, C: 0}
    assert "there is no contrast to test" in str(result.details)


def test_real_predictions(data, snli_40k):
    file = data / "corpora" / "snli_dev_with_predictions.jsonl"
    corpus = bias_audit.read_corpus(file, label_names=[E, N, C])
    negation = checks(file, corpus, trained_on=snli_40k)["negation"]
    rates = [round(negation[f"rate_{side}_cue"]["value"], 3) for side in ("with", "without")]
    assert (rates, negation["verdict"]) == ([0.25, 0.068], "present")


@pytest.mark.simulation
def test_errors_that_depend_only_on_the_gold_label_are_seldom_flagged(snli_40k, snli_dev):
    confusion, gold = [(85, 10, 5), (15, 60, 25), (5, 15, 80)], snli_dev.label_ids[:2500]
    runs = [
        probe.load_predictions([chooser.choices(LABELS, confusion[label])[0] for label in gold])
        for chooser in map(random.Random, range(40))
    ]
    result = probe.evaluate(
        runs, snli_dev.take(np.arange(2500)), trained_on=snli_40k, reference=runs[0].name
    )
    found = [model["reliance"] + model["cues"] for model in result.to_dict()["models"]]
    assert sum(any(each["verdict"] == "present" for each in own) for own in found) <= 4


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
    assert found["negation"]["verdict"] == "not_checked"
    assert found["own_negation >= 181"]["pairs_with_cue"] == 20
    assert found["own_negation >= 181"]["verdict"] == "present"


def test_a_wide_interval_is_not_called_absent():
    training = [("a", "cue", C)] * 20 + [("a", "plain", E), ("a", "plain", N)] * 20
    rows = [(f"p{n}", f"{'cue' if n < 40 else 'plain'} {n}", E) for n in range(80)]
    own = {"own": lambda premise, hypothesis: "cue" in hypothesis}
    check = checks([C, E] * 40, rows, trained_on=training, cues=own)["own"]
    assert (check["difference"]["value"], check["verdict"]) == (0, "undecided")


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
    assert check["verdict"] == "undecided"


def test_a_shortcut_and_its_only_cue_are_one_finding(example):
    labels = np.where(bias_audit.negation(example).pairs["negation"], C, example.labels)
    result = probe.evaluate(probe.load_predictions(labels), example, trained_on=example)
    (model,) = result.to_dict()["models"]
    cue, habit = (
        next(each for each in model[key] if each["name"] == "negation")
        for key in ("cues", "reliance")
    )
    assert (cue["verdict"], habit["verdict"]) == ("present", "present")
    assert cue["log10_pvalue_holm"] == habit["log10_pvalue_holm"]


def test_a_followed_cue_is_named_though_its_shortcut_as_a_whole_shows_nothing():
    def rows(name, words, labels, times):
        return [
            (f"{name} {word} {n}", f"{word} {name}{word}{n}", label)
            for word, label in zip(words, labels, strict=True)
            for n in range(times)
        ]

    training = rows("t", "xyz", LABELS, 60)
    probed = rows("a", "xy", [C, C], 400) + rows("b", "z", [E], 8) + rows("c", "www", LABELS, 400)
    probed = [(f"{p} {n}", f"{h} {n}", label) for n, (p, h, label) in enumerate(probed)]
    # It errs on a fifth of the plain pairs, on none with x or y, and on all eight with z.
    wrong = {E: C, N: E, C: N}
    labels = [
        wrong[label] if h[0] == "z" or (h[0] == "w" and n % 5 == 0) else label
        for n, (_, h, label) in enumerate(probed)
    ]
    result = probe.evaluate(probe.load_predictions(labels), probed, trained_on=training)
    verdicts = {e["name"]: e["verdict"] for e in result.to_dict()["models"][0]["reliance"]}
    assert (verdicts["ngrams"], verdicts["ngrams: 'z'"]) == ("undecided", "present")
    assert "the cue 'z' (80 points, on only 8 pairs)" in " ".join(str(result).split())
    assert "errors, 8 pairs" in str(result)


def test_a_rules_prediction_goes_by_the_title_of_its_shortcut():
    said = {E: "yes", N: "perhaps", C: "he says no"}
    rows = [(f"p{n}", f"{said[y]} w{n}", y) for n, y in enumerate(LABELS * 60)]
    answers = probe.load_predictions(LABELS * 60)
    summary = probe.evaluate(answers, rows, trained_on=rows)._view._summary
    titles = {
        each.name: summary.habit(each).title for each in summary.profiles.findings[answers.name]
    }
    assert titles["changes: changes says neutral"] == "words added and dropped pointing to neutral"
    assert (
        titles["baseline: hypothesis alone says neutral"] == "hypothesis alone pointing to neutral"
    )
    of_ngrams = {title for name, title in titles.items() if name.startswith("ngrams: ")}
    assert any(re.fullmatch("the cue '.*says.*'|the cue 'he'", title) for title in of_ngrams)


def test_what_thousands_of_pairs_show_comes_before_what_eight_do(data, snli_40k):
    file = data / "challenge" / "snli_dev_ten_berts.jsonl.gz"
    bert = probe.load_predictions(file, prediction_column="bert_seed1")
    habits = probe.evaluate(bert, file, trained_on=snli_40k).to_dict()["models"][0]["reliance"]
    present = [each for each in habits if each["verdict"] == "present"]
    assert present[0]["pairs"] > 3000
    assert (present[-1]["name"], present[-1]["pairs"]) == ("containment", 8)
    lows = [each["size"]["low"] for each in present[:-1]]
    assert lows == sorted(lows, reverse=True)
