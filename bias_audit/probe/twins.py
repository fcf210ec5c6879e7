"""Twins: two pairs with one premise and the same hypothesis words in another order, whose labels
are opposite."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from bias_audit.core import stats
from bias_audit.data.arrays import Flags, Integers, combined_ids
from bias_audit.data.corpus import Corpus, per_corpus
from bias_audit.probe.asymmetry import ENOUGH_TWINS, Group

_MOST_KINDS_OF_CHANGE = 4


def match_twins(
    corpus: Corpus, pairs: Integers, entailed: Flags, opposed: Flags
) -> tuple[Integers, Integers]:
    """The indices among `pairs` of each twin's two. Where several could match, they go in order."""
    keys, wordings = (each[pairs] for each in _bags_and_wordings(corpus))
    # A pair that is there under both labels is a slip of labelling, which no model can get right.
    is_consistent = ~np.isin(wordings, np.intersect1d(wordings[entailed], wordings[opposed]))
    sides = [np.flatnonzero(flags & is_consistent) for flags in (entailed, opposed)]
    shape = len(corpus), len(corpus)
    left, right = (np.ravel_multi_index((keys[s], _occurrence(keys[s])), shape) for s in sides)
    _, first, second = np.intersect1d(left, right, assume_unique=True, return_indices=True)
    return sides[0][first], sides[1][second]


def twins_in(groups: Sequence[Group]) -> tuple[Integers, Integers]:
    """The indices in the corpus of each twin's two."""
    one, other = (np.concatenate([g.pairs[g.twins[side]] for g in groups]) for side in (0, 1))
    return one, other


def differ_only_in_order(corpus: Corpus, pairs: Integers, entailed: Flags) -> bool:
    """Whether these pairs are as good as twins, like the paper's own Comparisons files.

    Each hypothesis adds and drops words in one of a few ways, and the way does not tell the label.
    """
    if len(pairs) < ENOUGH_TWINS:
        return False
    labels: dict[object, list[int]] = defaultdict(lambda: [0, 0])
    for pair, is_entailed in zip(pairs, entailed, strict=True):
        change = Counter(corpus.tokens[corpus.hypothesis_ids[pair]])
        change.subtract(corpus.tokens[corpus.premise_ids[pair]])
        labels[frozenset(item for item in change.items() if item[1])][int(is_entailed)] += 1
        if len(labels) > _MOST_KINDS_OF_CHANGE:
            return False
    test = stats.association(list(labels.values()))
    return all(map(all, labels.values())) and not (test and test.significant)


@per_corpus
def _bags_and_wordings(corpus: Corpus) -> tuple[Integers, Integers]:
    """Two numbers for each pair: the first ignores the order of the hypothesis's words."""
    premises = corpus.wordings("premise")
    bags = corpus.tokens.as_bags().sequence_ids[corpus.hypothesis_ids]
    return combined_ids(premises, bags), combined_ids(premises, corpus.wordings("hypothesis"))


def _occurrence(keys: Integers) -> Integers:
    """How many equal keys come before each."""
    order = np.argsort(keys, kind="stable")
    counts = np.empty(len(keys), np.int64)
    counts[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return counts
