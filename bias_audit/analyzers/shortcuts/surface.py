"""How the sentences are typed: letter case, spacing, punctuation, kinds of quote, and digits."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from bias_audit.analyzers.cues import CueTable, crosstab
from bias_audit.analyzers.learners import linear_model
from bias_audit.analyzers.shortcut import ProbedCue, Shortcut
from bias_audit.analyzers.shortcuts.typing_marks import MARKS, PADDING, marks_of
from bias_audit.core import stats
from bias_audit.data.arrays import Flags, Floats, Integers, combined_ids, first_of_each
from bias_audit.data.corpus import Corpus
from bias_audit.data.folds import Folds
from bias_audit.data.schemes import SIDES

_LISTED, _PROBED = 10, 3


class Feature(NamedTuple):
    side: str
    mark: str


FEATURES = [Feature(side, mark) for side in SIDES for mark in (*MARKS, *PADDING)]


@dataclass(frozen=True, eq=False)
class Surface(Shortcut):
    title = "Surface form"
    probe_order = 6

    @cached_property
    def patterns(self) -> tuple[Flags, Integers]:
        """A row of `FEATURES` for each combination that occurs, and each pair's row."""
        corpus = self.corpus
        marks, rows = marks_of(corpus.sentences)
        sides = [rows[corpus.side(side)] for side in SIDES]
        padding = np.packbits(corpus.padding.reshape(len(corpus), -1), axis=1).ravel()
        kinds = combined_ids(*sides, padding)
        firsts = first_of_each(kinds)
        of_each_side = (
            (marks[own[firsts]], corpus.padding[firsts, index]) for index, own in enumerate(sides)
        )
        return np.hstack([block for blocks in of_each_side for block in blocks]), kinds

    @cached_property
    def varying(self) -> Flags:
        """The features that some pairs have and others lack."""
        table, _ = self.patterns
        return np.asarray(table.any(axis=0) & ~table.all(axis=0))

    def has(self, feature: Feature) -> Flags:
        table, kinds = self.patterns
        return table[:, FEATURES.index(feature)][kinds]

    @cached_property
    def strongest(self) -> dict[Feature, CueTable]:
        """The features whose labels lie furthest from the other pairs', by chi-square."""
        table, kinds = self.patterns
        counts = table.T.astype(np.int64) @ crosstab(self.corpus, kinds, len(table))
        having, shares = counts.sum(axis=1, keepdims=True), counts.sum(axis=1) / len(self.corpus)
        z = stats.z_scores(counts, having, self.corpus.count_labels() / len(self.corpus))
        strength = np.square(z).sum(axis=1) / np.maximum(1 - shares, 1e-12)
        order = np.argsort(-strength, kind="stable")
        features = [FEATURES[index] for index in order[self.varying[order]][:_LISTED]]
        return {feature: CueTable.of(self.corpus, self.has(feature)) for feature in features}

    @cached_property
    def significant(self) -> list[Feature]:
        """Those of the strongest that pass a test corrected for all the features that vary."""
        level = np.log10(stats.ALPHA / max(self.varying.sum(), 1))
        tests = ((feature, table.test) for feature, table in self.strongest.items())
        return [feature for feature, test in tests if test and test.log10_pvalue < level]

    def predict(self, folds: Folds) -> Floats:
        table, kinds = self.patterns
        features = csr_array(
            np.column_stack([table[:, self.varying], np.ones(len(table))]), dtype=bool
        )
        size = len(self.corpus.label_names)
        return linear_model.fit(
            features, kinds, self.corpus.label_ids, size, folds, linear_model.FOR_FEW_FEATURES
        ).balanced()

    def indicators(self) -> list[csr_array]:
        table, kinds = self.patterns
        return [csr_array(table[:, self.varying])[kinds]]

    def pair_columns(self, name: str) -> dict[str, Any]:
        """The significant features that each pair has."""
        table, kinds = self.patterns
        columns = table[:, [FEATURES.index(feature) for feature in self.significant]]
        names = np.array([self.name_of(feature) for feature in self.significant], object)
        return {
            "surface_features": np.array(["; ".join(names[row]) for row in columns], object)[kinds]
        }

    def probed_cues(self, name: str, probed: Corpus) -> Iterator[ProbedCue]:
        other = self if probed is self.corpus else self.on(probed)
        for feature in self.significant[:_PROBED]:
            yield ProbedCue(self.name_of(feature), self.has(feature), other.has(feature))

    def name_of(self, feature: Feature) -> str:
        return f"{self.corpus.scheme.noun(feature.side)}: {feature.mark}"
