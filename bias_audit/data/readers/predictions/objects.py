"""Predictions that are already Python objects: lists, arrays, dicts, frames or a corpus."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from bias_audit.core.errors import BiasAuditError, UsageError, option, shortened
from bias_audit.data.corpus import Corpus
from bias_audit.data.readers.in_memory import RecordList, object_table
from bias_audit.data.readers.json_layouts import BareValues, table_in
from bias_audit.data.readers.predictions import names
from bias_audit.data.readers.predictions.cells import answers_in
from bias_audit.data.readers.predictions.contents import PredictionFile
from bias_audit.data.readers.predictions.tables import expected_table, from_table, with_empty_rows
from bias_audit.data.readers.raw import RawTable
from bias_audit.data.readers.records import cell_text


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
