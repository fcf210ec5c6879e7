import pytest
from helpers import C, E, N
from hypothesis import given
from hypothesis import strategies as st
from weighted_words import WeightedWords, explained_pair, importances

from bias_audit import BiasAuditError, probe
from bias_audit.probe.explaining import importances as leaving_out


def test_an_importance_is_the_fall_in_the_predicted_labels_probability():
    pair = explained_pair(
        WeightedWords(nobody=(C, 5), dog=(E, 2)), "A dog runs.", "Here nobody runs."
    )
    # The votes are 3, 1 and 6. Without "dog" they are 1, 1 and 6; without "nobody" 3, 1 and 1.
    assert (pair["label"], pair["predicted_label"], pair["correct"]) == (None, C, None)
    assert pair["probability"] == pytest.approx(0.6)
    assert importances(pair["premise"]) == pytest.approx({"A": 0, "dog": -0.15, "runs": 0})
    assert importances(pair["hypothesis"]) == pytest.approx({"Here": 0, "nobody": 0.4, "runs": 0})


def test_each_occurrence_of_a_word_is_left_out_alone():
    pair = explained_pair(WeightedWords(no=(C, 1)), "no", "no no")
    found = [word["importance"] for word in pair["premise"] + pair["hypothesis"]]
    assert found == pytest.approx([4 / 6 - 3 / 5] * 3)


def test_the_cost_is_told_before_the_model_is_asked():
    model, told = WeightedWords(), []
    pairs = [("A b c.", "D e.", E), ("F!", "?", N)]
    probe.explain(model, pairs, on_start=lambda text: told.append((text, len(model.asked))))
    assert told == [("Explaining 2 pairs takes 8 predictions.", 0)]
    assert len(model.asked) == 8


@given(st.integers(1, 700), st.floats(0, 1))
def test_a_planted_word_comes_first_in_a_premise_of_any_length(length, where):
    words, place = [f"w{n}" for n in range(length)], int(where * (length - 1))
    words[place] = "never"
    model = WeightedWords(never=(C, 7))
    found = explained_pair(model, " ".join(words), "So.")["premise"]
    assert [word["word"] for word in found] == words
    assert found[place]["span_words"] == 1
    expected = [0.8 - 1 / 3 if word == "never" else 0 for word in words]
    assert [word["importance"] for word in found] == pytest.approx(expected)
    assert len(model.asked) <= 2 + leaving_out.most_predictions(length)


def test_a_long_premise_costs_few_predictions():
    model, told = WeightedWords(never=(C, 7)), []
    premise = "word " * 4000 + "never" + " word" * 999
    pair = explained_pair(model, premise, "So.", on_start=told.append)
    assert importances(pair["premise"])["never"] == pytest.approx(0.8 - 1 / 3)
    # The pair, its hypothesis's word, 32 spans, and three rounds that cut 8 spans in 8, 8 and 3.
    assert "at most 186 predictions" in told[0]
    assert len(model.asked) <= 186


def test_words_that_were_left_out_together_share_the_fall():
    pair = explained_pair(WeightedWords(no=(C, 1)), "no " * 128, "So.")
    # Of 32 spans of four words, 8 are cut into single words.
    of_size = {1: 129 / 131 - 128 / 130, 4: (129 / 131 - 125 / 127) / 4}
    sizes = [word["span_words"] for word in pair["premise"]]
    assert (sizes.count(1), sizes.count(4)) == (32, 96)
    assert [w["importance"] for w in pair["premise"]] == pytest.approx([of_size[n] for n in sizes])


def test_results_do_not_depend_on_how_the_work_is_cut_into_blocks(monkeypatch):
    model = WeightedWords(b=(C, 3), d=(N, 1))
    pairs = [("a b c", "d", E), ("d d", "b e", N), ("a", "b d", C)]
    whole = probe.explain(model, pairs).to_dict()
    monkeypatch.setattr(leaving_out, "_CHARACTERS_AT_ONCE", 7)
    assert probe.explain(model, pairs).to_dict() == whole


def test_a_huge_sentence_is_refused_before_any_work():
    model = WeightedWords()
    with pytest.raises(BiasAuditError, match="row 1: a sentence has 200,001 characters"):
        explained_pair(model, "a " * 100_000 + "a", "b")
    assert not model.asked


def test_the_words_that_push_hardest_towards_each_label():
    model = WeightedWords(Not=(C, 3), **{"not": (C, 3)}, tall=(N, 1), once=(E, 9))
    pairs = [("p", "Not so", C), ("p", "not tall", C), ("p", "so tall", N), ("p", "once", E)]
    found = probe.explain(model, pairs).to_dict()["words"]
    assert [(w["label"], w["word"], w["side"], w["pairs"]) for w in found] == [
        (N, "tall", "hypothesis", 2),
        (C, "not", "hypothesis", 2),
    ]
    # "tall" pushes towards neutral also in the pair for which contradiction is predicted.
    for word, falls in zip(
        found, [(2 / 7 - 1 / 6, 2 / 4 - 1 / 3), (4 / 7 - 1 / 4, 4 / 6 - 1 / 3)], strict=True
    ):
        assert (word["lowest"], word["highest"]) == pytest.approx(falls)
        assert word["importance"] == pytest.approx(sum(falls) / 2)
