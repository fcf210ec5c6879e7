"""From a path or a Python object to the predictions in it."""

import io
import os
import re
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from bias_audit.core.errors import BiasAuditError
from bias_audit.data.columns import matching
from bias_audit.data.corpus import Corpus
from bias_audit.data.readers.formats import open_stream, open_table, split_name, table_of
from bias_audit.data.readers.grid import SAMPLE_ROWS
from bias_audit.data.readers.predictions import headerless, names
from bias_audit.data.readers.predictions.cells import answers_in
from bias_audit.data.readers.predictions.contents import PredictionFile
from bias_audit.data.readers.predictions.objects import (
    from_corpus,
    from_layout,
    from_object,
    refuse_columns,
)
from bias_audit.data.readers.predictions.tables import expected_table, from_table
from bias_audit.data.readers.streams import Stream, empty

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
