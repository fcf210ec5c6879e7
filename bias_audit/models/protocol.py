"""What the probe needs of a model: pairs in; labels out, with scores where it has them."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from bias_audit.data.arrays import Floats, Integers
from bias_audit.data.corpus import Corpus
from bias_audit.data.readers.predictions.cells import are_highest
from bias_audit.data.sources import numbered_apart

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
    name: str  # as it was given: for errors, warnings and data
    is_stored = False  # its answers exist already, so it cannot be asked about other pairs

    @property
    def display_name(self) -> str:
        """For tables and sentences, which are shared."""
        return display_name_of_model(self.name)

    @abstractmethod
    def answer(self, corpus: Corpus) -> Predictions: ...


def display_name_of_model(name: str) -> str:
    """`hf:runs/bert` is `hf:bert` if that is a folder. A name on the hub stays whole."""
    source = re.sub(r"^\w{2,}:", "", name)
    is_path = os.path.exists(source) or Path(source).is_absolute()  # noqa: PTH110 (never raises)
    if not (is_path or source.startswith(("~/", "./", "../"))):
        return name
    return name.removesuffix(source) + Path(os.path.normpath(Path(source).absolute())).name


def model_display_names(models: Mapping[str, Model]) -> dict[str, str]:
    """What a result shows for each name that it has given a model.

    Models that would look alike get their positions, as in `best.pt (1)` and `best.pt (2)`.
    """
    shown = [name.replace(model.name, model.display_name) for name, model in models.items()]
    return dict(zip(models, numbered_apart(shown), strict=True))
