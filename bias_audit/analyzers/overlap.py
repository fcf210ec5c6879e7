"""Word overlap between premise and hypothesis (Dasgupta et al. 2018, Table 3)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from bias_audit.analyzers.common import audit, cross
from bias_audit.analyzers.cues import CueTable
from bias_audit.analyzers.examples import Phrases, example_records, examples_block
from bias_audit.analyzers.gain import Shortcut, category_shortcut, deciles
from bias_audit.analyzers.ranking import MEASURES, Subset, Top, highest, overlap_rates, subsets
from bias_audit.corpus.arrays import Floats, Integers
from bias_audit.corpus.pairs import Corpus
from bias_audit.corpus.reading import CorpusLike
from bias_audit.errors import UsageError, require_at_least, require_choice
from bias_audit.output.blocks import Block, Table
from bias_audit.output.charts import Chart, Curves
from bias_audit.output.numbers import count, flat, flat_test, percent, plain, pvalue, with_interval
from bias_audit.results import Findings, Result
from bias_audit.stats import Estimate, proportion


def overlap(
    corpus: CorpusLike | None = None,
    *,
    top: Top = None,
    measure: str = "rate",
    paper: bool = False,
    by: str | None = None,
    examples: int = 3,
) -> Result:
    """Rank pairs by shared words, and compare the labels of the `top` ones with the rest.

    `measure` is `rate` (the paper's: the share of both sentences' tokens that occur in the other),
    `jaccard`, or `coverage` (the share of the hypothesis that occurs in the premise).
    """
    require_choice("--measure", measure, MEASURES)
    require_at_least("--examples", examples, 0)
    if paper and measure != "rate":
        raise UsageError(
            f"--paper ranks by the paper's rate, so cannot go with --measure {measure}."
        )
    return audit(partial(analyze, top=top, measure=measure, examples=examples), corpus, by)


def analyze(corpus: Corpus, top: Top = None, measure: str = "rate", examples: int = 3) -> "Overlap":
    rates = overlap_rates(corpus, measure)
    return Overlap(corpus, measure, rates, subsets(corpus, top, measure), examples)


@dataclass(frozen=True, eq=False)
class Overlap(Findings):
    analysis = "overlap"
    title = "Word overlap"

    corpus: Corpus
    measure: str
    rates: Floats
    subsets: Sequence[Subset]
    examples: int

    @cached_property
    def tables(self) -> list[tuple[Subset, CueTable]]:
        return [(subset, CueTable.of(self.corpus, subset.members)) for subset in self.subsets]

    def settings(self) -> dict[str, Any]:
        return {"measure": self.measure, "top": [subset.top for subset in self.subsets[1:]]}

    def figures(self) -> dict[str, Any]:
        shown = self._highest_pairs()
        examples = zip(example_records(self.corpus, shown), self.rates[shown].tolist(), strict=True)
        return {
            "subsets": [
                subset.to_dict()
                | {
                    "pairs": int(table.with_cue.sum()),
                    "labels": self.corpus.by_label(table.with_cue),
                    "share": self.corpus.by_label(list(map(plain, _shares(table.with_cue)))),
                    "test": plain(table.test),
                }
                for subset, table in self.tables
            ],
            "examples": [record | {"overlap": rate} for record, rate in examples],
        }

    def blocks(self) -> list[Block]:
        names = self.corpus.label_names
        shares = [
            [subset.name, name, count(pairs), with_interval(share)]
            for subset, table in self.tables
            for name, pairs, share in zip(
                names, table.with_cue, _shares(table.with_cue), strict=True
            )
        ]
        cuts = [
            [
                s.name,
                f"{s.rate_at_cut:.3f}",
                count(s.tied_at_cut),
                count(s.tied_inside),
                pvalue(t.test),
            ]
            for s, t in self.tables[1:]
        ]
        return [
            Table(
                f"Labels by overlap ({self.measure})",
                ["Subset", "Label", "Pairs", "Share %"],
                shares,
                self._reading(),
                text_columns=(0, 1),
            ),
            Table(
                "Where each subset is cut",
                [
                    "Subset",
                    "Overlap at cut",
                    "Pairs tied there",
                    "Of them inside",
                    "p against rest",
                ],
                cuts,
                "Pairs that tie at a cut are taken in file order.",
            ),
            examples_block(
                "The pairs with the highest overlap",
                self.corpus,
                self._highest_pairs(),
                self._shared_words,
                lambda pair: f"overlap {self.rates[pair]:.3f}",
            ),
        ]

    def records(self) -> list[dict[str, Any]]:
        return [
            {"subset": subset.key, "label": name, "pairs": int(table.with_cue[label])}
            | flat("share", _shares(table.with_cue)[label])
            | {"rate_at_cut": subset.rate_at_cut, "tied_at_cut": subset.tied_at_cut}
            | flat_test(table.test)
            for subset, table in self.tables
            for label, name in enumerate(self.corpus.label_names)
        ]

    def pair_columns(self) -> dict[str, Any]:
        ranks = np.empty(len(self.rates), np.int64)
        ranks[np.argsort(-self.rates, kind="stable")] = np.arange(1, len(ranks) + 1)
        return {"overlap": self.rates, "overlap_rank": ranks}

    def charts(self) -> list[Chart]:
        tenths, bins = np.unique(np.rint(self.rates * 10), return_inverse=True)
        shares = [_shares(counts) for counts in cross(self.corpus, bins, len(tenths))]
        series = dict(zip(self.corpus.label_names, zip(*shares, strict=True), strict=True))
        axis = f"Overlap ({self.measure}), to the nearest 0.1"
        return [Curves("Label share against overlap", axis, "Share", list(tenths / 10), series)]

    def shortcut(self) -> Shortcut:
        bins = deciles(self.rates)
        counts = cross(self.corpus, bins, int(bins.max()) + 1)
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        label = int((shares[-1] - shares[0]).argmax())
        return category_shortcut(
            self.corpus,
            bins,
            title="Word overlap",
            coverage=1.0,
            meaning=f"Shared words hint at the label: {percent(shares[-1, label])} of the pairs in "
            f"the top decile of overlap are {self.corpus.label_names[label]}, against "
            f"{percent(shares[0, label])} in the bottom one.",
            remedy="Give every label both close copies of the premise and free paraphrases.",
        )

    def _reading(self) -> str:
        return self.tables[1][1].reading("the highest overlap") if len(self.tables) > 1 else ""

    def _highest_pairs(self) -> Integers:
        if not self.examples:
            return np.empty(0, int)
        pairs = np.flatnonzero(highest(self.rates, min(self.examples, len(self.rates))).members)
        return pairs[np.argsort(-self.rates[pairs], kind="stable")]

    def _shared_words(self, pair: int) -> tuple[Phrases, Phrases]:
        tokens = self.corpus.tokens
        premise = set(tokens[self.corpus.premise_ids[pair]])
        shared = [[word] for word in premise.intersection(tokens[self.corpus.hypothesis_ids[pair]])]
        return shared, shared


def _shares(counts: Integers) -> list[Estimate | None]:
    return [proportion(pairs, counts.sum()) for pairs in counts]
