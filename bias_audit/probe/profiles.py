"""Judge every check of every model, and find which of several models relies more on what."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from bias_audit.core import stats
from bias_audit.core.finding import corrected
from bias_audit.probe.ability import Ability
from bias_audit.probe.checks.check import Reliance
from bias_audit.probe.checks.registry import CHECKS
from bias_audit.probe.diagnosis import Diagnosis

_RUNS_FOR_A_SPREAD = 3


@dataclass(frozen=True, eq=False)
class Difference:
    """The first model's reliance less the second's, measured on the same pairs."""

    models: tuple[str, str]
    reliances: tuple[Reliance, Reliance]
    effect: stats.Effect
    corrected: stats.Test | None = None

    @property
    def test(self) -> stats.Test:
        return stats.bonferroni(self.effect.test, max(each.looks for each in self.reliances))

    @property
    def rank(self) -> tuple[bool, float]:
        """By the difference that is shown: the end of its interval that is nearer to 0."""
        size = self.effect.estimate
        return self.reliances[0].has_few_pairs, min(-size.low, size.high)

    @property
    def relies_more(self) -> str | None:
        """None too where the higher of the two is not shown to rely on it at all."""
        higher = int(self.effect.value < 0)
        is_clear = self.corrected and self.corrected.significant
        return self.models[higher] if is_clear and self.reliances[higher].is_present else None


@dataclass(frozen=True, eq=False)
class Profiles:
    """Each mapping goes by the name of the model."""

    diagnosis: Diagnosis
    peers: Sequence[str] = ()  # the models whose unanswered pairs are left out for all

    @cached_property
    def findings(self) -> dict[str, list[Reliance]]:
        """In the order in which they were made, with their parts. One correction covers them."""
        return {
            score.name: _judged(
                [
                    replace(each, source=source)
                    for source, check in CHECKS.items()
                    for each in check(self.diagnosis, score, self.peers).findings()
                ],
                self.diagnosis.abilities[score.name],
            )
            for score in self.diagnosis.probe.models
        }

    @cached_property
    def ranked(self) -> dict[str, list[Reliance]]:
        """A part is listed only if, in some model, it shows what its whole does not."""
        telling = set()
        for found in self.findings.values():
            present = {each.key: each for each in found if each.is_present}
            telling |= {k for k, e in present.items() if (e.source, e.part_of) not in present}
        return {
            model: sorted(
                (e for e in found if not e.part_of or e.key in telling), key=lambda e: e.rank
            )
            for model, found in self.findings.items()
        }

    @cached_property
    def by_habit(self) -> list[dict[str, Reliance]]:
        """Each habit, in the models that were checked for it. The best shown comes first."""
        found: dict[tuple[str, str], dict[str, Reliance]] = {}
        for model, reliances in self.ranked.items():
            for each in reliances:
                if each.is_checked:
                    found.setdefault(each.key, {})[model] = each
        return sorted(found.values(), key=_rank_over_models)

    @cached_property
    def differences(self) -> list[Difference]:
        """Of every two models or, if there is a reference, of each other model from it."""
        judged = [name for name, ability in self.diagnosis.abilities.items() if ability.is_judged]
        reference, found = self.diagnosis.reference, []
        for row in replace(self, peers=judged).by_habit if len(judged) > 1 else ():
            effects = {name: each.effect for name, each in row.items() if each.effect}
            with_reference = [(name, reference) for name in effects if name != reference]
            for first, second in combinations(effects, 2) if reference is None else with_reference:
                if second in effects:
                    effect = effects[first] - effects[second]
                    if abs(effect.value) <= 1:  # from no habit to the whole of it is 100 points
                        effect = replace(effect, limit=1.0)
                    found.append(Difference((first, second), (row[first], row[second]), effect))
        tests = stats.holm_tests([each.test for each in found])
        return [replace(each, corrected=test) for each, test in zip(found, tests, strict=True)]

    def is_beyond_reference(self, model: str, found: Reliance) -> bool | None:
        """None where it was not compared with a reference."""
        for each in self.differences if self.diagnosis.reference else ():
            if (each.models[0], each.reliances[0].key) == (model, found.key):
                return each.relies_more == model
        return None


def _rank_over_models(row: Mapping[str, Reliance]) -> tuple[float, ...]:
    verdicts, has_few_pairs, shown = zip(*(each.rank for each in row.values()), strict=True)
    return min(verdicts), min(has_few_pairs), sum(shown) / len(shown)


def _judged(findings: Sequence[Reliance], ability: Ability) -> list[Reliance]:
    if reason := ability.why_not_judged:
        return [
            replace(e, test=None, is_checked=False, reason=e.reason or reason) for e in findings
        ]
    findings = corrected(findings)
    has_present_part = {(each.source, each.part_of) for each in findings if each.is_present}
    return [
        replace(each, can_be_absent=False)
        if ability.doubt or each.key in has_present_part
        else each
        for each in findings
    ]


@dataclass(frozen=True, eq=False)
class Spread:
    """One figure over several models."""

    values: Mapping[str, float]

    @property
    def mean(self) -> float:
        return float(np.mean(list(self.values.values())))

    @property
    def standard_deviation(self) -> float:
        return float(np.std(list(self.values.values()), ddof=1))

    @property
    def lowest(self) -> float:
        return min(self.values.values())

    @property
    def highest(self) -> float:
        return max(self.values.values())


def spread_of(values: Mapping[str, float]) -> Spread | None:
    return Spread(values) if len(values) >= _RUNS_FOR_A_SPREAD else None
