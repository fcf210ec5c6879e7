"""Two published filters, on the audit's features. Each returns the pairs that it keeps.

Both learn from the pool alone, and judge the other pairs by what they have learnt.
"""

import numpy as np
from scipy.sparse import hstack

from bias_audit.core import stats
from bias_audit.data.arrays import Flags, Floats, Integers
from bias_audit.mending.features import Features

# Of the z-filter.
_BIASED_FEATURES, _BATCHES, _SMALLEST_BATCH = 20, 200, 50

# Of AFLite.
_MODELS, _TRAINING_SHARE, MOST_TO_TRAIN_ON = 64, 0.1, 5_000
_PREDICTABLE, _SLICE_SHARE, _SMALLEST_SHARE = 0.75, 0.02, 1 / 3
_BLOCK_PAIRS = 20_000


def z_filter(features: Features, pool: Flags, generator: np.random.Generator) -> Flags:
    """Take batches in turn, and reject a pair that has one of its label's 20 most biased features
    among the pairs accepted so far (Wu et al. 2022).
    """
    matrix = hstack([*features.categories().values(), *features.indicators()], "csr", bool)
    labels, size = features.labels, features.label_count
    shares = (np.bincount(labels[pool], minlength=size) / pool.sum())[:, None]
    counts, is_kept = np.zeros((size, matrix.shape[1])), np.zeros(len(pool), bool)
    is_biased = np.zeros(counts.shape, bool)
    batches = np.clip(len(pool) // _SMALLEST_BATCH, 1, _BATCHES)
    for batch in np.array_split(generator.permutation(len(pool)), batches):
        rows, columns = matrix[batch].nonzero()
        pairs = batch[rows]
        is_kept[batch] = True
        is_kept[pairs[is_biased[labels[pairs], columns]]] = False
        accepted = is_kept[pairs] & pool[pairs]
        np.add.at(counts, (labels[pairs[accepted]], columns[accepted]), 1)
        z = stats.z_scores(counts, counts.sum(axis=0), shares)
        cuts = np.sort(z, axis=1)[:, -min(_BIASED_FEATURES, z.shape[1]), None]
        is_biased = (z >= cuts) & (z > 0)
    return is_kept


def aflite(features: Features, pool: Flags, generator: np.random.Generator) -> Flags:
    """Fit linear models to random parts, drop the pairs that they get right most often when held
    out, and repeat until few are predictable or a third is left (Le Bras et al. 2020).
    """
    table = features.table(pool)
    is_kept, most = np.ones(len(pool), bool), max(round(_SLICE_SHARE * pool.sum()), 1)
    tie_breaks = generator.random(len(pool)) * 1e-6
    while (is_kept & pool).sum() - most >= _SMALLEST_SHARE * pool.sum():
        pairs = np.flatnonzero(is_kept)
        scores = _predictability(table[pairs], features, pairs, pool[pairs], generator)
        scores += tie_breaks[pairs]
        cut = max(np.sort(scores[pool[pairs]])[-most], _PREDICTABLE)
        is_kept[pairs[scores >= cut]] = False
        if cut == _PREDICTABLE:
            break
    return is_kept


def _predictability(
    table: Floats,
    features: Features,
    pairs: Integers,
    may_teach: Flags,
    generator: np.random.Generator,
) -> Floats:
    """How often each pair is right when held out."""
    labels, size = features.labels[pairs], features.label_count
    teachers = np.flatnonzero(may_teach)
    part = min(max(round(_TRAINING_SHARE * len(teachers)), 1), MOST_TO_TRAIN_ON)
    is_held_out, models = np.ones((len(pairs), _MODELS), bool), []
    for model in range(_MODELS):
        taught = generator.choice(teachers, part, replace=False)
        is_held_out[taught, model] = False
        inputs = table[taught].astype(float)
        # Each label counts the same, or the commonest would always seem the most predictable.
        weighted = inputs.T * part / size / np.bincount(labels[taught])[labels[taught]]
        gram = weighted @ inputs + np.eye(table.shape[1])
        models.append(np.linalg.solve(gram, weighted @ np.eye(size)[labels[taught]]))
    weights, right = np.hstack(models), np.zeros(len(pairs))
    for start in range(0, len(pairs), _BLOCK_PAIRS):
        block = slice(start, start + _BLOCK_PAIRS)
        predicted = (table[block] @ weights).reshape(-1, _MODELS, size).argmax(axis=2)
        right[block] = ((predicted == labels[block, None]) & is_held_out[block]).sum(axis=1)
    return right / is_held_out.sum(axis=1).clip(1)
