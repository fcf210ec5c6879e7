"""The tables of how models score on one corpus."""

from collections.abc import Mapping, Sequence

from bias_audit.data.schemes import LabelScheme
from bias_audit.probe.asymmetry import opposites
from bias_audit.probe.evaluation import Probe
from bias_audit.probe.scores import Comparison, ModelScore
from bias_audit.probe.suites.generated import templates_in
from bias_audit.probe.views.data import answer_names
from bias_audit.render.blocks import Table
from bias_audit.render.numbers import MISSING, count, percent, pvalue, with_interval

MOST_SIDE_BY_SIDE = 5  # with more models, the tables give each a row, or leave them to the JSON
_MOST_COMPARISONS = 15
INTERVALS_AND_P = (
    "Brackets hold 95% intervals, and p is corrected for the number of tests by Holm's method."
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
