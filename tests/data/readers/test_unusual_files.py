import json
import warnings

import pandas as pd
import pyarrow as pa
import pytest
from helpers import EXAMPLE, LABELS, TRIPLES, C, E, N, jsonl, read, records, write

import bias_audit
from bias_audit import BiasAuditError, BiasAuditWarning, probe
from bias_audit.data.readers.predictions.reading import read_predictions

THAI = [("ผู้ชายกำลังนอนหลับ", "ผู้หญิงกำลังวิ่ง", C)]


def test_a_script_that_is_cut_into_letters_gets_a_warning():
    english = [(f"Premise {i}", f"Hypothesis {i}", N) for i in range(14)]
    with pytest.warns(BiasAuditWarning, match="cut into single letters.*--pretokenized"):
        corpus = bias_audit.read_corpus(THAI + english)
    assert len(corpus.warnings) == 1


@pytest.mark.parametrize(
    ("triples", "pretokenized"), [(THAI, True), ([("他在睡觉", "她在跑步", C)], False)]
)
def test_segmented_text_and_chinese_get_no_such_warning(triples, pretokenized):
    with warnings.catch_warnings(action="error"):
        assert bias_audit.read_corpus(triples, pretokenized=pretokenized).warnings == ()


def test_integer_labels_as_numpy_writes_them(file):
    rows = "".join(f"p,h,{number:.18e}\n" for number in (2, 0, 1))
    assert read(file, "premise,hypothesis,label\n" + rows, label_names=LABELS).labels == [C, E, N]


def test_a_stray_line_above_a_json_array_is_named(file):
    with pytest.raises(BiasAuditError, match="line 1: broken JSON"):
        read(file, f"// exported on Monday\n{json.dumps(records(TRIPLES), indent=1)}")


@pytest.mark.parametrize("reader", [bias_audit.read_corpus, probe.load_predictions])
@pytest.mark.parametrize("opening", ["```json\n", "```\r\n", "Here they are:\n\n```jsonl\n"])
@pytest.mark.parametrize(
    "content",
    [json.dumps({"data": records(TRIPLES)}, indent=1), jsonl(records(TRIPLES)), json.dumps(LABELS)],
    ids=["object", "lines", "list"],
)
def test_json_in_a_markdown_fence_is_named(file, reader, opening, content):
    with pytest.raises(BiasAuditError, match="JSON inside a Markdown code fence"):
        reader(write(file, f"{opening}{content}\n```\n"))


def test_a_fence_inside_a_cell_is_part_of_the_reply(file):
    write(file, 'id,reply\n1,"Sure:\n```json\n{""label"": ""neutral""}\n```"\n')
    assert probe.load_predictions(file).answers.texts == [
        'Sure:\n```json\n{"label": "neutral"}\n```'
    ]


def test_answers_by_key_keep_their_keys_in_a_folder(tmp_path):
    corpus = [row | {"id": f"k{n}"} for n, row in enumerate(records(TRIPLES))]
    write(tmp_path / "test.json", json.dumps({row["id"]: row["label"] for row in corpus[::-1]}))
    result = probe.evaluate(probe.load_predictions(tmp_path), corpus)
    assert result.to_dict()["models"][0]["accuracy"] == 1


def test_an_object_with_no_answers_is_empty(file):
    with pytest.raises(BiasAuditError, match="is empty"):
        probe.load_predictions(write(file, '{"data": []}'))


def test_rows_in_python_have_no_heading():
    rows = [{"prediction": label} for label in ("unsure", *LABELS)]
    with pytest.raises(BiasAuditError, match="has 4 predictions"):
        probe.evaluate(probe.load_predictions(rows), TRIPLES)


@pytest.mark.parametrize("form", ["file", "folder", "rows", "arrow"])
def test_a_missing_answer_keeps_its_place_whatever_holds_it(tmp_path, form):
    rows = [{"prediction": label} for label in (C, None, N)]
    file = write(tmp_path / "test.jsonl", jsonl(rows))
    source = {"file": file, "folder": tmp_path, "rows": rows, "arrow": pa.Table.from_pylist(rows)}
    assert probe.load_predictions(source[form]).answers.texts == [C, "", N]


@pytest.mark.parametrize("header", [",".join(LABELS), "logit_0,logit_1,logit_2"])
def test_a_cell_that_is_no_score_is_named(file, header):
    write(file, f"{header}\n0.1,0.2,0.7\n0.5,#DIV/0!,0.2\n0.3,0.3,0.4\n")
    with pytest.raises(BiasAuditError, match=r"prediction 2: expected 3 scores.*#DIV/0!"):
        probe.load_predictions(file)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
@pytest.mark.parametrize(
    "content",
    [
        "neutral\n\ncafé\n",
        "id,prediction\n1,neutral\n2,\n3,café\n",
        '["neutral", null, "café"]',
        '{"id": 1, "pred": "neutral"}\n{"id": 2, "pred": ""}\n{"id": 3, "pred": "café"}\n',
    ],
)
def test_predictions_in_another_encoding(file, content, encoding):
    write(file, content.encode(encoding))
    (answers,) = read_predictions(file, [], None, encoding).answers
    assert answers.texts == ["neutral", "", "café"]


def test_all_splits_have_a_field_that_only_one_row_has(tmp_path):
    rows = records((f"Premise {i}", f"Hypothesis {i}", N) for i in range(30))
    rows[-1]["note"] = "checked"
    bias_audit.split(write(tmp_path / "all.jsonl", jsonl(rows)), tmp_path / "out", ending="csv")
    headers = [list(pd.read_csv(path)) for path in (tmp_path / "out").iterdir()]
    assert headers == [["premise", "hypothesis", "label", "note"]] * 3


@pytest.mark.parametrize("command", [["probe"], ["leakage", EXAMPLE, "--eval"]])
def test_an_encoding_can_be_aimed_at_a_file_of_predictions(cli, tmp_path, command):
    corpus = write(tmp_path / "corpus.jsonl", jsonl(records(TRIPLES)))
    answers = write(tmp_path / "answers.txt", f"{C}\n{E}\n{E}\n".encode("utf-16"))
    options = "--predictions", answers, "--encoding", "answers.txt:utf-16"
    assert "66.7" in cli(*command, corpus, *options).stdout
