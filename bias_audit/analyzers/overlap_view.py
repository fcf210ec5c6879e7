"""The view of word overlap."""

from typing import Any

from bias_audit.analyzers import cue_tables, subsets
from bias_audit.analyzers.gain import Gain
from bias_audit.analyzers.shortcuts.overlap import Overlap
from bias_audit.analyzers.views import ShortcutView, range_names, strongest_category
from bias_audit.data.schemes import SIDES
from bias_audit.render import terms
from bias_audit.render.blocks import Block, Table
from bias_audit.render.charts import Chart, Curves
from bias_audit.render.examples import Phrases, example_records, examples_block
from bias_audit.render.numbers import count, flat, flat_test, plain, pvalue, with_interval


class OverlapView(ShortcutView[Overlap]):
    def meaning(self, gain: Gain) -> str:
        havings = [f"an overlap of {name}" for name in range_names(self.shortcut, ".2f")]
        return f"Shared words hint at the label. {strongest_category(self.shortcut, havings, gain)}"

    def remedy(self) -> str:
        if self.scheme.is_nli:
            return (
                "Under every label, have some hypotheses that copy most of the premise's words and "
                "some that use other words."
            )
        return (
            "Under every label, have pairs that share most of their words and pairs that share few."
        )

    def settings(self) -> dict[str, Any]:
        tops = [subset.top for subset, _ in self.shortcut.tables[1:]]
        return {"measure": self.shortcut.measured_by, "top": tops}

    def figures(self) -> dict[str, Any]:
        shown = self.shortcut.highest_pairs(self.examples)
        rates = self.shortcut.values[shown].tolist()
        examples = zip(example_records(self.corpus, shown), rates, strict=True)
        return {
            "subsets": [
                subsets.as_json(subset)
                | {
                    "pairs": int(table.with_cue.sum()),
                    "labels": self.corpus.by_label(table.with_cue),
                    "share": self.corpus.by_label(list(map(plain, table.label_given_cue))),
                    "test": plain(table.test),
                }
                for subset, table in self.shortcut.tables
            ],
            "examples": [record | {"overlap": rate} for record, rate in examples],
        }

    def blocks(self) -> list[Block]:
        examples = examples_block(
            "The pairs with the highest overlap, with their shared words marked",
            self.corpus,
            self.shortcut.highest_pairs(self.examples),
            self._shared_words,
            lambda pair: f"overlap {self.shortcut.values[pair]:.3f}",
        )
        return [self._shares_table(), self._cuts_table(), examples]

    def records(self) -> list[dict[str, Any]]:
        return [
            {"subset": subsets.key(subset), "label": name, "pairs": int(table.with_cue[label])}
            | flat("share", table.label_given_cue[label])
            | {"rate_at_cut": subset.rate_at_cut, "tied_at_cut": subset.tied_at_cut}
            | flat_test(table.test)
            for subset, table in self.shortcut.tables
            for label, name in enumerate(self.corpus.label_names)
        ]

    def charts(self) -> list[Chart]:
        tenths, shares = self.shortcut.by_tenth()
        series = {
            name: [row[label] for row in shares]
            for label, name in enumerate(self.corpus.label_names)
        }
        axis = f"Overlap ({self.shortcut.measured_by}), to the nearest 0.1"
        share = "Share of the pairs with that overlap"
        return [Curves("Label share against overlap", axis, share, list(tenths), series)]

    def _shares_table(self) -> Table:
        tables, names = self.shortcut.tables, self.corpus.label_names
        rows = [
            [subsets.name(subset), name, count(pairs), with_interval(share)]
            for subset, table in tables
            for name, pairs, share in zip(names, table.with_cue, table.label_given_cue, strict=True)
        ]
        reading = [self._definition(), terms.TOKENS, terms.INTERVALS]
        if tops := [table for _, table in tables[1:]]:
            smallest = min(tops, key=lambda table: table.with_cue.sum())
            reading.insert(0, cue_tables.reading(smallest, "the highest overlap"))
        reading += [
            f"The top {subset.top:,} are nearly the whole corpus, so they say little."
            for subset, _ in tables
            if subsets.is_nearly_all(subset)
        ]
        return Table(
            "Labels of all pairs, and of the top pairs by word overlap",
            ["Subset", "Label", "Pairs", "Share %"],
            rows,
            " ".join(reading),
            text_columns=(0, 1),
        )

    def _definition(self) -> str:
        premise, hypothesis = map(self.scheme.the, SIDES)
        share = {
            "rate": "both sentences' tokens that the other sentence has too",
            "jaccard": "its distinct tokens that are in both sentences (the Jaccard index)",
            "coverage": f"the tokens of {hypothesis} that {premise} has too",
        }[self.shortcut.measured_by]
        return f"A pair's overlap is the share of {share}."

    def _cuts_table(self) -> Table:
        rows = [
            [
                subsets.name(subset),
                f"{subset.rate_at_cut:.3f}",
                count(subset.tied_at_cut),
                count(subset.tied_inside),
                pvalue(table.test),
            ]
            for subset, table in self.shortcut.tables[1:]
        ]
        return Table(
            "Where each subset ends",
            ["Subset", "Lowest overlap", "Pairs tied at it", "Of those, inside", "p"],
            rows,
            "Of the pairs that tie at the lowest overlap, those that come first in the file are in "
            "the subset. p tests whether the subset's labels differ from those of the other pairs.",
        )

    def _shared_words(self, pair: int) -> tuple[Phrases, Phrases]:
        tokens = self.corpus.tokens
        premise = set(tokens[self.corpus.premise_ids[pair]])
        shared = [[word] for word in premise.intersection(tokens[self.corpus.hypothesis_ids[pair]])]
        return shared, shared
