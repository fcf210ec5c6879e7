"""A warning about labels that a prompted model hardly ever gives."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from bias_audit.core.errors import warn
from bias_audit.data.arrays import Integers
from bias_audit.data.corpus import Corpus
from bias_audit.data.schemes import LabelScheme, scheme_of
from bias_audit.models.prompted.prompts import Prompt
from bias_audit.models.protocol import NO_ANSWER

_RARE = 0.1  # of the pairs that have the label
_FEWEST_PAIRS = 20


def check_lean(
    name: str, prompt: Prompt, label_ids: Integers, corpus: Corpus, is_calibrated: bool
) -> list[str]:
    """Warn of a label that the model gives far less often than the gold labels have it.

    An even share would be the wrong measure, since a corpus may have no neutral pair at all.
    """
    own = scheme_of(prompt.labels)
    scale = own if own.is_two_way else corpus.scheme
    given = _counts(label_ids[label_ids != NO_ANSWER], prompt.labels, own, scale)
    gold = _counts(corpus.label_ids, corpus.label_names, corpus.scheme, scale)
    rare = [
        f"{label} for {count:,} of {len(corpus):,} pairs, where {gold[label]:,} have that label"
        for label, count in given.items()
        if gold[label] >= _FEWEST_PAIRS and count < _RARE * gold[label]
    ]
    if not rare:
        return []
    remedies = "another --prompt" if is_calibrated else "--calibrate, or another --prompt"
    message = (
        f"{name} answers {'; and '.join(rare)}. With this prompt it may lean away from an answer "
        f"whatever the pair. That would be no shortcut, and can swamp every figure. Try {remedies}."
    )
    return [warn(message)]


def _counts(
    label_ids: Integers, labels: Sequence[str], scheme: LabelScheme, scale: LabelScheme
) -> Counter[str]:
    """How often each label of the scale occurs. Those that none of `labels` means are left out."""
    counterparts, counts = scheme.counterparts(scale), Counter[str]()
    for label, count in zip(labels, np.bincount(label_ids, minlength=len(labels)), strict=True):
        if label in counterparts:
            counts[counterparts[label]] += int(count)
    return counts
