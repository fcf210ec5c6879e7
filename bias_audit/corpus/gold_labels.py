"""Give each value in a file's label column its meaning."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from bias_audit.corpus.arrays import Flags, Integers, compacted, distinct
from bias_audit.corpus.columns import column_key
from bias_audit.corpus.labels import (
    LABELS,
    THREE_WAY,
    UNLABELLED,
    LabelNames,
    is_integer,
    spelling,
    usual_label,
)
from bias_audit.corpus.raw import RawTable
from bias_audit.errors import BiasAuditError, listed, shortened, warn

HEADER_AGAIN = "repeated_header"


@dataclass(frozen=True)
class GoldLabels:
    """Each row's meaning is a label, `UNLABELLED` or `HEADER_AGAIN`."""

    meanings: list[str]
    meaning_ids: Integers
    integer_names: dict[str, str]
    warnings: list[str]


def interpret(
    written: pa.ChunkedArray, is_whole: Flags, table: RawTable, column: str, names: LabelNames
) -> GoldLabels:
    """A row that lacks a sentence is skipped whatever its label, which may be a total."""
    values, value_ids = distinct(written)
    used = {i: values[i].as_py() for i in compacted(value_ids[is_whole])[0].tolist()}
    integers, warnings = _name_integers(list(used.values()), table, column, names)
    meanings = [UNLABELLED] * len(values)
    for value_id, value in used.items():
        meaning = integers.get(spelling(value)) or names.label_of(value)
        if meaning is None and column_key(value) == column_key(column):
            meaning = HEADER_AGAIN
        if meaning not in (*LABELS, UNLABELLED, HEADER_AGAIN):
            row = int(np.argmax(is_whole & (value_ids == value_id)))
            raise _unknown_label(table.where(row), meaning or value)
        meanings[value_id] = str(meaning)
    warnings += _check_names_are_used(list(used.values()), table, column, names)
    return GoldLabels(meanings, value_ids, integers, warnings)


def _name_integers(
    values: Sequence[str], table: RawTable, column: str, names: LabelNames
) -> tuple[dict[str, str], list[str]]:
    """From the user, else from the file's metadata, else in Hugging Face's order if that fits."""
    integers = sorted({spelling(value) for value in values if is_integer(value)}, key=int)
    if not integers:
        return {}, []
    own = {
        str(number): names.label_of(name) or name
        for number, name in enumerate(table.integer_names(column) or ())
    }
    if names.integers:
        names.claim_integers_for(table.name)
        if any(own.get(n) in LABELS and own[n] != label for n, label in names.integers.items()):
            message = (
                f"{table.name} names its own integers ({_shown(own)}), "
                f"and --label-names overrides them ({_shown(names.integers)})."
            )
            return own | names.integers, [warn(message)]
        return own | names.integers, []
    if own:
        return own, []
    if column_key(column) == "label" and integers == ["0", "1", "2"]:
        meanings = {str(n): names.label_of(label) or label for n, label in enumerate(THREE_WAY)}
        message = (
            f"{table.name} does not name its integer labels. They were read in Hugging Face's "
            f"order ({_shown(meanings)}); if that is wrong, add --label-names."
        )
        return meanings, [warn(message)]
    raise BiasAuditError(
        f"{table.name}: column {column} holds the integers {listed(integers, 8)}, and nothing says "
        "what they mean. Name them in order from 0, as in --label-names "
        f"{'not_entailment,entailment' if len(integers) < 3 else ','.join(THREE_WAY)}, "
        "or one by one, as in --label-names 1=entailment,2=neutral,3=contradiction."
    )


def _check_names_are_used(
    values: Sequence[str], table: RawTable, column: str, names: LabelNames
) -> list[str]:
    """A mistyped name would otherwise do nothing, without a word."""
    present = set(map(spelling, [*values, *(table.integer_names(column) or ())]))
    unused = [text for text in names.spellings if text not in present and not usual_label(text)]
    message = f"--label-names has {listed(map(repr, unused))}, but {table.name} has no such label."
    return [warn(message)] if unused else []


def _unknown_label(where: str, value: str) -> BiasAuditError:
    value = shortened(value)
    return BiasAuditError(
        f"{where}: unknown label {value!r}. Labels are {listed(LABELS)}. Say what it means, as in "
        f"--label-names '{value}=entailment', or skip such rows with '{value}=-'."
    )


def _shown(meanings: dict[str, str]) -> str:
    return listed(f"{number}={label}" for number, label in meanings.items())
