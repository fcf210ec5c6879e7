"""One model's predictions as a table that `load_predictions` reads back."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from bias_audit.data.corpus import Corpus
from bias_audit.data.readers.predictions.names import PREDICTED_LABEL
from bias_audit.models.protocol import Predictions

if TYPE_CHECKING:
    import pandas as pd


def saved_predictions(predictions: Predictions, corpus: Corpus) -> pd.DataFrame:
    """In the model's own labels. A pair with no answer has none."""
    names = np.array([*predictions.label_names, None], object)
    frame = corpus.to_frame().assign(**{PREDICTED_LABEL: names[predictions.label_ids]})
    frame["logits"] = None
    if predictions.scores is not None:
        # Two outputs may share a label; the larger is the one that decides.
        columns = {
            name: predictions.scores[:, names[:-1] == name].max(axis=1)
            for name in predictions.label_names
        }
        scores = np.column_stack(list(columns.values()))
        rows = np.ma.masked_invalid(scores).tolist()  # JSON has no NaN, and these become null
        frame["logits"] = [dict(zip(columns, row, strict=True)) for row in rows]
    return frame
