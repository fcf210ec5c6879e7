"""Whether a report passed the limit that the user set on its gains."""

from typing import Any

from bias_audit.core.finding import NOT_CHECKED
from bias_audit.reporting.gate import Gate
from bias_audit.reporting.summary_view import SummaryView, points


def gate_message(gate: Gate, view: SummaryView) -> str:
    limit = f"the limit of {points(gate.limit)}"
    if gate.failed:
        sentences = [f"Failed. Past {limit}: {view.titles_and_names(gate.failed)}."]
    elif gate.passed:
        sentences = [f"Passed: no shortcut is clearly past {limit}."]
    else:
        sentences = [f"Failed: not every shortcut is shown to be under {limit}."]
    if checked := [each for each in gate.undecided if each.verdict != NOT_CHECKED]:
        sentences.append(f"The corpus is too small to tell for {view.titles_and_names(checked)}.")
    if unchecked := view.summary.with_verdict(NOT_CHECKED):
        sentences.append(f"Not checked: {view.titles_and_names(unchecked)}.")
    return " ".join([*sentences, *view.rare_label_doubts()])


def gate_json(gate: Gate, view: SummaryView) -> dict[str, Any]:
    return {
        "fail_above": gate.limit,
        "fail_undecided": gate.is_strict,
        "passed": gate.passed,
        "past_limit": [each.name for each in gate.failed],
        "too_small_to_tell": [each.name for each in gate.undecided],
        "message": gate_message(gate, view),
    }
