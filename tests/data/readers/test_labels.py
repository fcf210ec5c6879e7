import re

import pandas as pd
import pytest
from helpers import C, E, N, jsonl, read, records
from hypothesis import given
from hypothesis import strategies as st

import bias_audit
from bias_audit import BiasAuditError, read_corpus
from bias_audit.data.readers.label_names import LabelNames, blanks
from bias_audit.data.schemes import spelling


def labelled(*labels, column="label"):
    return [{"premise": "a", "hypothesis": "b", column: label} for label in labels]


def test_usual_spellings():
    assert read_corpus(labelled("ENTAILMENT", " n ", "contradictory", "", -1)).labels == [E, N, C]
    assert read_corpus(labelled("entails", "Non-Entailment")).labels == [E, "not_entailment"]


@pytest.mark.parametrize("labels", [(2, 0, 1, -1), (2.0, 0.0, 1.0, None), ("2.0", "0", 1, "−1")])
def test_bare_integers_are_not_named(file, labels):
    for source in (labelled(*labels), pd.DataFrame(labelled(*labels))):
        corpus = read_corpus(source)
        assert (corpus.labels, corpus.scheme.is_unnamed) == (["2", "0", "1"], True)
    result = bias_audit.overlap(read(file, jsonl(labelled(*labels))))
    assert "--label-names '0=?,1=?,2=?'" in result.to_dict()["warnings"][0]


@pytest.mark.parametrize(
    ("labels", "names", "expected"),
    [
        ((1, 0), None, "0 1"),
        ((10, 2, 1, -1), None, "1 2 10"),
        ((1, -1), None, "-1 1"),
        ((-2, -1, 0, 1, 2), None, "-2 -1 0 1 2"),
        ((-1, 0, 1), "-1=-", "0 1"),
        ((-1, 0, 1), "-1=-1,0=0,1=1", "-1 0 1"),
        ((0, 1, 2), "2=-", "0 1"),
    ],
)
def test_any_few_integers_are_labels(labels, names, expected):
    corpus = read_corpus(labelled(*labels, column="gold"), label_names=names)
    assert corpus.label_names == tuple(expected.split())


def test_files_are_joined_only_once_their_integers_are_named_or_said_to_be_alike():
    frames = [pd.DataFrame(labelled(0, 1)), pd.DataFrame(labelled(1, 2))]
    with pytest.raises(BiasAuditError, match=r"label_names='1=\?,2=\?'.*'0=0,1=1,2=2' for each"):
        read_corpus(frames)
    with pytest.raises(BiasAuditError, match=r"label_names='0=\?,1=\?' for DataFrame, [^=]*$"):
        read_corpus([frames[0], pd.DataFrame(labelled(E, N))])
    alike = [read_corpus(frame, label_names="0=0,1=1,2=2") for frame in frames]
    assert read_corpus(alike).labels == ["0", "1", "1", "2"]


@given(st.lists(st.text("ab ,=:\"\\?*'\n\x1b\u200bé"), min_size=1, unique_by=spelling))
def test_blanks_are_read_back_whatever_the_values_hold(values):
    filled = re.sub(r'("(?:[^"\\]|\\.)*")|\?', lambda found: found[1] or E, blanks(values))
    assert filled.isprintable()
    assert LabelNames.parse(filled).meanings == dict.fromkeys(map(spelling, values), E)


@pytest.mark.parametrize(
    ("labels", "names", "expected"),
    [
        ((0, 2), "contradiction,neutral,entailment", [C, E]),
        ((0, 1), "entailment,neutral,neutral=not_entailment", [E, "not_entailment"]),
        ((0, 1, 2), "0=2,1=1,2=0", ["2", "1", "0"]),
        ((1, 3), {1: E, 3: C}, [E, C]),
        (("Yes", "no", "?"), "yes=entailment,no=contradiction,?=-", [E, C]),
        ((True, False), "true=e,false=c", [E, C]),
        (("entails", "n"), "neutral=not_entailment", [E, "not_entailment"]),
        ((E, C), "entailment=contradiction,contradiction=entailment", [C, E]),
    ],
)
def test_label_names(labels, names, expected):
    assert read_corpus(labelled(*labels), label_names=names).labels == expected


def test_one_list_of_names_does_not_serve_two_files(tmp_path):
    paths = [tmp_path / "a", tmp_path / "b"]
    for path in paths:
        path.write_text(jsonl(labelled(0, 1)))
    with pytest.raises(BiasAuditError, match="must say which file"):
        read_corpus(paths, label_names="neutral,entailment")


def test_gold_is_preferred_to_a_column_called_label():
    rows = [row | {"gold_label": C, "model_label": N} for row in labelled(E)]
    assert read_corpus(rows).labels == [C]


def test_nested_fields_and_keys_in_another_case(file):
    rows = [{"example": row} for row in records([("a", "b", E)] * 60)]
    rows.append({"Example": {"Premise": 42, "hypothesis": "d", "LABEL": C}})
    columns = {f"{role}_column": f"example.{role}" for role in ("premise", "hypothesis", "label")}
    corpus = read(file, jsonl(rows), **columns)
    assert (len(corpus), corpus.premises[-1], corpus.labels[-1]) == (61, "42", C)


def test_parts_ignore_slips_of_typing_and_count_their_own_skipped_rows():
    genres = ["news", " NEWS", "news.", "café", "cafe\u0301", "news"]
    rows = [row | {"genre": g} for row, g in zip(labelled(E, C, "-", N, N, E), genres, strict=True)]
    parts = bias_audit.overlap(rows, by="Genre").to_dict()["parts"]
    assert [(part["name"], part["corpus"]["rows"], part["corpus"]["labels"]) for part in parts] == [
        ("news", 4, {E: 2, N: 0, C: 1}),
        ("café", 2, {E: 0, N: 2, C: 0}),
    ]


def test_a_column_called_file_is_not_mixed_with_the_names_of_files():
    frames = [pd.DataFrame(labelled(E)).assign(file="x"), pd.DataFrame(labelled(C))]
    with pytest.raises(BiasAuditError, match="use by='source file'"):
        bias_audit.length(frames, by="file")
    assert len(bias_audit.length(frames, by="source file").parts) == 2


def test_a_mistyped_name_gets_a_warning():
    assert "'nuetral'" in read_corpus(labelled(E, N), label_names="nuetral=-").warnings[0]


def test_a_column_that_starts_late_is_found(file):
    corpus = read(file, jsonl([*labelled(E) * 60, labelled(C)[0] | {"genre": "late"}]))
    assert list(bias_audit.overlap(corpus, by="genre").parts) == ["(empty)", "late"]


def test_frames_are_told_apart_and_their_missing_values_are_missing():
    frame = pd.DataFrame(
        records([("a", "b", E), (None, None, None), (None, "b", E), ("c", "d", C)])
    )
    for source in (frame, frame.convert_dtypes().itertuples(index=False)):
        assert read_corpus(source).to_frame()["row"].tolist() == [1, 4]
    parts = bias_audit.overlap([frame, frame], by="file").parts
    assert list(parts) == ["DataFrame (1)", "DataFrame (2)"]


def test_the_advice_on_unnamed_integers_tells_of_minus_one():
    rows = [("a", "b", -1), ("a", "c", 0), ("a", "d", 1)]
    with pytest.raises(BiasAuditError, match="-1 may be a label"):
        read_corpus(rows)
    assert read_corpus(rows, label_names={-1: C, 0: N, 1: E}).labels == [C, N, E]
