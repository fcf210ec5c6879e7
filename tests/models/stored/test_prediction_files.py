"""The layouts that tools write. In each, every prediction is right."""

import gzip
import json
import random
from collections import namedtuple
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from helpers import LABELS, ROOT, C, E, N, jsonl, needs_torch, write

from bias_audit import BiasAuditError, probe, read_corpus

GOLD = [E, N, C, C, E, N, N, N, E, C, E, C]
ROWS = [
    {"index": i, "pairID": f"ex{i}", "sentence1": f"P {i // 3}", "sentence2": f"H {i}", "gold": g}
    for i, g in enumerate(GOLD)
]
SHUFFLED = random.Random(0).sample(range(12), 12)
ORDER = [C, E, N]
NUMBERS = [ORDER.index(label) for label in GOLD]
SCORES = np.eye(3)[NUMBERS] * 0.7 + 0.1


def model_of(predictions, corpus=ROWS, **options):
    result = probe.evaluate(probe.load_predictions(predictions, **options), corpus).to_dict()
    return result["models"][0] | {"warnings": result["warnings"]}


def lines(template, heading=None, order=range(12)):
    rows = [template.format(i=i, label=GOLD[i], n=NUMBERS[i], s=SCORES[i]) for i in order]
    return "\n".join([heading, *rows] if heading else rows) + "\n"


def harness_log(order):
    def row(i):
        doc = {"premise": ROWS[i]["sentence1"], "hypothesis": ROWS[i]["sentence2"]}
        scores = [["-0.2" if label == GOLD[i] else "-3.0", "False"] for label in LABELS]
        target = str(LABELS.index(GOLD[i]))
        return {"doc_id": i, "doc": doc, "target": target, "filtered_resps": scores}

    return jsonl(map(row, order))


NAMED = {
    "ids in another order": (lines("ex{i},{label}", "pairID,predicted_label", SHUFFLED), "id"),
    "GLUE": (lines("{i}\t{label}", "index\tprediction"), "id"),
    "GLUE, shuffled": (lines("{i}\t{label}", "index\tprediction", SHUFFLED), "id"),
    "an id under another name": (lines("ex{i};{label}", "uid;pred", SHUFFLED), "id"),
    "a title": ("Predictions\n" + lines("ex{i},{label}", "pairID,my_model", SHUFFLED), "id"),
    "no header": (lines("ex{i},{label}", None, SHUFFLED), "id"),
    "ids before spaces": (lines("ex{i} {label}", None, SHUFFLED), "id"),
    "lm-evaluation-harness": (harness_log(SHUFFLED), "sentences"),
    "a JSON list": (json.dumps(GOLD, indent=1), "position"),
    "JSON by id": (json.dumps({f"ex{i}": GOLD[i] for i in SHUFFLED}), "id"),
    "a list in a key": (json.dumps({"accuracy": 1, "predictions": GOLD}), "position"),
    "rows by id": (json.dumps({f"ex{i}": {"Prediction": GOLD[i]} for i in SHUFFLED}), "id"),
    "scores by id": (
        json.dumps({f"ex{i}": dict(zip(ORDER, SCORES[i], strict=True)) for i in SHUFFLED}),
        "id",
    ),
    "rows in a key": (
        json.dumps({"predictions": [{"uid": f"ex{i}", "pred": GOLD[i]} for i in SHUFFLED]}),
        "id",
    ),
    "lists by column": (
        json.dumps({"labels": LABELS, "uid": [f"ex{i}" for i in range(12)], "preds": GOLD}),
        "id",
    ),
    "rows under a header": (
        json.dumps([["uid", "pred"], *([f"ex{i}", GOLD[i]] for i in SHUFFLED)]),
        "id",
    ),
    "a usual heading": (lines("{label}", "Prediction"), "position"),
    "a heading under a title": (lines("{label}", "Run 3\npredicted_label"), "position"),
    "half a character": (jsonl({"reply": f"{g} \ud83d"} for g in GOLD), "position"),
    "any heading": (lines("{label}", "bert-base"), "position"),
    "a Series": (pd.Series(GOLD).to_csv(), "position"),
    "named scores": (pd.DataFrame(SCORES, columns=ORDER).to_csv(index=False), "position"),
    "prefixed scores": (pd.DataFrame(SCORES, columns=ORDER).add_prefix("p_").to_csv(), "position"),
    "nested scores": (
        jsonl({"logits": dict(zip(ORDER, row, strict=True))} for row in SCORES),
        "position",
    ),
    "replies of several lines": (
        pd.DataFrame({"response": [f"Let me see,\n\n{g}." for g in GOLD]}).to_csv(index=False),
        "position",
    ),
}
LIKE_GOLD = {
    "HANS": (
        lambda labels: "pairID,gold_label\n" + "".join(f"ex{i},{labels[i]}\n" for i in SHUFFLED)
    ),
    "SuperGLUE": lambda labels: jsonl({"idx": i, "label": labels[i]} for i in SHUFFLED),
    "a pipeline": lambda labels: json.dumps([{"label": x.upper(), "score": 0.9} for x in labels]),
    "any other name": lambda labels: jsonl({"idx": i, "truth": labels[i]} for i in SHUFFLED),
    "a confidence": lambda labels: jsonl({"label": x, "confidence": 0.9} for x in labels),
    "fine-tuning": lambda labels: jsonl({"input": "Well?", "output": x} for x in labels),
}
NUMBERED = {
    "integers": lines("{n}"),
    "savetxt integers": lines("{n:.18e}"),
    "a pipeline's names": lines("LABEL_{n}"),
    "BERT's scores": lines("{s[0]}\t{s[1]}\t{s[2]}"),
    "savetxt scores": lines("{s[0]:e} {s[1]:e} {s[2]:e}", "# scores"),
    "decimal commas": lines("{s[0]};{s[1]};{s[2]}").replace(".", ","),
    "scores after an id": lines("ex{i},{s[0]},{s[1]},{s[2]}", None, SHUFFLED),
    "integers after an id": lines("ex{i} {n}", None, SHUFFLED),
    "numbered scores": pd.DataFrame(SCORES).to_csv(index=False),
    "numbered scores and an index": pd.DataFrame(SCORES).to_csv(),
    "numbered out of order": lines("{s[2]},{s[0]},{s[1]}", "logit_2,logit_0,logit_1"),
    "a list in a cell": lines('ex{i},"{s}"', "pairID,logits", SHUFFLED),
    "JSON scores": json.dumps(SCORES.tolist()),
    "a list on each line": jsonl(SCORES.tolist()),
    "one-hot": pd.DataFrame(np.eye(3, dtype=int)[NUMBERS]).to_csv(index=False, header=False),
}


@pytest.mark.parametrize("layout", NAMED)
def test_layouts_that_name_their_labels(file, layout):
    content, way = NAMED[layout]
    model = model_of(write(file, content))
    assert (model["accuracy"], model["unanswered"], model["matched"]["by"]) == (1, 0, way)


@pytest.mark.parametrize("layout", LIKE_GOLD)
def test_a_column_named_like_the_gold_label_is_predictions_unless_it_agrees(file, layout):
    assert model_of(write(file, LIKE_GOLD[layout]([C, *GOLD[1:]])))["accuracy"] == 11 / 12
    with pytest.raises(BiasAuditError, match=r"its (\w+) is .* in 12 of 12 pairs") as refusal:
        model_of(write(file, LIKE_GOLD[layout](GOLD)))
    column = str(refusal.value).split(": its ")[1].split()[0]
    assert model_of(file, prediction_column=column)["accuracy"] == 1


def test_gold_labels_in_other_guises_are_no_predictions():
    two_way = [label if label == E else "non-entailment" for label in GOLD]
    for gold in (two_way, NUMBERS):
        with pytest.raises(BiasAuditError, match="may be the gold label"):
            model_of({"label": gold, "score": [0.7] * 12}, model_label_names=ORDER)
    with pytest.raises(BiasAuditError, match="cannot tell which column"):
        model_of([{"y_true": label, "score": 0.7} for label in [C, *GOLD[1:]]])


@pytest.mark.parametrize(
    "member", [GOLD, {f"ex{i}": GOLD[i] for i in SHUFFLED}, [{"pred": x} for x in GOLD]]
)
def test_a_member_of_a_json_file(file, member):
    write(file, json.dumps({"dev": [E] * 12, "test": member}))
    assert model_of(f"{file}::test")["accuracy"] == 1


def test_a_path_into_a_list(file):
    write(file, jsonl(row | {"votes": [E, row["gold"]]} for row in ROWS))
    for source in (file, read_corpus(file)):
        assert model_of(source, prediction_column="votes.1")["accuracy"] == 1
        assert model_of(source, prediction_column="votes.0")["accuracy"] == 1 / 3


def test_json_that_is_keyed_like_its_corpus(tmp_path):
    pairs = {row["pairID"]: {k: row[k] for k in ("sentence1", "sentence2", "gold")} for row in ROWS}
    corpus = write(tmp_path / "corpus", json.dumps(pairs))
    for layout in ("rows by id", "JSON by id"):
        content = NAMED[layout][0]
        for source in (write(tmp_path / "answers", content), json.loads(content)):
            assert model_of(source, corpus)["accuracy"] == 1


@pytest.mark.parametrize("values", [GOLD, SCORES.tolist()])
@pytest.mark.parametrize("wrap", [list, lambda values: {"predictions": values}])
def test_a_null_in_a_list_is_no_answer(file, values, wrap):
    content = json.dumps(wrap([None, *values[1:]]))
    model = model_of(write(file, content), model_label_names=ORDER)
    assert (model["accuracy"], model["unanswered"]) == (11 / 12, 1)


def test_the_logits_among_what_a_trainer_returns():
    output = namedtuple("Output", "predictions label_ids")((SCORES, np.ones((12, 5, 4))), None)
    assert model_of(output, model_label_names=ORDER)["accuracy"] == 1


def test_a_heading_that_may_be_an_answer(file):
    corpus = [*ROWS, ROWS[0] | {"gold": "-"}]
    with pytest.raises(BiasAuditError, match="may be a heading or the first answer"):
        model_of(write(file, lines("{label}", "Hm.")), corpus)


@pytest.mark.parametrize("layout", NUMBERED)
def test_layouts_that_number_their_labels(file, layout):
    write(file, NUMBERED[layout])
    model = model_of(file, model_label_names=ORDER)
    assert (model["accuracy"], model["warnings"]) == (1, [])
    with pytest.raises(BiasAuditError, match=r"model_label_names='0=\?,1=\?,2=\?'"):
        model_of(file)


@pytest.mark.parametrize("array", [SCORES.astype("f4"), np.array(NUMBERS), np.array(GOLD)])
def test_arrays_in_files_and_in_python(tmp_path, array):
    np.save(tmp_path / "a.npy", array)
    write(tmp_path / "b.gz", gzip.compress((tmp_path / "a.npy").read_bytes()))
    output = namedtuple("PredictionOutput", "predictions label_ids")(array, None)
    for source in (tmp_path / "a.npy", tmp_path / "b.gz", array, list(array), output):
        assert model_of(source, model_label_names=ORDER)["accuracy"] == 1


def test_an_array_of_objects_is_not_unpickled(tmp_path):
    np.save(tmp_path / "a.npy", np.array(GOLD, object))
    with pytest.raises(BiasAuditError, match="Python objects"):
        probe.load_predictions(tmp_path / "a.npy")


def test_scores_that_are_not_numbers_are_no_answer():
    scores = SCORES.copy()
    scores[2] = np.nan  # its first column is the right one, which argmax would pick
    model = model_of(scores, model_label_names=ORDER)
    assert (model["accuracy"], model["unanswered"]) == (11 / 12, 1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lines("{s[0]}"), "a single score names no label"),
        (lines("{s[0]},{s[1]}"), "has 2 scores for each pair"),
        (lines("{s[0]},{s[1]},{s[2]}", "Run of Monday"), "other text above its scores"),
        (lines("{n},{n},{n}"), "several columns and no header"),
        (lines("{i}"), "holds the integers 0, 1, 2, 3"),
        ("[[0.1, 0.2, 0.7], [0.5, 0.5]]", "prediction 2: expected 3 scores"),
        ('["entailment", "neu', "broken JSON"),
        ("[" * 5000, "nested more than|broken JSON"),  # which comes first depends on the Python
        ("[]", "is empty"),
        ("pairID,prediction\n", "a header but no rows"),
        (lines("{label},{label}", "pred,prediction"), "cannot tell which column"),
        (pd.DataFrame(ROWS).to_csv(index=False), "cannot tell which column"),
    ],
    ids=lambda text: text[:20],
)
def test_files_that_cannot_be_read(file, content, message):
    with pytest.raises(BiasAuditError, match=message):
        model_of(write(file, content), model_label_names=ORDER)


def test_integers_that_nobody_named_are_said_to_be_assumed():
    corpus = read_corpus(
        [row | {"gold": LABELS.index(row["gold"])} for row in ROWS], label_names=LABELS
    )
    result = probe.evaluate(probe.load_predictions(list(map(LABELS.index, GOLD))), corpus)
    assert "assumed to be numbered like the corpus's labels" in " ".join(str(result).split())
    with pytest.raises(BiasAuditError, match=r"gets 0.0%, and would get 100.0%.*'0=\?,1=\?,2=\?'"):
        model_of(NUMBERS, corpus)
    named = probe.load_predictions(NUMBERS, model_label_names=ORDER)
    assert "assumed" not in str(probe.evaluate(named, corpus))


def test_a_corpus_of_unnamed_integers_needs_names_only_for_other_files(cli, tmp_path):
    frame = pd.DataFrame(ROWS).assign(gold=NUMBERS, mine=[2, *NUMBERS[1:]], words=GOLD)
    frame.assign(turned=(frame.gold + 1) % 3).to_csv(tmp_path / "all.csv", index=False)
    write(tmp_path / "numbers", lines("{n}"))

    def accuracy(*options):
        output = cli("probe", "all.csv", *options, "--format=json").stdout
        return json.loads(output)["models"][0]["accuracy"]

    assert accuracy("--prediction-column=mine") == 11 / 12
    assert "another order" in cli("probe", "all.csv", "--prediction-column=turned", status=1).output
    assert accuracy("--prediction-column=turned", "--model-label-names=0=2,1=0,2=1") == 1
    for options in (["--predictions=numbers"], ["--prediction-column=words"]):
        assert "--label-names '0=?,1=?,2=?'" in cli("probe", "all.csv", *options, status=1).output
        assert accuracy(*options, "--label-names", ",".join(ORDER)) == 1


@pytest.mark.parametrize("options", [{}, {"suites": "logic"}])
def test_a_model_is_not_run_on_unnamed_integers(options):
    model = SimpleNamespace(predict=lambda *_: pytest.fail("it was run"))
    with pytest.raises(BiasAuditError, match="needs their names"):
        probe.evaluate(model, [("a", "b", 0), ("a", "c", 1)], **options)


def test_a_harness_log_keeps_its_own_numbering_whatever_the_corpuss(file):
    rows = [row | {"gold": ORDER.index(row["gold"])} for row in ROWS]
    model = model_of(write(file, harness_log(SHUFFLED)), read_corpus(rows, label_names=ORDER))
    assert (model["accuracy"], model["matched"]["assumed_labels"]) == (1, {})


@pytest.mark.parametrize(
    "options",
    [
        ["--predictions", "all.csv", "--prediction-column", "run_*"],
        ["--prediction-column", "run_a", "--prediction-column", "RUN B"],
    ],
)
def test_columns_of_one_table_are_models_side_by_side(cli, tmp_path, options):
    pd.DataFrame(ROWS).assign(run_a=GOLD, run_b=E).to_csv(tmp_path / "all.csv", index=False)
    models = json.loads(cli("probe", "all.csv", *options, "--format=json").stdout)["models"]
    assert {model["name"]: model["accuracy"] for model in models} == {"run_a": 1, "run_b": 1 / 3}


def test_a_corpus_of_several_files_can_hold_the_predictions():
    frame = pd.DataFrame(ROWS).assign(a=GOLD, b=E)
    corpus = read_corpus([frame[6:], frame[:6]])
    models = {"run": probe.load_predictions(corpus, prediction_column="?")}
    table = probe.evaluate(models, corpus).to_frame()
    assert dict(zip(table.model, table.accuracy, strict=True)) == {"run: a": 1, "run: b": 1 / 3}


def test_a_column_that_is_not_there_is_an_error(file):
    with pytest.raises(BiasAuditError, match="no column 'bert\\*'"):
        model_of(write(file, NAMED["GLUE"][0]), prediction_column="bert*")
    with pytest.raises(BiasAuditError, match="no named columns"):
        model_of(GOLD, prediction_column="bert")


@pytest.mark.parametrize("layout", ["GLUE", "a JSON list", "lm-evaluation-harness"])
def test_standard_input(cli, tmp_path, layout):
    write(tmp_path / "corpus", jsonl(ROWS))
    output = cli("probe", "corpus", "--predictions", "-", "--format=json", stdin=NAMED[layout][0])
    (model,) = json.loads(output.stdout)["models"]
    assert (model["name"], model["accuracy"]) == ("standard input", 1)


def test_saved_predictions_keep_what_was_unanswered(tmp_path):
    saved = tmp_path / "saved"
    probe.evaluate(probe.load_predictions(["Hm.", *GOLD[1:]]), ROWS, save_predictions=saved)
    model = model_of(saved, ROWS[::-1])
    assert (model["accuracy"], model["unanswered"]) == (11 / 12, 1)


@pytest.mark.parametrize("layout", ["GLUE", "a JSON list", "a usual heading"])
def test_nothing_is_written_over_loaded_predictions(file, layout):
    content = NAMED[layout][0]
    stored = probe.load_predictions(write(file, content))
    for overwrite in (
        lambda: probe.evaluate(stored, ROWS).save(file, "json"),
        lambda: probe.evaluate({"nested": [stored]}, ROWS, save_predictions=file),
    ):
        with pytest.raises(BiasAuditError, match="is also an input"):
            overwrite()
    assert file.read_text() == content


@needs_torch
def test_predictions_are_not_saved_over_the_checkpoint(file):
    content = (ROOT / "tests" / "stored" / "format_1.pt").read_bytes()
    model = probe.load_model(write(file, content))
    with pytest.raises(BiasAuditError, match="is also an input"):
        probe.evaluate(model, ROWS, save_predictions=file)
    assert file.read_bytes() == content


def test_ten_real_runs(data):
    for name, accuracy in (("breaking_nli", 0.9546), ("snli_dev", 0.9145)):
        path = data / "challenge" / f"{name}_ten_berts.jsonl.gz"
        models = probe.load_predictions(path, prediction_column="bert_seed*")
        result = probe.evaluate(models, path).to_dict()
        assert (len(result["models"]), result["warnings"]) == (10, [])
        assert round(result["models"][0]["accuracy"], 4) == accuracy
