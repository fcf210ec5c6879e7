"""How far one corpus's word rates lie from another's, as the paper checks for Comparisons."""

from typing import NamedTuple

import numpy as np

from bias_audit.data.corpus import Corpus

_NOTABLE_DIFFERENCE = 0.01


class WordRate(NamedTuple):
    word: str
    rate: float
    reference_rate: float

    @property
    def difference(self) -> float:
        return self.rate - self.reference_rate


def notable_words(corpus: Corpus, reference: Corpus) -> list[WordRate]:
    """Those whose share of all tokens differs by more than one point, the furthest apart first."""
    ours, theirs = _rates(corpus), _rates(reference)
    rates = (WordRate(word, ours.get(word, 0.0), theirs.get(word, 0.0)) for word in ours | theirs)
    notable = [each for each in rates if abs(each.difference) > _NOTABLE_DIFFERENCE]
    return sorted(notable, key=lambda each: -abs(each.difference))


def _rates(corpus: Corpus) -> dict[str, float]:
    tokens = corpus.tokens
    uses = np.bincount(np.append(corpus.premise_ids, corpus.hypothesis_ids), minlength=len(tokens))
    counts = uses @ tokens.counts
    return dict(zip(tokens.vocabulary, (counts / counts.sum()).tolist(), strict=True))
