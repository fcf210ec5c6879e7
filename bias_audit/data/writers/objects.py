"""A corpus's rows in Python, as the kind of object that they were read from."""

from typing import Any

import pyarrow as pa

from bias_audit.data.corpus import Corpus
from bias_audit.data.originals import (
    Added,
    are_alike,
    original_cells,
    original_frame,
    record_indices,
    with_free_names,
)


def rows_as_given(corpus: Corpus, added: Added | None = None) -> Any:
    """A DataFrame, a `Dataset` or an Arrow table comes back as one, and the rest as a DataFrame."""
    import pandas as pd

    added = added or {}
    if (frame := original_frame(corpus)) is not None:
        return frame.assign(**with_free_names(added, frame.columns))
    tables: list[Any] = [source.table for source in corpus.rows.sources]
    are_arrow = all(table.original is not None and hasattr(table, "schema") for table in tables)
    if are_arrow and are_alike(corpus) and all(t.schema == tables[0].schema for t in tables):
        given, places = tables[0].original, record_indices(corpus)
        added = with_free_names(added, tables[0].schema.names)
        if hasattr(given, "select") and hasattr(given, "features") and len(tables) == 1:
            dataset = given.select(places, keep_in_memory=True)
            return _with_columns(dataset, added) if added else dataset
        table = pa.concat_tables(each.load(None) for each in tables).take(places)
        for name, values in added.items():
            table = table.append_column(name, pa.array(values))
        if isinstance(given, pa.Table):
            return table
        from datasets import Dataset

        return Dataset(table)
    names, _, rows = original_cells(corpus, added)
    return pd.DataFrame(rows, corpus.pair_rows.frame_index(), names, object).infer_objects()


def _with_columns(dataset: Any, added: Added) -> Any:
    dataset = dataset.flatten_indices(keep_in_memory=True)  # or adding would write to its cache
    for name, values in added.items():
        dataset = dataset.add_column(name, values)
    return dataset
