"""Did the mending work? Rules are scored on pairs that it never saw, beside two controls."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, NamedTuple

import numpy as np

from bias_audit.analyzers.gain import Gain
from bias_audit.analyzers.rules import Learnt, Rules
from bias_audit.core.finding import UNDECIDED
from bias_audit.core.records import INLINE
from bias_audit.core.stats import Estimate
from bias_audit.data.arrays import Flags, Floats
from bias_audit.data.corpus import Corpus
from bias_audit.mending.features import OVERLAPS
from bias_audit.mending.judges import HypothesisJudge, PairJudge
from bias_audit.reporting.summary import GainPoints

MET, NOT_MET, TOO_LITTLE_LEFT = "met", "not_met", "too_little_left"
ARMS = ("original", "mended", "random_subset")

JUDGE, PAIR_JUDGE = "judge", "pair_judge"
# A judge is held to the target only if these shortcuts, which cover what it reads, were mended.
JUDGES = {JUDGE: ("baseline",), PAIR_JUDGE: OVERLAPS}


class RuleGain(NamedTuple):
    name: Annotated[str, "The shortcut."]
    learnt: Annotated[bool, "False if its rule found nothing to learn, and gave one label to all."]
    gain: Annotated[GainPoints, INLINE]


@dataclass(frozen=True)
class Arm:
    """The rules' gains for one of a proof's corpora. Its own gain is its `strongest` rule's."""

    pairs: Annotated[int, "That the rules learnt from or, for a test corpus, were scored on."]
    mended: Sequence[str]  # the shortcuts that were to go
    gains: Mapping[str, Gain]  # of each of those and each judge; none if the pairs are too few
    idle: Sequence[str] = ()  # the rules that learnt nothing, and give all pairs one label
    unchecked: Sequence[str] = ()  # those that cannot read the language, so that 0 proves nothing

    @property
    def strongest(self) -> Annotated[str | None, "The rule furthest from chance, above or below."]:
        return max(self.judged, key=lambda name: abs(self.judged[name].value), default=None)

    @property
    def gain(self) -> Annotated[GainPoints, INLINE]:
        return self.points(self.strongest)

    @property
    def judge(self) -> Annotated[GainPoints, "Of a model of the hypothesis's letters."]:
        return self.points(JUDGE)

    @property
    def pair_judge(self) -> Annotated[GainPoints, "Of boosted trees on how the sentences compare."]:
        return self.points(PAIR_JUDGE)

    @property
    def shortcuts(self) -> Annotated[list[RuleGain], "Of each shortcut's rule."]:
        learnt = self.gains.keys() - self.idle
        return [RuleGain(name, name in learnt, self.points(name)) for name in self.mended]

    def estimate(self, rule: str | None) -> Estimate | None:
        return self.gains[rule].estimate() if rule in self.gains and rule is not None else None

    def points(self, rule: str | None) -> GainPoints:
        return GainPoints.of(self.estimate(rule))

    @property
    def uncounted(self) -> list[str]:
        """The judges that look for something that the mending was not asked to remove."""
        return [judge for judge in JUDGES if unmended_for(judge, self.mended)]

    @property
    def judged(self) -> dict[str, Gain]:
        return {name: gain for name, gain in self.gains.items() if name not in self.uncounted}

    def reach(self, rule: str) -> float:
        """How far from chance it may be, in points, since a reversed shortcut is a shortcut too."""
        estimate = self.estimate(rule)
        return 100 * max(estimate.high, -estimate.low) if estimate else 0

    @property
    def bound(self) -> float:
        return max(map(self.reach, self.judged), default=0)

    def beyond(self, points: float) -> list[str]:
        """The rules that are shown to be further than this from chance."""
        estimates = {name: gain.estimate(len(self.judged)) for name, gain in self.judged.items()}
        return [
            name for name, each in estimates.items() if 100 * max(each.low, -each.high) > points
        ]

    def verdict(self, tolerance: float) -> str:
        if self.beyond(tolerance):
            return NOT_MET
        return MET if self.judged and not self.unchecked and self.bound < tolerance else UNDECIDED


@dataclass(frozen=True)
class Proof:
    """For a training corpus, rules learn from each of three corpora, and are scored on other pairs.

    For a test corpus, rules learn from `--trained-on`, and are scored on each of the three.
    """

    original: Annotated[Arm, "The corpus as it was."]
    mended: Annotated[Arm, "As it was mended."]
    random_subset: Annotated[Arm, "Thinned at random to the mended size."]
    other: Corpus | None  # the evaluated corpus, or a test corpus's training corpus
    scored_pairs: Annotated[int | None, "That the rules were scored on; `null` for a test corpus."]
    left_out: int = 0  # of the evaluated pairs, for a label that no gain is measured over

    @property
    def eval(self) -> Annotated[str | None, "The `--eval` corpus that those are from, if any."]:
        return None if self.is_of_test or self.other is None else self.other.name

    @property
    def is_of_test(self) -> bool:
        return self.scored_pairs is None

    @property
    def arms(self) -> tuple[Arm, Arm, Arm]:
        return self.original, self.mended, self.random_subset


def unmended_for(judge: str, mended: Collection[str]) -> list[str]:
    return [name for name in JUDGES[judge] if name not in mended]


def with_judges(rules: Rules) -> Rules:
    judges = {JUDGE: HypothesisJudge(rules.corpus), PAIR_JUDGE: PairJudge(rules.corpus)}
    return replace(rules, shortcuts={**rules.shortcuts, **judges})


def trained_arms(rules: Rules, teaching: Floats, tests: Sequence[Flags]) -> list[Arm]:
    """The rules and judges learn from pairs with these weights, and are scored on each test."""
    size = int(np.count_nonzero(teaching))
    learnt = with_judges(rules).learn(teaching, np.any(tests, axis=0)) if size else {}
    return [scored_arm(rules, learnt, pairs, size) for pairs in tests]


def scored_arm(rules: Rules, learnt: Mapping[str, Learnt], scored: Flags, size: int) -> Arm:
    if not learnt or (labels := rules.measurable(scored)) is None:
        return Arm(size, list(rules.shortcuts), {})
    gains = {name: each.gain(scored, labels) for name, each in learnt.items()}
    idle = [name for name, each in learnt.items() if each.is_idle(scored, labels)]
    unchecked = [name for name, each in rules.shortcuts.items() if not each.is_checked]
    return Arm(size, list(rules.shortcuts), gains, idle, unchecked)


def proof_of_training(
    rules: Rules, arms: Sequence[Arm], scored: Flags, evaluated: Corpus | None
) -> Proof:
    original, mended, random_subset = arms
    labels = next((gain.labels for gain in original.gains.values()), rules.labels)
    counted = int(labels[rules.corpus.label_ids[scored]].sum())
    return Proof(original, mended, random_subset, evaluated, counted, int(scored.sum()) - counted)
