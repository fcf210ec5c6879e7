"""How well one sentence alone tells the label (Gururangan et al. 2018; Poliak et al. 2018)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from bias_audit.analyzers.cues import CueTable
from bias_audit.analyzers.learners import sentence_model
from bias_audit.analyzers.learners.giveaways import Search, pair_ngrams
from bias_audit.analyzers.learners.sentence_model import Predictions
from bias_audit.analyzers.shortcut import ProbedCue, Shortcut
from bias_audit.analyzers.shortcuts.baseline_score import Score
from bias_audit.core.errors import warn
from bias_audit.data.arrays import Flags, Floats, decile_edges
from bias_audit.data.corpus import Corpus, concatenate
from bias_audit.data.folds import FOLDS, Folds, folds_of
from bias_audit.data.schemes import SIDES


@dataclass(frozen=True, eq=False)
class Baseline(Shortcut):
    side: str = "hypothesis"
    seed: int = 0

    title = "One-sentence baseline"
    needs_words = True
    is_word_model = True
    probe_order = 7

    @cached_property
    def score(self) -> Score:
        """Under cross-validation."""
        predictions = self._predictions(folds_of(self.corpus, self.seed))
        return Score(self.corpus, self.side, self.corpus.label_names, predictions)

    def score_on(self, other: Corpus) -> Score:
        both = concatenate([self.corpus, other])
        is_scored = np.arange(len(both)) >= len(self.corpus)
        predictions = self._for_predicting(both)._predictions(Folds.scoring(both, is_scored))
        return Score(other, self.side, both.label_names, predictions.take(is_scored))

    def predict(self, folds: Folds) -> Floats:
        """As if all labels were equally common. `score` has the plainly likeliest label."""
        return self._predictions(folds).balanced

    def indicators(self) -> Sequence[csr_array]:
        lengths = self.corpus.tokens.lengths[self.corpus.side(self.side)]
        ngrams = pair_ngrams(self.corpus, Search(self.side)).matrix
        return [ngrams, csr_array(lengths[:, None] > decile_edges(lengths))]

    def remembered(self, folds: Folds) -> Flags:
        flags = np.zeros((len(SIDES), len(self.corpus)), bool)
        flags[SIDES.index(self.side)] = self._predictions(folds).seen
        return flags

    @cached_property
    def warnings(self) -> Sequence[str]:
        if len(np.unique(folds_of(self.corpus, self.seed).scored_by)) == FOLDS:
            return []
        return [warn(f"{self.corpus.name} has too few unrelated pairs to fill {FOLDS} folds.")]

    def pair_columns(self, name: str) -> dict[str, Any]:
        return self.score.pair_columns()

    def probed_cues(self, name: str, probed: Corpus) -> Iterator[ProbedCue]:
        if self.side == "premise" and not (self.score.test and self.score.test.significant):
            return
        alone = f"{self.corpus.scheme.noun(self.side)} alone"
        for label, cue in enumerate(super().probed_cues(alone, probed)):
            # A prediction that is no better than chance points nowhere.
            if CueTable.of(self.corpus, cue.in_training).favoured == label:
                yield cue

    def _for_predicting(self, corpus: Corpus) -> Self:
        return self.on(corpus.with_only(self.side))  # the other side need not be tokenised

    def _predictions(self, folds: Folds) -> Predictions:
        return sentence_model.predict(self.corpus, self.side, folds, self.seed)


@dataclass(frozen=True, eq=False)
class PremiseBaseline(Baseline):
    side: str = "premise"

    def pair_columns(self, name: str) -> dict[str, Any]:
        columns = self.score.pair_columns()
        return {f"premise_{kind}": columns[f"baseline_{kind}"] for kind in ("label", "probability")}
