"""The variance of a sum over observations that each have two members, and may share them.

Two observations are *related* if they share a member. Related ones may err together, so a sum's
variance has a term for each relation beside the usual one (Aronow, Samii and Assenova 2015).

An array of values has a row for each variable and a column for each observation.
"""

from __future__ import annotations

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
        cls, observations: NDArray[Any], keys: NDArray[Any], is_wanted: NDArray[Any]
    ) -> _Grouping:
        """Of the observations whose key is wanted. Those with the same key form a group."""
        kept = np.flatnonzero(is_wanted[keys])
        groups = (np.cumsum(is_wanted, dtype=np.int32) - 1)[keys[kept]]
        return cls(
            observations[kept].astype(np.int32),
            groups,
            np.bincount(groups, minlength=is_wanted.sum()),
        )

    def values_and_sums(self, values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """Its observations' values, and their sum in each group."""
        own = values.take(self.observations, axis=1)
        return own, np.array([np.bincount(self.groups, row, len(self.sizes)) for row in own])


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
        if len(first) > len(self) / 10:  # numbering anew would take longer than it saves
            return Clusters(first, second)
        return Clusters(*np.unique([first, second], return_inverse=True)[1].reshape(2, -1))

    def within(self, strata: NDArray[Any]) -> Clusters:
        """The same observations, related only if they are of one stratum too."""
        if strata.min() == strata.max():
            return self
        members = np.array([self.first, self.second], np.int64) * (int(strata.max()) + 1) + strata
        return Clusters(*np.unique(members, return_inverse=True)[1].reshape(2, -1))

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
        return self._combined(terms.sum(axis=(1, 2)))

    def sandwich_variance(self, errors: NDArray[Any]) -> Variance:
        """Of the sum of these errors. Related ones are summed before they are squared."""
        return self._combined(self.squares(errors).sum(axis=1))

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

    @property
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

    def _combined(self, terms: NDArray[Any]) -> Variance:
        """The sum of a term for each relation, with Satterthwaite's degrees of freedom."""
        terms = np.where(self._cluster_counts >= _CLUSTERS_TO_TRUST, terms, terms.clip(0))
        if terms.sum() <= 0:
            return Variance(0.0, len(self))
        noise = (terms.clip(0) ** 2 / np.maximum(self._cluster_counts - 1, 1)).sum()
        return Variance(float(terms.sum()), float(terms.clip(0).sum() ** 2 / noise))

    @cached_property
    def _small_components(self) -> NDArray[Any]:
        """A number for each observation. In a large component, each has one of its own."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        size = len(self._uses[0])
        links = coo_array((np.ones(len(self), bool), (self.first, self.second)), (size, size))
        linked = connected_components(links, directed=False)[1][self.first]
        is_small = np.bincount(linked)[linked] <= _LARGEST_COMPONENT
        numbers = np.where(is_small, linked, size + np.arange(len(self)))
        return (np.cumsum(np.bincount(numbers) > 0, dtype=np.int32) - 1)[numbers]

    @cached_property
    def _links_by_cluster(self) -> list[NDArray[Any]]:
        """How many ordered pairs each cluster has, in the order of `_by_relation`'s arguments."""
        crossed = 2.0 * self._crossing[0].sizes * self._crossing[1].sizes
        return [crossed, *(each.sizes * (each.sizes - 1.0) for each in self._groupings)]

    @cached_property
    def _links(self) -> NDArray[Any]:
        """For each relation, how many ordered pairs of observations have it."""
        return _by_relation(len(self), *(links.sum() for links in self._links_by_cluster))

    @cached_property
    def _cluster_counts(self) -> NDArray[Any]:
        """For each relation, how many equal clusters its unequal ones are worth."""
        crossed, first, second, _, both = (
            links.sum() ** 2 / max((links**2).sum(), 1) for links in self._links_by_cluster
        )
        return np.array([len(self), both, first, second, crossed])  # as in RELATIONS

    @cached_property
    def _groupings(self) -> list[_Grouping]:
        """By first member, by second member, by both, and by both in either order."""
        first, second, everyone = self.first, self.second, np.arange(len(self))
        as_first, as_second = self._uses
        is_shared = as_first + as_second > 1
        may_repeat = np.flatnonzero(is_shared[first] & is_shared[second])
        one, other = first[may_repeat].astype(np.int64), second[may_repeat].astype(np.int64)
        groupings = [
            _Grouping.of(everyone, first, as_first > 1),
            _Grouping.of(everyone, second, as_second > 1),
        ]
        for low, high in ((one, other), (np.minimum(one, other), np.maximum(one, other))):
            _, keys, sizes = np.unique(
                low * len(is_shared) + high, return_inverse=True, return_counts=True
            )
            groupings.append(_Grouping.of(may_repeat, keys, sizes > 1))
        return groupings

    @cached_property
    def _crossing(self) -> list[_Grouping]:
        """The uses as a first member, and as a second, of the members that have both."""
        is_on_both_sides = np.logical_and(*self._uses)
        differing = np.flatnonzero(self.first != self.second)
        sides = self.first[differing], self.second[differing]
        return [_Grouping.of(differing, side, is_on_both_sides) for side in sides]

    @cached_property
    def _uses(self) -> list[NDArray[Any]]:
        """How often each member is first, and how often second: 0, 1, or 2 for more."""
        size = int(max(self.first.max(initial=0), self.second.max(initial=0))) + 1
        sides = self.first, self.second
        return [np.bincount(side, minlength=size).clip(max=2).astype(np.int8) for side in sides]


def means_by(strata: NDArray[Any], values: NDArray[Any]) -> NDArray[Any]:
    """For each observation, the mean of its stratum. Strata are numbers from 0."""
    return (np.bincount(strata, values) / np.bincount(strata).clip(1))[strata]


def _if_notable(design_effect: float) -> float:
    return design_effect if design_effect >= _NOTABLE else 1.0


def _by_relation(
    itself: Any, crossed: Any, first: Any, second: Any, copies: Any, either_order: Any
) -> NDArray[Any]:
    """Sums over groups count some links twice. In the result each link has one relation."""
    swapped = either_order - copies
    return np.array([itself, either_order, first - copies, second - copies, crossed - 2 * swapped])
