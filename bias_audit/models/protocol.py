"""What the probe needs of a model: pairs in; labels out, with scores where it has them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from bias_audit.data.arrays import Floats, Integers
from bias_audit.data.corpus import Corpus
from bias_audit.data.readers.predictions.cells import are_highest

NO_ANSWER = -1


@dataclass(frozen=True)
class Provenance:
    """How predictions that were made elsewhere were tied to the corpus."""

    source: str
    prediction_column: str | None
    matched_by: str  # "id", "sentences", "row number" or "position"
    columns: tuple[str, ...] = ()  # those that it was matched on
    checked_columns: tuple[str, ...] = ()  # those whose sentences were compared with the corpus's
    assumed_labels: dict[str, str] = field(default_factory=dict)  # for integers that nobody named
    assumed_from: str | None = None  # the column whose numbering they were taken to share


@dataclass(frozen=True)
class Predictions:
    """A model's answer to each pair, in its own labels. Two outputs may share a label."""

    label_names: tuple[str, ...]
    label_ids: Integers  # indices into `label_names`, or NO_ANSWER
    scores: Floats | None = None  # a column for each of `label_names`
    replies: Sequence[str] | None = None  # what it wrote, if some pairs have no answer
    settings: dict[str, Any] = field(default_factory=dict)
    vector_coverage: float | None = None
    warnings: Sequence[str] = ()
    provenance: Provenance | None = None
    share_cut: float = 0.0  # of the pairs, which were too long for the model

    def take(self, pairs: Integers) -> "Predictions":
        return replace(
            self,
            label_ids=self.label_ids[pairs],
            scores=None if self.scores is None else self.scores[pairs],
            replies=self.replies and [self.replies[pair] for pair in pairs.tolist()],
        )


def best_outputs(scores: Floats, meanings: Sequence[str]) -> Integers:
    """Each pair's highest output, or no answer if one that means something else is as high."""
    best = scores.argmax(axis=1)
    rivals = np.not_equal.outer(meanings, meanings)[best]
    is_tied = (rivals & are_highest(scores)).any(axis=1)
    return np.where(is_tied, NO_ANSWER, best)


class Model(ABC):
    name: str
    is_stored = False  # its answers exist already, so it cannot be asked about other pairs

    @abstractmethod
    def answer(self, corpus: Corpus) -> Predictions: ...
