"""Tables that are not simply rows in one file: JSON layouts, paths into lists, XML and folders."""

import io
import json
import pickle
import tarfile

import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from helpers import TRIPLES, C, E, N, jsonl, read, records, triples_of, write

import bias_audit
from bias_audit import BiasAuditError, read_corpus
from bias_audit.data.readers import json_files

ROWS = records(TRIPLES)
FRAME = pd.DataFrame(ROWS, index=[7, 30, 2])


@pytest.mark.parametrize("indent", [0, 2])
@pytest.mark.parametrize("orient", ["columns", "index", "split", "table", "values", "records"])
def test_pandas_layouts(file, orient, indent):
    assert triples_of(read(file, FRAME.to_json(orient=orient, indent=indent))) == TRIPLES


@pytest.mark.parametrize(
    "document",
    [
        FRAME.to_dict("list"),
        FRAME.set_axis(["x", "y", "z"]).to_dict(),
        {"x": ROWS[0], "y": ROWS[1], "z": ROWS[2]},
        {"data": ROWS},
        {
            "version": 1.25,
            "authors": [{"name": "A"}],
            "examples": [r | {"p": float("nan")} for r in ROWS],
        },
    ],
)
def test_other_layouts_whatever_their_size(file, document, monkeypatch):
    monkeypatch.setattr(json_files, "BLOCK_BYTES", 2)
    monkeypatch.setattr(json_files, "MAX_ROW_BYTES", 110)  # less than the table, not than a row
    assert triples_of(read(file, json.dumps(document))) == TRIPLES


def test_columns_are_matched_by_index_and_not_by_order(file):
    document = FRAME.to_dict()
    document["label"] = dict(reversed(document["label"].items()))
    assert triples_of(read(file, json.dumps(document))) == TRIPLES
    del document["premise"][7]
    corpus = read(file, json.dumps(document))
    assert (triples_of(corpus), corpus.summary().skipped) == (TRIPLES[1:], {"empty_sentence": 1})


def test_one_row_with_a_list_in_it_is_still_a_row(file):
    assert triples_of(read(file, json.dumps(ROWS[0] | {"earlier": ROWS}))) == TRIPLES[:1]


def test_one_of_several_tables_is_named_by_its_key(file):
    with pytest.raises(BiasAuditError, match="several tables: train, dev"):
        read(file, json.dumps({"train": ROWS, "dev": ROWS[:1]}))
    assert triples_of(read_corpus(f"{file}::dev")) == TRIPLES[:1]
    with pytest.raises(BiasAuditError, match="no key 'test'"):
        read_corpus(f"{file}::test")


def tar():
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("dev.jsonl"))
    return content.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            json.dumps({"documents": [{"text": "a"}], "labels": {"x": {"hypothesis": "b"}}}),
            "not a table with a pair in each row.*read_corpus",
        ),
        (json.dumps({"data": [{"left": "a", "right": "b"}]}), "Its columns are: left, right"),
        (
            json.dumps({"premise": ["a"], "hypothesis": ["b", "c"], "label": [E]}),
            "different lengths",
        ),
        (json.dumps({"data": ROWS}, indent=1)[:-20], "line 1\\d: broken JSON"),
        (jsonl(ROWS).replace("}", "", 1), "line 1: broken JSON"),
        (tar(), "a tar archive"),
        (pickle.dumps(ROWS), "a pickle"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Git LFS pointer"),
        ("<!DOCTYPE html>\n<html></html>", "a web page"),
        ('<?xml version="1.0"?><rows/>', "no <pair> elements"),
        ("<corpus>\n<pair><t>a & b</t></pair></corpus>", "broken XML.*line 2"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_what_is_not_read_is_named(file, content, message):
    with pytest.raises(BiasAuditError, match=message):
        read(file, content)


def in_every_form(rows, folder):
    pyarrow.parquet.write_table(pa.Table.from_pylist(rows), folder / "a")
    files = write(folder / "b", jsonl(rows)), write(folder / "c", json.dumps({"data": rows}))
    return rows, folder / "a", pd.read_parquet(folder / "a"), *files


def test_a_path_goes_into_lists(tmp_path):
    rows = [
        {"premise": {"en": p}, "texts": {"all": ["Satz", h]}, "votes": [{"choices": [label]}]}
        for p, h, label in TRIPLES
    ]
    paths = {"premise_column": "premise.en", "hypothesis_column": "texts.all.1"}
    for source in in_every_form(rows, tmp_path):
        corpus = read_corpus(source, **paths, label_column="votes.0.choices.0")
        assert triples_of(corpus) == TRIPLES
        assert list(bias_audit.length(corpus, by="texts.all.0").parts) == ["Satz"]
        with pytest.raises(BiasAuditError, match=r"no column 'votes\.1\.choices'"):
            read_corpus(source, **paths, label_column="votes.1.choices")


def test_passages_are_joined(tmp_path):
    passages = [{"section": "x", "text": "One. "}, {"section": "y", "text": "Two."}]
    rows = [
        {"gold_evidence": passages[:n], "text": "h", "label": "REFUTES"} for n in (2, 1, 1, 1, 0)
    ]
    for source in in_every_form(rows, tmp_path):
        corpus = read_corpus(source)
        assert (corpus.premises[:2], corpus.warnings) == (["One. Two.", "One."], ())
        assert corpus.summary().skipped == {"empty_sentence": 1}
        assert (
            read_corpus(
                source, premise_column="gold_evidence.section", hypothesis_column="text"
            ).premises[0]
            == "x y"
        )


def test_a_list_of_hypotheses_is_joined_only_on_request_or_if_the_corpus_is_in_tokens():
    with pytest.raises(BiasAuditError, match="hypothesis holds lists"):
        read_corpus([("a", ["b", "c"], E)])
    assert read_corpus([("a", ["b", "c"], E)], hypothesis_column="hypothesis.*").hypotheses == [
        "b c"
    ]
    assert read_corpus([(["a", "."], ["b", "c"], E)]).hypotheses == ["b c"]


def test_a_nested_class_label_brings_its_names():
    import datasets

    text, label = datasets.Value("string"), datasets.ClassLabel(names=[C, N, E])
    features = {"premise": text, "hypothesis": text, "gold": {"label": label}, "all": [label]}
    rows = [{"premise": "a", "hypothesis": "b", "gold": {"label": n}, "all": [n]} for n in range(3)]
    dataset = datasets.Dataset.from_list(rows, datasets.Features(features))
    for column in ("gold.label", "all.0"):
        assert read_corpus(dataset, label_column=column).labels == [C, N, E]


@pytest.mark.parametrize(
    ("attribute", "answers", "labels"),
    [
        ("entailment", ("YES", "NO"), [E, "not_entailment"]),
        ("value", ("TRUE", "FALSE"), [E, "not_entailment"]),
        ("entailment", ("YES", "NO", "UNKNOWN"), [E, C, N]),
        ("entailment", ("ENTAILMENT", "CONTRADICTION", "UNKNOWN"), [E, C, N]),
    ],
)
def test_rtes_xml(file, attribute, answers, labels):
    opening = '<?xml version="1.0" encoding="ISO-8859-1"?>\n<!DOCTYPE c SYSTEM "rte.dtd">\n<c>'
    pairs = (
        f'<pair {attribute}="{a}" task="IE"><t>é &amp; <b>b</b></t><h>c</h></pair>' for a in answers
    )
    corpus = read(file, f"{opening}{''.join(pairs)}</c>".encode("latin-1"))
    assert triples_of(corpus) == [("é & b", "c", label) for label in labels]
    assert list(bias_audit.length(corpus, by="task").parts) == ["IE"]


def repository(folder, *names):
    """A file for each name, with the next of the three pairs."""
    for name, row in zip(names, ROWS, strict=False):
        (folder / name).parent.mkdir(exist_ok=True, parents=True)
        if name.endswith(".parquet"):
            pyarrow.parquet.write_table(pa.Table.from_pylist([row]), folder / name)
        else:
            write(folder / name, jsonl([row]))
    write(folder / "README.md", "# Pairs")
    write(folder / "dataset_infos.json", "{}")
    return folder


@pytest.mark.parametrize(
    "names",
    [
        (
            "data/train-00000-of-00002.parquet",
            "data/train-00001-of-00002.parquet",
            "data/test.parquet",
        ),
        ("en/train/9.jsonl", "en/train/10.jsonl", "en/test/0.jsonl"),
    ],
)
def test_a_split_of_a_hub_folder(tmp_path, names):
    corpus = read_corpus(repository(tmp_path, *names[:2]))
    assert (triples_of(corpus), corpus.paths) == (TRIPLES[:2], [tmp_path / n for n in names[:2]])
    with pytest.raises(BiasAuditError, match=r"several splits: \w+/test, \w+/train"):
        read_corpus(repository(tmp_path, *names))
    assert triples_of(read_corpus(f"{tmp_path}::train")) == TRIPLES[:2]
    with pytest.raises(BiasAuditError, match="no split 'dev'"):
        read_corpus(f"{tmp_path}::dev")


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["train-00000-of-00002.parquet"], "only 1 of its 2 files"),
        (["train.parquet", "train.jsonl"], "more than once"),
        (["train.parquet", "train-00000-of-00001.parquet"], "more than once"),
        ([], "a folder with no"),
    ],
)
def test_a_folder_must_hold_each_row_once(tmp_path, names, message):
    with pytest.raises(BiasAuditError, match=message):
        read_corpus(repository(tmp_path, *names))


def test_a_split_of_a_dataset_dict(tmp_path):
    import datasets

    train, test = datasets.Dataset.from_list(ROWS), datasets.Dataset.from_list(ROWS[:1])
    splits = datasets.DatasetDict(train=train, test=test)
    splits.save_to_disk(tmp_path)
    assert triples_of(read_corpus(f"{tmp_path}::test")) == TRIPLES[:1]
    assert triples_of(read_corpus(datasets.DatasetDict(train=train))) == TRIPLES
    for source in (tmp_path, splits):
        with pytest.raises(BiasAuditError, match="several splits"):
            read_corpus(source)


def test_a_gap_among_numbered_files_is_an_error(tmp_path):
    (tmp_path / "train").mkdir()
    for number in (0, 2):
        FRAME.to_parquet(tmp_path / "train" / f"{number:04}.parquet")
    with pytest.raises(BiasAuditError, match="a gap in the numbers"):
        read_corpus(tmp_path)
    FRAME.to_parquet(tmp_path / "train" / "0001.parquet")
    assert len(read_corpus(tmp_path)) == 9
