"""A user's own cue, in the same table as the built-in ones."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bias_audit.analyzers.cues import CueFindings
from bias_audit.analyzers.ranking import Top, subsets
from bias_audit.corpus.arrays import Flags
from bias_audit.corpus.pairs import Corpus
from bias_audit.corpus.parts import rows_by
from bias_audit.corpus.reading import CorpusLike, read_corpus
from bias_audit.errors import BiasAuditError, require_at_least
from bias_audit.results import Result

CueLike = Callable[[str, str], Any] | Iterable[Any]


def cue_table(
    corpus: CorpusLike,
    cue: CueLike,
    *,
    name: str = "cue",
    top: Top = None,
    by: str | None = None,
    examples: int = 3,
) -> Result:
    """Cross labels with your own cue: `cue(premise, hypothesis)`, or a boolean for each pair."""
    require_at_least("--examples", examples, 0)
    whole = read_corpus(corpus)
    flags = flags_of(cue, whole, name)

    def analyze(part: Corpus, part_flags: Flags) -> CustomCue:
        return CustomCue(
            corpus=part,
            cue=part_flags,
            name=f"has_{name}"
            if name in ("file", "row", "premise", "hypothesis", "label")
            else name,
            having=f"the cue '{name}'",
            subsets=subsets(part, top),
            examples=examples,
            options={"cue": name},
        )

    rows = rows_by(whole, by) if by is not None else {}
    parts = {
        part: analyze(whole.select(rows[part]), flags[whole.pairs_in(rows[part])]) for part in rows
    }
    return Result(analyze(whole, flags), parts, by)


def flags_of(cue: CueLike, corpus: Corpus, name: str) -> Flags:
    if callable(cue):
        answers = map(cue, corpus.premises, corpus.hypotheses)
        cue = [None if answer != answer else bool(answer) for answer in answers]  # NaN is no answer
    values = np.asarray(cue if hasattr(cue, "__len__") else list(cue))
    if values.ndim != 1 or not set(values.tolist()) <= {True, False}:
        raise BiasAuditError(f"The cue '{name}' must give True or False for each pair.")
    if len(values) == len(corpus.rows):
        return values[corpus.rows.kept].astype(bool)
    if len(values) != len(corpus):
        raise BiasAuditError(
            f"The cue '{name}' has {len(values):,} values, but {corpus.name} has "
            f"{len(corpus):,} pairs in {len(corpus.rows):,} rows. Give one for each pair or row."
        )
    return values.astype(bool)


@dataclass(frozen=True, eq=False, kw_only=True)
class CustomCue(CueFindings):
    analysis = "cue_table"
    title = "Your cue"
