"""JSON Lines, and JSON that holds an array or a run of objects, read a value at a time.

The standard library does the decoding. `ijson` would refuse the NaN that Python writes for a
missing value, and could not say on which line an error is.
"""

import io
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from bias_audit.core.errors import BiasAuditError
from bias_audit.core.work import in_threads
from bias_audit.data.readers.streams import (
    BLOCK_BYTES,
    MAX_ROW_BYTES,
    Stream,
    lines_in,
    row_too_long,
)
from bias_audit.data.readers.tables import (
    JsonPlaces,
    NeedsACloserLook,
    RawTable,
    field_names,
    flattened,
    value_at,
)
from bias_audit.data.sources import TEXT, Record

_MAX_DEPTH = 64

_DECODER = json.JSONDecoder()
_STRINGS = re.compile(r'"(?:[^"\\]++|\\.)*+"?')
_NOT_SPACE = re.compile(r"\S")
_LONGEST_WORD = len("-Infinity")
_ARROW_TYPES = {bool: pa.bool_(), int: pa.int64(), float: pa.float64()}


class JsonTable(RawTable):
    position_unit = "line"
    stream: Stream

    def __init__(self, stream: Stream) -> None:
        self.stream, self.name, self.paths = stream, stream.name, (stream.path,)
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
        return (line for line in lines_in(self.stream.blocks()) if b"{" in line)

    def records(self) -> Iterator[tuple[int, Record]]:
        for number, line in enumerate(self.stream.lines(), 1):
            if line.strip():
                yield number, self._as_record(_decode_line(line, self.name, number), number)

    def parse_quickly(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        options = pyarrow.json.ParseOptions(
            explicit_schema=pa.schema(_fields(columns, self.sample)),
            unexpected_field_behavior="ignore",
        )
        for table in map(flattened, self._parsed(options)):
            # A null may be a key in another letter case, which only the plain loop finds.
            if any(column.null_count for column in table.columns):
                raise NeedsACloserLook
            yield table

    def whole_blocks(self) -> Iterator[pa.Table]:
        """If every row has the fields of the first rows, or fewer, and with the same types."""
        if len(set(map(tuple, self.sample))) > 1:
            raise NeedsACloserLook
        first_rows = pa.Table.from_pylist(self.sample)
        options = pyarrow.json.ParseOptions(
            explicit_schema=first_rows.schema, unexpected_field_behavior="error"
        )
        for table in self._parsed(options):
            if any(map(_has_whole_float, table.columns)):
                raise NeedsACloserLook  # the file may have had 1 or 1.0
            yield table

    def _parsed(self, options: pyarrow.json.ParseOptions) -> Iterator[pa.Table]:
        return in_threads(partial(_parse_block, options), self.stream.blocks())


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


def _parse_block(options: pyarrow.json.ParseOptions, block: bytes) -> pa.Table:
    """Arrow's reading of a block, if it has one object on a line and none can be too deep."""
    data = np.frombuffer(block, np.uint8)
    folded = data | 0x20  # [ and { differ in that one bit
    # In place: a second array of this size would make the allocator fault in new pages each time.
    brackets = np.flatnonzero(np.equal(folded, ord("{"), out=folded.view(bool)))
    row_starts = np.flatnonzero((brackets == 0) | (data[brackets - 1] == ord("\n")))
    brackets_in_rows = np.diff(row_starts, prepend=0, append=len(brackets))
    if len(row_starts) == 0 or brackets_in_rows.max() > _MAX_DEPTH:
        raise NeedsACloserLook
    reading = pyarrow.json.ReadOptions(use_threads=False, block_size=len(block) + 1)
    table = pyarrow.json.read_json(pa.BufferReader(block), reading, options)
    if table.num_rows != len(row_starts):
        raise NeedsACloserLook
    return table


def _has_whole_float(column: pa.ChunkedArray) -> bool:
    while pa.types.is_list(column.type):
        column = pc.list_flatten(column)
    is_float = pa.types.is_floating(column.type)
    return is_float and bool(pc.any(pc.equal(pc.trunc(column), column)).as_py())


class Scanner:
    """`items`, `fields` and `run_of_values` stop before each value, which the caller then takes."""

    def __init__(self, file: io.TextIOWrapper, name: str) -> None:
        self.file, self.name = file, name
        self.text, self.offset, self.line = "", 0, 1
        self.passed: list[str] | None = None  # given a list, it adds all the text that it passes

    def peek(self) -> str:
        """The next character that is not white space; at the end, none."""
        character = self.text[self.offset : self.offset + 1]
        if character and not character.isspace():
            return character
        for _ in range(MAX_ROW_BYTES // BLOCK_BYTES + 2):
            found = _NOT_SPACE.search(self.text, self.offset)
            self._advance(found.start() if found else len(self.text))
            if found or not self._extend():
                return found[0] if found else ""
        raise row_too_long(f"{self.name}, line {self.line}")

    def value(self) -> Any:
        self.peek()
        line = self.line
        while True:
            try:
                value, end = _DECODER.raw_decode(self.text, self.offset)
            except RecursionError:
                raise _too_deep(self.name, line) from None
            except ValueError as error:
                is_long = len(self.text) - self.offset > MAX_ROW_BYTES
                if not is_long and self._extend():
                    continue
                stop = getattr(error, "pos", self.offset)
                if is_long and ("Unterminated" in str(error) or self._is_near_end(stop)):
                    raise row_too_long(f"{self.name}, line {line}") from None
                self._advance(stop)
                raise _broken(self.name, self.line, error) from None
            if isinstance(value, int | float) and self._is_near_end(end) and self._extend():
                continue  # the number may go on
            text = self._advance(end)
            if isinstance(value, list | dict):
                _check_depth(text, self.name, line)
            return value

    def items(self) -> Iterator[int]:
        """The line of each item of the array that comes next."""
        return self._members("[", "]")

    def fields(self) -> Iterator[str]:
        """Each key of the object that comes next."""
        for line in self._members("{", "}"):
            key = self.value()
            if not isinstance(key, str) or not self._skip(":"):
                raise _broken(self.name, line, "Expecting a name in double quotes, and ':'")
            yield key

    def run_of_values(self) -> Iterator[int]:
        while self.peek():
            yield self.line

    def require_end(self) -> None:
        if self.peek():
            raise _broken(self.name, self.line, "More text after the array")

    def _members(self, opening: str, closing: str) -> Iterator[int]:
        self._skip(opening)
        is_closed = self._skip(closing)
        while not is_closed:
            self.peek()
            yield self.line
            line = self.line
            is_closed = self._skip(closing)
            if not is_closed and not self._skip(","):
                raise _broken(self.name, line, f"Expecting ',' or '{closing}'")

    def _skip(self, character: str) -> bool:
        found = self.peek() == character
        if found:
            self._advance(self.offset + 1)
        return found

    def _is_near_end(self, offset: int) -> bool:
        return offset > len(self.text) - _LONGEST_WORD

    def _extend(self) -> bool:
        more = self.file.read(BLOCK_BYTES)
        if more:
            self.text, self.offset = self.text[self.offset :] + more, 0
        return bool(more)

    def _advance(self, offset: int) -> str:
        passed = self.text[self.offset : offset]
        self.offset, self.line = offset, self.line + passed.count("\n")
        if self.passed is not None:
            self.passed.append(passed)
        return passed


@contextmanager
def scanning(stream: Stream) -> Iterator[Scanner]:
    with stream.utf8() as file:
        yield Scanner(io.TextIOWrapper(file, "utf-8", newline=""), stream.name)


def _decode_line(text: str, name: str, line: int) -> Any:
    try:
        value = json.loads(text)
    except RecursionError:
        raise _too_deep(name, line) from None
    except ValueError as error:
        raise _broken(name, line, error) from None
    _check_depth(text, name, line)
    return value


def _check_depth(text: str, name: str, line: int) -> None:
    if text.count("[") + text.count("{") > _MAX_DEPTH:
        data = np.frombuffer(_STRINGS.sub("", text).encode(), np.uint8) | 0x20  # [ becomes {
        if np.cumsum((data == ord("{")).astype(np.int32) - (data == ord("}"))).max() > _MAX_DEPTH:
            raise _too_deep(name, line)


def _too_deep(name: str, line: int) -> BiasAuditError:
    return BiasAuditError(
        f"{name}, line {line}: JSON nested more than {_MAX_DEPTH} deep, which is the limit. "
        "Flatten that row."
    )


def _broken(name: str, line: int, error: object) -> BiasAuditError:
    reason = str(getattr(error, "msg", error)).removesuffix(" starting at")
    return BiasAuditError(
        f"{name}, line {line}: broken JSON ({reason}). "
        "Mend that line or, if the file was cut short, copy it again."
    )
