import bz2
import csv
import gzip
import io
import json
import lzma
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from helpers import LABELS, TRIPLES, C, E, N, jsonl, read, records, triples_of, write
from hypothesis import given
from hypothesis import strategies as st

from bias_audit import BiasAuditError, read_corpus
from bias_audit.data.readers import json_files, streams
from bias_audit.data.readers.opening import open_stream

HEADER = ("premise", "hypothesis", "label")


def delimited(triples, **options):
    text = io.StringIO()
    csv.writer(text, **options).writerows([HEADER, *triples])
    return text.getvalue().encode()


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def by_arrow(writer, table):
    content = io.BytesIO()
    with writer(content, table.schema) as file:
        for batch in table.to_batches(max_chunksize=1):
            file.write(batch)
    return content.getvalue()


def zipped(**members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def table_of(triples):
    return pa.Table.from_pylist(records(triples))


FORMS = {
    "jsonl": lambda rows: jsonl(records(rows)).encode(),
    "array": lambda rows: json.dumps(records(rows), ensure_ascii=False).encode(),
    "indented": lambda rows: "".join(json.dumps(r, indent=1) for r in records(rows)).encode(),
    "csv": delimited,
    "semicolons": lambda rows: delimited(rows, delimiter=";", quoting=csv.QUOTE_ALL),
    "tsv": lambda rows: delimited(rows, delimiter="\t"),
    "parquet": lambda rows: by_arrow(pyarrow.parquet.ParquetWriter, table_of(rows)),
    "arrow file": lambda rows: by_arrow(pa.ipc.new_file, table_of(rows)),
    "arrow stream": lambda rows: by_arrow(pa.ipc.new_stream, table_of(rows)),
    "xlsx": lambda rows: workbook(pairs=[HEADER, *rows]),
}
PACKINGS = {
    "plain": bytes,
    "gzip": gzip.compress,
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "zstd": lambda content: pa.compress(content, "zstd", asbytes=True),
    "zip": lambda content: zipped(member=content),
}
PIECES = [*"ab é猫,;|\t\n\"'\\{[", "N/A", "None", "42", "null", "1.0", "\u2028"]
sentences = st.lists(st.sampled_from(PIECES), max_size=6).map("".join).map(str.strip).filter(bool)
corpora = st.lists(st.tuples(sentences, sentences, st.sampled_from(LABELS)), min_size=1, max_size=5)


@pytest.mark.parametrize("form", FORMS)
@given(triples=corpora, packing=st.sampled_from(list(PACKINGS)))
def test_any_corpus_reads_back_from_any_form(file, form, triples, packing):
    assert triples_of(read(file, PACKINGS[packing](FORMS[form](triples)))) == triples


@given(corpora)
def test_any_corpus_reads_back_from_python_objects(triples):
    frame = pd.DataFrame(records(triples))
    for source in (triples, iter(records(triples)), frame, frame.itertuples(), table_of(triples)):
        assert triples_of(read_corpus(source)) == triples


@pytest.mark.parametrize("form", ["jsonl", "array", "csv", "tsv"])
def test_rows_survive_the_edges_of_blocks(file, form, example, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 50)
    monkeypatch.setattr(json_files, "BLOCK_BYTES", 50)
    triples = triples_of(example) + TRIPLES
    assert triples_of(read(file, FORMS[form](triples))) == triples


@pytest.mark.parametrize("packing", list(PACKINGS)[1:])
def test_a_truncated_archive_is_an_error(file, packing, example):
    content = PACKINGS[packing](FORMS["jsonl"](triples_of(example)))
    with pytest.raises(BiasAuditError, match="truncated or damaged"):
        read(file, content[:-20])


@pytest.mark.parametrize("form", ["array", "parquet", "arrow file", "arrow stream", "xlsx"])
@pytest.mark.parametrize("lost", [1, 8, 100])
def test_a_truncated_file_is_an_error(file, form, lost):
    with pytest.raises(BiasAuditError, match=r"truncated|cut short"):
        read(file, FORMS[form](TRIPLES)[:-lost])


def test_a_member_of_a_zip_is_named_by_its_ending(tmp_path):
    members = {"a/dev.jsonl": jsonl(records(TRIPLES)), "a/x.txt": "", "__MACOSX/a/dev.jsonl": ""}
    archive = write(tmp_path / "a.zip", zipped(**members))
    assert triples_of(read_corpus(f"{archive}::dev.jsonl")) == TRIPLES
    with pytest.raises(BiasAuditError, match=r"holds a/dev.jsonl, a/x.txt\. Name one"):
        read_corpus(archive)


def test_a_workbooks_notes_and_title_are_passed_over(file):
    content = workbook(notes=[["Read me"]], data=[["Our corpus"], [], HEADER, *TRIPLES, []])
    assert triples_of(read(file, content)) == TRIPLES


def test_two_sheets_of_data_need_a_name(file):
    write(file, workbook(train=[HEADER, *TRIPLES], dev=[HEADER, TRIPLES[0]]))
    assert len(read_corpus(f"{file}::dev")) == 1
    with pytest.raises(BiasAuditError, match="several sheets with data: train, dev"):
        read_corpus(file)


def test_parallel_files_must_have_the_same_length(tmp_path):
    for name, lines in zip(("s1", "s2", "labels"), zip(*TRIPLES, strict=True), strict=True):
        write(tmp_path / f"{name}.dev", "\n".join(lines))
    assert triples_of(read_corpus(tmp_path / "s1.dev")) == TRIPLES
    write(tmp_path / "s2.dev", "one line")
    with pytest.raises(BiasAuditError, match=r"s2\.dev ends before line 2"):
        read_corpus(tmp_path / "s1.dev")


def test_a_hugging_face_dataset_brings_its_label_names_and_its_order(tmp_path):
    import datasets

    dataset = datasets.Dataset.from_list(records([("a", "b", 0), ("c", "d", 2), ("e", "f", -1)]))
    dataset = dataset.cast_column("label", datasets.ClassLabel(names=[C, N, E])).select([2, 1, 0])
    dataset.save_to_disk(tmp_path / "saved", num_shards=2)
    for source in (dataset, dataset.to_iterable_dataset(), tmp_path / "saved"):
        corpus = read_corpus(source)
        assert triples_of(corpus) == [("c", "d", E), ("a", "b", C)]
        assert corpus.summary().skipped == {"unlabelled": 1}
    with pytest.warns(match="overrides"):
        assert read_corpus(dataset, label_names=[E, N, C]).labels == [C, E]


def test_several_sources_are_one_corpus(file):
    corpus = read_corpus([write(file, delimited(TRIPLES[:1])), pd.DataFrame(records(TRIPLES[1:]))])
    assert triples_of(corpus) == TRIPLES
    assert corpus.to_frame()["row"].tolist() == [1, 1, 2]


def rewritten(content, *replacements):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = {name: archive.read(name).decode() for name in archive.namelist()}
    for old, new in replacements:
        members = {name: text.replace(old, new) for name, text in members.items()}
    return zipped(**members)


def test_a_carriage_return_in_a_cell_is_white_space(file):
    assert read(file, workbook(pairs=[HEADER, ("a", "b._x000D_", E)])).hypotheses == ["b."]


def test_a_merged_premise_belongs_to_each_of_its_rows(file):
    rows = [["Our corpus"], HEADER, ("a", "b", E), (None, "c", N), ("d", "e", C), ["Part two"]]
    merges = '<mergeCell ref="A1:C1"/><mergeCell ref="A3:A4"/><mergeCell ref="A6:C6"/>'
    merging = "</sheetData>", f"</sheetData><mergeCells>{merges}</mergeCells>"
    corpus = read(file, rewritten(workbook(pairs=rows), merging))
    assert triples_of(corpus) == [("a", "b", E), ("a", "c", N), ("d", "e", C)]


def test_a_pair_that_is_merged_over_two_rows_counts_once(file):
    merges = "".join(f'<mergeCell ref="{column}2:{column}3"/>' for column in "ABC")
    merging = "</sheetData>", f"</sheetData><mergeCells>{merges}</mergeCells>"
    rows = [HEADER, TRIPLES[0], (None, None, None), *TRIPLES[1:]]
    assert triples_of(read(file, rewritten(workbook(pairs=rows), merging))) == TRIPLES


def test_a_formulas_error_is_no_sentence(file):
    corpus = read(file, workbook(pairs=[HEADER, *TRIPLES, ("a", "#N/A", E)]))
    assert (triples_of(corpus), corpus.summary().skipped) == (TRIPLES, {"empty_sentence": 1})


def test_strict_open_xml(file):
    usual, strict = "http://schemas.openxmlformats.org/", "http://purl.oclc.org/ooxml/"
    parts = ("spreadsheetml/2006/main", "officeDocument/2006/relationships")
    renaming = [(usual + part, strict + part.replace("2006/", "")) for part in parts]
    assert triples_of(read(file, rewritten(FORMS["xlsx"](TRIPLES), *renaming))) == TRIPLES


def test_an_open_document_spreadsheet_with_a_merged_cell(file):
    def cell(text, height=1):
        attributes = f'office:value-type="string" table:number-rows-spanned="{height}"'
        return f"<table:table-cell {attributes}><text:p>{text}</text:p></table:table-cell>"

    rows = ["".join(map(cell, row)) for row in (HEADER, *TRIPLES)]
    rows += [cell("Tall.", 2) + cell("a") + cell("neutral")]
    rows += ["<table:covered-table-cell/>" + cell("b") + cell("neutral")]
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("table", "office", "text")
    )
    table = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    members = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": f'<table:table {spaces} table:name="a">{table}</table:table>',
    }
    merged = [("Tall.", "a", "neutral"), ("Tall.", "b", "neutral")]
    assert triples_of(read(file, zipped(**members))) == [*TRIPLES, *merged]


@pytest.mark.parametrize("ending", ["\r", "\r\n"])
@pytest.mark.parametrize("block", [1, 7, 50])
def test_the_limit_is_on_a_row_whatever_ends_it(file, ending, block, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_BYTES", block)
    monkeypatch.setattr(streams, "MAX_ROW_BYTES", 100)
    corpus = read(file, delimited(TRIPLES * 9, lineterminator=ending))
    assert triples_of(corpus) == TRIPLES * 9


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("packing", ["plain", "zstd", "zip"])
def test_any_form_reads_from_standard_input(form, packing, monkeypatch):
    monkeypatch.setattr(streams, "_COPY_BYTES", 64)
    content = PACKINGS[packing](FORMS[form](TRIPLES))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert triples_of(read_corpus("-")) == TRIPLES


def test_an_opened_pipe_is_whole_at_its_path(monkeypatch):
    monkeypatch.setattr(streams, "_COPY_BYTES", 64)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"line\n" * 10_000)))
    stream, _ = open_stream("-")
    assert stream.path.read_bytes() == b"line\n" * 10_000
