"""Leakage as JSON, as rows of a data table, and as marks on each pair."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from bias_audit.data.matching import Matching
from bias_audit.leaks.leakage import Kind, Leakage, ModelOnLeak
from bias_audit.render.numbers import flat, in_points, plain

if TYPE_CHECKING:
    import pandas as pd


def counts_of(matching: Matching) -> dict[str, int | None]:
    counts: dict[str, int | None] = {"leaked": int(matching.is_leaked.sum())}
    counts |= {kind: int(flags.sum()) for kind, flags in matching.flags.items()}
    if matching.labels is None:
        counts["same_pair_other_label"] = None
    return counts


def eval_json(leakage: Leakage, models: Sequence[ModelOnLeak]) -> dict[str, Any]:
    return {
        "name": leakage.name,
        "pairs": len(leakage.corpus),
        "labelled_pairs": int(leakage.is_labelled.sum()),
        **counts_of(leakage.matching),
        "remembering": _remembering_json(leakage),
        "kinds": [_kind_json(kind) for kind in leakage.kinds.values()],
        "models": [_model_json(leakage, model) for model in models],
        "other_evals": [{"name": name, **counts_of(each)} for name, each in leakage.others.items()],
    }


def eval_records(leakage: Leakage, models: Sequence[ModelOnLeak]) -> list[dict[str, Any]]:
    """A row against the training corpus, once for each model, then one against each other split."""
    against = [(leakage.matching.training.name, leakage.matching), *leakage.others.items()]
    records: list[dict[str, Any]] = [
        {"eval": leakage.name, "against": name, "pairs": len(leakage.corpus), **counts_of(each)}
        for name, each in against
    ]
    first, *others = records
    if remembering := leakage.kinds["leaked"].remembering:
        first |= flat("remembering_accuracy", remembering.whole_accuracy)
        first |= in_points("remembering_gain_points", remembering.gain)
    of_models = [
        first
        | {"model": model.name}
        | flat("accuracy_leaked", model.accuracies["leaked"])
        | flat("accuracy_rest", model.accuracies["rest"])
        | in_points("difference_points", model.difference)
        for model in models
    ]
    return [*(of_models or [first]), *others]


def marked_pairs(leakage: Leakage) -> pd.DataFrame:
    matching, frame = leakage.matching, leakage.corpus.to_frame()
    marks: dict[str, Any] = {"leaked": matching.is_leaked, **matching.flags}
    if matching.labels is None:
        marks["same_pair_other_label"] = None
    if not leakage.is_labelled.all():
        marks["label"] = np.where(
            leakage.is_labelled, frame["label"].to_numpy(object), np.array(None)
        )
    for name, values in matching.training.files_and_rows().items():
        of_closest = values[leakage.closest].astype(object)
        of_closest[leakage.closest < 0] = None
        marks[f"training_{name}"] = of_closest
    if leakage.others:
        marks["in_other_eval"] = np.any([each.is_leaked for each in leakage.others.values()], 0)
    frame.insert(0, "eval", leakage.name)
    return frame.assign(**marks)


def _remembering_json(leakage: Leakage) -> dict[str, Any] | None:
    remembering = leakage.kinds["leaked"].remembering
    if remembering is None or leakage.majority is None:
        return None
    return {
        "accuracy": plain(remembering.whole_accuracy),
        "majority_label": leakage.majority[0],
        "majority_accuracy": plain(leakage.majority[1]),
        **in_points("gain_points", remembering.gain),
    }


def _kind_json(kind: Kind) -> dict[str, Any]:
    remembering = kind.remembering
    return {
        "name": kind.name,
        "pairs": int(kind.pairs.sum()),
        "verdict": kind.verdict,
        "by_chance": kind.is_by_chance,
        "short_share": kind.short_share,
        "accuracy": plain(remembering.accuracy if remembering else None),
        "chance": remembering and remembering.chance,
        **in_points("gain_points", remembering.gain if remembering else None),
    }


def _model_json(leakage: Leakage, model: ModelOnLeak) -> dict[str, Any]:
    subsets = {
        name: {"pairs": int(leakage.subsets[name].sum()), "accuracy": plain(accuracy)}
        for name, accuracy in model.accuracies.items()
    }
    return {"name": model.name, **subsets, **in_points("difference_points", model.difference)}
