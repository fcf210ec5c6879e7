"""The log10 of tail probabilities, also where the probability itself would underflow."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

_LN_10 = math.log(10)
_NEAR_UNDERFLOW = 1e-280  # a smaller tail is worked out in logs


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
