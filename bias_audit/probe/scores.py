"""One model over all groups, and models against each other."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from bias_audit.core import stats
from bias_audit.data.arrays import Flags, Integers
from bias_audit.models.protocol import NO_ANSWER, Predictions
from bias_audit.probe.asymmetry import GroupScore
from bias_audit.probe.following import CueCheck, ShortcutCheck


class Slice(NamedTuple):
    name: str
    pairs: Integers
    accuracy: stats.Estimate


@dataclass(frozen=True)
class ModelScore:
    name: str
    predictions: Predictions
    counterparts: dict[str, str]  # for a model of another task, the corpus's label for each own one
    predicted: Integers  # indices into the probe's scale, after which comes no answer
    is_right: Flags
    accuracy: stats.Estimate
    groups: Sequence[GroupScore]
    checks: Sequence[CueCheck]
    shortcuts: Sequence[ShortcutCheck]

    @property
    def is_unanswered(self) -> Flags:
        return self.predictions.label_ids == NO_ANSWER

    @cached_property
    def confusion(self) -> Integers:
        return np.sum([score.confusion for score in self.groups], axis=0)

    @cached_property
    def unanswered_replies(self) -> list[tuple[str, int]]:
        """Each reply that gave no answer, with its count, the commonest first."""
        replies, pairs = self.predictions.replies, np.flatnonzero(self.is_unanswered)
        return Counter(replies[pair] if replies else "" for pair in pairs.tolist()).most_common()

    @cached_property
    def with_corrected(self) -> list[tuple[GroupScore, stats.Test | None]]:
        """Each group, with its test of asymmetry corrected over the groups."""
        corrected = stats.holm_tests([score.asymmetry[1] for score in self.groups])
        return list(zip(self.groups, corrected, strict=True))

    @property
    def slices(self) -> list[Slice]:
        """Each group, and all pairs if that is more."""
        groups = [Slice(each.group.name, each.group.pairs, each.accuracy) for each in self.groups]
        if len(groups) > 1:
            groups.append(Slice("all", np.arange(len(self.predicted)), self.accuracy))
        return groups


@dataclass(frozen=True)
class Comparison:
    first: ModelScore
    second: ModelScore
    group: str
    only: tuple[int, int]  # the pairs that only the first, and only the second, gets right
    difference: stats.Estimate
    test: stats.Test
    corrected: stats.Test | None = None


def compare(
    models: Sequence[ModelScore], clusters: stats.Clusters, reference: str | None
) -> list[Comparison]:
    """Every two models or, if there is a reference, each other model with it."""
    couples = list(combinations(models, 2))
    if reference is not None:
        couples = [(a, b) for a in models for b in models if b.name == reference and a is not b]
    found = []
    for first, second in couples:
        for name, pairs, _ in first.slices:
            both = stats.Paired(first.is_right[pairs], second.is_right[pairs], clusters.take(pairs))
            found.append(Comparison(first, second, name, both.only, both.difference, both.test))
    corrected = stats.holm_tests([each.test for each in found])
    return [replace(each, corrected=test) for each, test in zip(found, corrected, strict=True)]
