import re

import pandas as pd
import pytest
from helpers import C, E, N, jsonl, records, write

import bias_audit
from bias_audit import BiasAuditError

# The label follows the number of x's, which is never 0: as a boolean it would tell nothing.
COUNTED = [(f"p{i}", f"h{i}" + " x" * (1 + i % 4), C if i % 4 > 1 else E) for i in range(400)]


def count_x(premise, hypothesis):
    return hypothesis.count("x")


def shortcuts(result):
    return {row["name"]: row for row in result.to_dict()["summary"]["shortcuts"]}


def test_a_numeric_cue_is_binned():
    result = bias_audit.cue_table(COUNTED, count_x).to_dict()
    assert [(row["min"], row["labels"]) for row in result["bins"]] == [
        (1, {E: 100, C: 0}),
        (2, {E: 100, C: 0}),
        (3, {E: 0, C: 100}),
        (4, {E: 0, C: 100}),
    ]
    assert result["test"]["log10_pvalue"] < -80
    assert (result["cue_from"], result["subsets"][0]["with_cue"]) == (3, {E: 0, C: 200})


def test_a_few_low_values_under_a_common_one_have_a_bin():
    values = [100] * 380 + list(range(20))
    bins = bias_audit.cue_table(COUNTED, values).to_dict()["bins"]
    assert [row["pairs"] for row in bins] == [20, 380]


def test_a_match_counts_by_its_truth():
    table = bias_audit.cue_table(COUNTED, lambda p, h: re.search("x x x", h)).to_dict()
    assert table["subsets"][0]["with_cue"] == {E: 0, C: 200}


def test_own_cues_are_ranked_beside_the_built_in_ones_and_in_each_part():
    rows = [row | {"half": i // 200} for i, row in enumerate(records(COUNTED))]
    cues = {"x": count_x, "negation": [label == C for *_, label in COUNTED]}
    result = bias_audit.report(rows, only="negation", cues=cues, by="half")
    for each in (result, *result.parts.values()):
        found = {name: row["present"] for name, row in shortcuts(each).items()}
        assert found == {"x": True, "own_negation": True, "negation": False}
    assert shortcuts(result)["x"]["gain_points"] == pytest.approx(50)
    assert result.pairs[["negation", "own_negation", "x"]].sum().tolist() == [0, 200, 1000]
    assert "Your cue &#x27;x&#x27;" in result.render("html")


@pytest.mark.parametrize("name", ["antonym", "hard", "duplicate", "row", "probe", "label"])
def test_a_cue_named_like_a_column_takes_none_away(name):
    plain = bias_audit.report(COUNTED[:40]).pairs
    pairs = bias_audit.report(COUNTED[:40], cues={name: count_x}).pairs
    assert pairs[plain.columns].equals(plain)
    assert pairs.drop(columns=plain.columns).sum().tolist() == [100]


def test_a_series_goes_by_its_index():
    frame = pd.DataFrame(records(COUNTED))
    table = bias_audit.cue_table(frame.sample(frac=1, random_state=0), frame["label"] == C)
    assert table.to_dict()["subsets"][0]["with_cue"] == {E: 0, C: 200}


def test_the_report_takes_word_lists(cli, tmp_path):
    rows = [
        (f"heiß {i}", f"{'nicht kalt' if i % 2 else 'gut'} {i}", C if i % 2 else E)
        for i in range(200)
    ]
    write(tmp_path / "corpus", jsonl(records(rows)))
    write(tmp_path / "opposites", "heiß,kalt\n")
    line = "report corpus --only antonyms,negation --ngram nicht --word-pairs opposites"
    text = cli(*line.split()).stdout
    assert "2 are present" in text
    assert re.search(r"word_pairs:custom-\w+\s+ngrams:custom-", text)
    with pytest.raises(BiasAuditError, match="ngram= is for negation, which only= leaves out"):
        bias_audit.report(rows, only="length", ngram="nicht")


@pytest.mark.parametrize(
    ("audit", "options"),
    [("antonyms", {"word_pairs": [("up", "down")]}), ("negation", {"ngram": ["nicht", "kein"]})],
)
def test_a_list_of_which_nothing_matches_gets_a_warning(audit, options):
    assert "No pair" in getattr(bias_audit, audit)(COUNTED, **options).warnings[0]


def test_top_may_be_an_iterator():
    result = bias_audit.report(COUNTED, only="overlap,negation", top=iter([7]), by="file").to_dict()
    for each in (result, *result["parts"]):
        assert [one["subsets"][1]["top"] for one in each["results"].values()] == [7, 7]


def test_an_error_names_the_keyword_in_python_and_the_flag_in_a_command(cli):
    with pytest.raises(ValueError, match=r"^min_count= must be 1 or more"):
        bias_audit.ngrams(COUNTED, min_count=0)
    assert "Error: --min-count must be" in cli("ngrams", "--min-count", 0, status=2).stderr


def test_a_series_with_a_value_for_each_pair_goes_by_its_index():
    frame = pd.DataFrame(records([("p", "h", "-"), *COUNTED]))
    cue = (frame["label"] == C)[1:].sort_values()
    assert shortcuts(bias_audit.report(frame, cues={"mine": cue}))["mine"]["gain_points"] == 50


def test_a_shuffled_series_for_a_corpus_without_an_index_is_refused():
    cue = pd.Series([label == C for *_, label in COUNTED]).sort_values()
    with pytest.raises(bias_audit.BiasAuditError, match=r"pass list\(cue\)"):
        bias_audit.cue_table(COUNTED, cue)
    assert bias_audit.cue_table(COUNTED, list(cue)).pairs["cue"].tolist() == list(cue)


def test_a_measure_that_is_missing_is_not_taken_for_0():
    rows = [("p", "a", C), ("p", "b", C)]
    with pytest.raises(bias_audit.BiasAuditError, match="a finite number"):
        bias_audit.cue_table(rows, lambda premise, hypothesis: {"a": 0.7}.get(hypothesis))


def test_a_number_that_is_mostly_0_has_bins_for_its_other_values():
    rows = [(f"p{i}", f"h{i}", C if i % 2 else E) for i in range(4000)]
    cue = [1 + i % 2 + i / 1e5 if i < 320 else 0 for i in range(4000)]
    gain = shortcuts(bias_audit.report(rows, only="length", cues={"mine": cue}))["mine"]
    assert gain["gain_points"] == pytest.approx(50 * 320 / 4000, abs=0.5)


def test_a_numbers_frame_has_the_columns_of_a_yes_or_no_cue():
    of_number = bias_audit.cue_table(COUNTED, count_x).to_frame()
    of_flag = bias_audit.cue_table(COUNTED, lambda p, h: count_x(p, h) >= 3).to_frame()
    assert of_number.drop(columns="cue_from").equals(of_flag)


@pytest.mark.parametrize(
    "cue", [lambda premise, hypothesis: "?" in hypothesis, [True, False], [True, True, False]]
)
def test_an_own_cue_is_a_function_or_a_flag_for_each_pair_or_row(cue):
    triples = [("a", "b?", N), ("a", "c?", "-"), ("a", "d", E)]
    assert bias_audit.cue_table(triples, cue).to_dict()["subsets"][0]["with_cue"] == {E: 0, N: 1}


@pytest.mark.parametrize(
    "cue", [[True], [0.3, None], ["yes", "no"], lambda *pair: float("nan"), lambda *pair: "long"]
)
def test_an_own_cue_of_another_shape_is_refused(cue):
    with pytest.raises(BiasAuditError, match="for each pair"):
        bias_audit.cue_table([("a", "b", N), ("a", "d", E)], cue)
