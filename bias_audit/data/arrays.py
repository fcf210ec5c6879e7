"""Arrays with an entry for each pair or sentence: number them, count them, and cut them up."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Integers = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]

_FEWEST_TO_CUT = 100


def distinct(*arrays: pa.Array | pa.ChunkedArray) -> tuple[pa.Array, Integers]:
    """The distinct values in order of first appearance, and each value's index among them."""
    chunks = [chunk for array in arrays for chunk in getattr(array, "chunks", [array])]
    encoded = pa.chunked_array(chunks, arrays[0].type).dictionary_encode("encode")
    if len(encoded) == 0:
        return pa.nulls(0, arrays[0].type), np.empty(0, np.int32)
    indices = np.concatenate([chunk.indices.to_numpy() for chunk in encoded.chunks])
    return encoded.chunk(0).dictionary, indices


def combined_ids(*columns: Integers) -> Integers:
    """Number the distinct rows of several columns of ids, in order of first appearance."""
    ids = columns[0]
    for column in columns[1:]:
        keys = ids.astype(np.int64) * (int(column.max(initial=0)) + 1) + column
        _, ids = distinct(pa.array(keys))
    return ids


def first_of_each(ids: Integers) -> Integers:
    """Where each id first appears, for ids that are numbered in that order."""
    highest, is_new = np.maximum.accumulate(ids), np.ones(len(ids), bool)
    np.greater(highest[1:], highest[:-1], out=is_new[1:])
    return np.flatnonzero(is_new)


def compacted(ids: Integers) -> tuple[Integers, Integers]:
    """The ids in use, and each one's index among them: `np.unique` with no sorting."""
    is_used = np.zeros(int(ids.max(initial=0)) + 1, bool)
    is_used[ids] = True
    used, numbers = np.flatnonzero(is_used), np.empty(len(is_used), np.int64)
    numbers[used] = np.arange(len(used))
    return used, numbers.take(ids)


def offsets_of(lengths: Integers) -> Integers:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def blocks_of(sizes: Integers, budget: int) -> Iterator[slice]:
    """Cut a run of items into slices whose sizes add up to about `budget`."""
    starts = offsets_of(sizes)[:-1]
    edges = [0, *(np.flatnonzero(np.diff(starts // budget)) + 1).tolist(), len(sizes)]
    return map(slice, edges, edges[1:])


def count_cells(
    rows: Integers, columns: Integers, shape: tuple[int, int], weights: Any = None
) -> NDArray[Any]:
    """A table of how often each row number occurs with each column number."""
    cells = np.ravel_multi_index((rows, columns), shape)
    return np.bincount(cells, weights, shape[0] * shape[1]).reshape(shape)


def components(first: Integers, second: Integers, size: int) -> Integers:
    """A number for each of `size` nodes, shared by those that a chain of these links joins."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(first), bool), (first, second)), (size, size))
    return connected_components(links, directed=False)[1]


def decile_edges(values: Floats | Integers) -> Floats | Integers:
    """Equal values stay together, so there may be fewer than ten deciles."""
    return np.unique(np.quantile(values, np.arange(1, 10) / 10, method="lower"))


def bin_edges(values: Floats | Integers) -> NDArray[Any]:
    """Deciles, in which a value that fills a tenth of the corpus has a bin to itself.

    Otherwise a cue that is 5 for nearly all pairs, and 4 for a few, would have a single bin.
    A bin ends at its edge, and the last one has no end.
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
