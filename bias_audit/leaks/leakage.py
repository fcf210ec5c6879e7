"""How much of an evaluated split repeats the training corpus, and whether that matters."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bias_audit.analyzers.sharing import sharing_in
from bias_audit.core import stats
from bias_audit.core.finding import Finding, corrected
from bias_audit.data.arrays import Flags, Integers
from bias_audit.data.corpus import Corpus
from bias_audit.data.matching import PAIR_KINDS, SENTENCE_KINDS, Matcher, Matching, sides_of
from bias_audit.data.partly_labelled import is_labelled, with_unlabelled
from bias_audit.data.schemes import require_names
from bias_audit.data.sources import numbered_apart
from bias_audit.data.unlabelled import has_labels
from bias_audit.leaks.remembering import Remembering, commonest_label, remember

# Shared sentences are put down to chance only if nearly all are short, few pairs have one, and
# they do not all but settle the label.
SHORT_SENTENCE = 9  # words
_NEARLY_ALL, _FEW_PAIRS, _SETTLES_THE_LABEL = 0.9, 1 / 3, 0.85
_MUCH_GAIN = 0.01  # of accuracy


@dataclass(frozen=True, eq=False, kw_only=True)
class Kind(Finding):
    """The pairs that have one kind of match.

    A repeated pair is a leak, with no test. Where the match is just a shared sentence, the pairs
    that are leaked whole are left out, and the size is how far copying their labels is from
    chance, as a share of the whole split.
    """

    pairs: Flags
    short_share: float | None  # of the shared sentences; None for a kind of pair
    remembering: Remembering | None

    @classmethod
    def of(
        cls, name: str, pairs: Flags, short_share: float | None, remembering: Remembering | None
    ) -> Kind:
        share, accuracy = float(pairs.mean()), remembering.accuracy if remembering else None
        size, test, is_by_chance = stats.Estimate(share, share, share), None, False
        if short_share is not None:
            is_settled = accuracy is not None and accuracy.low > _SETTLES_THE_LABEL
            is_by_chance = short_share >= _NEARLY_ALL and share < _FEW_PAIRS and not is_settled
            if remembering and remembering.against_chance:
                distance, test = remembering.against_chance
                farthest = max(distance.high, -distance.low)
                size = stats.Estimate(
                    *(share * d for d in (distance.value, distance.low, farthest))
                )
        return cls(
            name=name,
            size=size,
            test=test,
            tolerance=100 * _MUCH_GAIN,
            is_checked=short_share is None or test is not None,
            can_be_present=not is_by_chance,
            pairs=pairs,
            short_share=short_share,
            remembering=remembering,
        )

    @property
    def is_by_chance(self) -> bool:
        return not self.can_be_present

    @property
    def is_present(self) -> bool:
        return bool(self.pairs.any()) if self.short_share is None else super().is_present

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
        found = (
            Kind.of(
                kind,
                flags,
                self._short_share(kind, flags),
                remember(matching, kind, flags, self._clusters),
            )
            for kind, flags in pairs.items()
        )
        return {kind.name: kind for kind in corrected(found)}

    @cached_property
    def majority(self) -> tuple[str, stats.Estimate | None] | None:
        """The commonest training label, and its accuracy here."""
        if (labels := self.matching.labels) is None:
            return None
        label = commonest_label(labels)
        is_right = labels.scored[self.is_labelled] == label
        return labels.names[label], stats.clustered_share(is_right, self._clusters)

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
        accuracies = {
            name: stats.clustered_shares(is_right, self._clusters, [pairs])[0]
            for name, pairs in self.subsets.items()
        }
        return ModelOnLeak(model, accuracies)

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
