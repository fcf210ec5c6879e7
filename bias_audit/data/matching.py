"""Which pairs of one corpus repeat the pairs, or the sentences, of another.

Sentences are the same if they differ only in case, spacing or punctuation: see `content_of`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bias_audit.core.errors import BiasAuditError, option
from bias_audit.data.arrays import Flags, Integers
from bias_audit.data.corpus import Corpus
from bias_audit.data.near_duplicates import Copies, Keys, copies_in, first_with_a_key, keys_of
from bias_audit.data.schemes import spelling
from bias_audit.data.unlabelled import UNLABELLED, has_labels, with_unlabelled

PAIR_KINDS = ("same_pair", "swapped", "near_duplicate")  # a pair is of the first that fits
SENTENCE_KINDS = ("same_premise", "same_hypothesis", "other_side")


class CommonLabels(NamedTuple):
    """The labels of both corpora, as indices into `names`, or -1 for a pair that has none."""

    names: tuple[str, ...]
    scored: Integers
    training: Integers


@dataclass(frozen=True, eq=False)
class Matching:
    """For each kind of match, the keys of both corpora. Pairs with a key in common match.

    There is one for every two splits, so it keeps its flags and not the far larger partners.
    """

    scored: Corpus
    training: Corpus
    keys: Mapping[str, tuple[Keys, Keys]]

    @cached_property
    def labels(self) -> CommonLabels | None:
        return _common_labels(self.scored, self.training)

    def partners(self) -> dict[str, Integers]:
        """For each kind and each scored pair, the first training pair that it matches, or -1."""
        found = {kind: first_with_a_key(*of, len(self.scored)) for kind, of in self.keys.items()}
        found["swapped"][found["same_pair"] >= 0] = -1
        found["near_duplicate"][(found["same_pair"] >= 0) | (found["swapped"] >= 0)] = -1
        return found

    @cached_property
    def flags(self) -> dict[str, Flags]:
        has = {kind: partners >= 0 for kind, partners in self.partners().items()}
        return {
            "same_pair": has["same_pair"],
            "same_pair_other_label": self.other_label_partners() >= 0,
            "swapped": has["swapped"],
            "near_duplicate": has["near_duplicate"],
            "same_premise": has["same_premise"],
            "same_hypothesis": has["same_hypothesis"],
            "any_sentence": np.any([has[kind] for kind in SENTENCE_KINDS], axis=0),
        }

    @cached_property
    def is_leaked(self) -> Flags:
        return np.any([self.flags[kind] for kind in PAIR_KINDS], axis=0)

    def other_label_partners(self) -> Integers:
        """For each scored pair, the first training copy of it that has another label, or -1."""
        partners = np.full(len(self.scored), -1)
        if self.labels is None:
            return partners
        ours, theirs = self.keys["same_pair"]
        scored, training = self.labels.scored, self.labels.training
        repeated = ours.pairs[np.isin(ours.keys, theirs.keys)]
        for label in np.unique(scored[repeated][scored[repeated] >= 0]):
            has_it, others = scored == label, theirs.of_pairs((training != label) & (training >= 0))
            partners[has_it] = first_with_a_key(ours, others, len(partners))[has_it]
        return partners


class Matcher:
    """Several corpora, of which any two can be matched. Each one's keys are made once.

    Only what two corpora have can make a match, and that is little, so nothing else gets a key.
    """

    def __init__(
        self, corpora: Sequence[Corpus], copies: Copies, sides: Sequence[Integers]
    ) -> None:
        """`sides` has, for each corpus, a row of premises and one of hypotheses among `copies`."""
        variants = copies.variants.copy()
        in_each = [variants[own.ravel()].indices for own in sides]
        variants.data = _is_in_several(in_each, variants.shape[1])[variants.indices]
        variants.eliminate_zeros()
        is_shared = _is_in_several([copies.same[own] for own in sides], len(copies.same))
        self._corpora = corpora
        self._keys = [
            _keys_by_kind(copies.same[own].astype(np.int64), is_shared, keys_of(variants, *own))
            for own in sides
        ]

    @classmethod
    def of(cls, corpora: Sequence[Corpus]) -> "Matcher":
        first = corpora[0]
        for other in corpora:
            if other.pretokenized != first.pretokenized:
                raise BiasAuditError(
                    f"Only one of {first.name} and {other.name} was read with "
                    f"{option('pretokenized', True)}, so their tokens would not compare. Read both "
                    "in the same way."
                )
        starts = np.cumsum([0, *(len(corpus.sentences) for corpus in corpora[:-1])])
        sides = [sides_of(corpus) + start for corpus, start in zip(corpora, starts, strict=True)]
        return cls(corpora, copies_in(corpora), sides)

    def matching(self, scored: int, training: int) -> Matching:
        ours, theirs = self._keys[scored], self._keys[training]
        keys = {kind: (ours[kind][0], theirs[kind][1]) for kind in ours}
        return Matching(self._corpora[scored], self._corpora[training], keys)


def sides_of(corpus: Corpus) -> Integers:
    return np.array([corpus.premise_ids, corpus.hypothesis_ids])


def matches(scored: Corpus, training: Corpus) -> Mapping[str, Flags]:
    """For each kind of match, which pairs of `scored` have it in `training`.

    `same_pair`, `swapped` and `near_duplicate` exclude each other. `same_pair_other_label` is part
    of `same_pair`. The three kinds of shared sentence count the repeated pairs too. The rows of
    `training` that have no label count like the others.
    """
    return _matching_of(scored, training).flags


def is_leaked(scored: Corpus, training: Corpus) -> Flags:
    """Which pairs of `scored` are in `training`, with any label: as they are, swapped or nearly."""
    return _matching_of(scored, training).is_leaked


def _matching_of(scored: Corpus, training: Corpus) -> Matching:
    return Matcher.of([scored, with_unlabelled(training)]).matching(0, 1)


def _is_in_several(ids_of_each: Sequence[Integers], size: int) -> Flags:
    counts = np.zeros(size, np.int32)
    for ids in ids_of_each:
        counts[ids] += 1  # once, however often an id recurs
    return counts > 1


def _keys_by_kind(sides: Integers, is_shared: Flags, near: Keys) -> dict[str, tuple[Keys, Keys]]:
    """A corpus's keys for when it is scored, and for when it is the training corpus."""
    (premises, hypotheses), shared = sides, is_shared[sides]
    pairs, size = np.flatnonzero(shared.all(axis=0)), len(is_shared)
    in_order = Keys(pairs, premises[pairs] * size + hypotheses[pairs])
    first, second = (Keys(np.flatnonzero(shared[i]), sides[i][shared[i]]) for i in (0, 1))
    owners, side = np.nonzero(shared.T)
    doubled = 2 * sides[side, owners]
    return {
        "same_pair": (in_order, in_order),
        "swapped": (Keys(pairs, hypotheses[pairs] * size + premises[pairs]), in_order),
        "near_duplicate": (near, near),
        "same_premise": (first, first),
        "same_hypothesis": (second, second),
        # Even keys stand for our premise as their hypothesis, and odd ones for the reverse.
        "other_side": (Keys(owners, doubled + side), Keys(owners, doubled + 1 - side)),
    }


def _common_labels(scored: Corpus, training: Corpus) -> CommonLabels | None:
    """None if one has no labels or is of another task. If one is two-way, both are taken to be."""
    if not (has_labels(scored) and has_labels(training)):
        return None
    scale = scored.scheme
    if scale.is_inference and training.scheme.is_two_way and not scale.is_two_way:
        scale = scale.two_way()
    ours, theirs = (corpus.scheme.counterparts(scale) for corpus in (scored, training))
    # Two tasks may have a label or two in common, as sentiment and inference have `neutral`.
    if len(theirs) < min(len(scale.labels), len(training.scheme.labels)):
        return None
    own = [ours.get(label, label) for label in scored.label_names]
    learnt = [theirs.get(label, label) for label in training.label_names]
    names = {spelling(label): label for label in [*learnt, *own] if label != UNLABELLED}
    ids = {key: number for number, key in enumerate(names)}
    own_ids, learnt_ids = (
        np.array([ids.get(spelling(label), -1) for label in each], np.int16)
        for each in (own, learnt)
    )
    return CommonLabels(
        tuple(names.values()), own_ids[scored.label_ids], learnt_ids[training.label_ids]
    )
