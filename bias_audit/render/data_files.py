"""Tables of findings, such as `--pairs`, as CSV, TSV, JSON Lines or Parquet.

They are for reading in a spreadsheet or a notebook, so what a form cannot hold is shown as text.
A corpus's own rows are written by `writers`, which refuses to change anything.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from bias_audit.core.errors import UsageError, listed, warn
from bias_audit.core.files import PathLike, replacing
from bias_audit.data.writers import cells
from bias_audit.data.writers.cells import FORMULA, Unfit
from bias_audit.render.blocks import printable

if TYPE_CHECKING:
    import pandas as pd

    # A writer of delimited text returns how many cells it kept from being read as formulas.
    Writer = Callable[[Iterable[pd.DataFrame], Path], int | None]


def csv_text(records: Sequence[Mapping[str, Any]], columns: Sequence[str]) -> str:
    """CSV that is safe on a terminal too."""
    rows = ([record.get(column) for column in columns] for record in records)
    shown = ([printable(c) if isinstance(c, str) else c for c in row] for row in (columns, *rows))
    line = cells.line_maker(",", "\n")
    return "".join(line(map(_guarded, row)) for row in shown)


def save_rows(frames: Iterable[pd.DataFrame], path: PathLike) -> None:
    """The frames are the pieces of one table, and have the same columns."""
    write = writer_for(path)
    with replacing(path) as draft:
        guarded = write(frames, draft)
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


_WRITERS: dict[str, Writer] = {
    ".csv": partial(_write_delimited, ","),
    ".tsv": partial(_write_delimited, "\t"),
    ".jsonl": write_jsonl,
    ".parquet": _write_parquet,
}
