"""Logistic regression on the n-grams of one sentence of each pair."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from bias_audit.analyzers.ngram_matrix import ngram_matrix
from bias_audit.corpus.arrays import Flags, Floats, Integers
from bias_audit.corpus.pairs import Corpus
from bias_audit.work import progress

_MAX_N, _MIN_COUNT = 2, 2
_INVERSE_PENALTY = 0.2
_COMMON = 500  # sentences
_LEAST_PROBABILITY = 1e-6


@dataclass(frozen=True)
class Guesses:
    """What the model made of each pair, having been trained without it."""

    probabilities: Floats
    balanced_labels: Integers  # its choice had all labels been equally common
    seen: Flags  # whether training had the same sentence

    def take(self, pairs: Integers | Flags) -> "Guesses":
        return Guesses(self.probabilities[pairs], self.balanced_labels[pairs], self.seen[pairs])


def guess(corpus: Corpus, side: str, held_out: list[Flags]) -> Guesses:
    """Guess each held-out set with a model trained on all the other pairs."""
    used, rows = np.unique(corpus.side(side), return_inverse=True)
    ever_trained_on = ~np.all(held_out, axis=0)
    uses = np.bincount(rows[ever_trained_on], minlength=len(used))
    # The markers hold a space, which no token does.
    tokens = corpus.tokens.take(used).between("< start", "end >")
    features = ngram_matrix(tokens, uses, _MAX_N, _MIN_COUNT).matrix
    labels, wordings = corpus.label_ids, corpus.wordings(side)

    probabilities = np.zeros((len(corpus), len(corpus.label_names)))
    balanced, seen = np.zeros(len(corpus), np.int64), np.zeros(len(corpus), bool)
    with progress("Fitting the baseline", len(held_out), " fits") as advance:
        for test in held_out:
            counts = corpus.count_labels(~test)
            guessed = _fit_and_guess(
                features[rows[~test]], labels[~test], features[rows[test]], counts
            )
            probabilities[test] = guessed.clip(_LEAST_PROBABILITY)
            balanced[test] = (guessed / np.maximum(counts, 1)).argmax(axis=1)
            seen[test] = np.isin(wordings[test], wordings[~test], kind="table")
            advance(1)
    return Guesses(probabilities, balanced, seen)


def _fit_and_guess(
    training: csr_array, labels: Integers, test: csr_array, counts: Integers
) -> Floats:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression
    from threadpoolctl import threadpool_limits

    if np.count_nonzero(counts) < 2 or training.shape[1] == 0:
        return np.tile((counts + 1) / (counts + 1).sum(), (test.shape[0], 1))
    # Shrinking the commonest features lets the solver finish in a third of the steps.
    scale = (1 + np.bincount(training.indices, minlength=training.shape[1]) / _COMMON) ** -0.5
    training.data *= scale[training.indices]
    test.data *= scale[test.indices]
    model = LogisticRegression(C=_INVERSE_PENALTY, max_iter=200, tol=1e-5)
    probabilities = np.zeros((test.shape[0], len(counts)))
    # One thread gives the same sums on any machine, and is no slower on vectors of this size.
    with (
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
        threadpool_limits(1),
    ):
        probabilities[:, counts > 0] = model.fit(training, labels).predict_proba(test)
    return probabilities
