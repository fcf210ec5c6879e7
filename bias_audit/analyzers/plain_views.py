"""A view for each kind of shortcut, which a new one gets with no more work, or builds on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple, TypeVar

import numpy as np

from bias_audit.analyzers import cue_tables
from bias_audit.analyzers.cue_tables import Gist
from bias_audit.analyzers.cues import CueCounts, CueTable
from bias_audit.analyzers.gain import Gain
from bias_audit.analyzers.ranking import Subset
from bias_audit.analyzers.shortcut import CategoryShortcut, CueShortcut, NumericShortcut, Shortcut
from bias_audit.analyzers.views import VIEWS, AnyShortcut, ShortcutView, view_for
from bias_audit.core.records import INLINE, ByLabel
from bias_audit.core.stats import Test
from bias_audit.core.work import cached_property
from bias_audit.data.arrays import Flags, Integers
from bias_audit.render import terms
from bias_audit.render.blocks import Block, Table
from bias_audit.render.charts import Chart, Intervals
from bias_audit.render.examples import ExamplePair, spread_by_value, spread_over
from bias_audit.render.numbers import MISSING, cited, count, flat, flat_test, pvalue, with_interval

AnyCue = TypeVar("AnyCue", bound=CueShortcut)
AnyNumber = TypeVar("AnyNumber", bound=NumericShortcut)

_BRIEF_LABELS = 3  # columns


def view_class(kind: type[Shortcut]) -> type[ShortcutView[Any]]:
    return next(VIEWS[each] for each in kind.__mro__ if each in VIEWS)


def view_of(name: str, shortcut: Shortcut, examples: int) -> ShortcutView[Any]:
    return view_class(type(shortcut))(name, shortcut, examples)


class RulePredictions(NamedTuple):
    predictions: Annotated[ByLabel[CueCounts], "The pairs to which the rule gives that label."]


@view_for(Shortcut)
class RuleView(ShortcutView[AnyShortcut]):
    """For a shortcut of any kind: the gold labels of the pairs that its rule gives each label."""

    def meaning(self, gain: Gain) -> str:
        return "A rule that uses nothing else predicts the label better than chance."

    def figures(self) -> RulePredictions:
        return RulePredictions({name: table.counts() for name, table in self._tables.items()})

    def verdict(self) -> str:
        return cue_tables.reading(
            self._tables[self._commonest], f"the prediction {self._commonest}"
        )

    def table(self) -> Table:
        return cue_tables.stacked("The rule's predictions", "Predicted", self._tables, self._CUE)

    def gist(self) -> Gist:
        return cue_tables.gist(self._tables[self._commonest], {"Predicted": self._commonest})

    def tables(self) -> list[Block]:
        return [
            cue_tables.block(table, f"Predicted {name}", f"the prediction {name}", self._CUE)
            for name, table in self._tables.items()
        ]

    def records(self) -> list[dict[str, Any]]:
        tables = self._tables.items()
        return [row for name, table in tables for row in cue_tables.records(table, predicted=name)]

    def charts(self) -> list[Chart]:
        return [cue_tables.chart(f"{self.title}: predicted labels", self._tables)]

    _CUE = "The cue is that the shortcut's rule gives this label."

    @cached_property
    def _tables(self) -> dict[str, CueTable]:
        predicted, names = self.shortcut.held_out.argmax(axis=1), self.corpus.label_names
        return {name: CueTable.of(self.corpus, predicted == i) for i, name in enumerate(names)}

    @property
    def _commonest(self) -> str:
        """Of the predictions. To take the most telling one would flatter its test."""
        return max(self._tables, key=lambda name: self._tables[name].with_cue.sum())


class CueInSubset(NamedTuple):
    subset: Annotated[Subset, INLINE]
    counts: Annotated[CueCounts, INLINE]


@dataclass(frozen=True)
class OneCue:
    subsets: Annotated[
        list[CueInSubset], "The cue in the whole corpus, then in each `--top` subset."
    ]
    examples: Annotated[list[ExamplePair], "Pairs that have the cue."]


@view_for(CueShortcut)
class CueView(ShortcutView[AnyCue]):
    """One cue, in the whole corpus and in each high-overlap subset."""

    @property
    def having(self) -> str:
        """What completes "pairs with ...", as in "an antonym"."""
        return f"the cue '{self.name}'"

    def definition(self) -> str:
        """For the tables' footnote: which pairs have the cue."""
        return ""

    def meaning(self, gain: Gain) -> str:
        return strongest_category(self.shortcut, [None, self.having], gain.labels)

    def settings(self) -> dict[str, Any]:
        return {"top": [subset.top for subset in self.shortcut.subsets[1:]]}

    def figures(self) -> OneCue:
        subsets = [CueInSubset(subset, table.counts()) for subset, table in self.shortcut.tables]
        return OneCue(subsets, self.example_pairs())

    def verdict(self) -> str:
        return cue_tables.reading(self._whole, self.having)

    def table(self) -> Table:
        tables = {cue_tables.subset_name(subset): table for subset, table in self.shortcut.tables}
        caption = f"Pairs with {self.having}, among all pairs and the top ones by word overlap"
        return cue_tables.stacked(caption, "Subset", tables, self.definition())

    def gist(self) -> Gist:
        return cue_tables.gist(self._whole)

    def tables(self) -> list[Block]:
        return [
            cue_tables.block(
                table,
                f"Pairs with {self.having}, among {cue_tables.subset_phrase(subset)}",
                self.having,
                self.definition(),
            )
            for subset, table in self.shortcut.tables
        ]

    def records(self) -> list[dict[str, Any]]:
        return cue_tables.records_by_subset(self.shortcut.tables)

    def charts(self) -> list[Chart]:
        tables = {
            cue_tables.subset_name(subset, ranked_by=" by overlap"): table
            for subset, table in self.shortcut.tables
            if not subset.is_nearly_all
        }
        return [cue_tables.chart(f"Pairs with {self.having}", tables)]

    @property
    def examples_caption(self) -> str:
        return f"Examples with {self.having}"

    def shown_pairs(self) -> Integers:
        return spread_over(self.shortcut.cue & self.shortcut.subsets[0].members, self.examples)

    @property
    def _whole(self) -> CueTable:
        return self.shortcut.tables[0][1]


class Bin(NamedTuple):
    min: Annotated[float, "The lowest value in it."]
    max: Annotated[float, "The highest."]
    pairs: Annotated[int, "Its size."]
    labels: Annotated[ByLabel[int], "How many of its pairs have each label."]


@dataclass(frozen=True)
class Deciles:
    bins: Annotated[list[Bin], "The pairs by decile of the value."]
    test: Annotated[Test | None, "Whether the bins differ in their labels."]
    examples: Annotated[list[ExamplePair], "Pairs from the lowest value to the highest."]


@view_for(NumericShortcut)
class BinsView(ShortcutView[AnyNumber]):
    """A number, in bins."""

    examples_caption = "Examples, from the lowest value to the highest"

    @property
    def quantity(self) -> str:
        return f"the value of '{self.name}'"

    def bin_names(self) -> list[str]:
        return range_names(self.shortcut)

    def havings(self) -> list[str]:
        """What completes "pairs with ..." for each bin."""
        return [f"a value of {name}" for name in self.bin_names()]

    def meaning(self, gain: Gain) -> str:
        return strongest_category(self.shortcut, self.havings(), gain.labels)

    def figures(self) -> Deciles:
        bins = [
            Bin(low, high, int(counts.sum()), self.corpus.by_label(counts))
            for (low, high), counts in zip(self.shortcut.ranges, self.shortcut.counts, strict=True)
        ]
        return Deciles(bins, self.shortcut.association, self.example_pairs())

    def verdict(self) -> str:
        test = self.shortcut.association
        if test is None:
            return "With one label or one value there is nothing to compare."
        if not test.significant:
            return f"The labels' shares do not clearly differ by {self.quantity} ({cited(test)})."
        strongest = strongest_category(self.shortcut, self.havings(), self._labels)
        return f"The labels' shares differ by {self.quantity} ({cited(test)}). {strongest}"

    def table(self) -> Table:
        labels = np.argsort(-self.corpus.count_labels(), kind="stable")
        if len(labels) <= _BRIEF_LABELS:
            return self._shares(sorted(labels), "Each row's shares add up to 100.")
        return self._shares(sorted(labels[:_BRIEF_LABELS]), "These are the commonest labels.")

    def gist(self) -> Gist:
        test, words = self.shortcut.association, [MISSING, MISSING]
        share = None
        if test:
            filled = np.flatnonzero(self.shortcut.counts.any(axis=1)).tolist()
            strongest, label = self.shortcut.strongest(filled, self._labels)
            words = [self.bin_names()[strongest], self.corpus.label_names[label]]
            share = self.shortcut.label_shares[strongest][label]
        return Gist(
            test,
            dict(zip(["Value", "Leans to"], words, strict=True)),
            {"Share %": with_interval(share), "p": pvalue(test)},
            "The value is the decile that leans most to a label, and the share is that label's "
            "there. p tests whether the deciles differ in their labels.",
        )

    def tables(self) -> list[Block]:
        labels = range(len(self.corpus.label_names))
        return [self._shares(labels, "Each row's shares add up to 100.", self.verdict())]

    def records(self) -> list[dict[str, Any]]:
        return [
            {"min": low, "max": high, "label": name, "pairs": int(pairs)}
            | flat("share", share)
            | flat_test(self.shortcut.association)
            for (low, high), counts, shares in zip(
                self.shortcut.ranges, self.shortcut.counts, self.shortcut.label_shares, strict=True
            )
            for name, pairs, share in zip(self.corpus.label_names, counts, shares, strict=True)
        ]

    def charts(self) -> list[Chart]:
        series = cue_tables.series(self.corpus.label_names, self.shortcut.label_shares)
        axis = "Share of the pairs with that value (%)"
        return [Intervals(f"Labels by '{self.name}'", axis, self.bin_names(), series)]

    def shown_pairs(self) -> Integers:
        return spread_by_value(self.shortcut.values, self.examples)

    def about(self, pair: int) -> str:
        return f"value {self.shortcut.values[pair]:g}"

    @property
    def _labels(self) -> Flags:
        return self.corpus.count_labels() > 0

    def _shares(self, labels: Sequence[int], footnote: str, reading: str = "") -> Table:
        rows = [
            [name, count(counts.sum()), *(with_interval(shares[label]) for label in labels)]
            for name, counts, shares in zip(
                self.bin_names(), self.shortcut.counts, self.shortcut.label_shares, strict=True
            )
        ]
        return Table(
            f"Share of each label by {self.quantity}, %",
            ["Value", "Pairs", *(self.corpus.label_names[label] for label in labels)],
            rows,
            reading,
            footnotes=[footnote, terms.INTERVALS],
        )


def strongest_category(
    shortcut: CategoryShortcut, havings: Sequence[str | None], labels: Flags
) -> str:
    """A sentence on the category that says most about one of these labels.

    Each of `havings` completes "pairs with ..." for a category; None passes that category over.
    """
    counts = shortcut.counts
    candidates = [index for index, row in enumerate(counts) if havings[index] and row.any()]
    category, label = shortcut.strongest(candidates, labels)
    name, having = shortcut.corpus.label_names[label], str(havings[category])
    return cue_tables.leaning(name, counts[category], counts.sum(axis=0), label, having)


def range_names(shortcut: NumericShortcut, form: str = "g") -> list[str]:
    ends = ((format(low, form), format(high, form)) for low, high in shortcut.ranges)
    return [low if low == high else f"{low} to {high}" for low, high in ends]
