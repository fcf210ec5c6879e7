"""The probe on tasks other than NLI, and on models and corpora of different tasks."""

import numpy as np
import pytest
from helpers import LABELS, C, E, N

from bias_audit import BiasAuditError, probe, read_corpus
from bias_audit.models.labels import output_labels
from bias_audit.models.protocol import Classifier

FACTS = [("e", "c1", "SUPPORTS"), ("e", "c2", "REFUTES"), ("e", "c3", "NOT ENOUGH INFO")]
PARAPHRASES = [("x met y", "y met x", "paraphrase"), ("x met y", "met x y", "not_paraphrase")]


class Fixed(Classifier):
    name = "fixed"

    def __init__(self, label_names, outputs):
        self.label_names, self.outputs = tuple(label_names), outputs

    def score(self, pairs):
        return self.as_predictions(np.eye(len(self.label_names))[self.outputs])


def prose(result):
    return " ".join(str(result).split())


@pytest.mark.parametrize("model", [Fixed([C, E, N], [1, 0, 2]), probe.load_predictions([E, C, N])])
def test_an_nli_model_on_fact_verification_says_how_labels_were_matched(model):
    result = probe.evaluate(model, FACTS)
    (found,) = result.to_dict()["models"]
    assert found["accuracy"] == 1
    assert found["labels_matched"] == {E: "supports", C: "refutes", N: "not_enough_info"}
    assert "contradiction counts as refutes" in prose(result)
    assert "true supports and true refutes get different" in prose(result.details)


def test_a_two_way_nli_model_makes_fact_verification_two_way():
    result = probe.evaluate(Fixed([E, "not_entailment"], [0, 1, 1]), FACTS)
    assert result.pairs["predicted_label"].tolist() == ["supports", *["not_supports"] * 2]
    assert result.pairs["correct"].all()


def test_cues_of_an_nli_corpus_favour_labels_of_fact_verification(example):
    result = probe.evaluate(probe.load_predictions([E, C, N]), FACTS, trained_on=example)
    cues = {cue["name"]: cue for cue in result.to_dict()["models"][0]["cues"]}
    assert cues["negation"]["favoured_label"] == "refutes"
    assert result.to_dict()["trained_on_labels_matched"][C] == "refutes"


def test_labels_that_cannot_be_matched_are_an_error(example):
    with pytest.raises(BiasAuditError, match=r"model_label_names='entailment=\?,neutral=\?"):
        probe.evaluate(Fixed(LABELS, [0, 1]), PARAPHRASES)
    with pytest.raises(BiasAuditError, match="no prediction names one of the corpus's labels"):
        probe.evaluate(probe.load_predictions([E, C]), PARAPHRASES)
    with pytest.raises(BiasAuditError, match=r"example\.jsonl has the labels"):
        probe.evaluate(Fixed(["paraphrase"], [0, 0]), PARAPHRASES, trained_on=example)


def test_paraphrases_have_twins_and_none_of_nlis_words():
    result = probe.evaluate(probe.load_predictions(["paraphrase"] * 2), PARAPHRASES)
    (group,) = result.to_dict()["models"][0]["groups"]
    assert (group["twins"]["count"], group["word_order"]) == (1, "blind")
    assert "entail" not in str(result)


def test_identical_pairs_with_conflicting_labels_are_not_twins():
    corpus = [("a b", "b a", E), ("a b", "B a", C)]
    (group,) = probe.evaluate(Fixed(LABELS, [0, 0]), corpus).to_dict()["models"][0]["groups"]
    assert (group["twins"]["count"], group["word_order"]) == (0, None)


@pytest.mark.parametrize("size", [2, 5, 20])
def test_a_task_with_labels_of_its_own(size):
    labels = list("abcdefghijklmnopqrstuvw".replace("e", "").replace("n", ""))[:size]
    corpus = [("p", f"h {i}", labels[i % size]) for i in range(40 * size)]
    cue = [i % size == 0 or i // size < 10 for i in range(len(corpus))]
    predicted = [labels[0] if has else row[2] for has, row in zip(cue, corpus, strict=True)]
    model = probe.load_predictions(predicted)
    result = probe.evaluate(model, corpus, trained_on=corpus, cues={"mine": cue})
    (found,) = result.to_dict()["models"]
    assert found["accuracy"] == pytest.approx(1 - 10 * (size - 1) / len(corpus))
    assert found["groups"][0]["asymmetry"]["difference"] is None
    assert found["groups"][0]["distribution_test"]["log10_pvalue"] < -3
    assert (found["cues"][-1]["favoured_label"], found["cues"][-1]["verdict"]) == ("a", "present")
    assert "Asymmetry" not in str(result)


def test_a_model_may_know_a_label_that_the_probed_pairs_lack():
    corpus = read_corpus([("p", "h1", "agree"), ("p", "h2", "disagree")])
    result = probe.evaluate(Fixed(["Discuss", "Disagree", "Agree"], [2, 0]), corpus)
    assert result.pairs["predicted_label"].tolist() == ["agree", "Discuss"]


def test_a_users_object_may_return_scores_or_nothing():
    class Scoring:
        label_names = ("refutes", "supports")

        def predict(self, premises, hypotheses):
            return [[0.1, 0.9], [0.8, 0.2], None]

    (model,) = probe.evaluate(Scoring(), FACTS).to_dict()["models"]
    assert (model["accuracy"], model["unanswered"]) == (2 / 3, 1)
    del Scoring.label_names
    with pytest.raises(BiasAuditError, match="give the object a list of label_names"):
        probe.evaluate(Scoring(), FACTS)


@pytest.mark.parametrize(
    ("given", "own", "labels"),
    [
        ((), ["REFUTES", "SUPPORTS"], ("refutes", "supports")),
        ((), ["a", "b", "c"], ("a", "b", "c")),
        ("agree,disagree", ["LABEL_0", "LABEL_1"], ("agree", "disagree")),
        ("yes=e,no=c", ["no", "yes"], (C, E)),
    ],
)
def test_outputs_take_the_labels_of_any_task(given, own, labels):
    assert output_labels(given, own, "m") == labels


@pytest.mark.parametrize("given", [(), "e,n", "e,n,c,c", "LABEL_0=e"])
def test_unnamed_outputs_get_no_guessed_order(given):
    with pytest.raises(BiasAuditError, match=r"model_label_names='\?,\?,\?'"):
        output_labels(given, ["LABEL_0", "LABEL_1", "LABEL_2"], "m")


@pytest.mark.parametrize(
    ("gold", "accuracy", "unanswered"), [(C, 0.5, 1), ("not_entailment", 1, 0)]
)
def test_a_classifiers_tie_is_no_answer_unless_the_outputs_mean_the_same(
    gold, accuracy, unanswered
):
    model = Fixed([E, C, N], None)
    model.score = lambda pairs: model.as_predictions(np.array([[2.0, 1, 1], [0, 1, 1]]))
    (found,) = probe.evaluate(model, [("p", "a", E), ("p", "b", gold)]).to_dict()["models"]
    assert found["accuracy"] == accuracy
    assert sum(each["pairs"] for each in found["unanswered_replies"]) == unanswered
