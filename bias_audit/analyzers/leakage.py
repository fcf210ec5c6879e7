"""How much of an evaluated split repeats the training corpus, and whether that matters."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bias_audit import stats
from bias_audit.analyzers.remembering import Remembering, commonest_label, remember
from bias_audit.analyzers.sharing import share_of, sharing_in
from bias_audit.corpus.arrays import Flags, Integers
from bias_audit.corpus.matching import PAIR_KINDS, SENTENCE_KINDS, Matcher, Matching, sides_of
from bias_audit.corpus.pairs import Corpus
from bias_audit.corpus.partly_labelled import is_labelled, with_unlabelled
from bias_audit.corpus.schemes import require_names
from bias_audit.corpus.sources import numbered_apart
from bias_audit.corpus.unlabelled import has_labels

LEAK, BY_CHANCE, TELLS_LABEL = "leak", "by_chance", "tells_label"
NO_SIGN, NOT_CHECKED, NONE = "no_sign", "not_checked", "none"

# Shared sentences are put down to chance only if nearly all are short, few pairs have one, and
# they do not all but settle the label.
SHORT_SENTENCE = 9  # words
_NEARLY_ALL, _FEW_PAIRS, _SETTLES_THE_LABEL = 0.9, 1 / 3, 0.85
_MUCH_GAIN = 0.01  # of accuracy


@dataclass(frozen=True, eq=False)
class Kind:
    """The pairs that have one kind of match.

    Where the match is just a shared sentence, the pairs that are leaked whole are left out.
    """

    name: str
    pairs: Flags
    short_share: float | None  # of the shared sentences; None for a kind of pair
    remembering: Remembering | None

    @property
    def verdict(self) -> str:
        if not self.pairs.any():
            return NONE
        if self.short_share is None:
            return LEAK
        accuracy = self.remembering.accuracy if self.remembering else None
        is_settled = accuracy is not None and accuracy.low > _SETTLES_THE_LABEL
        if self.short_share >= _NEARLY_ALL and self.pairs.mean() < _FEW_PAIRS and not is_settled:
            return BY_CHANCE
        if self.remembering is None or accuracy is None:
            return NOT_CHECKED
        return TELLS_LABEL if self.remembering.differs_from_chance else NO_SIGN

    @property
    def gains_much(self) -> bool:
        """Whether copying these pairs' labels is shown to gain, and by enough to matter."""
        gain = self.remembering.gain if self.remembering else None
        return gain is not None and gain.low > 0 and gain.value >= _MUCH_GAIN


@dataclass(frozen=True)
class ModelOnLeak:
    """A model's accuracy on each of `Leakage.subsets`."""

    name: str
    accuracies: Mapping[str, stats.Estimate | None]

    @property
    def difference(self) -> stats.Estimate | None:
        """On the leaked pairs less on the rest, with Newcombe's interval."""
        leaked, rest = self.accuracies["leaked"], self.accuracies["rest"]
        if leaked is None or rest is None:
            return None
        return stats.independent_difference(leaked, rest)


@dataclass(frozen=True, eq=False)
class Leakage:
    """One evaluated split, matched with the training corpus and with each of the other splits."""

    name: str
    matching: Matching
    others: Mapping[str, Matching]

    @property
    def corpus(self) -> Corpus:
        """The split, with its rows that have no label."""
        return self.matching.scored

    @cached_property
    def is_labelled(self) -> Flags:
        return is_labelled(self.corpus)

    @cached_property
    def _clusters(self) -> stats.Clusters:
        return sharing_in(self.corpus).clusters.take(self.is_labelled)

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        """`leaked`, its three kinds, and the three kinds of shared sentence."""
        matching, partners = self.matching, self.matching.partners()
        pairs = {"leaked": matching.is_leaked} | {kind: matching.flags[kind] for kind in PAIR_KINDS}
        for kind in SENTENCE_KINDS:
            pairs[kind] = (partners[kind] >= 0) & ~matching.is_leaked
        return {
            kind: Kind(
                kind,
                flags,
                self._short_share(kind, flags),
                remember(matching, kind, flags, self._clusters),
            )
            for kind, flags in pairs.items()
        }

    @cached_property
    def majority(self) -> tuple[str, stats.Estimate | None] | None:
        """The commonest training label, and its accuracy here."""
        if (labels := self.matching.labels) is None:
            return None
        label = commonest_label(labels)
        is_right = labels.scored[self.is_labelled] == label
        return labels.names[label], share_of(is_right, self._clusters)

    @cached_property
    def subsets(self) -> dict[str, Flags]:
        """Of the labelled pairs, which a model is scored on. The last two together are `rest`."""
        leaked = self.matching.is_leaked[self.is_labelled]
        shares_a_sentence = self.matching.flags["any_sentence"][self.is_labelled]
        return {
            "all": np.ones(len(leaked), bool),
            "leaked": leaked,
            "rest": ~leaked,
            "shared_sentence": ~leaked & shares_a_sentence,
            "nothing_shared": ~leaked & ~shares_a_sentence,
        }

    @cached_property
    def closest(self) -> Integers:
        """For each pair, the training pair of the closest kind of match that it has, or -1."""
        partners = list(self.matching.partners().values())
        return np.select([each >= 0 for each in partners], partners, -1)

    def score(self, model: str, is_right: Flags) -> ModelOnLeak:
        clusters, subsets = self._clusters, self.subsets.items()
        return ModelOnLeak(
            model, {name: share_of(is_right[own], clusters.take(own)) for name, own in subsets}
        )

    def _short_share(self, kind: str, pairs: Flags) -> float | None:
        """Of the sentences that these pairs share with the training corpus, how many are short."""
        if kind not in SENTENCE_KINDS or not pairs.any():
            return None
        corpus, (ours, theirs) = self.corpus, self.matching.keys[kind]
        side = ours.keys % 2 if kind == "other_side" else int(kind == "same_hypothesis")
        sentences = sides_of(corpus)[side, ours.pairs]
        shared = corpus.tokens.take(sentences[np.isin(ours.keys, theirs.keys) & pairs[ours.pairs]])
        return float(np.mean(shared.keeping(shared.is_word).lengths <= SHORT_SENTENCE))


def find_leakage(training: Corpus, evals: Sequence[Corpus]) -> list[Leakage]:
    labelled = filter(has_labels, [training, *evals])
    require_names("Comparing the labels of the splits", *labelled, alike_will_do=True)
    names = numbered_apart([corpus.name for corpus in evals])
    matcher = Matcher.of(list(map(with_unlabelled, [training, *evals])))
    numbers = {name: number for number, name in enumerate(names, 1)}
    return [
        Leakage(
            name,
            matcher.matching(number, 0),
            {other: matcher.matching(number, numbers[other]) for other in names if other != name},
        )
        for name, number in numbers.items()
    ]
