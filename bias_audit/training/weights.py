"""Each pair's weight, from a column of its file."""

import numpy as np

from bias_audit.core.errors import BiasAuditError, shortened
from bias_audit.data.arrays import Floats, distinct
from bias_audit.data.corpus import Corpus


def weights_in(corpus: Corpus, column: str) -> Floats:
    cells, ids = distinct(*(source.column(column) for source in corpus.rows.sources))
    texts, ids = cells.to_pylist(), ids[corpus.pair_rows.among_all_rows()]
    weights = np.array(list(map(_number, texts)))[ids]
    if len(bad := np.flatnonzero(~np.isfinite(weights) | (weights < 0))):
        file, row = (values[bad[0]] for values in corpus.files_and_rows().values())
        raise BiasAuditError(
            f"{file}, row {row}: the column {column} has '{shortened(texts[ids[bad[0]]])}'. "
            "Give every pair a weight, as a number that is 0 or more."
        )
    return weights


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return float("nan")
