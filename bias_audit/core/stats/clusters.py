"""The variance of a sum over observations that each have two members, and may share them.

Two observations are *related* if they share a member. Related ones may err together, so a sum's
variance has a term for each relation beside the usual one (Aronow, Samii and Assenova 2015).

An array of values has a row for each variable and a column for each observation.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bias_audit.core.stats.intervals import critical_value
from bias_audit.core.work import cached_property

# How two observations can be related. "Crossed": one's first member is the other's second.
RELATIONS = ("itself", "both members", "first member", "second member", "crossed")

# With fewer clusters than this, errors that seem to cancel may do so by chance.
_CLUSTERS_TO_TRUST = 30
_LARGEST_COMPONENT = 30
# A design effect under this is mostly its own noise, and an exact test is left exact.
_NOTABLE = 1.1
_SPARSE = 20  # times as many possible numbers as there are numbers

# For einsum, whose sums do not depend on the number of cores.
_ALL_PRODUCTS, _SQUARES = "in,jn->ij", "in,in->i"


class Variance(NamedTuple):
    value: float
    freedom: float


class _Grouping(NamedTuple):
    """Some of the observations, and the group of each."""

    observations: NDArray[Any]
    groups: NDArray[Any]
    sizes: NDArray[Any]

    @classmethod
    def of(
        cls, keys: NDArray[Any], is_wanted: NDArray[Any], among: NDArray[Any] | None = None
    ) -> _Grouping:
        """Of the observations whose key is wanted. Those with the same key form a group.

        If the keys are those of only some observations, `among` says which.
        """
        kept = np.flatnonzero(is_wanted.take(keys))
        groups = _ranks(is_wanted).take(keys.take(kept))
        sizes = np.bincount(groups, minlength=np.count_nonzero(is_wanted)).astype(np.int32)
        return cls((kept if among is None else among[kept]).astype(np.int32), groups, sizes)

    def values_and_sums(self, values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """Its observations' values, and their sum in each group."""
        own, groups = values.take(self.observations, axis=1), self.groups.astype(np.intp)
        sums = np.empty((len(own), len(self.sizes)))
        for row, sums_of_row in zip(own, sums, strict=True):
            sums_of_row[:] = np.bincount(groups, row, len(self.sizes))
        return own, sums


@dataclass(frozen=True, eq=False)
class Clusters:
    """`first` and `second` number each observation's members; equal numbers are the same member."""

    first: NDArray[Any]
    second: NDArray[Any]

    def __len__(self) -> int:
        return len(self.first)

    def take(self, observations: Any) -> Clusters:
        first, second = self.first[observations], self.second[observations]
        if np.array_equal(first, self.first) and np.array_equal(second, self.second):
            return self
        return Clusters(*_renumbered(np.array([first, second])))

    def within(self, strata: NDArray[Any]) -> Clusters:
        """The same observations, related only if they are of one stratum too."""
        if strata.min() == strata.max():
            return self
        members = np.array([self.first, self.second], np.int64) * (int(strata.max()) + 1) + strata
        return Clusters(*_renumbered(members))

    def covariances(self, residuals: NDArray[Any]) -> NDArray[Any]:
        """For each relation, the covariances of the residuals of two observations so related."""
        return self._products(residuals, _ALL_PRODUCTS) / self._links.clip(1)[:, None, None]

    def squares(self, values: NDArray[Any]) -> NDArray[Any]:
        """For each relation and variable, the products of related observations' values, summed."""
        return self._products(values, _SQUARES)

    def model_variance(self, weights: NDArray[Any], covariances: NDArray[Any]) -> Variance:
        """Of the sum of weights times residuals, if all that are related alike covary alike.

        This is Moulton's (1986) variance. It needs no errors to have occurred, so it holds for
        small counts and for few clusters, where the sandwich does not.
        """
        terms = self._products(weights, _ALL_PRODUCTS) * covariances
        return self._combined(terms.sum(axis=(1, 2)))[0]

    def sandwich_variance(self, errors: NDArray[Any]) -> Variance:
        """Of the sum of these errors. Related ones are summed before they are squared."""
        return self._combined(self.squares(errors).sum(axis=1))[0]

    def sandwich_variances(self, errors: NDArray[Any]) -> list[Variance]:
        """Of the sum of each row."""
        return self._combined(self.squares(errors).T)

    def linked_variance(self, errors: NDArray[Any]) -> Variance:
        """The same, where all that a short chain of shared members links may err together.

        Two claims crossed with two passages make four pairs, of which opposite ones share nothing.
        """
        sums = np.bincount(self._small_components, errors)
        return Variance(float(np.square(sums).sum()), max(len(sums) - 1, 1))

    def design_effect(self, errors: NDArray[Any], least: float = 1.0) -> float:
        """How many observations are worth one independent one, in the sum of these errors.

        Few clusters show it poorly, so it is raised to give Student's interval, though not beyond
        what copies would have. They may also agree by luck, and `least`, an `expected_effect`,
        allows for that.
        """
        independent = float(np.square(errors).sum())
        variance, freedom = self.sandwich_variance(errors)
        effect = 1.0
        if variance > independent * (1 + 1e-9):
            effect = variance / independent
            widening = (critical_value(freedom) / critical_value(len(self))) ** 2
            effect = max(effect, min(effect * widening, self.effect_of_copies))
        return max(_if_notable(min(effect, len(self))), least)

    def correlations(self, values: NDArray[Any], strata: Any = None) -> NDArray[Any]:
        """For each relation, how alike the values of observations so related are, within strata.

        Values that hardly ever vary cannot show it. So one more error is imagined, which related
        observations share in full.
        """
        residuals = values - (values.mean() if strata is None else means_by(strata, values))
        covariances = self.squares(residuals).ravel() / self._links.clip(1)
        covariances += 1 / len(self)
        return (covariances / covariances[0]).clip(0, 1)

    def expected_effect(self, correlations: NDArray[Any], weights: Any = None) -> float:
        """The design effect of a sum, if all that are related alike correlate alike (Moulton)."""
        related = self._links if weights is None else self.squares(weights).ravel()
        terms = (related * correlations).clip(0)
        return _if_notable(float(terms.sum() / terms[0])) if terms[0] > 1e-12 else 1.0

    @cached_property
    def effect_of_copies(self) -> float:
        """The design effect of a mean, if related observations always agree."""
        return self.expected_effect(np.ones(len(RELATIONS)))

    def _products(self, values: NDArray[Any], form: str) -> NDArray[Any]:
        """For each relation, the sum of the products of the values of observations so related.

        Within a group that is the square of the sum less the sum of the squares.
        """
        values = np.atleast_2d(np.asarray(values, float))

        def within(grouping: _Grouping) -> NDArray[Any]:
            own, sums = grouping.values_and_sums(values)
            return np.einsum(form, sums, sums) - np.einsum(form, own, own)

        crossed = np.einsum(form, *(side.values_and_sums(values)[1] for side in self._crossing))
        sums = map(within, self._groupings)
        return _by_relation(np.einsum(form, values, values), crossed + crossed.T, *sums)

    def _combined(self, terms: NDArray[Any]) -> list[Variance]:
        """Each row's sum of a term for each relation, with Satterthwaite's degrees of freedom."""
        terms = np.atleast_2d(terms)
        terms = np.where(self._cluster_counts >= _CLUSTERS_TO_TRUST, terms, terms.clip(0))
        positive = terms.clip(0)
        noise = positive**2 / np.maximum(self._cluster_counts - 1, 1)
        sums = (each.sum(axis=1).tolist() for each in (terms, positive, noise))
        return [
            Variance(total, upper**2 / noise) if total > 0 else Variance(0.0, len(self))
            for total, upper, noise in zip(*sums, strict=True)
        ]

    @cached_property
    def _small_components(self) -> NDArray[Any]:
        """A number for each observation. In a large component, each has one of its own."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        size = len(self._uses[0])
        links = coo_array((np.ones(len(self), bool), (self.first, self.second)), (size, size))
        linked = connected_components(links, directed=False)[1][self.first]
        is_small = np.bincount(linked)[linked] <= _LARGEST_COMPONENT
        return _renumbered(np.where(is_small, linked, size + np.arange(len(self))))

    def _links_by_cluster(self) -> Iterator[NDArray[Any]]:
        """How many ordered pairs each cluster has, in the order of `_by_relation`'s arguments."""
        yield 2.0 * self._crossing[0].sizes * self._crossing[1].sizes
        yield from (each.sizes * (each.sizes - 1.0) for each in self._groupings)

    @cached_property
    def _links(self) -> NDArray[Any]:
        """For each relation, how many ordered pairs of observations have it."""
        return _by_relation(len(self), *(links.sum() for links in self._links_by_cluster()))

    @cached_property
    def _cluster_counts(self) -> NDArray[Any]:
        """For each relation, how many equal clusters its unequal ones are worth."""
        crossed, first, second, _, both = (
            links.sum() ** 2 / max((links**2).sum(), 1) for links in self._links_by_cluster()
        )
        return np.array([len(self), both, first, second, crossed])  # as in RELATIONS

    @cached_property
    def _groupings(self) -> list[_Grouping]:
        """By first member, by second member, by both, and by both in either order."""
        first, second = self.first, self.second
        as_first, as_second = self._uses
        is_shared = as_first + as_second > 1
        may_repeat = np.flatnonzero(is_shared.take(first) & is_shared.take(second))

        def by_both(one: NDArray[Any], other: NDArray[Any]) -> _Grouping:
            keys = _renumbered(one.astype(np.int64) * len(is_shared) + other)
            return _Grouping.of(keys, np.bincount(keys) > 1, may_repeat)

        members = first[may_repeat], second[may_repeat]
        return [
            _Grouping.of(first, as_first > 1),
            _Grouping.of(second, as_second > 1),
            by_both(*members),
            by_both(np.minimum(*members), np.maximum(*members)),
        ]

    @cached_property
    def _crossing(self) -> list[_Grouping]:
        """The uses as a first member, and as a second, of the members that have both."""
        is_on_both_sides = np.logical_and(*self._uses)
        sides = self.first, self.second
        may_cross = is_on_both_sides.take(self.first) | is_on_both_sides.take(self.second)
        among = np.flatnonzero(may_cross & (self.first != self.second))
        return [_Grouping.of(side[among], is_on_both_sides, among) for side in sides]

    @cached_property
    def _uses(self) -> list[NDArray[Any]]:
        """How often each member is first, and how often second: 0, 1, or 2 for more."""
        size = int(max(self.first.max(initial=0), self.second.max(initial=0))) + 1
        sides = self.first, self.second
        return [np.bincount(side, minlength=size).clip(max=2).astype(np.int8) for side in sides]


def means_by(strata: NDArray[Any], values: NDArray[Any]) -> NDArray[Any]:
    """For each observation, the mean of its stratum. Strata are numbers from 0."""
    return (np.bincount(strata, values) / np.bincount(strata).clip(1))[strata]


def _renumbered(numbers: NDArray[Any]) -> NDArray[Any]:
    """From 0 and with no gaps, in the same order. Numbers that lie close need no sorting."""
    size = int(numbers.max(initial=0)) + 1
    if size > _SPARSE * numbers.size:
        return np.unique(numbers, return_inverse=True)[1].astype(np.int32).reshape(numbers.shape)
    is_used = np.zeros(size, bool)
    is_used[numbers] = True
    return _ranks(is_used).take(numbers)


def _ranks(flags: NDArray[Any]) -> NDArray[Any]:
    """For each true flag, how many come before it. The other entries mean nothing."""
    places, ranks = np.flatnonzero(flags), np.empty(len(flags), np.int32)
    ranks[places] = np.arange(len(places), dtype=np.int32)
    return ranks


def _if_notable(design_effect: float) -> float:
    return design_effect if design_effect >= _NOTABLE else 1.0


def _by_relation(
    itself: Any, crossed: Any, first: Any, second: Any, copies: Any, either_order: Any
) -> NDArray[Any]:
    """Sums over groups count some links twice. In the result each link has one relation."""
    swapped = either_order - copies
    return np.array([itself, either_order, first - copies, second - copies, crossed - 2 * swapped])
