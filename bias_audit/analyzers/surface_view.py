"""The view of how the sentences are typed."""

from typing import Any

import numpy as np

from bias_audit.analyzers import cue_tables
from bias_audit.analyzers.cues import CueTable
from bias_audit.analyzers.gain import Gain
from bias_audit.analyzers.shortcuts.surface import Surface
from bias_audit.analyzers.views import ShortcutView
from bias_audit.data.arrays import Integers
from bias_audit.render.blocks import Block, Paragraph
from bias_audit.render.charts import Chart
from bias_audit.render.examples import example_records, examples_block, spread_over
from bias_audit.render.numbers import count

_DRAWN = 5


class SurfaceView(ShortcutView[Surface]):
    def meaning(self, gain: Gain) -> str:
        opening = "How the sentences are typed hints at the label."
        if not self.shortcut.significant:
            return f"{opening} No single feature is significant by itself."
        table = self.shortcut.strongest[self.shortcut.significant[0]]
        label = table.favoured_among(gain.labels)
        name, having = table.label_names[label], self._having()
        return f"{opening} {cue_tables.leaning(name, table.with_cue, table.labels, label, having)}"

    def remedy(self) -> str:
        return (
            "Put the text of every label through the same clean-up of case, spacing and "
            "punctuation, and check whether the labels came from different tools or writers."
        )

    def figures(self) -> dict[str, Any]:
        surface = self.shortcut
        return {
            "features_tested": int(surface.varying.sum()),
            "features": [
                {
                    "side": feature.side,
                    "feature": feature.mark,
                    "significant": feature in surface.significant,
                }
                | cue_tables.word_row_json(table)
                for feature, table in surface.strongest.items()
            ],
            "examples": example_records(self.corpus, self._shown_pairs()),
        }

    def blocks(self) -> list[Block]:
        surface = self.shortcut
        if not surface.strongest:
            return [Paragraph("All pairs are typed alike, so their form can give nothing away.")]
        passed = len(surface.significant)
        note = (
            f"Of the {count(surface.varying.sum(), 'feature')} that some pairs have and others "
            "lack, these say most about the label. After a correction for that many tests, "
            f"{passed or 'none'} {'is' if passed <= 1 else 'are'} significant."
        )
        rows = {
            (self.scheme.noun(feature.side), feature.mark): table
            for feature, table in surface.strongest.items()
        }
        caption = "Case, spacing, punctuation and digits"
        table = cue_tables.word_rows(caption, ["In", "Feature"], rows, note)
        if not surface.significant:
            return [table]
        return [
            table,
            examples_block(f"Examples with {self._having()}", self.corpus, self._shown_pairs()),
        ]

    def records(self) -> list[dict[str, Any]]:
        return [
            record
            for feature, table in self.shortcut.strongest.items()
            for record in cue_tables.records(table, side=feature.side, feature=feature.mark)
        ]

    def record_columns(self) -> list[str]:
        return super().record_columns() or ["side", "feature"]

    def charts(self) -> list[Chart]:
        strongest = list(self.shortcut.strongest.items())[:_DRAWN]
        tables = {self.shortcut.name_of(feature): table for feature, table in strongest}
        nothing = {"none varies": CueTable.of(self.corpus, np.zeros(len(self.corpus), bool))}
        return [cue_tables.chart("How the sentences are typed", tables or nothing)]

    def _having(self) -> str:
        side, mark = self.shortcut.significant[0]
        return f"{self.scheme.the(side)} having {mark}"

    def _shown_pairs(self) -> Integers:
        if not self.shortcut.significant:
            return np.empty(0, int)
        return spread_over(self.shortcut.has(self.shortcut.significant[0]), self.examples)
