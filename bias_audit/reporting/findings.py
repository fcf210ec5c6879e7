"""The report's result: every analyzer's findings under one summary."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from bias_audit.corpus.arrays import Flags, combined_ids, first_of_each
from bias_audit.corpus.originals import original_columns
from bias_audit.corpus.pairs import Corpus
from bias_audit.output.blocks import Block, Heading, Paragraph, Table, last_parts
from bias_audit.output.charts import Chart, Intervals
from bias_audit.output.numbers import count, with_interval
from bias_audit.reporting import summary
from bias_audit.reporting.summary import Gate, Ranked
from bias_audit.results import Findings, Result

if TYPE_CHECKING:
    import pandas as pd

_MOST_PARTS_DRAWN = 6


@dataclass(frozen=True, eq=False)
class Report(Findings):
    analysis = "report"
    title = "Bias audit"

    corpus: Corpus
    results: Mapping[str, Findings]
    ranked: Sequence[Ranked]
    gate: Gate | None
    details: bool

    @cached_property
    def repeats(self) -> dict[str, Flags]:
        """Pairs that repeat an earlier one's sentences, and pairs whose copies differ in label."""
        corpus = self.corpus
        kinds = combined_ids(corpus.wordings("premise"), corpus.wordings("hypothesis"))
        firsts = first_of_each(kinds)[kinds]
        disagreements = np.bincount(kinds, corpus.label_ids != corpus.label_ids[firsts])
        return {
            "duplicate": firsts != np.arange(len(kinds)),
            "conflicting": disagreements[kinds] > 0,
        }

    def settings(self) -> dict[str, Any]:
        tops = (each.settings().get("top") for each in self.results.values())
        settings = {
            "only": [name for name in self.results if name != "probe"],
            "top": next(filter(None, tops), None),
        }
        of_probe = self.results["probe"].settings() if "probe" in self.results else {}
        return settings | {"fail_above": self.gate and self.gate.limit} | of_probe

    def other_corpora(self) -> Sequence[Corpus]:
        return [corpus for each in self.results.values() for corpus in each.other_corpora()]

    def warnings(self) -> Sequence[str]:
        return [note for findings in self.results.values() for note in findings.warnings()]

    def figures(self) -> dict[str, Any]:
        return {
            "summary": {
                "clean": not any(each.is_present for each in self.ranked),
                "shortcuts": self.records(),
                **{f"{name}_pairs": int(flags.sum()) for name, flags in self.repeats.items()},
            },
            "gate": self.gate and self.gate.to_dict(),
            "results": {
                name: Result(findings).to_dict() for name, findings in self.results.items()
            },
        }

    def records(self) -> list[dict[str, Any]]:
        return [each.record() for each in self.ranked]

    def blocks(self) -> list[Block]:
        blocks: list[Block] = [Paragraph(summary.headline(self.ranked)), summary.table(self.ranked)]
        blocks += summary.advice(self.ranked)
        blocks += map(Paragraph, self.closing_remarks())
        for name, findings in self.results.items():
            if self.details or name == "probe":
                blocks += [Heading(findings.title), *findings.blocks()]
        return blocks

    def closing_remarks(self) -> list[str]:
        duplicate, conflicting = (count(flags.sum()) for flags in self.repeats.values())
        repeats = f"Duplicate pairs: {duplicate}. Pairs with conflicting labels: {conflicting}."
        return [repeats, *([self.gate.message()] if self.gate else [])]

    def part_blocks(self, parts: Mapping[str, "Report"]) -> list[Block]:
        def cell(part: Report, name: str) -> str:
            each = part.ranked_by_name[name]
            return with_interval(each.gain) + (" *" if each.is_present else "  ")

        headers = ["Part", "Pairs", *(each.shortcut.title for each in self.ranked)]
        rows = [
            [
                name,
                count(len(part.corpus)),
                *(cell(part, each.name) for each in self.ranked),
            ]
            for name, part in zip(_short_names(parts), parts.values(), strict=True)
        ]
        reading = "A star marks a shortcut that is present in that part."
        return [Heading("Parts side by side"), Table("Gain, points", headers, rows, reading)]

    @property
    def ranked_by_name(self) -> dict[str, Ranked]:
        return {each.name: each for each in self.ranked}

    def pairs(self) -> "pd.DataFrame":
        """The original columns keep their names; one of ours that would clash gets `audit_`."""
        frame = original_columns(self.corpus)
        added: dict[str, Any] = dict(self.corpus.places())
        for findings in self.results.values():
            added |= findings.pair_columns()
        for name, values in (added | self.repeats).items():
            while name in frame.columns:
                name = f"audit_{name}"
            frame[name] = values
        return frame

    def summary_chart(self) -> Chart:
        return self._gain_chart("Gain of each shortcut", {"all": self})

    def part_charts(self, parts: Mapping[str, "Report"]) -> list[Chart]:
        if not 0 < len(parts) <= _MOST_PARTS_DRAWN:
            return []
        return [
            self._gain_chart(
                "Gains in each part", dict(zip(_short_names(parts), parts.values(), strict=True))
            )
        ]

    def _gain_chart(self, title: str, reports: Mapping[str, "Report"]) -> Chart:
        series = {
            name: [report.ranked_by_name[each.name].gain for each in self.ranked]
            for name, report in reports.items()
        }
        titles = [each.shortcut.title for each in self.ranked]
        return Intervals(title, "Points over chance", titles, series, reference=0)

    def charts(self) -> list[Chart]:
        return [self.summary_chart(), *(c for each in self.results.values() for c in each.charts())]

    def page(self, result: Result, parts: Mapping[str, Any]) -> str:
        from bias_audit.reporting.page import render_page

        return render_page(self, parts, result)


def _short_names(parts: Mapping[str, Report]) -> list[str]:
    are_files = all(part.corpus.name == name for name, part in parts.items())
    return list(last_parts(list(parts)).values() if are_files else parts)
