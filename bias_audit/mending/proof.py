"""Did the mending work? Rules are scored on pairs that it never saw, beside two controls."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bias_audit.analyzers.gain import Gain
from bias_audit.analyzers.rules import Learnt, Rules
from bias_audit.data.arrays import Flags, Floats
from bias_audit.data.corpus import Corpus
from bias_audit.mending.chance import generator_for
from bias_audit.mending.judge import judges_of, uncounted_judges

ORIGINAL, MENDED, RANDOM_SUBSET = ("original", "mended", "random_subset")
MET, NOT_MET, UNDECIDED, TOO_LITTLE_LEFT = "met", "not_met", "undecided", "too_little_left"


@dataclass(frozen=True)
class Arm:
    """The rules' gains for one of the three: the original, the mended or the random corpus."""

    pairs: int  # that the rules learnt from or, for a test corpus, were scored on
    gains: Mapping[str, Gain]  # of each shortcut and judge; none if the pairs are too few
    uncounted: Sequence[str]  # the judges of what was not to be mended
    idle: Sequence[str] = ()  # the rules that learnt nothing, and give all pairs one label
    unchecked: Sequence[str] = ()  # those that cannot read the language, so that 0 proves nothing

    @property
    def judged(self) -> dict[str, Gain]:
        return {name: gain for name, gain in self.gains.items() if name not in self.uncounted}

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
    judged = with_judges(rules)
    found: dict[str, list[Arm]] = {}
    for name, teaching in arms.items():
        size = int(np.count_nonzero(teaching))
        if name != ORIGINAL and np.array_equal(teaching, arms[ORIGINAL]):
            found[name] = found[ORIGINAL]
            continue
        learnt = judged.learn(teaching, scored) if size else {}
        found[name] = [arm_of(rules, learnt, pairs, size) for _, pairs in tests]
    proofs = []
    for number, (corpus, pairs) in enumerate(tests):
        own = {name: each[number] for name, each in found.items()}
        labels = next((gain.labels for gain in own[ORIGINAL].gains.values()), rules.labels)
        counted = int(labels[rules.corpus.label_ids[pairs]].sum())
        proofs.append(Proof(own, corpus, counted, int(pairs.sum()) - counted))
    return proofs


def with_judges(rules: Rules) -> Rules:
    return replace(rules, shortcuts={**rules.shortcuts, **judges_of(rules.corpus)})


def arm_of(rules: Rules, learnt: Mapping[str, Learnt], scored: Flags, size: int) -> Arm:
    uncounted = uncounted_judges(rules.shortcuts)
    if (labels := rules.measurable(scored)) is None:
        return Arm(size, {}, uncounted)
    gains = {name: each.gain(scored, labels) for name, each in learnt.items()}
    idle = [name for name, each in learnt.items() if each.is_idle(scored, labels)]
    unchecked = [name for name, each in rules.shortcuts.items() if not each.is_checked]
    return Arm(size, gains, uncounted, idle, unchecked if gains else ())
