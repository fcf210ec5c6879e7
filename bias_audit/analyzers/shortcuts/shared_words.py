"""How much of the hypothesis is in the premise: of its content words, and of its word pairs."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from bias_audit.analyzers.shortcut import NumericShortcut, Shortcut
from bias_audit.data.arrays import Flags, Floats, Integers, offsets_of
from bias_audit.data.corpus import Corpus, per_corpus

COMMON_SHARE = 0.05

_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class ReadsContentWords(Shortcut):
    """A corpus's commonest words stand in for a list of stop words, so any language will do."""

    learnt_words: tuple[str, ...] | None = None  # those of the corpus that it came from

    needs_words = True

    def on(self, corpus: Corpus) -> Self:
        """The common words go along, so that a pair has the same features in any company."""
        return replace(self, corpus=corpus, learnt_words=self.common_words)

    @property
    def common_words(self) -> tuple[str, ...]:
        return commonest_words(self.corpus) if self.learnt_words is None else self.learnt_words

    @cached_property
    def is_content(self) -> Flags:
        """For each entry of the vocabulary."""
        tokens = self.corpus.tokens
        flags = tokens.is_word.copy()
        flags[[tokens.index[word] for word in self.common_words if word in tokens.index]] = False
        return flags


@dataclass(frozen=True, eq=False)
class ContentWords(ReadsContentWords, NumericShortcut):
    title = "Shared content words"
    family = "overlap"
    probe_order = 8

    def measure(self) -> Floats:
        """A hypothesis that has only common words is measured by those."""
        tokens = self.corpus.tokens
        kinds = np.column_stack([self.is_content, tokens.is_word]).astype(np.int32)

        def of_block(premise_ids: Integers, hypothesis_ids: Integers) -> Floats:
            hypotheses = tokens.counts[hypothesis_ids].astype(bool)
            shared = hypotheses.multiply(tokens.counts[premise_ids].astype(bool))
            words = hypotheses @ kinds
            of_content, of_all = (shared @ kinds / np.maximum(words, 1)).T
            return np.where(words[:, 0] > 0, of_content, of_all)

        return np.concatenate(self.corpus.map_blocks(of_block))


@dataclass(frozen=True, eq=False)
class WordOrder(NumericShortcut):
    title = "Shared word order"
    family = "overlap"
    needs_words = True
    probe_order = 9

    def measure(self) -> Floats:
        """A hypothesis of one word has no pair of words, and shares none."""
        bigrams = word_runs(self.corpus, 2)

        def of_block(premise_ids: Integers, hypothesis_ids: Integers) -> Floats:
            hypotheses = bigrams[hypothesis_ids]
            shared = hypotheses.multiply(bigrams[premise_ids])
            return np.diff(shared.indptr) / np.maximum(np.diff(hypotheses.indptr), 1)

        return np.concatenate(self.corpus.map_blocks(of_block))


@per_corpus
def commonest_words(corpus: Corpus) -> tuple[str, ...]:
    """Those in more than a twentieth of the distinct sentences, in alphabetical order."""
    tokens = corpus.tokens
    sentences = np.bincount(tokens.counts.indices, minlength=len(tokens.vocabulary))
    common = np.flatnonzero(tokens.is_word & (sentences > COMMON_SHARE * len(tokens)))
    return tuple(sorted(tokens.vocabulary[word] for word in common))


def word_runs(corpus: Corpus, length: int) -> csr_array:
    """A row for each sentence, and a column for each run of this many words, by its hash."""
    words = corpus.tokens.keeping(corpus.tokens.is_word)
    owners, ids = words.owners(), words.ids.astype(np.uint64)
    starts = np.flatnonzero(owners[length - 1 :] == owners[: max(len(owners) - length + 1, 0)])
    hashes = np.zeros(len(starts), np.uint64)
    for offset in range(length):
        hashes = (hashes + ids[starts + offset]) * _ODD_MULTIPLIER
    offsets = offsets_of(np.maximum(words.lengths - length + 1, 0))
    entries = np.ones(len(starts), bool), (hashes % 2**62).astype(np.int64), offsets
    matrix = csr_array(entries, shape=(len(words), 2**62))
    matrix.sum_duplicates()
    return matrix
