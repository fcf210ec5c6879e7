"""A user's own Python object as a model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bias_audit.core.errors import BiasAuditError, UsageError, listed, shortened
from bias_audit.core.work import progress
from bias_audit.data.corpus import Corpus
from bias_audit.data.readers.label_names import LabelNames
from bias_audit.data.readers.predictions.cells import answers_in
from bias_audit.data.readers.predictions.contents import PredictionFile
from bias_audit.models.protocol import Model, Predictions
from bias_audit.models.stored.interpreting import Interpreter
from bias_audit.models.stored.predictions import StoredPredictions

_BATCH = 256


class OwnModel(Model):
    """A user's object with `predict(premises, hypotheses)`, and perhaps `label_names`.

    It gets a corpus whole and in order, so it may return answers that it holds already. With
    `in_batches` it gets each distinct pair once, among others of like length.
    """

    def __init__(self, model: Any, in_batches: bool = False) -> None:
        if not hasattr(model, "predict"):
            raise UsageError(
                f"{shortened(repr(model))} is not a model: it has no predict(premises, "
                "hypotheses). Open files with probe.load_model or probe.load_predictions."
            )
        self.model, self.name = model, str(getattr(model, "name", type(model).__name__))
        self.in_batches = in_batches

    def answer(self, corpus: Corpus) -> Predictions:
        pairs = list(zip(corpus.premises, corpus.hypotheses, strict=True))
        values = self._in_batches(pairs) if self.in_batches else self._predict(pairs)
        own_names = [str(name) for name in getattr(self.model, "label_names", ())]
        answers = answers_in(values, f"{self.name}.predict", own_names=own_names)
        interpreter = Interpreter(corpus.scheme, LabelNames())
        texts = [text for text in answers.texts if text and not interpreter.bare_label(text)]
        are_numbers = sum(bool(interpreter.integer_in(text)) for text in texts) > len(values) / 2
        if are_numbers and not own_names:
            raise self._refusal(len(corpus), values)
        file = PredictionFile(self.name, [answers])
        stored = StoredPredictions(self.name, file, answers, LabelNames())
        return replace(stored.answer(corpus), provenance=None)

    def _in_batches(self, pairs: Sequence[tuple[str, str]]) -> list[Any]:
        waiting = sorted(dict.fromkeys(pairs), key=lambda pair: len(pair[0]) + len(pair[1]))
        values: dict[tuple[str, str], Any] = {}
        with progress(self.name, len(waiting), " pairs") as advance:
            for start in range(0, len(waiting), _BATCH):
                batch = waiting[start : start + _BATCH]
                values.update(zip(batch, self._predict(batch), strict=True))
                advance(len(batch))
        return [values[pair] for pair in pairs]

    def _predict(self, pairs: Sequence[tuple[str, str]]) -> list[Any]:
        returned = self.model.predict(*map(list, zip(*pairs, strict=True)))
        values = list(returned) if np.iterable(returned) else [returned]
        if len(values) != len(pairs):
            raise self._refusal(len(pairs), values)
        return values

    def _refusal(self, pairs: int, values: Sequence[Any]) -> BiasAuditError:
        return BiasAuditError(
            f"{self.name}.predict must return a label's name for each of the {pairs:,} pairs; it "
            f"returned {len(values):,} values, such as {listed(values[:3])}. To return integers "
            "or scores, give the object a list of label_names."
        )


def as_model(model: Any, in_batches: bool = False) -> Model:
    return model if isinstance(model, Model) else OwnModel(model, in_batches)
