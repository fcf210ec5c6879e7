"""One model over all groups, and models against each other."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from bias_audit import stats
from bias_audit.corpus.arrays import Flags, Integers
from bias_audit.output.numbers import flat_test, plain
from bias_audit.probe.asymmetry import GroupScore
from bias_audit.probe.following import CueCheck
from bias_audit.probe.predictions import Predictions


@dataclass(frozen=True)
class ModelScore:
    name: str
    short_name: str
    predictions: Predictions
    predicted: Integers  # on the probe's scale
    is_right: Flags
    groups: Sequence[GroupScore]
    checks: Sequence[CueCheck]

    @cached_property
    def with_corrected(self) -> list[tuple[GroupScore, stats.Test | None]]:
        """Each group, with its test of asymmetry corrected over the groups."""
        corrected = stats.holm_tests([score.asymmetry[1] for score in self.groups])
        return list(zip(self.groups, corrected, strict=True))

    @property
    def slices(self) -> list[tuple[str, Integers]]:
        """The pairs of each group, and all pairs if that is more."""
        groups = [(score.group.name, score.group.pairs) for score in self.groups]
        return groups + [("all", np.arange(len(self.predicted)))] * (len(groups) > 1)


@dataclass(frozen=True)
class Comparison:
    first: ModelScore
    second: ModelScore
    group: str
    only: tuple[int, int]  # the pairs that only the first, and only the second, gets right
    difference: stats.Estimate
    test: stats.Test
    corrected: stats.Test | None = None

    def to_dict(self) -> dict[str, Any]:
        return {
            "first": self.first.name,
            "second": self.second.name,
            "group": self.group,
            "only_first_right": self.only[0],
            "only_second_right": self.only[1],
            "difference": plain(self.difference),
            **flat_test(self.test),
            "log10_pvalue_holm": self.corrected and self.corrected.log10_pvalue,
        }


def compare(models: Sequence[ModelScore]) -> list[Comparison]:
    found = []
    for first, second in combinations(models, 2):
        for name, pairs in first.slices:
            a, b = first.is_right[pairs], second.is_right[pairs]
            only = int((a & ~b).sum()), int((b & ~a).sum())
            difference = stats.paired_difference(*only, len(pairs))
            found.append(Comparison(first, second, name, only, difference, stats.mcnemar(*only)))
    corrected = stats.holm_tests([each.test for each in found])
    return [replace(each, corrected=test) for each, test in zip(found, corrected, strict=True)]
