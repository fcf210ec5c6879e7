"""Where a corpus's rows came from, and why some were skipped."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from bias_audit.corpus.arrays import Flags, Integers
from bias_audit.corpus.columns import Columns, column_key, matching, require_column
from bias_audit.corpus.raw import TEXT, RawTable

KEPT = 0
SKIP_REASONS = {1: "unlabelled", 2: "empty_sentence", 3: "repeated_header"}


@dataclass(frozen=True, eq=False)
class Source:
    """One file or frame. Columns that an audit does not need are read when they are asked for."""

    table: RawTable
    columns: Columns
    row_count: int
    integer_names: dict[str, str]
    settings: dict[str, str]  # what the user chose, for the signature
    loaded: dict[str, pa.ChunkedArray] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.table.name

    def has_column(self, name: str) -> bool:
        return bool(matching(name, self.table.columns))

    def column(self, name: str) -> pa.ChunkedArray:
        if column_key(name) == "file" and not self.has_column(name):
            return pa.chunked_array([pa.repeat(pa.scalar(self.name, TEXT), self.row_count)])
        column = require_column(name, self.table.columns, self.name)
        if column not in self.loaded:
            self.loaded[column] = self.table.read([*self.columns, column])[column]
        return self.loaded[column]

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "columns": self.columns._asdict(),
            "label_names": self.integer_names,
        }


@dataclass(frozen=True, eq=False)
class Rows:
    """Every row that was read, used or not: its source, its place there, and its fate."""

    sources: tuple[Source, ...]
    source_ids: Integers
    places: Integers
    fates: Integers

    @classmethod
    def concatenate(cls, parts: Sequence[Rows]) -> Rows:
        first_ids = np.cumsum([0, *(len(part.sources) for part in parts)], dtype=np.int32)
        return cls(
            tuple(source for part in parts for source in part.sources),
            np.concatenate([part.source_ids + first_ids[i] for i, part in enumerate(parts)]),
            np.concatenate([part.places for part in parts]),
            np.concatenate([part.fates for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.fates)

    @property
    def kept(self) -> Flags:
        return self.fates == KEPT

    def skipped(self) -> dict[str, int]:
        counts = np.bincount(self.fates, minlength=len(SKIP_REASONS) + 1)
        return {reason: int(counts[fate]) for fate, reason in SKIP_REASONS.items() if counts[fate]}

    def take(self, rows: Integers | Flags) -> Rows:
        return Rows(self.sources, self.source_ids[rows], self.places[rows], self.fates[rows])

    def used_sources(self) -> list[Source]:
        return [self.sources[i] for i in np.flatnonzero(np.bincount(self.source_ids))]

    def among_all_rows(self) -> Integers:
        """Each row's place in the sources laid end to end."""
        starts = np.cumsum([0, *(source.row_count for source in self.sources)])
        return starts[self.source_ids] + self.places
