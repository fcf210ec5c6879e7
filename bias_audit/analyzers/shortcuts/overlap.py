"""Word overlap between premise and hypothesis (Dasgupta et al. 2018, Table 3)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from bias_audit.analyzers.cues import CueTable
from bias_audit.analyzers.ranking import TENTH, Subset, Tops, highest, overlap_rates, subsets
from bias_audit.analyzers.sharing import sharing_in
from bias_audit.analyzers.shortcut import NumericShortcut, Options, ProbedCue
from bias_audit.core.stats import Estimate
from bias_audit.data.arrays import Floats, Integers
from bias_audit.data.corpus import Corpus


@dataclass(frozen=True, eq=False)
class Overlap(NumericShortcut):
    top: Tops = None
    measured_by: str = "rate"

    title = "Word overlap"
    family = "overlap"
    needs_words = True
    probe_order = 1

    @classmethod
    def of(cls, corpus: Corpus, options: Options) -> Self:
        return cls(corpus, options.top)

    def measure(self) -> Floats:
        return overlap_rates(self.corpus, self.measured_by)

    @cached_property
    def tables(self) -> list[tuple[Subset, CueTable]]:
        """Each subset's labels against those of the other pairs."""
        chosen = subsets(self.corpus, self.top, self.measured_by)
        return [(subset, CueTable.of(self.corpus, subset.members)) for subset in chosen]

    def by_tenth(self) -> tuple[Floats, list[list[Estimate | None]]]:
        """The values to the nearest 0.1, and the share of each label at each."""
        tenths, bins = np.unique(np.rint(self.values * 10), return_inverse=True)
        sharing = sharing_in(self.corpus)
        return tenths / 10, [sharing.label_shares(bins == each) for each in range(len(tenths))]

    def highest_pairs(self, number: int) -> Integers:
        if number == 0:
            return np.empty(0, int)
        pairs = np.flatnonzero(highest(self.measure(), min(number, len(self.corpus))).members)
        return pairs[np.argsort(-self.values[pairs], kind="stable")]

    def pair_columns(self, name: str) -> dict[str, Any]:
        ranks = np.empty(len(self.values), np.int64)
        ranks[np.argsort(-self.values, kind="stable")] = np.arange(1, len(ranks) + 1)
        return {"overlap": self.values, "overlap_rank": ranks}

    def probed_cues(self, name: str, probed: Corpus) -> Iterator[ProbedCue]:
        for subset in subsets(self.corpus, (TENTH,) if self.top is None else self.top)[1:]:
            cut = subset.rate_at_cut or 0.0
            yield ProbedCue(
                f"{name} >= {cut:.3f}", self.values >= cut, self.on(probed).values >= cut
            )
