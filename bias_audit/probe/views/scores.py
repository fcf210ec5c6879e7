"""How the models score on one corpus or suite."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bias_audit.core.errors import listed
from bias_audit.data.arrays import Integers
from bias_audit.data.readers.predictions.names import GOLD_COLUMNS, PREDICTED_LABEL, called
from bias_audit.data.schemes import LabelScheme
from bias_audit.models.protocol import Provenance
from bias_audit.probe.evaluation import Comparison, ModelScore, Probe
from bias_audit.probe.groups import GroupScore, opposites
from bias_audit.probe.suites.generated import templates_in
from bias_audit.probe.views import data
from bias_audit.probe.views.data import answer_names
from bias_audit.render.blocks import Block, Heading, Hint, Paragraph, Table, last_parts, tidied
from bias_audit.render.charts import Chart, Heatmap, Intervals
from bias_audit.render.examples import example_records, examples_block, spread_over
from bias_audit.render.numbers import MISSING, count, percent, pvalue, with_interval

_MOST_MATRICES = 12
_MOST_REPLIES = 10
MOST_SIDE_BY_SIDE = 5  # with more models, the tables give each a row, or leave them to the JSON
_MOST_COMPARISONS = 15
INTERVALS_AND_P = (
    "Brackets hold 95% intervals, and p is corrected for the number of tests by Holm's method."
)


@dataclass(frozen=True, eq=False)
class Scores:
    probe: Probe
    names: Mapping[str, str]  # a short one for each model
    examples: int

    def overview(self) -> list[Block]:
        comparisons = comparison_table(self.probe.comparisons, self.names)
        return [accuracy_table(self.probe, self.names), comparisons]

    def details(self, with_confusion: bool = True, with_asymmetry: bool = True) -> list[Block]:
        scale, blocks = self.probe.scale, []
        are_few = len(self.probe.models) <= MOST_SIDE_BY_SIDE
        for model in self.probe.models:
            own = [
                *([confusion_table(model, scale)] if with_confusion and are_few else []),
                unanswered_table(model, _MOST_REPLIES),
                *([asymmetry_table(model, scale)] if with_asymmetry else []),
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


def accuracy_table(probe: Probe, short_names: Mapping[str, str]) -> Table:
    models, gold = probe.models, probe.true_counts
    if len(models) <= MOST_SIDE_BY_SIDE:
        headers = ["Group", "Pairs", *(short_names[model.name] for model in models)]
        rows = [
            [row[0].name, count(len(row[0].pairs)), *(with_interval(s.accuracy) for s in row)]
            for row in zip(*(model.slices for model in models), strict=True)
        ]
    else:
        headers = [
            "Model",
            *(f"{name} ({count(len(p), 'pair')})" for name, p, _ in models[0].slices),
        ]
        rows = [
            [short_names[m.name], *(with_interval(s.accuracy) for s in m.slices)] for m in models
        ]
    reading = (
        "Brackets hold 95% intervals. Always giving the commonest label would get "
        f"{percent(gold.max() / gold.sum())}."
    )
    for model in models:
        if (coverage := model.predictions.vector_coverage) is not None:
            reading += (
                f" {short_names[model.name]} has vectors for {percent(coverage)} of the tokens."
            )
    if templates_in(probe.corpus) is not None:
        reading += " The intervals allow for pairs that come from one template."
    return Table("Accuracy, %", headers, rows, reading)


def comparison_table(comparisons: Sequence[Comparison], short_names: Mapping[str, str]) -> Table:
    reading = (
        "The first model's accuracy minus the second's. McNemar's test compares the numbers of "
        "pairs that only one of them gets right."
    )
    if len(comparisons) > _MOST_COMPARISONS:
        clear = [each for each in comparisons if each.corrected and each.corrected.significant]
        reading += f" Of {len(comparisons):,} differences, these are the largest clear ones."
        comparisons = sorted(clear, key=lambda c: -abs(c.difference.value))[:_MOST_COMPARISONS]
    rows = [
        [
            short_names[each.first.name],
            short_names[each.second.name],
            each.group,
            *map(count, each.only),
            with_interval(each.difference, signed=True),
            pvalue(each.corrected),
        ]
        for each in comparisons
    ]
    caption = "Differences in accuracy, points"
    headers = ["Group", "Only first right", "Only second right", "Difference", "p, Holm"]
    if len({(first, second) for first, second, *_ in rows}) == 1:
        caption += ": {} (first) and {} (second)".format(*rows[0])
        return Table(caption, headers, [row[2:] for row in rows], reading)
    return Table(caption, ["First", "Second", *headers], rows, reading, (0, 1, 2))


def confusion_table(model: ModelScore, scale: LabelScheme) -> Table:
    answers, rows = answer_names(model, scale), []
    for score in model.groups:
        true_labels = [t for t, row in zip(scale.labels, score.confusion, strict=True) if row.any()]
        beside_test = scale.entailment or true_labels[0]
        for true in true_labels:
            counts = score.confusion[scale.labels.index(true), : len(answers)]
            cells = [f"{count(n)} ({percent(n / counts.sum())})" for n in counts]
            test = pvalue(score.distribution_test) if true == beside_test else ""
            rows.append([score.group.name, true, *cells, test])
    tested = "the true labels"
    if opposites(scale):
        tested = f"true {scale.entailment} and true {scale.contradiction}"
    caption, headers = "Predictions for each true label", ["True label", *answers, "p"]
    reading = (
        "Each column counts the pairs that got that prediction. A small p means that "
        f"{tested} get different predictions."
    )
    if len(model.groups) == 1:
        return Table(caption, headers, [row[1:] for row in rows], reading)
    return Table(caption, ["Group", *headers], rows, reading, (0, 1))


def unanswered_table(model: ModelScore, most: int) -> Table:
    replies = model.unanswered_replies
    rows = [[reply or "(empty)", count(pairs)] for reply, pairs in replies[:most]]
    reading = f"{count(model.is_unanswered.sum(), 'pair')} had no answer, which counts as wrong."
    if len(replies) > most:
        reading += f" These are the commonest {most} of {len(replies):,} such replies."
    return Table("Replies that name no label, or several", ["Reply", "Pairs"], rows, reading)


def asymmetry_table(model: ModelScore, scale: LabelScheme) -> Table:
    rows = []
    for score, corrected in model.with_corrected:
        (difference, test), order = score.asymmetry, score.word_order(corrected)
        if test is None or not (score.group.tests_word_order or len(score.on_twins[0])):
            continue
        is_small = score.is_small and order in ("uses order", "wrong way round")
        rows.append(
            [
                score.group.name,
                with_interval(difference, signed=True),
                {"mcnemar": "McNemar", "fisher": "Fisher"}[test.name],
                pvalue(corrected),
                count(len(score.on_twins[0])),
                percent(score.both_right),
                f"{order}, small effect" if is_small else order or MISSING,
            ]
        )
    reading = (
        f"Asymmetry is how much more often {scale.entailment} is predicted when it is right than "
        f"when {scale.contradiction} is. Twins are two pairs with the same words in another order, "
        "and opposite labels; 'Both right' is the share of twins in which both pairs are right."
    )
    if any(row[-1] == "blind" for row in rows):
        reading += " Blind means that the two pairs of every twin got the same answer."
    if any(row[-1] == MISSING for row in rows):
        reading += " Outside twins the words differ too, so it says nothing about their order."
    headers = ["Group", "Asymmetry, points", "Test", "p, Holm", "Twins", "Both right", "Word order"]
    return Table("Asymmetry", headers, rows, reading, (0, 2, 6))


def matching_blocks(probe: Probe, short_names: Mapping[str, str]) -> list[Block]:
    """Models that come from one file share their sentences."""
    provenances = [m.predictions.provenance for m in probe.models if m.predictions.provenance]
    files = last_parts([each.source for each in provenances])
    sentences = [_of_file(each, files[each.source]) for each in provenances]
    owners: dict[str, list[str]] = {}
    for model in probe.models:
        if model.counterparts:
            owners.setdefault(_counting(model.counterparts), []).append(short_names[model.name])
    if probe.training and probe.training_counterparts:
        owners.setdefault(_counting(probe.training_counterparts), []).append(probe.training.name)
    sentences += [
        f"The labels of {listed(names)} are those of another task: {counting}."
        for counting, names in owners.items()
    ]
    blocks: list[Block] = [Paragraph(" ".join(dict.fromkeys(sentences)))] if sentences else []
    if any(each.assumed_labels for each in provenances):
        blocks.append(Hint("If the model has another order, add --model-label-names."))
    return blocks


def _of_file(provenance: Provenance, name: str) -> str:
    columns = f" ({listed(provenance.columns)})" if provenance.columns else ""
    sentence = f"The rows of {name} were matched with the pairs by {provenance.matched_by}{columns}"
    if provenance.checked_columns and provenance.matched_by != "sentences":
        sentence += ", and their sentences were checked"
    # In some files these names stand for the right answers, or for another model's.
    if called(
        [*GOLD_COLUMNS, "output", "completion", "model_label"], [provenance.prediction_column or ""]
    ):
        sentence += f". Its column {provenance.prediction_column} was read as predictions"
    if not provenance.assumed_labels:
        return f"{sentence}."
    meanings = listed(f"{number}={label}" for number, label in provenance.assumed_labels.items())
    return (
        f"{sentence}. Its predictions were assumed to be numbered like {provenance.assumed_from} "
        f"({meanings})."
    )


def _counting(counterparts: Mapping[str, str]) -> str:
    return ", ".join(f"{own} counts as {theirs}" for own, theirs in counterparts.items())
