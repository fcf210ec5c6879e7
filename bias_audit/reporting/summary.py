"""The verdict on each of a corpus's shortcuts, and on the corpus."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bias_audit.analyzers.gain import Gain, JudgedLabels, gain_of, judged_labels
from bias_audit.analyzers.sharing import sharing_for_gains
from bias_audit.analyzers.shortcut import Shortcut
from bias_audit.core import stats
from bias_audit.core.finding import PRESENT, UNDECIDED, Finding, judged
from bias_audit.core.work import in_threads, progress
from bias_audit.data.arrays import Flags
from bias_audit.data.corpus import Corpus
from bias_audit.data.folds import Folds, folds_of
from bias_audit.reporting import together

SHORTCUTS, MINOR, CLEAN = "shortcuts", "minor", "clean"

_Z_FOR_POWER = 0.84  # so that the number of pairs that would decide does so 4 times in 5


@dataclass(frozen=True, eq=False, kw_only=True)
class Ranked(Finding):
    """The finding on one shortcut, whose size is its gain."""

    measured: Gain | None
    coverage: float  # the share of the pairs that it applies to
    among: int  # how many shortcuts were measured

    @property
    def gain(self) -> stats.Estimate | None:
        return self.size

    @property
    def corrected_gain(self) -> stats.Estimate | None:
        return self.measured.estimate(self.among) if self.measured else None

    @property
    def growth_to_decide(self) -> float | None:
        """How many times as many pairs would decide, if the true gain is the one measured."""
        if self.verdict != UNDECIDED or not (self.measured and self.gain):
            return None
        if self.measured.is_below_chance or self.measured.needs_more_training:
            return None
        value, room = max(self.gain.value, 0), self.tolerance / 100 - max(self.gain.value, 0)
        upper_error = max(self.measured.error, self.measured.least_upper / stats.Z_95)
        critical = stats.critical_value(intervals=self.among)
        to_show_present = self.measured.error * (critical + _Z_FOR_POWER)
        to_show_absent = upper_error * (stats.Z_95 + _Z_FOR_POWER)
        ways = ((to_show_present, value), (to_show_absent, room))
        factors = [max((margin / distance) ** 2, 2) for margin, distance in ways if distance > 0]
        return min(factors, default=None)


@dataclass(frozen=True, eq=False)
class Summary:
    corpus: Corpus
    ranked: Sequence[Ranked]
    together: Gain | None
    labels: JudgedLabels
    tolerance: float

    def names_of(self, labels: Flags) -> list[str]:
        return [self.labels.names[label] for label in np.flatnonzero(labels).tolist()]

    @property
    def counts_rare_labels(self) -> bool:
        gains = (each.measured for each in self.ranked if each.measured)
        return any((gain.labels & self.labels.rare).any() for gain in gains)

    def with_verdict(self, verdict: str) -> list[Ranked]:
        return [each for each in self.ranked if each.verdict == verdict]

    @property
    def verdict(self) -> str:
        are_small = all(each.is_shown_under(self.tolerance) for each in self.ranked)
        is_bounded = are_small and not self.labels.rare.any()
        if self.with_verdict(PRESENT):
            return MINOR if is_bounded else SHORTCUTS
        return CLEAN if is_bounded else UNDECIDED

    def pairs_to_decide(self, shortcuts: Sequence[Ranked]) -> int | None:
        """How many pairs would decide all of these shortcuts, rounded to two figures."""
        growth = max(filter(None, (each.growth_to_decide for each in shortcuts)), default=None)
        if growth is None:
            return None
        pairs = growth * len(self.corpus)
        return int(round(pairs, 1 - math.floor(math.log10(pairs))))


class Scored(NamedTuple):
    """One shortcut's rule on some pairs."""

    gain: Callable[[Flags], Gain]  # among the labels that it is given
    coverage: float
    is_checked: bool

    @property
    def is_measured(self) -> bool:
        """A list in the wrong language can still show a shortcut, if it matches at all."""
        return self.is_checked or self.coverage > 0


def summarize(corpus: Corpus, shortcuts: Mapping[str, Shortcut], tolerance: float) -> Summary:
    """Each shortcut's gain and verdict, by cross-validation."""
    labels, folds = judged_labels(corpus), folds_of(corpus, 0)

    def score(shortcut: Shortcut) -> Scored:
        _ = shortcut.held_out  # the slow part, done here so that it runs in the threads
        return Scored(shortcut.gain, float(shortcut.applies(folds).mean()), shortcut.is_checked)

    scored = {}
    with progress("Auditing", len(shortcuts), " audits") as advance:
        for name, each in zip(shortcuts, in_threads(score, shortcuts.values(), 2), strict=True):
            scored[name] = each
            advance(1)
    scores = [shortcut.held_out for shortcut in shortcuts.values()]
    ranked, joint = rank(scored, labels, tolerance), None
    if (counted := labels_of_strongest(ranked)) is not None:
        predicted = together.cross_validated(scores, corpus.label_ids, counted, folds.scored_by)
        sharing = sharing_for_gains(corpus, remembered_by(shortcuts.values(), folds))
        joint = gain_of(predicted, sharing, counted, folds.scored_by)
    return Summary(corpus, ranked, joint, labels, tolerance)


def remembered_by(shortcuts: Iterable[Shortcut], folds: Folds) -> Flags | None:
    flags = [each for shortcut in shortcuts if (each := shortcut.remembered(folds)) is not None]
    return np.logical_or.reduce(flags) if flags else None


def rank(scored: Mapping[str, Scored], labels: JudgedLabels, tolerance: float) -> list[Ranked]:
    measured = [name for name, each in scored.items() if each.is_measured and labels.can_measure]
    gains = {name: _gain(scored[name], labels, len(measured)) for name in measured}
    return judged(
        Ranked(
            name=name,
            measured=(gain := gains.get(name)),
            size=gain.estimate() if gain else None,
            test=gain.test() if gain else None,
            tolerance=tolerance,
            is_checked=each.is_checked,
            can_be_absent=not (gain and gain.is_below_chance),
            coverage=each.coverage,
            among=len(gains),
        )
        for name, each in scored.items()
    )


def _gain(scored: Scored, labels: JudgedLabels, among: int) -> Gain:
    """A shortcut may lead to a rare label only, and must not be hidden by leaving that out."""
    gain = scored.gain(labels.common)
    if not labels.rare.any():
        return gain
    with_rare = scored.gain(labels.measurable)
    is_larger = with_rare.estimate(among).low > max(gain.estimate(among).low, 0)
    return with_rare if is_larger else gain


def labels_of_strongest(ranked: Sequence[Ranked]) -> Flags | None:
    """Those that all the shortcuts together are measured over; None if none was measured."""
    return next((each.measured.labels for each in ranked if each.measured), None)
