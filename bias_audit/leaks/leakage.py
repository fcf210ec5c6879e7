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
from bias_audit.data.matching import (
    PAIR_KINDS,
    SENTENCE_KINDS,
    CommonLabels,
    Matcher,
    Matching,
    sides_of,
)
from bias_audit.data.near_duplicates import first_with_a_key
from bias_audit.data.schemes import require_names
from bias_audit.data.sources import numbered_apart
from bias_audit.data.unlabelled import has_labels, is_labelled, with_unlabelled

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


@dataclass(frozen=True)
class Remembering:
    """Some pairs get the label of their match, and all others the commonest training label.

    Only pairs that have a label are scored, and only those are copied from.
    """

    accuracy: stats.Estimate | None  # on the pairs that have a match
    chance: float | None  # of the same answers, on pairs drawn at random from the split
    whole_accuracy: stats.Estimate | None
    gain: stats.Estimate  # on the whole split, over always giving the commonest label

    @property
    def against_chance(self) -> tuple[stats.Estimate, stats.Test] | None:
        """The accuracy's distance from chance, either way, and the test that its interval gives."""
        if self.accuracy is None or self.chance is None:
            return None
        sign = 1 if self.accuracy.value > self.chance else -1
        low, high = sorted(sign * (end - self.chance) for end in self.accuracy.interval)
        distance = stats.Estimate(abs(self.accuracy.value - self.chance), low, high)
        z = distance.value and stats.Z_95 * distance.value / (distance.value - low)
        return distance, stats.Test("z", stats.chi_square_tail(z**2, 1))


def commonest_label(labels: CommonLabels) -> int:
    return int(_training_counts(labels).argmax())


def remember(
    matching: Matching, kind: str, among: Flags, clusters: stats.Clusters
) -> Remembering | None:
    """Look up the pairs `among`; None if the two corpora have no labels in common.

    The kind `leaked` stands for the three kinds of repeated pair. `clusters` are those of
    the pairs that have a label.
    """
    if (labels := matching.labels) is None:
        return None
    of_kinds = [
        _answers(matching, labels, each) for each in (PAIR_KINDS if kind == "leaked" else [kind])
    ]
    is_scored = labels.scored >= 0
    answers = np.select([each >= 0 for each in of_kinds], of_kinds, -1)[is_scored]
    gold, among = labels.scored[is_scored], among[is_scored] & (answers >= 0)
    majority_is_right = gold == commonest_label(labels)
    is_right = np.where(among, answers == gold, majority_is_right)
    shares = np.bincount(gold, minlength=len(labels.names)) / len(gold)
    return Remembering(
        accuracy=stats.clustered_shares(is_right, clusters, [among])[0],
        chance=float(shares[answers[among]].mean()) if among.any() else None,
        whole_accuracy=stats.clustered_share(is_right, clusters),
        gain=stats.Paired(is_right, majority_is_right, clusters).difference,
    )


def _training_counts(labels: CommonLabels) -> Integers:
    return np.bincount(labels.training + 1, minlength=len(labels.names) + 1)[1:]


def _answers(matching: Matching, labels: CommonLabels, kind: str) -> Integers:
    """The commonest label of each pair's matches, or -1. A tie goes to the commoner label."""
    (ours, theirs), size = matching.keys[kind], len(labels.names)
    theirs = theirs.of_pairs(labels.training >= 0)
    if kind == "near_duplicate":  # two pairs may share many keys, which would be as many votes
        partners = first_with_a_key(ours, theirs, len(labels.scored))
        return np.where(partners >= 0, labels.training[partners], -1)
    keys, key_ids = np.unique(ours.keys, return_inverse=True)
    is_match = np.isin(theirs.keys, keys)
    found = np.searchsorted(keys, theirs.keys[is_match])
    their_labels = labels.training[theirs.pairs[is_match]]
    of_keys, votes = np.zeros((len(keys), size)), np.zeros((len(labels.scored), size))
    np.add.at(of_keys, (found, their_labels), 1)
    np.add.at(votes, ours.pairs, of_keys[key_ids])
    less_than_a_vote = _training_counts(labels) / (len(labels.training) + 1)
    return np.where(votes.any(axis=1), (votes + less_than_a_vote).argmax(axis=1), -1)
