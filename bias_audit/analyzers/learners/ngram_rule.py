"""The rule behind the gain of n-grams: a pair's one strongest give-away decides its label."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import ndtr, rel_entr

from bias_audit.analyzers.cues import balanced_shares
from bias_audit.analyzers.learners.giveaways import Search, pair_ngrams
from bias_audit.data.arrays import Flags, Floats, Integers
from bias_audit.data.corpus import Corpus, per_corpus
from bias_audit.data.folds import Folds

# The listed n-grams must each be certain. The rule is judged on other pairs, so it can be bolder.
_FALSE_DISCOVERIES = 0.3
_SHRINKING_PAIRS = 20  # added to an n-gram's count, so that a rare one does not seem the strongest


class RuleOutput(NamedTuple):
    scores: Floats
    has_giveaway: Flags


@per_corpus
def apply_rule(corpus: Corpus, search: Search, folds: Folds) -> RuleOutput:
    matrix, has_giveaway = pair_ngrams(corpus, search).matrix, np.zeros(len(corpus), bool)
    size, labels = len(corpus.label_names), corpus.label_ids
    teaching = folds.teaching
    by_label = [matrix[labels == label].T @ teaching[labels == label] for label in range(size)]
    all_counts = np.stack(by_label, axis=2)
    scores = np.full((len(corpus), size), 1 / size, np.float32)
    for rule, weights in enumerate(teaching.T):
        totals, counts = np.bincount(labels, weights, size), all_counts[:, rule].astype(float)
        chosen = _weakest_first(counts, totals, search.min_count)
        ranks = np.zeros(matrix.shape[1], np.int32)
        ranks[chosen] = np.arange(1, len(chosen) + 1)
        strongest = _largest_in_rows(matrix, ranks)
        without_any = np.bincount(labels, weights * (strongest == 0), size)
        table = balanced_shares(np.vstack([without_any, counts[chosen]]), totals)
        is_scored = folds.scored_by == rule
        scores[is_scored] = table[strongest[is_scored]]
        has_giveaway[is_scored] = strongest[is_scored] > 0
    return RuleOutput(scores, has_giveaway)


def _weakest_first(counts: Floats, totals: Any, min_count: int) -> Integers:
    """The n-grams that lean to some label, by how far they lean."""
    tested = np.flatnonzero(counts.sum(axis=1) >= min_count)
    with_label, shares = counts[tested], totals / max(totals.sum(), 1)
    pairs = with_label.sum(axis=1, keepdims=True)
    excess = with_label - pairs * shares
    deviance = 2 * (
        rel_entr(with_label, pairs * shares) + rel_entr(pairs - with_label, pairs * (1 - shares))
    )
    leans = _discoveries(ndtr(-np.sign(excess) * np.sqrt(deviance.clip(0)))) & (excess > 0)
    lift = excess / (pairs + _SHRINKING_PAIRS) / np.maximum(1 - shares, 1e-9)
    strength = np.where(leans, lift, 0).max(axis=1, initial=0)
    order = np.argsort(strength, kind="stable")
    return tested[order[strength[order] > 0]]


def _discoveries(pvalues: Floats) -> Flags:
    from scipy.stats import false_discovery_control

    if pvalues.size < 2:
        return pvalues < _FALSE_DISCOVERIES
    return false_discovery_control(pvalues.ravel()).reshape(pvalues.shape) < _FALSE_DISCOVERIES


def _largest_in_rows(matrix: csr_array, values: Integers) -> Integers:
    """For each row, the largest of the values of its columns; 0 for an empty row."""
    entries = np.zeros(matrix.nnz + 1, values.dtype)
    values.take(matrix.indices, out=entries[:-1], mode="clip")
    largest = np.maximum.reduceat(entries, matrix.indptr[:-1])
    return np.where(np.diff(matrix.indptr) > 0, largest, 0)
