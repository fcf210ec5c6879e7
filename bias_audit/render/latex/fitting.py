"""How a table is wrapped and cut so that it fits a page. Lengths are in points.

Widths are estimates for Computer Modern at `\\footnotesize`, and err on the wide side.
"""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from bias_audit.render.blocks import Table
from bias_audit.render.latex.escaping import printed_words

COLUMN_PADDING = 4
_TEXT_WIDTH = 345  # of a plain `article`
_COLUMN_WIDTH = 219  # of a two-column paper in the ACL's style, which is narrower than `article`'s
_WIDEST_UNCUT = 380  # shrinking by a tenth reads better than a second table
_NARROWEST_WRAPPED = 64
_MOST_LINES = 32  # with a long caption, these fill a page of a 12-point `article`

_CHARACTER_WIDTHS = {
    character: width
    for characters, width in [
        ("ijl.,:;!'[] ", 2.6),
        ("Ifrst()-", 3.4),
        ("0123456789acegoz", 4.3),
        ("ABCDEFGHJKLNOPQRSTUVXYZw&#+<>=", 6.6),
        ("MWm%@", 8.0),
    ]
    for character in characters
}
_OTHER_WIDTH = 4.9


class Column(NamedTuple):
    position: int  # in the whole table
    width: float
    is_wrapped: bool
    header: list[str]  # its lines


class Piece(NamedTuple):
    """As much of a table as one float holds."""

    columns: list[Column]
    rows: Sequence[Sequence[str]]
    is_wide: bool  # in a two-column paper it needs both columns


class _Needs(NamedTuple):
    """A column's width when all is wrapped, when only its header is, and when nothing is."""

    least: float
    for_cells: float
    for_all: float


def pieces_of(table: Table) -> Iterator[Piece]:
    needs = [_needs(table, position) for position in range(len(table.headers))]
    for positions in _column_groups(table, needs):
        own = [needs[position] for position in positions]
        is_wide = _total([each.for_cells for each in own]) > _COLUMN_WIDTH
        widths = _shared_out(own, _TEXT_WIDTH if is_wide else _COLUMN_WIDTH)
        columns = [
            Column(position, width, width < each.for_cells, _lines(table.headers[position], width))
            for position, each, width in zip(positions, own, widths, strict=True)
        ]
        for rows in _row_groups(table.rows, columns):
            yield Piece(columns, rows, is_wide)


def _needs(table: Table, position: int) -> _Needs:
    header, cells = table.headers[position], [row[position] for row in table.rows]
    least = widest_cell = max(map(_width, cells))
    if position in table.text_columns:
        words = (word for cell in cells for word in printed_words(cell))
        least = min(widest_cell, max([_NARROWEST_WRAPPED, *map(_width, words)]))
    # A header may take three lines, and is broken only at its spaces.
    for_header = max([_width(header) / 2.5, *map(_width, header.split())])
    return _Needs(
        max(least, for_header), max(widest_cell, for_header), max(widest_cell, _width(header))
    )


def _column_groups(table: Table, needs: Sequence[_Needs]) -> list[list[int]]:
    """The fewest even groups that fit. Each repeats the columns that name the rows."""
    positions = list(range(len(needs)))
    keys = list(takewhile(table.text_columns.__contains__, positions[:2])) or [0]
    others, groups = positions[len(keys) :], [positions]
    for size in range(len(others), 0, -1):
        even_size = -(-len(others) // -(-len(others) // size))
        groups = [keys + others[i : i + even_size] for i in range(0, len(others), even_size)]
        if all(_total([needs[p].least for p in group]) <= _WIDEST_UNCUT for group in groups):
            break
    return groups


def _shared_out(needs: Sequence[_Needs], limit: float) -> list[float]:
    """Spare room goes to the cells first, and then to the headers."""
    widths = [each.least for each in needs]
    for wanted in ([each.for_cells for each in needs], [each.for_all for each in needs]):
        spare, lacking = max(limit - _total(widths), 0), sum(wanted) - sum(widths)
        if lacking > spare:
            return [
                w + (most - w) * spare / lacking for w, most in zip(widths, wanted, strict=True)
            ]
        widths = wanted
    return widths


def _row_groups(
    rows: Sequence[Sequence[str]], columns: Sequence[Column]
) -> list[list[Sequence[str]]]:
    heights = [max(_height(row[column.position], column) for column in columns) for row in rows]
    even_height = sum(heights) / -(-sum(heights) // _MOST_LINES)
    groups: list[list[Sequence[str]]] = [[]]
    filled = 0
    for row, height in zip(rows, heights, strict=True):
        if filled >= even_height or (filled and filled + height > _MOST_LINES):
            groups.append([])
            filled = 0
        groups[-1].append(row)
        filled += height
    return groups


def _height(cell: str, column: Column) -> int:
    return len(_lines(" ".join(printed_words(cell)), column.width)) if column.is_wrapped else 1


def _lines(text: str, width: float) -> list[str]:
    lines = [""]
    for word in text.split():
        if lines[-1] and _width(f"{lines[-1]} {word}") > width:
            lines.append(word)
        else:
            lines[-1] = f"{lines[-1]} {word}".lstrip()
    return lines


def _total(widths: Sequence[float]) -> float:
    return sum(widths) + 2 * COLUMN_PADDING * (len(widths) - 1)


def _width(text: str) -> float:
    return sum(_CHARACTER_WIDTHS.get(c, _OTHER_WIDTH) for c in " ".join(printed_words(text)))
