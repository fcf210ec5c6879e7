"""Users' lists of words or phrases, an entry a line."""

import os
from collections.abc import Iterable
from pathlib import Path

from bias_audit.corpus.streams import Stream
from bias_audit.errors import BiasAuditError
from bias_audit.files import PathLike

WordList = PathLike | Iterable[str]


def numbered_entries(path: PathLike) -> list[tuple[int, str]]:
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
        source = (entry for _, entry in numbered_entries(source))
    return [" ".join(entry.split()) for entry in source if entry.strip()]
