"""Words and phrases that give a label away (Gururangan et al. 2018; Gardner et al. 2021)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from bias_audit.analyzers.gain import Gain, allowing_for_abstention
from bias_audit.analyzers.learners import giveaways
from bias_audit.analyzers.learners.giveaways import Evidence, Search, apply_rule, has_ngram
from bias_audit.analyzers.learners.ngram_matrix import NgramMatrix
from bias_audit.analyzers.sharing import sharing_for_gains, sharing_in
from bias_audit.analyzers.shortcut import ProbedCue, Shortcut
from bias_audit.analyzers.shortcuts.ngram_listing import Giveaway, strongest
from bias_audit.core import stats
from bias_audit.data.arrays import Flags, Floats, Integers
from bias_audit.data.corpus import Corpus
from bias_audit.data.folds import Folds

_PROBED_FOR_EACH_LABEL = 3


@dataclass(frozen=True, eq=False)
class Ngrams(Shortcut):
    search: Search = field(default_factory=Search)
    limit: int = 15

    title = "Give-away n-grams"
    needs_words = True
    probe_order = 5

    @property
    def found(self) -> NgramMatrix:
        return giveaways.pair_ngrams(self.corpus, self.search)

    @cached_property
    def evidence(self) -> Evidence:
        return giveaways.test_ngrams(self.corpus, self.found, self.search)

    @cached_property
    def listed(self) -> list[Giveaway]:
        return strongest(self.corpus, self.found, self.evidence, self.limit)

    @cached_property
    def significant(self) -> list[Giveaway]:
        """Those of the listed n-grams that pass the test."""
        return [each for each in self.listed if self.evidence.significant[each.cell]]

    @cached_property
    def coverage(self) -> float:
        """The share of the pairs that have some significant n-gram."""
        has_any: Flags = self.found.matrix @ self.evidence.significant.any(axis=0) > 0
        return float(has_any.mean())

    @property
    def coverage_of_listed(self) -> float:
        has_any = np.zeros(len(self.corpus), bool)
        for giveaway in self.significant:
            has_any[giveaway.pairs] = True
        return float(has_any.mean())

    def label_given_ngram(self, giveaway: Giveaway) -> stats.Estimate | None:
        return sharing_in(self.corpus).label_shares(giveaway.pairs)[giveaway.label]

    def pmi(self, giveaway: Giveaway) -> float:
        """Pointwise mutual information with its label, with `smoothing` added to each count."""
        shares, smoothing = self.evidence.shares, self.search.smoothing
        with_label = int(self.evidence.with_label[giveaway.cell]) + smoothing
        pairs = len(giveaway.pairs) + smoothing * np.count_nonzero(shares)
        return math.log(with_label / pairs / shares[giveaway.label, 0])

    def significance_line(self, label: int) -> tuple[Integers, Floats]:
        """Numbers of pairs, and the share of this label that an n-gram in so many must reach."""
        evidence = self.evidence
        most = max(evidence.pairs.max(initial=1), 10)
        sizes = np.unique(np.geomspace(self.search.min_count, most, 40).astype(int))
        level = stats.ALPHA / max(evidence.tested.sum() * len(evidence.shares), 1)
        needed = stats.successes_needed(sizes, evidence.shares[label, 0], level) / sizes
        return sizes[needed <= 1], needed[needed <= 1]

    def predict(self, folds: Folds) -> Floats:
        return apply_rule(self.corpus, self.search, folds).scores

    def indicators(self) -> list[csr_array]:
        return [self.found.matrix]

    def applies(self, folds: Folds) -> Flags:
        return apply_rule(self.corpus, self.search, folds).has_giveaway

    def gain(self, labels: Flags) -> Gain:
        sentences = self.corpus.wordings(self.search.sentence)
        return allowing_for_abstention(
            super().gain(labels), sentences, sharing_for_gains(self.corpus)
        )

    def pair_columns(self, name: str) -> dict[str, Any]:
        """Every significant n-gram that points to the pair's own label, the strongest first."""
        matrix, labels = self.found.matrix.tocoo(), self.corpus.label_ids
        points = self.evidence.significant[labels[matrix.row], matrix.col]
        rows, columns = matrix.row[points], matrix.col[points]
        columns = columns[np.lexsort((-self.evidence.z[labels[rows], columns], rows))].tolist()
        texts = {column: " ".join(self.found.words(column)) for column in set(columns)}
        edges = np.searchsorted(rows, np.arange(len(labels) + 1)).tolist()
        lists = ["; ".join(texts[c] for c in columns[a:b]) for a, b in pairwise(edges)]
        return {"giveaway_ngrams": lists}

    def probed_cues(self, name: str, probed: Corpus) -> Iterator[ProbedCue]:
        evidence = self.evidence
        for each in strongest(self.corpus, self.found, evidence, _PROBED_FOR_EACH_LABEL):
            if evidence.significant[each.cell]:
                in_both = (has_ngram(corpus, each.words) for corpus in (self.corpus, probed))
                yield ProbedCue(f"'{each.text}'", *in_both)
