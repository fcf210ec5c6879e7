"""Arrow's tables as lines of CSV or JSON: the bytes that `cells` gives, a column at a time.

Arrow's own writer of CSV would quote every string, and spell numbers otherwise.
"""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bias_audit.data.arrays import Flags
from bias_audit.data.readers.tables import NeedsACloserLook
from bias_audit.data.writers.cells import FORMULA, as_json

# The first bytes of a formula's signs, and of any white space that may come before them.
_MAY_START_A_FORMULA = np.isin(range(256), [*range(33), *b"-+=@\xc2\xe1\xe2\xe3"])
_ESCAPED_IN_JSON = bytes(range(32)).decode() + '"\\'
_WRITTEN_IN_FULL = 1e-4, 1e9  # between these, neither Python nor Arrow uses an exponent
_PLAIN_TYPES = {
    **dict.fromkeys([pa.string(), pa.large_string(), pa.null()], pa.string()),
    **dict.fromkeys([pa.float32(), pa.float64()], pa.float64()),
    pa.bool_(): pa.bool_(),
}


def plain(table: pa.Table) -> pa.Table:
    """In one piece, with the types that its values would get from Python, and NaN as missing."""
    table.validate(full=True)
    columns = [column.cast(_plain_type(column.type)).combine_chunks() for column in table.columns]
    columns = [pc.if_else(pc.is_nan(c), None, c) if c.type == pa.float64() else c for c in columns]
    return pa.table(columns, table.column_names)


def delimited_lines(separator: str, table: pa.Table) -> tuple[pa.Buffer, int]:
    """The lines, and how many cells got an apostrophe because they start like a formula."""
    columns, formulas = [], 0
    for column in _arrays(table):
        if pa.types.is_string(column.type):
            texts = column.fill_null("")
            if (is_formula := _are_formulas(texts)).any():
                texts = pc.if_else(is_formula, _joined("'", texts), texts)
                formulas += int(is_formula.sum())
            columns.append(_quoted(texts, separator))
        elif pa.types.is_list(column.type):
            texts = pc.if_else(column.is_valid(), _as_json(column), "")
            columns.append(_quoted(texts, separator))
        elif pa.types.is_boolean(column.type):
            columns.append(pc.if_else(column, "True", "False").fill_null(""))
        else:
            columns.append(_numbers(column, str).fill_null(""))
    columns[-1] = _joined(columns[-1], "\r\n")
    return _buffer(pc.binary_join_element_wise(*columns, separator)), formulas


def json_lines(table: pa.Table) -> pa.Buffer:
    pieces: list[Any] = []
    for name, column in zip(table.column_names, _arrays(table), strict=True):
        pieces += [f"{', ' if pieces else '{'}{as_json(name)}: ", _as_json(column)]
    return _buffer(_joined(*pieces, "}\n"))


def _arrays(table: pa.Table) -> list[pa.Array]:
    return [column.chunk(0) for column in plain(table).columns]


def _plain_type(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return pa.list_(_plain_type(kind.value_type))
    if pa.types.is_dictionary(kind):
        return _plain_type(kind.value_type)
    if pa.types.is_integer(kind):
        return pa.int64()
    if kind not in _PLAIN_TYPES:
        raise NeedsACloserLook
    return _PLAIN_TYPES[kind]


def _joined(*pieces: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*pieces, "")


def _as_json(column: pa.Array) -> pa.Array:
    if pa.types.is_list(column.type):
        items = pa.ListArray.from_arrays(column.offsets, _as_json(column.values))
        texts = _joined("[", pc.binary_join(items, ", "), "]")
        return pc.if_else(column.is_valid(), texts, "null")
    if not pa.types.is_string(column.type):
        return _numbers(column, as_json).fill_null("null")
    if (is_special := _have_any(column, _ESCAPED_IN_JSON)).any():
        escaped = [as_json(text)[1:-1] for text in column.filter(is_special).to_pylist()]
        column = pc.replace_with_mask(column, pa.array(is_special), pa.array(escaped))
    return _joined('"', column, '"').fill_null("null")


def _numbers(column: pa.Array, spell: Any) -> pa.Array:
    """As Python writes them. It is left to `spell` those that are very small or very large."""
    texts = column.cast(pa.string())
    if not pa.types.is_floating(column.type):
        return texts
    values = column.fill_null(0).to_numpy()
    least, most = _WRITTEN_IN_FULL
    is_usual = (abs(values) >= least) & (abs(values) < most) | (values == 0)
    texts = pc.if_else(values == np.trunc(values), _joined(texts, ".0"), texts)
    others = pa.array(map(spell, values[~is_usual].tolist()), pa.string())
    return pc.replace_with_mask(texts, pa.array(~is_usual), others) if len(others) else texts


def _are_formulas(texts: pa.Array) -> Flags:
    data, offsets = _bytes(texts)
    found = np.diff(offsets) > 0
    found[found] = _MAY_START_A_FORMULA[data[offsets[:-1][found]]]
    if found.any():
        found[found] = [bool(FORMULA.match(text)) for text in texts.filter(found).to_pylist()]
    return found


def _quoted(texts: pa.Array, separator: str) -> pa.Array:
    is_special = _have_any(texts, f'"{separator}\r\n')
    if not is_special.any():
        return texts
    quoted = _joined('"', pc.replace_substring(texts.filter(is_special), '"', '""'), '"')
    return pc.replace_with_mask(texts, pa.array(is_special), quoted)


def _have_any(texts: pa.Array, marks: str) -> Flags:
    """NumPy finds a byte many times faster than Arrow does."""
    data, offsets = _bytes(texts)
    least = data.min(initial=255)
    found = np.zeros(len(data), bool)
    for mark in marks.encode():
        if mark >= least:
            found |= data == mark
    return np.diff(np.searchsorted(np.flatnonzero(found), offsets)) > 0


def _bytes(texts: pa.Array) -> tuple[NDArray[np.uint8], NDArray[np.int32]]:
    """The texts end to end, with no copy, and where each starts and the last ends."""
    _, offsets, data = texts.buffers()
    offsets = np.frombuffer(offsets, np.int32, len(texts) + 1, 4 * texts.offset)
    return np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]], offsets - offsets[0]


def _buffer(texts: pa.Array) -> pa.Buffer:
    return pa.py_buffer(_bytes(texts)[0])
