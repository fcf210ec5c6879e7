"""The pairs with all the columns that their files have."""

from __future__ import annotations

from typing import TYPE_CHECKING

from bias_audit.corpus.pairs import Corpus

if TYPE_CHECKING:
    import pandas as pd


def original_columns(corpus: Corpus) -> pd.DataFrame:
    """A row for each pair, which reads back as the same corpus once it is saved."""
    import pandas as pd

    sources = corpus.rows.sources
    records = [record for source in sources for _, record in source.table.data_records()]
    frame = pd.DataFrame([records[row] for row in corpus.pair_rows.among_all_rows()], dtype=object)
    premise, hypothesis, label = first = sources[0].columns
    files_differ = any(
        (source.columns, source.integer_names) != (first, sources[0].integer_names)
        for source in sources
    )
    if files_differ:
        others = {name for source in sources for name in source.columns} - set(first)
        frame = frame.drop(columns=list(others), errors="ignore")
        frame[premise], frame[hypothesis] = corpus.premises, corpus.hypotheses
    # Names kept in a file's metadata would be lost on saving.
    if files_differ or any(source.table.integer_names(label) for source in sources):
        frame[label] = corpus.labels
    return frame
