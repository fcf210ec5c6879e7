"""What the built-in classifiers share."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
import pyarrow as pa

from bias_audit.core.errors import UsageError
from bias_audit.data.arrays import Floats, Integers, distinct
from bias_audit.data.corpus import Corpus
from bias_audit.data.readers.predictions.cells import TIED
from bias_audit.data.schemes import scheme_of
from bias_audit.models.protocol import NO_ANSWER, Model, Predictions, best_outputs


class Pairs(Protocol):
    """The part of a `Corpus` that a model may see."""

    @property
    def sentences(self) -> pa.Array: ...
    @property
    def premise_ids(self) -> Integers: ...
    @property
    def hypothesis_ids(self) -> Integers: ...
    @property
    def pretokenized(self) -> bool: ...


@dataclass(frozen=True)
class UnlabelledPairs:
    sentences: pa.Array
    premise_ids: Integers
    hypothesis_ids: Integers
    pretokenized: bool = False


@dataclass(frozen=True)
class Scores:
    """A row of logits for each pair, and what the user should know about them."""

    logits: Floats
    settings: dict[str, Any] = field(default_factory=dict)
    vector_coverage: float | None = None
    warnings: Sequence[str] = ()
    pairs_cut: int = 0


class Classifier(Model):
    """Public: `predict`, `logits` and `label_names`."""

    label_names: tuple[str, ...]

    @abstractmethod
    def score(self, pairs: Pairs) -> Scores: ...

    def answer(self, corpus: Corpus) -> Predictions:
        scores = self.score(corpus)
        meant = scheme_of(self.label_names).counterparts(corpus.scheme)
        best = best_outputs(scores.logits, [meant.get(label, label) for label in self.label_names])
        is_tied = best == NO_ANSWER
        return Predictions(
            self.label_names,
            best,
            scores.logits,
            replies=np.where(is_tied, TIED, "").tolist() if is_tied.any() else None,
            settings=scores.settings,
            vector_coverage=scores.vector_coverage,
            warnings=scores.warnings,
            share_cut=scores.pairs_cut / max(len(corpus), 1),
        )

    def logits(self, premises: Sequence[str], hypotheses: Sequence[str]) -> Floats:
        """A row for each pair, and a column for each of `label_names`."""
        require_lists(premises, hypotheses)
        if len(premises) != len(hypotheses):
            raise UsageError(f"{len(premises)} premises, but {len(hypotheses)} hypotheses.")
        if len(premises) == 0:
            return np.empty((0, len(self.label_names)), np.float32)
        sentences, ids = distinct(as_texts([*premises, *hypotheses]))
        return self.score(
            UnlabelledPairs(sentences, ids[: len(premises)], ids[len(premises) :])
        ).logits

    def predict(self, premises: Sequence[str], hypotheses: Sequence[str]) -> list[str]:
        """The likeliest label for each pair."""
        return [self.label_names[i] for i in self.logits(premises, hypotheses).argmax(axis=1)]


def require_lists(*arguments: Sequence[str]) -> None:
    """A string is a sequence too, and each of its letters would pass for a sentence."""
    if any(isinstance(each, str) for each in arguments):
        raise UsageError('A model takes lists of sentences. For just one, write ["A dog runs."].')


def as_texts(sentences: Sequence[str]) -> pa.Array:
    return pa.array([sentence.strip() for sentence in sentences], pa.large_string())
