"""The edits: tables, the pairs on which a model broke, and JSON."""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import Any

from bias_audit.core import stats
from bias_audit.core.errors import listed, shortened
from bias_audit.data.corpus import Corpus
from bias_audit.data.schemes import SIDES, LabelScheme
from bias_audit.probe.checks.check import Reliance
from bias_audit.probe.checks.edits import EditCheck, Outcome
from bias_audit.probe.edits.experiment import Experiment
from bias_audit.probe.edits.registry import EDITS
from bias_audit.probe.views.data import answer_name, in_words, verdict_json
from bias_audit.probe.views.habits import in_task
from bias_audit.render.blocks import Block, Example, Examples, MarkedText, Paragraph, Table
from bias_audit.render.examples import example_records, spread_over
from bias_audit.render.numbers import count, flat, percent, plain, pvalue

_SHOWN_AROUND_A_CHANGE = 200  # characters

Judged = Mapping[EditCheck, Sequence[Reliance]]  # an edit with lures has a finding for each label


def by_edit(findings: Sequence[Reliance]) -> Judged:
    found: dict[EditCheck, list[Reliance]] = {}
    for each in findings:
        found.setdefault(each.evidence.check, []).append(each)
    return found


def definitions(experiment: Experiment, scale: LabelScheme) -> Table:
    rows = [[name, in_task(EDITS[name].does, scale)] for name in experiment.edits if name in EDITS]
    return Table("The edits", ["Edit", "What happens to a pair"], rows, text_columns=(0, 1))


def edit_blocks(
    checks: Judged, experiment: Experiment, scale: LabelScheme, examples: int
) -> list[Block]:
    made = [check for check in checks if check.outcomes]
    blocks: list[Block] = [
        _keeping_table({c: checks[c] for c in made if c.edit.keeps_label}, scale),
        _destroying_table({c: checks[c] for c in made if not c.edit.keeps_label}),
    ]
    if left := [f"{check.name} ({check.unanswered:,})" for check in checks if check.unanswered]:
        blocks.append(Paragraph(f"Pairs left out for want of an answer: {listed(left)}."))
    return blocks + [_examples(check, experiment.corpus, scale, examples) for check in made]


def edit_json(
    findings: Sequence[Reliance], experiment: Experiment, scale: LabelScheme, examples: int
) -> dict[str, Any]:
    check = findings[0].evidence.check
    compared = [("control" if each.lure else "original", each) for each in check.outcomes]
    compared += [("control", check.against_control)] if check.against_control else []
    return {
        "name": check.name,
        "keeps_label": check.edit.keeps_label,
        "pairs": check.pairs,
        "changed": check.changed,
        "unanswered": check.unanswered,
        **verdict_json(_first(findings)),
        "trials": [_outcome_json(each, kind, scale) for kind, each in compared],
        "examples": list(_broken(check, experiment.corpus, scale, examples)),
    }


def edit_record(findings: Sequence[Reliance], scale: LabelScheme) -> dict[str, Any]:
    check = findings[0].evidence.check
    shifts = (outcome.largest_shift for outcome in check.tested)
    largest = max(shifts, key=lambda shift: abs(shift.paired.effect.value), default=None)
    return {
        "edit": check.name,
        "pairs": check.pairs,
        "changed": check.changed,
        "answer": largest and answer_name(largest.answer, scale),
        **flat("shift", largest.paired.difference if largest else None),
        **verdict_json(_first(findings)),
    }


def _first(findings: Sequence[Reliance]) -> Reliance:
    return min(findings, key=lambda each: each.rank)


def _outcome_json(outcome: Outcome, compared_with: str, scale: LabelScheme) -> dict[str, Any]:
    def movement(paired: stats.Paired) -> dict[str, Any]:
        shares = {"before": float(paired.second.mean()), "after": float(paired.first.mean())}
        return shares | {"difference": plain(paired.difference)}

    has_control = compared_with == "control"
    return {
        "compared_with": compared_with,
        "towards": outcome.lure,
        "pairs": len(outcome.after),
        "changed": outcome.changed,
        "kept_by_chance": outcome.kept_by_chance,
        "accuracy": movement(outcome.accuracy),
        "control_cost": plain(outcome.control_cost.difference) if has_control else None,
        "answers": {answer_name(answer, scale): movement(each) for answer, each in outcome.shifts},
    }


def _keeping_table(checks: Judged, scale: LabelScheme) -> Table:
    def cells(outcome: Outcome) -> list[str]:
        answer, shift = outcome.largest_shift
        moved = f"{answer_name(answer, scale)} {100 * shift.effect.value:+z.1f}"
        counts = count(len(outcome.after)), count(outcome.changed)
        return [*counts, _from_to(outcome.accuracy), moved if any(shift.only) else "none"]

    rows = []
    for check, findings in checks.items():
        for each in findings:
            outcome = each.evidence.outcome
            name = f"{check.name} of {outcome.lure}" if outcome.lure else check.name
            rows.append([name, *cells(outcome), pvalue(each.corrected), in_words(each)])
        if check.against_control:
            rows.append(["(against original)", *cells(check.outcomes[0]), "", ""])
    reading = (
        "These edits keep the label, so the answers should not move. Accuracy is given before and "
        "after the edit. The shift is the largest change, in points, in how often an answer is "
        "given. The verdict is that of the summary, on the habit that the edit tests."
    )
    if any(check.has_lures for check in checks):
        reading += " For each label's give-aways, 'before' means with an ordinary word instead."
    if any(check.against_control for check in checks):
        reading += " For negated_tautology, 'before' means with a like clause that has no negation."
    headers = ["Edit", "Pairs", "New answers", "Accuracy, %", "Shift", "p, Holm", "Verdict"]
    return Table("Edits that should change nothing", headers, rows, reading, (0, 6))


def _destroying_table(checks: Judged) -> Table:
    def cells(outcome: Outcome) -> list[str]:
        shares = 1 - outcome.changed / len(outcome.after), outcome.kept_by_chance
        return [*map(percent, shares), _from_to(outcome.accuracy)]

    rows = [
        [
            check.name,
            count(check.pairs),
            *cells(check.outcomes[0]),
            pvalue(found.corrected),
            in_words(found),
        ]
        for check, (found,) in checks.items()
    ]
    reading = (
        "These edits destroy the label, so the answers should move. Answers that stay the same, "
        "beyond chance, did not need what the edit took away, and then the habit is present. "
        "'Old label' is how often the original pair's label is given, before and after."
    )
    headers = ["Edit", "Pairs", "Same answer", "By chance", "Old label, %", "p, Holm", "Verdict"]
    return Table("Edits that should change the answer", headers, rows, reading, (0, 6))


def _from_to(paired: stats.Paired) -> str:
    return f"{100 * paired.second.mean():.1f} to {100 * paired.first.mean():.1f}"


def _broken(
    check: EditCheck, corpus: Corpus, scale: LabelScheme, number: int
) -> Iterator[dict[str, Any]]:
    """Pairs that the model got right until they were edited, with each outcome in turn."""
    outcomes = check.outcomes if check.edit.keeps_label else ()
    for turn, outcome in enumerate(outcomes):
        broke = outcome.accuracy.second & ~outcome.accuracy.first
        shown = spread_over(broke, len(range(turn, number, len(outcomes))))
        edited, compared = (
            example_records(corpus, pairs[shown]) for pairs in (outcome.edited, outcome.compared)
        )
        for record, before, answer in zip(edited, compared, outcome.after[shown], strict=True):
            yield record | {
                "predicted_label": answer_name(answer, scale),
                "compared_with": {side: before[side] for side in SIDES},
            }


def _examples(check: EditCheck, corpus: Corpus, scale: LabelScheme, number: int) -> Examples:
    items = [
        Example(
            f"{each['label']}, now predicted {each['predicted_label']}, row {each['row']:,}",
            *(_with_changes_marked(each["compared_with"][side], each[side]) for side in SIDES),
        )
        for each in _broken(check, corpus, scale, number)
    ]
    before = "with an ordinary word" if check.has_lures else "at first"
    caption = f"Right {before}, wrong after {check.name}"
    return Examples(caption, items, corpus.scheme.sentences)


def _with_changes_marked(before: str, after: str) -> MarkedText:
    old, new = (re.findall(r"\w+|\W", text) for text in (before, after))
    stretches = [
        ("".join(new[start:end]), kind != "equal")
        for kind, _, _, start, end in SequenceMatcher(None, old, new).get_opcodes()
        if end > start
    ]
    return [(shortened(text, _SHOWN_AROUND_A_CHANGE), is_new) for text, is_new in stretches]
