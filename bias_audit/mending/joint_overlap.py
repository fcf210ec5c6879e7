"""A rule for `balance` alone, which weighs up several measures of overlap at once.

Pairs that are balanced in a share of words can still give their labels away by the counts behind
it, by the share the other way round, by longer runs, or by words that differ in their endings.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from bias_audit.analyzers.learners import linear_model
from bias_audit.analyzers.rules import Rules
from bias_audit.analyzers.shortcuts.shared_words import ReadsContentWords, word_runs
from bias_audit.data.arrays import Floats, Integers, decile_edges
from bias_audit.data.folds import Folds

JOINT_OVERLAP = "joint_overlap"
OVERLAPS: tuple[str, ...] = ("overlap", "content", "order", "changes")

_STEM_LETTERS, _DECILES, _RUNS = 4, 10, (2, 3)


@dataclass(frozen=True, eq=False)
class JointOverlap(ReadsContentWords):
    """A logistic regression on the deciles of all its measures."""

    @cached_property
    def measures(self) -> Floats:
        """A row for each: the share of a sentence's stems that the other has, and the number that
        it lacks, for each sentence. Likewise for content words, and for runs of words.
        """
        tokens = self.corpus.tokens
        tables = [
            tokens.keeping(kind).respelt(lambda word: word[:_STEM_LETTERS]).counts.astype(bool)
            for kind in (tokens.is_word, self.is_content)
        ]
        tables += [word_runs(self.corpus, length) for length in _RUNS]

        def of_block(*sides: Integers) -> Floats:
            rows = []
            for premises, hypotheses in ([table[side] for side in sides] for table in tables):
                shared = np.diff(premises.multiply(hypotheses).indptr)
                for stems in map(np.diff, (premises.indptr, hypotheses.indptr)):
                    rows += [shared / stems.clip(1), stems - shared]
            return np.array(rows, np.float32)

        return np.hstack(self.corpus.map_blocks(of_block))

    def predict(self, folds: Folds) -> Floats:
        deciles = [
            np.searchsorted(decile_edges(row[folds.may_teach]), row) for row in self.measures
        ]
        columns = (np.transpose(deciles) + _DECILES * np.arange(len(deciles))).ravel()
        starts = np.arange(0, len(columns) + 1, len(deciles))
        features = csr_array((np.ones(len(columns), bool), columns, starts))
        labels, size = self.corpus.label_ids, len(self.corpus.label_names)
        pairs, schedule = np.arange(len(labels)), linear_model.FOR_MANY_FEATURES
        return linear_model.fit(features, pairs, labels, size, folds, schedule).balanced()


def with_joint_overlap(rules: Rules) -> Rules:
    """Only where every kind of overlap is to go, so that no more is removed than was asked."""
    content = rules.shortcuts.get("content")
    if not (isinstance(content, ReadsContentWords) and rules.shortcuts.keys() >= set(OVERLAPS)):
        return rules
    joint = JointOverlap(rules.corpus, content.common_words)
    return replace(rules, shortcuts={**rules.shortcuts, JOINT_OVERLAP: joint})
