"""Tests of counts. A p-value is carried as its log10, since as a float it would often be 0."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from bias_audit.core.records import LogP
from bias_audit.core.stats.intervals import ALPHA
from bias_audit.core.stats.tails import (
    binomial_tail,
    chi_square_tail,
    doubled,
    log10_of,
    log_choose,
)

_MONTE_CARLO_TABLES = 9_999


@dataclass(frozen=True)
class Test:
    name: Annotated[str, "Which test was used, such as `chi-square`, `fisher` or `mcnemar`."]
    log10_pvalue: Annotated[LogP, "Its p-value."]

    @property
    def significant(self) -> bool:
        return self.log10_pvalue < math.log10(ALPHA)


def association(counts: ArrayLike, design_effect: float = 1.0) -> Test | None:
    """Test rows against columns: Pearson's chi-square, unless an expected count is under 5.

    The counts are first divided by the design effect (Rao and Scott 1981).
    """
    table = _occupied(counts)
    if min(table.shape) < 2:
        return None
    statistic, expected = _pearson(table)
    if expected.min() >= 5 * design_effect:
        freedom = (table.shape[0] - 1) * (table.shape[1] - 1)
        return Test("chi-square", chi_square_tail(statistic / design_effect, freedom))
    table = _occupied(np.rint(table / design_effect))
    if table.size <= 6 or min(table.shape) < 2:
        return fisher(table if len(table) == 2 else table.T)
    from scipy.stats import random_table

    statistic, expected = _pearson(table)
    draws = random_table(table.sum(axis=1), table.sum(axis=0), seed=0).rvs(_MONTE_CARLO_TABLES)
    as_extreme = ((draws - expected) ** 2 / expected).sum(axis=(1, 2)) >= statistic - 1e-9
    return Test("monte-carlo", math.log10((as_extreme.sum() + 1) / (_MONTE_CARLO_TABLES + 1)))


def fisher(counts: ArrayLike) -> Test:
    """Fisher's two-sided exact test, for two rows and up to three columns."""
    table = _occupied(counts)
    if min(table.shape) < 2:
        return Test("fisher", 0.0)
    order = np.argsort(table.sum(axis=0))
    totals, row = table.sum(axis=0)[order], table[table.sum(axis=1).argmin()][order]
    # Every row that these margins allow: the largest column takes what the others leave.
    free = np.ix_(*(np.arange(min(total, row.sum()) + 1) for total in totals[:-1]))
    cells = (*free, row.sum() - sum(free))
    ways: Any = sum(log_choose(total, cell) for total, cell in zip(totals, cells, strict=True))
    as_rare = ways <= log_choose(totals, row).sum() + 1e-7
    return Test("fisher", log10_of(special.logsumexp(ways[as_rare]) - special.logsumexp(ways)))


def kruskal_wallis(
    groups: Sequence[NDArray[Any]], design_effect: float = 1.0
) -> tuple[Test | None, float | None]:
    """The test that the groups differ in rank, and its effect size, epsilon squared."""
    from scipy.stats import kruskal

    values = np.concatenate(groups)
    if len(groups) < 2 or values.min() == values.max():
        return None, None
    statistic = max(float(kruskal(*groups).statistic), 0.0)
    test = Test("kruskal-wallis", chi_square_tail(statistic / design_effect, len(groups) - 1))
    return test, statistic / (len(values) - 1)


def stratified_excess(strata: ArrayLike) -> Test:
    """One-sided exact test that the top left cells of some 2 x 2 tables add up to too much."""
    tables = np.reshape(strata, (-1, 2, 2))
    logs, observed = [_hypergeometric(table) for table in tables], int(tables[:, 0, 0].sum())
    # The sum's distribution is a convolution, whose far tail would underflow. Tilting each
    # distribution until the observed sum is a typical one keeps that tail, and is undone after.
    tilt = _tilt_towards(observed, logs)
    tilted = [each + tilt * np.arange(len(each)) for each in logs]
    terms = list(map(special.softmax, tilted))
    least = sum(int(np.flatnonzero(each)[0]) for each in terms)  # below it, the chances underflow
    chances = reduce(np.convolve, map(np.trim_zeros, terms), np.ones(1))[observed - least :]
    tail = chances @ np.exp(-tilt * np.arange(len(chances)))
    undone = sum(map(special.logsumexp, tilted)) - tilt * observed
    return Test("stratified-exact", log10_of(math.log(tail) + undone))


def _tilt_towards(total: int, logs: Sequence[NDArray[Any]]) -> float:
    from scipy.optimize import brentq

    def excess(tilt: float) -> float:
        values = [np.arange(len(each)) for each in logs]
        means = (special.softmax(each + tilt * v) @ v for each, v in zip(logs, values, strict=True))
        return float(sum(means)) - (total - 0.5)

    return 0.0 if excess(0) >= 0 else float(brentq(excess, 0, 100, xtol=1e-6))


def mcnemar(only_first: float, only_second: float, two_sided: bool = True) -> Test:
    """The exact test on the pairs that were treated differently."""
    successes = max(only_first, only_second) if two_sided else only_first
    tail = float(binomial_tail(successes, only_first + only_second, 0.5)[0])
    return Test("mcnemar", doubled(tail) if two_sided else tail)


def bonferroni(test: Test, tests: int) -> Test:
    """For the strongest of this many."""
    return Test(test.name, min(test.log10_pvalue + math.log10(tests), 0.0))


def holm(log10_pvalues: ArrayLike) -> NDArray[Any]:
    logs = np.ravel(log10_pvalues).astype(float)
    order = np.argsort(logs, kind="stable")
    logs[order] = np.maximum.accumulate(logs[order] + np.log10(np.arange(len(logs), 0, -1)))
    return np.minimum(logs, 0.0).reshape(np.shape(log10_pvalues))


def holm_tests(tests: Sequence[Test | None]) -> list[Test | None]:
    """Correct the tests that could be made for their number."""
    corrected = iter(holm([test.log10_pvalue for test in tests if test]).tolist())
    return [Test(test.name, next(corrected)) if test else None for test in tests]


def z_scores(successes: ArrayLike, trials: Any, share: Any) -> NDArray[Any]:
    """How many standard errors a count lies above its expectation; 0 where it cannot vary."""
    spread = np.sqrt(trials * share * (1 - share))
    return (np.asarray(successes) - trials * share) / np.where(spread > 0, spread, np.inf)


def _pearson(table: NDArray[Any]) -> tuple[float, NDArray[Any]]:
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    return float(((table - expected) ** 2 / expected).sum()), expected


def _occupied(counts: ArrayLike) -> NDArray[Any]:
    """Without its empty rows and columns."""
    table = np.asarray(counts, np.int64)
    return table[table.any(axis=1)][:, table.any(axis=0)]


def _hypergeometric(table: NDArray[Any]) -> NDArray[Any]:
    """The log chance of each value of the top left cell, from 0 up, given the margins."""
    drawn, (left, right) = table[0].sum(), table.sum(axis=0)
    values = np.arange(min(drawn, left) + 1)
    ways = log_choose(left, values) + log_choose(right, drawn - values)
    return ways - special.logsumexp(ways)
