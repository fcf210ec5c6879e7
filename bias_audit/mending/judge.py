"""The judges: rules whose features no mending uses."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from bias_audit.analyzers.learners import linear_model
from bias_audit.analyzers.learners.ngram_matrix import tokens_of
from bias_audit.analyzers.shortcut import Shortcut
from bias_audit.data.arrays import Floats, Integers, offsets_of
from bias_audit.data.corpus import Corpus, per_corpus
from bias_audit.data.folds import Folds
from bias_audit.data.tokens import Tokens
from bias_audit.mending.joint_overlap import OVERLAPS
from bias_audit.mending.trees import Trees

JUDGE, PAIR_JUDGE = "judge", "pair_judge"
# A judge is held to the target only if these shortcuts, which cover what it reads, were mended.
JUDGES = {JUDGE: ("baseline",), PAIR_JUDGE: OVERLAPS}

_SIZES, _LONGEST_WORD = (3, 4), 30
_MOST_PAIRS_FOR_TREES = 20_000


@dataclass(frozen=True, eq=False)
class HypothesisJudge(Shortcut):
    """A logistic regression on the runs of 3 and 4 letters in the hypothesis's words."""

    def predict(self, folds: Folds) -> Floats:
        corpus, schedule = self.corpus, linear_model.FOR_MANY_FEATURES
        features, rows = _hypothesis_runs(corpus)
        size = len(corpus.label_names)
        return linear_model.fit(features, rows, corpus.label_ids, size, folds, schedule).balanced()


@dataclass(frozen=True, eq=False)
class PairJudge(Shortcut):
    """Boosted trees on the runs of letters that the sentences share, and on how far words move."""

    def predict(self, folds: Folds) -> Floats:
        features, labels = comparisons(self.corpus), self.corpus.label_ids
        size = len(self.corpus.label_names)
        scores = np.full((len(labels), size), 1 / size, np.float32)
        for rule, weights in enumerate(folds.teaching.T):
            pairs, is_scored = np.flatnonzero(weights), folds.scored_by == rule
            pairs = np.random.default_rng(0).permutation(pairs)[:_MOST_PAIRS_FOR_TREES]
            if len(pairs) and is_scored.any():
                trees = Trees.fit(features[:, pairs], labels[pairs], size, weights[pairs])
                scores[is_scored] = trees.probabilities(features[:, is_scored])
        return scores


def judges_of(corpus: Corpus) -> dict[str, Shortcut]:
    return {JUDGE: HypothesisJudge(corpus), PAIR_JUDGE: PairJudge(corpus)}


def uncounted_judges(mended: Collection[str]) -> list[str]:
    """Those that look for something that the mending was not asked to remove."""
    return [judge for judge, needs in JUDGES.items() if not all(name in mended for name in needs)]


@per_corpus
def comparisons(corpus: Corpus) -> Floats:
    """A row for each measure, and a column for each pair.

    The runs within words, and then those across two words, each give three measures: the share of
    the hypothesis's that the premise has, the same the other way round, and the number that are
    new. The last is how far the shared words move, as a share of their sentences' lengths.
    """
    words = corpus.tokens.keeping(corpus.tokens.is_word)
    runs = _presence(Tokens.from_lists(list(map(_runs, words.vocabulary))))
    has_word, joints, places = _presence(words), _joints(words), _places(words)

    def of_block(*sides: Integers) -> Floats:
        premises, hypotheses = (places[side] for side in sides)
        is_shared = premises.multiply(hypotheses).astype(bool)
        moved = abs(premises - hypotheses).multiply(is_shared).sum(axis=1)
        measures = (
            *_shared(*(has_word[side] @ runs for side in sides)),
            *_shared(*(joints[side] for side in sides)),
            moved / np.diff(is_shared.indptr).clip(1),
        )
        return np.array(measures, np.float32)

    return np.hstack(corpus.map_blocks(of_block))


def _shared(premises: csr_array, hypotheses: csr_array) -> tuple[Floats, ...]:
    tables = premises.multiply(hypotheses), premises, hypotheses
    shared, of_premise, of_hypothesis = (np.diff(each.indptr) for each in tables)
    return shared / of_hypothesis.clip(1), shared / of_premise.clip(1), of_hypothesis - shared


def _joints(words: Tokens) -> csr_array:
    """Which sentences have which two last letters of a word before which two first of the next."""
    ends, starts = words.respelt(lambda word: word[-2:]), words.respelt(lambda word: word[:2])
    is_joint = np.diff(words.owners()) == 0
    width = len(starts.vocabulary)
    columns = ends.ids[:-1][is_joint].astype(np.int64) * width + starts.ids[1:][is_joint]
    entries = np.ones(len(columns), bool), columns, offsets_of((words.lengths - 1).clip(0))
    joints = csr_array(entries, (len(words), len(ends.vocabulary) * width))
    joints.sum_duplicates()
    return joints


def _places(words: Tokens) -> csr_array:
    """Where each word stands in each sentence on average, from just above 0 to just under 1."""
    owners = words.owners()
    shares = (np.arange(len(owners)) - words.offsets[owners] + 0.5) / words.lengths[owners]
    entries = shares.astype(np.float32), words.ids.copy(), words.offsets.copy()
    places = csr_array(entries, words.counts.shape)
    places.sum_duplicates()
    places.data /= words.counts.data
    return places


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
