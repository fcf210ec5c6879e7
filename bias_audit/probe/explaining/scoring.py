"""A model's probability for each label, for a corpus's pairs and for altered ones."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from bias_audit.core.errors import BiasAuditError, BiasAuditWarning
from bias_audit.data.arrays import Flags, Floats, Integers
from bias_audit.data.corpus import Corpus
from bias_audit.data.schemes import NLI, LabelScheme, scheme_of
from bias_audit.data.unlabelled import has_labels
from bias_audit.models.protocol import Model, ModelSettings, Predictions
from bias_audit.models.scales import on_scale, require_counterparts, scale_for
from bias_audit.probe.edits.experiment import with_sentences


@dataclass(frozen=True)
class Scored:
    """A model's answers, in the labels of `scale`."""

    scale: LabelScheme
    predicted: Integers
    probabilities: Floats  # a row for each pair
    is_wrong: Flags | None  # None where there are no gold labels
    settings: ModelSettings
    warnings: Sequence[str]


def with_task(corpus: Corpus, model: Model, training: Corpus | None) -> Corpus:
    """Pairs with no labels are of the training corpus's task, or else of the model's."""
    if has_labels(corpus):
        return corpus
    own_labels = getattr(model, "label_names", None) or NLI.labels
    return replace(corpus, scheme=training.scheme if training else scheme_of(own_labels))


def score(model: Model, corpus: Corpus) -> Scored:
    answers = model.answer(corpus)
    if answers.scores is None or not np.isfinite(answers.scores.max(axis=1)).all():
        raise BiasAuditError(
            f"{model.name} does not give every pair a score for each label, which explain needs."
        )
    labels = answers.label_names
    scale, notes = scale_for(corpus.scheme, {model.name: labels}, [])
    require_counterparts(labels, scale, model.name, "model_label_names")
    predicted = on_scale(answers.scores.argmax(axis=1), labels, scale)
    is_wrong = None
    if has_labels(corpus):
        is_wrong = predicted != on_scale(corpus.label_ids, corpus.label_names, scale)
    probabilities = _probabilities(answers, scale)
    return Scored(
        scale, predicted, probabilities, is_wrong, answers.settings, [*answers.warnings, *notes]
    )


def score_quietly(model: Model, corpus: Corpus) -> Scored:
    """For pairs that the result does not show, whose counts in a warning would mislead."""
    with warnings.catch_warnings(action="ignore", category=BiasAuditWarning):
        return score(model, corpus)


def score_texts(model: Model, like: Corpus, texts: Sequence[Sequence[str]]) -> Floats:
    """The probabilities for these premises and hypotheses, as pairs of that corpus's task."""
    pairs = with_sentences(like, np.zeros(len(texts), np.int64), texts)
    return score_quietly(model, pairs).probabilities


def _probabilities(answers: Predictions, scale: LabelScheme) -> Floats:
    """Outputs that stand for one label are added up."""
    assert answers.scores is not None
    labels = on_scale(np.arange(len(answers.label_names)), answers.label_names, scale)
    return softmax(answers.scores.astype(float), axis=1) @ np.eye(len(scale.labels))[labels]
