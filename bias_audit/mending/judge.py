"""The judges: rules whose features no mending uses."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from bias_audit.analyzers import linear_model
from bias_audit.analyzers.baseline import Baseline
from bias_audit.analyzers.ngram_matrix import tokens_of
from bias_audit.analyzers.shortcut import Shortcut
from bias_audit.corpus.arrays import Floats, Integers
from bias_audit.corpus.folds import Folds
from bias_audit.corpus.pairs import Corpus, per_corpus
from bias_audit.corpus.tokens import Tokens

JUDGE = "judge"
_SIZES, _LONGEST_WORD = (3, 4), 30


@dataclass(frozen=True, eq=False)
class HypothesisJudge(Shortcut):
    """A logistic regression on the runs of 3 and 4 letters in the hypothesis's words."""

    def predict(self, folds: Folds) -> Floats:
        corpus, schedule = self.corpus, linear_model.FOR_MANY_FEATURES
        features, rows = _hypothesis_runs(corpus)
        size = len(corpus.label_names)
        return linear_model.fit(features, rows, corpus.label_ids, size, folds, schedule).balanced()


def judges_of(corpus: Corpus) -> dict[str, Shortcut]:
    return {JUDGE: HypothesisJudge(corpus)}


def uncounted_judges(shortcuts: Mapping[str, Shortcut]) -> list[str]:
    """Those that look for something that the mending was not asked to remove."""
    is_mended = any(isinstance(s, Baseline) and s.side == "hypothesis" for s in shortcuts.values())
    return [] if is_mended else [JUDGE]


@per_corpus
def _hypothesis_runs(corpus: Corpus) -> tuple[csr_array, Integers]:
    """Which runs each distinct hypothesis has, and each pair's row."""
    tokens, rows = tokens_of(corpus, "hypothesis", np.ones(len(corpus), bool))
    of_words = Tokens.from_lists(list(map(_runs, tokens.vocabulary)))
    return _presence(tokens) @ _presence(of_words), rows


def _runs(word: str) -> list[str]:
    padded = f" {word[:_LONGEST_WORD]} "
    return [padded[i : i + size] for size in _SIZES for i in range(len(padded) - size + 1)]


def _presence(tokens: Tokens) -> csr_array:
    return tokens.counts.astype(bool)
