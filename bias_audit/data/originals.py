"""The pairs with all the columns that their sources have, as one table of Python values."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress, islice
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from bias_audit.data.arrays import Integers
from bias_audit.data.columns import Columns, matching
from bias_audit.data.corpus import Corpus
from bias_audit.data.sources import Record, Source
from bias_audit.data.unlabelled import NO_COLUMN

if TYPE_CHECKING:
    import pandas as pd

Added = Mapping[str, Any]  # new columns, with a value for each pair

_BLOCK_PAIRS = 10_000
_NESTED = (list, tuple, dict, np.ndarray)


class Cells(NamedTuple):
    names: list[str]
    headings: list[str]  # as the source has them, so perhaps blank or repeated
    rows: Iterator[Sequence[Any]]


def original_cells(corpus: Corpus, added: Added | None = None, *, flat: bool = False) -> Cells:
    """A row for each pair. Once they are saved, they read back as the same corpus.

    `flat` is for a form that would hold a list or an object as its text, brackets and all.
    """
    first = corpus.rows.sources[0]
    premise, hypothesis, label = first.columns
    fields, nested = _survey(corpus)
    given: dict[str, Any] = {}
    moved: dict[str, str] = {}
    if not are_alike(corpus):
        given = {premise: corpus.premises, hypothesis: corpus.hypotheses}
    elif flat and nested & {premise, hypothesis}:
        given = {"premise": corpus.premises, "hypothesis": corpus.hypotheses}
        moved = {side: f"original_{side}" for side in given}
    # The names in a source's metadata are lost on saving, and the user may have overruled them.
    has_names = bool(first.table.integer_names(label))
    needs_names = has_names and (label in nested or "label_names" in first.settings)
    if label != NO_COLUMN and (not are_alike(corpus) or needs_names or (flat and label in nested)):
        given[label] = corpus.labels

    own = [moved.get(field, field) for field in fields]
    given |= with_free_names(added or {}, [*own, *given])
    names = list(dict.fromkeys([*own, *given]))
    places = [(names.index(name), _as_list(values)) for name, values in given.items()]

    def rows() -> Iterator[list[Any]]:
        for pair, record in enumerate(_records_of(corpus)):
            row = [*map(record.get, fields), *[None] * (len(names) - len(fields))]
            for place, values in places:
                row[place] = values[pair]
            yield row

    return Cells(names, [first.table.headings.get(name, name) for name in names], rows())


def original_rows(corpus: Corpus, added: Added | None = None) -> Iterator[pd.DataFrame]:
    """`original_cells` as frames, a block at a time. Pairs from DataFrames keep types and index."""
    import pandas as pd

    if (frame := original_frame(corpus)) is not None:
        yield frame.assign(**with_free_names(added or {}, frame.columns))
        return
    names, _, rows = original_cells(corpus, added, flat=True)
    types = {
        name: np.asarray(values[:1]).dtype
        for name, values in zip(reversed(names), reversed([*(added or {}).values()]), strict=False)
        if isinstance(values, np.ndarray) and values.dtype.kind in "biuf"
    }
    index = corpus.pair_rows.frame_index()
    index = pd.RangeIndex(len(corpus)) if index is None else index
    for start in range(0, max(len(corpus), 1), _BLOCK_PAIRS):
        block = list(islice(rows, _BLOCK_PAIRS))
        yield pd.DataFrame(block, index[start : start + _BLOCK_PAIRS], names, object).astype(types)


def original_frame(corpus: Corpus) -> pd.DataFrame | None:
    """The pairs' rows of the DataFrames that they were read from, if they all were."""
    import pandas as pd

    frames = [source.table.original for source in corpus.rows.sources]
    if not all(isinstance(frame, pd.DataFrame) for frame in frames) or not are_alike(corpus):
        return None
    return (frames[0] if len(frames) == 1 else pd.concat(frames)).iloc[record_indices(corpus)]


def are_alike(corpus: Corpus) -> bool:
    """Whether its sources have the pairs in the same columns, and spell their labels alike."""
    first, *others = (
        (source.columns, source.integer_names, source.settings.get("label_names"))
        for source in corpus.rows.sources
    )
    return all(other == first for other in others)


def with_free_names(added: Added, taken: Iterable[object]) -> dict[str, Any]:
    """The original columns keep their names, and a new one that would clash gets `audit_`."""
    names, free = list(map(str, taken)), {}
    for name, values in added.items():
        while matching(name, names):
            name = f"audit_{name}"
        free[name] = values
    return free


def record_indices(corpus: Corpus) -> Integers:
    """Each pair's place among the records of the sources laid end to end, empty ones included."""
    rows = corpus.pair_rows
    starts = np.cumsum([0, *map(record_count, rows.sources)])
    widths = np.array([source.pairs_per_row for source in rows.sources])[rows.source_ids]
    return starts[rows.source_ids] + (rows.numbers() - 1) * widths + rows.indices % widths


def record_count(source: Source) -> int:
    return source.row_count + len(source.table.empty_rows) * source.pairs_per_row


def _as_list(values: Any) -> Sequence[Any]:
    return values.tolist() if isinstance(values, np.ndarray) else values


def _survey(corpus: Corpus) -> tuple[list[str], set[str]]:
    """Every field that some pair has, and those of the three main columns that are not plain cells.

    This takes a pass of its own over the files: a header is written before any row, the last row
    of a JSON file may bring a new field, and all the rows may not fit in memory.
    """
    first = corpus.rows.sources[0]
    fields: dict[str, Any] = dict(first.table.headings)
    nested: set[str] = set()
    for record in _records_of(corpus):
        fields.update(record)
        nested.update(name for name in first.columns if isinstance(record.get(name), _NESTED))
    inner = {name for name in first.columns if name.partition(".")[0] in fields}
    return list(fields), nested | (inner - set(fields))


def _records_of(corpus: Corpus) -> Iterator[Record]:
    """One for each pair. A corpus and its parts keep the order of their sources."""
    sources = corpus.rows.sources
    is_pair = np.zeros(sum(map(record_count, sources)), bool)
    is_pair[record_indices(corpus)] = True
    records = (record for source in sources for record in _renamed(source, sources[0].columns))
    return compress(records, is_pair.tolist())


def _renamed(source: Source, names: Columns) -> Iterator[Record]:
    """With the three columns under these names, and any other that had one moved aside."""
    renamed = {name: f"original_{name}" for name in names}
    renamed |= zip(source.columns, names, strict=True)
    for record in source.table.whole_records():
        if source.columns == names:
            yield record
        else:
            yield {renamed.get(name, name): value for name, value in record.items()}
