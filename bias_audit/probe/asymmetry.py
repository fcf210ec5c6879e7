"""One model on one group of pairs: confusion, asymmetry, and its use of word order."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bias_audit import stats
from bias_audit.corpus.arrays import Integers
from bias_audit.corpus.schemes import LabelScheme

SMALL_EFFECT = 0.10  # an effect whose interval ends below this is taken to be ruled out
ENOUGH_TWINS = 30


@dataclass(frozen=True)
class Group:
    name: str
    pairs: Integers
    scale: LabelScheme
    gold: Integers  # indices into the scale's labels
    twins: tuple[Integers, Integers]  # indices within the group
    tests_word_order: bool  # even outside twins, only the order of the words tells the label
    templates: stats.Clusters | None

    @property
    def is_all_twins(self) -> bool:
        return 2 * len(self.twins[0]) == len(self.gold)


def opposites(scale: LabelScheme) -> list[int]:
    """The indices of the labels that play entailment and contradiction, where a task has them."""
    parts = scale.entailment, scale.contradiction
    return [scale.labels.index(label) for label in parts if label] if all(parts) else []


@dataclass(frozen=True)
class GroupScore:
    group: Group
    predicted: Integers  # indices into the scale's labels, after which comes no answer
    accuracy: stats.Estimate

    @cached_property
    def confusion(self) -> Integers:
        """A row for each true label; a column for each predicted one, and a last for no answer."""
        size = len(self.group.scale.labels)
        cells = np.ravel_multi_index((self.group.gold, self.predicted), (size, size + 1))
        return np.bincount(cells, minlength=size * (size + 1)).reshape(size, size + 1)

    @cached_property
    def design_effect(self) -> float:
        """How many pairs of a suite's template are worth one independent pair."""
        if self.group.templates is None:
            return 1.0
        return stats.Effect.mean(
            self.predicted == self.group.gold, self.group.templates
        ).design_effect

    @cached_property
    def on_twins(self) -> tuple[Integers, Integers]:
        """The predictions for the entailed twins, and for their opposites."""
        return self.predicted[self.group.twins[0]], self.predicted[self.group.twins[1]]

    def discordant(self, label: int) -> tuple[int, int]:
        """The twins of which only the entailed one got this label, and only its opposite."""
        entailed, opposed = (predictions == label for predictions in self.on_twins)
        return int((entailed & ~opposed).sum()), int((opposed & ~entailed).sum())

    @property
    def discordant_on_entailment(self) -> tuple[int, int]:
        parts = opposites(self.group.scale)
        return self.discordant(parts[0]) if parts else (0, 0)

    @cached_property
    def asymmetry(self) -> tuple[stats.Estimate | None, stats.Test | None]:
        """How much more often entailment is predicted for entailments than for their opposites."""
        parts = opposites(self.group.scale)
        if not parts:
            return None, None
        if self.group.is_all_twins:
            counts = *self.discordant_on_entailment, len(self.on_twins[0])
            first, second, twins = (count / self.design_effect for count in counts)
            return stats.paired_difference(first, second, twins), stats.mcnemar(first, second)
        rows = self.confusion[parts]
        called_entailment = rows[:, parts[0]]
        table = np.column_stack([called_entailment, rows.sum(axis=1) - called_entailment])
        difference = stats.difference(table, self.design_effect)
        return difference, stats.fisher(np.rint(table / self.design_effect)) if difference else None

    @cached_property
    def distribution_test(self) -> stats.Test | None:
        """Whether the two opposite labels, or in other tasks all labels, get different answers."""
        parts = opposites(self.group.scale)
        if not parts:
            return stats.association(self.confusion)
        if self.asymmetry[0] is None:
            return None
        if not self.group.is_all_twins:
            rows = self.confusion[parts]
            return stats.association(rows, self.design_effect) or stats.fisher(rows)
        answers = range(self.confusion.shape[1])
        in_play = [
            np.divide(only, self.design_effect)
            for only in map(self.discordant, answers)
            if any(only)
        ]
        least = min((stats.mcnemar(*only).log10_pvalue for only in in_play), default=0.0)
        # With two answers in play, their two tests are one and the same.
        tests = len(in_play) if len(in_play) > 2 else 1
        return stats.bonferroni(stats.Test("mcnemar", least), tests)

    @property
    def both_right(self) -> stats.Estimate | None:
        is_right = self.predicted == self.group.gold
        entailed, opposed = self.group.twins
        return stats.proportion((is_right[entailed] & is_right[opposed]).sum(), len(entailed))

    @property
    def is_small(self) -> bool | None:
        difference = self.asymmetry[0]
        return None if difference is None else abs(difference.value) < SMALL_EFFECT

    def word_order(self, corrected: stats.Test | None) -> str | None:
        """None where the words differ too, so that asymmetry says nothing about their order."""
        group, (difference, _), (entailed, opposed) = self.group, self.asymmetry, self.on_twins
        if not (difference and corrected and (group.is_all_twins or group.tests_word_order)):
            return None
        if not self.confusion[:, :-1].any():  # a model that never answers is not thereby blind
            return None
        has_enough_twins = group.is_all_twins or len(entailed) >= ENOUGH_TWINS
        if has_enough_twins and np.array_equal(entailed, opposed):
            return "blind"
        if not corrected.significant:
            return "no consistent direction"
        return "uses order" if difference.value > 0 else "wrong way round"
