"""Split a corpus by the values of one of its columns."""

import unicodedata

import numpy as np

from bias_audit.corpus.arrays import Integers, distinct
from bias_audit.corpus.columns import column_key
from bias_audit.corpus.pairs import Corpus
from bias_audit.errors import BiasAuditError

MAX_PARTS = 200


def rows_by(corpus: Corpus, column: str) -> dict[str, Integers]:
    """The rows of each part, in order of first appearance. Slips of typing do not part them."""
    values, value_ids = distinct(*(source.column(column) for source in corpus.rows.sources))
    value_ids = value_ids[corpus.rows.among_all_rows()]
    uses = np.bincount(value_ids[corpus.rows.kept], minlength=len(values))
    spellings = values.to_pylist()
    keys = spellings if column_key(column) == "file" else list(map(_key, spellings))
    variants: dict[str, list[int]] = {}
    for value_id, key in enumerate(keys):
        variants.setdefault(key, []).append(value_id)
    parts = [ids for ids in variants.values() if uses[ids].any()]
    if len(parts) > MAX_PARTS:
        raise BiasAuditError(
            f"Column {column} has {len(parts):,} different values, and --by takes at most "
            f"{MAX_PARTS}. Choose a column such as a genre or a source."
        )

    def commonest_spelling(ids: list[int]) -> str:
        return max((uses[i], spellings[i]) for i in ids)[1] or "(empty)"

    return {commonest_spelling(ids): np.flatnonzero(np.isin(value_ids, ids)) for ids in parts}


def pairs_by(corpus: Corpus, column: str) -> dict[str, Integers]:
    """The same parts, as places among the pairs."""
    return {name: corpus.pairs_in(rows) for name, rows in rows_by(corpus, column).items()}


def _key(value: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", value).casefold().split()).removesuffix(".")
