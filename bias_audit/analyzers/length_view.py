"""The view of sentence length."""

from typing import Any

from bias_audit.analyzers.gain import Gain
from bias_audit.analyzers.shortcuts.length import Distribution, Length
from bias_audit.analyzers.views import ShortcutView, range_names, strongest_category
from bias_audit.data.arrays import Integers
from bias_audit.render import terms
from bias_audit.render.blocks import Block, Table
from bias_audit.render.charts import Chart, Curves
from bias_audit.render.examples import example_records, examples_block, spread_by_value
from bias_audit.render.numbers import MISSING, cited, count, flat, flat_test, percent, plain

_CHART_BINS = 30


class LengthView(ShortcutView[Length]):
    @property
    def sentence(self) -> str:
        return self.scheme.the(self.shortcut.side)

    def meaning(self, gain: Gain) -> str:
        havings = [f"{name} tokens in {self.sentence}" for name in range_names(self.shortcut)]
        strongest = strongest_category(self.shortcut, havings, gain)
        return f"The length of {self.sentence} hints at the label. {strongest}"

    def remedy(self) -> str:
        texts = "hypotheses" if self.scheme.is_nli else "sentences"
        return (
            f"Ask for {texts} of similar length under every label, or sample so that lengths match."
        )

    def settings(self) -> dict[str, Any]:
        return {"side": self.shortcut.side}

    def figures(self) -> dict[str, Any]:
        test, effect = self.shortcut.difference
        return {
            "lengths": {name: _record(each) for name, each in self.shortcut.by_label.items()},
            "epsilon_squared": effect,
            "test": plain(test),
            "examples": example_records(self.corpus, self._shown_pairs()),
        }

    def records(self) -> list[dict[str, Any]]:
        test, effect = self.shortcut.difference
        shared = {"epsilon_squared": effect, **flat_test(test)}
        by_label = self.shortcut.by_label.items()
        return [{"label": name, **_record(each), **shared} for name, each in by_label]

    def blocks(self) -> list[Block]:
        headers = [
            "Label",
            "Pairs",
            "Mean",
            "Min",
            "Lower quartile",
            "Median",
            "Upper quartile",
            "Max",
        ]
        rows = [[name, *_cells(each)] for name, each in self.shortcut.by_label.items()]
        reading = f"{self._reading()} {terms.TOKENS} {terms.INTERVALS}"
        return [
            Table(f"Length of {self.sentence} in tokens, by label", headers, rows, reading),
            examples_block(
                "Examples, from the shortest to the longest",
                self.corpus,
                self._shown_pairs(),
                detail=lambda pair: count(self.shortcut.values[pair], "token"),
            ),
        ]

    def charts(self) -> list[Chart]:
        starts, shares = self.shortcut.histogram(_CHART_BINS)
        series = {
            name: [row[label] for row in shares]
            for label, name in enumerate(self.corpus.label_names)
        }
        axes = f"Tokens in {self.sentence}", "Share of the label's pairs"
        return [Curves("Length by label", *axes, starts, series)]

    def _reading(self) -> str:
        test, effect = self.shortcut.difference
        if test is None:
            return "With one label or one length there is nothing to compare."
        if not test.significant:
            return f"Length does not clearly differ between the labels ({cited(test)})."
        means = {name: each.mean for name, each in self.shortcut.by_label.items() if each.mean}
        shortest, *_, longest = sorted(means, key=means.__getitem__)
        return (
            f"Length differs between the labels ({cited(test)}): the mean is {means[longest]:.1f} "
            f"tokens for {longest} and {means[shortest]:.1f} for {shortest}. With the pairs ranked "
            f"by length, the label explains {percent(effect)} of the variance of the ranks "
            "(epsilon squared)."
        )

    def _shown_pairs(self) -> Integers:
        return spread_by_value(self.shortcut.values, self.examples)


def _record(lengths: Distribution) -> dict[str, Any]:
    mean = flat("mean", lengths.mean_interval) | {"mean": lengths.mean}
    return {"pairs": lengths.pairs, **mean, **lengths.quantiles}


def _cells(lengths: Distribution) -> list[str]:
    mean = MISSING if lengths.mean is None else f"{lengths.mean:.1f}"
    if interval := lengths.mean_interval:
        mean += f" [{interval.low:.1f}, {interval.high:.1f}]"
    quantiles = (MISSING if each is None else f"{each:g}" for each in lengths.quantiles.values())
    return [count(lengths.pairs), mean, *quantiles]
