"""Overlap rates, and the high-overlap subsets that several audits look at."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Annotated

import numpy as np

from bias_audit.core.records import Share
from bias_audit.data.arrays import Flags, Floats, Integers
from bias_audit.data.corpus import Corpus, per_corpus

Tops = tuple[int | Fraction, ...] | None  # counts, and shares of the corpus; None for the defaults
TENTH = Fraction(1, 10)

_DEFAULT_TOPS = (10_000, 1_000)
_NEARLY_ALL = 0.9


@dataclass(frozen=True, eq=False)
class Subset:
    """The whole corpus, or its pairs with the highest word overlap."""

    top: Annotated[int | None, "The size of the subset; `null` for the whole corpus."]
    members: Flags
    rate_at_cut: Annotated[Share | None, "The lowest overlap in the subset."] = None
    tied_at_cut: Annotated[int | None, "The corpus's pairs that have exactly that overlap."] = None
    tied_inside: Annotated[int | None, "Those of them in the subset: the first in the file."] = None

    @property
    def is_nearly_all(self) -> bool:
        """Such as the top 10,000 of 10,042 pairs, which only repeat the figures of the whole."""
        return self.top is not None and self.top > _NEARLY_ALL * len(self.members)


@per_corpus
def overlap_rates(corpus: Corpus, measure: str) -> Floats:
    counts, lengths = corpus.tokens.counts, corpus.tokens.lengths

    def of_block(premise_ids: Integers, hypothesis_ids: Integers) -> Floats:
        premises, hypotheses = counts[premise_ids], counts[hypothesis_ids]
        shared = premises.minimum(hypotheses)
        shared.data[:] = 1
        if measure == "jaccard":
            both = np.diff(shared.indptr)
            return both / (np.diff(premises.indptr) + np.diff(hypotheses.indptr) - both)
        covered = hypotheses.multiply(shared).sum(axis=1)
        if measure == "coverage":
            return covered / lengths[hypothesis_ids]
        total = lengths[premise_ids] + lengths[hypothesis_ids]
        return (covered + premises.multiply(shared).sum(axis=1)) / total

    return np.concatenate(corpus.map_blocks(of_block))


def subsets(corpus: Corpus, tops: Tops, measure: str = "rate") -> list[Subset]:
    """The whole corpus, then each `top` in order. Ties at a cut keep file order."""
    if tops is None:
        tops = tuple(size for size in _DEFAULT_TOPS if size < len(corpus)) or (TENTH,)
    found = [Subset(None, np.ones(len(corpus), bool))]
    for wanted in tops:
        exact = wanted if isinstance(wanted, int) else wanted * len(corpus)
        size = min(max(math.floor(exact + Fraction(1, 2)), 1), len(corpus))
        found.append(highest(overlap_rates(corpus, measure), size))
    return found


def tops_of(chosen: Iterable[Subset]) -> list[int]:
    return [each.top for each in chosen if each.top]


def highest(rates: Floats, size: int) -> Subset:
    cut = np.partition(rates, -size)[-size]
    members, tied = rates > cut, np.flatnonzero(rates == cut)
    tied_inside = size - int(members.sum())
    members[tied[:tied_inside]] = True
    return Subset(size, members, float(cut), len(tied), tied_inside)
