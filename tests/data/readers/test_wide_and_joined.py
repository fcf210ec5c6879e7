"""A hypothesis column for each label, and a premise in several columns."""

import json
import pickle

import pandas as pd
import pytest
from helpers import C, E, N, jsonl, read, triples_of, write

import bias_audit
from bias_audit import BiasAuditError, read_corpus
from bias_audit.core.records import as_json
from bias_audit.data.unlabelled import with_unlabelled

ROWS = [["p one", "e one", "n one", "c one"], ["p two", "e two", "", "c two"]]
PAIRS = [
    ("p one", "e one", E),
    ("p one", "n one", N),
    ("p one", "c one", C),
    ("p two", "e two", E),
    ("p two", "c two", C),
]


@pytest.mark.parametrize(
    "header",
    [
        f"premise,{E},{N},{C}",
        f"sentence1,hypothesis_{E},hypothesis_{N},hypothesis_{C}",
        "Premise,Entailment hypothesis,Neutral hypothesis,Contradiction hypothesis",
        "context,Hypothesis (entailed),Hypothesis (neutral),Hypothesis (contradictory)",
        "text,h_e,h_n,h_c",
    ],
)
def test_headers(file, header):
    corpus = read(file, "\n".join(["A title", header, *map(",".join, ROWS)]))
    assert triples_of(corpus) == PAIRS
    summary = as_json(corpus.summary())
    assert (summary["rows"], summary["skipped"]) == (2, {"empty_sentence": 1})
    assert summary["files"][0]["hypothesis_columns"] == header.split(",")[1:]


def test_forms(tmp_path):
    frame = pd.DataFrame(ROWS, ["x", "y"], ["premise", E, N, C])
    frame.to_parquet(tmp_path / "a")
    frame.to_json(tmp_path / "b", orient="records", lines=True)
    frame.to_json(tmp_path / "c")
    frame.to_csv(tmp_path / "d", sep="\t")
    nested = [{"premise": p, "hypotheses": {E: e, N: n, C: c}} for p, e, n, c in ROWS]
    for source in (frame, nested, *(tmp_path / name for name in "abcd")):
        assert triples_of(read_corpus(source)) == PAIRS
    assert read_corpus(frame).to_frame().index.tolist() == list("xxxyy")


def test_rows_keep_their_numbers_and_their_other_columns(file):
    header = "evidence,supports,refutes,topic\n"
    corpus = read(file, f"{header}a,s 1,r 1,art\n,,,\n{header}b,s 2,r 2,law\nc,,r 3,art\n")
    assert corpus.labels == ["supports", "refutes", "supports", "refutes", "refutes"]
    assert corpus.to_frame()["row"].tolist() == [1, 1, 4, 4, 5]
    assert corpus.summary().skipped == {"empty_sentence": 1, "repeated_header": 2}
    parts = bias_audit.length(corpus, by="topic").to_dict()["parts"]
    assert [(part["name"], part["corpus"]["pairs"]) for part in parts] == [("art", 3), ("law", 2)]


def test_several_columns_for_a_label_and_labels_of_ones_own():
    row = {"premise": "p", "neutral_1": "a b", "neutral_2": "c d", "entailment_1": "e f"}
    assert read_corpus([row]).labels == [N, N, E]
    own = [{"story": "p", "likely": "a b", "unlikely": "c d"}]
    corpus = read_corpus(own, premise_column="story", label_names="likely=yes,unlikely=no")
    assert corpus.labels == ["yes", "no"]


@pytest.mark.parametrize("cells", [(0.9, 1e-05, 0.1), ("90%", "0,5", "-"), (True, False, "x")])
def test_scores_are_not_hypotheses(cells):
    scores = dict(zip((E, N, C), cells, strict=True))
    ordinary = {"premise": "p", "hypothesis": "h", "label": N} | scores
    assert triples_of(read_corpus([ordinary])) == [("p", "h", N)]
    with pytest.raises(BiasAuditError, match="cannot tell which columns"):
        read_corpus([{"premise": "p", "conclusion": "h"} | scores])


def test_a_repeated_column_is_not_read_twice(file):
    with pytest.raises(BiasAuditError, match="2 columns called 'neutral'"):
        read(file, f"premise,{E},{N},{N}\np,a b,c d,e f\n")


PREMISES = [
    {"major": "All fly.", "minor": " It is one. ", "hypothesis": "It flies.", "label": E},
    {"major": [], "minor": "It is one.", "hypothesis": "It swims.", "label": N},
    {"major": ["Few fly.", "Few run."], "hypothesis": "All fly.", "label": C},
    {"major": None, "minor": "", "hypothesis": "None fly.", "label": C},
]


def test_a_premise_is_joined_from_several_columns():
    corpus = pickle.loads(pickle.dumps(read_corpus(PREMISES, premise_column=["major", "MINOR"])))
    assert corpus.premises == ["All fly. It is one.", "It is one.", "Few fly. Few run."]
    (source,) = corpus.rows.sources
    assert source.column(source.columns.premise).to_pylist() == [*corpus.premises, ""]
    assert [record for _, record in source.table.records()] == PREMISES
    assert len(bias_audit.length(corpus, by="label").parts) == 3


def test_the_premise_flag_is_repeated(cli, tmp_path):
    write(tmp_path / "a", jsonl(PREMISES))
    write(tmp_path / "b", f"p;q;h;{E}\n")
    flags = ["--premise-column", "minor", "--premise-column", "major", "--format", "json"]
    result = json.loads(cli("length", "a", *flags).stdout)
    assert result["corpus"]["files"][0]["premise_columns"] == ["minor", "major"]
    assert "premise_column:minor + major" in result["signature"]
    numbers = {"premise_column": ["2", "1"], "hypothesis_column": "3", "label_column": "4"}
    assert triples_of(read_corpus(tmp_path / "b", **numbers)) == [("q p", "h", E)]
    with pytest.raises(BiasAuditError, match="need different columns"):
        read_corpus(PREMISES, premise_column=["major", "hypothesis"])


def test_a_column_of_hypotheses_under_an_unknown_header_is_not_passed_over():
    headers = ("premise", "entailment", "neutral", "Contradicton")
    rows = [{name: f"The {name} of row {n}." for name in headers} for n in range(4)]
    with pytest.raises(BiasAuditError, match=r"none for contradiction.*Contradicton=\?"):
        read_corpus(rows)
    assert len(read_corpus(rows, label_names="Contradicton=contradiction")) == 12
    assert len(read_corpus(rows, label_names="Contradicton=-")) == 8


def test_a_row_with_no_label_keeps_its_joined_premise():
    rows = [{"a": "One.", "b": f"{n}.", "hypothesis": "H", "label": x} for n, x in enumerate("e-")]
    corpus = with_unlabelled(read_corpus(rows, premise_column=["a", "b"]))
    assert corpus.premises == ["One. 0.", "One. 1."]
