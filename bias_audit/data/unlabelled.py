"""Pairs with no gold label: a hidden test split, or the rows that reading skipped for having none.

They can leak like any other, so `leakage` and `split` take them.
"""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from bias_audit.data.arrays import Flags, distinct
from bias_audit.data.corpus import Corpus
from bias_audit.data.sources import KEPT, SKIP_REASONS, Rows
from bias_audit.data.tokens import Tokens, joined_tokens

UNLABELLED = "-"  # every pair of such a corpus has this label
NO_COLUMN = "(no labels)"  # stands for the label column where a file has none
_NO_LABEL = next(status for status, reason in SKIP_REASONS.items() if reason == "unlabelled")


def has_labels(corpus: Corpus) -> bool:
    return corpus.label_names != (UNLABELLED,)


def with_unlabelled(corpus: Corpus) -> Corpus:
    """Every row that has both sentences, in order. Those with no label get `UNLABELLED`."""
    is_added = corpus.rows.statuses == _NO_LABEL
    if not is_added.any():
        return corpus
    sentences, ids = distinct(*_sentences_in(corpus.rows.take(is_added)))
    premises, hypotheses = ids.reshape(2, -1) + len(corpus.sentences)
    places = np.cumsum(corpus.rows.kept)[is_added]
    whole = replace(
        corpus,
        sentences=pa.concat_arrays([corpus.sentences, sentences]),
        premise_ids=np.insert(corpus.premise_ids, places, premises),
        hypothesis_ids=np.insert(corpus.hypothesis_ids, places, hypotheses),
        label_ids=np.insert(corpus.label_ids, places, len(corpus.label_names)),
        padding=np.insert(corpus.padding, places, False, axis=0),
        label_names=(*corpus.label_names, UNLABELLED),
        rows=replace(corpus.rows, statuses=np.where(is_added, KEPT, corpus.rows.statuses)),
        origin=None,
    )
    # Fill the cached property, so that a large corpus is not tokenised again for a few more rows.
    added = Tokens.from_texts(sentences, corpus.pretokenized, lower=True)
    vars(whole)["tokens"] = joined_tokens([corpus.tokens, added])
    return whole


def is_labelled(corpus: Corpus) -> Flags:
    return np.array([label != UNLABELLED for label in corpus.label_names])[corpus.label_ids]


def _sentences_in(rows: Rows) -> list[pa.ChunkedArray]:
    """The premises of these rows and then their hypotheses, a source at a time."""
    premises, hypotheses = [], []
    for number in np.unique(rows.source_ids):
        source, own = rows.sources[number], pa.array(rows.indices[rows.source_ids == number])
        first, second = source.sentences()
        premises.append(first.take(own))
        hypotheses.append(second.take(own))
    return premises + hypotheses
