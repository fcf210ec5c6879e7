"""The `Corpus`: labelled pairs of sentences."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from bias_audit.corpus.arrays import Integers, blocks_of, distinct, to_arrow
from bias_audit.corpus.labels import CONTRADICTION, LABELS, NEUTRAL, NOT_ENTAILMENT
from bias_audit.corpus.sources import KEPT, Rows
from bias_audit.corpus.tokens import Tokens
from bias_audit.errors import BiasAuditError, listed
from bias_audit.work import in_threads

if TYPE_CHECKING:
    import pandas as pd

_BLOCK_TOKENS = 500_000


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Labelled pairs of a premise and a hypothesis, as `read_corpus` returns them.

    Public: `len(corpus)`, `premises`, `hypotheses`, `labels` and `to_frame()`.
    Each distinct premise and hypothesis is held once, and pairs give its place in `sentences`.
    """

    sentences: pa.Array
    premise_ids: Integers
    hypothesis_ids: Integers
    label_ids: Integers
    label_names: tuple[str, ...]
    rows: Rows
    pretokenized: bool = False
    warnings: tuple[str, ...] = ()
    # For a part of a corpus: the whole, and the places there of this part's sentences.
    origin: tuple[Corpus, Integers] | None = None

    def __len__(self) -> int:
        return len(self.label_ids)

    def __repr__(self) -> str:
        return f"<Corpus {self.name}: {len(self):,} pairs>"

    @property
    def premises(self) -> list[str]:
        return self.texts(self.premise_ids)

    @property
    def hypotheses(self) -> list[str]:
        return self.texts(self.hypothesis_ids)

    @property
    def labels(self) -> list[str]:
        return np.array(self.label_names, object)[self.label_ids].tolist()

    def to_frame(self) -> pd.DataFrame:
        """A row for each pair: `file`, `row` (from 1), `premise`, `hypothesis` and `label`."""
        import pandas as pd

        texts = {"premise": self.premises, "hypothesis": self.hypotheses, "label": self.labels}
        return pd.DataFrame(self.places() | texts)

    def places(self) -> dict[str, Any]:
        files = np.array([source.name for source in self.rows.sources], object)
        return {"file": files[self.pair_rows.source_ids], "row": self.pair_rows.numbers()}

    @property
    def name(self) -> str:
        names = dict.fromkeys(source.name for source in self.rows.used_sources())
        return (
            " + ".join(names) if len(names) <= 3 else f"{next(iter(names))} + {len(names) - 1} more"
        )

    @property
    def paths(self) -> list[Path]:
        return [path for source in self.rows.sources for path in source.table.paths]

    @property
    def is_two_way(self) -> bool:
        return NOT_ENTAILMENT in self.label_names

    @cached_property
    def pair_rows(self) -> Rows:
        return self.rows.take(self.rows.kept)

    @cached_property
    def cased_tokens(self) -> Tokens:
        if self.origin is not None:
            return self.origin[0].cased_tokens.take(self.origin[1])
        return Tokens.from_texts(self.sentences, self.pretokenized)

    @cached_property
    def tokens(self) -> Tokens:
        """In lower case."""
        if self.origin is not None:
            return self.origin[0].tokens.take(self.origin[1])
        return self.cased_tokens.respelt(str.lower)

    def side(self, name: str) -> Integers:
        return self.premise_ids if name == "premise" else self.hypothesis_ids

    def wordings(self, side: str) -> Integers:
        """A number for each pair, shared by those whose sentence has the same tokens."""
        return self.tokens.sequence_ids[self.side(side)]

    def texts(self, sentence_ids: Integers) -> list[str]:
        return self.sentences.take(to_arrow(sentence_ids)).to_pylist()

    def count_labels(self, pairs: Any = slice(None)) -> Integers:
        return np.bincount(self.label_ids[pairs], minlength=len(self.label_names))

    def by_label(self, values: Any) -> dict[str, Any]:
        return dict(zip(self.label_names, np.asarray(values).tolist(), strict=True))

    def map_blocks(self, function: Callable[[Integers, Integers], Any]) -> list[Any]:
        """Apply `function(premise_ids, hypothesis_ids)` to a block of pairs at a time."""
        lengths = self.cased_tokens.lengths
        blocks = blocks_of(lengths[self.premise_ids] + lengths[self.hypothesis_ids], _BLOCK_TOKENS)
        sides = ((self.premise_ids[block], self.hypothesis_ids[block]) for block in blocks)
        return list(in_threads(lambda ids: function(*ids), sides))

    def select(self, rows: Integers) -> Corpus:
        """The part that came from these rows, which count the skipped ones too."""
        pairs = self.pairs_in(rows)
        both_sides = np.concatenate([self.premise_ids[pairs], self.hypothesis_ids[pairs]])
        used, ids = np.unique(both_sides, return_inverse=True)
        return replace(
            self,
            sentences=self.sentences.take(to_arrow(used)),
            premise_ids=ids[: len(pairs)],
            hypothesis_ids=ids[len(pairs) :],
            label_ids=self.label_ids[pairs],
            rows=self.rows.take(rows),
            origin=(self, used),
        )

    def pairs_in(self, rows: Integers) -> Integers:
        """The places among the pairs of those of these rows that were not skipped."""
        return self._pairs_before_row[rows[self.rows.fates[rows] == KEPT]]

    @cached_property
    def _pairs_before_row(self) -> Integers:
        return np.cumsum(self.rows.kept) - self.rows.kept

    def summary(self) -> dict[str, Any]:
        return {
            "rows": len(self.rows),
            "pairs": len(self),
            "labels": self.by_label(self.count_labels()),
            "skipped": self.rows.skipped(),
            "files": [source.to_dict() for source in self.rows.used_sources()],
        }


def concatenate(corpora: Sequence[Corpus]) -> Corpus:
    if len(corpora) == 1:
        return corpora[0]
    present = {label for corpus in corpora for label in corpus.label_names}
    label_names = label_scheme(present, listed(corpus.name for corpus in corpora))
    sentences, ids = distinct(*(corpus.sentences for corpus in corpora))
    own_ids = np.split(ids, np.cumsum([len(corpus.sentences) for corpus in corpora[:-1]]))
    return Corpus(
        sentences,
        np.concatenate([own[c.premise_ids] for c, own in zip(corpora, own_ids, strict=True)]),
        np.concatenate([own[c.hypothesis_ids] for c, own in zip(corpora, own_ids, strict=True)]),
        np.concatenate([label_ids_in(label_names, corpus) for corpus in corpora]),
        label_names,
        Rows.concatenate([corpus.rows for corpus in corpora]),
        all(corpus.pretokenized for corpus in corpora),
        tuple(warning for corpus in corpora for warning in corpus.warnings),
    )


def label_ids_in(label_names: Sequence[str], corpus: Corpus) -> Integers:
    return np.array([label_names.index(label) for label in corpus.label_names])[corpus.label_ids]


def label_scheme(present: set[str], name: str) -> tuple[str, ...]:
    if NOT_ENTAILMENT in present and present & {NEUTRAL, CONTRADICTION}:
        raise BiasAuditError(
            f"{name}: two-way labels (not_entailment) are mixed with three-way ones, so their "
            "shares would mean nothing. To make them all two-way, add "
            "--label-names neutral=not_entailment,contradiction=not_entailment."
        )
    return tuple(label for label in LABELS if label in present)
