"""Predict a pair's label from the labels that its sentence has in other pairs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bias_audit.data.arrays import Flags, Floats, Integers, combined_ids, compacted, count_cells
from bias_audit.data.corpus import Corpus
from bias_audit.data.families import pair_families

# To choose from: the prediction from the wording counts as this many remembered pairs.
_WORDING_WEIGHTS = (0.1, 0.3, 1, 3, 10, 30)
_COPIES_APART = (1, 2, 4, 8)  # sentences with more copies than each get their own weight
_EVIDENCE_TO_REMEMBER = 6.0  # in log likelihood


def mix_in_memory(
    corpus: Corpus, sentences: Integers, among: Flags, probabilities: Floats
) -> Flags:
    """Mix each sentence's labels in other pairs into `probabilities`, where that predicts better.

    The folds keep a sentence's pairs together, so the wording model never meets it twice. If it
    did, a sentence that comes once under each label would always be given the wrong one.

    Only the pairs `among` may be changed, which is done in place. Returns those that were.
    """
    all_copies = combined_ids(pair_families(corpus), sentences)
    is_elsewhere = np.bincount(sentences)[sentences] > np.bincount(all_copies)[all_copies]
    repeated = np.flatnonzero(is_elsewhere & among)
    is_changed = np.zeros(len(corpus), bool)
    if len(repeated) == 0:
        return is_changed
    labels, size = corpus.label_ids[repeated], len(corpus.label_names)
    copies = compacted(all_copies[repeated])[1]
    votes = 1 / np.bincount(copies)[copies]  # the copies of a pair share one vote

    def votes_in(groups: Integers) -> NDArray[Any]:
        return count_cells(groups, labels, (int(groups.max()) + 1, size), votes)[groups]

    others = (votes_in(compacted(sentences[repeated])[1]) - votes_in(copies)).clip(0)
    totals = np.rint(others.sum(axis=1))
    strata = np.searchsorted(_COPIES_APART, totals)
    of_gold, remembered_gold = (
        each[np.arange(len(labels)), labels] for each in (probabilities[repeated], others)
    )

    def log_likelihood_gained(weight: float) -> NDArray[Any]:
        ratios = (weight + remembered_gold / of_gold) / (weight + totals)
        return np.bincount(strata, votes * np.log(ratios))

    improvements = np.array([log_likelihood_gained(weight) for weight in _WORDING_WEIGHTS])
    helps = (improvements.max(axis=0) > _EVIDENCE_TO_REMEMBER)[strata]
    weights = np.array(_WORDING_WEIGHTS)[improvements.argmax(axis=0)][strata[helps], None]
    pairs = repeated[helps]
    mixed = weights * probabilities[pairs] + others[helps]
    probabilities[pairs] = mixed / (weights + totals[helps, None])
    is_changed[pairs] = True
    return is_changed
