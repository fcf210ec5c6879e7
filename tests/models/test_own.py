"""A user's function or object, wherever a model goes, and what results call a model."""

import re
from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from helpers import LABELS, C, E, N, jsonl, records, write

import bias_audit
from bias_audit import BiasAuditError, probe
from bias_audit.models.own import as_model
from bias_audit.models.protocol import model_display_names

PAIRS = [
    ("A dog runs.", "It is not asleep.", E),
    ("A cat sits.", "It is not sitting.", C),
    ("A man sings.", "He makes a sound.", E),
    ("A girl reads.", "She reads a poem.", N),
    ("A boy swims.", "He is in water.", E),
]  # `fears_not` gets the second, third and fifth right


def fears_not(premises, hypotheses, word="not"):
    return [C if word in text else E for text in hypotheses]


def shares(premises, hypotheses):
    return [[0.1, 0.1, 0.8] if "not" in text else [0.6, 0.1, 0.3] for text in hypotheses]


shares.label_names = LABELS


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (fears_not, "fears_not"),
        (shares, "shares"),
        (partial(fears_not, word=" not "), "fears_not"),
        (lambda p, h: np.array(fears_not(p, h)), "<lambda>"),
        (lambda p, h: iter(fears_not(p, h)), "<lambda>"),
        (SimpleNamespace(name="mine", label_names=LABELS, predict_proba=shares), "mine"),
    ],
)
def test_a_function_is_a_model_under_its_own_name(model, name):
    (found,) = probe.evaluate(model, PAIRS).to_dict()["models"]
    assert (found["name"], found["accuracy"]) == (name, 3 / 5)


def test_a_function_goes_into_a_report_and_into_leakage():
    in_report = bias_audit.report(PAIRS, only="length", model=fears_not)
    in_leakage = bias_audit.leakage(PAIRS[:2], PAIRS, predictions=fears_not)
    for result in (in_report, in_leakage):
        assert "'name': 'fears_not'" in str(result.to_dict())


def test_a_function_is_explained_if_it_gives_scores():
    words = probe.explain(shares, premise="It runs.", hypothesis="not old").to_frame()
    assert words.set_index("word").importance["not"] == pytest.approx(0.8 - 0.3)
    with pytest.raises(BiasAuditError, match="fears_not has no list of label_names"):
        probe.explain(fears_not, PAIRS)


def test_a_frame_of_scores_is_read_by_the_names_of_its_columns():
    def model(premises, hypotheses):
        return pd.DataFrame(shares(premises, hypotheses), columns=LABELS)[[N, C, E]]

    model.label_names = LABELS
    assert probe.evaluate(model, PAIRS).to_dict()["models"][0]["accuracy"] == 3 / 5
    (pair,) = probe.explain(model, PAIRS, row=2).to_dict()["pairs"]
    assert (pair["predicted_label"], pair["probability"]) == (C, pytest.approx(0.8))


class Rules:
    def predict(self, premises, hypotheses):
        return fears_not(premises, hypotheses)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda p, h: C if "not" in h else E, "it returned 'entailment'. If it takes one pair"),
        (lambda p, h: "maybe", "one pair at a time"),  # as many letters as pairs
        (lambda p, h: C if "not" in h.split() else E, "no attribute 'split'. If it takes one pair"),
        (lambda p, h: C if re.search("not", h) else E, "one pair at a time"),
        (lambda p, h: len(p + " " + h), "one pair at a time"),
        (lambda p, h: None, "it returned None"),
        (lambda p, h: fears_not(p, h)[1:], "each of the 5 pairs; it returned 4"),
        (lambda p, h: fears_not(p, h) * 2, "each of the 5 pairs; it returned 10"),
        (lambda p, h: [0] * len(p), "list of label_names"),
        (lambda pairs: [E] * len(pairs), "takes two lists"),
        (Rules, r"Give an instance, Rules\(\)"),
        ("model.pt", "is not a model. Open files with"),
    ],
)
def test_a_function_of_another_shape_is_told_what_a_model_is(model, message):
    with pytest.raises(BiasAuditError, match=message):
        probe.evaluate(model, PAIRS)


def test_any_other_fault_of_a_function_is_its_own_error():
    with pytest.raises(AttributeError, match="lowr"):
        probe.evaluate(lambda p, h: [text.lowr() for text in h], PAIRS)


def named(name):
    return as_model(SimpleNamespace(name=name, predict=fears_not))


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("hf:runs/bert", "hf:bert"),
        ("lm:runs/bert/", "lm:bert"),
        ("hf:runs/bert/..", "hf:runs"),
        ("hf:~/runs/bert", "hf:bert"),
        ("/gone/best.pt", "best.pt"),
        ("hf:facebook/bart-large-mnli", "hf:facebook/bart-large-mnli"),
        ("rules w/o negation", "rules w/o negation"),
    ],
)
def test_a_path_loses_its_folders_and_any_other_name_stays_whole(
    name, shown, tmp_path, monkeypatch
):
    (tmp_path / "runs" / "bert").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    assert named(name).display_name == shown


def test_stored_predictions_are_shown_by_their_file_or_their_whole_column(tmp_path):
    file = tmp_path / "answers.csv"
    file.write_text(f"prediction,meta/llama\n{E},{C}\n{N},{C}\n")
    assert probe.load_predictions(file).display_name == "answers.csv"
    assert probe.load_predictions(file, prediction_column="meta/*").display_name == "meta/llama"


def test_a_column_of_several_files_is_shown_with_its_file_and_no_folder(cli, tmp_path):
    corpus = write(tmp_path / "corpus.jsonl", jsonl(records(PAIRS)))
    (tmp_path / "private").mkdir()
    files = [tmp_path / "private" / name for name in ("a.csv", "b.csv")]
    answers = "id,bert\n" + "".join(f"{row},{E}\n" for row in range(len(PAIRS)))
    flags = ["--id-column=none", *(f"--predictions={write(file, answers)}" for file in files)]
    shown = cli("probe", corpus, *flags, "--prediction-column=bert", "--format=markdown").stdout
    assert "a.csv: bert" in shown and "private" not in shown


def test_models_that_would_look_alike_are_numbered():
    first, second, other = map(named, ["/a/best.pt", "/b/best.pt", "/a/last.pt"])
    models = {first.name: first, second.name: second, other.name: other, "mine": first}
    shown = model_display_names(models)
    assert list(shown) == list(models)
    assert list(shown.values()) == ["best.pt (1)", "best.pt (2)", "last.pt", "mine"]
