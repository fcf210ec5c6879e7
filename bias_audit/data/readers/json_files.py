"""JSON Lines, and JSON that holds an array or a run of objects."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json

from bias_audit.core.errors import BiasAuditError
from bias_audit.core.work import in_threads, progress
from bias_audit.data.readers.json_scanner import MAX_DEPTH, decode_line, scanning
from bias_audit.data.readers.raw import SAMPLE_RECORDS, JsonPlaces, RawTable, flattened
from bias_audit.data.readers.records import field_names, value_at
from bias_audit.data.readers.streams import Stream
from bias_audit.data.sources import TEXT, Record

_ARROW_TYPES = {bool: pa.bool_(), int: pa.int64(), float: pa.float64()}


class JsonTable(RawTable):
    position_unit = "line"
    stream: Stream

    def __init__(self, stream: Stream) -> None:
        self.stream, self.name, self.paths = stream, stream.name, (stream.path,)
        self.sample = [record for _, record in islice(self.data_records(), SAMPLE_RECORDS)]
        self.columns = field_names(self.sample)

    def all_columns(self) -> list[str]:
        return field_names(record for _, record in self.records())

    def _as_record(self, value: Any, line: int) -> Record:
        if not isinstance(value, dict):
            raise BiasAuditError(
                f"{self.at(line)}: each row must be a JSON object, as in "
                '{"premise": "...", "hypothesis": "...", "label": "neutral"}.'
            )
        return value


class JsonLines(JsonTable):
    ending = "jsonl"

    def row_texts(self) -> Iterator[bytes]:
        """The text of each row, with its line break."""
        lines = (line for block in self.stream.blocks() for line in block.splitlines(keepends=True))
        return (line for line in lines if b"{" in line)

    def records(self) -> Iterator[tuple[int, Record]]:
        for number, line in enumerate(self.stream.lines(), 1):
            if line.strip():
                yield number, self._as_record(decode_line(line, self.name, number), number)

    def parse_quickly(self, columns: Sequence[str]) -> pa.Table | None:
        options = pyarrow.json.ParseOptions(
            explicit_schema=pa.schema(_fields(columns, self.sample)),
            unexpected_field_behavior="ignore",
        )
        tables = []
        with progress(f"Reading {self.name}", None, " rows") as advance:
            for table in in_threads(partial(_parse_block, options), self.stream.blocks()):
                # A null may be a key in another letter case, which only the plain loop finds.
                if table is None or any(table[name].null_count for name in columns):
                    return None
                tables.append(table)
                advance(table.num_rows)
        return pa.concat_tables(tables)


class JsonDocument(JsonTable):
    """Read an object at a time, so that a large array needs little memory."""

    ending = "json"
    json_places = JsonPlaces([()], are_objects=True)

    def records(self) -> Iterator[tuple[int, Record]]:
        with scanning(self.stream) as scanner:
            for line in scanner.items() if scanner.peek() == "[" else scanner.run_of_values():
                yield line, self._as_record(scanner.value(), line)
            scanner.require_end()


def _fields(columns: Sequence[str], sample: Sequence[Any]) -> list[pa.Field]:
    """Arrow's schema for just these columns, with the types of the first row."""
    nested: dict[str, list[str]] = {}
    fields = []
    for column in columns:
        outer, dot, inner = column.partition(".")
        if dot and not any(isinstance(record, dict) and column in record for record in sample):
            nested.setdefault(outer, []).append(inner)
        else:
            kind = type(value_at(sample[0], column))
            fields.append(pa.field(column, _ARROW_TYPES.get(kind, TEXT)))
    for outer, inners in nested.items():
        inner_sample = [value_at(record, outer) for record in sample]
        fields.append(pa.field(outer, pa.struct(_fields(inners, inner_sample))))
    return fields


def _parse_block(options: pyarrow.json.ParseOptions, block: bytes) -> pa.Table | None:
    """Arrow's reading of a block, if it has one object on a line and none can be too deep."""
    data = np.frombuffer(block, np.uint8)
    folded = data | 0x20  # [ and { differ in that one bit
    # In place: a second array of this size would make the allocator fault in new pages each time.
    brackets = np.flatnonzero(np.equal(folded, ord("{"), out=folded.view(bool)))
    row_starts = np.flatnonzero((brackets == 0) | (data[brackets - 1] == ord("\n")))
    brackets_in_rows = np.diff(row_starts, prepend=0, append=len(brackets))
    if len(row_starts) == 0 or brackets_in_rows.max() > MAX_DEPTH:
        return None
    reading = pyarrow.json.ReadOptions(use_threads=False, block_size=len(block) + 1)
    table = pyarrow.json.read_json(pa.BufferReader(block), reading, options)
    return flattened(table) if table.num_rows == len(row_starts) else None
