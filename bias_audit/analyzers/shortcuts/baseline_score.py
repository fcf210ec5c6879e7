"""How well a one-sentence baseline did: its accuracy, its test, and the bits that it saves."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, NamedTuple

import numpy as np
from scipy.special import entr

from bias_audit.analyzers.learners.sentence_model import Predictions
from bias_audit.analyzers.sharing import sharing_in
from bias_audit.core import stats
from bias_audit.core.records import INLINE, Share
from bias_audit.core.stats import flat
from bias_audit.core.work import cached_property
from bias_audit.data.arrays import Flags, Integers, combined_ids, first_of_each
from bias_audit.data.corpus import Corpus, CorpusSummary, label_ids_in
from bias_audit.data.parts import pairs_of
from bias_audit.render.examples import ExamplePair


class BaselineScore(NamedTuple):
    estimates: list[stats.Estimate | None]  # the model's accuracy, and the majority label's
    pairs: Annotated[int, "The pairs that were scored."]
    accuracy: Annotated[Share | None, "That of the model that reads one sentence."]
    accuracy_low: Annotated[Share | None, "The lower end of its 95% interval."]
    accuracy_high: Annotated[Share | None, "The upper end."]
    majority_accuracy: Annotated[Share | None, "That of always giving `majority_label`."]
    majority_accuracy_low: Annotated[Share | None, "The lower end of its 95% interval."]
    majority_accuracy_high: Annotated[Share | None, "The upper end."]
    bits: Annotated[
        float | None,
        "The entropy of the labels less the model's cross-entropy, for each pair. It is near 0 if "
        "the model learnt nothing.",
    ]


class SubsetScore(NamedTuple):
    subset: Annotated[str, "`seen`, `unseen`, or a file's name."]
    heading: str
    score: Annotated[BaselineScore, INLINE]


class EvalScores(NamedTuple):
    corpus: Annotated[CorpusSummary, INLINE]
    each: Annotated[list[SubsetScore], "On each of its files, if there are several."]


class BaselineFigures(NamedTuple):
    on_all: Annotated[BaselineScore, INLINE]
    majority_label: Annotated[str, "The commonest label of the scored pairs."]
    better_than_majority: Annotated[bool, "Whether the test's p is under 0.05."]
    test: Annotated[
        stats.Test | None,
        "McNemar's one-sided test against always giving that label, on sentences that training "
        "never had.",
    ]
    unseen: Annotated[SubsetScore, "On the pairs whose sentence was new to the model."]
    seen: Annotated[SubsetScore, "On those whose sentence, or a near-copy, it met in training."]
    eval: Annotated[EvalScores | None, "The `--eval` corpus; `null` under cross-validation."]
    examples: Annotated[list[ExamplePair], "Pairs that the model got right, with `--examples`."]


@dataclass(frozen=True, eq=False)
class Score:
    """The baseline's predictions for the pairs of a corpus, against their gold labels."""

    corpus: Corpus
    side: str
    label_names: Sequence[str]
    predictions: Predictions

    def of_part(self, part: Corpus) -> "Score":
        predictions = self.predictions.take(pairs_of(part, self.corpus))
        return replace(self, corpus=part, predictions=predictions)

    @cached_property
    def gold(self) -> Integers:
        return label_ids_in(self.label_names, self.corpus)

    @cached_property
    def predicted(self) -> Integers:
        return self.predictions.probabilities.argmax(axis=1)

    @cached_property
    def is_right(self) -> Flags:
        return self.predicted == self.gold

    @cached_property
    def majority(self) -> int:
        return int(np.bincount(self.gold).argmax())

    @cached_property
    def test(self) -> stats.Test | None:
        """Against the majority label, on each distinct sentence and label that training lacked."""
        once = first_of_each(combined_ids(self.corpus.wordings(self.side), self.gold))
        once = once[~self.predictions.seen[once]]
        if len(once) == 0:
            return None
        clusters = sharing_in(self.corpus).clusters.take(once)
        both = stats.Paired(self.is_right[once], self.gold[once] == self.majority, clusters)
        return both.test_of_gain

    def on(self, pairs: Flags) -> BaselineScore:
        clusters = sharing_in(self.corpus).clusters
        model, majority = (
            stats.clustered_shares(each, clusters, [pairs])[0]
            for each in (self.is_right, self.gold == self.majority)
        )
        shares = flat("accuracy", model) | flat("majority_accuracy", majority)
        return BaselineScore([model, majority], int(pairs.sum()), **shares, bits=self._bits(pairs))

    def _bits(self, pairs: Flags) -> float | None:
        """The labels' entropy, less the model's cross-entropy."""
        gold = self.gold[pairs]
        if len(gold) == 0:
            return None
        entropy = entr(np.bincount(gold) / len(gold)).sum() / math.log(2)
        of_gold = self.predictions.probabilities[pairs, gold]
        return float(entropy + np.log2(of_gold, dtype=float).mean())

    def pair_columns(self) -> dict[str, Any]:
        of_gold = self.predictions.probabilities[np.arange(len(self.gold)), self.gold]
        return {
            "baseline_label": np.array(self.label_names, object)[self.predicted],
            "baseline_probability": of_gold.astype(float),
            "seen_in_training": self.predictions.seen,
            "hard": ~self.is_right,
        }
