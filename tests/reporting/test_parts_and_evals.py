import json
import random

import made_up
import pytest
from helpers import EXAMPLE, LABELS, C, E, jsonl, records, write

import bias_audit


def biased(seed, size):
    return [(p, h, LABELS[2 - int(x[-1])]) for p, h, x in made_up.corpus(seed, size, planted=True)]


@pytest.mark.simulation
def test_just_the_writers_who_plant_a_phrase_stand_out():
    rows = [row | {"writer": f"w{i % 30}"} for i, row in enumerate(records(biased(0, 9000)))]
    for row in rows:
        if row["writer"] in ("w3", "w17") and row["label"] == E:
            row["hypothesis"] = f"Most likely {row['hypothesis']}"
    result = bias_audit.report(rows, by="writer", only="baseline,ngrams,negation")
    comparison = result.to_dict()["part_comparison"]
    assert len(comparison) == 90
    assert {row["part"] for row in comparison if row["stands_out"]} == {"w3", "w17"}
    assert [row["stands_out"] for row in comparison[:5]] == [True] * 4 + [False]
    assert str(result.details).count("] *") == 4
    phrases = {
        part["part"]: [(each["ngram"], each["label"]) for each in part["phrases"]]
        for part in result.to_dict()["part_verdicts"]
        if part["phrases"]
    }
    assert phrases == {"w3": [("most likely", E)], "w17": [("most likely", E)]}


@pytest.fixture(scope="module")
def writers():
    """All say "not" in most contradictions. One has a pet phrase, one a harmless habit, one uses
    "not" the other way round, and one labels at random.
    """
    chooser, rows = random.Random(0), []
    for number, (p, h, x) in enumerate(made_up.corpus(0, 3600, labels=2)):
        writer, label = f"w{number % 12}", (C, E)[int(x[-1])]
        if chooser.random() < 0.7 and (label == C) != (writer == "w4"):
            h = f"not {h}"
        if chooser.random() < 0.3 and (writer == "w2" or (writer, label) == ("w1", E)):
            h = f"{'for some reason' if writer == 'w1' else 'you know'} {h}"
        label = chooser.choice([C, E]) if writer == "w3" else label
        rows.append({"premise": p, "hypothesis": h, "label": label, "writer": writer})
    result = bias_audit.report(rows, by="writer", only="ngrams,negation")
    parts = {part["part"]: part for part in result.to_dict()["part_verdicts"]}
    return rows, parts, " ".join(str(result).split())


def test_a_pet_phrase_is_named_whole_but_not_a_harmless_habit_or_a_common_cue(writers):
    rows, parts, text = writers
    (phrase,) = (each for part in parts.values() for each in part["phrases"])
    uses = sum("for some reason" in row["hypothesis"] for row in rows)
    assert phrase in parts["w1"]["phrases"]
    assert (phrase["ngram"], phrase["label"]) == ("for some reason", E)
    assert (phrase["pairs"], phrase["with_label"], phrase["pairs_elsewhere"]) == (uses, uses, 0)
    assert "'for some reason'" in text


def test_random_labels_are_doubted_and_a_reversed_cue_is_not_taken_for_them(writers):
    _, parts, text = writers
    assert [name for name, part in parts.items() if part["doubtful_labels"]] == ["w3"]
    assert [name for name, part in parts.items() if part["verdict"] != "shortcuts"] == ["w3", "w4"]
    assert parts["w3"]["verdict"] == parts["w4"]["verdict"] == "undecided"
    assert "negation" in parts["w4"]["missed"]
    assert "Undecided parts: w3, w4. Unlike the rest: w4 (" in text
    assert "Check the labels of w3," in text


def test_a_small_part_has_the_verdict_of_the_gains_beside_it():
    """By itself, it has too few pairs to learn a give-away from."""
    rows = [row | {"part": i < 24} for i, row in enumerate(records(negating(C, 200, "a")))]
    for number, row in enumerate(rows):
        row["hypothesis"] = f"h{number} {row['label']}{number // 2 % 6}"
    figures = bias_audit.report(rows, by="part", only="ngrams").to_dict()
    assert figures["parts"][0]["summary"]["verdict"] == "undecided"
    assert [row["gain_points"] for row in figures["part_comparison"]] == pytest.approx([50, 50])
    assert [part["verdict"] for part in figures["part_verdicts"]] == ["shortcuts"] * 2


@pytest.mark.simulation
def test_a_small_round_does_not_look_better_than_a_large_one():
    differences, alarms = [], 0
    for seed in range(10):
        rows = [row | {"round": i // 3000} for i, row in enumerate(records(biased(seed, 3300)))]
        found = bias_audit.report(rows, by="round", only="ngrams").to_dict()["part_comparison"]
        gains = {row["part"]: row["gain_points"] for row in found}
        differences.append(gains["0"] - gains["1"])
        alarms += found[0]["stands_out"]
    assert abs(sum(differences) / 10) < 2
    assert alarms <= 1


def test_a_part_that_lacks_a_label_is_not_compared():
    rows = [
        row | {"kind": row["label"] == C and i % 2} for i, row in enumerate(records(biased(0, 600)))
    ]
    result = bias_audit.report(rows, by="kind", only="negation")
    assert not any(row["log10_pvalue_holm"] for row in result.to_dict()["part_comparison"])
    assert "Not compared: 3 parts" in str(result)


def test_a_column_called_file_does_not_hide_the_files_unseen():
    rows = [row | {"file": "mine"} for row in records(biased(0, 30))]
    assert "column called 'file'" in bias_audit.report(rows, by="file", only="length").warnings[0]


def negating(label, size, prefix):
    return [
        (f"the {prefix} p{i}", f"{'not ' * (x == label)}h{i}", x)
        for i, x in enumerate([E, C] * size)
    ]


def test_rules_are_learnt_on_one_corpus_and_scored_on_the_others(cli, tmp_path):
    for name, label in {"train": C, "same": C, "reversed": E, "without": None}.items():
        write(tmp_path / name, jsonl(records(negating(label, 200, name))))
    line = "report train --eval same --eval reversed --eval without --format json"
    result = json.loads(cli(*line.split()).stdout)
    assert [each["name"] for each in result["evals"]] == ["same", "reversed", "without"]
    for name in ("negation", "baseline", "ngrams", "length"):
        rows = [next(r for r in e["shortcuts"] if r["name"] == name) for e in result["evals"]]
        assert [row["gain_points"] for row in rows] == pytest.approx([50, -50, 0], abs=1)
        assert [row["verdict"] for row in rows[:2]] == ["present", "undecided"]
        assert not rows[2]["present"]
    assert (
        result["summary"] == json.loads(cli("report", "train", "--format=json").stdout)["summary"]
    )


def test_a_rule_that_loses_on_the_other_corpus_is_not_called_absent():
    result = bias_audit.report(negating(C, 200, "a"), eval=negating(E, 200, "b"), only="negation")
    (scored,) = result.to_dict()["evals"]
    assert (scored["verdict"], scored["pairs_to_decide"]) == ("undecided", None)
    assert "points the other way: negation." in " ".join(str(result.details).split())


@pytest.mark.simulation
def test_what_shuffled_labels_teach_is_not_present_however_much_it_gains():
    """On the scored pairs, any rule that minds "not" gains or loses up to 50 points."""
    scored = bias_audit.read_corpus(negating(C, 500, "scored"))
    *sentences, labels = zip(*negating(C, 150, "training"), strict=True)
    runs = []
    for seed in range(20):
        shuffled = list(zip(*sentences, random.Random(seed).sample(labels, 300), strict=True))
        result = bias_audit.report(shuffled, eval=scored, only="baseline,negation,length")
        runs.append(result.to_dict()["evals"][0]["shortcuts"])
    rows = [row for run in runs for row in run]
    assert max(row["gain_points"] for row in rows) > 20
    assert sum(any(row["present"] for row in run) for run in runs) <= 1
    assert sum(row["gain_points_low"] <= 0 <= row["gain_points_high"] for row in rows) >= 54


def test_a_small_training_corpus_keeps_a_real_shortcut_and_rules_none_out():
    result = bias_audit.report(biased(0, 400), eval=biased(1, 4000), only="negation,antonyms")
    negation, antonyms = result.to_dict()["evals"][0]["shortcuts"]
    assert negation["present"]
    assert negation["gain_points_low"] < made_up.planted_gain(3) < negation["gain_points_high"]
    assert (antonyms["verdict"], antonyms["pairs_to_decide"]) == ("undecided", None)


def test_an_own_cue_is_scored_on_the_others_too():
    cues = {"long": lambda premise, hypothesis: len(hypothesis.split())}
    result = bias_audit.report(
        negating(C, 50, "a"), eval=negating(C, 20, "b"), only="long", cues=cues
    )
    assert result.to_dict()["evals"][0]["shortcuts"][0]["gain_points"] == pytest.approx(50)
    assert "Scored on rows" in result.render("html")
    with pytest.raises(ValueError, match="Give it as a function"):
        bias_audit.report(negating(C, 1, "a"), eval=negating(C, 1, "b"), cues={"own": [0, 1]})


def test_evaluated_corpora_of_one_name_each_get_a_column():
    frame = bias_audit.read_corpus(EXAMPLE).to_frame()
    result = bias_audit.report(frame[::3], eval=[frame[1::3], frame[2::3]], only="length")
    text = str(result.details)
    header = text.partition("Gain on each corpus, points\n")[2].splitlines()[0]
    assert header.split()[2:] == ["DataFrame", "DataFrame", "(1)", "DataFrame", "(2)"]
    assert "Scored on DataFrame (2)" in text
