"""`leakage`, in the library, on the command line and in a report."""

import json
import re
from collections import Counter

import pandas as pd
import pytest
from helpers import LABELS, C, E, N, jsonl, records, write
from hypothesis import given
from hypothesis import strategies as st

import bias_audit
from bias_audit import BiasAuditError

TRAIN = [
    ("A dog runs in the park.", "A dog is outside.", E),
    ("A cat sleeps on the mat.", "The cat is awake.", C),
    ("Two girls play chess at home.", "The girls are sisters.", N),
    ("A man cooks rice for dinner.", "Somebody makes a meal.", E),
    ("A bird sings at dawn.", "It is loud.", E),
]
TEST = [
    ("a dog runs in the park.", "a dog is outside.", E),  # the same
    ("A cat sleeps on the mat.", "The cat is awake.", N),  # with another label
    ("The girls are sisters.", "Two girls play chess at home.", N),  # swapped
    ("A man cooks beans for dinner.", "Somebody makes one meal.", E),  # a near-duplicate
    ("A bird sings at dawn.", "Nothing can be heard.", C),  # the same premise
    ("A drummer rehearses.", "It is loud.", E),  # the same hypothesis
    ("Snow falls.", "It is summer.", C),
    ("She reads.", "She is a teacher.", N),
]
COUNTS = {
    "pairs": 8,
    "leaked": 4,
    "same_pair": 2,
    "same_pair_other_label": 1,
    "swapped": 1,
    "near_duplicate": 1,
    "same_premise": 3,
    "same_hypothesis": 3,
    "any_sentence": 5,
}
PREDICTED = [E, N, N, E, C, C, E, E]  # right on the four leaked pairs, and on one of the rest


def first_eval(*arguments, **options):
    return bias_audit.leakage(*arguments, **options).to_dict()["evals"][0]


@pytest.fixture
def files(tmp_path):
    write(tmp_path / "train.jsonl", jsonl(records(TRAIN)))
    write(tmp_path / "test.jsonl", jsonl(records(TEST)))
    write(tmp_path / "hidden.jsonl", jsonl({"premise": p, "hypothesis": h} for p, h, _ in TEST))
    write(tmp_path / "answers.txt", "\n".join(PREDICTED))


def test_counts_and_the_worth_of_remembering():
    found = first_eval(TRAIN, TEST)
    assert found.items() >= COUNTS.items()
    # Entailment is right for 3 of 8. Remembering also gets the swapped pair.
    remembering = found["remembering"]
    assert remembering["majority_accuracy"]["value"] == 3 / 8
    assert remembering["accuracy"]["value"] == 4 / 8
    assert remembering["gain_points"] == pytest.approx(12.5)
    kinds = {kind["name"]: kind for kind in found["kinds"]}
    assert kinds["leaked"]["accuracy"]["value"] == 3 / 4
    assert kinds["leaked"]["chance"] == (3 + 2 + 3 + 3) / 8 / 4
    assert kinds["same_premise"]["pairs"] == kinds["same_hypothesis"]["pairs"] == 1


small_corpora = st.lists(
    st.tuples(st.sampled_from("abcd"), st.sampled_from("abcd"), st.sampled_from([*LABELS, "-"])),
    min_size=1,
    max_size=15,
).filter(lambda rows: any(label != "-" for *_, label in rows))


@given(small_corpora, small_corpora)
def test_remembering_agrees_with_a_plain_loop(train, test):
    found = first_eval(train, test)
    train, test = ([row for row in rows if row[2] != "-"] for rows in (train, test))
    overall = Counter(label for *_, label in train)

    def answer(p, h):
        votes = Counter(label for a, b, label in train if (a, b) == (p, h))
        votes = votes or Counter(label for a, b, label in train if (b, a) == (p, h))
        return max(LABELS, key=lambda label: (votes[label], overall[label]))

    expected = sum(answer(p, h) == label for p, h, label in test) / len(test)
    assert found["remembering"]["accuracy"]["value"] == pytest.approx(expected)


def test_pairs_are_marked_with_their_closest_training_row():
    pairs = bias_audit.leakage(TRAIN, [pd.DataFrame(records(t)) for t in (TEST, TEST[6:])]).pairs
    assert pairs.leaked.tolist() == [True] * 4 + [False] * 6
    assert pairs.training_row.tolist() == [1, 2, 3, 4, 5, 5] + [None] * 4
    assert pairs.in_other_eval.tolist() == [False] * 6 + [True] * 4
    assert pairs["eval"].nunique() == 2


def test_evaluated_splits_are_compared_with_each_other():
    dev, test = map(bias_audit.read_corpus, (TEST[:3], [*TEST[2:], TEST[2]]))
    found = bias_audit.leakage(TRAIN, [dev, test]).to_dict()["evals"]
    assert [each["other_evals"][0]["same_pair"] for each in found] == [1, 2]


def test_predictions_are_scored_on_leaked_pairs_and_on_the_rest():
    (model,) = first_eval(TRAIN, TEST, predictions=PREDICTED)["models"]
    assert model["leaked"]["accuracy"]["value"] == 1
    assert model["rest"]["accuracy"]["value"] == 1 / 4
    assert model["shared_sentence"]["accuracy"]["value"] == 1 / 2
    # Wilson's limits are 0.5101 for 4 of 4, and 0.6994 for 1 of 4.
    assert model["difference_points"] == 75
    assert model["difference_points_low"] == pytest.approx(75 - 66.48, abs=0.02)


def sharing_hypotheses(words, shared, label_in_test):
    def hypothesis(i):
        return " ".join(f"w{i}x{j}" for j in range(words))

    train = [(f"p{i}", hypothesis(i), LABELS[i % 3]) for i in range(shared)]
    return train, [(f"q{i}", hypothesis(i), LABELS[label_in_test(i) % 3]) for i in range(300)]


@pytest.mark.parametrize(
    ("words", "shared", "label_in_test", "verdict"),
    [
        (4, 45, lambda i: i + (i % 5 == 0), "undecided"),
        (4, 45, lambda i: i, "present"),
        (4, 200, lambda i: i + (i % 5 == 0), "present"),
        (15, 45, lambda i: i + (i % 5 == 0), "present"),
        (15, 45, lambda i: i + 1, "present"),
        (15, 45, lambda i: i // 3, "undecided"),
        (15, 3, lambda i: i // 3, "absent"),
    ],
)
def test_only_a_few_short_sentences_are_put_down_to_chance(words, shared, label_in_test, verdict):
    kinds = first_eval(*sharing_hypotheses(words, shared, label_in_test))["kinds"]
    assert {kind["name"]: kind["verdict"] for kind in kinds}["same_hypothesis"] == verdict


@pytest.mark.parametrize(("right", "verdict"), [(43, "undecided"), (45, "present")])
def test_the_kinds_of_shared_sentence_share_one_level(right, verdict):
    # Of 100 at a chance of 1/3, 43 is just over 2 standard errors too many, and two need 2.24.
    train = [(f"old{i}", f"h{i}", LABELS[i % 3]) for i in range(100)]
    test = [(f"new{i}", f"h{i}", LABELS[(i + (i >= right)) % 3]) for i in range(100)]
    train += [(f"both{i}", f"x{i}", LABELS[i % 3]) for i in range(9)]
    test += [(f"both{i}", f"y{i} z z", LABELS[i // 3]) for i in range(9)]
    kinds = {kind["name"]: kind["verdict"] for kind in first_eval(train, test)["kinds"]}
    assert kinds["same_hypothesis"] == verdict


def test_snlis_recurring_hypotheses_are_put_down_to_chance(snli_40k, snli_dev):
    kinds = {kind["name"]: kind for kind in first_eval(snli_40k, snli_dev)["kinds"]}
    assert kinds["same_hypothesis"].items() >= {"by_chance": True, "verdict": "undecided"}.items()


@pytest.mark.parametrize("label", [{}, {"label": -1}, {"label": "-"}, {"label": None}])
def test_splits_without_labels_work_on_either_side(label):
    def hidden(triples):
        return [{"premise": p, "hypothesis": h, **label} for p, h, _ in triples]

    for train, test in ((TRAIN, hidden(TEST)), (hidden(TRAIN), TEST)):
        result = bias_audit.leakage(train, test)
        found = result.to_dict()["evals"][0]
        assert found.items() >= (COUNTS | {"same_pair_other_label": None}).items()
        assert found["remembering"] is None
        assert "read without" in str(result).replace("\n", " ")


def without_labels(triples, *rows):
    return [(p, h, "-" if i in rows else label) for i, (p, h, label) in enumerate(triples)]


def test_unlabelled_rows_of_the_split_are_counted_but_not_scored():
    result = bias_audit.leakage(TRAIN, without_labels(TEST, 0, 1, 7), predictions=PREDICTED[2:7])
    found = result.to_dict()["evals"][0]
    assert found.items() >= (COUNTS | {"same_pair_other_label": 0, "labelled_pairs": 5}).items()
    # Of the five with labels, two are entailments, and remembering also gets the swapped pair.
    assert found["remembering"]["accuracy"]["value"] == 3 / 5
    assert found["remembering"]["gain_points"] == pytest.approx(20)
    (model,) = found["models"]
    assert (model["leaked"]["pairs"], model["leaked"]["accuracy"]["value"]) == (2, 1)
    assert model["rest"]["accuracy"]["value"] == 1 / 3
    assert result.pairs.row.tolist() == list(range(1, 9))
    assert result.pairs.label.isna().tolist() == [True, True, *[False] * 5, True]
    assert "for the 5 labelled pairs" in " ".join(str(result).split())


def test_unlabelled_training_rows_leak_but_have_no_label_to_copy(cli, files, tmp_path):
    train = records(without_labels(TRAIN, 1, 2))
    write(tmp_path / "a.jsonl", jsonl(train[:2]))
    write(tmp_path / "b.jsonl", jsonl([train[0] | {"premise": ""}, *train[2:]]))
    arguments = ["a.jsonl", "b.jsonl", "--eval", "test.jsonl", "--pairs", "p.csv"]
    result = json.loads(cli("leakage", *arguments, "--format", "json").stdout)
    found = result["evals"][0]
    assert found.items() >= (COUNTS | {"same_pair_other_label": 0}).items()
    assert (found["kinds"][0]["accuracy"]["value"], found["remembering"]["gain_points"]) == (1, 0)
    assert (result["corpus"]["pairs"], result["corpus"]["skipped"]) == (5, {"empty_sentence": 1})
    assert pd.read_csv(tmp_path / "p.csv").training_row[:4].tolist() == [1, 2, 2, 3]


def test_a_leak_of_unlabelled_rows_alone_is_not_said_to_be_worth_nothing():
    text = " ".join(str(bias_audit.leakage(TRAIN, without_labels(TEST, 0, 1, 2, 3))).split())
    assert "4 of the 8 pairs" in text
    assert "What that is worth cannot be told" in text


def test_the_headline_says_when_shared_sentences_are_worth_much():
    def headline(label_in_test):
        text = str(bias_audit.leakage(*sharing_hypotheses(15, 150, label_in_test)))
        return next(" ".join(each.split()) for each in text.split("\n\n") if "No pair" in each)

    # Copying gets all 150 right, of which the commonest label gets 50: 100 more of 300.
    assert "150 pairs share the hypothesis" in headline(lambda i: i)
    assert "gains +33.3" in headline(lambda i: i)
    assert "gains" not in headline(lambda i: i // 3)


@pytest.mark.parametrize("train", ["train.jsonl", "ints.jsonl"])
def test_bare_integers_are_not_matched_with_other_labels(cli, files, tmp_path, train):
    for name, order in (("ints", (E, N, C)), ("turned", (C, N, E))):
        rows = records((p, h, order.index(label)) for p, h, label in TRAIN)
        write(tmp_path / f"{name}.jsonl", jsonl(rows))
    arguments = ["leakage", train, "--eval", "turned.jsonl", "--format", "json"]
    request = cli(*arguments, status=1).stderr.partition("Error")[2]
    for file, blanks in re.findall(r"'(\w+)\.jsonl:([^']*)'", request):
        names = (E, N, C) if file == "ints" else (C, N, E)
        arguments += ["--label-names", f"{file}.jsonl:" + blanks.replace("?", "{}").format(*names)]
    assert json.loads(cli(*arguments).stdout)["evals"][0]["remembering"]["gain_points"] == 40


def test_bare_integers_need_no_names_beside_a_split_without_labels():
    train = [(p, h, LABELS.index(label)) for p, h, label in TRAIN]
    assert first_eval(train, without_labels(TEST, *range(8)))["leaked"] == 4


def test_tasks_with_one_label_in_common_are_not_compared():
    feelings = {E: "glad", N: N, C: "sad"}
    test = bias_audit.read_corpus(
        [(p, h, feelings[x]) for p, h, x in TEST], label_names="glad=glad,sad=sad"
    )
    assert first_eval(TRAIN, test)["remembering"] is None


def test_many_splits_get_a_row_each():
    evals = [bias_audit.read_corpus([TEST[6], TEST[i]]) for i in range(4)]
    text = str(bias_audit.leakage(TRAIN, evals, details=True))
    assert len(re.findall(r" 2 +1 \(50\.0%\) +1 \(50\.0%\)", text)) == 4


@pytest.mark.parametrize("predictions", [[], ["--prediction-column", "label"]])
def test_any_number_of_splits_fits_on_a_screen_with_the_worst_first(
    cli, files, tmp_path, predictions
):
    evals = []
    for number in range(20):
        name = f"a_rather_long_name_of_a_split_{number:02}.jsonl"
        write(tmp_path / name, jsonl(records(TEST[:5] if number == 17 else TEST)))
        evals += ["--eval", name]
    text = cli("leakage", "train.jsonl", *evals, *predictions).stdout
    assert len(text.splitlines()) <= 60
    assert max(map(len, text.splitlines())) <= 100
    worst = "most of all into a_rather_long_name_of_a_split_17.jsonl. 4 of the 5 pairs"
    assert f"into 20 of the 20 evaluated splits, and {worst}" in " ".join(text.split())
    assert "11 more rows" in text


def test_latex_is_a_paragraph_and_a_table_with_every_split_by_its_name(cli, files):
    evals = ["--eval", "test.jsonl", "--eval", "hidden.jsonl"]
    latex = cli("leakage", "train.jsonl", *evals, "--format", "latex").stdout
    assert latex.count(r"\begin{tabular}") == 1
    assert "corpus, train (5 pairs)" in latex
    assert r"hidden & 8 & 4 (50.0\%) & n/a" in latex


def test_tables_name_a_file_of_predictions_without_its_folder(files, tmp_path):
    result = bias_audit.leakage(TRAIN, TEST, predictions=tmp_path / "answers.txt")
    assert re.search(r"\nanswers.txt +100.0 \[51.0, 100.0\] +25.0 ", str(result))
    assert result.to_dict()["evals"][0]["models"][0]["name"] == str(tmp_path / "answers.txt")


def test_asking_for_examples_shows_them(cli, files):
    arguments = ["leakage", "train.jsonl", "--eval", "test.jsonl"]
    assert "Examples:" not in cli(*arguments).stdout
    assert "Examples: swapped pair" in cli(*arguments, "--examples", "1").stdout


def test_the_headline_says_when_shared_sentences_rule_a_label_out():
    text = " ".join(str(bias_audit.leakage(*sharing_hypotheses(15, 45, lambda i: i + 1))).split())
    assert "45 pairs share the hypothesis with a training pair, and tend not to have its" in text


def test_no_audit_takes_a_corpus_without_labels():
    hidden = bias_audit.read_corpus([("a", "b", "-")], require_labels=False)
    with pytest.raises(BiasAuditError, match="has no labels"):
        bias_audit.overlap(hidden)
    with pytest.raises(BiasAuditError, match="cannot be joined"):
        bias_audit.leakage([bias_audit.read_corpus(TRAIN), hidden], TEST)


def test_another_task_is_described_in_its_own_words():
    names = {E: "SUPPORTS", N: "NOT ENOUGH INFO", C: "REFUTES"}
    train, test = ([(p, h, names[x]) for p, h, x in each] for each in (TRAIN, TEST))
    text = str(bias_audit.leakage(train, test))
    assert "Same claim" in text
    assert "hypothesis" not in text.replace("Columns: premise, hypothesis", "")


def test_labels_of_different_tasks_are_not_compared():
    result = bias_audit.leakage(TRAIN, [(p, h, "paraphrase") for p, h, _ in TEST])
    assert result.to_dict()["evals"][0]["same_pair_other_label"] is None
    assert "different tasks" in result.warnings[0]


@pytest.mark.parametrize("format", ["text", "markdown", "latex", "csv", "json"])
def test_every_format(cli, files, tmp_path, format):
    evals = ["--eval", "test.jsonl", "--eval", "hidden.jsonl"]
    predictions = ["--predictions", "answers.txt", "--predictions", "none"]
    outputs = ["--pairs", "p.parquet", "--plot", "f.svg"] if format == "text" else []
    printed = cli("leakage", "train.jsonl", *evals, *predictions, "--format", format, *outputs)
    assert "answers.txt" in printed.stdout
    if outputs:
        assert pd.read_parquet(tmp_path / "p.parquet").leaked.sum() == 8


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("--eval hidden.jsonl --predictions answers.txt", 1, "has no labels"),
        ("--eval test.jsonl --eval test.jsonl --predictions answers.txt", 2, "2 times"),
        ("--eval test.jsonl --id-column id", 2, "needs --predictions"),
        ("--eval test.jsonl --examples -1", 2, "0 or more"),
        ("--eval test.jsonl --pairs test.jsonl", 1, "also an input"),
        ("--eval test.jsonl --predictions answers.txt -o answers.txt", 1, "also an input"),
    ],
)
def test_bad_options_are_refused(cli, files, arguments, status, message):
    assert message in cli("leakage", "train.jsonl", *arguments.split(), status=status).stderr


def test_a_report_includes_the_leakage_of_each_eval():
    result = bias_audit.report(TRAIN, eval=TEST, only="length")
    assert result.to_dict()["evals"][0]["leakage"].items() >= COUNTS.items()
    assert "(50.0%) are leaked, worth +12.5" in " ".join(str(result).split())
    assert "4 of the 8 pairs" in str(result.details)
    assert 'id="leakage"' in result.render("html")


def test_a_report_by_file_says_which_duplicates_cross_files(cli, files, tmp_path):
    write(
        tmp_path / "test.jsonl",
        jsonl(records([*TEST, ("a dog runs in the park", *TEST[0][1:]), TEST[7]])),
    )
    arguments = ["report", "train.jsonl", "test.jsonl", "--by", "file", "--only", "length"]
    found = json.loads(cli(*arguments, "--format", "json", "--pairs", "p.csv").stdout)
    assert found["duplicates_across_parts"] == [
        {"part": "test.jsonl", "also_in": "train.jsonl", "pairs": 3, "other_label": 1},
        {"part": "train.jsonl", "also_in": "test.jsonl", "pairs": 2, "other_label": 1},
    ]
    assert pd.read_csv(tmp_path / "p.csv").in_other_part.sum() == 5
    assert "Pairs that are in more than one part" in cli(*arguments).stdout
