"""Tables and charts of what the explained pairs have in common."""

from collections.abc import Sequence
from itertools import groupby

from bias_audit.core.stats import Estimate
from bias_audit.data.schemes import LabelScheme
from bias_audit.probe.explaining.explanation import POOLING, Explanation
from bias_audit.probe.explaining.giveaway_weight import RULED_OUT, Means, Weighing
from bias_audit.probe.explaining.pushes import Push, fewest_pairs
from bias_audit.render.blocks import Block, Paragraph, Table
from bias_audit.render.charts import Chart, Intervals
from bias_audit.render.numbers import MISSING, count, pvalue, with_interval


def push_blocks(explanation: Explanation) -> list[Block]:
    enough = f"in at least {fewest_pairs(len(explanation.pairs))} of the pairs"
    if not explanation.pushes:
        return [Paragraph(f"No word that is {enough} has any weight on average.")]
    reading = (
        f"Only words that are {enough} are listed. A word's push towards a label is how many "
        "points that label's probability falls when the word is left out, whichever label was "
        "predicted. Lowest and Highest are its range over the pairs."
    )
    value = "Mean push"
    if explanation.method == POOLING:
        value = "Mean share %"
        reading = (
            f"Only words that are {enough} are listed. A word's share is how many of the "
            "dimensions of the sentence's vector come from it. Lowest and Highest are its range "
            "over the pairs."
        )
    blocks: list[Block] = []
    for title, pushes in _by_label(explanation.pushes):
        rows = [
            [
                push.word,
                explanation.corpus.scheme.noun(push.side),
                count(push.pairs),
                *(f"{100 * each:z.1f}" for each in (push.mean, push.lowest, push.highest)),
            ]
            for push in pushes
        ]
        headers = ["Word", "In", "Pairs", value, "Lowest", "Highest"]
        blocks.append(Table(title, headers, rows, text_columns=(0, 1)))
    return [Paragraph(reading), *blocks]


def push_charts(explanation: Explanation) -> list[Chart]:
    axis = "Share (%)" if explanation.method == POOLING else "Push (points)"
    return [
        Intervals(
            title,
            f"{axis}: mean and range",
            [_with_side(push, explanation.corpus.scheme) for push in pushes],
            {title: [Estimate(push.mean, push.lowest, push.highest) for push in pushes]},
            reference=0,
        )
        for title, pushes in _by_label(explanation.pushes)
    ]


def weighing_table(weighings: Sequence[Weighing]) -> Table:
    """Two rows for each label: its give-aways, and the words that they are compared with."""
    rows = []
    for each in weighings:
        verdict = each.verdict.replace("_", " ")
        test = [with_interval(each.size, signed=True), pvalue(each.corrected), verdict]
        rows.append([each.name, "give-aways", *_cells(each.giveaways), *test])
        if each.others:
            rows.append(["", "other words", *_cells(each.others), "", "", ""])
    headers = ["Predicted", "Words", "Number", "Mean push", "Standing %", "Difference", "p, Holm"]
    reading = (
        "A label's give-aways are the words that point to it in the training corpus. They are "
        "compared with words that are about as frequent there, in the pairs where the model "
        "predicts that label. A word's push is how many points that label's probability falls "
        "without it, and its standing is the share of the other words in its sentence that push "
        "less. The difference is in standing, with its 95% interval; absent means that the "
        f"interval ends below {RULED_OUT}. Weighing more does not prove a shortcut: the "
        "words may be real evidence, or of a kind that any model relies on."
    )
    caption = "Give-aways against other words"
    return Table(caption, [*headers, "Verdict"], rows, reading, text_columns=(0, 1, 7))


def _cells(means: Means | None) -> list[str]:
    if means is None:
        return [MISSING] * 3
    return [count(means.words), f"{100 * means.importance:z.1f}", f"{100 * means.standing:.0f}"]


def weighing_charts(weighings: Sequence[Weighing]) -> list[Chart]:
    if not any(each.size for each in weighings):
        return []
    names = [each.name for each in weighings]
    series = {"difference": [each.size for each in weighings]}
    title, axis = "Give-aways against other words", "Difference in standing (points)"
    return [Intervals(title, axis, names, series, reference=0)]


def _by_label(pushes: Sequence[Push]) -> list[tuple[str, list[Push]]]:
    return [
        ("Largest shares" if label is None else f"Push towards {label}", list(own))
        for label, own in groupby(pushes, lambda push: push.label)
    ]


def _with_side(push: Push, scheme: LabelScheme) -> str:
    return f"{push.word} ({scheme.noun(push.side)})"
