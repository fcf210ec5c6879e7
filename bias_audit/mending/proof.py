"""Did the mending work? Rules are scored on pairs that it never saw, beside two controls."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bias_audit.analyzers.baseline import Baseline
from bias_audit.analyzers.gain import Gain
from bias_audit.corpus.arrays import Flags, Floats
from bias_audit.corpus.pairs import Corpus
from bias_audit.mending.chance import generator_for
from bias_audit.mending.judge import JUDGE, judge
from bias_audit.mending.rules import Rules, at_effective_size

ORIGINAL, MENDED, RANDOM_SUBSET = ("original", "mended", "random_subset")
MET, NOT_MET, UNDECIDED, TOO_LITTLE_LEFT = "met", "not_met", "undecided", "too_little_left"


@dataclass(frozen=True)
class Arm:
    """The rules' gains for one of the three: the original, the mended or the random corpus."""

    pairs: int  # that the rules learnt from or, for a test corpus, were scored on
    gains: Mapping[str, Gain]  # of each shortcut and the judge; none if the pairs are too few
    counts_judge: bool  # whether the hypothesis alone was to be mended
    idle: Sequence[str] = ()  # the rules that learnt nothing, and give all pairs one label
    unchecked: Sequence[str] = ()  # those that cannot read the language, so that 0 proves nothing

    @property
    def judged(self) -> dict[str, Gain]:
        return {
            name: gain for name, gain in self.gains.items() if name != JUDGE or self.counts_judge
        }

    @property
    def strongest(self) -> str | None:
        """The rule that is furthest from chance, since a reversed shortcut is a shortcut too."""
        return max(self.judged, key=lambda name: abs(self.judged[name].value), default=None)

    @property
    def bound(self) -> float:
        """How far from chance any rule may be, in points."""
        estimates = (gain.estimate() for gain in self.judged.values())
        return 100 * max(max(each.high, -each.low) for each in estimates)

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
    arms: Mapping[str, Arm]
    other: Corpus | None  # the evaluated corpus, or a test corpus's training corpus
    scored_pairs: int | None = None  # by a training corpus's rules
    left_out: int = 0  # of the evaluated pairs, for a label that no gain is measured over


def arms_of(corpus: Corpus, kept: Floats, usable: Flags, seed: int) -> dict[str, Floats]:
    """Each pair's weight in each arm.

    The random one has the mended one's weights, shuffled among each label's usable pairs.
    """
    generator, shuffled = generator_for(seed, RANDOM_SUBSET), np.zeros(len(corpus))
    for label in range(len(corpus.label_names)):
        own = usable & (corpus.label_ids == label)
        shuffled[own] = generator.permutation(kept[own])
    return {ORIGINAL: np.ones(len(corpus)), MENDED: kept, RANDOM_SUBSET: shuffled}


def prove_training(
    rules: Rules, arms: Mapping[str, Floats], tests: Sequence[tuple[Corpus | None, Flags]]
) -> list[Proof]:
    """Each arm trains the rules, and all are scored on each set of pairs in `tests`."""
    scored = np.any([pairs for _, pairs in tests], axis=0)
    judged = judge(rules.corpus, list(map(at_effective_size, arms.values())), scored)
    found: dict[str, list[Arm]] = {}
    for (name, teaching), of_judge in zip(arms.items(), judged, strict=True):
        size = int(np.count_nonzero(teaching))
        if name != ORIGINAL and np.array_equal(teaching, arms[ORIGINAL]):
            found[name] = found[ORIGINAL]
            continue
        scores = {}
        if size:
            scores = rules.predict(teaching, scored) | {JUDGE: _spread(of_judge, scored)}
        found[name] = [arm_of(rules, scores, teaching, pairs, size) for _, pairs in tests]
    proofs = []
    for number, (corpus, pairs) in enumerate(tests):
        own = {name: each[number] for name, each in found.items()}
        labels = next((gain.labels for gain in own[ORIGINAL].gains.values()), rules.labels)
        counted = int(labels[rules.corpus.label_ids[pairs]].sum())
        proofs.append(Proof(own, corpus, counted, int(pairs.sum()) - counted))
    return proofs


def with_judge(rules: Rules, scores: Mapping[str, Floats], training: Flags) -> dict[str, Floats]:
    """Add the scores of a judge that learns from the `training` pairs."""
    (of_judge,) = judge(rules.corpus, [training.astype(float)], ~training)
    return {**scores, JUDGE: _spread(of_judge, ~training)}


def arm_of(
    rules: Rules, scores: Mapping[str, Floats], teaching: Floats, scored: Flags, size: int
) -> Arm:
    """A rule that learnt nothing gains exactly 0. Its error is what its training could miss."""
    gains = rules.gains(scores, scored)
    idle = [name for name in gains if not rules.has_learnt(scores[name], scored)]
    for name in idle:
        error = max(gains[name].error, rules.unnoticed_error(teaching))
        gains[name] = replace(gains[name], error=error)
    unchecked = [name for name, each in rules.shortcuts.items() if not each.is_checked]
    return Arm(size, gains, _counts_judge(rules), idle, unchecked)


def _spread(scores: Floats, pairs: Flags) -> Floats:
    """The scores of some pairs, in an array with a row for every pair."""
    of_all = np.zeros((len(pairs), scores.shape[1]), np.float32)
    of_all[pairs] = scores
    return of_all


def _counts_judge(rules: Rules) -> bool:
    shortcuts = rules.shortcuts.values()
    return any(isinstance(each, Baseline) and each.side == "hypothesis" for each in shortcuts)
