"""How one model's answers moved under each edit of an experiment."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bias_audit.core import stats
from bias_audit.data.arrays import Integers
from bias_audit.data.schemes import LabelScheme
from bias_audit.models.scales import counterpart, on_scale
from bias_audit.probe.edits.changes import Edit
from bias_audit.probe.edits.experiment import Experiment, Trial
from bias_audit.probe.edits.registry import edit_named
from bias_audit.probe.groups import SMALL_EFFECT, clusters_of


class Shift(NamedTuple):
    """How much more often one answer is given after the edit."""

    answer: int  # an index into the scale's labels
    paired: stats.Paired


@dataclass(frozen=True, eq=False)
class Outcome:
    """One model's answers to the edited pairs of a trial, and to those they are compared with.

    A pair is left out if either reply names no label: that may be a failed request, and two
    refusals are not the same answer.
    """

    edited: Integers  # both are indices into the experiment's corpus
    compared: Integers
    after: Integers
    before: Integers
    at_first: Integers  # to the originals, which is `before` unless there is a control
    gold: Integers
    clusters: stats.Clusters
    watched: Sequence[int]  # the answers whose share is tested
    lure: str | None  # the training corpus's label that the added words favour, if any
    can_clear: bool  # whether answers that stay as they were would show anything

    @property
    def changed(self) -> int:
        return int((self.after != self.before).sum())

    @cached_property
    def shifts(self) -> list[Shift]:
        return [
            Shift(answer, stats.Paired(self.after == answer, self.before == answer, self.clusters))
            for answer in self.watched
        ]

    @property
    def largest_shift(self) -> Shift:
        """Of two that are as large, the one that rose."""
        return max(self.shifts, key=lambda s: (abs(s.paired.effect.value), s.paired.effect.value))

    @property
    def movements(self) -> list[stats.Paired]:
        """Answers can cross over and leave every share as it was, but then the accuracy moves."""
        return [shift.paired for shift in self.shifts] + ([] if self.lure else [self.accuracy])

    @property
    def largest_movement(self) -> stats.Paired:
        candidates = self.largest_shift.paired, self.movements[-1]
        return max(candidates, key=lambda each: abs(each.effect.value))

    @property
    def looks(self) -> int:
        """How many different tests the movements make: two that mirror each other are one."""
        return len({frozenset(each.only) for each in self.movements} - {frozenset([0])}) or 1

    @property
    def is_steady(self) -> bool:
        bounds = (bound for each in self.movements for bound in each.difference.interval)
        return max(map(abs, bounds)) < SMALL_EFFECT

    @cached_property
    def accuracy(self) -> stats.Paired:
        return stats.Paired(self.after == self.gold, self.before == self.gold, self.clusters)

    @cached_property
    def control_cost(self) -> stats.Paired:
        """The accuracy that is lost to the control alone."""
        return stats.Paired(self.at_first == self.gold, self.before == self.gold, self.clusters)

    @property
    def has_costly_control(self) -> bool:
        cost = self.control_cost.difference
        return cost.low > 0 and cost.value >= SMALL_EFFECT

    @cached_property
    def kept(self) -> stats.Effect:
        """From 0, if no more answers stay than would by chance, to 1, if all stay."""
        return stats.Effect.agreement(self.after, self.before, self.clusters)

    @property
    def share_kept(self) -> float:
        return 1 - self.changed / len(self.after)

    @property
    def kept_by_chance(self) -> float:
        chances = (np.mean(self.after == a) * np.mean(self.before == a) for a in set(self.after))
        return float(sum(chances))


@dataclass(frozen=True, eq=False)
class EditResult:
    name: str
    outcomes: Sequence[Outcome]  # against the originals; for lures, one a label, against controls
    against_control: Outcome | None = None
    unanswered: int = 0  # the pairs that were left out
    not_checked: str | None = None  # the reason

    @property
    def edit(self) -> Edit:
        return edit_named(self.name)

    @property
    def tested(self) -> Sequence[Outcome]:
        """Against the control, where there is one."""
        return [self.against_control] if self.against_control else self.outcomes

    @property
    def has_lures(self) -> bool:
        return any(outcome.lure for outcome in self.outcomes)

    @property
    def pairs(self) -> int:
        return sum(len(outcome.after) for outcome in self.tested)

    @property
    def changed(self) -> int:
        return sum(outcome.changed for outcome in self.tested)


def results_of(
    experiment: Experiment, predicted: Integers, scale: LabelScheme, cuts_premises: bool
) -> list[EditResult]:
    """`predicted` has an index into the scale for each pair of the experiment's corpus."""
    corpus = experiment.corpus
    gold = on_scale(corpus.label_ids, corpus.label_names, scale)
    answers = range(len(scale.labels))
    has_answer = predicted < len(scale.labels)
    clusters = clusters_of(experiment.sample)
    positions = np.zeros(len(corpus), int)
    positions[experiment.originals] = np.arange(len(experiment.originals))

    def outcome(trial: Trial, compared: Integers | None) -> Outcome | None:
        assert compared is not None, "a lure has a control"
        is_answered = has_answer[trial.edited] & has_answer[compared]
        if not is_answered.any():
            return None
        edited, original = trial.edited[is_answered], trial.original[is_answered]
        is_seen = not (cuts_premises and edit_named(trial.edit).is_at_premises_end)
        lured_to = trial.towards and counterpart(trial.towards, scale)
        return Outcome(
            edited=edited,
            compared=compared[is_answered],
            after=predicted[edited],
            before=predicted[compared[is_answered]],
            at_first=predicted[original],
            gold=gold[original],
            clusters=clusters.take(positions[original]),
            watched=[scale.labels.index(lured_to)] if lured_to else answers,
            lure=trial.towards,
            can_clear=is_seen and bool(is_answered.mean() > 1 - SMALL_EFFECT),
        )

    def result(name: str) -> EditResult:
        trials = [trial for trial in experiment.trials if trial.edit == name]
        if not trials:
            return EditResult(name, [], not_checked=experiment.not_checked.get(name))
        found = [outcome(t, t.control if t.towards else t.original) for t in trials]
        has_control = not trials[0].towards and trials[0].control is not None
        control = outcome(trials[0], trials[0].control) if has_control else None
        outcomes = [each for each in found if each]
        if len(outcomes) < len(found) or (has_control and not control):
            outcomes, control = [], None  # with a part missing, the rest would prove nothing
        made = EditResult(name, outcomes, control)
        return replace(made, unanswered=sum(len(trial.edited) for trial in trials) - made.pairs)

    return list(map(result, experiment.edits))
