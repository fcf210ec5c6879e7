"""How well the hypothesis alone tells the label to a linear model on its pretrained embedding."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.special import log_softmax, softmax

from bias_audit.analyzers.gain import Gain
from bias_audit.analyzers.plain_views import RuleView
from bias_audit.analyzers.shortcut import Shortcut
from bias_audit.analyzers.views import view_for
from bias_audit.core.work import cached_property
from bias_audit.data.arrays import Flags, Floats, Integers, compacted, count_cells
from bias_audit.data.folds import Folds
from bias_audit.render.numbers import percent

ENCODER = "encoder"

_PENALTY = 1.0  # on the squared weights, for vectors of length 1 or so
_MOST_STEPS = 200
_MOST_UNREADABLE = 0.1  # of the pairs


@dataclass(frozen=True, eq=False)
class Embeddings:
    """What an encoder made of each distinct hypothesis of all the corpora of one run."""

    encoder: str
    display_name: str
    sentences: pa.Array
    vectors: Floats
    is_unreadable: Flags  # the sentences with text that the encoder's vocabulary lacks
    warnings: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Embedded(Shortcut):
    embeddings: Embeddings = field(kw_only=True)

    title = "Hypothesis embedding"
    is_word_model = True

    @cached_property
    def rows(self) -> Integers:
        """Of each pair's hypothesis among the embeddings."""
        found = pc.index_in(self.corpus.sentences, self.embeddings.sentences).fill_null(-1)
        return found.to_numpy()[self.corpus.hypothesis_ids]

    @property
    def is_checked(self) -> bool:
        return bool(self.embeddings.is_unreadable[self.rows].mean() <= _MOST_UNREADABLE)

    @property
    def warnings(self) -> Sequence[str]:
        return self.embeddings.warnings

    def vectors(self, teaching: Floats | Flags) -> tuple[Floats, Integers]:
        """The distinct ones and each pair's row, with a last column of ones for the intercept.

        They are centred and scaled by the teaching pairs, since encoders differ in their spread.
        """
        used, rows = compacted(self.rows)
        shares = (np.bincount(rows, teaching) / max(teaching.sum(), 1e-30)).astype(np.float32)
        vectors = self.embeddings.vectors[used]
        vectors -= shares @ vectors
        vectors /= np.sqrt(shares @ np.einsum("nd,nd->n", vectors, vectors)) + 1e-6
        return np.column_stack([vectors, np.ones(len(used), np.float32)]), rows

    def predict(self, folds: Folds) -> Floats:
        (vectors, rows), size = self.vectors(folds.may_teach), len(self.corpus.label_names)
        scores = np.full((len(rows), size), 1 / size, np.float32)
        for rule, teaching in enumerate(folds.teaching.T):
            counts = count_cells(rows, self.corpus.label_ids, (len(vectors), size), teaching)
            is_taught = counts.any(axis=1)
            odds = vectors @ _logistic_regression(vectors[is_taught], counts[is_taught])
            is_scored = folds.scored_by == rule
            scores[is_scored] = softmax(odds[rows[is_scored]], axis=1)
        return scores

    def pair_columns(self, name: str) -> dict[str, Any]:
        return {f"{name}_label": self.predicted_labels()}


def _logistic_regression(vectors: Floats, counts: Floats) -> Floats:
    """The weights, by dimension and label. Each label counts the same in all."""
    from scipy.optimize import minimize

    totals = counts.sum(axis=0)
    counts = counts * totals.mean() / np.maximum(totals, 1e-30)
    sizes, shape = counts.sum(axis=1, keepdims=True), (vectors.shape[1], counts.shape[1])

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds = vectors @ weights.reshape(shape).astype(np.float32)
        fitted = log_softmax(odds.astype(float), axis=1)
        slopes = vectors.T @ (np.exp(fitted) * sizes - counts).astype(np.float32)
        value = _PENALTY * (weights @ weights) / 2 - (fitted * counts).sum()
        return value, slopes.ravel() + _PENALTY * weights

    start, options = np.zeros(shape[0] * shape[1]), {"maxiter": _MOST_STEPS, "ftol": 1e-7}
    best = minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x
    return np.asarray(best, np.float32).reshape(shape)


@view_for(Embedded)
class EmbeddedView(RuleView[Embedded]):
    why_not_checked = "the encoder's vocabulary lacks much of the text"

    @property
    def title(self) -> str:
        return f"{self.scheme.noun('hypothesis').capitalize()} embedding"

    def meaning(self, gain: Gain) -> str:
        return (
            f"With {self.shortcut.embeddings.display_name}, the label can be guessed without "
            f"reading {self.premise}: the balanced accuracy is "
            f"{percent(gain.chance + gain.value)}, where chance is {percent(gain.chance)}."
        )

    def remedy(self) -> str:
        return f"Use each {self.scheme.noun('hypothesis')}, or one like it, under every label."

    def method(self) -> str:
        name = self.shortcut.embeddings.display_name.removeprefix("hf:")
        return (
            "A further rule is an L2-regularised logistic regression on a frozen embedding of "
            f"{self.hypothesis}: the mean of the last layer of {name} over its tokens, scaled to "
            "unit length."
        )

    def settings(self) -> dict[str, Any]:
        return {ENCODER: self.shortcut.embeddings.encoder}

    own_settings = settings

    def display_names(self) -> dict[str, str]:
        embeddings = self.shortcut.embeddings
        return super().display_names() | {embeddings.encoder: embeddings.display_name}
