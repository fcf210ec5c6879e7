"""Sentence length by label (Gururangan et al. 2018)."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from bias_audit import stats
from bias_audit.analyzers.common import audit, cross
from bias_audit.analyzers.examples import example_records, examples_block
from bias_audit.analyzers.gain import Shortcut, category_shortcut, deciles
from bias_audit.corpus.arrays import Integers
from bias_audit.corpus.pairs import Corpus
from bias_audit.corpus.reading import CorpusLike
from bias_audit.errors import require_at_least, require_choice
from bias_audit.output.blocks import Block, Table
from bias_audit.output.charts import Chart, Curves
from bias_audit.output.numbers import MISSING, cited, count, flat, flat_test, percent, plain
from bias_audit.results import Findings, Result

_QUANTILES = {"min": 0, "lower_quartile": 0.25, "median": 0.5, "upper_quartile": 0.75, "max": 1}
_CHART_BINS = 30


def length(
    corpus: CorpusLike | None = None,
    *,
    side: str = "hypothesis",
    by: str | None = None,
    examples: int = 0,
) -> Result:
    """Compare the labels by the number of tokens in the `hypothesis` or the `premise`."""
    require_choice("--side", side, ("hypothesis", "premise"))
    require_at_least("--examples", examples, 0)
    return audit(partial(analyze, side=side, examples=examples), corpus, by)


def analyze(corpus: Corpus, side: str = "hypothesis", examples: int = 0) -> "Lengths":
    return Lengths(corpus, side, corpus.tokens.lengths[corpus.side(side)], examples)


@dataclass(frozen=True, eq=False)
class Lengths(Findings):
    analysis = "length"
    title = "Length"

    corpus: Corpus
    side: str
    lengths: Integers
    examples: int

    @cached_property
    def by_label(self) -> dict[str, Integers]:
        names, labels = self.corpus.label_names, self.corpus.label_ids
        return {name: self.lengths[labels == label] for label, name in enumerate(names)}

    @cached_property
    def difference(self) -> tuple[stats.Test | None, float | None]:
        """The test, and the share of the variance in rank that the label explains."""
        return stats.kruskal_wallis([each for each in self.by_label.values() if len(each)])

    def settings(self) -> dict[str, Any]:
        return {"side": self.side}

    def figures(self) -> dict[str, Any]:
        test, effect = self.difference
        return {
            "lengths": {name: _describe(each) for name, each in self.by_label.items()},
            "epsilon_squared": effect,
            "test": plain(test),
            "examples": example_records(self.corpus, self._shown_pairs()),
        }

    def records(self) -> list[dict[str, Any]]:
        test, effect = self.difference
        shared = {"epsilon_squared": effect, **flat_test(test)}
        return [
            {"label": name, **_describe(each), **shared} for name, each in self.by_label.items()
        ]

    def blocks(self) -> list[Block]:
        def cells(row: dict[str, Any]) -> list[str]:
            mean = MISSING if row["mean"] is None else "{mean:.1f}"
            mean += "" if row["mean_low"] is None else " [{mean_low:.1f}, {mean_high:.1f}]"
            quantiles = (MISSING if row[name] is None else f"{row[name]:g}" for name in _QUANTILES)
            return [row["label"], count(row["pairs"]), mean.format(**row), *quantiles]

        headers = ["Label", "Pairs", "Mean", "Min", "25%", "Median", "75%", "Max"]
        rows = list(map(cells, self.records()))
        return [
            Table(f"Tokens in the {self.side}", headers, rows, self._reading()),
            examples_block(
                "From the shortest to the longest",
                self.corpus,
                self._shown_pairs(),
                detail=lambda pair: count(self.lengths[pair], "token"),
            ),
        ]

    def pair_columns(self) -> dict[str, Any]:
        return {f"{self.side}_length": self.lengths}

    def charts(self) -> list[Chart]:
        longest = int(np.quantile(self.lengths, 0.99, method="higher"))
        step = longest // _CHART_BINS + 1
        counts = cross(
            self.corpus, self.lengths // step, longest // step + 1, self.lengths <= longest
        )
        series = {
            name: [stats.proportion(pairs, len(each)) for pairs in counts[:, label]]
            for label, (name, each) in enumerate(self.by_label.items())
        }
        axes = f"Tokens in the {self.side}", "Share of the label's pairs"
        return [Curves("Length by label", *axes, range(0, longest + 1, step), series)]

    def shortcut(self) -> Shortcut:
        return category_shortcut(
            self.corpus,
            deciles(self.lengths),
            (self.side,),
            title="Length",
            coverage=1.0,
            meaning=f"The length of the {self.side} hints at the label. {self._reading()}",
            remedy="Ask for hypotheses of similar length under every label, or sample so that "
            "lengths match.",
        )

    def _reading(self) -> str:
        test, effect = self.difference
        if test is None:
            return "With one label or one length there is nothing to compare."
        if not test.significant:
            return f"Length does not clearly differ between the labels ({cited(test)})."
        means = {name: each.mean() for name, each in self.by_label.items() if len(each)}
        shortest, *_, longest = sorted(means, key=means.__getitem__)
        return (
            f"On average {longest} has {means[longest]:.1f} tokens and {shortest} "
            f"{means[shortest]:.1f}; the label explains {percent(effect)} of the variance in rank "
            f"(epsilon squared; {cited(test)})."
        )

    def _shown_pairs(self) -> Integers:
        places = np.linspace(0, len(self.lengths) - 1, min(self.examples, len(self.lengths)))
        return np.argsort(self.lengths, kind="stable")[places.astype(int)]


def _describe(lengths: Integers) -> dict[str, Any]:
    quantiles = {
        n: float(np.quantile(lengths, q)) if len(lengths) else None for n, q in _QUANTILES.items()
    }
    mean = flat("mean", stats.mean(lengths)) | {
        "mean": float(lengths.mean()) if len(lengths) else None
    }
    return {"pairs": len(lengths), **mean, **quantiles}
