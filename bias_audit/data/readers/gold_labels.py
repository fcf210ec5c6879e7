"""Give each value in a file's label column its meaning, and the corpus its label scheme."""

import re
import shlex
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from bias_audit.core.errors import BiasAuditError, listed, option, shortened, warn
from bias_audit.data import schemes
from bias_audit.data.arrays import Flags, Integers, distinct
from bias_audit.data.columns import SENTENCE_COLUMNS, Columns, column_key
from bias_audit.data.readers.label_names import (
    KNOWN_LABELS,
    UNLABELLED,
    LabelNames,
    blanks,
    is_integer,
    usual_label,
)
from bias_audit.data.readers.options import ReadOptions
from bias_audit.data.readers.tables import RawTable
from bias_audit.data.schemes import OTHER_TASK, PARAPHRASE, SIDES, LabelScheme, scheme_of, spelling
from bias_audit.data.unlabelled import NO_COLUMN

HEADER_AGAIN = "(the header again)"

_PARAPHRASE_VALUES = {"0": "not_paraphrase", "1": "paraphrase"}
_IS_PARAPHRASE = {"false": "not_paraphrase", "true": "paraphrase"}
_PLACEHOLDER = re.compile(r"(label)?_?\d+", re.IGNORECASE)
_FINAL_STOP = re.compile(r"(?<=\w)\.$")
_ONE_OR_TWO_WORDS = re.compile(r"[^\W\d]{3,15}( [^\W\d]{3,15})?")
_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+(e[-+]?\d+)?")


@dataclass(frozen=True)
class GoldLabels:
    """Each row's meaning is a label, `UNLABELLED` or `HEADER_AGAIN`."""

    meanings: list[str]
    meaning_ids: Integers
    scheme: LabelScheme
    integer_names: dict[str, str]
    warnings: list[str]

    @property
    def has_labels(self) -> bool:
        return not set(self.meanings) <= {UNLABELLED, HEADER_AGAIN}


def interpret(
    texts: pa.ChunkedArray, is_whole: Flags, table: RawTable, columns: Columns, options: ReadOptions
) -> GoldLabels:
    """The meaning of each row's label.

    Only the rows that are whole count. One that lacks a sentence is skipped whatever stands in its
    label column, which may be a spreadsheet's total.
    """
    names = options.label_names
    distinct_values, value_ids = distinct(texts)
    values = distinct_values.to_pylist()
    counts = np.bincount(value_ids[is_whole], minlength=len(values)).tolist()
    used = Counter({value: count for value, count in zip(values, counts, strict=True) if count})
    headers = {
        v for v in used if column_key(v) == column_key(columns.label) and not names.label_of(v)
    }
    labelled = [value for value, _ in used.most_common() if value not in headers]

    integers, warnings = _name_integers(labelled, table, columns, names)
    stand_ins = integers | (_IS_PARAPHRASE if _asks_if_paraphrase(columns) else {})
    meanings = _meanings(labelled, stand_ins, names)
    unknown = {v: integers.get(spelling(v), v) for v in labelled if v not in meanings}
    schemes.require_few_labels(len(set(map(spelling, unknown))), table.name)
    has_no_names = set(meanings.values()) <= {UNLABELLED}
    bare = {value: spelling(value) for value, word in unknown.items() if is_integer(word)}
    # A stray `n/a` is the fault, and not the integers. Beside 0.5 they are more likely scores.
    is_unnamed = has_no_names and bool(bare) and not _has_fractions(unknown.values())
    if is_unnamed:
        meanings |= bare
        unknown = {value: word for value, word in unknown.items() if value not in bare}
    if unknown:
        is_unknown = np.array([value in unknown for value in values])[value_ids] & is_whole
        rows: Counter[str] = Counter()
        for value, word in unknown.items():
            rows[word] += used[value]
        where = table.where(int(is_unknown.argmax()))
        if is_unnamed:
            raise _beside_integers(where, rows, bare.values(), options)
        raise _unknown_labels(where, rows, meanings.values(), options)
    if is_unnamed or names.integers:
        meanings |= _minus_one(labelled, is_unnamed, table.name, options)
    labels = set(meanings.values()) - {UNLABELLED}
    schemes.require_few_labels(len(labels), table.name)
    if labels <= set(KNOWN_LABELS):
        schemes.require_one_task(labels, table.name, options.naming)
    warnings += _check_names_are_used(labelled, table, columns.label, names)
    scheme = replace(scheme_of(labels), is_unnamed=is_unnamed)
    if is_unnamed:
        warnings.append(warn(_how_to_name(scheme.labels, table.name, options)))
    meanings |= dict.fromkeys(headers, HEADER_AGAIN)
    return GoldLabels(
        [meanings.get(value, UNLABELLED) for value in values],
        value_ids,
        _named_after(columns, scheme),
        integers,
        warnings,
    )


def without_labels(table: RawTable, columns: Columns, rows: int, aim: str) -> GoldLabels:
    """For a file with no label at all, whose rows are all kept."""
    message = f"{table.name} has no labels in its column {columns.label}, so it was read without."
    if columns.label == NO_COLUMN:
        message = (
            f"{table.name} has no column of gold labels, so it was read without labels. If one of "
            f"{listed(table.columns, 10)} holds them, name it with --label-column "
            f"{shlex.quote(aim + 'NAME')}."
        )
    scheme = _named_after(columns, LabelScheme(OTHER_TASK, (UNLABELLED,)))
    return GoldLabels([UNLABELLED], np.zeros(rows, np.int8), scheme, {}, [warn(message)])


def _name_integers(
    values: Collection[str], table: RawTable, columns: Columns, names: LabelNames
) -> tuple[dict[str, str], list[str]]:
    """From the user, else the file's metadata, else the column's name. With any warning."""
    integers = {spelling(value) for value in values if is_integer(value)}
    if not integers:
        return {}, []
    if names.integers:
        names.claim_integers_for(table.name)
    own_names = table.integer_names(columns.label) or []
    if all(map(_PLACEHOLDER.fullmatch, own_names)):  # PAWS calls its 0 and 1 just "0" and "1"
        own_names = []
    meanings, warnings = names.name_integers(own_names, table.name)
    if not meanings and _asks_if_paraphrase(columns) and integers <= set(_PARAPHRASE_VALUES):
        meanings = {n: names.label_of(label) or label for n, label in _PARAPHRASE_VALUES.items()}
    return meanings, warnings


def _asks_if_paraphrase(columns: Columns) -> bool:
    """Whether the column's name says what its 0 and 1, or false and true, mean."""
    is_mrpc = column_key(columns.label) == "quality" and columns.premise.startswith("#1")
    return is_mrpc or column_key(columns.label) in ("isduplicate", "isparaphrase")


def _meanings(
    values: Sequence[str], stand_ins: Mapping[str, str], names: LabelNames
) -> dict[str, str]:
    """The label of each value that has one. The commonest value comes first, and sets the spelling.

    A value is either given a meaning (by the user, or as an integer), or spells a known label, or
    is a label of the corpus's own. Own labels stand beside known ones only if the user says so.
    """
    final_labels = {*KNOWN_LABELS, UNLABELLED, *names.own_labels}
    given, words = {}, {}
    for value in values:
        key = spelling(value)
        if key in names.meanings:
            given[value] = names.integers.get(key, names.meanings[key])
        elif is_integer(value) and stand_ins.get(key) in final_labels:
            given[value] = stand_ins[key]
        else:
            words[value] = stand_ins.get(key, _FINAL_STOP.sub("", value))

    known = names.labels_among(words.values(), given.values())
    recognised = {value: known[word] for value, word in words.items() if word in known}
    # A number that nobody has named may be a score, or a label of a known task.
    own = {v: w for v, w in words.items() if w not in known and not _NUMBER.fullmatch(spelling(w))}
    settled = given | recognised
    confirmed = {spelling(label) for label in names.own_labels}
    is_alone = not confirmed and len(set(map(spelling, own.values()))) == 1
    if is_alone or not set(settled.values()).isdisjoint(KNOWN_LABELS):
        own = {value: word for value, word in own.items() if spelling(word) in confirmed}

    meanings = settled | own
    if set(meanings.values()) <= {*KNOWN_LABELS, UNLABELLED}:
        return meanings
    # In a task of its own, `support` beside `attack` is not fact verification's `supports`.
    as_written = {
        v: words[v]
        for v, label in recognised.items()
        if label == usual_label(words[v]) != UNLABELLED
    }
    return _spelt_alike(meanings | as_written)


def _has_fractions(words: Collection[str]) -> bool:
    return any(_NUMBER.fullmatch(spelling(word)) and not is_integer(word) for word in words)


def _spelt_alike(meanings: Mapping[str, str]) -> dict[str, str]:
    """Labels that differ only in spelling all take the first one's."""
    first = {spelling(label): label for label in reversed([*meanings.values()])}
    return {value: first[spelling(label)] for value, label in meanings.items()}


def _named_after(columns: Columns, scheme: LabelScheme) -> LabelScheme:
    """Outside inference, the columns tell what the two sentences are called."""
    if scheme.is_inference:
        return scheme
    keys = tuple(map(column_key, columns))
    if scheme.task == OTHER_TASK and keys[:2] == SIDES and all(map(is_integer, scheme.labels)):
        return replace(scheme, sentences=SIDES)
    if keys[:2] == ("question1", "question2") or keys[2] == "isduplicate":
        return replace(scheme, sentences=("question 1", "question 2"))
    usual = {column_key(name) for names in SENTENCE_COLUMNS for name in names}
    usual -= {"evidence", "claim"}
    first, second = (re.sub(r"[\s_]+", " ", name.lower()).strip() for name in columns[:2])
    are_words = all(map(_ONE_OR_TWO_WORDS.fullmatch, (first, second)))
    if scheme != PARAPHRASE and are_words and first != second and not usual.issuperset(keys[:2]):
        return replace(scheme, sentences=(first, second))
    return scheme


def _check_names_are_used(
    values: Sequence[str], table: RawTable, column: str, names: LabelNames
) -> list[str]:
    """A mistyped name would otherwise do nothing, without a word."""
    present = set(map(spelling, [*values, *(table.integer_names(column) or ()), *names.own_labels]))
    unused = [text for text in names.spellings if text not in present and not usual_label(text)]
    message = f"--label-names has {listed(map(repr, unused))}, but {table.name} has no such label."
    return [warn(message)] if unused else []


def _minus_one(
    values: Sequence[str], is_unnamed: bool, file: str, options: ReadOptions
) -> dict[str, str]:
    """Those of the values that are -1, as a label, unless they mark rows that have none."""
    names = options.label_names
    minus_ones = [value for value in values if spelling(value) == "-1"]
    others = {spelling(value) for value in values if is_integer(value)}
    if not (minus_ones and others) or "-1" in names.meanings:
        return {}
    # Corpora are labelled -1 and 1, or from -2 to 2. But -1, 0 and 1 may be three labels or two.
    is_label = min(map(int, others)) < 0 or others == {"1"}
    if is_unnamed and is_label:
        return dict.fromkeys(minus_ones, "-1")
    # Two names for 0 and 1 leave -1 out on purpose, but a third was probably meant for it.
    if not is_label and (max(map(int, others)) > 1 or set(names.integers) == others):
        return {}
    numbers = sorted({"-1", *others}, key=int)
    keeping = options.aim + ",".join(f"{n}={n if is_unnamed else '?'}" for n in numbers)
    raise BiasAuditError(
        f"{file} has the labels {listed(numbers)}, so -1 may be a label or may mark the rows that "
        f"have none. To skip those rows, add {option('label_names', options.naming('-1=-'))}. "
        f"To keep them, give {option('label_names', keeping)}"
        f"{'' if is_unnamed else ' instead, with a label for each ?'}."
    )


def _how_to_name(labels: Sequence[str], file: str, options: ReadOptions) -> str:
    names = shlex.quote(options.naming(blanks(labels)))
    return (
        f"Nothing says what the integer labels of {file} mean, so they are called "
        f"{listed(labels)}. To name them, fill in --label-names {names}."
    )


def _unknown_labels(
    where: str, counts: Mapping[str, int], others: Collection[str], options: ReadOptions
) -> BiasAuditError:
    """All at once, and with no guess at their meaning, which a user would paste."""
    known = [label for label in KNOWN_LABELS if label in others]
    beside = f", beside the known {listed(known)}" if known else ""
    return BiasAuditError(
        f"{where}: {_found(counts)}{beside}. Fill in "
        f"{option('label_names', options.naming(blanks(counts)))} with a label for each, or "
        f"{UNLABELLED} to skip its rows. To keep one as a label of your own task, repeat it: "
        "NAME=NAME."
    )


def _beside_integers(
    where: str, counts: Mapping[str, int], integers: Collection[str], options: ReadOptions
) -> BiasAuditError:
    numbers = sorted(set(integers), key=int)
    skipping = options.naming(blanks(counts, UNLABELLED))
    naming = options.naming(blanks([*numbers, *counts]))
    return BiasAuditError(
        f"{where}: {_found(counts)}, beside the integers {listed(numbers)}. To skip such rows, add "
        f"{option('label_names', skipping)}. To keep them, fill in "
        f"{option('label_names', naming)} with a label for each."
    )


def _found(counts: Mapping[str, int]) -> str:
    found = listed(f"{shortened(value, 30)!r} ({count:,})" for value, count in counts.items())
    return f"unknown label{'s' if len(counts) > 1 else ''} {found}"
