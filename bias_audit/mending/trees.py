"""Boosted trees on a few numbers for each pair, with the same result on any number of cores.

Each tree asks one question at each depth, whatever the answers above it, so that finding a
question takes one histogram. It is fitted by least squares to the errors of the trees before it.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from bias_audit.data.arrays import Floats, Integers

_TREES, _DEPTH, _BINS = 30, 3, 32
_STEP = 1.2  # the curvature of the log loss is at most 1/4, so this is 0.3 of Newton's step
_DAMPING = 30  # pairs with no error, added to each leaf


class _Tree(NamedTuple):
    questions: list[tuple[int, float]]  # whether this feature is above that value
    leaves: Floats  # what each adds to each label's log odds


@dataclass(frozen=True)
class Trees:
    trees: list[_Tree]

    @classmethod
    def fit(cls, features: Floats, labels: Integers, size: int, weights: Floats) -> "Trees":
        """`features` has a row for each feature. All labels count the same."""
        totals = np.bincount(labels, weights, size)
        weights = weights * totals[totals > 0].mean() / totals[labels]
        edges = np.quantile(features, np.arange(1, _BINS) / _BINS, axis=1, method="lower").T
        bins = np.array(list(map(np.searchsorted, edges, features)))
        gold, odds, trees = np.eye(size)[labels], np.zeros((len(labels), size)), []
        for _ in range(_TREES):
            errors = (gold - softmax(odds, axis=1)).T * weights
            leaf, questions = np.zeros(len(labels), np.int64), []
            for depth in range(_DEPTH):
                feature, cut = _best_question(bins, leaf, 2**depth, errors, weights)
                questions.append((feature, float(edges[feature, cut])))
                leaf = 2 * leaf + (bins[feature] > cut)
            *sums, counts = (np.bincount(leaf, each, 2**_DEPTH) for each in (*errors, weights))
            trees.append(_Tree(questions, _STEP * np.transpose(sums / (counts + _DAMPING))))
            odds += trees[-1].leaves[leaf]
        return cls(trees)

    def probabilities(self, features: Floats) -> Floats:
        def odds(tree: _Tree) -> Floats:
            leaf = np.zeros(features.shape[1], np.int8)
            for feature, value in tree.questions:
                leaf = 2 * leaf + (features[feature] > value)
            return tree.leaves[leaf]

        return softmax(sum(map(odds, self.trees)), axis=1)


def _best_question(
    bins: Integers, leaf: Integers, leaves: int, errors: Floats, weights: Floats
) -> tuple[int, int]:
    """The feature and the bin after which a cut of all leaves lowers the squared error most."""
    shape = len(bins), leaves, _BINS
    cells = ((np.arange(len(bins))[:, None] * leaves + leaf) * _BINS + bins).ravel()
    histograms = [
        np.bincount(cells, np.tile(each, len(bins)), np.prod(shape)).reshape(shape)
        for each in (*errors, weights)
    ]
    below = np.cumsum(histograms, axis=3)
    sides = below[..., :-1], below[..., -1:] - below[..., :-1]
    worth = sum(np.square(side[:-1]).sum(axis=0) / (side[-1] + _DAMPING) for side in sides)
    feature, cut = divmod(int(np.sum(worth, axis=1).argmax()), _BINS - 1)
    return feature, cut
