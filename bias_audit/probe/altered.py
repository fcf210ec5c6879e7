"""Pairs with new sentences, as a corpus that a model can answer."""

from collections.abc import Sequence
from dataclasses import replace

from bias_audit.data.arrays import Integers, distinct
from bias_audit.data.corpus import Corpus
from bias_audit.models.base import as_texts


def with_sentences(corpus: Corpus, sources: Integers, texts: Sequence[Sequence[str]]) -> Corpus:
    """Each premise and hypothesis keeps the label and the row of the pair that it was made from."""
    sentences, ids = distinct(as_texts([sentence for pair in texts for sentence in pair]))
    return replace(
        corpus,
        sentences=sentences,
        premise_ids=ids[::2],
        hypothesis_ids=ids[1::2],
        label_ids=corpus.label_ids[sources],
        padding=corpus.padding[sources],
        rows=corpus.pair_rows.take(sources),
        origin=None,
    )
