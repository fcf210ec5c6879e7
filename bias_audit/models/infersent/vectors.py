"""Word vectors in the text form of GloVe and fastText."""

from collections.abc import Collection
from itertools import chain
from pathlib import Path

import numpy as np

from bias_audit.core.errors import BiasAuditError
from bias_audit.core.work import progress
from bias_audit.data.arrays import Floats
from bias_audit.data.readers.opening import open_stream


class VectorFile:
    """A file of up to millions of words, of which only the wanted ones are parsed."""

    def __init__(self, name: str) -> None:
        self.stream, _ = open_stream(name)
        self.name, self.paths = Path(self.stream.name).name, (self.stream.path,)
        first = next(self.stream.blocks(), b"").lstrip().partition(b"\n")[0].split()
        has_header = len(first) == 2 and all(map(bytes.isdigit, first))
        self._declared_words = int(first[0]) if has_header else None
        self.dimension = int(first[1]) if has_header else _trailing_numbers(first[1:])
        if self.dimension == 0:
            raise BiasAuditError(
                f"{self.stream.name} is not a file of word vectors, with a word and its numbers on "
                "each line. If it is a download, check that it is not an error page."
            )
        self._known: dict[str, Floats] = {}
        self._looked_for: set[str] = set()

    @property
    def is_fasttext(self) -> bool:
        return self._declared_words is not None

    def look_up(self, words: Collection[str]) -> dict[str, Floats]:
        if new := set(words) - self._looked_for:
            self._known |= self._scan({word.encode() for word in new})
            self._looked_for |= new
        return {word: self._known[word] for word in words if word in self._known}

    def _scan(self, wanted: set[bytes]) -> dict[str, Floats]:
        found: dict[str, Floats] = {}
        number, last = 0, (0, b"")
        with progress(f"Reading {self.name}", None, " words") as advance:
            for block in self.stream.blocks():
                lines = block.removesuffix(b"\n").split(b"\n")
                for number, line in enumerate(lines, number + 1):  # noqa: B020
                    if line[: line.find(b" ")] in wanted and not self._is_header(number):
                        word, vector = self._parse(number, line)
                        if word in wanted:  # of two lines for one word, the later wins
                            found[word.decode()] = vector
                last = next(((number, line) for line in reversed(lines) if line.strip()), last)
                advance(len(lines))
        self._parse(*last)  # a download that stopped early ends in part of a line
        if self._declared_words is not None and number - 1 < self._declared_words:
            raise BiasAuditError(
                f"{self.stream.name} has {number - 1:,} of the {self._declared_words:,} words that "
                "its first line promises. Download it again or, if you cut it, mend that line."
            )
        return found

    def _is_header(self, number: int) -> bool:
        return number == 1 and self.is_fasttext

    def _parse(self, number: int, line: bytes) -> tuple[bytes, Floats]:
        # Some GloVe words hold spaces, so the vector is the last fields.
        word, *fields = line.rstrip().rsplit(b" ", self.dimension)
        try:
            vector = np.array(fields, np.float32)
        except ValueError:
            vector = np.empty(0, np.float32)
        if len(vector) != self.dimension or not np.isfinite(vector).all():
            raise BiasAuditError(
                f"{self.stream.name}, line {number}: expected a word and {self.dimension} numbers. "
                "If the file was cut short, download it again."
            )
        return word, vector


def _trailing_numbers(fields: list[bytes]) -> int:
    for count, field in enumerate(chain(reversed(fields), [b""])):
        try:
            float(field)
        except ValueError:
            return count
    return 0
