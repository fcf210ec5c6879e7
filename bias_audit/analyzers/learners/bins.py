"""Cut numbers into bins. A bin ends at its edge, and the last one has no end."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bias_audit.data.arrays import Floats, Integers

_FEWEST_TO_CUT = 100


def decile_edges(values: Floats | Integers) -> Floats | Integers:
    """Equal values stay together, so there may be fewer than ten deciles."""
    return np.unique(np.quantile(values, np.arange(1, 10) / 10, method="lower"))


def bin_edges(values: Floats | Integers) -> NDArray[Any]:
    """Deciles, in which a value that fills a tenth of the corpus has a bin to itself.

    Otherwise a cue that is 5 for nearly all pairs, and 4 for a few, would have a single bin.
    """
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) <= 10:
        return distinct[:-1]
    below_common = distinct[:-1][counts[1:] >= len(values) / 10]
    edges = np.union1d(decile_edges(values), below_common)
    if counts.max() >= len(values) - counts.max() >= _FEWEST_TO_CUT:
        # One value fills half of the corpus, so the others get deciles of their own.
        edges = np.union1d(edges, decile_edges(values[values != distinct[counts.argmax()]]))
    return edges[edges < distinct[-1]]
