"""What a leak is worth to a model that learns nothing, and only looks its answers up."""

from dataclasses import dataclass

import numpy as np

from bias_audit.core import stats
from bias_audit.data.arrays import Flags, Integers
from bias_audit.data.matching import PAIR_KINDS, CommonLabels, Matching
from bias_audit.data.near_duplicates import first_with_a_key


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
