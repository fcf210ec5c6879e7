"""What the integers in a label column mean, if anything says so."""

import re
from collections.abc import Collection
from typing import NamedTuple

from bias_audit.data.columns import Columns, column_key
from bias_audit.data.readers.label_names import LabelNames, is_integer
from bias_audit.data.readers.raw import RawTable
from bias_audit.data.schemes import spelling

_PARAPHRASE_VALUES = {"0": "not_paraphrase", "1": "paraphrase"}
_PLACEHOLDER = re.compile(r"(label)?_?\d+", re.IGNORECASE)


class IntegerLabels(NamedTuple):
    meanings: dict[str, str]
    warnings: list[str]


def name_integers(
    values: Collection[str], table: RawTable, columns: Columns, names: LabelNames
) -> IntegerLabels:
    """From the user, else from the file's metadata, else from the column's name if that fits."""
    integers = {spelling(value) for value in values if is_integer(value)}
    if not integers:
        return IntegerLabels({}, [])
    if names.integers:
        names.claim_integers_for(table.name)
    own_names = table.integer_names(columns.label) or []
    if all(map(_PLACEHOLDER.fullmatch, own_names)):  # PAWS calls its 0 and 1 just "0" and "1"
        own_names = []
    meanings, warnings = names.name_integers(own_names, table.name)
    if meanings:
        return IntegerLabels(meanings, warnings)
    if asks_if_paraphrase(columns) and integers <= set(_PARAPHRASE_VALUES):
        meanings = {n: names.label_of(label) or label for n, label in _PARAPHRASE_VALUES.items()}
    return IntegerLabels(meanings, [])


def asks_if_paraphrase(columns: Columns) -> bool:
    """Whether the column's name says what its 0 and 1, or false and true, mean."""
    is_mrpc = column_key(columns.label) == "quality" and columns.premise.startswith("#1")
    return is_mrpc or column_key(columns.label) in ("isduplicate", "isparaphrase")


def minus_one_is_a_label(others: Collection[int]) -> bool | None:
    """Whether it is one beside these integers, or marks a row with none. None if either.

    Corpora are labelled -1 and 1, or on a scale from -2 to 2. But -1, 0 and 1 may be three labels
    or two.
    """
    if min(others) < 0 or set(others) == {1}:
        return True
    return False if max(others) > 1 else None
