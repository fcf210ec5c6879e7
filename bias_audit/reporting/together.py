"""How far all the shortcuts get together: a weighted sum of their held-out probabilities.

This is stacking, with weights that may not be negative (Breiman 1996).
"""

from collections.abc import Sequence

import numpy as np

from bias_audit.data.arrays import Flags, Floats, Integers

_PULL_TO_EQUAL = 1.0  # what keeps the weights near 1 where the pairs say little
_PAIRS_TO_FIT = 100_000


def fit_weights(scores: Sequence[Floats], gold: Integers, labels: Flags, pairs: Flags) -> Floats:
    """By least squares on these pairs, with each of `labels` counting the same."""
    from scipy.optimize import nnls

    used = np.flatnonzero(pairs & labels[gold])
    used = used[:: len(used) // _PAIRS_TO_FIT + 1]
    counts = np.bincount(gold[used], minlength=len(labels))
    scales = np.sqrt(len(used) / labels.sum() / counts[gold[used]])[:, None]
    inputs = np.array([(_centred(each[used], labels) * scales).ravel() for each in scores])
    targets = (_centred(np.eye(len(labels))[gold[used]], labels) * scales).ravel()
    gram = np.einsum("in,jn->ij", inputs, inputs) + _PULL_TO_EQUAL * np.eye(len(scores))
    moments = np.einsum("in,n->i", inputs, targets) + _PULL_TO_EQUAL
    # The same least squares with a row for each shortcut, in place of one for each pair and label.
    root = np.linalg.cholesky(gram)
    weights, _ = nnls(root.T, np.linalg.solve(root, moments))
    return weights


def combined(
    scores: Sequence[Floats], weights: Floats, labels: Flags, pairs: Flags | Integers
) -> Integers:
    """The prediction for each of these pairs."""
    total = sum(w * _centred(each[pairs], labels) for w, each in zip(weights, scores, strict=True))
    return np.flatnonzero(labels)[np.argmax(total, axis=1)]


def cross_validated(
    scores: Sequence[Floats], gold: Integers, labels: Flags, folds: Integers
) -> Integers:
    """Each fold by weights that were fitted to the others."""
    predicted = np.zeros(len(gold), np.int64)
    for fold in np.flatnonzero(np.bincount(folds)):
        weights = fit_weights(scores, gold, labels, folds != fold)
        predicted[folds == fold] = combined(scores, weights, labels, folds == fold)
    return predicted


def _centred(scores: Floats, labels: Flags) -> Floats:
    """The probabilities among just these labels, less chance."""
    own = scores[:, labels].astype(float)
    return own / np.maximum(np.einsum("nl->n", own), 1e-30)[:, None] - 1 / own.shape[1]
