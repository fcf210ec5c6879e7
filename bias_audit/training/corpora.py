"""Count a model's right answers on a corpus whose labels may be another scheme's."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bias_audit.core.errors import BiasAuditError, listed, option, shortened, warn
from bias_audit.core.stats import Clusters, Effect
from bias_audit.data.arrays import Flags, Floats, Integers, distinct
from bias_audit.data.corpus import Corpus
from bias_audit.data.schemes import OTHER_TASK, scheme_of


@dataclass(frozen=True, eq=False)
class Scorer:
    corpus: Corpus
    clusters: Clusters
    agrees: Flags  # a row for each of the corpus's labels, and a column for each output
    warnings: Sequence[str]

    def score(self, outputs: Integers) -> tuple[int, float]:
        """How many are right, and the design effect of that count."""
        is_right = self.agrees[self.corpus.label_ids, outputs]
        return int(is_right.sum()), Effect.mean(is_right, self.clusters).design_effect


def scorer_for(corpus: Corpus, clusters: Clusters, outputs: Sequence[str]) -> Scorer:
    """If the model or the corpus is two-way, then both are taken as two-way."""
    model, scale = scheme_of(outputs), corpus.scheme
    if model.is_two_way and scale.is_inference:
        scale = scale.two_way()
    gold, predicted = corpus.scheme.counterparts(scale), model.counterparts(scale)
    agrees = np.array(
        [[gold[label] == predicted.get(each) for each in outputs] for label in corpus.label_names]
    )
    unmatched = [
        label for label, row in zip(corpus.label_names, agrees, strict=True) if not row.any()
    ]
    # Among a task's own labels, one that the model lacks may be another spelling of one it has.
    is_own_task = OTHER_TASK in (model.task, scale.task)
    if unmatched and (is_own_task or not agrees.any()):
        raise BiasAuditError(
            f"{corpus.name} cannot be scored: it has the label {listed(unmatched)}, and the model "
            f"gives only {listed(outputs)}. Map its labels to the model's with "
            f"{option('label_names')}, or leave it out."
        )
    notes = []
    if unmatched:
        notes.append(
            f"The model gives only {listed(outputs)}, so it gets every pair of {corpus.name} "
            f"wrong whose label is {listed(unmatched)}."
        )
    if model.task != scale.task:
        matches = listed(f"{each}={predicted[each]}" for each in outputs if each in predicted)
        notes.append(f"On {corpus.name}, the model's labels are matched as {matches}.")
    return Scorer(corpus, clusters, agrees, list(map(warn, notes)))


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
