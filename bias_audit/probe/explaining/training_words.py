"""What a training corpus says of each word: how frequent it is, and which label it gives away."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from bias_audit.analyzers.learners.giveaways import Search, pair_ngrams, test_ngrams
from bias_audit.data.corpus import Corpus, per_corpus
from bias_audit.data.tokens import tokenize


class TrainingWord(NamedTuple):
    text: str
    pairs: int
    gives_away: str | None
    z: float


@per_corpus
def training_words(training: Corpus) -> dict[str, TrainingWord]:
    """The hypotheses' words that are frequent enough to be tested, as `ngrams` tests them."""
    search = Search(max_n=1)
    found = pair_ngrams(training, search)
    evidence = test_ngrams(training, found, search)
    words, pairs = {}, evidence.pairs.tolist()
    for column in np.flatnonzero(evidence.tested).tolist():
        (text,), label = found.words(column), int(evidence.z[:, column].argmax())
        gives_away = training.label_names[label] if evidence.significant[label, column] else None
        if any(map(str.isalnum, text)):
            words[text] = TrainingWord(text, pairs[column], gives_away, evidence.z[label, column])
    return words


@per_corpus
def word_finder(training: Corpus) -> Callable[[str], TrainingWord | None]:
    """A word of several tokens, such as "isn't", counts as the most telling of them."""
    words, pretokenized = training_words(training), training.pretokenized

    @cache
    def find(written: str) -> TrainingWord | None:
        tokens = [token.lower() for token in tokenize(written, pretokenized)]
        known = [words[token] for token in tokens if token in words]
        return max(known, key=lambda word: word.z, default=None)

    return find
