"""Sentence length by label (Gururangan et al. 2018)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bias_audit.analyzers.sharing import sharing_in
from bias_audit.analyzers.shortcut import NumericShortcut, ProbedCue
from bias_audit.core import stats
from bias_audit.data.arrays import Integers
from bias_audit.data.corpus import Corpus

QUANTILES = {"min": 0, "lower_quartile": 0.25, "median": 0.5, "upper_quartile": 0.75, "max": 1}


@dataclass(frozen=True)
class Distribution:
    """The lengths under one label. A label with no pairs has no figures."""

    pairs: int
    mean: float | None
    mean_interval: stats.Estimate | None
    quantiles: dict[str, float | None]


@dataclass(frozen=True, eq=False)
class Length(NumericShortcut):
    side: str = "hypothesis"

    title = "Length"
    needs_words = True

    def measure(self) -> Integers:
        return self.corpus.tokens.lengths[self.corpus.side(self.side)]

    @cached_property
    def by_label(self) -> dict[str, Distribution]:
        effects = sharing_in(self.corpus).mean_effects(self.values)
        return dict(
            zip(self.corpus.label_names, map(_distribution, self._groups(), effects), strict=True)
        )

    @cached_property
    def difference(self) -> tuple[stats.Test | None, float | None]:
        """The test, and the share of the variance in rank that the label explains."""
        counts = np.bincount(self.values)
        ranks = (np.cumsum(counts) - counts / 2)[self.values]
        effect = sharing_in(self.corpus).test_effect(ranks)
        return stats.kruskal_wallis([each for each in self._groups() if len(each)], effect)

    def histogram(self, bins: int) -> tuple[range, list[list[stats.Estimate | None]]]:
        """Where each bin starts, and its share of each label. The longest 1% are left out."""
        longest = int(np.quantile(self.values, 0.99, method="higher"))
        starts = range(0, longest + 1, longest // bins + 1)
        shown = self.values <= longest
        in_bins = (shown & (self.values // starts.step == each) for each in range(len(starts)))
        return starts, list(map(sharing_in(self.corpus).shares_by_label, in_bins))

    def pair_columns(self, name: str) -> dict[str, Any]:
        return {f"{self.side}_length": self.values}

    def probed_cues(self, name: str, probed: Corpus) -> Iterator[ProbedCue]:
        """The probe leaves length out."""
        yield from ()

    def _groups(self) -> list[Any]:
        labels = self.corpus.label_ids
        return [self.values[labels == label] for label in range(len(self.corpus.label_names))]


def _distribution(lengths: Integers, design_effect: float) -> Distribution:
    if len(lengths) == 0:
        return Distribution(0, None, None, dict.fromkeys(QUANTILES))
    quantiles = np.quantile(lengths, list(QUANTILES.values())).tolist()
    named = dict(zip(QUANTILES, quantiles, strict=True))
    return Distribution(
        len(lengths), float(lengths.mean()), stats.mean(lengths, design_effect), named
    )
