"""Split a corpus by the values of one of its columns."""

import shlex
import unicodedata

import numpy as np

from bias_audit.core.errors import BiasAuditError, listed, option, warn
from bias_audit.data.arrays import Integers, distinct
from bias_audit.data.columns import column_key
from bias_audit.data.corpus import Corpus, per_corpus
from bias_audit.data.sources import FILE_COLUMNS

MAX_PARTS = 200


@per_corpus
def parts_by(corpus: Corpus, column: str | None) -> dict[str, Corpus]:
    """A part for each value of the column; with no column, none."""
    warnings_about_parts(corpus, column)
    rows = {} if column is None else _rows_by(corpus, column)
    return {name: corpus.select(own_rows) for name, own_rows in rows.items()}


@per_corpus
def warnings_about_parts(corpus: Corpus, column: str | None) -> tuple[str, ...]:
    """What a result that is split by this column must say. It is issued once for a corpus."""
    if column is None or column_key(column) not in FILE_COLUMNS:
        return ()
    sources = corpus.rows.sources
    hiding = [source.name for source in sources if source.has_column(column)]
    free = [name for name in FILE_COLUMNS.values() if not any(s.has_column(name) for s in sources)]
    if 0 < len(hiding) < len(sources):
        instead = f" For the names of the files, use {option('by', free[0])}." if free else ""
        raise BiasAuditError(
            f"Only {listed(hiding)} has a column called {column!r}, so the parts would mix its "
            f"values with the names of the other files.{instead}"
        )
    if not hiding or not free:
        return ()
    message = (
        f"--by uses the column called {column!r} in {listed(hiding)}, and not the names of the "
        f"files that were read. For those, use --by {shlex.quote(free[0])}."
    )
    return (warn(message),)


def pairs_of(part: Corpus, whole: Corpus) -> Integers:
    """The indices of a part's pairs in the corpus that it was taken from."""
    if part is whole:
        return np.arange(len(whole))
    assert part.origin, "the part was taken from the whole"
    return pairs_of(part.origin.corpus, whole)[part.origin.pairs]


def _rows_by(corpus: Corpus, column: str) -> dict[str, Integers]:
    """The rows of each part, in order of first appearance. Slips of typing make no new part."""
    values, value_ids = distinct(*(source.column(column) for source in corpus.rows.sources))
    value_ids = value_ids[corpus.rows.among_all_rows()]
    uses = np.bincount(value_ids[corpus.rows.kept], minlength=len(values))
    spellings = values.to_pylist()
    keys = spellings if column_key(column) in FILE_COLUMNS else list(map(_key, spellings))
    variants: dict[str, list[int]] = {}
    for value_id, key in enumerate(keys):
        variants.setdefault(key, []).append(value_id)
    parts = [ids for ids in variants.values() if uses[ids].any()]
    if len(parts) > MAX_PARTS:
        raise BiasAuditError(
            f"Column {column} has {len(parts):,} different values, and {option('by')} takes "
            f"at most {MAX_PARTS}. Choose a column such as a genre or a source."
        )

    def commonest_spelling(ids: list[int]) -> str:
        return max((uses[i], spellings[i]) for i in ids)[1] or "(empty)"

    return {commonest_spelling(ids): np.flatnonzero(np.isin(value_ids, ids)) for ids in parts}


def _key(value: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", value).casefold().split()).removesuffix(".")
