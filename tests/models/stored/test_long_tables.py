"""Tables with a row for each pair and each model, prompt or filter."""

import json

import pandas as pd
import pytest
from helpers import C, E, N, jsonl, write

from bias_audit import BiasAuditError, probe, read_corpus

GOLD = [E, N, C] * 4
PAIRS = pd.DataFrame(
    {
        "uid": [f"k{n}" for n in range(12)],
        "premise": [f"P {n // 3}" for n in range(12)],
        "hypothesis": [f"H {n}" for n in range(12)],
        "label": GOLD,
    }
)
GOOD, POOR = [C, *GOLD[1:]], [E] * 12


def long_table(column="variant", keys=("uid",)):
    runs = [
        PAIRS[[*keys]].assign(**{column: name}, prediction=p)
        for name, p in [("a", GOOD), ("b", POOR)]
    ]
    return pd.concat(runs, ignore_index=True)


def accuracies(predictions, corpus=PAIRS, **options):
    result = probe.evaluate(probe.load_predictions(predictions, **options), corpus).to_dict()
    return {model["name"]: model["accuracy"] for model in result["models"]}


@pytest.mark.parametrize("keys", [["uid"], ["premise", "hypothesis"], ["uid", "premise", "label"]])
@pytest.mark.parametrize("column", ["model", "variant", "template_id"])
def test_each_value_of_the_column_is_a_model(file, column, keys):
    table = long_table(column, keys).assign(
        tokens=range(24), correct=[0] + [1] * 11 + [1, 0, 0] * 4
    )
    table.sample(frac=1, random_state=0).to_csv(file)
    assert accuracies(file) == accuracies(table) == {"a": 11 / 12, "b": 1 / 3}


def test_two_columns_together_tell_the_models_apart():
    table = pd.concat([long_table().assign(seed=1), long_table().assign(seed=2, prediction=N)])
    assert accuracies(table.reset_index(drop=True)) == {
        "seed 1, a": 11 / 12,
        "seed 1, b": 1 / 3,
        "seed 2, a": 1 / 3,
        "seed 2, b": 1 / 3,
    }


def test_of_columns_that_say_the_same_the_short_names_are_taken():
    table = long_table()
    table.insert(0, "prompt", table.variant * 50)
    assert list(accuracies(table)) == ["a", "b"]


def test_columns_that_sort_the_rows_in_other_ways_are_refused():
    table = long_table().assign(shown=["first", "second"] * 6 + ["second", "first"] * 6)
    with pytest.raises(BiasAuditError, match=r"unclear which column .*: variant, shown"):
        accuracies(table)
    assert accuracies(table.drop(columns="shown")) == {"a": 11 / 12, "b": 1 / 3}


@pytest.mark.parametrize(("rows", "message"), [(23, r"1 missing \(k11\)"), (18, "several models")])
def test_a_run_that_lacks_pairs_is_refused(rows, message):
    with pytest.raises(BiasAuditError, match=message):
        accuracies(long_table()[:rows])


def test_the_splits_of_a_corpus_are_no_models():
    with pytest.raises(BiasAuditError, match="repeated with other answers"):
        accuracies(long_table("split"))


def test_a_premises_hypotheses_are_no_models():
    table = PAIRS[["uid", "premise"]].assign(kind=["x", "y", "z"] * 4, prediction=GOOD)
    assert accuracies(table) == {"DataFrame": 11 / 12}


def test_a_filter_of_the_harness_that_finds_no_answer_is_a_model_too(cli, tmp_path):
    rows = [
        {"doc_id": n, "target": GOLD[n], "filtered_resps": [reply], "filter": name}
        for name, replies in [("strict", ["[invalid]"] * 12), ("flexible", GOOD)]
        for n, reply in enumerate(replies)
    ]
    PAIRS.to_csv(tmp_path / "pairs.csv", index=False)
    write(tmp_path / "log", jsonl(rows))
    write(tmp_path / "other", "\n".join(POOR))
    arguments = ["probe", "pairs.csv", "--predictions=log", "--predictions=other"]
    models = json.loads(cli(*arguments, "--format=json").stdout)["models"]
    assert [(model["name"], model["accuracy"], model["unanswered"]) for model in models] == [
        ("log: strict", 0, 12),
        ("log: flexible", 11 / 12, 0),
        ("other", 1 / 3, 0),
    ]
    assert "log: strict" in cli(*arguments, "--trained-on=pairs.csv").stdout


def test_a_corpus_that_is_the_long_table_has_the_runs_as_groups():
    corpus = read_corpus(long_table(keys=PAIRS.columns))
    runs = probe.load_predictions(corpus)
    (model,) = probe.evaluate(runs, corpus).to_dict()["models"]
    assert {g["name"]: g["accuracy"] for g in model["groups"]} == {"a": 11 / 12, "b": 1 / 3}
    assert probe.evaluate(runs[1], corpus).to_dict()["models"][0]["accuracy"] == 1 / 3


def test_five_real_prompts(data):
    path = data / "challenge" / "mnli_llm_answers_gpt4o.csv.gz"
    table = pd.read_csv(path)
    pairs = table.drop_duplicates("idx")[["premise", "hypothesis", "label_true"]]
    expected = (table.predicted_label == table.label_true).groupby(table.prompt).mean().to_dict()
    assert accuracies(path, read_corpus(pairs, label_column="label_true")) == expected
