"""What a mending did with each pair, and how it came out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bias_audit.analyzers.gain import FEWEST_PAIRS
from bias_audit.analyzers.shortcut import Shortcut
from bias_audit.data.arrays import Floats, Integers
from bias_audit.data.corpus import Corpus
from bias_audit.mending import losses
from bias_audit.mending.chance import generator_for
from bias_audit.mending.proof import (
    MENDED,
    MET,
    NOT_MET,
    TOO_LITTLE_LEFT,
    UNDECIDED,
    Proof,
    arms_of,
)
from bias_audit.reporting.summary import Summary, summarize

METHODS = ("balance", "z-filter", "aflite")
REASONS = ("duplicate", "conflicting", "leaked", "shortcut")
KEPT = len(REASONS)
SMALLEST_SHARE_LEFT = 0.1  # of each label


class Settings(NamedTuple):
    method: str
    weights: bool
    tolerance: float
    seed: int


@dataclass(frozen=True, eq=False)
class Mending:
    """Each array has an entry for each pair of the corpus."""

    before: Summary
    shortcuts: Mapping[str, Shortcut]
    settings: Settings
    plain_reasons: Integers  # an index into REASONS for those that need no model, or KEPT
    kept: Floats  # 0 or 1, and with weights anything between
    probabilities: Floats  # of each label, by all the shortcuts jointly
    had_shortcuts: bool
    proofs: Sequence[Proof]  # one for each evaluated corpus

    @property
    def corpus(self) -> Corpus:
        return self.before.corpus

    @property
    def reasons(self) -> Integers:
        is_dropped = (self.plain_reasons == KEPT) & (self.kept == 0)
        return np.where(is_dropped, REASONS.index("shortcut"), self.plain_reasons)

    @property
    def weights(self) -> Floats:
        """`kept`, scaled to a mean of 1."""
        return self.kept / max(self.kept.mean(), 1e-30)

    @cached_property
    def left(self) -> Corpus:
        """The kept pairs, or a sample that is drawn by the weights."""
        draws = generator_for(self.settings.seed, "sample").random(len(self.kept))
        return self.corpus.take(draws * self.kept.max() < self.kept)

    @cached_property
    def proof(self) -> Proof:
        """The one that came out worst, which decides."""

        def badness(proof: Proof) -> tuple[int, float]:
            arm = proof.arms[MENDED]
            rank = (MET, UNDECIDED, NOT_MET).index(arm.verdict(self.settings.tolerance))
            return rank, arm.bound if arm.judged else 0

        return max(self.proofs, key=badness)

    @cached_property
    def verdict(self) -> str:
        usable = self.corpus.count_labels(self.plain_reasons == KEPT)
        least = np.maximum(SMALLEST_SHARE_LEFT * usable, FEWEST_PAIRS)
        if (self.left.count_labels() < least)[self.before.labels.common].any():
            return TOO_LITTLE_LEFT
        return self.proof.arms[MENDED].verdict(self.settings.tolerance)

    @cached_property
    def shortcuts_after(self) -> dict[str, Shortcut]:
        return {name: each.on(self.left) for name, each in self.shortcuts.items()}

    @cached_property
    def after(self) -> Summary | None:
        if self.verdict == TOO_LITTLE_LEFT:
            return None
        return summarize(self.left, self.shortcuts_after, self.settings.tolerance)

    @cached_property
    def vocabulary(self) -> dict[str, int]:
        """The number of distinct words in each arm."""
        arms = arms_of(self.corpus, self.kept, self.plain_reasons == KEPT, self.settings.seed)
        return {name: losses.vocabulary_size(self.corpus, each > 0) for name, each in arms.items()}

    @cached_property
    def thinned(self) -> list[losses.Thinned]:
        return losses.thinned_most(self.corpus, self.kept)
