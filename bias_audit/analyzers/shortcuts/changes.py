"""The words that the hypothesis adds to the premise, and those that it drops."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack, vstack
from scipy.special import softmax

from bias_audit.analyzers.cues import CueTable
from bias_audit.analyzers.learners import linear_model
from bias_audit.analyzers.learners.linear_model import calibrated_odds
from bias_audit.analyzers.shortcut import ProbedCue
from bias_audit.analyzers.shortcuts.shared_words import ReadsContentWords
from bias_audit.core import stats
from bias_audit.data.arrays import Floats, Integers
from bias_audit.data.corpus import Corpus
from bias_audit.data.folds import Folds

KINDS = ("added", "dropped")
_NEW_WORDS = np.array([1, 2, 3, 4, 5, 7, 10])  # the rule sees which of these counts is reached
_LISTED = 10


class Change(NamedTuple):
    kind: str
    word: str


@dataclass(frozen=True, eq=False)
class Changes(ReadsContentWords):
    title = "Words added and dropped"
    is_word_model = True
    probe_order = 10

    @cached_property
    def features(self) -> csr_array:
        """A row for each pair. Its columns are the vocabulary as added, the vocabulary as dropped,
        and each count of new content words.
        """
        tokens, is_content = self.corpus.tokens, self.is_content.astype(np.int32)
        words = tokens.counts.astype(bool)
        words.data &= tokens.is_word[words.indices]
        words.eliminate_zeros()

        def of_block(premise_ids: Integers, hypothesis_ids: Integers) -> csr_array:
            premises, hypotheses = words[premise_ids], words[hypothesis_ids]
            added = hypotheses > premises
            counts = csr_array((added @ is_content)[:, None] >= _NEW_WORDS)
            return hstack([added, premises > hypotheses, counts], "csr")

        return vstack(self.corpus.map_blocks(of_block), "csr")

    @property
    def new_content_words(self) -> Integers:
        return self.features[:, : len(self.is_content)] @ self.is_content.astype(np.int32)

    def predict(self, folds: Folds) -> Floats:
        labels, size = self.corpus.label_ids, len(self.corpus.label_names)
        pairs, schedule = np.arange(len(labels)), linear_model.FOR_MANY_FEATURES
        fit = linear_model.fit(self.features, pairs, labels, size, folds, schedule)
        return softmax(calibrated_odds(fit, labels, folds) - fit.log_priors, axis=1)

    def indicators(self) -> list[csr_array]:
        return [self.features]

    @cached_property
    def strongest(self) -> dict[Change, CueTable]:
        """The changes with which some label's count lies furthest above its share."""
        corpus, vocabulary = self.corpus, self.corpus.tokens.vocabulary
        is_label = np.eye(len(corpus.label_names), dtype=np.int32)[corpus.label_ids]
        counts = (self.features.T @ is_label)[: len(KINDS) * len(vocabulary)]
        pairs = counts.sum(axis=1, keepdims=True)
        z = stats.z_scores(counts, pairs, corpus.count_labels() / len(corpus)).max(axis=1)
        order = np.argsort(-z, kind="stable")
        columns = order[pairs[order, 0] > 0][:_LISTED]
        cues = self.features[:, columns].toarray().T
        kinds, words = np.divmod(columns, len(vocabulary))
        return {
            Change(KINDS[kind], vocabulary[word]): CueTable.of(corpus, cue)
            for kind, word, cue in zip(kinds, words, cues, strict=True)
        }

    def pair_columns(self, name: str) -> dict[str, Any]:
        labels = np.array(self.corpus.label_names, object)[self.held_out.argmax(axis=1)]
        return {f"{name}_label": labels, "new_content_words": self.new_content_words}

    def probed_cues(self, name: str, probed: Corpus) -> Iterator[ProbedCue]:
        for label, cue in enumerate(super().probed_cues(name, probed)):
            # A prediction that is no better than chance points nowhere.
            if CueTable.of(self.corpus, cue.in_training).favoured == label:
                yield cue
