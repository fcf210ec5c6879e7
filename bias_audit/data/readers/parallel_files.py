"""InferSent's form: `s1.X`, `s2.X` and `labels.X`, a line for each pair."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from bias_audit.core.errors import BiasAuditError
from bias_audit.data.readers.raw import RawTable
from bias_audit.data.readers.streams import Stream
from bias_audit.data.sources import Record

PREFIXES = ("s1", "s2", "labels")


class ParallelFiles(RawTable):
    position_unit = "line"
    ending = "infersent"

    def __init__(self, streams: Sequence[Stream]) -> None:
        self.streams, self.name = streams, streams[0].name
        self.columns, self.paths = list(PREFIXES), tuple(stream.path for stream in streams)

    def records(self) -> Iterator[tuple[int, Record]]:
        for number, lines in enumerate(zip_longest(*(file.lines() for file in self.streams)), 1):
            cells = [(line or "").rstrip("\r\n") for line in lines]
            if None in lines and any(map(str.strip, cells)):
                raise BiasAuditError(
                    f"{self.streams[lines.index(None)].name} ends before line {number}, which the "
                    "files beside it have. All three need one line for each pair."
                )
            yield number, dict(zip(PREFIXES, cells, strict=True))
