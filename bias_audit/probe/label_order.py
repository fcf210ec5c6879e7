"""Tell a model whose labels were named in the wrong order from a model that is poor."""

import math
from typing import NamedTuple

import numpy as np

from bias_audit.core import stats
from bias_audit.core.errors import BiasAuditError, listed, option, warn
from bias_audit.data.arrays import Flags, Integers
from bias_audit.data.readers.label_names import blanks, shown
from bias_audit.data.schemes import LabelScheme
from bias_audit.models.protocol import NO_ANSWER, Predictions
from bias_audit.models.scales import on_scale

# These go by recall, so that always giving a challenge set's commonest label gains nothing.
_LEAST_SKILL = 0.45  # of the way from chance to a perfect mean recall, in the better order
_LEAST_GAIN = 0.5  # in the sum of the labels' recalls; swapping two learnt labels gains well over 1
_LEAST_GAIN_IF_ASSUMED = 0.15


class BetterOrder(NamedTuple):
    now: Integers  # for each output, its label on the scale
    best: Integers
    is_right: Flags
    would_be_right: Flags


def check_label_order(
    name: str,
    predictions: Predictions,
    gold: Integers,
    scale: LabelScheme,
    clusters: stats.Clusters,
) -> list[str]:
    """An order that was only assumed must be given. One that somebody named gets a warning."""
    assumed = _assumed_order(predictions)
    found = better_order(predictions, gold, scale, clusters, is_assumed=bool(assumed))
    if found is None:
        return []
    finding = (
        f"{name} gets {found.is_right.mean():.1%}, and would get {found.would_be_right.mean():.1%} "
        "with its labels in another order"
    )
    if assumed:
        raise BiasAuditError(
            f"{finding} than the one that was assumed ({shown(assumed)}). Look up how the model "
            f"numbers its labels, and fill in {option('model_label_names', blanks(assumed))}, also "
            f"if the assumed order is right. The corpus has {listed(scale.labels)}."
        )
    moves = (
        f"{label} as {scale.labels[new]}"
        for label, old, new in zip(predictions.label_names, found.now, found.best, strict=True)
        if old != new
    )
    message = (
        f"{finding} (reading {listed(moves)}). Check the order that the model uses "
        "(--model-label-names) and that of the corpus (--label-names)."
    )
    return [warn(message)]


def _assumed_order(predictions: Predictions) -> dict[str, str]:
    if predictions.provenance:
        return predictions.provenance.assumed_labels
    is_assumed = "label_names" in predictions.settings.get("assumed", ())
    return {str(n): label for n, label in enumerate(predictions.label_names) if is_assumed}


def better_order(
    predictions: Predictions,
    gold: Integers,
    scale: LabelScheme,
    clusters: stats.Clusters,
    *,
    is_assumed: bool,
) -> BetterOrder | None:
    """Against a named order, the model must also be good in the other one, and far better."""
    outputs, size = len(predictions.label_names), len(scale.labels)
    is_answered = predictions.label_ids != NO_ANSWER
    totals = np.bincount(gold, minlength=size)
    present = np.count_nonzero(totals)
    if present < 2 or not is_answered.any():
        return None
    counts = np.zeros((outputs, size))
    np.add.at(counts, (predictions.label_ids[is_answered], gold[is_answered]), 1)
    recalls = counts / np.maximum(totals, 1)
    now = on_scale(np.arange(outputs), predictions.label_names, scale)
    recall_now = recalls[np.arange(outputs), now].sum()
    least = far_better = max(recall_now + _LEAST_GAIN, 1 + _LEAST_SKILL * (present - 1))
    if is_assumed:
        # A recall varies most for the rarest label, by a standard error of up to this much.
        noise = math.sqrt((0.25 / totals[totals > 0]).sum())
        least = min(least, recall_now + max(_LEAST_GAIN_IF_ASSUMED, stats.Z_95 * noise))
    if recalls.max(axis=1).sum() < least:
        return None

    from scipy.optimize import linear_sum_assignment

    choices = np.concatenate([now, np.setdiff1d(np.arange(size), now)])
    best = choices[linear_sum_assignment(recalls[:, choices], maximize=True)[1]]
    is_right, would_be_right = (
        is_answered & (order[predictions.label_ids] == gold) for order in (now, best)
    )
    recall = recalls[np.arange(outputs), best].sum()
    both = stats.Paired(would_be_right, is_right, clusters)
    test = both.test_of_gain
    if is_assumed and recall >= far_better:  # few premises must not shield a mere assumption
        test = stats.mcnemar(*both.only, two_sided=False)
    other_orders = max(math.perm(len(choices), outputs) - 1, 1)
    is_clear = test.log10_pvalue + math.log10(other_orders) < math.log10(stats.ALPHA)
    if recall < least or not is_clear:
        return None
    return BetterOrder(now, best, is_right, would_be_right)
