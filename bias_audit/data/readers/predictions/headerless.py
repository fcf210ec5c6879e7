"""Files with no header: a prediction on each line, or rows of scores, perhaps after an id."""

import re
from collections.abc import Sequence
from dataclasses import replace

from bias_audit.core.errors import BiasAuditError, option
from bias_audit.data.readers.grid import usual_width
from bias_audit.data.readers.label_names import KNOWN_LABELS, usual_label
from bias_audit.data.readers.predictions.cells import answers_in, has_fraction, number_in
from bias_audit.data.readers.predictions.contents import PredictionFile
from bias_audit.data.readers.tables import RawTable, cell_text

Grid = Sequence[Sequence[str]]

_FIRST_OF_SEVERAL_CELLS = re.compile(r"[^\s,;|\[]*[,;|\t]")
_AFTER_AN_ID = re.compile(r"(\S*\d)[.:)]?\s+(\S.*)")  # as in `ex7 neutral` or `7. neutral`


def is_headerless(rows: Grid) -> bool:
    if usual_width(rows) == 1:
        # A reply may have a comma too, but hardly after the first word of nearly every line.
        split = sum(bool(_FIRST_OF_SEVERAL_CELLS.match(row[0])) for row in rows)
        return split < 0.75 * len(rows)
    first = rows[0][1:]
    is_label = len(first) == 1 and usual_label(first[0]) in KNOWN_LABELS
    if is_label:
        return usual_label(rows[0][0]) is None
    return bool(first) and None not in map(number_in, first)


def has_no_header(table: RawTable) -> bool:
    return table.columns == [str(number + 1) for number in range(len(table.columns))]


def from_headerless(table: RawTable, line_count: int) -> PredictionFile:
    if len(table.columns) > 1:
        cells = table.read(table.columns)
        rows = list(zip(*(cells[column].to_pylist() for column in table.columns), strict=True))
        return replace(_from_grid(rows, table.name), paths=table.paths)
    lines = _lines_of(table, line_count)
    if grid := _split_at_spaces(list(filter(None, lines))):
        return replace(_from_grid(grid, table.name), paths=table.paths)
    answers = answers_in(lines, table.name)
    return PredictionFile(table.name, [answers], paths=table.paths, is_one_a_line=True)


def _lines_of(table: RawTable, line_count: int) -> list[str]:
    """The cells of a single column, with the empty lines among them, which may be empty replies."""
    filled = table.read(table.columns)["1"]
    if len(filled) == line_count:
        return filled.to_pylist()
    cells: list[str] = []
    expected_line = 1
    for line, record in table.records():
        cell = cell_text(next(iter(record.values()), None))
        cells += [""] * (line - expected_line) + [cell]
        expected_line = line + 1 + cell.count("\n")
    return cells


def _split_at_spaces(lines: Sequence[str]) -> Grid | None:
    uncommented = [line for line in lines if not line.startswith("#")]  # as `numpy.savetxt` writes
    if all(len(row) > 1 and None not in map(number_in, row) for row in map(str.split, uncommented)):
        return [line.split() for line in uncommented]
    if not all(map(_AFTER_AN_ID.fullmatch, lines[1:])):  # the first may be a heading
        return None
    rows = [match.groups() for match in map(_AFTER_AN_ID.fullmatch, lines) if match]
    return rows if _are_ids([row[0] for row in rows]) else None


def _from_grid(rows: Grid, name: str) -> PredictionFile:
    # pandas heads columns that have no names with their numbers.
    is_numbering = list(rows[0]) == [str(number) for number in range(len(rows[0]))]
    if is_numbering and has_fraction([row[0] for row in rows]):
        rows = rows[1:]
    firsts = [row[0] for row in rows]
    loaded = {"id": firsts} if _are_ids(firsts) and not _is_one_hot(rows) else {}
    if loaded:
        rows = [row[1:] for row in rows]
    is_scores = has_fraction([cell for row in rows for cell in row]) or _is_one_hot(rows)
    if len(rows[0]) > 1 and not is_scores:
        raise BiasAuditError(
            f"{name} has several columns and no header, and they are not scores. Add a header, "
            f"and name the predictions with {option('prediction_column')}."
        )
    return PredictionFile(name, [answers_in(rows, name)], loaded)


def _are_ids(cells: Sequence[str]) -> bool:
    """Most are distinct, so that a few repeated ids are reported as such."""
    return len(set(cells)) > max(len(cells) / 2, 1) and not has_fraction(cells)


def _is_one_hot(rows: Grid) -> bool:
    numbers = ([number_in(cell) for cell in row] for row in rows)
    return all(row.count(1) == 1 and row.count(0) == len(row) - 1 for row in numbers)
