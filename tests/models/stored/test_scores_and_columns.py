"""Scores and columns that could pass for a model's predictions when they are not."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from helpers import C, E, N

from bias_audit import BiasAuditError, probe

CORPUS = [("a", "b", E), ("a", "c", N), ("a", "d", C)]
RANKED = [[E, N, C], [N, C, E], [C, E, N]]
SCORES = [0.7, 0.2, 0.1]


def result(predictions, **options):
    return probe.evaluate(probe.load_predictions(predictions, **options), CORPUS)


def accuracy(predictions, **options):
    return result(predictions, **options).to_frame().accuracy[0]


def test_a_zero_shot_pipelines_scores_go_with_the_labels_beside_them():
    rows = [{"sequence": "x", "labels": labels, "scores": SCORES} for labels in RANKED]
    assert accuracy(rows) == 1
    assert accuracy(rows, model_label_names=[E, N, C]) == 1


def test_a_pipelines_list_of_labels_with_scores():
    rows = [
        [{"label": label, "score": score} for label, score in zip(labels, SCORES, strict=True)]
        for labels in RANKED
    ]
    assert accuracy([row[::-1] for row in rows]) == 1


def test_tied_scores_are_no_answer():
    scores = [[0.4, 0.4, 0.2], [0.1, 0.8, 0.1], [0, 0, 0]]
    listed = [
        [{"label": x, "score": s} for x, s in zip([E, N, C], row, strict=True)] for row in scores
    ]
    own = SimpleNamespace(label_names=[E, N, C], predict=lambda *_: scores)
    frame = pd.DataFrame(scores, columns=[E, N, C])
    for model in (probe.load_predictions(frame), probe.load_predictions(listed), own):
        (found,) = probe.evaluate(model, CORPUS).to_dict()["models"]
        assert found["accuracy"] == 1 / 3
        assert found["unanswered_replies"] == [{"reply": "(tied scores)", "pairs": 2}]


def test_a_tie_between_outputs_that_mean_the_same_is_an_answer():
    scores = probe.load_predictions([[0.2, 0.4, 0.4], [0.4, 0.4, 0.2]], model_label_names=[E, N, C])
    corpus = [("a", "b", "not_entailment"), ("a", "c", E)]
    (found,) = probe.evaluate(scores, corpus).to_dict()["models"]
    assert (found["accuracy"], found["unanswered"]) == (1 / 2, 1)


@pytest.mark.parametrize(
    ("predictions", "kind"), [(np.zeros((3, 3)), "tied scores"), ([None] * 3, "empty")]
)
def test_a_file_with_no_answer_at_all_says_so(predictions, kind):
    with pytest.raises(BiasAuditError, match=rf"no answer for any pair: {kind} \(3\)"):
        result(predictions)


def test_a_stray_not_entailment_does_not_make_the_scoring_two_way():
    (found,) = result([N, C, "not_entailment"]).to_dict()["models"]
    assert (found["accuracy"], found["unanswered"]) == (0, 1)
    assert accuracy(["not_entailment", C, "not_entailment"]) == 2 / 3


def test_whether_an_answer_was_right_is_no_prediction():
    corpus = [("a", "b", "paraphrase"), ("a", "c", "not_paraphrase")]
    rows = [{"ground_truth": 1, "correct": 1}, {"ground_truth": 0, "correct": 1}]
    with pytest.raises(BiasAuditError, match="cannot tell which column"):
        probe.evaluate(probe.load_predictions(rows), corpus)


def test_integers_side_by_side_are_scores_only_as_votes():
    three_runs = np.array([[0, 0, 0], [1, 1, 0], [2, 2, 2]])
    with pytest.raises(BiasAuditError, match="3 whole numbers for each pair"):
        accuracy(three_runs, model_label_names=[E, N, C])
    assert accuracy([[4, 1, 0], [2, 3, 0], [0, 0, 5]], model_label_names=[E, N, C]) == 1


def test_scores_under_an_unknown_heading_are_not_left_out():
    scores = pd.DataFrame(np.eye(3) * 0.7 + 0.1, columns=["p_entail", "p_neu", "p_contradiction"])
    with pytest.raises(BiasAuditError, match="cannot tell which column"):
        accuracy(scores)
    assert accuracy(scores, prediction_column="p_*", model_label_names="neu=neutral") == 1
    assert accuracy(scores.set_axis([E, N, C], axis=1).assign(loss=1.5)) == 1


def test_anlis_model_label_does_not_outrank_a_reply():
    with pytest.raises(BiasAuditError, match="cannot tell which column"):
        accuracy({"model_label": ["n", "c", "e"], "response": [E, N, C]})


def test_an_output_column_may_hold_the_right_answers():
    assert accuracy({"output": [E, N, C], "predict": [E, E, E]}) == 1 / 3
    assert "column output was read as" in " ".join(str(result({"output": [E, N, N]})).split())
