"""The parts of a report's corpus, side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from bias_audit.analyzers.gain import FEWEST_PAIRS
from bias_audit.core.errors import listed
from bias_audit.core.finding import NOT_CHECKED, UNDECIDED
from bias_audit.core.stats import Estimate
from bias_audit.render import terms
from bias_audit.render.blocks import Block, Heading, Paragraph, Table, last_parts
from bias_audit.render.charts import Chart, Intervals
from bias_audit.render.numbers import count, in_points, pvalue, with_interval
from bias_audit.reporting.part_comparison import Comparison, PartGain
from bias_audit.reporting.summary import CLEAN, MINOR, SHORTCUTS
from bias_audit.reporting.summary_view import SummaryView

_MOST_PARTS_DRAWN = 6
_VERDICTS = {
    SHORTCUTS: "has shortcuts",
    MINOR: "minor shortcuts",
    CLEAN: "clean",
    UNDECIDED: "undecided",
}


@dataclass(frozen=True)
class PartComparisonView:
    comparison: Comparison
    whole: SummaryView
    alone: Mapping[str, SummaryView]  # each part, audited as a corpus of its own

    @property
    def rows(self) -> Sequence[PartGain]:
        return self.comparison.rows

    @cached_property
    def names(self) -> dict[str, str]:
        """What each part is shown as. Only the name of a file is shortened."""
        are_files = all(own.summary.corpus.name == name for name, own in self.alone.items())
        return last_parts(list(self.alone)) if are_files else {name: name for name in self.alone}

    def records(self) -> list[dict[str, Any]]:
        return [
            {"shortcut": row.shortcut, "part": row.part}
            | in_points("gain_points", _estimate(row))
            | {
                "rest_gain_points": None if row.rest is None else 100 * row.rest,
                "log10_pvalue_holm": row.test and row.test.log10_pvalue,
                "stands_out": row.stands_out,
            }
            for row in self.rows
        ]

    def verdicts(self) -> list[dict[str, Any]]:
        return [
            {
                "part": name,
                "verdict": part.summary.verdict,
                "doubtful_labels": part.has_doubtful_labels,
                "missed": [each.name for each in part.missed],
                "phrases": [
                    {
                        "ngram": each.text,
                        "label": each.label,
                        "pairs": each.pairs,
                        "with_label": each.with_label,
                        "pairs_elsewhere": each.pairs_elsewhere,
                        "log10_pvalue": each.test.log10_pvalue,
                    }
                    for each in part.phrases
                ],
            }
            for name, part in self.comparison.parts.items()
        ]

    def blocks(self, details: bool) -> list[Block]:
        blocks = [Heading("Parts side by side"), self._differences(), *self._phrases()]
        blocks += [*self._doubts(), *self._missed(), self._gains()]
        return [*blocks, self._gains_alone()] if details else blocks

    def charts(self) -> list[Chart]:
        if len(self.alone) > _MOST_PARTS_DRAWN:
            return []
        rows = self._by_cell()
        series = {
            self.names[part]: [_estimate(rows[name, part]) for name in self._shortcuts()]
            for part in self.alone
        }
        titles = list(map(self.whole.title, self._shortcuts()))
        return [
            Intervals(
                "Gains in each part", "Gain over chance (points)", titles, series, reference=0
            )
        ]

    def _differences(self) -> Block:
        rows = [
            [
                self.names[row.part],
                self.whole.title(row.shortcut),
                with_interval(_estimate(row)),
                f"{100 * (row.rest or 0):z.1f}",
                pvalue(row.test),
            ]
            for row in self.rows
            if row.stands_out
        ]
        untested = len(self.alone) - len({row.part for row in self.rows if row.test})
        left_out = ""
        if untested:
            left_out = (
                f" Not compared: {count(untested, 'part')}. A comparison needs at least two parts "
                f"with {FEWEST_PAIRS} or more pairs of every label."
            )
        if untested == len(self.alone):
            return Paragraph(left_out.strip())
        if not rows:
            return Paragraph(f"No part is shown to differ from the rest.{left_out}")
        return Table(
            "Parts that differ from the rest, the clearest first",
            ["Part", "Shortcut", "Gain, points", "Gain in the rest", "p, Holm"],
            rows,
            "The rest is all the other parts, except any that differ more clearly. p is corrected "
            f"for all parts and shortcuts. {terms.INTERVALS}{left_out}",
            text_columns=(0, 1),
        )

    def _phrases(self) -> list[Block]:
        rows = [
            [
                self.names[name],
                f"'{each.text}'",
                each.label,
                f"{count(each.with_label)} of {count(each.pairs)}",
                count(each.pairs_elsewhere),
                pvalue(each.test),
            ]
            for name, part in self.comparison.parts.items()
            for each in part.phrases
        ]
        table = Table(
            "Phrases that one part overuses, and that give its labels away",
            ["Part", "Phrase", "Label", "Pairs with that label", "Uses in other parts", "p"],
            rows,
            "p tests the phrase's link with the label in that part, and is corrected for all the "
            "overused phrases of all parts.",
            text_columns=(0, 1, 2),
        )
        return [table] if rows else []

    def _doubts(self) -> list[Block]:
        parts = self.comparison.parts.items()
        names = [self.names[name] for name, part in parts if part.has_doubtful_labels]
        text = (
            f"Check the labels of {listed(names)}. The rules gain clearly less there than in the "
            "rest, and none is shown to beat chance. Pairs without shortcuts look like that, but "
            "so do labels that were given at random."
        )
        return [Paragraph(text)] if names else []

    def _missed(self) -> list[Block]:
        found = [
            f"{self.names[name]} ({listed(self.whole.in_sentence(e.name) for e in part.missed)})"
            for name, part in self.comparison.parts.items()
            if part.missed
        ]
        text = (
            "Rules that learn from one part alone find shortcuts that the whole corpus's rules, "
            f"which are in the next table, do not show there: {'; '.join(found)}."
        )
        return [Paragraph(text)] if found else []

    def _gains(self) -> Table:
        rows, shortcuts = self._by_cell(), self._shortcuts()

        def cell(row: PartGain) -> str:
            return with_interval(_estimate(row)) + (" *" if row.stands_out else "  ")

        star = ""
        if any(row.stands_out for row in self.rows):
            star = " A star marks a gain that differs from that in the other parts."
        return Table(
            "Gain of each shortcut in each part, points",
            ["Part", "Pairs", "Verdict", *map(self.whole.title, shortcuts)],
            [
                [
                    self.names[part],
                    count(len(own.summary.corpus)),
                    "check its labels"
                    if own.has_doubtful_labels
                    else _VERDICTS[own.summary.verdict],
                    *(cell(rows[name, part]) for name in shortcuts),
                ]
                for part, own in self.comparison.parts.items()
            ],
            "Every part is scored by the rules that were learnt from the whole corpus, so small "
            "and large parts can be compared. The verdict follows from these gains, corrected for "
            "the number of shortcuts. Noisy labels lower every gain, so the part that gains least "
            f"need not be the best. {terms.INTERVALS}{star}",
            text_columns=(0, 2),
        )

    def _gains_alone(self) -> Table:
        shortcuts = self._shortcuts()
        rows = []
        for part, own in self.alone.items():
            gains = {e.name: e.gain for e in own.summary.ranked if e.verdict != NOT_CHECKED}
            rows.append([self.names[part], *(with_interval(gains.get(name)) for name in shortcuts)])
        return Table(
            "Gain of rules that were learnt from each part alone, points",
            ["Part", *map(self.whole.title, shortcuts)],
            rows,
            "A rule learns less from a small part, so do not use these to compare parts of unequal "
            "size.",
        )

    def _shortcuts(self) -> list[str]:
        return [each.name for each in self.whole.summary.ranked]

    def _by_cell(self) -> dict[tuple[str, str], PartGain]:
        return {(row.shortcut, row.part): row for row in self.rows}


def _estimate(row: PartGain) -> Estimate | None:
    return row.gain.estimate() if row.gain else None
