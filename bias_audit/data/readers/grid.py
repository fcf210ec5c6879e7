"""Rows of cells, as delimited files and spreadsheets have them: the header, and each row's fit."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from statistics import mode
from typing import Any

from bias_audit.core.errors import BiasAuditError
from bias_audit.data.columns import column_key
from bias_audit.data.readers.label_names import KNOWN_LABELS, usual_label
from bias_audit.data.readers.tables import Expected, RawTable, cell_text, is_blank, told_apart
from bias_audit.data.sources import Record

SAMPLE_ROWS = 100

Cells = Sequence[Any]


@dataclass(frozen=True)
class Header:
    headings: list[str]
    rows_before_data: int
    stray_row: int | None = None  # one above the header that looks like a pair

    @cached_property
    def names(self) -> list[str]:
        return [heading or f"column {n}" for n, heading in enumerate(self.headings, 1)]

    @cached_property
    def fields(self) -> dict[str, str]:
        """The heading of each field of a record."""
        return told_apart(self.headings)

    def check(self, at: Callable[[int], str]) -> None:
        if self.stray_row is not None:
            raise BiasAuditError(
                f"{at(self.stray_row)} looks like a labelled pair, but stands above the header "
                f"({at(self.rows_before_data)}). Move the header to the top."
            )

    def fits(self, cells: Cells) -> bool:
        return len(cells) >= len(self.names) and not self._overflows(cells)

    def record(self, cells: Cells, where: Callable[[], str]) -> Record:
        if len(cells) > len(self.names):
            if self._overflows(cells):
                raise BiasAuditError(
                    f"{where()} has {len(_filled(cells))} fields, but the table has "
                    f"{len(self.names)} columns. Put quotes around text that holds the separator."
                )
            if len(_filled(cells)) > len(self.names):  # as in GLUE, whose gold label is the last
                *named, gold = self.fields
                others = (f"label{n}" for n in range(2, len(_filled(cells)) - len(named) + 1))
                return dict(zip([*named, *others, gold], cells, strict=False))
        return dict(zip(self.fields, cells, strict=False))

    def _overflows(self, cells: Cells) -> bool:
        width = len(self.names)
        return len(cells) > width and len(_filled(cells)) > width and not self._is_glue

    @cached_property
    def _is_glue(self) -> bool:
        """GLUE lists as many annotators' labels as a row has, and then the gold one."""
        return [column_key(name) for name in self.names[-2:]] == ["label1", "goldlabel"]


class GridTable(RawTable):
    """Rows of cells that are already in memory."""

    def __init__(self, name: str, rows: Sequence[Cells], header: Header) -> None:
        self.name, self.rows, self.header = name, rows, header
        self.columns, self.headings = header.names, header.fields
        header.check(self.at)

    def records(self) -> Iterator[tuple[int, Record]]:
        skipped = self.header.rows_before_data
        for number, cells in enumerate(self.rows[skipped:], skipped + 1):
            yield number, self.header.record(cells, partial(self.at, number))


def named_header(rows: Sequence[Cells], expected: Expected) -> Header | None:
    for number, cells in enumerate(rows[:SAMPLE_ROWS], 1):
        if expected.is_header([cell_text(cell) for cell in cells]):
            above = enumerate(rows[: number - 1], 1)
            stray = next((n for n, row in above if _is_like_a_pair(row, cells)), None)
            return replace(_header_of(cells, number), stray_row=stray)
    return None


def _is_like_a_pair(row: Cells, header: Cells) -> bool:
    texts = [cell_text(cell) for cell in row if not is_blank(cell)]
    labels = [
        text for text in texts if usual_label(text) in KNOWN_LABELS or text in ("0", "1", "2")
    ]
    return len(_filled(row)) == len(_filled(header)) and 0 < len(labels) <= len(texts) - 2


def numbered_header(rows: Sequence[Cells], expected: Expected) -> Header | None:
    """For a table with no header, whose columns are called 1, 2, 3."""
    texts = [list(map(cell_text, cells)) for cells in map(_filled, rows[:SAMPLE_ROWS]) if cells]
    if not texts or not expected.is_headerless(texts):
        return None
    return Header([str(index + 1) for index in range(usual_width(texts))], 0)


def likeliest_header(rows: Sequence[Cells]) -> Header:
    """For the message that lists the columns, when none of them is known."""
    width = usual_width(rows[:SAMPLE_ROWS])
    for number, cells in enumerate(rows, 1):
        if len(_filled(cells)) >= width:
            return _header_of(cells, number)
    return Header([], 0)


def usual_width(sample: Sequence[Cells]) -> int:
    widths = [len(_filled(cells)) for cells in sample]
    return mode(sorted(filter(None, widths), reverse=True) or [0])


def _header_of(cells: Cells, number: int) -> Header:
    return Header(list(map(cell_text, cells)), number)


def _filled(cells: Cells) -> Cells:
    """A row less its trailing empty cells."""
    end = len(cells)
    while end and is_blank(cells[end - 1]):
        end -= 1
    return cells[:end]
