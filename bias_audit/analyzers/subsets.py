"""What the high-overlap subsets of a corpus are called, in tables and in data."""

from collections.abc import Sequence
from typing import Any

from bias_audit.analyzers import cue_tables
from bias_audit.analyzers.cues import CueTable
from bias_audit.analyzers.ranking import Subset
from bias_audit.render.numbers import count, percent

_NEARLY_ALL = 0.9


def name(subset: Subset, ranked_by: str = "") -> str:
    """For a cell or an axis."""
    return "All pairs" if subset.top is None else f"Top {subset.top:,}{ranked_by}"


def phrase(subset: Subset) -> str:
    """For a caption or a sentence."""
    if subset.top is None:
        return "all pairs"
    pairs = f"the {count(subset.top, 'pair')} with the highest word overlap"
    if is_nearly_all(subset):
        return f"{pairs} ({percent(subset.top / len(subset.members))} of the corpus)"
    return pairs


def is_nearly_all(subset: Subset) -> bool:
    """Such as the top 10,000 of 10,042 pairs, which only repeat the figures of the whole."""
    return subset.top is not None and subset.top > _NEARLY_ALL * len(subset.members)


def key(subset: Subset) -> str:
    """For a data table."""
    return "all" if subset.top is None else f"top {subset.top}"


def as_json(subset: Subset) -> dict[str, Any]:
    fields = ("top", "rate_at_cut", "tied_at_cut", "tied_inside")
    return {field: getattr(subset, field) for field in fields}


def tables_json(tables: Sequence[tuple[Subset, CueTable]]) -> list[dict[str, Any]]:
    return [as_json(subset) | cue_tables.as_json(table) for subset, table in tables]
