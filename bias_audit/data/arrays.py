"""Arrays of ids: number them, count them, and pass them between NumPy and Arrow with no copy.

Arrow's own converters import pandas, which would add a sixth to the time of a large audit.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Integers = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]


def to_numpy(array: pa.Array | pa.ChunkedArray) -> Integers:
    """The values of a signed integer array that has no nulls."""
    dtype = np.dtype(f"i{array.type.byte_width}")
    if len(array) == 0:
        return np.empty(0, dtype)
    if isinstance(array, pa.ChunkedArray):
        return np.concatenate([to_numpy(chunk) for chunk in array.chunks])
    return np.frombuffer(array.buffers()[1], dtype, len(array), array.offset * dtype.itemsize)


def to_arrow(values: Integers) -> pa.Array:
    buffer = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, buffer])


def distinct(*arrays: pa.Array | pa.ChunkedArray) -> tuple[pa.Array, Integers]:
    """The distinct values in order of first appearance, and each value's index among them."""
    chunks = [chunk for array in arrays for chunk in getattr(array, "chunks", [array])]
    encoded = pa.chunked_array(chunks, arrays[0].type).dictionary_encode("encode")
    if len(encoded) == 0:
        return pa.nulls(0, arrays[0].type), np.empty(0, np.int32)
    indices = np.concatenate([to_numpy(chunk.indices) for chunk in encoded.chunks])
    return encoded.chunk(0).dictionary, indices


def combined_ids(*columns: Integers) -> Integers:
    """Number the distinct rows of several columns of ids, in order of first appearance."""
    ids = columns[0]
    for column in columns[1:]:
        keys = ids.astype(np.int64) * (int(column.max(initial=0)) + 1) + column
        _, ids = distinct(to_arrow(keys))
    return ids


def first_of_each(ids: Integers) -> Integers:
    """Where each id first appears, for ids that are numbered in that order."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(ids), prepend=-1))


def compacted(ids: Integers) -> tuple[Integers, Integers]:
    """The ids in use, and each one's index among them: `np.unique` with no sorting."""
    is_used = np.bincount(ids) > 0
    return np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[ids]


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
