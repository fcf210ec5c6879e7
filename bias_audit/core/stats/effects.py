"""Figures that are sums over observations, so that two of them can be compared one by one."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bias_audit.core.stats.clusters import Clusters, Variance, means_by
from bias_audit.core.stats.intervals import (
    Estimate,
    critical_value,
    difference,
    paired_difference,
    proportion,
)
from bias_audit.core.stats.tests import Test, doubled, mcnemar, stratified_excess, student_tail
from bias_audit.core.work import cached_property


@dataclass(frozen=True, eq=False)
class Effect:
    """A share or a difference of shares, with each observation's part in its sampling error."""

    value: float
    errors: NDArray[Any]
    step: float  # the most that one observation could move it
    clusters: Clusters
    least_design_effect: float = 1.0  # for clusters too few to show their own
    limit: float = 1.0  # the farthest from 0 that it can be

    @classmethod
    def mean(cls, values: NDArray[Any], clusters: Clusters, correlations: Any = None) -> Effect:
        """If these observations are some of many, give the `correlations` that the many show."""
        if correlations is None:
            correlations = clusters.correlations(values)
        centre, least = float(values.mean()), clusters.expected_effect(correlations)
        return cls(centre, (values - centre) / len(values), 1 / len(values), clusters, least)

    @classmethod
    def contrast(
        cls, outcomes: NDArray[Any], is_first: NDArray[Any], strata: Any, clusters: Clusters
    ) -> Effect:
        """The first kind's share of successes less the other's, with Mantel-Haenszel weights.

        Every stratum must have observations of both kinds.
        """
        cells = 2 * np.unique(strata, return_inverse=True)[1] + is_first  # two for each stratum
        sizes = np.bincount(cells).reshape(-1, 2)
        of_strata = sizes.prod(axis=1) / sizes.sum(axis=1)
        weights = (np.outer(of_strata / of_strata.sum(), [-1, 1]) / sizes).ravel()[cells]
        shares = np.bincount(cells, outcomes) / sizes.ravel()
        errors = weights * (outcomes - shares[cells])
        return cls(float((weights * outcomes).sum()), errors, abs(weights).max(), clusters)

    @classmethod
    def agreement(cls, first: NDArray[Any], second: NDArray[Any], clusters: Clusters) -> Effect:
        """Cohen's kappa: 1 if two answers are always the same, and 0 if they are unrelated."""
        size = max(first.max(), second.max()) + 1
        shares = [np.bincount(each, minlength=size) / len(each) for each in (first, second)]
        is_same, room = first == second, 1 - float(shares[0] @ shares[1])
        if room == 0:  # one answer to everything, which is no evidence either way
            return cls(0.0, np.zeros(len(first)), 1.0, clusters)
        kappa = 1 - (1 - float(is_same.mean())) / room
        by_chance = shares[1][first] + shares[0][second]
        influence = cls.mean((is_same - (1 - kappa) * by_chance) / room, clusters)
        return replace(influence, value=kappa, step=influence.step / room)

    def __sub__(self, other: Effect) -> Effect:
        """Of two that were measured on the same observations."""
        errors = self.errors - other.errors
        least = max(self.least_design_effect, other.least_design_effect)
        step, limit = max(self.step, other.step), self.limit + other.limit
        return Effect(self.value - other.value, errors, step, self.clusters, least, limit)

    @property
    def estimate(self) -> Estimate:
        margin = critical_value(self._variance.freedom) * self._standard_error
        low, high = max(self.value - margin, -self.limit), min(self.value + margin, self.limit)
        return Estimate(self.value, low, high)

    @property
    def test(self) -> Test:
        """Against 0, two-sided."""
        tail = student_tail(abs(self.value) / self._standard_error, self._variance.freedom)
        return Test("t", doubled(tail))

    @cached_property
    def design_effect(self) -> float:
        return self.clusters.design_effect(self.errors, self.least_design_effect)

    @cached_property
    def _independent_variance(self) -> float:
        """What the variance would be if no observations were related."""
        return float(np.square(self.errors).sum())

    @cached_property
    def _variance(self) -> Variance:
        independent, size = self._independent_variance, len(self.errors)
        value, freedom = self.clusters.sandwich_variance(self.errors)
        if value <= independent * (1 + 1e-9):
            return Variance(independent, max(size - 1, 1))
        return Variance(value * (1 + 1 / freedom), freedom)

    @property
    def _standard_error(self) -> float:
        """With two imagined errors, as in Bonett and Price's interval, for when few occurred."""
        imagined, least = 2 * self.step**2, self.least_design_effect
        at_least = least * (self._independent_variance + imagined)
        return math.sqrt(max(self._variance.value + imagined, at_least))


def clustered_share(
    flags: NDArray[Any], clusters: Clusters, correlations: Any = None
) -> Estimate | None:
    """The share that is flagged, with Wilson's interval for what the observations are worth."""
    if len(flags) == 0:
        return None
    effect = Effect.mean(flags, clusters, correlations).design_effect
    return proportion(flags.sum(), len(flags), effect)


def clustered_shares(
    flags: NDArray[Any], clusters: Clusters, groups: Sequence[Any], strata: Any = None
) -> list[Estimate | None]:
    """That share in each group. All the observations say how alike related ones are.

    They are compared within `strata`, which are the groups unless others are given.
    """
    if len(flags) == 0:
        return [None] * len(groups)
    if strata is None:
        strata = np.zeros(len(flags), int)
        for number, group in enumerate(groups, 1):
            strata[group] = number
    correlations = clusters.within(strata).correlations(flags, strata)
    return [clustered_share(flags[group], clusters.take(group), correlations) for group in groups]


@dataclass(frozen=True, eq=False)
class Paired:
    """Two yes-or-no outcomes of the same observations: the first's share less the second's."""

    first: NDArray[Any]
    second: NDArray[Any]
    clusters: Clusters

    @property
    def only(self) -> tuple[int, int]:
        """How often only the first, and only the second, is a yes."""
        return int((self.first & ~self.second).sum()), int((self.second & ~self.first).sum())

    @cached_property
    def effect(self) -> Effect:
        return Effect.mean(self.first.astype(int) - self.second, self.clusters)

    @property
    def difference(self) -> Estimate:
        return paired_difference(*self._effective)

    @property
    def test(self) -> Test:
        return mcnemar(*self._effective[:2])

    @property
    def test_of_gain(self) -> Test:
        """One-sided, of whether the first is the commoner."""
        return mcnemar(*self._effective[:2], two_sided=False)

    @property
    def _effective(self) -> tuple[float, float, float]:
        """The counts of `only` and of all, as the independent observations that they are worth."""
        (only_first, only_second), effect = self.only, self.effect.design_effect
        return only_first / effect, only_second / effect, len(self.first) / effect


@dataclass(frozen=True, eq=False)
class Excess:
    """How much commoner an outcome is among the exposed, compared within strata."""

    outcomes: NDArray[Any]
    is_exposed: NDArray[Any]
    strata: NDArray[Any]  # numbers from 0
    clusters: Clusters

    @cached_property
    def tables(self) -> NDArray[Any]:
        """For each stratum: exposed or not, then with the outcome or without."""
        shape = int(self.strata.max(initial=0)) + 1, 2, 2
        axes = self.strata, np.where(self.is_exposed, 0, 1), np.where(self.outcomes, 0, 1)
        cells = np.ravel_multi_index(axes, shape)
        return np.bincount(cells, minlength=math.prod(shape)).reshape(shape)

    @property
    def comparable(self) -> int:
        """How many observations could be matched with one of the other kind."""
        return int(self.tables.sum(axis=2).min(axis=1).sum())

    @cached_property
    def effect(self) -> Effect | None:
        used = np.flatnonzero(self.tables.sum(axis=2).all(axis=1)[self.strata])
        if len(used) == 0:
            return None
        outcomes, is_exposed, strata = self.outcomes[used], self.is_exposed[used], self.strata[used]
        clusters = self.clusters.take(used)
        # The exposed may be a few clusters that agree by luck, and so hide their design effect.
        # A floor for it is therefore taken from all the observations.
        weights = is_exposed - means_by(strata, is_exposed)
        least = clusters.expected_effect(clusters.correlations(outcomes, strata), weights)
        contrast = Effect.contrast(outcomes, is_exposed, strata, clusters)
        return replace(contrast, least_design_effect=least)

    @property
    def difference(self) -> Estimate | None:
        return difference(self.tables, self.effect.design_effect) if self.effect else None

    @property
    def rates(self) -> list[Estimate | None]:
        """With and without exposure, whatever their mix of strata."""
        return clustered_shares(self.outcomes, self.clusters, [self.is_exposed, ~self.is_exposed])

    @property
    def matched_rates(self) -> tuple[float, float] | None:
        """With and without exposure, for one mix of strata: `difference` is one less the other."""
        tables = self.tables[self.tables.sum(axis=2).all(axis=1)]
        if len(tables) == 0:
            return None
        sizes = tables.sum(axis=2)
        weights = sizes.prod(axis=1) / sizes.sum(axis=1)
        exposed, others = np.average(tables[:, :, 0] / sizes, axis=0, weights=weights).tolist()
        return exposed, others

    @cached_property
    def test(self) -> Test | None:
        """One-sided."""
        if self.effect is None:
            return None
        return stratified_excess(np.rint(self.tables / self.effect.design_effect).astype(np.int64))
