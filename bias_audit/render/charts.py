"""What a figure shows, apart from how it is drawn. Shares are fractions."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from bias_audit.core.errors import UsageError, option
from bias_audit.core.stats import Estimate

Series = Mapping[str, Sequence[Estimate | None]]


@dataclass(frozen=True)
class Intervals:
    """A point and its interval for each series in each group."""

    title: str
    axis: str
    groups: Sequence[str]
    series: Series
    reference: float | None = None


@dataclass(frozen=True)
class Curves:
    title: str
    x_axis: str
    y_axis: str
    x: Sequence[float]
    series: Series


@dataclass(frozen=True)
class Scatter:
    """Points against a logarithmic x axis, with a threshold line for each series."""

    title: str
    x_axis: str
    y_axis: str
    series: Mapping[str, tuple[Any, Any]]
    thresholds: Mapping[str, tuple[Any, Any]]
    threshold_name: str
    named_points: Sequence[tuple[str, float, float]] = ()


@dataclass(frozen=True)
class Heatmap:
    title: str
    row_axis: str
    column_axis: str
    rows: Sequence[str]
    columns: Sequence[str]
    shares: Sequence[Sequence[float | None]]


Chart = Intervals | Curves | Scatter | Heatmap


def chosen(charts: Sequence[Chart], figure: int | str | None) -> Chart:
    """By its number from 1, or by its title or some words of it, in any case."""
    numbered = dict(enumerate(charts, 1))
    if figure is None:
        matches = numbered
    elif str(figure).isdecimal():
        matches = {number: chart for number, chart in numbered.items() if number == int(figure)}
    else:
        words = str(figure).casefold()
        pattern = re.compile(rf"(?<!\w){re.escape(words)}")
        matches = {n: c for n, c in numbered.items() if pattern.search(c.title.casefold())}
        exact = {n: chart for n, chart in matches.items() if words == chart.title.casefold()}
        matches = exact or matches
    if len(matches) == 1:
        return next(iter(matches.values()))
    choices = "; ".join(f"{n}, {chart.title}" for n, chart in (matches or numbered).items())
    if figure is None:
        raise UsageError(
            f"There are several figures. Choose one with {option('figure')}: {choices}."
        )
    fault = "fits several figures" if matches else "fits no figure"
    raise UsageError(f"{option('figure', figure)} {fault}. Choose from: {choices}.")
