"""In another form every value is kept, or the column is refused by name."""

import csv
import json
import math
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory

import datasets
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import LABELS, jsonl, triples_of, write
from hypothesis import given, settings
from tables import arrow_tables, json_rows, pairs

import bias_audit
from bias_audit import BiasAuditError
from bias_audit.data.writers import cells
from bias_audit.data.writers.rows import write_rows


def rows_in(path):
    if path.suffix == ".parquet":
        return pq.read_table(path).to_pylist()
    if path.suffix == ".arrow":
        return pa.ipc.open_stream(path.read_bytes()).read_all().to_pylist()
    with path.open(encoding="utf-8", newline="") as file:
        if path.suffix in (".csv", ".tsv"):
            return list(csv.DictReader(file, delimiter="," if path.suffix == ".csv" else "\t"))
        return json.load(file) if path.suffix == ".json" else list(map(json.loads, file))


def converted(source, path, **options):
    write_rows(bias_audit.read_corpus(source, **options), [path])
    return rows_in(path)


def is_same(new, old):
    """A field that is missing is null, and text stands for the value that it spells."""
    if isinstance(new, str) and not isinstance(old, str):
        if isinstance(old, date | time | Decimal):
            return (pd.Timestamp if isinstance(old, datetime) else str)(new) in (old, str(old))
        if isinstance(old, dict | list):
            return is_same(json.loads(new), old)
        return new == ("" if old is None else str(old))
    if isinstance(old, dict):
        return all(is_same(new.get(name), old.get(name)) for name in {*new, *old})
    if isinstance(old, list | tuple):
        return len(new) == len(old) and all(map(is_same, new, old))
    if isinstance(old, float) and math.isnan(old):
        return isinstance(new, float) and math.isnan(new)
    return new == old and isinstance(new, bool) == isinstance(old, bool)


def require_kept_or_refused(source, rows, ending):
    with TemporaryDirectory() as folder:
        try:
            written = converted(source, Path(folder, f"out.{ending}"))
        except BiasAuditError as error:
            others = {name for row in rows for name in row} - set(pairs(1)[0])
            assert any(f"the column {name!r} holds" in str(error) for name in others)
            assert list(Path(folder).iterdir()) == []
        else:
            assert len({tuple(row) for row in written}) == 1
            assert is_same(written, rows)


@settings(max_examples=30)
@pytest.mark.parametrize("ending", ["jsonl", "json", "csv", "tsv", "parquet", "arrow"])
@given(json_rows())
def test_random_rows(ending, rows):
    require_kept_or_refused(rows, rows, ending)


@settings(max_examples=20)
@pytest.mark.parametrize("ending", ["jsonl", "csv"])
@given(arrow_tables())
def test_random_typed_tables(ending, table):
    exact = [c.cast(pa.string()) if c.type == pa.time64("ns") else c for c in table.columns]
    require_kept_or_refused(table, pa.table(exact, table.column_names).to_pylist(), ending)


@pytest.mark.parametrize(
    ("values", "ending", "reason"),
    [
        ([{}, {}], "parquet", "an empty object"),
        (["cut \ud83d", ""], "parquet", "half of a Unicode character"),
        (["cut \ud83d", ""], "csv", "half of a Unicode character"),
        ([1, "a"], "parquet", "both 1 and 'a'"),
        ([[0.5], [True]], "parquet", "both 0.5 and True"),
        ([2**53 + 1, 0.5], "parquet", "a number with too many digits"),
        ([10**25, 1], "arrow", "a number with too many digits"),
        (["ok", "=1+1"], "csv", "'=1\\+1', which a spreadsheet would run"),
        (["ok", " @SUM(A1)"], "tsv", "' @SUM.*which a spreadsheet would run"),
    ],
)
def test_a_refusal_names_the_column_and_a_form_that_works(tmp_path, values, ending, reason):
    rows = [row | {"x": value} for row, value in zip(pairs(2), values, strict=True)]
    with pytest.raises(BiasAuditError, match=f"the column 'x' holds {reason}.*Write .jsonl"):
        converted(rows, tmp_path / f"out.{ending}")
    assert converted(rows, tmp_path / "out.jsonl") == rows


def test_what_no_spreadsheet_runs_and_what_was_in_a_csv_already_is_written(tmp_path):
    rows = [row | {"x": x} for row, x in zip(pairs(4), ["-", "-1,5", "+3e-2", "-5%"], strict=True)]
    assert converted(rows, tmp_path / "a.csv") == rows
    path = write(tmp_path / "b.csv", ',s1,s2,label,v,v\n0,- a,b,e,=1,"x, ""y""",\n1,c,d,e, lead,\n')
    write_rows(bias_audit.read_corpus(path), [tmp_path / "b.tsv"])
    assert (tmp_path / "b.tsv").read_text().splitlines() == [
        "\ts1\ts2\tlabel\tv\tv",
        '0\t- a\tb\te\t=1\t"x, ""y"""',
        "1\tc\td\te\t lead\t",
    ]
    with pytest.raises(BiasAuditError, match="2 columns called 'v'"):
        converted(path, tmp_path / "b.jsonl")
    assert bias_audit.report(path, only="length").pairs["v (2)"].tolist() == ['x, "y"', ""]


@pytest.mark.parametrize("block", [4, 10_000])
def test_all_splits_have_one_schema(tmp_path, monkeypatch, block):
    monkeypatch.setattr(cells, "_BLOCK_ROWS", block)
    rows = [row | {"score": 1, "tags": [], "id": 1, "meta": {}} for row in pairs(30)]
    rows[-1] |= {"score": 0.5, "tags": ["a"], "note": "late", "id": 2**63, "meta": {"a": 1}}
    bias_audit.split(write(tmp_path / "in.jsonl", jsonl(rows)), tmp_path, ending="parquet")
    (schema,) = {pq.read_schema(path) for path in tmp_path.glob("*.parquet")}
    expected = [pa.float64(), pa.list_(pa.string()), pa.uint64(), pa.struct({"a": pa.int64()})]
    assert schema.types[3:] == [*expected, pa.string()]


def test_a_time_at_midnight_does_not_cut_the_others_to_dates(tmp_path):
    book, times = openpyxl.Workbook(), [datetime(2020, 1, 1), datetime(2020, 1, 1, 13, 30)]
    book.active.append(["premise", "hypothesis", "label", "at", "day"])
    for row, at in zip(pairs(2), times, strict=True):
        book.active.append([*row.values(), at, at.date()])
    book.save(tmp_path / "in.xlsx")
    rows = converted(tmp_path / "in.xlsx", tmp_path / "out.parquet")
    assert [(row["at"], row["day"]) for row in rows] == [(at, at.date()) for at in times]


@pytest.mark.parametrize("ending", ["csv", "jsonl", "parquet"])
def test_keys_and_an_index_become_a_column(tmp_path, ending):
    frame, ids = (
        pd.DataFrame(pairs(3), pd.Index(["u7", "u8", "u9"], name="uid")),
        ["u7", "u8", "u9"],
    )
    sources = {
        "uid": frame,
        "id": write(tmp_path / "keyed.json", frame.to_json(orient="index")),
        "index": write(tmp_path / "split.json", frame.to_json(orient="split")),
    }
    for name, source in sources.items():
        assert [row[name] for row in converted(source, tmp_path / f"out.{ending}")] == ids
    assert converted(frame.reset_index(drop=True), tmp_path / f"out.{ending}") == pairs(3)


def test_a_repeated_key_is_refused_since_it_would_hide_a_row(tmp_path):
    row = json.dumps(pairs(1)[0])
    with pytest.raises(BiasAuditError, match="a key more than once: u1"):
        bias_audit.read_corpus(write(tmp_path / "a.json", f'{{"u1": {row}, "u1": {row}}}'))


def test_glues_further_labels_get_columns(tmp_path):
    path = write(tmp_path / "a.tsv", "s1\ts2\tlabel1\tgold_label\na\tb\tn\tc\te\tneutral\n")
    (row,) = converted(path, tmp_path / "out.jsonl")
    assert [row[name] for name in ("label1", "label2", "label3", "gold_label")] == [
        *"nce",
        "neutral",
    ]


def test_sentences_that_are_nested_read_back_from_a_flat_form(tmp_path):
    rows = [{"ex": {"p": ["a", "b"], "h": "c"}, "label": "neutral"}]
    converted(rows, tmp_path / "out.csv", premise_column="ex.p", hypothesis_column="ex.h")
    assert triples_of(bias_audit.read_corpus(tmp_path / "out.csv")) == [("a b", "c", "neutral")]


@pytest.fixture
def dataset():
    rows = [row | {"label": i % 3, "genre": i % 2} for i, row in enumerate(pairs(60))]
    dataset = datasets.Dataset.from_list(rows)
    dataset = dataset.cast_column("label", datasets.ClassLabel(names=list(LABELS)))
    return dataset.cast_column("genre", datasets.ClassLabel(names=["news", "talk"]))


def test_names_in_metadata_stay_there_or_are_written_out(tmp_path, dataset):
    dataset.to_parquet(tmp_path / "in.parquet")
    bias_audit.split(tmp_path / "in.parquet", tmp_path)
    schema = pq.read_schema(tmp_path / "dev.parquet")
    assert datasets.Features.from_arrow_schema(schema) == dataset.features
    row = converted(tmp_path / "in.parquet", tmp_path / "out.csv")[1]
    assert (row["label"], row["genre"]) == ("neutral", "talk")


def test_a_dataset_comes_back_as_one(dataset):
    shuffled = dataset.shuffle(seed=0)
    result = bias_audit.split(shuffled)
    assert result.splits["dev"].features == dataset.features
    expected = result.pairs.premise[result.pairs.split == "dev"].tolist()
    assert list(result.splits["dev"]["premise"]) == expected
    kept = bias_audit.mend(shuffled, weights=True, only="negation").kept
    assert kept.remove_columns("weight").to_list() == shuffled.to_list()
    assert kept.features["genre"] == dataset.features["genre"]


def test_a_frame_comes_back_with_its_types_and_index(tmp_path):
    index = pd.MultiIndex.from_product([["a", "b"], range(30)], names=["file", "n"])
    frame = pd.DataFrame(pairs(60), index).astype({"label": "category"})
    frame = frame.assign(at=pd.Timestamp(1, tz="UTC"), votes=pd.array([1, None] * 30, "Int8"))
    frame[7] = 0.5
    result = bias_audit.split(frame, tmp_path, ending="parquet")
    for name, part in result.splits.items():
        pd.testing.assert_frame_equal(part, frame[result.pairs.split == name])
    saved = pd.read_parquet(tmp_path / "test.parquet").set_index(["file", "n"])
    pd.testing.assert_frame_equal(saved, part.rename(columns=str), check_column_type=False)
    mended = bias_audit.mend(pd.concat([frame, frame[:5]]), only="negation")
    pd.testing.assert_frame_equal(mended.kept, frame)
    assert mended.pairs.votes.dtype == "Int8"


def test_a_period_is_not_written_as_the_number_that_stores_it(tmp_path):
    frame = pd.DataFrame(pairs(2)).assign(month=pd.period_range("2020-01", periods=2, freq="M"))
    frame.to_parquet(tmp_path / "in.parquet")
    with pytest.raises(BiasAuditError, match=r"'month' holds .* Period.*Write \.parquet"):
        converted(tmp_path / "in.parquet", tmp_path / "out.csv")
