"""Tables of findings, such as `--pairs`, as CSV, TSV, JSON Lines or Parquet.

They are for reading in a spreadsheet or a notebook, so what a form cannot hold is shown as text.
A corpus's own rows are written by `writers`, which refuses to change anything.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa

from bias_audit.core.errors import UsageError, listed, warn
from bias_audit.core.files import PathLike, replacing
from bias_audit.core.work import in_threads
from bias_audit.data.originals import OriginalRows, tables_of
from bias_audit.data.readers.tables import NeedsACloserLook
from bias_audit.data.writers import cells, lines
from bias_audit.data.writers.cells import FORMULA, Unfit
from bias_audit.render.blocks import printable

if TYPE_CHECKING:
    import pandas as pd


class Writer(NamedTuple):
    """One of delimited text returns how many cells it kept from being read as formulas."""

    of_tables: Callable[[Iterator[pa.Table], Path], int | None]
    of_frames: Callable[[Iterable[pd.DataFrame], Path], int | None]


def csv_text(records: Sequence[Mapping[str, Any]], columns: Sequence[str]) -> str:
    """CSV that is safe on a terminal too."""
    rows = ([record.get(column) for column in columns] for record in records)
    shown = ([printable(c) if isinstance(c, str) else c for c in row] for row in (columns, *rows))
    line = cells.line_maker(",", "\n")
    return "".join(line(map(_guarded, row)) for row in shown)


def save_rows(frames: Iterable[pd.DataFrame], path: PathLike) -> None:
    """The frames are the pieces of one table, and have the same columns.

    Arrow writes it if it can. Else the plain loop starts again, and gives the same bytes slowly.
    """
    form = writer_for(path)
    if isinstance(frames, OriginalRows):
        tables = frames.tables()
    else:
        frames = list(frames)
        tables = (table for frame in frames for table in tables_of(frame))
    with replacing(path) as draft:
        try:
            if draft == Path(path):
                raise NeedsACloserLook  # a pipe cannot be written twice
            guarded = form.of_tables(_of_one_header(tables), draft)
        except (NeedsACloserLook, pa.ArrowException, UnicodeError, OverflowError):
            guarded = form.of_frames(frames, draft)
    if guarded:
        warn(
            f"{Path(path).name}: {guarded:,} cells start like a formula, and got an apostrophe so "
            "that no spreadsheet runs them. Save as .jsonl or .parquet to keep the text exact."
        )


def writer_for(path: PathLike) -> Writer:
    suffix = Path(path).suffix.lower() or ".jsonl"
    if suffix not in _WRITERS:
        raise UsageError(f"{path}: the file's ending must be one of {listed(_WRITERS)}.")
    return _WRITERS[suffix]


def _of_one_header(tables: Iterator[pa.Table]) -> Iterator[pa.Table]:
    """Without the empty ones."""
    names = None
    for table in filter(len, tables):
        if table.column_names != (names := names or table.column_names):
            raise NeedsACloserLook
        yield table
    if names is None:
        raise NeedsACloserLook


def _tables_as_jsonl(tables: Iterator[pa.Table], path: Path) -> None:
    with path.open("wb") as file:
        file.writelines(in_threads(lines.json_lines, tables))


def _tables_as_delimited(separator: str, tables: Iterator[pa.Table], path: Path) -> int:
    first = next(tables)
    header = pa.table([[name] for name in first.column_names], first.column_names)
    guarded = 0
    with path.open("wb") as file:
        convert = partial(lines.delimited_lines, separator)
        for text, formulas in in_threads(convert, chain([header, first], tables)):
            file.write(text)
            guarded += formulas
    return guarded


def _tables_as_parquet(tables: Iterator[pa.Table], path: Path) -> None:
    from pyarrow.parquet import ParquetWriter

    first = next(tables := in_threads(lines.plain, tables))
    with ParquetWriter(path, first.schema) as file:
        for table in chain([first], tables):
            if table.schema != first.schema:
                raise NeedsACloserLook
            file.write_table(table)


def write_jsonl(frames: Iterable[pd.DataFrame], path: Path) -> None:
    names, rows = _names_and_rows(frames)
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
        for row in rows:
            try:
                file.write(cells.json_line(names, row) + "\n")
            except Unfit:
                file.write(cells.json_line(names, list(map(_fit_for_json, row))) + "\n")


def _write_delimited(separator: str, frames: Iterable[pd.DataFrame], path: Path) -> int:
    names, rows = _names_and_rows(frames)
    line, guarded = cells.line_maker(separator), 0
    with path.open("w", encoding="utf-8", newline="") as file:
        for row in chain([names], rows):
            texts = list(map(_guarded, row))
            guarded += sum(t[:1] == "'" and t[1:] == c for t, c in zip(texts, row, strict=True))
            file.write(line(texts))
    return guarded


def _write_parquet(frames: Iterable[pd.DataFrame], path: Path) -> None:
    from pyarrow.parquet import write_table

    def as_texts(name: str, values: list[Any]) -> pa.Array:
        warn(f"The column {name} has no one type, so Parquet gets it as text.")
        return pa.array([None if value is None else _shown(value) for value in values], pa.string())

    write_table(cells.arrow_table(*_names_and_rows(frames), instead=as_texts), path)


def _names_and_rows(frames: Iterable[pd.DataFrame]) -> tuple[list[str], Iterator[Sequence[Any]]]:
    """With None for whatever is missing."""
    first = next(frames := iter(frames))
    plain = (frame.astype(object).where(frame.notna(), None) for frame in chain([first], frames))
    rows = (row for frame in plain for row in frame.itertuples(index=False, name=None))
    return list(map(str, first.columns)), rows


def _guarded(value: Any) -> str:
    text = _shown(value)
    return f"'{text}" if isinstance(value, str) and FORMULA.match(text) else text


def _shown(value: Any) -> str:
    try:
        return cells.as_text(value)
    except Unfit:
        return str(value).encode(errors="backslashreplace").decode()


def _fit_for_json(value: Any) -> Any:
    try:
        cells.as_json(value)
    except Unfit:
        return str(value)
    return value


_WRITERS = {
    ".csv": Writer(partial(_tables_as_delimited, ","), partial(_write_delimited, ",")),
    ".tsv": Writer(partial(_tables_as_delimited, "\t"), partial(_write_delimited, "\t")),
    ".jsonl": Writer(_tables_as_jsonl, write_jsonl),
    ".parquet": Writer(_tables_as_parquet, _write_parquet),
}
