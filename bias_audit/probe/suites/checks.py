"""Does a model make the errors that a suite's rule of thumb predicts?"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bias_audit.core import stats
from bias_audit.data.arrays import Flags, Integers
from bias_audit.data.corpus import Corpus
from bias_audit.data.schemes import LabelScheme
from bias_audit.models.scales import on_scale
from bias_audit.probe.groups import accuracies, clusters_of
from bias_audit.probe.suites.generated import items_of
from bias_audit.probe.suites.suite import Heuristic, Suite

# A heuristic takes the credit for another's errors only by a p that survives 50 corrections.
_CLEAR = stats.ALPHA / 50


@dataclass(frozen=True, eq=False)
class HeuristicCheck:
    heuristic: Heuristic
    helps: Integers  # indices of pairs
    misleads: Integers
    accuracies: Sequence[stats.Estimate]  # on those two
    errors: Sequence[stats.Estimate]  # on those two, how often its answer is misplaced
    gap: stats.Effect  # the second of those less the first
    explained_by: str | None  # a wider heuristic that accounts for the gap: it cannot be present


def check_heuristics(
    suite: Suite, corpus: Corpus, predicted: Integers, scale: LabelScheme
) -> list[HeuristicCheck]:
    """Without those that a small sample has only one side of.

    `predicted` are indices into the scale's labels, after which comes no answer.
    """
    gold, items = on_scale(corpus.label_ids, corpus.label_names, scale), items_of(corpus)
    checks: list[HeuristicCheck] = []
    for heuristic in suite.heuristics:
        sides = helps, misleads = [
            np.flatnonzero(list(map(applies, items)))
            for applies in (heuristic.helps, heuristic.misleads)
        ]
        if not (len(helps) and len(misleads)):
            continue
        answer = on_scale(np.array(0), [heuristic.answer], scale)
        is_error = ((predicted == answer) != (gold == answer)) & (predicted < len(scale.labels))
        wider = (
            check.heuristic.name
            for check in checks
            if check.heuristic.name in heuristic.special_case_of
            and _is_clear(check.gap)
            and not _is_clear(_excess(corpus, is_error, misleads, check.misleads))
        )
        shares = accuracies(corpus, predicted == gold, sides), accuracies(corpus, is_error, sides)
        gap = _excess(corpus, is_error, misleads, helps)
        checks.append(HeuristicCheck(heuristic, helps, misleads, *shares, gap, next(wider, None)))
    return checks


def _excess(corpus: Corpus, is_error: Flags, pairs: Integers, others: Integers) -> stats.Effect:
    both = np.concatenate([pairs, others])
    is_first, clusters = np.isin(both, pairs), clusters_of(corpus).take(both)
    return stats.Effect.contrast(is_error[both], is_first, np.zeros_like(both), clusters)


def _is_clear(effect: stats.Effect) -> bool:
    return effect.value > 0 and effect.test.log10_pvalue < math.log10(_CLEAR)
