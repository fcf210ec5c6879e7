"""Put pairs to a model, so that none is asked twice."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from bias_audit.data.arrays import Integers
from bias_audit.data.corpus import Corpus
from bias_audit.data.parts import pairs_of
from bias_audit.data.schemes import LabelScheme
from bias_audit.data.unlabelled import UNLABELLED
from bias_audit.models.protocol import Model, Predictions
from bias_audit.models.scales import answers_on_scale
from bias_audit.models.stored.interpreting import NothingAnswered


class AskedOnce(Model):
    """A model that answers a whole corpus, and from that any part of it."""

    def __init__(self, model: Model, whole: Corpus) -> None:
        self.model, self.whole = model, whole
        self.name, self.is_stored = model.name, model.is_stored

    @property
    def display_name(self) -> str:
        return self.model.display_name

    @cached_property
    def _answers(self) -> Predictions:
        return self.model.answer(self.whole)

    def answer(self, corpus: Corpus) -> Predictions:
        if corpus is self.whole:
            return self._answers
        return self._answers.take(pairs_of(corpus, self.whole))


def answer_new_pairs(
    name: str, model: Model, corpus: Corpus, known: Corpus, answers: Integers, scale: LabelScheme
) -> tuple[Integers, list[str]]:
    """An answer on the scale for each pair, and any warning. `answers` are those to `known`."""
    of_pair = dict(zip(_texts(known), answers.tolist(), strict=True))
    predicted = np.array([of_pair.get(pair, -1) for pair in _texts(corpus)])
    new = np.flatnonzero(predicted < 0)
    if len(new) == 0:
        return predicted, []
    # An edit may destroy a pair's label, so the model must not check its answers against it.
    no_labels = np.zeros_like(corpus.label_ids[new])
    try:
        predictions = model.answer(
            replace(corpus.take(new), label_ids=no_labels, label_names=(UNLABELLED,))
        )
    except NothingAnswered:  # though it answered the known pairs, so its labels are not at fault
        predicted[new] = len(scale.labels)
        return predicted, []
    predicted[new] = answers_on_scale(name, predictions, scale)
    return predicted, list(predictions.warnings)


def _texts(corpus: Corpus) -> "zip[tuple[str, str]]":
    return zip(corpus.premises, corpus.hypotheses, strict=True)
