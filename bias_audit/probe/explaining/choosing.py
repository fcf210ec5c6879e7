"""Which pairs to explain, and their sentences as they were written."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from bias_audit.core.errors import BiasAuditError, option
from bias_audit.data.arrays import Integers
from bias_audit.data.corpus import Corpus
from bias_audit.data.readers.tables import value_at
from bias_audit.data.schemes import SIDES
from bias_audit.data.sources import SKIP_REASONS
from bias_audit.data.unlabelled import has_labels
from bias_audit.models.protocol import Model
from bias_audit.probe.explaining.scoring import score_quietly

SAMPLE = 100


@dataclass(frozen=True)
class Choice:
    """Either the numbers of some rows, or a sample."""

    rows: Sequence[int] = ()
    wrong: bool = False
    sample: int = SAMPLE
    seed: int = 0


@dataclass(frozen=True)
class Chosen:
    pairs: Integers  # in the corpus's order
    is_all: bool  # no other pair of the corpus is of the kind that was asked for


def choose(corpus: Corpus, choice: Choice, model: Model, announce: Callable[[int], None]) -> Chosen:
    """`announce` hears how many pairs the model may have to answer before they are found."""
    if choice.rows:
        return Chosen(_in_rows(corpus, choice.rows), True)
    order: Integers = np.random.default_rng(choice.seed).permutation(len(corpus))
    if choice.wrong:
        if not has_labels(corpus):
            raise BiasAuditError(
                f"{corpus.name} has no gold labels, so {option('wrong', True)} cannot tell which "
                "predictions are wrong. Leave it out."
            )
        announce(len(corpus))
        order = _first_wrong(corpus, order, choice.sample + 1, model)
    return Chosen(np.sort(order[: choice.sample]), len(order) <= choice.sample)


def as_written(corpus: Corpus) -> list[list[str]]:
    """Each pair's sentences, with any white space around them that reading trimmed."""
    texts = list(map(list, zip(corpus.premises, corpus.hypotheses, strict=True)))
    rows, is_padded = corpus.pair_rows, corpus.padding.any(axis=(1, 2))
    for source_id, source in enumerate(rows.sources):
        pairs = np.flatnonzero(is_padded & (rows.source_ids == source_id))
        wanted = dict(zip(rows.indices[pairs].tolist(), pairs.tolist(), strict=True))
        records = islice(source.table.data_records(), max(wanted, default=-1) + 1)
        for index, (_, record) in enumerate(records):
            if index in wanted:
                for side, column in enumerate(source.columns[: len(SIDES)]):
                    written, trimmed = value_at(record, column), texts[wanted[index]][side]
                    if isinstance(written, str) and trimmed in written:
                        texts[wanted[index]][side] = written
    return texts


def _in_rows(corpus: Corpus, rows: Sequence[int]) -> Integers:
    """Where the corpus has several files, a number stands for that row of each."""
    numbers, of_pairs = corpus.rows.numbers(), corpus.pair_rows.numbers()
    for row in rows:
        if row not in of_pairs:
            statuses = corpus.rows.statuses[numbers == row]
            why = f"Its rows go from 1 to {numbers.max():,}, not counting a header."
            if len(statuses):
                why = f"That row was skipped: {SKIP_REASONS[statuses[0]].replace('_', ' ')}."
            raise BiasAuditError(f"{corpus.name} has no pair in row {row:,}. {why} Choose another.")
    return np.flatnonzero(np.isin(of_pairs, rows))


def _first_wrong(corpus: Corpus, order: Integers, enough: int, model: Model) -> Integers:
    """The model answers ever larger blocks of the pairs, until enough of them are wrong."""
    found = order[:0]
    start, size = 0, 2 * enough
    while start < len(order) and len(found) < enough:
        block = order[start : start + size]
        is_wrong = score_quietly(model, corpus.take(block)).is_wrong
        found = np.append(found, block[is_wrong])
        start, size = start + size, 2 * size
    return found
