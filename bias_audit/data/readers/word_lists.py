"""Users' lists of words or phrases, an entry a line."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from bias_audit.core.errors import BiasAuditError, shortened
from bias_audit.core.files import PathLike
from bias_audit.data.readers.streams import Stream

WordList = PathLike | Iterable[str]

# The first that a line has divides it, so `10:30,noon` and `ice cold: hot` are both one pair.
_SEPARATORS = (r"[\t,;/|，]", r"<?[-=]+>|[=→↔：]|(?<!\d):|:(?!\d)|\s[-–—]\s", r"\s")
_QUOTED = re.compile(r""""([^"]+)"|'(.+)'|“([^”]+)”|‘(.+)’""")


def _numbered_entries(path: PathLike) -> list[tuple[int, str]]:
    """The lines of a file, less blank ones and those that start with #."""
    lines = enumerate(map(str.strip, Stream.of_file(Path(path)).lines()), 1)
    entries = [
        (number, line.rstrip(",;")) for number, line in lines if line.strip(",;") and line[0] != "#"
    ]
    if not entries:
        raise BiasAuditError(f"{path} is empty. It needs one entry on each line.")
    return entries


def read_entries(source: WordList) -> list[str]:
    if isinstance(source, str | os.PathLike):
        source = (_unquoted(entry) for _, entry in _numbered_entries(source))
    return [" ".join(entry.split()) for entry in source if entry.strip()]


def read_phrases(phrases: str | Iterable[str], file: PathLike | None) -> tuple[str, ...]:
    """Those that were given one by one, then those of the file."""
    given = read_entries([phrases] if isinstance(phrases, str) else phrases)
    return (*given, *(() if file is None else read_entries(file)))


def read_word_pairs(
    word_pairs: PathLike | Iterable[tuple[str, str]],
) -> tuple[tuple[str, str], ...]:
    entries: Iterable[tuple[str, Sequence[str]]]
    if isinstance(word_pairs, str | os.PathLike):
        lines = _numbered_entries(word_pairs)
        entries = ((f"{word_pairs}, line {number}", _two_parts(line)) for number, line in lines)
    else:
        entries = ((f"word pair {number}", pair) for number, pair in enumerate(word_pairs, 1))
    pairs = []
    for where, pair in entries:
        if isinstance(pair, str) or len(pair) != 2 or not all(map(str.strip, pair)):
            raise BiasAuditError(
                f"{where}: expected two words or phrases, as in 'hot,cold', "
                f"not {shortened(repr(pair))}."
            )
        pairs.append((pair[0], pair[1]))
    return tuple(pairs)


def _two_parts(line: str) -> list[str]:
    for separator in _SEPARATORS:
        pieces = re.split(separator, line)
        parts = [_unquoted(piece.strip()).strip(' "') for piece in pieces if piece.strip()]
        if len(parts) > 1:
            return parts
    return parts


def _unquoted(entry: str) -> str:
    """Less the quotes that a spreadsheet, or a list copied from code, puts around it."""
    quoted = _QUOTED.fullmatch(entry)
    return quoted[quoted.lastindex or 0].strip() if quoted else entry
