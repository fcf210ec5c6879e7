"""A view for each kind of shortcut, which a new one gets with no more work, or builds on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple, TypeVar

import numpy as np

from bias_audit.analyzers import cue_tables
from bias_audit.analyzers.cue_tables import Cue, CueTablesView, in_subset
from bias_audit.analyzers.cues import CueCounts, CueTable
from bias_audit.analyzers.gain import Gain
from bias_audit.analyzers.ranking import Subset, tops_of
from bias_audit.analyzers.shortcut import CategoryShortcut, CueShortcut, NumericShortcut, Shortcut
from bias_audit.analyzers.views import VIEWS, AnyShortcut, Gist, ShortcutView, view_for
from bias_audit.core.records import INLINE, ByLabel
from bias_audit.core.stats import Test, flat, flat_test
from bias_audit.core.work import cached_property
from bias_audit.data.arrays import Flags, Integers
from bias_audit.render import terms
from bias_audit.render.blocks import Block, Table
from bias_audit.render.charts import Chart, Intervals
from bias_audit.render.examples import ExamplePair, spread_by_value, spread_over
from bias_audit.render.numbers import MISSING, cited, count, pvalue, with_interval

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
class RuleView(CueTablesView[AnyShortcut]):
    """For a shortcut of any kind: the gold labels of the pairs that its rule gives each label."""

    header = "Predicted"

    @property
    def caption(self) -> str:
        return f"{self.title}: predicted labels"

    def meaning(self, gain: Gain) -> str:
        return "A rule that uses nothing else predicts the label better than chance."

    def definition(self) -> str:
        return "The cue is that the shortcut's rule gives this label."

    def cues(self) -> list[Cue]:
        return [
            Cue(table, name, f"the prediction {name}", {"predicted": name})
            for name, table in self._tables.items()
        ]

    def figures(self) -> RulePredictions:
        return RulePredictions({name: table.counts() for name, table in self._tables.items()})

    def verdict(self) -> str:
        return self._commonest.verdict()

    def gist(self) -> Gist:
        return cue_tables.gist(self._commonest.table, {"Predicted": self._commonest.name}, "")

    @property
    def _commonest(self) -> Cue:
        """Of the predictions. To take the most telling one would flatter its test."""
        return max(self.cues(), key=lambda cue: cue.table.with_cue.sum())

    @cached_property
    def _tables(self) -> dict[str, CueTable]:
        predicted, names = self.shortcut.held_out.argmax(axis=1), self.corpus.label_names
        return {name: CueTable.of(self.corpus, predicted == i) for i, name in enumerate(names)}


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
class CueView(CueTablesView[AnyCue]):
    """One cue, in the whole corpus and in each high-overlap subset."""

    header = "Subset"

    @property
    def having(self) -> str:
        """What completes "pairs with ...", as in "an antonym"."""
        return f"the cue '{self.name}'"

    @property
    def caption(self) -> str:
        return f"Pairs with {self.having}, among all pairs and the top ones by word overlap"

    def cues(self) -> list[Cue]:
        return [in_subset(*each, self.having) for each in self.shortcut.tables.items()]

    def leaning(self, labels: Flags) -> str:
        return strongest_category(self.shortcut, [None, self.having], labels)

    def settings(self) -> dict[str, Any]:
        return {"top": tops_of(self.shortcut.subsets)}

    def figures(self) -> OneCue:
        subsets = [CueInSubset(s, table.counts()) for s, table in self.shortcut.tables.items()]
        return OneCue(subsets, self.example_pairs())

    def drawn(self) -> tuple[str, list[Cue]]:
        return f"Pairs with {self.having}", [
            cue._replace(name=f"{cue.name} by overlap") if subset.top else cue
            for subset, cue in zip(self.shortcut.subsets, self.cues(), strict=True)
            if not subset.is_nearly_all
        ]

    @property
    def examples_caption(self) -> str:
        return f"Examples with {self.having}"

    def choose_examples(self) -> Integers:
        return spread_over(self.shortcut.cue & self.shortcut.subsets[0].members, self.examples)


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

    def leaning(self, labels: Flags) -> str:
        return strongest_category(self.shortcut, self.havings(), labels)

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
        strongest = self.leaning(self.labels_in_use)
        return f"The labels' shares differ by {self.quantity} ({cited(test)}). {strongest}"

    def table(self) -> Table:
        commonest = np.argsort(-self.corpus.count_labels(), kind="stable")[:_BRIEF_LABELS]
        return self._shares(sorted(commonest))

    def gist(self) -> Gist:
        test, value, leans_to, share = self.shortcut.association, MISSING, MISSING, None
        if test:
            filled = np.flatnonzero(self.shortcut.counts.any(axis=1)).tolist()
            strongest, label = self.shortcut.strongest(filled, self.labels_in_use)
            value, leans_to = self.bin_names()[strongest], self.corpus.label_names[label]
            share = self.shortcut.label_shares[strongest][label]
        return Gist(
            test,
            {"Value": value, "Leans to": leans_to},
            {"Share %": with_interval(share), "p": pvalue(test)},
            "The value is the decile that leans most to a label, and the share is that label's "
            "there. p tests whether the deciles differ in their labels.",
        )

    def tables(self) -> list[Block]:
        return [self._shares(range(len(self.corpus.label_names)), self.verdict())]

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

    def choose_examples(self) -> Integers:
        return spread_by_value(self.shortcut.values, self.examples)

    def about(self, pair: int) -> str:
        return f"value {self.shortcut.values[pair]:g}"

    def _shares(self, labels: Sequence[int], reading: str = "") -> Table:
        has_all = len(labels) == len(self.corpus.label_names)
        note = "Each row's shares add up to 100." if has_all else "These are the commonest labels."
        bins = zip(self.bin_names(), self.shortcut.counts, self.shortcut.label_shares, strict=True)
        rows = [
            [name, count(counts.sum()), *(with_interval(shares[label]) for label in labels)]
            for name, counts, shares in bins
        ]
        return Table(
            f"Share of each label by {self.quantity}, %",
            ["Value", "Pairs", *(self.corpus.label_names[label] for label in labels)],
            rows,
            reading,
            footnotes=[note, terms.INTERVALS],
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
