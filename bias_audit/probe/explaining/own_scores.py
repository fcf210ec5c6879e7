"""The scores of a user's own Python object."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bias_audit.core.errors import BiasAuditError, UsageError, listed, shortened
from bias_audit.data.arrays import Floats
from bias_audit.data.corpus import Corpus
from bias_audit.data.readers.label_names import KNOWN_LABELS, usual_label
from bias_audit.models.protocol import Model, Predictions

_METHODS = ("logits", "predict_proba", "predict")  # the first that the object has is used
_ROUNDING = 0.02  # how far from 1 rounded probabilities may add up
_WHAT_TO_ADD = (
    "Give it a list of label_names, and a method logits(premises, hypotheses) or "
    "predict_proba(premises, hypotheses) that returns a row for each pair, with a number for each "
    "label."
)


class OwnScores(Model):
    """An object with `label_names` and one of `_METHODS`. Its answers have logits."""

    def __init__(self, model: Any) -> None:
        self.name = str(getattr(model, "name", type(model).__name__))
        method = next((name for name in _METHODS if hasattr(model, name)), None)
        if method is None:
            raise UsageError(
                f"{shortened(repr(model))} is not a model. Open a file with probe.load_model, and "
                f"explain one model at a time. Or is it your own object? {_WHAT_TO_ADD}"
            )
        given = getattr(model, "label_names", None)
        names = [] if given is None or isinstance(given, str) else list(map(str, given))
        if not names:
            raise BiasAuditError(
                f"{self.name} has no list of label_names, and explain needs a score for each "
                f"label. {_WHAT_TO_ADD}"
            )
        usual = [str(usual_label(name)) for name in names]
        self.label_names = tuple(usual if set(usual) <= set(KNOWN_LABELS) else names)
        self._call: Callable[[list[str], list[str]], Any] = getattr(model, method)
        self._source = f"{self.name}.{method}"
        # What `predict` returns is told from its first answer.
        self._gives_probabilities = {"logits": False, "predict_proba": True}.get(method)

    def answer(self, corpus: Corpus) -> Predictions:
        scores = self._as_table(self._call(corpus.premises, corpus.hypotheses), len(corpus))
        is_distribution = (scores >= 0).all(axis=1) & (abs(scores.sum(axis=1) - 1) <= _ROUNDING)
        if self._gives_probabilities is None:
            self._gives_probabilities = bool(is_distribution.all())
        highest = scores.max(axis=1)
        is_usable = is_distribution if self._gives_probabilities else np.isfinite(highest)
        if not is_usable.all():
            pair = int(is_usable.argmin())
            wanted = "probabilities that add up to 1" if self._gives_probabilities else "finite"
            raise BiasAuditError(
                f"{self._source} returned {listed(scores[pair])} for "
                f"{shortened(corpus.premises[pair])!r} and {shortened(corpus.hypotheses[pair])!r}, "
                f"which are not {wanted}. Return finite scores from a method called logits, or "
                "probabilities from predict_proba, also for a sentence that has lost words."
            )
        kind = "probabilities" if self._gives_probabilities else "logits"
        with np.errstate(divide="ignore"):
            logits = np.log(scores) if self._gives_probabilities else scores
        return Predictions(
            self.label_names, scores.argmax(axis=1), logits, settings={"scores": kind}
        )

    def _as_table(self, returned: Any, pairs: int) -> Floats:
        rows = returned.tolist() if hasattr(returned, "tolist") else returned
        try:
            scores = np.array(list(rows) if hasattr(rows, "__next__") else rows, float)
        except (TypeError, ValueError):
            scores = np.empty(0)
        if scores.shape != (pairs, len(self.label_names)):
            raise BiasAuditError(
                f"{self._source} returned {shortened(repr(rows))}, and explain needs scores: "
                f"{pairs:,} by {len(self.label_names)} here. {_WHAT_TO_ADD}"
            )
        return scores
