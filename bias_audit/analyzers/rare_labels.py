"""Which labels have enough pairs to count in a gain.

Balanced accuracy gives each label the same weight, so a few stray pairs could drown all the others.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bias_audit.data.arrays import Flags, Integers, combined_ids, first_of_each
from bias_audit.data.corpus import Corpus, per_corpus
from bias_audit.data.families import pair_ids
from bias_audit.data.folds import FOLDS

FEWEST_PAIRS = FOLDS
_NEVER_RARE = 200  # pairs
_RARE_SHARE = 0.1  # of what a label would have if all were equally common


class JudgedLabels(NamedTuple):
    names: Sequence[str]
    pairs: Integers  # distinct ones, for each label
    measurable: Flags  # all but the strays
    common: Flags  # those that gains are measured over

    @property
    def can_measure(self) -> bool:
        return bool(self.common.sum() >= 2)

    @property
    def rare(self) -> Flags:
        return self.measurable & ~self.common

    @property
    def left_out(self) -> Flags:
        return (self.pairs > 0) & ~self.common


@per_corpus
def judged_labels(corpus: Corpus) -> JudgedLabels:
    distinct = first_of_each(combined_ids(pair_ids(corpus), corpus.label_ids))
    pairs = corpus.count_labels(distinct)
    measurable = pairs >= FEWEST_PAIRS
    even = pairs.sum() / max(np.count_nonzero(measurable), 1)
    common = measurable & (pairs >= min(_RARE_SHARE * even, _NEVER_RARE))
    return JudgedLabels(
        corpus.label_names, pairs, measurable, common if common.sum() >= 2 else measurable
    )
