"""Decode a large JSON text one value at a time, within the limits on a row's size and depth.

The standard library does the decoding. `ijson` would refuse the NaN that Python writes for a
missing value, and could not say on which line an error is.
"""

import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from bias_audit.core.errors import BiasAuditError
from bias_audit.data.readers.streams import BLOCK_BYTES, MAX_ROW_BYTES, Stream, row_too_long

MAX_DEPTH = 64
_DECODER = json.JSONDecoder()
_STRINGS = re.compile(r'"(?:[^"\\]++|\\.)*+"?')
_NOT_SPACE = re.compile(r"\S")
_LONGEST_WORD = len("-Infinity")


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


def decode_line(text: str, name: str, line: int) -> Any:
    try:
        value = json.loads(text)
    except RecursionError:
        raise _too_deep(name, line) from None
    except ValueError as error:
        raise _broken(name, line, error) from None
    _check_depth(text, name, line)
    return value


def _check_depth(text: str, name: str, line: int) -> None:
    if text.count("[") + text.count("{") > MAX_DEPTH:
        data = np.frombuffer(_STRINGS.sub("", text).encode(), np.uint8) | 0x20  # [ becomes {
        if np.cumsum((data == ord("{")).astype(np.int32) - (data == ord("}"))).max() > MAX_DEPTH:
            raise _too_deep(name, line)


def _too_deep(name: str, line: int) -> BiasAuditError:
    return BiasAuditError(
        f"{name}, line {line}: JSON nested more than {MAX_DEPTH} deep, which is the limit. "
        "Flatten that row."
    )


def _broken(name: str, line: int, error: object) -> BiasAuditError:
    reason = str(getattr(error, "msg", error)).removesuffix(" starting at")
    return BiasAuditError(
        f"{name}, line {line}: broken JSON ({reason}). "
        "Mend that line or, if the file was cut short, copy it again."
    )
