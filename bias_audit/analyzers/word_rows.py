"""A row for each word or phrase behind a cue."""

from collections.abc import Mapping
from typing import Any

from bias_audit.analyzers.cues import CueTable
from bias_audit.output.blocks import Table
from bias_audit.output.numbers import MISSING, count, pvalue, with_interval


def word_row_dict(table: CueTable) -> dict[str, Any]:
    whole = table.to_dict()
    return {key: whole[key] for key in ("with_cue", "cue_given_label", "label_given_cue", "test")}


def word_rows_block(caption: str, kind: str, rows: Mapping[str, CueTable], reading: str) -> Table:
    def cells(table: CueTable) -> list[str]:
        counts = " / ".join(map(count, table.with_cue))
        if table.favoured is None:
            return [counts, MISSING, MISSING, MISSING]
        share = with_interval(table.shares(table.favoured)["label_given_cue"])
        return [counts, table.label_names[table.favoured], share, pvalue(table.test)]

    names = next(iter(rows.values())).label_names if rows else ()
    initials = " / ".join("".join(word[0] for word in name.upper().split("_")) for name in names)
    return Table(
        caption,
        [kind, f"Pairs {initials}", "Leans to", "P(label | cue) %", "p, uncorrected"],
        [[name, *cells(table)] for name, table in rows.items()],
        reading,
        text_columns=(0, 2),
    )
