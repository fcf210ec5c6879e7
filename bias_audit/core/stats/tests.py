"""Tests of counts, and their tails. A p-value is a log10, since as a float it would often be 0."""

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

_LN_10 = math.log(10)
_NEAR_UNDERFLOW = 1e-280  # a smaller tail is worked out in logs

_MONTE_CARLO_TABLES = 9_999


def binomial_tail(successes: ArrayLike, trials: ArrayLike, share: ArrayLike) -> NDArray[Any]:
    """The chance of at least this many successes. The counts need not be whole."""
    k, n, p = np.broadcast_arrays(np.atleast_1d(successes), trials, share)
    tail = np.where(k > 0, special.betainc(np.maximum(k, 1e-9), n - k + 1, p), 1.0)
    logs = np.log10(np.maximum(tail, _NEAR_UNDERFLOW))
    for cell in zip(*np.nonzero(tail < _NEAR_UNDERFLOW), strict=True):
        each = np.arange(k[cell], n[cell] + 1e-9)
        terms = special.xlogy(each, p[cell]) + special.xlog1py(n[cell] - each, -p[cell])
        logs[cell] = log10_of(special.logsumexp(log_choose(n[cell], each) + terms))
    return logs


def successes_needed(trials: NDArray[Any], share: float, level: float) -> NDArray[Any]:
    """The fewest successes whose binomial tail is below a level."""
    from scipy.stats import binom

    return binom.isf(level, trials, share) + 1


def chi_square_tail(statistic: float, freedom: int) -> float:
    tail = special.chdtrc(freedom, max(statistic, 0))
    if tail > _NEAR_UNDERFLOW:
        return math.log10(tail)
    # The finite series for whole degrees of freedom, summed in logs.
    half, powers = statistic / 2, np.arange(freedom % 2 / 2, freedom / 2)
    terms = list(powers * math.log(half) - special.gammaln(powers + 1) - half)
    if freedom % 2:
        terms.append(math.log(2) + special.log_ndtr(-math.sqrt(statistic)))
    return log10_of(special.logsumexp(terms))


def student_tail(t: float, freedom: float) -> float:
    """The upper tail of Student's distribution."""
    tail = special.stdtr(freedom, -t)
    if tail > _NEAR_UNDERFLOW:
        return math.log10(tail)
    # Wallace's (1959) normal deviate, which is close this far out.
    return log10_of(special.log_ndtr(-math.sqrt((freedom - 0.5) * math.log1p(t * t / freedom))))


def doubled(log10_tail: float) -> float:
    """The two-sided p-value that goes with one tail."""
    return min(log10_tail + math.log10(2), 0.0)


def log_choose(n: Any, k: Any) -> Any:
    return special.gammaln(n + 1) - special.gammaln(k + 1) - special.gammaln(n - k + 1)


def log10_of(natural_log: Any) -> float:
    return min(float(natural_log) / _LN_10, 0.0)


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


def flat_test(test: Test | None) -> dict[str, Any]:
    """A test as two columns of a data table."""
    return {"test": test and test.name, "log10_pvalue": test and test.log10_pvalue}
