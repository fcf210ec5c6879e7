"""Corpora with no gold labels, such as a hidden test split.

Only `leakage` and `split` take them.
"""

from bias_audit.data.corpus import Corpus

UNLABELLED = "-"  # every pair of such a corpus has this label
NO_COLUMN = "(no labels)"  # stands for the label column where a file has none


def has_labels(corpus: Corpus) -> bool:
    return corpus.label_names != (UNLABELLED,)
