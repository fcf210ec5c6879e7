"""A suite's rules of thumb: its table, and JSON."""

from collections.abc import Mapping
from typing import Any

from bias_audit.probe.diagnosis import SuiteProbe
from bias_audit.probe.suites.checks import HeuristicCheck
from bias_audit.render.blocks import Table
from bias_audit.render.numbers import count, plain, with_interval


def heuristic_table(suite: SuiteProbe, names: Mapping[str, str]) -> Table:
    by_model = suite.heuristics
    rows, rules = [], []
    for checks in zip(*by_model.values(), strict=True):
        heuristic, sides = checks[0].heuristic, (checks[0].helps, checks[0].misleads)
        rules.append(f"The {heuristic.name} rule: {heuristic.rule}.")
        for side, where in enumerate(("does no harm", "misleads")):
            errors = (with_interval(check.errors[side]) for check in checks)
            rows.append([f"{heuristic.name}, where it {where}", count(len(sides[side])), *errors])
        gaps = (with_interval(check.gap.estimate, signed=True) for check in checks)
        rows.append([f"{heuristic.name}, the gap", "", *gaps])
    headers = ["Heuristic", "Pairs", *(names[model] for model in by_model)]
    counted = "Only errors about a rule's own answer count. Following the rule gives a gap above 0."
    explained = (
        f"For {names[model]}, {check.explained_by} accounts for the gap of {check.heuristic.name}."
        for model, checks in by_model.items()
        for check in checks
        if check.explained_by
    )
    reading = " ".join([*rules, counted, *explained])
    return Table("Errors that a rule of thumb predicts, %", headers, rows, reading)


def heuristic_json(check: HeuristicCheck) -> dict[str, Any]:
    return {
        "name": check.heuristic.name,
        "rule": check.heuristic.rule,
        "helps": {"pairs": len(check.helps), "accuracy": plain(check.accuracies[0])},
        "misleads": {"pairs": len(check.misleads), "accuracy": plain(check.accuracies[1])},
        "answer": check.heuristic.answer,
        "errors_where_it_helps": plain(check.errors[0]),
        "errors_where_it_misleads": plain(check.errors[1]),
        "gap": plain(check.gap.estimate),
        "explained_by": check.explained_by,
    }
