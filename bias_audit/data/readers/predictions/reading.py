"""From a path or a Python object to the predictions in it."""

import io
import os
import re
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from bias_audit.core.errors import BiasAuditError, UsageError, option, shortened
from bias_audit.data.columns import matching
from bias_audit.data.corpus import Corpus
from bias_audit.data.readers.columnar import object_table
from bias_audit.data.readers.grid import SAMPLE_ROWS
from bias_audit.data.readers.json_layouts import BareValues, table_in
from bias_audit.data.readers.opening import open_stream, open_table, split_name, table_of
from bias_audit.data.readers.predictions import headerless, names
from bias_audit.data.readers.predictions.cells import answers_in
from bias_audit.data.readers.predictions.contents import PredictionFile
from bias_audit.data.readers.predictions.tables import expected_table, from_table, with_empty_rows
from bias_audit.data.readers.streams import Stream, empty
from bias_audit.data.readers.tables import RawTable, RecordList, cell_text

_NPY_MAGIC = b"\x93NUMPY"
_HEAD_BYTES = 2**16
_JSON_LIST = re.compile(r'\s*\[\s*(["\[\d-]|null|true|false|NaN|\])')
_USUAL_NAMES = names.USUAL_PREDICTION_COLUMNS


def read_predictions(
    source: Any, patterns: Sequence[str], id_column: str | None, encoding: str | None = None
) -> PredictionFile:
    """`patterns` name the columns of predictions; with none, the usual names are tried."""
    if isinstance(source, str | os.PathLike):
        return _from_file(os.fspath(source), patterns, id_column, encoding)
    if isinstance(source, Corpus):
        return from_corpus(source, patterns, id_column)
    return from_object(source, "predictions", patterns, id_column)


def _from_file(
    name: str, patterns: Sequence[str], id_column: str | None, encoding: str | None
) -> PredictionFile:
    expected = expected_table(patterns, id_column)
    path, part = split_name(name)
    if Path(path).is_dir():
        return from_table(open_table(name, expected, encoding), patterns, id_column)
    if part is not None and zipfile.is_zipfile(path):
        stream, part = open_stream(name, encoding)
    else:
        stream, _ = open_stream(path, encoding)
    if stream.head().startswith(_NPY_MAGIC) and part is None:
        file = from_object(_array_in(stream), stream.name, patterns, id_column)
        return replace(file, paths=(stream.path,))

    table = table_of(stream, part, expected, _format_of(stream))
    if not table.columns:
        raise empty(table.name)
    if not headerless.has_no_header(table):
        return from_layout(table, patterns, id_column)
    line_count = len(stream.read_utf8().splitlines())
    return _without_heading(headerless.from_headerless(table, line_count), patterns)


def _without_heading(file: PredictionFile, patterns: Sequence[str]) -> PredictionFile:
    """A file of one column was read as lines, and the first of them may be the column's name."""
    texts = file.answers[0].texts
    under_a_title = matching(names.PREDICTED_LABEL, texts[:SAMPLE_ROWS])
    heading = next(filter(None, under_a_title or texts), "")
    if file.is_one_a_line and matching(heading, [*_USUAL_NAMES, *patterns]):
        answers = answers_in(texts[texts.index(heading) + 1 :], file.name, heading)
        file = replace(file, answers=[answers], is_column_chosen=bool(patterns))
        patterns = [pattern for pattern in patterns if not matching(pattern, [heading])]
    refuse_columns(patterns, file.name)
    return file


def _format_of(stream: Stream) -> str | None:
    """The forms that only predictions have, since a corpus needs several columns."""
    head = stream.read_utf8(_HEAD_BYTES).decode(errors="replace")
    if _JSON_LIST.match(head):
        return "json"
    # Under a single heading, quotes hold a reply of several lines together.
    is_one_column = matching(head.partition("\n")[0], _USUAL_NAMES)
    return "tsv-quoted" if is_one_column and re.search(r'\n"[^"\n]*\n', head) else None


def _array_in(stream: Stream) -> Any:
    try:
        return np.load(io.BytesIO(stream.read()), allow_pickle=False)
    except (ValueError, EOFError, MemoryError) as error:
        raise BiasAuditError(
            f"{stream.name} is damaged, or holds Python objects, which could run code and are not "
            "loaded. Save an array of numbers or of text, as in numpy.save(path, list(labels))."
        ) from error


def from_corpus(corpus: Corpus, patterns: Sequence[str], id_column: str | None) -> PredictionFile:
    """Predictions that stand in the corpus's own files, beside the pairs."""
    tables = [source.table for source in corpus.rows.sources]
    if len(tables) == 1 and isinstance(tables[0], RawTable):
        return from_table(tables[0], patterns, id_column)
    rows = (record for table in tables for _, record in table.data_records())
    file = from_table(RecordList(corpus.name, rows), patterns, id_column)
    return replace(file, paths=tuple(corpus.paths))


def from_object(
    source: Any, name: str, patterns: Sequence[str], id_column: str | None
) -> PredictionFile:
    if isinstance(source, tuple) and hasattr(source, "predictions"):  # from `Trainer.predict`
        source = source.predictions
        if isinstance(source, tuple):  # the logits, and then hidden states, as BART returns them
            source = source[0]
    if hasattr(source, "itertuples"):
        return from_table(object_table(_with_index(source)), patterns, id_column)
    if hasattr(source, "num_rows"):
        return from_table(object_table(source), patterns, id_column)
    if isinstance(source, Mapping):
        table = table_in(_as_json(source), name, expected_table(patterns, id_column))
        return from_layout(table, patterns, id_column)
    if not isinstance(source, Iterable) or getattr(source, "ndim", 1) == 0:
        raise UsageError(
            f"Cannot read predictions from {shortened(repr(source))}. Give a file, a list of "
            "labels, an array of scores or a table."
        )
    rows = source.tolist() if hasattr(source, "tolist") else list(source)
    if rows and all(isinstance(row, Mapping) for row in rows):
        return from_table(RecordList(name, rows), patterns, id_column)
    refuse_columns(patterns, name)
    loaded = {}
    if hasattr(source, "reindex") and hasattr(source, "index"):  # a Series
        loaded[names.FRAME_INDEX] = list(map(cell_text, source.index))
    return PredictionFile(name, [answers_in(rows, name)], loaded)


def _with_index(frame: Any) -> Any:
    """A named index is a column like any other."""
    if all(name is not None and name not in frame.columns for name in frame.index.names):
        return frame.reset_index()
    return frame.assign(**{names.FRAME_INDEX: list(map(cell_text, frame.index))})


def _as_json(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _as_json(each) for key, each in value.items()}
    return (
        value.tolist()
        if hasattr(value, "tolist")
        else list(value)
        if isinstance(value, tuple)
        else value
    )


def from_layout(table: RawTable, patterns: Sequence[str], id_column: str | None) -> PredictionFile:
    """A table that has a header, or JSON's bare values."""
    if not isinstance(table, BareValues):
        return with_empty_rows(from_table(table, patterns, id_column))
    refuse_columns(patterns, table.name)
    ids = {"id": list(table.keys)} if table.keys else {}
    return PredictionFile(
        table.name, [answers_in(table.values, table.name)], ids, paths=table.paths
    )


def refuse_columns(patterns: Sequence[str], name: str) -> None:
    if patterns:
        raise BiasAuditError(
            f"{name} has no named columns, so {option('prediction_column')} cannot apply to it."
        )
