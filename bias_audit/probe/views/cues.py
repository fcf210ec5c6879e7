"""How a model's errors go with the cues of its training corpus: tables, chart and JSON."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np

from bias_audit.core import stats
from bias_audit.core.errors import listed, shortened
from bias_audit.probe.checks.check import Reliance
from bias_audit.probe.evaluation import Probe
from bias_audit.probe.following import CueCheck, ShortcutCheck
from bias_audit.probe.views.data import in_words, verdict_json
from bias_audit.probe.views.habits import shortcut_title
from bias_audit.probe.views.scores import MOST_SIDE_BY_SIDE
from bias_audit.render.blocks import Block, Paragraph, Table
from bias_audit.render.charts import Chart, Intervals
from bias_audit.render.numbers import MISSING, count, flat, plain, pvalue, with_interval

Judged = tuple[CueCheck, Reliance]


def shortcut_table(probe: Probe, names: Mapping[str, str]) -> Table:
    are_many = len(probe.models) > MOST_SIDE_BY_SIDE

    is_reference = [model.name == probe.reference for model in probe.models]

    def cells(accuracies: Sequence[stats.Estimate | None]) -> list[str]:
        if not are_many:
            return list(map(with_interval, accuracies))
        values = np.array([100 * each.value if each else np.nan for each in accuracies])
        runs = values[np.logical_not(is_reference)]
        figures = runs.mean(), runs.min(), runs.max(), *values[is_reference]
        return [MISSING if np.isnan(each) else f"{each:.1f}" for each in figures]

    rows = []
    for checks in zip(*(model.shortcuts for model in probe.models), strict=True):
        title, sides = shortcut_title(checks[0].name, probe.scale), checks[0].sides
        for side, where in enumerate(("right", "wrong") if any(map(any, sides)) else ()):
            accuracies = cells([check.accuracies[side] for check in checks])
            rows.append([f"{title}, pointing {where}", count(sides[side].sum()), *accuracies])
    of_models = [names[model.name] for model in probe.models]
    of_many = ["Mean of the models", "Lowest", "Highest", *compress(of_models, is_reference)]
    headers = ["Shortcut", "Pairs", *(of_many if are_many else of_models)]
    reading = (
        "A shortcut points to the label that its cue favours in training. A model that leans on "
        "it does worse where it points wrong, but such pairs may be harder for anyone. Pairs "
        "whose cues point both ways are left out here."
    )
    return Table("Accuracy where a shortcut points right or wrong, %", headers, rows, reading)


def by_cue(checks: Sequence[CueCheck], findings: Sequence[Reliance]) -> list[Judged]:
    """A shortcut's only cue has the finding of the shortcut."""
    of_parts = {each.evidence.cue.name: each for each in findings if each.part_of}
    of_wholes = {each.name: each for each in findings if not each.part_of}
    return [(c, of_parts.get(c.cue.name) or of_wholes[c.cue.shortcut]) for c in checks]


def check_blocks(judged: Sequence[Judged]) -> list[Block]:
    def rates(check: CueCheck) -> list[str]:
        matched = check.excess.matched_rates
        return [f"{100 * rate:.1f}" for rate in matched] if matched else [MISSING, MISSING]

    rows = [
        [
            _short_name(check),
            check.favoured or MISSING,
            count(check.exposed_pairs),
            *rates(check),
            with_interval(check.excess.difference, signed=True),
            pvalue(found.corrected),
            in_words(found),
        ]
        for check, found in judged
        if check.cue.flags.any() and not check.cue.flags.all()
    ]
    reading = (
        "Only pairs whose true label is not the favoured one count here. 'Pairs' is how many of "
        "them have the cue. 'With' and 'Without' are how often the model gives the favoured label "
        "with the cue and without it, for the same mix of true labels; the excess is the "
        "difference. This shows association, not cause. Undecided means that there are too few "
        "pairs to rule out 10 points."
    )
    headers = ["Cue", "Favours", "Pairs", "With", "Without", "Excess, points", "p, Holm", "Verdict"]
    caption = "Wrong predictions of the label that a cue favours in training, %"
    table = Table(caption, headers, rows, reading, (0, 1, 7))
    return [table, *_without_contrast([check for check, _ in judged])]


def check_charts(probe: Probe, names: Mapping[str, str]) -> list[Chart]:
    shown = [index for index, check in enumerate(probe.models[0].checks) if check.excess.test]
    if not shown:
        return []
    series = {names[m.name]: [m.checks[i].excess.difference for i in shown] for m in probe.models}
    title, axis = "Errors that follow a cue", "Excess with the cue (points)"
    return [Intervals(title, axis, [probe.cues[i].name for i in shown], series, 0)]


def shortcut_json(check: ShortcutCheck) -> dict[str, Any]:
    sides = zip(("points_right", "misleads"), check.sides, check.accuracies, strict=True)
    return {
        "name": check.name,
        **{key: {"pairs": int(pairs.sum()), "accuracy": plain(a)} for key, pairs, a in sides},
        "excess": plain(check.excess.difference),
    }


def check_json(check: CueCheck, found: Reliance) -> dict[str, Any]:
    with_cue, without_cue = check.excess.tables.sum(axis=(0, 2)).tolist()
    matched = check.excess.matched_rates or (None, None)
    predicted = zip(check.cue.scale.labels, check.predicted_with_cue.tolist(), strict=True)
    return {
        "name": check.cue.name,
        "shortcut": check.cue.shortcut,
        "favoured_label": check.favoured,
        "training": check.cue.in_training.counts(),
        "pairs_with_cue": with_cue,
        "pairs_without_cue": without_cue,
        "rate_with_cue": plain(check.rates[0]),
        "rate_without_cue": plain(check.rates[1]),
        "matched_rate_with_cue": matched[0],
        "matched_rate_without_cue": matched[1],
        "difference": plain(check.excess.difference),
        **verdict_json(found),
        "predicted_with_cue": dict(predicted),
    }


def check_record(check: CueCheck, found: Reliance) -> dict[str, Any]:
    return {
        "cue": check.cue.name,
        "favoured_label": check.favoured,
        "pairs": check.exposed_pairs,
        **flat("rate_with_cue", check.rates[0]),
        **flat("rate_without_cue", check.rates[1]),
        **flat("difference", check.excess.difference),
        **verdict_json(found),
    }


def _short_name(check: CueCheck) -> str:
    """The next column has the label that a rule says."""
    return shortened(check.cue.name.removesuffix(f" says {check.favoured}"), 60)


def _without_contrast(checks: Sequence[CueCheck]) -> list[Block]:
    rows = []
    for check in checks:
        if check.cue.flags.all():
            in_training = check.cue.in_training.label_given_cue
            rows.append([check.cue.name, "training labels", *map(with_interval, in_training)])
            rows.append([check.cue.name, "predictions", *map(with_interval, check.shares_with_cue)])
    headers = ["Cue", "Shares with it, %", *checks[0].cue.in_training.label_names]
    reading = "Every probed pair has these cues, so there is no contrast to test."
    blocks: list[Block] = [Table("Cues with no contrast", headers, rows, reading, (0, 1))]
    if absent := [check.cue.name for check in checks if not check.cue.flags.any()]:
        blocks.append(
            Paragraph(f"No probed pair has these, so there is no contrast: {listed(absent)}.")
        )
    return blocks
