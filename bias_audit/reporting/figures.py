"""The charts of a result, with those of the parts that `by` made."""

from collections.abc import Mapping
from typing import Any

from bias_audit.core.stats import Estimate
from bias_audit.render.charts import Chart, Intervals


def gains_in_parts(report: Mapping[str, Any], names: Mapping[str, str]) -> list[Chart]:
    gains = {(row["shortcut"], row["part"]): _gain(row) for row in report["part_comparison"]}
    return [
        Intervals(
            f"{shortcut['title']}: gain in each part",
            "Gain over chance (points)",
            list(names.values()),
            {"gain": [gains[shortcut["name"], part] for part in names]},
            reference=0,
        )
        for shortcut in report["summary"]["shortcuts"]
        if any(gains[shortcut["name"], part] for part in names)
    ]


def _gain(row: Mapping[str, Any]) -> Estimate | None:
    points = [row[f"gain_points{end}"] for end in ("", "_low", "_high")]
    return None if points[0] is None else Estimate(*(each / 100 for each in points))
