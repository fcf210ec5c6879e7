"""What a model relies on: every check as one figure in points, where more is worse."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from bias_audit import stats
from bias_audit.corpus.arrays import Flags
from bias_audit.corpus.schemes import ENTAILMENT
from bias_audit.probe.asymmetry import ENOUGH_TWINS, SMALL_EFFECT
from bias_audit.probe.clustering import clusters_of
from bias_audit.probe.edits.checks import EditCheck, Outcome
from bias_audit.probe.evaluation import Probe
from bias_audit.probe.following import ENOUGH_PAIRS, ShortcutCheck
from bias_audit.probe.scores import ModelScore
from bias_audit.probe.suites.checks import HeuristicCheck

EDIT, SUITE, TWINS, ERRORS = "edit", "suite", "twins", "errors"
SHOWN, NO_SIGN, UNDECIDED = "shown", "no sign", "undecided"
ALIKE_BY_CHANCE = 0.5  # of twins, for a model that guesses between their two labels


class Edited(NamedTuple):
    check: EditCheck
    outcome: Outcome


class AnsweredAlike(NamedTuple):
    twins: int
    share: float


@dataclass(frozen=True, eq=False)
class Reliance:
    source: str  # ERRORS is an association; the others are experiments
    name: str
    evidence: Edited | HeuristicCheck | AnsweredAlike | ShortcutCheck
    effect: stats.Effect
    size: stats.Estimate
    test: stats.Test
    looks: int = 1  # how many figures it is the largest of
    could_show: bool = True  # False where a small figure would prove nothing
    may_be_lean: bool = False  # the model favours one label enough to explain the figure
    corrected: stats.Test | None = None

    @property
    def key(self) -> tuple[str, str]:
        return self.source, self.name

    @property
    def verdict(self) -> str:
        if self.corrected and self.corrected.significant:
            return UNDECIDED if self.may_be_lean else SHOWN
        return NO_SIGN if self.could_show and self.size.high < SMALL_EFFECT else UNDECIDED


def ranked(reliances: Iterable[Reliance]) -> list[Reliance]:
    """One model's, corrected for their number, the strongest first."""
    found = sorted(reliances, key=lambda each: -each.size.value)
    corrected = stats.holm_tests(
        [
            stats.bonferroni(each.test, each.looks)
            if each.size.value > 0
            else replace(each.test, log10_pvalue=0.0)
            for each in found
        ]
    )
    return [replace(each, corrected=test) for each, test in zip(found, corrected, strict=True)]


def from_edits(checks: Sequence[EditCheck]) -> Iterator[Reliance]:
    for check in checks:
        for outcome in check.tested:
            evidence = Edited(check, outcome)
            if outcome.lure:
                yield _from_shift(f"{check.name} for {outcome.lure}", evidence)
            elif check.edit.keeps_label:
                yield _from_shift(check.name, evidence)
            else:
                yield _from_agreement(check.name, evidence)


def from_heuristics(
    suite: str, checks: Sequence[HeuristicCheck], leans: Mapping[str, float]
) -> Iterator[Reliance]:
    """`leans` are the gaps that the model's liking for each label makes on ordinary pairs."""
    for check in checks:
        gap, lean = check.gap, leans.get(check.heuristic.only_label or "", 0.0)
        yield Reliance(
            SUITE,
            f"{suite}: {check.heuristic.name}",
            check,
            gap,
            gap.estimate,
            gap.test,
            could_show=min(len(check.helps), len(check.misleads)) >= ENOUGH_PAIRS,
            may_be_lean=bool(check.explained_by) or lean >= max(gap.estimate.low, SMALL_EFFECT),
        )


def leans_of(probe: Probe, model: ModelScore) -> dict[str, float]:
    """The accuracy on a label's pairs, less how often that label is withheld from the others."""
    confusion = np.sum([score.confusion for score in model.groups], axis=0)
    leans = {}
    for index, label in enumerate(probe.scale.labels):
        own, others = confusion[index], confusion.sum(axis=0) - confusion[index]
        if own.any() and others.any():
            leans[label] = own[index] / own.sum() + others[index] / others.sum() - 1
    return leans | {ENTAILMENT: leans.get(probe.scale.entailment or "", 0.0)}


def from_twins(
    name: str, probe: Probe, model: ModelScore, is_answered: Flags
) -> Iterator[Reliance]:
    """For each large group, so that reading one kind of twin cannot hide blindness to another."""
    groups = [score.group for score in model.groups if len(score.group.twins[0])]
    large = [group for group in groups if len(group.twins[0]) >= ENOUGH_TWINS]
    sets = {name: groups}
    if large and len(groups) > 1:
        sets = {f"{name}: {group.name}": [group] for group in large}
        sets[f"{name}: (others)"] = [g for g in groups if len(g.twins[0]) < ENOUGH_TWINS]
    for title, own in sets.items():
        if sum(len(group.twins[0]) for group in own) >= ENOUGH_TWINS:
            one, other = (np.concatenate([g.pairs[g.twins[side]] for g in own]) for side in (0, 1))
            if (is_used := is_answered[one] & is_answered[other]).any():
                is_alike = (model.predicted[one] == model.predicted[other])[is_used]
                clusters = clusters_of(probe.corpus).take(one[is_used])
                yield _from_alike(title, is_alike, clusters, float(is_used.mean()))


def from_errors(checks: Sequence[ShortcutCheck]) -> Iterator[Reliance]:
    for check in checks:
        excess = check.excess
        if excess.effect and excess.difference and excess.test:
            figures = excess.effect, excess.difference, excess.test
            has_power = excess.comparable >= ENOUGH_PAIRS
            yield Reliance(ERRORS, check.name, check, *figures, could_show=has_power)


def _from_shift(name: str, evidence: Edited) -> Reliance:
    """A lure should draw answers towards its label. Any other edit may move them either way."""
    outcome = evidence.outcome
    paired = outcome.largest_movement
    if paired.effect.value < 0 and not outcome.lure:
        paired = stats.Paired(paired.second, paired.first, paired.clusters)
    figures = paired.effect, paired.difference, paired.test
    could_show = outcome.can_clear if outcome.lure else outcome.is_steady
    return Reliance(EDIT, name, evidence, *figures, outcome.looks, could_show)


def _from_agreement(name: str, evidence: Edited) -> Reliance:
    outcome, kept = evidence.outcome, evidence.outcome.kept
    # A model that nearly always gives one answer keeps it by chance too.
    could_show = outcome.can_clear and outcome.kept_by_chance < 1 - 2 * SMALL_EFFECT
    return Reliance(EDIT, name, evidence, kept, kept.estimate, kept.test, could_show=could_show)


def _from_alike(name: str, is_alike: Flags, clusters: stats.Clusters, answered: float) -> Reliance:
    """Twins have opposite labels, so the same answer to both means that their order was missed."""
    effect = stats.Effect.mean(is_alike - ALIKE_BY_CHANCE, clusters)
    share = stats.clustered_share(is_alike, clusters)
    assert share
    size = stats.Estimate(*(each - ALIKE_BY_CHANCE for each in (share.value, *share.interval)))
    # Under a half, twins answered alike may be blindness to some, or mere errors.
    could_show = answered > 1 - SMALL_EFFECT and share.high < SMALL_EFFECT
    evidence = AnsweredAlike(len(is_alike), share.value)
    return Reliance(TWINS, name, evidence, effect, size, effect.test, could_show=could_show)
