"""What a mending cost the corpus in words."""

from typing import NamedTuple

import numpy as np

from bias_audit.analyzers.learners.giveaways import Search, pair_ngrams
from bias_audit.core import stats
from bias_audit.data.arrays import Flags, Floats
from bias_audit.data.corpus import Corpus

_LISTED, _FEWEST_PAIRS, _CLEAR_Z = 10, 20, 3


class Thinned(NamedTuple):
    ngram: str
    pairs: int
    kept_share: float


def vocabulary_size(corpus: Corpus, pairs: Flags) -> int:
    """The distinct words in both sentences of these pairs."""
    is_used = np.zeros(len(corpus.sentences), bool)
    is_used[corpus.premise_ids[pairs]] = is_used[corpus.hypothesis_ids[pairs]] = True
    tokens = corpus.tokens
    occurs = np.zeros(len(tokens.vocabulary), bool)
    occurs[tokens.ids[np.repeat(is_used, tokens.lengths)]] = True
    return int((occurs & tokens.is_word).sum())


def thinned_most(corpus: Corpus, kept: Floats) -> list[Thinned]:
    """The n-grams of the hypothesis whose kept share lies most clearly under that of all pairs."""
    found = pair_ngrams(corpus, Search())
    pairs, left = found.matrix.sum(axis=0), kept @ found.matrix
    z = stats.z_scores(left, pairs, np.clip(kept.mean(), 1e-9, 1 - 1e-9))
    columns = np.flatnonzero((pairs >= _FEWEST_PAIRS) & (z < -_CLEAR_Z))
    listed: list[Thinned] = []
    seen: set[str] = set()
    for column in columns[np.argsort(z[columns], kind="stable")].tolist():
        words = found.words(column)
        if seen.isdisjoint(words) and len(listed) < _LISTED:
            seen.update(words)
            listed.append(
                Thinned(" ".join(words), int(pairs[column]), left[column] / pairs[column])
            )
    return sorted(listed, key=lambda each: each.kept_share)
