"""Estimates with their 95% intervals."""

import math
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from bias_audit.core.records import Share

ALPHA = 0.05
Z_95 = float(special.ndtri(1 - ALPHA / 2))


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% confidence interval."""

    value: Annotated[Share, "The figure as measured."]
    low: Annotated[Share, "The lower end of its 95% confidence interval."]
    high: Annotated[Share, "The upper end."]

    @property
    def interval(self) -> list[float]:
        return [self.low, self.high]


def proportion(successes: Any, trials: Any, design_effect: float = 1.0) -> Estimate | None:
    """A share with its Wilson interval; with no trials there is no share.

    The design effect is how many trials are worth one independent trial (Kish 1965).
    """
    if trials == 0:
        return None
    k, n = int(successes) / design_effect, int(trials) / design_effect
    centre = (k + Z_95**2 / 2) / (n + Z_95**2)
    margin = Z_95 * math.sqrt(k * (n - k) / n + Z_95**2 / 4) / (n + Z_95**2)
    share = int(successes) / int(trials)
    return Estimate(share, centre - margin if k else 0.0, centre + margin if k < n else 1.0)


def mean(values: NDArray[Any], design_effect: float = 1.0) -> Estimate | None:
    """With Student's interval; None for fewer than two values."""
    if len(values) < 2:
        return None
    effective_size = len(values) / design_effect
    margin = (
        critical_value(max(effective_size - 1, 1))
        * float(values.std(ddof=1))
        / math.sqrt(effective_size)
    )
    centre = float(values.mean())
    return Estimate(centre, centre - margin, centre + margin)


def difference(strata: ArrayLike, design_effect: float = 1.0) -> Estimate | None:
    """The first row's share of successes less the second's, over 2 x 2 tables.

    Tables get Mantel-Haenszel weights, and the interval is built from Wilson limits (Newcombe).
    """
    weights, terms = [], []
    for (k1, other1), (k2, other2) in np.reshape(strata, (-1, 2, 2)).tolist():
        n1, n2 = k1 + other1, k2 + other2
        first, second = proportion(k1, n1, design_effect), proportion(k2, n2, design_effect)
        if first and second:
            weights.append(n1 * n2 / (n1 + n2))
            terms.append(_with_margins(first, second))
    if not terms:
        return None
    values, below_each, above_each = np.array(terms).T * (np.array(weights) / sum(weights))
    value = float(values.sum())
    return Estimate(value, value - math.hypot(*below_each), value + math.hypot(*above_each))


def independent_difference(first: Estimate, second: Estimate) -> Estimate:
    """Of two shares that were measured on different trials, with Newcombe's interval."""
    value, below, above = _with_margins(first, second)
    return Estimate(value, value - below, value + above)


def _with_margins(first: Estimate, second: Estimate) -> tuple[float, float, float]:
    """The difference, and how far its interval reaches below it and above it."""
    below = math.hypot(first.value - first.low, second.high - second.value)
    above = math.hypot(first.high - first.value, second.value - second.low)
    return first.value - second.value, below, above


def paired_difference(only_first: float, only_second: float, pairs: float) -> Estimate:
    """The difference of two shares measured on the same pairs (Bonett and Price's interval)."""
    first, second = (only_first + 1) / (pairs + 2), (only_second + 1) / (pairs + 2)
    centre = first - second
    margin = Z_95 * math.sqrt((first + second - centre**2) / (pairs + 2))
    value = (only_first - only_second) / pairs
    return Estimate(value, max(centre - margin, -1.0), min(centre + margin, 1.0))


def critical_value(freedom: float = math.inf, intervals: int = 1) -> float:
    """The standard errors on each side that make this many intervals all hold, 95 times in 100."""
    return float(special.stdtrit(freedom, 1 - ALPHA / 2 / max(intervals, 1)))


def flat(name: str, estimate: Estimate | None) -> dict[str, float | None]:
    """An estimate as three columns of a data table."""
    numbers = (estimate.value, *estimate.interval) if estimate else (None, None, None)
    return dict(zip((name, f"{name}_low", f"{name}_high"), numbers, strict=True))


def in_points(name: str, estimate: Estimate | None) -> dict[str, float | None]:
    """The same columns in percentage points."""
    return {column: share and 100 * share for column, share in flat(name, estimate).items()}
