"""Twins: two pairs with one premise and one bag of hypothesis words, but opposite labels."""

import numpy as np

from bias_audit.corpus.arrays import Flags, Integers, combined_ids
from bias_audit.corpus.pairs import Corpus


def twin_keys(corpus: Corpus) -> Integers:
    bags = corpus.tokens.as_bags().sequence_ids[corpus.hypothesis_ids]
    return combined_ids(corpus.wordings("premise"), bags)


def match_twins(keys: Integers, entailed: Flags, opposed: Flags) -> tuple[Integers, Integers]:
    """The places of each twin's two pairs. Where a key has several, they are matched in order."""
    sides = [np.flatnonzero(flags) for flags in (entailed, opposed)]
    left, right = (keys[s].astype(np.int64) * len(keys) + _occurrence(keys[s]) for s in sides)
    _, first, second = np.intersect1d(left, right, assume_unique=True, return_indices=True)
    return sides[0][first], sides[1][second]


def _occurrence(keys: Integers) -> Integers:
    """How many equal keys come before each."""
    order = np.argsort(keys, kind="stable")
    counts = np.empty(len(keys), np.int64)
    counts[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return counts
