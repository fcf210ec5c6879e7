import json
import math
import subprocess
import sys

import pytest
from helpers import LABELS, ROOT, TRIPLES, C, E, N, jsonl, needs_torch, records, write

from bias_audit import BiasAuditError, probe, read_corpus

FLIPPED = {E: C, C: E}


@pytest.fixture(scope="module")
def twins():
    return probe.generate_comparisons("test")


def scored(labels, corpus, **options):
    return probe.evaluate(probe.load_predictions(labels), corpus, **options).to_dict()["models"][0]


def test_the_papers_counts_give_its_table_2():
    counts = {
        "same": ([7337, 0, 0], [7132, 147, 54]),
        "more-less": ([17, 56, 7227], [0, 0, 7370]),
        "not": ([1959, 642, 4706], [2348, 338, 4677]),
    }
    rows, predictions = [], []
    for kind, by_gold in counts.items():
        for gold, cells in zip((E, C), by_gold, strict=True):
            predictions += [label for label, n in zip(LABELS, cells, strict=True) for _ in range(n)]
            rows += [
                {"premise": f"{gold}{n} > b", "label": gold, "type": kind}
                | {"hypothesis": f"{gold}{n} > b" if gold == E else f"b > {gold}{n}"}
                for n in range(sum(cells))
            ]
    groups = scored(predictions, rows)["groups"]
    assert [round(100 * group["accuracy"], 2) for group in groups] == [50.38, 50.35, 45.24]
    assert groups[2]["asymmetry"]["test"] == "fisher"
    assert 10 ** groups[2]["asymmetry"]["log10_pvalue"] == pytest.approx(1.508e-11, rel=1e-3, abs=0)
    assert (groups[2]["word_order"], groups[2]["asymmetry"]["small"]) == ("wrong way round", True)


def test_the_authors_real_predictions(data):
    folder = data / "comparisons"
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        for group in scored(folder / name, folder / "mirrored.jsonl.gz")["groups"]:
            twins = {"twins": group["twins"].pop("count"), **group["twins"]}
            del twins["both_right"]
            assert {"confusion": group["confusion"], **twins} == expected[group["name"]]
            assert group["asymmetry"]["test"] == "mcnemar"
            assert (
                (group["word_order"] == "blind")
                == (group["asymmetry"]["difference"] == 0)
                == ("bow" in name)
            )


@pytest.mark.parametrize(
    ("predict", "order", "difference"),
    [
        (lambda i, gold: gold, "uses order", 1),
        (lambda i, gold: FLIPPED[gold], "wrong way round", -1),
        (lambda i, gold: LABELS[i // 6 % 3], "blind", 0),
        (lambda i, gold: gold if i // 6 % 2 else FLIPPED[gold], "no consistent direction", 0),
        (lambda i, gold: N if gold == E else C, "no consistent direction", 0),
    ],
)
def test_word_order_on_twins(twins, predict, order, difference):
    for group in scored([predict(*each) for each in enumerate(twins.labels)], twins)["groups"]:
        assert (group["word_order"], group["asymmetry"]["difference"]) == (order, difference)
        log10_pvalue = -333 * math.log10(2) * abs(difference)
        assert group["asymmetry"]["log10_pvalue"] == pytest.approx(log10_pvalue)


def test_outside_twins_word_order_is_not_described(example):
    (group,) = scored(example.labels, example)["groups"]
    assert (group["asymmetry"]["difference"], group["word_order"]) == (1, None)


def test_on_a_two_way_corpus_neutral_and_contradiction_count_as_not_entailment():
    corpus = [("a", "b", E), *[("c", "d", "not_entailment")] * 3]
    (group,) = scored([E, N, C, E], corpus)["groups"]
    assert group["confusion"]["not_entailment"] == {E: 1, "not_entailment": 2}


def test_a_two_way_model_is_scored_two_way_with_a_warning():
    result = probe.evaluate(probe.load_predictions(["not_entailment", E, E]), TRIPLES)
    assert result.to_dict()["models"][0]["accuracy"] == 2 / 3
    assert "scored two-way" in result.warnings[0]


def test_two_models_get_a_paired_test():
    class Constant:
        def predict(self, premises, hypotheses):
            return [E] * len(premises)

    corpus = [(f"p{n}", f"h{n}", E if n < 2 else C) for n in range(7)]
    models = {"oracle": probe.load_predictions([E] * 2 + [C] * 5), "constant": Constant()}
    (comparison,) = probe.evaluate(models, corpus).to_dict()["model_comparisons"]
    assert (comparison["only_first_right"], comparison["only_second_right"]) == (5, 0)
    assert 10 ** comparison["log10_pvalue"] == pytest.approx(2 / 32)


def test_copies_of_a_pair_do_not_tell_two_models_apart():
    corpus = [("a", "b", E)] * 20 + [("c", "d", C)] * 50
    models = [probe.load_predictions(labels) for labels in ([E] * 20 + [C] * 50, [E] * 70)]
    (comparison,) = probe.evaluate(models, corpus).to_dict()["model_comparisons"]
    assert 10 ** comparison["log10_pvalue"] > 0.05


def test_a_group_is_not_taken_for_comparisons_by_its_name():
    rows = [
        {"premise": f"a{n} b", "hypothesis": f"{'not ' * (n % 2)}more than", "type": "not"}
        | {"label": C if n % 2 else E}
        for n in range(100)
    ]
    result = probe.evaluate(probe.load_predictions([row["label"] for row in rows]), rows)
    assert result.to_dict()["models"][0]["groups"][0]["word_order"] is None
    assert "Asymmetry" not in str(result)


@pytest.mark.parametrize("split", ["train", "valid", "test"])
def test_the_authors_files_test_word_order(data, split):
    corpus = read_corpus(data / "comparisons" / f"{split}.jsonl.gz")
    groups = scored(corpus.labels, corpus)["groups"]
    assert [group["word_order"] for group in groups] == ["uses order"] * 3


WITH_A_SKIPPED_ROW = [("a", "b", E), ("c", "d", "-"), ("e", "f", C), ("g", "h", N)]


@pytest.mark.parametrize(
    "content",
    [
        "entailment\ncontradiction\ncontradiction\n",
        "E\r\nrubbish\r\nC\r\nC\r\n\r\n",
        "Predicted Label\ne\nc\nc",
        "id;label;predicted_label\n1;n;e\n2;n;c\n3;n;c\n",
        jsonl({"predicted_label": label} for label in (E, None, C, C)).replace("null", '"-"'),
    ],
)
def test_prediction_files_with_or_without_the_skipped_rows(file, content):
    assert scored(write(file, content), WITH_A_SKIPPED_ROW)["accuracy"] == 2 / 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("e\nc\n", "has 2 predictions, but rows has 3 pairs in 4 rows"),
        ("0\n2\n1\n", "model_label_names=.0=.,1=.,2=.. as"),
        ("yes\nno\nno\n", r"no prediction names .* 'no' \(2\), 'yes' \(1\)"),
        ("label,a,b\ne,e,e\n", "cannot tell which column"),
        ("hypothesis,predicted_label\nx,e\ny,e\nf,e\n", r"2 missing \(b, h\); 2 extra \(x, y\)"),
    ],
)
def test_bad_prediction_files(file, content, message):
    with pytest.raises(BiasAuditError, match=message):
        scored(write(file, content), WITH_A_SKIPPED_ROW)


def test_integer_predictions_take_the_given_names_or_else_the_corpuss():
    corpus = read_corpus([("a", "b", 0), ("c", "d", 2)], label_names=[C, N, E])
    assert scored([0, 2], corpus)["accuracy"] == 1
    named = probe.load_predictions([0, 2], model_label_names=[E, N, C])
    assert probe.evaluate(named, corpus).to_dict()["models"][0]["accuracy"] == 0


@needs_torch
def test_saved_predictions_read_back(cli, tmp_path):
    write(tmp_path / "corpus", jsonl(records(TRIPLES)))
    model = ROOT / "tests" / "stored" / "format_1.pt"
    first = cli("probe", "corpus", "--model", model, "--save-predictions", "saved", "--format=json")
    second = cli("probe", "corpus", "--predictions", "saved", "--format=json")
    groups = [json.loads(each.stdout)["models"][0]["groups"] for each in (first, second)]
    assert groups[0] == groups[1]
    for row in map(json.loads, (tmp_path / "saved").read_text().splitlines()):
        assert row["predicted_label"] == max(LABELS, key=row["logits"].get)


def test_prediction_files_need_no_torch():
    program = (
        "import sys; sys.modules['torch'] = None; from bias_audit import probe;"
        "result = probe.evaluate(probe.load_predictions(['e']), [('a', 'b', 'e')]);"
        "print(result.to_frame().accuracy[0])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "1.0\n"


def test_a_type_column_that_is_no_grouping_is_passed_over():
    rows = [row | {"type": i} for i, row in enumerate(records(TRIPLES * 70))]
    assert [group["name"] for group in scored([E] * 210, rows)["groups"]] == ["all"]


def test_scores_that_lack_a_label_get_a_warning():
    rows = [("a", "b", E), ("a", "c", N), ("a", "d", C)]
    scores = probe.load_predictions([[0.9, 0.1]] * 3, model_label_names=[E, N])
    (warning,) = probe.evaluate(scores, rows).warnings
    assert "gets every pair wrong whose label is contradiction" in warning
    assert not probe.evaluate(scores, [*rows[:2], ("a", "d", N)]).warnings
