import csv
import io

import pandas as pd
import pytest
from helpers import C, E, N, jsonl, read, records, write

from bias_audit import read_corpus
from bias_audit.data.readers.tables import RawTable

ROWS = [("a ", "b", E), ("skipped ", " x", "-"), ("c", "\u00a0d\u3000", N), (" e", "f", C)]
NONE, START, END, BOTH = [False, False], [True, False], [False, True], [True, True]
PADDING = [[END, NONE], [NONE, BOTH], [START, NONE]]


def delimited(separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("premise", "hypothesis", "label"), *ROWS])
    return text.getvalue()


@pytest.fixture(autouse=True, params=["quick", "slow"])
def either_path(request, monkeypatch):
    if request.param == "slow":
        for form in ("delimited.DelimitedTable", "json_files.JsonLines", "columnar.FrameTable"):
            monkeypatch.setattr(
                f"bias_audit.data.readers.{form}.parse_quickly", RawTable.parse_quickly
            )


def test_trimmed_white_space_is_remembered(tmp_path):
    files = write(tmp_path / "a", jsonl(records(ROWS))), write(tmp_path / "b", delimited("\t"))
    for source in (ROWS, pd.DataFrame(records(ROWS)), *files):
        corpus = read_corpus(source)
        assert (corpus.premises, corpus.hypotheses) == (["a", "c", "e"], ["b", "d", "f"])
        assert corpus.padding.tolist() == PADDING


def test_the_space_after_a_comma_is_not_padding(file):
    assert read(file, delimited(",")).padding.tolist() == [*PADDING[:2], [NONE, NONE]]
    corpus = read(file, 'label,premise,hypothesis\r\ne,  "a, b", c\r\n')
    assert corpus.premises == ["a, b"]
    assert not corpus.padding.any()


def test_line_endings_are_not_padding(tmp_path):
    for name, lines in zip(("s1", "s2", "labels"), zip(*ROWS, strict=True), strict=True):
        write(tmp_path / f"{name}.dev", "\r\n".join(lines) + "\r\n")
    assert read_corpus(tmp_path / "s1.dev").padding.tolist() == PADDING


def test_padding_follows_its_pairs():
    corpus = read_corpus([read_corpus(ROWS).take([2, 0]), read_corpus(ROWS)])
    assert corpus.padding.tolist() == [PADDING[2], PADDING[0], *PADDING]
