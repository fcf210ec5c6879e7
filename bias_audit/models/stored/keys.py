"""Match rows of predictions with pairs on a key, and count and name what does not match."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bias_audit.core.errors import BiasAuditError, listed
from bias_audit.data.arrays import Integers
from bias_audit.data.corpus import Corpus


class Mismatch(BiasAuditError):
    """One way of matching has failed. Another may yet work."""


@dataclass(frozen=True)
class Join:
    rows: Integers  # for each pair, its row among the predictions
    matched_by: str = ""
    columns: tuple[str, ...] = ()
    checked_columns: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()  # these become warnings if this join is the one that is used

    @property
    def means(self) -> str:
        return listed(self.columns) or self.matched_by

    def noting(self, note: str) -> Self:
        return replace(self, notes=(*self.notes, note))


def rows_by_key(
    theirs: Sequence[str],
    answers: Sequence[str],
    ours: Sequence[str],
    corpus: Corpus,
    subject: str,
    advice: str,
) -> Join:
    """`theirs` has a key for each answer, and `ours` one for each row of the corpus.

    A repeated key does no harm where both sides are in one order, or where its answers agree.
    """
    kept = np.flatnonzero(corpus.rows.kept)
    wanted = [ours[row] for row in kept.tolist()]
    if theirs == wanted:
        return Join(np.arange(len(wanted)))
    if theirs == ours:
        return Join(kept)

    row_of = {key: row for row, key in enumerate(theirs)}
    given, in_corpus = Counter(theirs), Counter(ours)
    pairs = zip(wanted, corpus.premise_ids.tolist(), corpus.hypothesis_ids.tolist(), strict=True)
    needed = Counter(key for key, *_ in dict.fromkeys(pairs))
    missing = [key for key in needed if given[key] < needed[key]]
    extra = [key for key in given if key not in in_corpus]
    conflicting = dict.fromkeys(
        key
        for key, answer in zip(theirs, answers, strict=True)
        if key in needed and answer != answers[row_of[key]]
    )
    if missing or conflicting:
        faults = {"missing": missing, "extra": extra, "repeated with other answers": conflicting}
        found = "; ".join(counted(keys, kind) for kind, keys in faults.items() if keys)
        if len(theirs) >= 1.5 * len(given):
            advice += " If it holds several models, each needs a name in a column, and every pair."
        raise Mismatch(f"{subject}, against {corpus.name}: {found}. {advice}")

    joined = Join(np.array([row_of[key] for key in wanted]))
    if extra:
        joined = joined.noting(f"{subject}: {counted(extra, 'not in the corpus and left out')}.")
    if repeated := [key for key in needed if given[key] > in_corpus[key]]:
        joined = joined.noting(f"{subject}: {counted(repeated, 'repeated with the same answer')}.")
    return joined


def counted(keys: Collection[object], kind: str) -> str:
    """As in `2 missing (ex3, ex7)`."""
    return f"{len(keys):,} {kind} ({listed((key if key != '' else 'blank' for key in keys), 5)})"
