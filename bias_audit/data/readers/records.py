"""The fields of one row, as Python values: find them by name or path, and give them as text."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, count
from typing import Any

import numpy as np

from bias_audit.data.columns import column_key
from bias_audit.data.sources import Record

LISTS = (list, tuple, np.ndarray)
_MISSING = ("NAType", "NaTType", "CellError")  # pandas' types, and a workbook's #N/A


def cell_text(value: object) -> str:
    if isinstance(value, str):
        return value.strip()
    if is_blank(value):
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def is_blank(value: object) -> bool:
    if isinstance(value, str):
        return not value.strip()
    is_nan = isinstance(value, float | np.floating) and value != value
    return value is None or is_nan or type(value).__name__ in _MISSING


def value_at(record: Any, column: str) -> Any:
    """A field by its name in any letter case, or by its path (`example.premise`).

    In a list, a number picks one item (`texts.0`), and a name picks that field of every item.
    """
    if isinstance(record, Mapping) and column in record:
        return record[column]
    outer, dot, inner = column.partition(".")
    if isinstance(record, Mapping):
        by_key = {column_key(name): value for name, value in record.items()}
        if column_key(column) in by_key or not dot:
            return by_key.get(column_key(column))
        return value_at(by_key.get(column_key(outer)), inner)
    if not isinstance(record, LISTS):
        return None
    if outer.isdecimal():
        item = record[int(outer)] if int(outer) < len(record) else None
        return value_at(item, inner) if dot else item
    return [value for item in record if (value := value_at(item, column)) is not None] or None


def unused_name(taken: Iterable[str], *wanted: str) -> str:
    """The first of these names that no column has, or else the last with a number."""
    keys = set(map(column_key, taken))
    numbered = (f"{wanted[-1]} ({number})" for number in count(2))
    return next(name for name in chain(wanted, numbered) if column_key(name) not in keys)


def field_names(records: Iterable[Record]) -> list[str]:
    """The names in some records, with nested fields as paths."""
    names: dict[str, None] = {}
    for paths in dict.fromkeys(tuple(_paths(record)) for record in records):
        known = set(map(column_key, names))
        names |= {path: None for path in paths if column_key(path) not in known}
    return list(names)


def _paths(record: Record, prefix: str = "") -> Iterator[str]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _paths(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}"
