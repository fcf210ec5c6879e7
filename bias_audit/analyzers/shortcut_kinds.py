"""A view for each kind of shortcut, which a new shortcut gets with no more work."""

from typing import Any, TypeVar

from bias_audit.analyzers import cue_tables, subsets
from bias_audit.analyzers.cues import CueTable
from bias_audit.analyzers.gain import Gain
from bias_audit.analyzers.shortcut import CueShortcut, NumericShortcut, Shortcut
from bias_audit.analyzers.views import ShortcutView, range_names, strongest_category
from bias_audit.data.arrays import Integers
from bias_audit.render import terms
from bias_audit.render.blocks import Block, Table
from bias_audit.render.charts import Chart, Intervals
from bias_audit.render.examples import (
    Phrases,
    example_records,
    examples_block,
    spread_by_value,
    spread_over,
)
from bias_audit.render.numbers import cited, count, flat, flat_test, plain, with_interval

AnyCue = TypeVar("AnyCue", bound=CueShortcut)
AnyNumber = TypeVar("AnyNumber", bound=NumericShortcut)


class RuleView(ShortcutView[Shortcut]):
    """For a shortcut of any kind: the gold labels of the pairs that its rule gives each label."""

    def meaning(self, gain: Gain) -> str:
        return "A rule that uses nothing else predicts the label better than chance."

    def figures(self) -> dict[str, Any]:
        return {"predictions": {name: cue_tables.as_json(t) for name, t in self._tables().items()}}

    def blocks(self) -> list[Block]:
        tables = [
            cue_tables.block(table, f"Predicted {name}", f"the prediction {name}")
            for name, table in self._tables().items()
        ]
        return cue_tables.with_key(tables, "The cue is that the shortcut's rule gives this label.")

    def records(self) -> list[dict[str, Any]]:
        tables = self._tables().items()
        return [row for name, table in tables for row in cue_tables.records(table, predicted=name)]

    def charts(self) -> list[Chart]:
        return [cue_tables.chart(f"{self.title}: predicted labels", self._tables())]

    def _tables(self) -> dict[str, CueTable]:
        predicted, names = self.shortcut.held_out.argmax(axis=1), self.corpus.label_names
        return {name: CueTable.of(self.corpus, predicted == i) for i, name in enumerate(names)}


class CueView(ShortcutView[AnyCue]):
    """One cue, in the whole corpus and in each high-overlap subset."""

    @property
    def having(self) -> str:
        """What completes "pairs with ...", as in "an antonym"."""
        return f"the cue '{self.name}'"

    def definition(self) -> str:
        """A sentence that says which pairs have the cue."""
        return ""

    def meaning(self, gain: Gain) -> str:
        return strongest_category(self.shortcut, [None, self.having], gain)

    def settings(self) -> dict[str, Any]:
        return {"top": [subset.top for subset in self.shortcut.subsets[1:]]}

    def figures(self) -> dict[str, Any]:
        return {
            "subsets": subsets.tables_json(self.shortcut.tables),
            "examples": example_records(self.corpus, self._shown_pairs()),
        }

    def blocks(self) -> list[Block]:
        tables = [
            cue_tables.block(
                table, f"Pairs with {self.having}, among {subsets.phrase(subset)}", self.having
            )
            for subset, table in self.shortcut.tables
        ]
        caption = f"Examples with {self.having}"
        examples = examples_block(caption, self.corpus, self._shown_pairs(), self.marks)
        return [*cue_tables.with_key(tables, self.definition()), *self.detail_blocks(), examples]

    def detail_blocks(self) -> list[Block]:
        return []

    def marks(self, pair: int) -> tuple[Phrases, Phrases]:
        return (), ()

    def records(self) -> list[dict[str, Any]]:
        return [
            record
            for subset, table in self.shortcut.tables
            for record in cue_tables.records(table, subset=subsets.key(subset))
        ]

    def charts(self) -> list[Chart]:
        tables = {
            subsets.name(subset, ranked_by=" by overlap"): table
            for subset, table in self.shortcut.tables
            if not subsets.is_nearly_all(subset)
        }
        return [cue_tables.chart(f"Pairs with {self.having}", tables)]

    def _shown_pairs(self) -> Integers:
        return spread_over(self.shortcut.cue & self.shortcut.subsets[0].members, self.examples)


class BinsView(ShortcutView[AnyNumber]):
    """A number, in bins."""

    @property
    def quantity(self) -> str:
        return f"the value of '{self.name}'"

    def meaning(self, gain: Gain) -> str:
        return strongest_category(
            self.shortcut, [f"a value of {name}" for name in self.bin_names()], gain
        )

    def figures(self) -> dict[str, Any]:
        bins = [
            {
                "min": low,
                "max": high,
                "pairs": int(counts.sum()),
                "labels": self.corpus.by_label(counts),
            }
            for (low, high), counts in zip(self.shortcut.ranges, self.shortcut.counts, strict=True)
        ]
        return {
            "bins": bins,
            "test": plain(self.shortcut.association),
            "examples": example_records(self.corpus, self._shown_pairs()),
        }

    def blocks(self) -> list[Block]:
        rows = [
            [
                name,
                count(counts.sum()),
                *map(with_interval, shares),
            ]
            for name, counts, shares in zip(
                self.bin_names(), self.shortcut.counts, self.shortcut.label_shares, strict=True
            )
        ]
        headers = ["Value", "Pairs", *self.corpus.label_names]
        return [
            Table(
                f"Share of each label by {self.quantity}, %",
                headers,
                rows,
                self._reading(),
            ),
            examples_block(
                "Examples, from the lowest value to the highest",
                self.corpus,
                self._shown_pairs(),
                detail=lambda pair: f"value {self.shortcut.values[pair]:g}",
            ),
        ]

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
        series = {
            name: [shares[label] for shares in self.shortcut.label_shares]
            for label, name in enumerate(self.corpus.label_names)
        }
        return [
            Intervals(
                f"Labels by '{self.name}'",
                "Share of the pairs with that value (%)",
                self.bin_names(),
                series,
            )
        ]

    def _reading(self) -> str:
        test = self.shortcut.association
        if test is None:
            return "With one label or one value there is nothing to compare."
        verb = "differ" if test.significant else "do not clearly differ"
        return (
            f"The labels' shares {verb} between the rows ({cited(test)}). Each row's shares add up "
            f"to 100. {terms.INTERVALS}"
        )

    def bin_names(self) -> list[str]:
        return range_names(self.shortcut)

    def _shown_pairs(self) -> Integers:
        return spread_by_value(self.shortcut.values, self.examples)
