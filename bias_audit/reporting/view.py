"""The view of a report: every shortcut under one summary."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from bias_audit.analyzers.registry import SHORTCUTS
from bias_audit.analyzers.selection import free_name
from bias_audit.analyzers.views import ShortcutView, own_lists
from bias_audit.core.finding import NOT_CHECKED
from bias_audit.core.stats import Estimate
from bias_audit.data.corpus import Corpus
from bias_audit.data.families import repeats_in
from bias_audit.data.originals import original_rows
from bias_audit.data.sources import numbered_apart
from bias_audit.leaks.view import LeakageView
from bias_audit.render import terms
from bias_audit.render.blocks import (
    Block,
    Examples,
    Heading,
    Note,
    Page,
    Paragraph,
    Section,
    Signature,
    Table,
)
from bias_audit.render.charts import Chart, Intervals, Series
from bias_audit.render.corpus_names import short_names
from bias_audit.render.numbers import count, with_interval
from bias_audit.render.view import View, describe, json_of, signature_of, warnings_of
from bias_audit.reporting.crossing import Crossings
from bias_audit.reporting.crossing_view import crossing_blocks
from bias_audit.reporting.figures import gains_in_parts
from bias_audit.reporting.gate import Gate
from bias_audit.reporting.gate_view import gate_json, gate_message
from bias_audit.reporting.part_comparison_view import PartComparisonView
from bias_audit.reporting.summary_view import TOGETHER, SummaryView

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class ReportView(View):
    analysis = "report"
    title = "Bias audit"

    corpus: Corpus
    shortcuts: Mapping[str, ShortcutView[Any]]
    summary: SummaryView
    details: bool
    notes: Sequence[str] = ()
    gate: Gate | None = None
    probe: View | None = None
    evals: Sequence[SummaryView] = ()
    parts: PartComparisonView | None = None
    leakage: LeakageView | None = None
    crossings: Crossings | None = None

    @property
    def results(self) -> dict[str, View]:
        return {**self.shortcuts, **({"probe": self.probe} if self.probe else {})}

    def methods(self, by: str | None) -> Any:
        from bias_audit.reporting.methods import report  # OLD

        return report(self, by)

    def all_charts(self, parts: Mapping[str, Any], by: str | None) -> list[Chart]:
        """A report compares its parts by the whole corpus's rules, and not by their own reports."""
        first, *others = self.charts()
        in_parts = gains_in_parts(self.figures(), self.part_names(parts)) if parts else []
        return [first, *in_parts, *others]

    def settings(self) -> dict[str, Any]:
        of_each = [view.settings() for view in self.shortcuts.values()]
        return {
            "only": list(self.shortcuts),
            "top": next(filter(None, (settings.get("top") for settings in of_each)), None),
            **own_lists(self.shortcuts.values()),
            "tolerance": f"{self.summary.summary.tolerance:g}",
            "fail_above": self.gate and self.gate.limit,
            "fail_undecided": True if self.gate and self.gate.is_strict else None,
            "eval": [each.summary.corpus.name for each in self.evals],
            **(self.probe.settings() if self.probe else {}),
        }

    def other_corpora(self) -> Sequence[Corpus]:
        of_results = (corpus for each in self.results.values() for corpus in each.other_corpora())
        return [*of_results, *(each.summary.corpus for each in self.evals)]

    def warnings(self) -> Sequence[str]:
        return [*self.notes, *(note for view in self.results.values() for note in view.warnings())]

    def figures(self) -> dict[str, Any]:
        repeats = {
            f"{name}_pairs": int(each.sum()) for name, each in repeats_in(self.corpus).items()
        }
        figures: dict[str, Any] = {
            "summary": self.summary.as_json() | repeats,
            "gate": self.gate and gate_json(self.gate, self.summary),
        }
        if self.leakage:
            figures["evals"] = [
                {"name": each.summary.corpus.name, "corpus": each.summary.corpus.summary()}
                | each.as_json()
                | {"leakage": leakage}
                for each, leakage in zip(self.evals, self.leakage.figures().evals, strict=True)
            ]
        if self.crossings:
            figures["duplicates_across_parts"] = [row._asdict() for row in self.crossings.rows]
        if self.parts:
            figures["part_comparison"] = self.parts.records()
            figures["part_verdicts"] = self.parts.verdicts()
        return figures | {"results": {name: json_of(view) for name, view in self.results.items()}}

    def records(self) -> list[dict[str, Any]]:
        of_evals = (
            record | {"eval": each.summary.corpus.name}
            for each in self.evals
            for record in each.records()
        )
        return [*self.summary.records(), *of_evals]

    def blocks(self) -> list[Block]:
        summary = self.summary
        # Whoever names the shortcuts, or asks for details, is shown every one.
        brief = not self.details and self.shortcuts.keys() >= SHORTCUTS.keys()
        blocks: list[Block] = [Paragraph(summary.headline()), summary.table(brief)]
        blocks += [*summary.advice(brief), *map(Paragraph, self._remarks())]
        blocks += self._eval_blocks(brief)
        if self.leakage:
            of_leakage = self.leakage.blocks() if self.details else self.leakage.brief_blocks()
            blocks += [Heading(self.leakage.title), *of_leakage]
        for view in self.results.values():
            if self.details or view is self.probe:
                blocks += [Heading(_title_of(view)), *view.blocks()]
        return blocks

    def part_blocks(self, parts: Mapping[str, Any]) -> list[Block]:
        return self._part_blocks(self.details)

    def pair_blocks(self) -> Iterator["pd.DataFrame"]:
        added = self.corpus.files_and_rows()
        repeats = repeats_in(self.corpus)
        if self.crossings:
            repeats = repeats | {"in_other_part": self.crossings.crosses}
        for view in self.results.values():
            for name, values in view.pair_columns().items():
                added[free_name(name, [*added, *repeats])] = values
        return original_rows(self.corpus, added | repeats)

    def charts(self) -> list[Chart]:
        of_each = (chart for view in self.results.values() for chart in view.charts())
        of_leakage = self.leakage.charts()[:1] if self.leakage else []
        return [self._gain_chart(self.evals), *of_each, *of_leakage]

    def page(self, parts: Mapping[str, Any], by: str | None) -> Page:
        summary, results = self.summary, self.results
        order = [each.name for each in summary.summary.ranked] + (["probe"] if self.probe else [])
        comparisons = []
        if self.evals:
            chart = self._gain_chart(self.evals)
            comparisons.append(Section("evals", "Other corpora", self._eval_blocks(), [chart]))
        if self.leakage:
            comparisons.append(self.leakage.section())
        if self.parts:
            comparisons.append(
                Section("parts", "Parts", self._part_blocks(True), self.parts.charts())
            )
        return Page(
            title=self.title,
            subject=self.corpus.name,
            description=describe(self.corpus),
            notes=list(map(Note, warnings_of(self, by))),
            headline=summary.headline(),
            summary=Section("summary", "Summary", [summary.table()], [self._gain_chart(())]),
            advice=summary.advice(),
            remarks=self._remarks(),
            comparisons=comparisons,
            sections=[_section(name, results[name]) for name in order],
            footer=[Paragraph(self._legend()), Signature(signature_of(self, by))],
        )

    def _part_blocks(self, details: bool) -> list[Block]:
        if not (self.parts and self.crossings):
            return []
        return [*self.parts.blocks(details), *crossing_blocks(self.crossings, self.parts.names)]

    def _eval_blocks(self, brief: bool = False) -> list[Block]:
        blocks: list[Block] = [self._splits_table(brief)] if self.evals else []
        names = numbered_apart([each.summary.corpus.name for each in self.evals])
        for name, each in zip(names, self.evals, strict=True):
            scored = each.summary.corpus
            blocks += [
                Heading(f"Scored on {name}"),
                Paragraph(f"{describe(scored)} Each rule was learnt on {self.corpus.name}."),
                Paragraph(each.headline()),
                each.table(brief),
            ]
        return blocks

    def _legend(self) -> str:
        scheme = self.corpus.scheme
        first, second = Examples("", [], scheme.sentences).initials
        return (
            f"{terms.INTERVALS} In the examples, {first} is {scheme.the('premise')} and {second} "
            f"is {scheme.the('hypothesis')}."
        )

    def _remarks(self) -> list[str]:
        duplicate, conflicting = (count(flags.sum()) for flags in repeats_in(self.corpus).values())
        repeats = (
            f"Pairs that repeat an earlier pair: {duplicate}. Pairs that are also in the corpus "
            f"with another label: {conflicting}."
        )
        return [repeats, gate_message(self.gate, self.summary)] if self.gate else [repeats]

    def _splits_table(self, brief: bool) -> Table:
        titles, gains = self._gains(self.evals, brief)
        rows = [
            [title, *map(with_interval, row)]
            for title, *row in zip(titles, *gains.values(), strict=True)
        ]
        reading = (
            f"The rules were learnt on {next(iter(gains))}, and scored there by cross-validation. "
            f"{terms.INTERVALS}"
        )
        return Table("Gain on each corpus, points", ["Shortcut", *gains], rows, reading)

    def _gain_chart(self, evals: Sequence[SummaryView]) -> Chart:
        titles, gains = self._gains(evals)
        return Intervals(
            "Gain of each shortcut", "Gain over chance (points)", titles, gains, reference=0
        )

    def _gains(self, evals: Sequence[SummaryView], brief: bool = False) -> tuple[list[str], Series]:
        """The shortcuts' titles, and their gains on this corpus and on each of `evals`."""
        shown = {each.name for view in (self.summary, *evals) for each in view.shown(brief)}
        names = [each.name for each in self.summary.summary.ranked if each.name in shown]
        corpora = [self.corpus.name, *numbered_apart([each.summary.corpus.name for each in evals])]
        series: dict[str, list[Estimate | None]] = {}
        for corpus, view in zip(corpora, (self.summary, *evals), strict=True):
            gains = {e.name: e.gain for e in view.summary.ranked if e.verdict != NOT_CHECKED}
            heading = short_names(corpora)[corpus]
            series[f"{heading}, scored" if heading in series else heading] = [
                *map(gains.get, names),
                view.together,
            ]
        return [*map(self.summary.title, names), TOGETHER], series


def _section(name: str, view: View) -> Section:
    blocks = [*view.blocks(), Signature(signature_of(view))]
    return Section(name, _title_of(view), blocks, view.charts())


def _title_of(view: View) -> str:
    """A shortcut's evidence goes under the title that its line of the summary has."""
    return view.summary_title if isinstance(view, ShortcutView) else view.title
