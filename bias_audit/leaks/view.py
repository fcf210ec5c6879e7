"""The view of leakage: every evaluated split against the training corpus and against the others."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from bias_audit.core.errors import option
from bias_audit.core.stats import Estimate
from bias_audit.data.corpus import Corpus
from bias_audit.data.schemes import LabelScheme
from bias_audit.data.unlabelled import has_labels
from bias_audit.leaks import records as data
from bias_audit.leaks import wording as tables
from bias_audit.leaks.examples import example_blocks, examples_json
from bias_audit.leaks.leakage import Leakage, ModelOnLeak
from bias_audit.probe.views.scores import matching_blocks
from bias_audit.probe.views.view import ProbeView
from bias_audit.render.blocks import Block, Heading, Hint, Paragraph, Section, last_parts
from bias_audit.render.charts import Chart, Intervals
from bias_audit.render.corpus_names import short_names
from bias_audit.render.numbers import count
from bias_audit.render.view import View, describe

if TYPE_CHECKING:
    import pandas as pd

_MOST_COLUMNS = 6  # enough for every two of three splits
_REMEDY = (
    "What to do: drop the leaked pairs, which `bias-audit leakage --pairs FILE` marks and "
    "`bias-audit mend --trained-on` removes, or make new splits with `bias-audit split`."
)


@dataclass(frozen=True, eq=False)
class LeakageView(View):
    analysis = "leakage"
    title = "Leakage"

    corpus: Corpus
    evals: Sequence[Leakage]
    examples: int
    probes: Mapping[str, ProbeView] = field(default_factory=dict)  # by the name of the split

    @cached_property
    def _scheme(self) -> LabelScheme:
        """Only a corpus with labels is sure of its task."""
        return next(filter(has_labels, [self.corpus, *self.other_corpora()]), self.corpus).scheme

    @cached_property
    def _short_names(self) -> dict[str, str]:
        return short_names([self.corpus.name, *(each.name for each in self.evals)])

    @cached_property
    def _models(self) -> dict[str, list[ModelOnLeak]]:
        scores = {name: view.probe.models for name, view in self.probes.items()}
        return {
            each.name: [each.score(m.name, m.is_right) for m in scores.get(each.name, ())]
            for each in self.evals
        }

    @property
    def _does_harm(self) -> bool:
        kinds = (kind for each in self.evals for kind in each.kinds.values())
        between = (matching for each in self.evals for matching in each.others.values())
        return any(kind.is_present for kind in kinds) or any(m.is_leaked.any() for m in between)

    def methods(self, by: str | None) -> Any:
        from bias_audit.leaks.wording import leakage

        return [leakage(self)]

    def settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = {"eval": [each.name for each in self.evals]}
        for number, each in enumerate(self.evals, 1):
            own = self.probes[each.name].settings() if each.name in self.probes else {}
            settings |= {f"eval{number}.{key}": value for key, value in own.items() if key != "by"}
        return settings

    def other_corpora(self) -> Sequence[Corpus]:
        return [each.corpus for each in self.evals]

    def warnings(self) -> Sequence[str]:
        of_probes = (note for view in self.probes.values() for note in view.warnings())
        return [*self.warnings_about_tasks(), *of_probes]

    def warnings_about_tasks(self) -> list[str]:
        return [
            f"{each.name} and {self.corpus.name} have the labels of different tasks, so only "
            "their sentences are compared. If the task is the same, give both the same labels with "
            f"{option('label_names')}."
            for each in self.evals
            if each.matching.labels is None and has_labels(each.corpus) and has_labels(self.corpus)
        ]

    def figures(self) -> dict[str, Any]:
        return {
            "evals": [
                data.eval_json(each, self._models[each.name])
                | {"corpus": each.corpus.summary(), "examples": examples_json(each, self.examples)}
                for each in self.evals
            ]
        }

    def records(self) -> list[dict[str, Any]]:
        return [row for e in self.evals for row in data.eval_records(e, self._models[e.name])]

    def pair_blocks(self) -> Iterator[pd.DataFrame]:
        return map(data.marked_pairs, self.evals)

    def blocks(self) -> list[Block]:
        blocks = [*self._headlines(), *self._counts()]
        for each in self.evals:
            name, models = self._short_names[each.name], self._models[each.name]
            blocks += [Heading(f"Leakage into {name}"), Paragraph(_described(each))]
            blocks.append(tables.copying_table(each, self._scheme))
            blocks += tables.sentence_remarks(each, name, self._scheme)
            blocks += tables.model_blocks(each, models)
            if models:
                names = last_parts([model.name for model in models])
                blocks += matching_blocks(self.probes[each.name].probe, names)
            blocks += example_blocks(each, self.examples, self._scheme)
        return blocks

    def brief_blocks(self) -> list[Block]:
        """For a report's summary, which shows no counts where they would be nearly all 0."""
        blocks = [*self._headlines(), *(self._counts() if self._does_harm else ())]
        for each in self.evals:
            blocks += tables.sentence_remarks(each, self._short_names[each.name], self._scheme)
        return blocks

    def summaries(self) -> list[str]:
        """For a report: a line on each evaluated split."""
        return [tables.summary(each, self._short_names[each.name]) for each in self.evals]

    def section(self) -> Section:
        """For a report's page. With nothing that does harm, a few sentences say so."""
        if not self._does_harm:
            return Section("leakage", self.title, [Heading(self.title), *self.brief_blocks()], [])
        blocks = [replace(b, level=3) if isinstance(b, Heading) else b for b in self.blocks()]
        return Section("leakage", self.title, [Heading(self.title), *blocks], self.charts())

    def charts(self) -> list[Chart]:
        titles, names = tables.titles_of(self._scheme), self._short_names
        counts = {each: data.counts_of(each.matching) for each in self.evals}
        shares = {
            names[each.name]: [
                None if number is None else Estimate(*[number / len(each.corpus)] * 3)
                for number in found.values()
            ]
            for each, found in counts.items()
        }
        kinds = [titles[kind] for kind in counts[self.evals[0]]]
        charts: list[Chart] = [
            Intervals("Pairs that match a training pair", "Share of the split (%)", kinds, shares)
        ]
        gains = {
            names[each.name]: [
                kind.remembering.gain if kind.remembering and kind.remembering.accuracy else None
                for kind in each.kinds.values()
            ]
            for each in self.evals
        }
        if any(map(any, gains.values())):
            groups = [titles[kind] for kind in self.evals[0].kinds]
            axis = "Gain over the commonest label (points)"
            charts.append(Intervals("Gain from copying labels", axis, groups, gains, reference=0))
        return [*charts, *self._model_charts()]

    def _model_charts(self) -> list[Chart]:
        charts: list[Chart] = []
        for split, models in self._models.items():
            if models:
                names = last_parts([model.name for model in models])
                series = {
                    tables.SUBSETS[subset]: [model.accuracies[subset] for model in models]
                    for subset in ("leaked", "rest")
                }
                title = f"Predictions on {self._short_names[split]}"
                charts.append(Intervals(title, "Accuracy (%)", list(names.values()), series))
        return charts

    def _headlines(self) -> list[Block]:
        return [
            Paragraph(tables.headline(e, self._short_names[e.name], self._scheme))
            for e in self.evals
        ]

    def _counts(self) -> list[Block]:
        names, scheme = self._short_names, self._scheme
        blocks: list[Block] = []
        with_training = {names[each.name]: each.matching for each in self.evals}
        between = {
            f"{names[each.name]}, found in {names[other]}": matching
            for each in self.evals
            for other, matching in each.others.items()
            if tables.shares_anything(matching)
        }
        if any(map(tables.shares_anything, with_training.values())):
            caption = "Pairs that match a training pair"
            blocks.append(tables.counts_table(caption, with_training, scheme))
        if len(between) > _MOST_COLUMNS:
            blocks.append(tables.between_table(self.evals, names))
        elif between:
            table = tables.counts_table(tables.BETWEEN, between, scheme)
            blocks.append(replace(table, reading="") if blocks else table)  # define "leaked" once
        elif len(self.evals) > 1:
            blocks.append(Paragraph("The evaluated splits share nothing with each other."))
        if any(each.is_leaked.any() for each in [*with_training.values(), *between.values()]):
            blocks.append(Hint(_REMEDY))
        return blocks


def _described(leakage: Leakage) -> str:
    unlabelled = (~leakage.is_labelled).sum()
    note = f" Pairs with no label: {count(unlabelled)}." if unlabelled else ""
    return describe(leakage.corpus) + note
