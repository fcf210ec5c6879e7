"""What a figure shows, apart from how it is drawn. Shares are fractions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from bias_audit.stats import Estimate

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
    named_points: Sequence[tuple[str, float, float]] = field(default_factory=list)


@dataclass(frozen=True)
class Heatmap:
    title: str
    row_axis: str
    column_axis: str
    rows: Sequence[str]
    columns: Sequence[str]
    shares: Sequence[Sequence[float | None]]


Chart = Intervals | Curves | Scatter | Heatmap
