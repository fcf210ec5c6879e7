"""Corpora that are already Python objects."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from bias_audit.core.errors import BiasAuditError, UsageError, listed, shortened
from bias_audit.data.readers.columnar import ColumnarTable
from bias_audit.data.readers.raw import SAMPLE_RECORDS, RawTable, flattened, told_apart
from bias_audit.data.readers.records import field_names, unused_name
from bias_audit.data.sources import Record

_TRIPLE = ("premise", "hypothesis", "label")


class RecordList(RawTable):
    def __init__(self, name: str, rows: Iterable[Any], paths: tuple[Path, ...] = ()) -> None:
        self.name, self.paths = name, paths
        self.rows = [self._record(row, number) for number, row in enumerate(rows, 1)]
        self.columns = field_names(self.rows[:SAMPLE_RECORDS])

    def records(self) -> Iterator[tuple[int, Record]]:
        return enumerate(self.rows, 1)

    def all_columns(self) -> list[str]:
        return field_names(self.rows)

    def _record(self, row: Any, number: int) -> Record:
        if isinstance(row, Mapping):
            return dict(row)
        if isinstance(row, tuple) and set(_TRIPLE) <= set(getattr(row, "_fields", ())):
            return dict(zip(row._fields, row, strict=True))  # type: ignore[attr-defined]
        if isinstance(row, Iterable) and not isinstance(row, str) and len(row := list(row)) == 3:
            return dict(zip(_TRIPLE, row, strict=True))
        raise BiasAuditError(
            f"{self.at(number)}: expected a dict or a (premise, hypothesis, label) triple, "
            f"not {shortened(repr(row))}."
        )


class FrameTable(RawTable):
    name = "DataFrame"

    def __init__(self, frame: Any) -> None:
        self.frame, self.index = frame.rename(columns=str), frame.index
        self.original = frame.copy(deep=False)
        self.headings = told_apart(list(self.with_index().columns))
        sample = self._records_of(self.frame.head(SAMPLE_RECORDS))
        self.columns = field_names([record for _, record in sample])
        self.columns += list(self.frame.columns[self.frame.columns.duplicated()])

    def records(self) -> Iterator[tuple[int, Record]]:
        return self._records_of(self.frame)

    def whole_records(self) -> Iterator[Record]:
        frame = self.with_index().set_axis(list(self.headings), axis=1)
        return (record for _, record in self._records_of(frame))

    def with_index(self) -> Any:
        """The frame with its index as columns, unless that says nothing or is there already."""
        frame = self.frame.reset_index(drop=True)
        if self.index.names == [None] and self.index.equals(frame.index):
            return frame
        for level, name in reversed(list(enumerate(self.index.names))):
            ids = self.index.get_level_values(level).to_series(index=frame.index)
            name = "index" if name is None else str(name)
            if name not in frame or not ids.equals(frame[name]):
                frame.insert(0, unused_name(frame.columns, name), ids)
        return frame

    def parse_quickly(self, columns: Sequence[str]) -> pa.Table | None:
        if not set(columns) <= set(self.frame.columns):
            return None
        return flattened(pa.Table.from_pandas(self.frame[list(columns)], preserve_index=False))

    @staticmethod
    def _records_of(frame: Any) -> Iterator[tuple[int, Record]]:
        rows = frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)
        names = list(frame.columns)
        return enumerate((dict(zip(names, row, strict=True)) for row in rows), 1)


def object_table(source: Any) -> RawTable:
    """Libraries' types are told by their methods, so that none has to be imported."""
    if _is_dataset_dict(source):
        if len(source) > 1:
            raise BiasAuditError(
                f"This DatasetDict holds several splits: {listed(source)}. Pass one of them, "
                "as in dataset[SPLIT], or a list of those to join."
            )
        (source,) = source.values()
    if isinstance(source, pa.Table):
        return _table_behind(source, "Arrow table", source)
    if hasattr(source, "itertuples"):
        return FrameTable(source)
    if hasattr(source, "features") and hasattr(source, "num_rows"):
        return _dataset_table(source.with_format("arrow", columns=source.column_names)[:], source)
    if hasattr(getattr(source, "features", None), "arrow_schema"):  # a streamed dataset
        rows = list(source.with_format(None))
        return _dataset_table(pa.Table.from_pylist(rows, source.features.arrow_schema), source)
    if isinstance(source, Mapping) or not isinstance(source, Iterable):
        raise UsageError(
            f"Cannot read a corpus from a {type(source).__name__}. Pass a path, a DataFrame, an "
            "Arrow table, one split of a Dataset, or an iterable of dicts or triples."
        )
    return RecordList("rows", source)


def _is_dataset_dict(source: Any) -> bool:
    if not isinstance(source, Mapping) or not source:
        return False
    return all(hasattr(split, "features") for split in source.values())


def _dataset_table(table: pa.Table, dataset: Any) -> RawTable:
    """With the dataset's features, which name its integer labels."""
    info = json.dumps({"info": {"features": dataset.features.to_dict()}})
    return _table_behind(dataset, "Dataset", table.replace_schema_metadata({"huggingface": info}))


def _table_behind(original: Any, name: str, table: pa.Table) -> RawTable:
    held = ColumnarTable.holding(name, table)
    held.original = original
    return held
