"""Cross a cue, a yes or no for each pair, with the gold labels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np

from bias_audit.analyzers.sharing import Sharing, sharing_in
from bias_audit.core import stats
from bias_audit.core.records import INLINE, ByLabel
from bias_audit.core.stats import Estimate
from bias_audit.core.work import cached_property
from bias_audit.data.arrays import Flags, Floats, Integers, count_cells
from bias_audit.data.corpus import Corpus

_SMOOTHING_PAIRS = 3


def crosstab(
    corpus: Corpus,
    categories: Any,
    size: int,
    pairs: Any = slice(None),
    weights: Floats | None = None,
) -> Any:
    """Count pairs: a row for each category, from 0 to `size`, and a column for each label."""
    shape = size, len(corpus.label_names)
    own_weights = None if weights is None else weights[pairs]
    return count_cells(categories[pairs].astype(int), corpus.label_ids[pairs], shape, own_weights)


def balanced_shares(counts: Any, totals: Any) -> Floats:
    """Each label's probability in each row of counts, had all labels been equally common."""
    shares = counts / np.maximum(totals, 1) + _SMOOTHING_PAIRS / max(totals.sum(), 1)
    return (shares / shares.sum(axis=-1, keepdims=True)).astype(np.float32)


class CueAndLabel(NamedTuple):
    """A cue is something that a pair has or lacks, such as a negating word."""

    with_cue: Annotated[ByLabel[int], "The pairs that have the cue."]
    cue_given_label: Annotated[
        ByLabel[Estimate | None], "Of a label's pairs, the share that have the cue."
    ]
    label_given_cue: Annotated[
        ByLabel[Estimate | None], "Of the pairs with the cue, the share that have a label."
    ]
    test: Annotated[
        stats.Test | None, "Whether pairs with and without the cue differ in their labels."
    ]


class CueCounts(NamedTuple):
    pairs: Annotated[int, "All the pairs that were looked at, with the cue or without."]
    labels: Annotated[ByLabel[int], "How many of them have each label."]
    share: Annotated[ByLabel[Estimate | None], "The same as shares."]
    link: Annotated[CueAndLabel, INLINE]


@dataclass(frozen=True, eq=False)
class CueTable:
    """The counts are plain. Intervals and the test allow for pairs that share a sentence."""

    label_names: Sequence[str]
    labels: Integers
    with_cue: Integers
    corpus: Corpus
    cue: Flags
    pairs: Any  # those of the corpus that the table is about

    @classmethod
    def of(cls, corpus: Corpus, cue: Flags, pairs: Any = slice(None)) -> CueTable:
        counts = crosstab(corpus, cue, 2, pairs)
        return cls(corpus.label_names, counts.sum(axis=0), counts[1], corpus, cue, pairs)

    @cached_property
    def test(self) -> stats.Test | None:
        counts = np.array([self.with_cue, self.labels - self.with_cue])
        if not counts.any(axis=1).all():
            return None
        return stats.association(counts, self._sharing.test_effect(self.cue[self.pairs]))

    @property
    def favoured(self) -> int | None:
        """The label whose count with the cue lies furthest above its share."""
        if not 0 < self.with_cue.sum() < self.labels.sum() or np.count_nonzero(self.labels) < 2:
            return None
        return self.favoured_among(self.labels > 0)

    def favoured_among(self, labels: Flags) -> int:
        z = stats.z_scores(self.with_cue, self.with_cue.sum(), self.labels / self.labels.sum())
        return int(np.where(labels, z, -np.inf).argmax())

    @cached_property
    def label_given_cue(self) -> list[Estimate | None]:
        return self._sharing.label_shares(self.cue[self.pairs])

    @cached_property
    def cue_given_label(self) -> list[Estimate | None]:
        return self._sharing.shares_by_label(self.cue[self.pairs])

    @cached_property
    def label_shares(self) -> list[Estimate | None]:
        return self._sharing.label_shares()

    def shares(self, label: int) -> dict[str, Estimate | None]:
        return {
            "share": self.label_shares[label],
            "cue_given_label": self.cue_given_label[label],
            "label_given_cue": self.label_given_cue[label],
        }

    def link(self) -> CueAndLabel:
        with_cue, of_label, of_cue = map(
            self.corpus.by_label, (self.with_cue, self.cue_given_label, self.label_given_cue)
        )
        return CueAndLabel(with_cue, of_label, of_cue, self.test)

    def counts(self) -> CueCounts:
        labels, shares = map(self.corpus.by_label, (self.labels, self.label_shares))
        return CueCounts(int(self.labels.sum()), labels, shares, self.link())

    @cached_property
    def _sharing(self) -> Sharing:
        return sharing_in(self.corpus).take(self.pairs)
