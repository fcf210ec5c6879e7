"""In the form that they came in, rows are written byte for byte."""

import csv
import gzip
import io
import json
from collections import Counter
from datetime import datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import LABELS, jsonl, triples_of, write
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import arrow_tables, json_rows, pairs, texts

import bias_audit
from bias_audit import BiasAuditError
from bias_audit.data.writers.rows import own_ending, write_rows

quick = settings(max_examples=15)


def dealt(content, seed, name="in", **options):
    """The file's pairs, dealt to two files and to none: who got which, and the files' bytes."""
    with TemporaryDirectory() as folder:
        corpus = bias_audit.read_corpus(write(Path(folder, name), content), **options)
        part_ids = pd.Series([0, 1, *[0, 1, -1] * len(corpus)][: len(corpus)])
        part_ids = part_ids.sample(frac=1, random_state=seed).to_numpy()
        paths = [Path(folder, f"{part}.{own_ending(corpus)}") for part in "ab"]
        write_rows(corpus, paths, part_ids)
        return [
            ([i for i, part in enumerate(part_ids) if part == number], path.read_bytes())
            for number, path in enumerate(paths)
        ]


seeds = st.integers(0, 99)
ends = st.sampled_from(["\n", "\r\n"])


@quick
@given(json_rows(), ends, st.booleans(), seeds)
def test_json_lines(rows, end, is_compact, seed):
    lines = [json.dumps(row, separators=(",", ":") if is_compact else None) + end for row in rows]
    content = lines[0] + end + "{}" + end + "".join(lines[1:])
    for chosen, written in dealt(content.rstrip(), seed):
        assert written.decode() == "".join(lines[i] for i in chosen)


@quick
@given(
    st.lists(st.tuples(texts, texts), min_size=3, max_size=8),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    seeds,
)
def test_delimited_text_with_a_title_and_repeated_columns(notes, separator, quoting, codec, seed):
    def line(cells):
        text = io.StringIO()
        csv.writer(text, delimiter=separator, quoting=quoting).writerow(cells)
        return text.getvalue()

    header = "My corpus\r\n" + line(["", "premise", "hypothesis", "label", "vote", "vote"])
    lines = [line([f"0{i}", *row.values(), *notes[i]]) for i, row in enumerate(pairs(len(notes)))]
    content = header + lines[0] + "\r\n" + separator * 5 + "\r\n" + "".join(lines[1:])
    options = {"input_format": "tsv-quoted"} if separator == "\t" else {}
    for chosen, written in dealt(content.encode(codec), seed, encoding=codec, **options):
        assert written == (header + "".join(lines[i] for i in chosen)).encode(codec)


@pytest.mark.parametrize("codec", ["cp1252", "utf-16-be"])
def test_literal_tabs_keep_their_quotes_and_their_encoding(codec):
    header = "\ufeff" * (codec != "cp1252") + "sentence1\tsentence2\tlabel1\tgold_label\n"
    lines = [f'"Café {i}\th {i}" x' + "\tneutral" * (i + 2) + "\n" for i in range(6)]
    content = (header + "".join(lines)).encode(codec)
    for chosen, written in dealt(content, 0, encoding=codec.removesuffix("-be")):
        assert written.decode(codec) == header + "".join(lines[i] for i in chosen)


def by_column(rows, ids):
    return {name: {ids[i]: row[name] for i, row in rows.items()} for name in pairs(1)[0]}


JSON_LAYOUTS = {
    "array": lambda rows: list(rows.values()),
    "keyed": lambda rows: {f"u{i}": row for i, row in rows.items()},
    "wrapped": lambda rows: {"version": [1], "data": list(rows.values()), "end": None},
    "by column": lambda rows: by_column(rows, {i: f"u{i}" for i in rows}),
    "lists": lambda rows: {name: [row[name] for row in rows.values()] for name in pairs(1)[0]},
    "grid": lambda rows: [list(pairs(1)[0]), *(list(row.values())[:3] for row in rows.values())],
    "split": lambda rows: {
        "columns": list(pairs(1)[0]),
        "index": list(rows),
        "data": [list(row.values())[:3] for row in rows.values()],
    },
}


@settings(max_examples=5)
@pytest.mark.parametrize("layout", JSON_LAYOUTS.values(), ids=JSON_LAYOUTS)
@given(json_rows(), st.sampled_from([None, 2]), seeds)
def test_a_json_document_keeps_its_layout(layout, rows, indent, seed):
    for chosen, written in dealt(json.dumps(layout(dict(enumerate(rows))), indent=indent), seed):
        expected = json.dumps(layout({i: rows[i] for i in chosen}), indent=indent)
        assert written.decode() == expected + "\n"


def test_a_run_of_objects_and_one_part_of_a_document(tmp_path):
    rows = pairs(4)
    objects = [json.dumps(row, indent=1) + "\n" for row in rows]
    for chosen, written in dealt("".join(objects), 0):
        assert written.decode() == "".join(objects[i] for i in chosen)
    path = write(tmp_path / "all.json", json.dumps({"train": rows[:1], "dev": rows, "test": []}))
    write_rows(bias_audit.read_corpus(f"{path}::dev").take([1, 3]), [tmp_path / "out.json"])
    assert json.loads((tmp_path / "out.json").read_text()) == [rows[1], rows[3]]


def test_xml():
    rows = [f'<pair id="{i}" value="TRUE"><t>é &amp; {i}</t><h>h</h></pair>\n' for i in range(5)]
    start = '<?xml version="1.0" encoding="ISO-8859-1"?>\n<all a="1">\n'
    for chosen, written in dealt((start + "".join(rows) + "</all>").encode("latin-1"), 0):
        assert written.decode("latin-1") == start + "".join(rows[i] for i in chosen) + "</all>"


def to_parquet(table):
    pq.write_table(table, file := io.BytesIO())
    return file.getvalue()


def to_stream(table):
    with pa.ipc.new_stream(file := io.BytesIO(), table.schema) as writer:
        writer.write_table(table)
    return file.getvalue()


@quick
@given(arrow_tables(), st.booleans(), seeds)
def test_parquet_and_arrow_keep_their_schema_and_metadata(table, is_parquet, seed):
    def load(content):
        file = pa.BufferReader(content)
        return pq.read_table(file) if is_parquet else pa.ipc.open_stream(file).read_all()

    content = to_parquet(table) if is_parquet else to_stream(table)
    for chosen, written in dealt(content, seed):
        assert load(written).schema.equals(load(content).schema, check_metadata=True)
        assert repr(load(written).to_pylist()) == repr(load(content).take(chosen).to_pylist())


@pytest.mark.parametrize("index", [pd.RangeIndex(6, name="uid"), pd.RangeIndex(10, 22, 2)])
def test_an_index_that_parquet_has_only_in_its_metadata(index):
    frame = pd.DataFrame(pairs(6), index)
    for chosen, written in dealt(frame.to_parquet(), 0):
        pd.testing.assert_frame_equal(pd.read_parquet(io.BytesIO(written)), frame.iloc[chosen])


def test_a_workbook_keeps_its_values_and_text_stays_text():
    book, times = openpyxl.Workbook(), [datetime(2020, 1, 1, hour) for hour in range(5)]
    rows = [[*row.values(), times[i], "007", "=1+1", "#N/A", 0.1] for i, row in enumerate(pairs(5))]
    header = ["premise", "hypothesis", "label", "at", "id", "vote", "vote", "share"]
    for row in (header, *rows):
        book.active.append(row)
    for cell in book.active["F"]:
        cell.data_type = "s"
    book.save(file := io.BytesIO())
    first = dealt(file.getvalue(), 0)
    for chosen, written in first:
        sheet = openpyxl.load_workbook(io.BytesIO(written), data_only=True).active
        assert list(map(list, sheet.values)) == [header, *(rows[i] for i in chosen)]
    assert dealt(file.getvalue(), 0) == first


def test_infersents_three_files(tmp_path):
    for prefix, name in (("s1", "premise"), ("s2", "hypothesis"), ("labels", "label")):
        write(tmp_path / f"{prefix}.all", "".join(f"{row[name]} \n" for row in pairs(30)))
    bias_audit.split(tmp_path / "s1.all", tmp_path)
    parts = [bias_audit.read_corpus(tmp_path / f"s1.{name}") for name in ("train", "dev", "test")]
    written = [triple for part in parts for triple in triples_of(part)]
    assert sorted(written) == sorted(tuple(row.values()) for row in pairs(30))
    write(tmp_path / "s2.mended", "mine")
    with pytest.raises(BiasAuditError, match=r"would replace .*s2\.mended"):
        bias_audit.mend(tmp_path / "s1.all", tmp_path / "s1.mended")


def test_files_of_one_form_are_laid_end_to_end_under_one_header(tmp_path):
    header = "premise\thypothesis\tlabel\n"
    lines = [f"{chr(34) * (i < 10)}p {i}\th{i}\t{LABELS[i % 3]}\n" for i in range(20)]
    first = write(tmp_path / "a.txt", header + "".join(lines[:10]).rstrip())
    second = write(tmp_path / "b.txt.gz", gzip.compress((header + "".join(lines[10:])).encode()))
    write_rows(bias_audit.read_corpus([first, second]), [tmp_path / "out.txt"])
    assert (tmp_path / "out.txt").read_text() == header + "".join(lines)


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        (
            "a.jsonl",
            '{"s1": "a", "s2": "b", "label": "e", "x": NaN }\n',
            '"x": NaN, "weight": 0.5 }',
        ),
        ("a.jsonl", '{"s1":"a","s2":"b","label":"e","Weight":{"kg":1}}', '}, "audit_weight": 0.5}'),
        ("a.json", '[{"s1": "a", "s2": "b", "label": "e"}]', '"e", "weight": 0.5}]'),
        ("a.csv", 's1;s2;label\r\n"a";b;e\r\n', 'label;weight\r\n"a";b;e;0.5\r\n'),
        (
            "a.tsv",
            's1\ts2\tlabel\tnote\n"a" z\tb\te\n',
            'weight\ts1\ts2\tlabel\tnote\n0.5\t"a" z\tb\te\n',
        ),
    ],
)
def test_a_weight_is_added_and_the_rest_is_left(tmp_path, name, content, expected):
    corpus, output = bias_audit.read_corpus(write(tmp_path / name, content)), tmp_path / f"o{name}"
    write_rows(corpus, [output], added={"weight": pd.Series([0.5]).to_numpy()})
    assert expected in output.read_bytes().decode()


def test_mend_and_save_hard_copy_lines(tmp_path):
    lines = jsonl(row | {"score": float("nan")} for row in pairs(90)).splitlines()
    path = write(tmp_path / "in.json", "\n".join([*lines, lines[0]]))
    bias_audit.mend(path, tmp_path / "mended.json", only="negation")
    assert (tmp_path / "mended.json").read_text().splitlines() == lines
    bias_audit.baseline(path, save_hard=tmp_path / "hard.jsonl")
    assert set() < set((tmp_path / "hard.jsonl").read_text().splitlines()) <= set(lines)


@pytest.mark.parametrize(
    "name", ["corpora/glue_qnli_dev.tsv", "corpora/glue_snli_dev.tsv", "corpora/SICK_trial.txt"]
)
def test_the_splits_of_a_published_file_are_its_lines(tmp_path, data, name):
    bias_audit.split(data / name, tmp_path)
    header, *lines = (data / name).read_bytes().splitlines()
    files = [path.read_bytes().splitlines() for path in tmp_path.glob("*.tsv")]
    assert [file[0] for file in files] == [header] * 3
    assert Counter(line for file in files for line in file[1:]) == Counter(lines)


def test_a_wide_corpus_is_split_by_rows_and_mended_by_pairs(tmp_path):
    header = "id,premise,entailment,neutral,contradiction\n"
    lines = [f"0{i},p{i},yes{i},{f'n{i}' * (i != 3)},c{i}\n" for i in range(30)]
    path = write(tmp_path / "in.csv", header + lines[0] + ",,,,\n" + "".join(lines[1:]))
    result = bias_audit.split(path, tmp_path)
    for name, pairs_of_split in result.pairs.groupby("split"):
        own = [lines[int(premise[1:])] for premise in pairs_of_split.premise.unique()]
        assert (tmp_path / f"{name}.csv").read_text() == header + "".join(own)
        assert result.splits[name].id.tolist() == [line.split(",")[0] for line in own]
    bias_audit.mend(path, tmp_path / "mended.csv", only="negation")
    written = (tmp_path / "mended.csv").read_text().splitlines()
    assert written[:2] == ["id,premise,hypothesis,label", "00,p0,yes0,entailment"]
    assert written[10:12] == ["03,p3,yes3,entailment", "03,p3,c3,contradiction"]


@pytest.mark.parametrize("ending", ["jsonl", "csv"])
def test_a_premise_of_two_columns_stays_two_columns(tmp_path, ending):
    rows = [
        {"a": f"a{i}", "b": f"b{i}", "hypothesis": f"h{i}", "label": "-en"[i % 3]}
        for i in range(30)
    ]
    path = write(tmp_path / "in.jsonl", jsonl(rows))
    bias_audit.split(
        bias_audit.read_corpus(path, premise_column=["a", "b"]), tmp_path, ending=ending
    )
    read = pd.read_csv if ending == "csv" else partial(pd.read_json, lines=True)
    written = pd.concat(read(tmp_path / f"{name}.{ending}") for name in ("train", "dev", "test"))
    assert sorted(written.to_dict("records"), key=str) == sorted(rows, key=str)
