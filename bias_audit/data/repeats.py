"""Pairs that stand in a corpus more than once."""

import numpy as np

from bias_audit.data.arrays import Flags, first_of_each
from bias_audit.data.corpus import Corpus, per_corpus
from bias_audit.data.families import pair_ids


@per_corpus
def repeats_in(corpus: Corpus) -> dict[str, Flags]:
    """Pairs that repeat an earlier one's sentences, and pairs whose copies differ in label."""
    kinds = pair_ids(corpus)
    firsts = first_of_each(kinds)[kinds]
    disagreements = np.bincount(kinds, corpus.label_ids != corpus.label_ids[firsts])
    return {"duplicate": firsts != np.arange(len(kinds)), "conflicting": disagreements[kinds] > 0}
