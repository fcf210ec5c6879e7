"""Figures as they are written in tables and sentences."""

import math
from typing import Any

from bias_audit.core.finding import Finding
from bias_audit.core.stats import Estimate, Test

MISSING = "n/a"
# Smaller p-values are shown as a bound: they decide nothing more, and no test is exact so far out.
_SMALLEST_LOG10_PVALUE = -10
_TEST_NAMES = {
    "fisher": "Fisher's exact test",
    "mcnemar": "exact McNemar test",
    "monte-carlo": "Monte Carlo chi-square",
    "kruskal-wallis": "Kruskal-Wallis test",
}


def count(number: Any, noun: str = "") -> str:
    return f"{int(number):,} {noun}{'s' if noun and number != 1 else ''}".strip()


def percent(share: Estimate | float | None) -> str:
    if share is None:
        return MISSING
    return f"{100 * (share.value if isinstance(share, Estimate) else share):.1f}%"


def with_interval(estimate: Estimate | None, signed: bool = False) -> str:
    """In percentage points: `12.2 [11.9, 12.5]`."""
    if estimate is None:
        return MISSING
    value, low, high = (100 * number for number in (estimate.value, *estimate.interval))
    return f"{value:{'+' if signed else ''}z.1f} [{low:z.1f}, {high:z.1f}]"


def pvalue(test: Test | None) -> str:
    """`0.012`, `1.8e-4` or `< 1e-10`."""
    if test is None:
        return MISSING
    if test.log10_pvalue < _SMALLEST_LOG10_PVALUE:
        return f"< 1e{_SMALLEST_LOG10_PVALUE}"
    if test.log10_pvalue >= -3:
        return f"{10**test.log10_pvalue:.2g}"
    exponent = math.floor(test.log10_pvalue)
    mantissa = round(10 ** (test.log10_pvalue - exponent), 1)
    return f"1.0e{exponent + 1}" if mantissa == 10 else f"{mantissa:.1f}e{exponent}"


def cited(test: Test) -> str:
    """For a sentence: `Fisher's exact test, p = 0.012`, or `..., p < 1e-10`."""
    shown = pvalue(test)
    relation = shown if shown.startswith("<") else f"= {shown}"
    return f"{_TEST_NAMES.get(test.name, test.name)}, p {relation}"


def in_words(found: Finding) -> str:
    return found.verdict.replace("_", " ")
