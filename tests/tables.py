"""Random tables of pairs, with awkward values in their other columns."""

from datetime import date
from decimal import Decimal

import pyarrow as pa
from helpers import LABELS
from hypothesis import strategies as st

texts = st.text(" ,;|\t\"'\n\r\\=-{}[]0aé\u2028\U0001f600", max_size=6)
numbers = st.floats() | st.integers() | st.sampled_from([2**53 + 1, 2**63 + 1, 10**25])
values = st.recursive(
    st.none() | st.booleans() | numbers | texts | st.just("\ud83d"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=3,
)
ARROW_VALUES = {
    pa.int32(): st.integers(-9, 9),
    pa.uint64(): st.just(2**64 - 1),
    pa.float32(): st.floats(width=32),
    pa.timestamp("ns", "UTC"): st.integers(0, 2**60),
    pa.time64("ns"): st.integers(0, 10**12),
    pa.date32(): st.just(date(2020, 2, 29)),
    pa.decimal128(30, 2): st.just(Decimal("12345678901234567890.10")),
    pa.large_string(): texts,
    pa.binary(): st.binary(max_size=2),
    pa.dictionary(pa.int8(), pa.string()): st.sampled_from("xy"),
    pa.map_(pa.string(), pa.int8()): st.just([("k", 1)]),
    pa.list_(pa.float64()): st.lists(st.floats(), max_size=2),
    pa.struct({"a": pa.int16()}): st.just({"a": None}),
}


def pairs(size):
    return [
        {"premise": f"p{i}", "hypothesis": f"h{i}", "label": LABELS[i % 3]} for i in range(size)
    ]


@st.composite
def json_rows(draw):
    extras = st.dictionaries(st.sampled_from(["x", "y"]), values)
    return [row | draw(extras) for row in pairs(draw(st.integers(3, 6)))]


@st.composite
def arrow_tables(draw):
    size = draw(st.integers(3, 6))
    table = pa.Table.from_pylist(pairs(size), metadata={"made by": "a test"})
    for number, kind in enumerate(draw(st.lists(st.sampled_from(list(ARROW_VALUES)), max_size=5))):
        cells = st.lists(st.none() | ARROW_VALUES[kind], min_size=size, max_size=size)
        table = table.append_column(f"c{number}", pa.array(draw(cells), kind))
    return table
