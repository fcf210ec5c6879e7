"""The probe's result: a summary, and then the evidence by topic."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from bias_audit.data.corpus import Corpus
from bias_audit.data.readers.predictions.names import PREDICTED_LABEL
from bias_audit.models.methods import signed_settings
from bias_audit.probe.diagnosis import Diagnosis, SuiteProbe
from bias_audit.probe.edits.experiment import roles_in
from bias_audit.probe.evaluation import ModelScore, Probe
from bias_audit.probe.suites.registry import SUITES
from bias_audit.probe.views import cues, data, edits, suites, summary, summary_tables
from bias_audit.probe.views.findings import Findings
from bias_audit.probe.views.habits import CORPUS_SECTION, CUE_SECTION, EDIT_SECTION
from bias_audit.probe.views.scores import Scores, matching_blocks, of_model
from bias_audit.render.blocks import (
    Block,
    Heading,
    Hint,
    Note,
    Page,
    Paragraph,
    Section,
    Signature,
    last_parts,
)
from bias_audit.render.charts import Chart
from bias_audit.render.numbers import count
from bias_audit.render.view import View, describe, signature_of, warnings_of

if TYPE_CHECKING:
    import pandas as pd

_EXAMPLES_ON_A_PAGE = 3
_ADVICE_ON_A_PAGE = 6


@dataclass(frozen=True, eq=False)
class ProbeView(View):
    analysis = "probe"
    title = "Probe"

    diagnosis: Diagnosis
    examples: int | None = None  # by default there are some on a page, and none elsewhere

    @property
    def probe(self) -> Probe:
        return self.diagnosis.probe

    @property
    def corpus(self) -> Corpus:  # type: ignore[override]
        return self.diagnosis.plan.whole

    def methods(self, by: str | None) -> Any:
        from bias_audit.probe.views.methods import probe  # OLD

        return [probe(self)]

    def settings(self) -> dict[str, Any]:
        probe, plan = self.probe, self.diagnosis.plan
        ngrams = [cue.name for cue in probe.cues if cue.name.startswith("'")]
        named = (c.name.partition(" says ")[0] for c in probe.cues if c.name not in ngrams)
        settings = {
            "by": probe.by,
            "two_way": probe.scale.is_two_way if probe.scale.is_inference else None,
            "trained_on": probe.training and probe.training.name,
            "cues": [name.replace(" >= ", ">=") for name in dict.fromkeys(named)],
            "suites": [suite.name for suite in self.diagnosis.suites],
            "edits": plan.experiment and list(plan.experiment.edits),
            "sample": plan.sample,
            "edited_pairs": plan.experiment and len(plan.experiment.originals),
            "seed": plan.seed if plan.sample or plan.has_new_edits else None,
            "reference": self.diagnosis.reference,
        }
        for number, model in enumerate(probe.models, 1):
            own = {"name": model.name} | model.predictions.settings
            settings |= signed_settings(f"model{number}", own)
            for suite in self._other_suites:  # a two-way suite may have had another prompt
                if there := suite.probe.model_named(model.name):
                    other = {k: v for k, v in there.predictions.settings.items() if v != own.get(k)}
                    settings |= signed_settings(f"model{number}.{suite.name}", other)
        return settings

    def other_corpora(self) -> Sequence[Corpus]:
        return [self.probe.training] if self.probe.training else []

    def warnings(self) -> Sequence[str]:
        return self.diagnosis.warnings

    def figures(self) -> dict[str, Any]:
        probe, plan, findings = self.probe, self.diagnosis.plan, self._findings
        spreads = [(*runs[0].key, spread) for runs, spread in findings.spreads]
        if findings.accuracy_spread:
            spreads.insert(0, ("corpus", "accuracy", findings.accuracy_spread))
        return {
            "models": list(map(self._model_json, probe.models)),
            "model_comparisons": list(map(data.comparison_json, probe.comparisons)),
            "suite_comparisons": [
                {"suite": suite.name} | data.comparison_json(each)
                for suite in self.diagnosis.suites
                for each in suite.probe.comparisons
            ],
            "reliance_comparisons": list(map(data.difference_json, findings.profiles.differences)),
            "spread": [data.spread_json(*each) for each in spreads],
            "reference": self.diagnosis.reference,
            "sample": {
                "scored_pairs": len(probe.corpus),
                "edited_pairs": plan.experiment and len(plan.experiment.originals),
                "seed": self.settings()["seed"],
            },
            "trained_on": probe.training.summary() if probe.training else None,
            "trained_on_labels_matched": probe.training_counterparts,
        }

    def records(self) -> list[dict[str, Any]]:
        """A row for each model and group, then for each cue, suite's group, edit and reliance."""
        records = self._scores(self.probe).records()
        records += [
            {"model": model.name} | cues.check_record(*each)
            for model in self.probe.models
            for each in self._cues(model)
        ]
        for suite in self._other_suites:
            records += [{"suite": suite.name} | row for row in self._scores(suite.probe).records()]
        for name in self.diagnosis.edited_answers:
            of_edits = self._edits(name).values()
            records += [{"model": name} | edits.edit_record(e, self.probe.scale) for e in of_edits]
        for name, profile in (
            self._findings.profiles.ranked.items() if self._has_experiments else ()
        ):
            records += [{"model": name} | data.reliance_record(each) for each in profile]
        return records

    @property
    def headline(self) -> str:
        """The verdict in a few lines, which a report quotes."""
        return summary.headline(self._findings)

    def blocks(self) -> list[Block]:
        findings, sections = self._findings, self._sections()
        blocks = [*self._provenance(), Paragraph(summary.headline(findings)), *self._summary()]
        if len(self._names) == 1:
            blocks += summary.advice(findings, summary.MOST_NAMED)
        for section in sections:
            if len(sections) > 1:
                blocks.append(Heading(section.title))
            blocks += section.blocks
        return blocks

    def page(self, parts: Mapping[str, Any], by: str | None) -> Page:
        if self.examples is None:
            examples = 0 if self._findings.are_many else _EXAMPLES_ON_A_PAGE
            return replace(self, examples=examples).page(parts, by)
        findings, names = self._findings, self._names.values()
        return Page(
            title=self.title,
            subject=count(len(names), "model") if findings.are_many else ", ".join(names),
            description=f"On {self._corpus_name}: {describe(self.corpus)}",
            notes=[*map(Note, warnings_of(self, by)), *self._provenance()],
            headline=summary.headline(findings),
            summary=Section("summary", "Summary", self._summary(), summary_tables.charts(findings)),
            advice=summary.advice(findings, _ADVICE_ON_A_PAGE),
            remarks=[],
            comparisons=[],
            sections=self._sections(),
            footer=[Signature(signature_of(self, by))],
        )

    def charts(self) -> list[Chart]:
        opening = summary_tables.charts(self._findings) if self._has_experiments else []
        return [*opening, *(chart for section in self._sections() for chart in section.charts)]

    def pair_blocks(self) -> Iterator[pd.DataFrame]:
        """The pairs that were scored, then those of new suites, then the edited ones."""
        import pandas as pd

        def frame(probe: Probe) -> pd.DataFrame:
            return probe.corpus.to_frame().assign(**self._scores(probe).pair_columns())

        frames = [frame(self.probe)]
        frames += [
            frame(suite.probe).assign(suite=suite.name)
            for suite in self.diagnosis.suites
            if suite.name in self.diagnosis.plan.new_suites
        ]
        if self.diagnosis.plan.experiment:
            frames.append(self._edited_frame())
        yield pd.concat(frames, ignore_index=True) if len(frames) > 1 else frames[0]

    def pair_columns(self) -> dict[str, Any]:
        return self._scores(self.probe).pair_columns()

    @cached_property
    def _names(self) -> dict[str, str]:
        return last_parts([model.name for model in self.probe.models])

    @cached_property
    def _findings(self) -> Findings:
        return Findings(self.diagnosis, self._names)

    @property
    def _corpus_name(self) -> str:
        return " + ".join(last_parts(self.corpus.name.split(" + ")).values())

    @property
    def _has_experiments(self) -> bool:
        return bool(self.diagnosis.suites or self.diagnosis.edited_answers)

    @property
    def _other_suites(self) -> list[SuiteProbe]:
        return [suite for suite in self.diagnosis.suites if suite.probe is not self.probe]

    def _scores(self, probe: Probe) -> Scores:
        return Scores(probe, self._names, self.examples or 0)

    def _edits(self, model: str) -> edits.Judged:
        return edits.by_edit(self._findings.of_source(model, "edit"))

    def _cues(self, model: ModelScore) -> list[cues.Judged]:
        return cues.by_cue(model.checks, self._findings.of_source(model.name, "errors"))

    def _summary(self) -> list[Block]:
        return [*summary.after_headline(self._findings), *summary_tables.tables(self._findings)]

    def _provenance(self) -> list[Block]:
        plan, blocks = self.diagnosis.plan, matching_blocks(self.probe, self._names)
        if (training := self.probe.training) and len(training.rows.sources) > 1:
            text = f"The cues are those of {training.name}, joined: {count(len(training), 'pair')}."
            blocks.append(Paragraph(text))
        if plan.sample is not None:
            text = (
                f"At most {count(plan.sample, 'pair')} of the corpus and of each suite were "
                f"scored, drawn with seed {plan.seed}."
            )
            blocks.append(Paragraph(text))
        return blocks

    def _sections(self) -> list[Section]:
        sections = list(map(self._suite_section, self.diagnosis.suites))
        if len(self._other_suites) == len(sections):
            scores = self._scores(self.probe)
            blocks = [*scores.overview(), *scores.details()]
            sections.insert(0, Section(CORPUS_SECTION, "Accuracy", blocks, scores.charts()))
        sections += [self._edit_section()] if self.diagnosis.edited_answers else []
        return sections + ([self._cue_section()] if self.probe.cues else [])

    def _suite_section(self, suite: SuiteProbe) -> Section:
        scores, definition = self._scores(suite.probe), SUITES[suite.name]
        blocks = [Paragraph(definition.about), *scores.overview()]
        if not self._findings.are_many:
            blocks.append(suites.heuristic_table(suite, self._names))
        is_alone = len(self.diagnosis.suites) == 1 and suite.probe is self.probe
        blocks += scores.details(is_alone, definition.tests_word_order)
        chart = scores.accuracy_chart(f"The {suite.name} suite")
        return Section(suite.name, f"{suite.name.capitalize()} suite", blocks, [chart])

    def _edit_section(self) -> Section:
        plan, scale = self.diagnosis.plan, self.probe.scale
        assert plan.experiment
        edited = len(plan.experiment.originals)
        blocks: list[Block] = [Paragraph(f"The edits were made to {count(edited, 'pair')}.")]
        if edited < len(plan.probed):
            blocks.append(Hint("That is the default sample; --sample changes it."))
        blocks.append(edits.definitions(plan.experiment, scale))
        for name in self.diagnosis.edited_answers:
            own = edits.edit_blocks(self._edits(name), plan.experiment, scale, self.examples or 0)
            blocks += of_model(name, self._names, own)
        return Section(EDIT_SECTION, "Edits", blocks, [])

    def _cue_section(self) -> Section:
        blocks: list[Block] = [cues.shortcut_table(self.probe, self._names)]
        for model in () if self._findings.are_many else self.probe.models:
            blocks += of_model(model.name, self._names, cues.check_blocks(self._cues(model)))
        charts = cues.check_charts(self.probe, self._names)
        return Section(CUE_SECTION, "Cues of the training corpus", blocks, charts)

    def _model_json(self, model: ModelScore) -> dict[str, Any]:
        diagnosis, name, experiment = self.diagnosis, model.name, self.diagnosis.plan.experiment
        profiles, ability = self._findings.profiles, diagnosis.abilities[name]
        return {
            "name": name,
            "above_chance": ability.above_chance,
            "doubt": ability.doubt,
            **self._scores(self.probe).as_json(model),
            "cues": [cues.check_json(*each) for each in self._cues(model)],
            "shortcuts": list(map(cues.shortcut_json, model.shortcuts)),
            "suites": [
                {"name": suite.name, "pairs": len(score.predicted)}
                | self._scores(suite.probe).as_json(score)
                | {"heuristics": list(map(suites.heuristic_json, suite.heuristics[name]))}
                for suite in diagnosis.suites
                if (score := suite.probe.model_named(name))
            ],
            "edits": [
                edits.edit_json(each, experiment, self.probe.scale, self.examples or 0)
                for each in self._edits(name).values()
                if experiment
            ],
            "reliance": [
                data.reliance_json(each, profiles.is_beyond_reference(name, each))
                for each in profiles.ranked[name]
            ],
        }

    def _edited_frame(self) -> pd.DataFrame:
        experiment, scores = self.diagnosis.plan.experiment, self._scores(self.probe)
        assert experiment
        roles = roles_in(experiment)
        columns = {key: [role.get(key) for role in roles] for key in ("edit", "role", "towards")}
        for name, answers in self.diagnosis.edited_answers.items():
            columns[PREDICTED_LABEL + scores.column_suffix(name)] = scores.labels_of(answers)
        is_edited = np.array(list(map(bool, columns["edit"])))
        return experiment.corpus.to_frame().assign(**columns)[is_edited]
