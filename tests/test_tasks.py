"""Tasks other than NLI, from reading to a saved file that reads back."""

import json
import re
import string

import pandas as pd
import pyarrow as pa
import pytest
from helpers import C, E, N, jsonl, read, records, triples_of, write

import bias_audit
from bias_audit import BiasAuditError, BiasAuditWarning, read_corpus

SENTIMENT = ("positive", "neutral", "negative")


def pairs(*labels):
    return [(f"First text {i}.", f"Second text {i}.", label) for i, label in enumerate(labels)]


def named(names, *labels):
    features = {"label": {"names": names, "_type": "ClassLabel"}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    return pa.Table.from_pylist(records(pairs(*labels)), metadata=metadata)


@pytest.mark.parametrize(
    ("name", "options", "sentences", "counts"),
    [
        (
            "fever_symmetric_v0.2_dev.jsonl.gz",
            {},
            ("evidence", "claim"),
            {"supports": 354, "refutes": 354},
        ),
        (
            "fool_me_twice_dev.jsonl.gz",
            {},
            ("evidence", "claim"),
            {"supports": 596, "refutes": 573},
        ),
        (
            "mrpc_train.tsv.gz",
            {},
            ("sentence 1", "sentence 2"),
            {"paraphrase": 2407, "not_paraphrase": 1169},
        ),
        (
            "qqp_dev.tsv.gz",
            {},
            ("question 1", "question 2"),
            {"paraphrase": 7585, "not_paraphrase": 12627},
        ),
        (
            "paws_wiki_dev.tsv.gz",
            {"label_names": "not_paraphrase,paraphrase"},
            ("sentence 1", "sentence 2"),
            {"paraphrase": 3539, "not_paraphrase": 4461},
        ),
        (
            "fever_symmetric_v0.2_dev.jsonl.gz",
            {"label_names": "SUPPORTS=entailment,REFUTES=contradiction"},
            ("premise", "hypothesis"),
            {E: 354, C: 354},
        ),
    ],
)
def test_published_corpora(data, name, options, sentences, counts):
    corpus = read_corpus(data / "tasks" / name, **options)
    assert (corpus.summary().labels, corpus.scheme.sentences) == (counts, sentences)
    assert not corpus.warnings


@pytest.mark.parametrize(
    ("written", "names", "labels", "task"),
    [
        (
            ("SUPPORTS", "NOT ENOUGH INFO", "Refuted"),
            None,
            ("supports", "not_enough_info", "refutes"),
            "fact verification",
        ),
        (("duplicate", "Not-Duplicate"), None, ("paraphrase", "not_paraphrase"), "paraphrase"),
        (
            ("Agree", "agree", "agree", "discuss"),
            None,
            ("agree", "agree", "agree", "discuss"),
            "other",
        ),
        (("Entailment.", "ｎｅｕｔｒａｌ"), None, (E, N), "NLI"),
        (("égal", "e\u0301gal.", "autre"), None, ("égal", "égal", "autre"), "other"),
        (("a", "b", "c"), None, ("a", "b", "c"), "other"),
        (("y", "n"), None, ("y", "n"), "other"),
        (("A", "A-", "A+"), None, ("A", "A-", "A+"), "other"),
        (("1-2", "3-12", "31-2"), None, ("1-2", "3-12", "31-2"), "other"),
        (("是", "否"), None, ("是", "否"), "other"),
        ((0, 1, 2), "a,b,c", ("a", "b", "c"), "other"),
        ((-1, 1), "-1=bad,1=good", ("bad", "good"), "other"),
        (("pos", "bad"), "pos=good", ("good", "bad"), "other"),
        (("good", "fine", "bad"), "fine=good", ("good", "good", "bad"), "other"),
        (SENTIMENT, "positive=positive,negative=negative", SENTIMENT, "other"),
        (
            (0, 1, 2),
            "positive,neutral,negative,positive=positive,negative=negative",
            SENTIMENT,
            "other",
        ),
        (("support", "attack"), "attack=attack", ("support", "attack"), "other"),
        (("ent", "n", "cnt"), "ent=entailment,cnt=contradiction", (E, N, C), "NLI"),
        (("n", "n", "n", "x"), "x=-", (N, N, N), "NLI"),
        (("y", "n"), "y=entailment,n=not_entailment", (E, "not_entailment"), "NLI"),
    ],
)
def test_labels_and_their_task(written, names, labels, task):
    corpus = read_corpus(pairs(*written), label_names=names)
    assert (tuple(corpus.labels), corpus.scheme.task) == (labels, task)


@pytest.mark.parametrize(
    ("written", "names", "message"),
    [
        (
            ("cnt", N, "ent", "cnt"),
            None,
            r"'cnt' \(2\), 'ent' \(1\), beside the known neutral.*'cnt=\?,ent=\?'",
        ),
        ((E, "entialment", 7), None, r"row 2: unknown labels 'entialment' \(1\), '7' \(1\)"),
        (SENTIMENT, None, "NAME=NAME"),
        (SENTIMENT, "positive=positive", r"unknown label 'negative'"),
        ((0, 1, 2), "entailment,neutral,contradicton", "mixes known labels with 'contradicton'"),
        ((0, 1, 2), "good,bad", r"unknown label '2'"),
        ((0, 1), "0=?,1=?", r"still has a \?"),
        (("y", "n"), "y=entailment", "unknown label 'n'"),
        (("SUPPORTS", "REFUTES"), "SUPPORTS=entailment", "different tasks"),
        (("0.5", "3.25"), None, "unknown labels '0.5'"),
        (("only", "only"), None, "unknown label 'only'"),
    ],
)
def test_labels_that_need_the_users_word(written, names, message):
    with pytest.raises(BiasAuditError, match=message):
        read_corpus(pairs(*written), label_names=names)


def test_a_task_has_at_most_twenty_labels():
    labels = [f"kind {letter}" for letter in string.ascii_lowercase]
    assert read_corpus(pairs(*labels[:20])).label_names == tuple(labels[:20])
    for source in (pairs(*labels[:21]), [read_corpus(pairs(*labels[i : i + 11])) for i in (0, 10)]):
        with pytest.raises(BiasAuditError, match="21 different labels"):
            read_corpus(source)


@pytest.mark.parametrize("values", [(1, 0), (True, False), ("1.0", "0.0")])
def test_a_column_called_is_duplicate_names_its_own_values(values):
    rows = [{"question1": "a", "question2": "b", "is_duplicate": value} for value in values]
    assert read_corpus(rows).labels == ["paraphrase", "not_paraphrase"]


def test_names_in_metadata_are_judged_like_written_labels():
    assert read_corpus(named(["a", "b", "c"], 2, 0)).labels == ["c", "a"]
    assert read_corpus(named(["REFUTES", "SUPPORTS"], 1, 0)).labels == ["supports", "refutes"]
    confirmed = "positive=positive,negative=negative"
    assert tuple(read_corpus(named(SENTIMENT, 0, 1, 2), label_names=confirmed).labels) == SENTIMENT
    assert read_corpus(named(["0", "1"], 0, 1)).scheme.is_unnamed
    with pytest.raises(BiasAuditError, match=r"unknown label 'hidden' \(1\).*'hidden=\?'"):
        read_corpus(named([E, N, "hidden"], 0, 1, 2))
    assert read_corpus(named([E, N, "hidden"], 0, 1, 2), label_names="hidden=-").labels == [E, N]


def test_files_of_one_task_join_whatever_their_letter_case():
    first, second = read_corpus(pairs("Agree", "Discuss")), read_corpus(pairs("unrelated", "AGREE"))
    assert read_corpus([first, second]).labels == ["Agree", "Discuss", "unrelated", "Agree"]


def test_a_file_with_only_neutral_joins_its_own_task():
    whole = read_corpus(pairs("Neutral", "good"), label_names="good=good")
    assert read_corpus([read_corpus(pairs(N)), whole]).labels == ["Neutral", "Neutral", "good"]


@pytest.mark.parametrize("other", [("good", "bad"), ("SUPPORTS", "REFUTES")])
def test_files_of_different_tasks_do_not_join(other):
    with pytest.raises(BiasAuditError, match="different tasks"):
        read_corpus([read_corpus(pairs(E, C)), read_corpus(pairs(*other))])


def test_a_file_with_no_header_may_have_labels_of_its_own(file):
    rows = pairs(*["agree", "discuss"] * 3)
    body = "".join("\t".join(row) + "\n" for row in rows)
    assert triples_of(read(file, body)) == rows
    with pytest.raises(BiasAuditError, match="Its columns are: the left, the right, stance"):
        read(file, ("the left\tthe right\tstance\n" + body) * 2)


@pytest.mark.parametrize("ending", ["jsonl", "csv", "tsv", "parquet"])
@pytest.mark.parametrize("task", ["own", "paraphrase", "passages"])
def test_saved_pairs_read_back_as_the_same_corpus(cli, tmp_path, example, task, ending):
    def row(premise, hypothesis, label):
        if task == "paraphrase":
            return {"question1": premise, "question2": hypothesis, "is_duplicate": int(label == E)}
        if task == "own":
            return {
                "text_a": premise,
                "text_b": hypothesis,
                "label": {E: "a", N: "B b", C: "c"}[label],
            }
        passages = [{"text": premise}, {"text": "More."}]
        return {
            "gold_evidence": passages,
            "text": hypothesis,
            "label": "SUPPORTS" if label == E else "REFUTES",
        }

    source = write(tmp_path / "in", jsonl(row(*triple) for triple in triples_of(example)))
    cli("baseline", source, "--pairs", f"pairs.{ending}", "--save-hard", f"hard.{ending}")
    corpus = read_corpus(source)
    assert triples_of(read_corpus(f"pairs.{ending}")) == triples_of(corpus)
    is_hard = bias_audit.baseline(corpus).pairs["hard"].to_numpy()
    assert triples_of(read_corpus(f"hard.{ending}")) == triples_of(corpus.take(is_hard))


@pytest.mark.parametrize("levels", [1, 2])
@pytest.mark.parametrize("has_empty_rows", [False, True])
def test_results_keep_a_frames_index(example, levels, has_empty_rows):
    frame = pd.DataFrame(records(triples_of(example))).assign(genre=["a", "b", "c"] * 90)
    frame.loc[::10, "label"] = "-"
    if has_empty_rows:
        frame.loc[3::20] = None
    if levels == 2:
        frame.index = pd.MultiIndex.from_arrays(
            [frame.index // 7, frame.index % 7], names=["x", "y"]
        )
    frame = frame.sample(frac=1, random_state=0)
    used = frame[frame["label"].isin([E, N, C])]
    result = bias_audit.overlap(frame, by="genre")
    halves = read_corpus([frame.iloc[:100], frame.iloc[100:]]).to_frame()
    for found in (read_corpus(frame).to_frame(), halves, result.pairs):
        pd.testing.assert_series_equal(found["hypothesis"], used["hypothesis"], check_dtype=False)
    assert result.parts["b"].pairs.index.equals(used.index[used["genre"] == "b"])


def test_options_for_a_corpus_that_was_read_are_not_ignored(file):
    corpus = read_corpus(pairs(E, N))
    for options in ({"label_names": "neutral=-"}, {"pretokenized": True}, {"label_column": "x"}):
        with pytest.raises(BiasAuditError, match=f"read already, so {next(iter(options))}="):
            read_corpus(corpus, **options)
    write(file, jsonl(records(pairs("yes"))))
    with pytest.warns(BiasAuditWarning, match="--label-names did not apply"):
        assert read_corpus([corpus, file], label_names="yes=entailment").labels == [E, N, E]


@pytest.mark.parametrize("options", [{"encoding": "cp1252"}, {"input_format": "csv"}])
def test_options_for_files_are_not_ignored_on_a_frame(options):
    corpus = read_corpus(pd.DataFrame(records(pairs(E, N))), **options)
    assert "DataFrame is not a file" in corpus.warnings[0]


def test_a_pretokenized_corpus_does_not_join_an_ordinary_one():
    with pytest.raises(BiasAuditError, match="pretokenized=True"):
        read_corpus([read_corpus(pairs(E), pretokenized=True), read_corpus(pairs(E))])


def test_unnamed_labels_give_the_same_report_and_no_word_of_their_meaning(example):
    numbers = example.label_ids.tolist()
    bare = bias_audit.report(
        zip(example.premises, example.hypotheses, numbers, strict=True), details=True, examples=0
    )
    columns = ["name", "verdict", "gain_points", "gain_points_low", "gain_points_high"]
    assert bare.to_frame()[columns].equals(bias_audit.report(example).to_frame()[columns])
    assert not re.search("entail|contradict|neutral|NLI", str(bare) + json.dumps(bare.to_dict()))
