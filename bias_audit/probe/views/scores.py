"""How the models score on one corpus or suite."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bias_audit.data.arrays import Integers
from bias_audit.data.readers.predictions.names import PREDICTED_LABEL
from bias_audit.probe.asymmetry import GroupScore
from bias_audit.probe.evaluation import Probe
from bias_audit.probe.scores import ModelScore
from bias_audit.probe.views import data, tables
from bias_audit.render.blocks import Block, Heading, tidied
from bias_audit.render.charts import Chart, Heatmap, Intervals
from bias_audit.render.examples import example_records, examples_block, spread_over

_MOST_MATRICES = 12
_MOST_REPLIES = 10


@dataclass(frozen=True, eq=False)
class Scores:
    probe: Probe
    names: Mapping[str, str]  # a short one for each model
    examples: int

    def overview(self) -> list[Block]:
        comparisons = tables.comparison_table(self.probe.comparisons, self.names)
        return [tables.accuracy_table(self.probe, self.names), comparisons]

    def details(self, with_confusion: bool = True, with_asymmetry: bool = True) -> list[Block]:
        scale, blocks = self.probe.scale, []
        are_few = len(self.probe.models) <= tables.MOST_SIDE_BY_SIDE
        for model in self.probe.models:
            own = [
                *([tables.confusion_table(model, scale)] if with_confusion and are_few else []),
                tables.unanswered_table(model, _MOST_REPLIES),
                *([tables.asymmetry_table(model, scale)] if with_asymmetry else []),
                self._wrong_examples(model),
            ]
            blocks += of_model(model.name, self.names, own)
        return blocks

    def charts(self) -> list[Chart]:
        models = self.probe.models
        if len(models) * len(models[0].groups) > _MOST_MATRICES:
            return [self.accuracy_chart("Accuracy by group")]
        return [self._heatmap(model, score) for model in models for score in model.groups]

    def accuracy_chart(self, title: str) -> Chart:
        models = self.probe.models
        series = {self.names[m.name]: [score.accuracy for score in m.groups] for m in models}
        return Intervals(title, "Accuracy (%)", [s.group.name for s in models[0].groups], series)

    def as_json(self, model: ModelScore) -> dict[str, Any]:
        wrong, answers = self._shown_wrong(model), data.answer_names(model, self.probe.scale)
        examples = example_records(self.probe.corpus, wrong), self.labels_of(model.predicted)[wrong]
        return {
            "accuracy": model.accuracy.value,
            "accuracy_interval": model.accuracy.interval,
            "settings": model.predictions.settings,
            "vector_coverage": model.predictions.vector_coverage,
            "unanswered": int(model.is_unanswered.sum()),
            "unanswered_replies": [
                {"reply": reply, "pairs": pairs}
                for reply, pairs in model.unanswered_replies[:_MOST_REPLIES]
            ],
            "matched": data.provenance_json(model.predictions.provenance),
            "labels_matched": model.counterparts,
            "groups": [
                data.group_json(score, corrected, self._true_labels, answers)
                for score, corrected in model.with_corrected
            ],
            "examples": [
                record | {PREDICTED_LABEL: label} for record, label in zip(*examples, strict=True)
            ],
        }

    def records(self) -> list[dict[str, Any]]:
        return [
            {"model": model.name} | data.group_record(score, corrected)
            for model in self.probe.models
            for score, corrected in model.with_corrected
        ]

    def pair_columns(self) -> dict[str, Any]:
        probe = self.probe
        groups = np.empty(len(probe.corpus), object)
        for score in probe.models[0].groups:
            groups[score.group.pairs] = score.group.name
        columns: dict[str, Any] = {"group": groups}
        for model in probe.models:
            suffix = self.column_suffix(model.name)
            columns[PREDICTED_LABEL + suffix] = self.labels_of(model.predicted)
            columns[f"correct{suffix}"] = model.is_right
            replies = model.predictions.replies
            if replies and (model.is_unanswered.any() or any(" " in text for text in set(replies))):
                columns[f"reply{suffix}"] = list(replies)
        return columns | {f"cue:{cue.name}": cue.flags for cue in probe.cues}

    def column_suffix(self, model: str) -> str:
        return f":{model}" if len(self.names) > 1 else ""

    def labels_of(self, predicted: Integers) -> Any:
        """None where there is no answer."""
        return np.array([*self.probe.scale.labels, None], object)[predicted]

    @property
    def _true_labels(self) -> list[str]:
        return [self.probe.scale.labels[i] for i in np.flatnonzero(self.probe.true_counts)]

    def _shown_wrong(self, model: ModelScore) -> Integers:
        return spread_over(~model.is_right, self.examples)

    def _wrong_examples(self, model: ModelScore) -> Block:
        labels = self.labels_of(model.predicted)
        return examples_block(
            "Wrong predictions",
            self.probe.corpus,
            self._shown_wrong(model),
            detail=lambda pair: f"predicted {labels[pair]}" if labels[pair] else "no answer",
        )

    def _heatmap(self, model: ModelScore, score: GroupScore) -> Heatmap:
        answers = data.answer_names(model, self.probe.scale)
        rows = score.confusion[self.probe.true_counts > 0, : len(answers)]
        is_whole = self.probe.by is None
        return Heatmap(
            f"{self.names[model.name]}: {score.group.name}{' pairs' if is_whole else ''}",
            "True label",
            "Predicted label",
            self._true_labels,
            answers,
            [[n / row.sum() if row.any() else None for n in row] for row in rows],
        )


def of_model(model: str, names: Mapping[str, str], blocks: Iterable[Block]) -> list[Block]:
    """Under the model's name, if there are several and there is anything to show."""
    shown = tidied(blocks)
    return (
        [Heading(f"Model: {names[model]}", level=3), *shown] if shown and len(names) > 1 else shown
    )
