"""Logistic regression on sparse yes-or-no features, with the rules of all folds fitted at once.

One matrix of weights has a block of columns for each fold's rule. Each step of AdaGrad reads a
batch once and updates every block, and a pair adds nothing to the blocks that it may not teach.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from bias_audit.data.arrays import Floats, Integers, compacted
from bias_audit.data.folds import Folds


class Schedule(NamedTuple):
    step: float  # for one pass; with more, it is divided by the root of their number
    damping: float  # AdaGrad's first sum of squares: a fainter gradient moves a weight little
    fewest_batches: int


# Among very many features, small steps stand in for a penalty. Chosen on a sample of SNLI train.
FOR_MANY_FEATURES = Schedule(step=0.26, damping=25, fewest_batches=5)
FOR_FEW_FEATURES = Schedule(step=3.5, damping=5, fewest_batches=1)

# The size of a batch and the number of passes at these numbers of rows, and interpolated between.
_ROWS = (1_000, 25_000, 130_000, 400_000)
_BATCH_ROWS = (700, 800, 4_000, 4_000)
_PASSES = (6, 6, 7, 2)
_FEWEST_STEPS = 40


class Fit(NamedTuple):
    """For each pair, by the rule that scores it. Priors plus evidence give the labels' log odds."""

    log_priors: Floats
    evidence: Floats
    strong_evidence: Floats  # from the weights cubed, so that weak features count for little

    def balanced(self) -> Floats:
        """The probabilities if all labels were equally common."""
        return softmax(self.evidence, axis=1)


class _Batch(NamedTuple):
    rows: Integers
    columns: Integers
    features: csr_array  # of just those rows and columns


def fit(
    features: csr_array,
    rows: Integers,
    labels: Integers,
    size: int,
    folds: Folds,
    schedule: Schedule,
    seed: int = 0,
) -> Fit:
    """Pair `i` has the features in row `rows[i]`, and one of `size` labels."""
    counts = _teaching_counts(rows, labels, (features.shape[0], size), folds)
    totals = counts.sum(axis=0, dtype=float)
    log_priors = np.log((totals + 0.5) / (totals + 0.5).sum(axis=0)).astype(np.float32)
    taught = np.flatnonzero(counts.any(axis=(1, 2)))
    weights = _learn(features, counts, taught, log_priors, schedule, np.random.default_rng(seed))
    del counts
    evidence = np.zeros((len(rows), 2 * size), np.float32)
    for rule in range(len(folds)):
        scored = np.flatnonzero(folds.scored_by == rule)
        used, own_rows = compacted(rows[scored])
        own = weights[:, :, rule]
        evidence[scored] = (features[used] @ np.hstack([own, own * own * own]))[own_rows]
    return Fit(log_priors.T[folds.scored_by], *np.hsplit(evidence, 2))


def _teaching_counts(
    rows: Integers, labels: Integers, shape: tuple[int, int], folds: Folds
) -> Floats:
    """How many pairs teach each row, label and rule. Pairs with equal features are read once."""
    cells = np.ravel_multi_index((rows, labels), shape)
    counts = np.empty((*shape, len(folds)), np.float32)
    for rule, teaching in enumerate(folds.teaching.T):
        counts[:, :, rule] = np.bincount(cells, teaching, shape[0] * shape[1]).reshape(shape)
    return counts


def _learn(
    features: csr_array,
    counts: Floats,
    taught: Integers,
    log_priors: Floats,
    schedule: Schedule,
    generator: np.random.Generator,
) -> Floats:
    """The weights, by feature, label and rule. Arrays are changed in place, for speed."""
    weights = np.zeros((features.shape[1], log_priors.size), np.float32)
    squares = np.full_like(weights, schedule.damping)
    batches = _batches(features, taught, schedule.fewest_batches, generator)
    passes = max(round(np.interp(len(taught), _ROWS, _PASSES)), _FEWEST_STEPS // len(batches))
    # The step shrinks to nothing, so that the last batches leave no mark of their own.
    first_step, number = schedule.step / passes**0.5, passes * len(batches)
    steps = np.linspace(first_step, 0, number, endpoint=False, dtype=np.float32)
    for step, batch in zip(steps, batches * passes, strict=True):
        own = weights.take(batch.columns, axis=0)
        errors = _errors(batch.features @ own, counts.take(batch.rows, axis=0), log_priors)
        gradient = batch.features.T @ errors
        own_squares = squares.take(batch.columns, axis=0)
        own_squares += gradient * gradient
        squares[batch.columns] = own_squares
        gradient /= np.sqrt(own_squares, out=own_squares)
        gradient *= step
        weights[batch.columns] = np.subtract(own, gradient, out=own)
    return weights.reshape(-1, *log_priors.shape)


def _errors(evidence: Floats, counts: Floats, log_priors: Floats) -> Floats:
    """Expected counts less observed ones. With the rows last, NumPy's loops are long and fast."""
    observed = counts.T.copy()
    odds = evidence.reshape(counts.shape).T + log_priors.T[:, :, None]
    odds = np.exp(np.clip(odds, -40, 40, order="C"))
    odds *= observed.sum(axis=1, keepdims=True) / odds.sum(axis=1, keepdims=True)
    return (odds - observed).T.reshape(evidence.shape)


def _batches(
    features: csr_array, taught: Integers, fewest: int, generator: np.random.Generator
) -> list[_Batch]:
    height, width = len(taught), features.shape[1]
    number = min(max(int(height / np.interp(height, _ROWS, _BATCH_ROWS)), fewest), max(height, 1))
    batches, ones = [], np.ones(0, np.float32)
    for rows in map(np.sort, np.array_split(generator.permutation(taught), number)):
        block = features[rows]
        is_used = np.zeros(width, bool)
        is_used[block.indices] = True
        columns = np.flatnonzero(is_used).astype(np.int32)
        renumbered = np.empty(width, np.int32)
        renumbered[columns] = np.arange(len(columns))
        if len(ones) < block.nnz:  # the batches share one array of values, to save memory
            ones = np.ones(block.nnz * 5 // 4, np.float32)
        parts = ones[: block.nnz], renumbered.take(block.indices), block.indptr
        batches.append(_Batch(rows, columns, csr_array(parts, (len(rows), len(columns)))))
    return batches
