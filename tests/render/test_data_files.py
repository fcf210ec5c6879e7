"""Arrow writes `--pairs` where it can, and the bytes must be those of the plain loop."""

import csv
import json
import math
import random
import struct

import pandas as pd
import pyarrow as pa
import pytest
from helpers import LABELS, C, E, jsonl, write
from pyarrow.parquet import read_table, write_table

import bias_audit
from bias_audit.core import work
from bias_audit.render import data_files

ENDINGS = ["csv", "tsv", "jsonl", "parquet"]
_PIECES = [*"\",\t\\=+-@ a1.%é猫😀'", "\xa0", "\u3000", "\u2003", "\x1f", "\x7f", "\u2028", "1e5"]
_NUMBERS = [1e-4, 9.9e-5, 1e-7, 1e9 + 0.5, 999_999_999.5, 0.1 + 0.2, -2.5, 5e-324]


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr("bias_audit.data.readers.streams.BLOCK_BYTES", 2000)
    monkeypatch.setattr("bias_audit.data.readers.columnar.BLOCK_ROWS", 17)
    monkeypatch.setattr("bias_audit.data.originals._BLOCK_BYTES", 2500)
    monkeypatch.setattr("bias_audit.data.originals._BLOCK_PAIRS", 23)


def hostile_rows(pieces=(*_PIECES, "\r", "\n", "\0")):
    """Every seventh has no label, and is skipped."""
    chooser = random.Random(0)

    def text():
        return "".join(chooser.choices(pieces, k=chooser.randrange(4)))

    return [
        {
            "premise": f"{text()} p{i}",
            "hypothesis": f"{text()} h{i}",
            "label": "-" if i % 7 == 3 else LABELS[i % 3],
            "=note": chooser.choice([None, text(), text()]),
            "row": chooser.choice([None, i, -(2**63)]),
            "score": chooser.choice([None, chooser.random(), *_NUMBERS]),
            "is_hard": chooser.choice([None, True, False]),
            "votes": chooser.choice([None, [], [text()], [text(), None, text()]]),
            "spans": chooser.choice([[[1, 2], []], None]),
        }
        for i in range(120)
    ]


def saved_both_ways(result, folder, ending, monkeypatch):
    """What is saved, whether Arrow wrote it, and what the plain loop writes."""
    rows, form = result._view.pair_blocks, data_files.writer_for(f"pairs.{ending}")
    form.of_frames(rows(), folder / f"plain.{ending}")
    fell_back = []

    def of_frames(*arguments):
        fell_back.append(True)
        return form.of_frames(*arguments)

    monkeypatch.setitem(data_files._WRITERS, f".{ending}", form._replace(of_frames=of_frames))
    data_files.save_rows(rows(), folder / f"saved.{ending}")
    saved, plain = (folder / f"{name}.{ending}" for name in ("saved", "plain"))
    if ending == "parquet":
        return (
            repr(read_table(saved).to_pylist()),
            not fell_back,
            repr(read_table(plain).to_pylist()),
        )
    return saved.read_bytes(), not fell_back, plain.read_bytes()


def as_jsonl(path):
    write(path, jsonl(hostile_rows()))


def as_csv(path):
    rows = hostile_rows([piece for piece in _PIECES if piece != " "])
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])


def as_parquet_with_label_names(path):
    rows = [row | {"label": i % 4 - 1} for i, row in enumerate(hostile_rows())]
    table = pa.Table.from_pylist(rows)
    table = table.append_column("weight", pa.array([0.1, math.nan, 3] * 40, pa.float32()))
    table = table.append_column("genre", pa.array(["a", "b"] * 60).dictionary_encode())
    features = {"label": {"_type": "ClassLabel", "names": list(LABELS)}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    write_table(table.replace_schema_metadata(metadata), path)


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("save", [as_jsonl, as_csv, as_parquet_with_label_names])
def test_arrow_writes_what_the_plain_loop_would(tmp_path, monkeypatch, save, ending):
    save(tmp_path / "corpus")
    result = bias_audit.report(tmp_path / "corpus", only="overlap,negation,antonyms")
    saved, by_arrow, plain = saved_both_ways(result, tmp_path, ending, monkeypatch)
    assert by_arrow
    assert saved == plain


@pytest.mark.parametrize(
    "late",
    [
        '"new": "x"',
        '"score": 1',
        '"score": NaN',
        '"row": 1.0',
        '"row": 18446744073709551616',
        '"row": "1"',
        '"row": 1, "row": 2',
        '"is_hard": 1',
        '"=note": 5',
        r'"=note": "\udc00"',
        '"votes": {"a": 1}',
        '"votes": [1]',
    ],
)
def test_a_late_row_that_arrow_could_misread_changes_nothing(tmp_path, monkeypatch, late):
    last = f'{{"premise": "p", "hypothesis": "h", "label": "neutral", {late}}}'
    write(tmp_path / "corpus", jsonl(hostile_rows()) + last)
    result = bias_audit.report(tmp_path / "corpus", only="length")
    for ending in ("jsonl", "parquet"):
        saved, _, plain = saved_both_ways(result, tmp_path, ending, monkeypatch)
        assert saved == plain


def test_files_with_other_columns_are_not_written_under_one_header(tmp_path):
    for name in "ab":
        write(tmp_path / name, jsonl([{"premise": "p", "hypothesis": name, "label": E, name: 1}]))
    result = bias_audit.report([tmp_path / "a", tmp_path / "b"], only="length")
    result._save_pairs(tmp_path / "pairs.csv")
    assert [line[:20] for line in (tmp_path / "pairs.csv").read_text().splitlines()[1:]] == [
        f"p,a,entailment,1,,{tmp_path}"[:20],
        f"p,b,entailment,,1,{tmp_path}"[:20],
    ]


def test_any_double_is_spelt_as_python_spells_it(tmp_path):
    chooser = random.Random(0)
    numbers = [0.0, -0.0, 3.0, 1e9, 1e15, 1e16, 1e22, float("inf"), *_NUMBERS]
    numbers += [chooser.uniform(-1, 1) * 10 ** chooser.randrange(-6, 12) for _ in range(500)]
    numbers += [struct.unpack("f", struct.pack("f", chooser.random()))[0] for _ in range(500)]
    data_files.save_rows([pd.DataFrame({"x": numbers, "y": 1})], tmp_path / "numbers.csv")
    assert (tmp_path / "numbers.csv").read_text().split()[1:] == [f"{x!r},1" for x in numbers]


def test_the_cells_that_got_an_apostrophe_are_counted(tmp_path):
    result = bias_audit.length([("=a", "-1.5", E), ("b", "@c", C)])
    with pytest.warns(bias_audit.BiasAuditWarning, match="2 cells start like a formula"):
        result._save_pairs(tmp_path / "pairs.csv")


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_the_bytes_do_not_depend_on_the_cores(tmp_path, monkeypatch, ending):
    as_jsonl(tmp_path / "corpus")
    result = bias_audit.report(tmp_path / "corpus", only="length")
    for threads in (1, 4):
        monkeypatch.setattr(work, "THREADS", threads)
        result._save_pairs(tmp_path / f"{threads}.{ending}")
    assert (tmp_path / f"1.{ending}").read_bytes() == (tmp_path / f"4.{ending}").read_bytes()
