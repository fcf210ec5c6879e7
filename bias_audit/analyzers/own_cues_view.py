"""The views of a user's own cue: one for a yes or no, and one for a number."""

from typing import Any

from bias_audit.analyzers import cue_tables, subsets
from bias_audit.analyzers.shortcut_kinds import BinsView, CueView
from bias_audit.analyzers.shortcuts.own_cues import OwnCue, OwnNumber


class OwnCueView(CueView[OwnCue]):
    analysis = "cue_table"
    title = "Your cue"

    @property
    def summary_title(self) -> str:
        return f"Your cue '{self.shortcut.given.name}'"

    def settings(self) -> dict[str, Any]:
        return {"cue": self.name} | super().settings()

    def pair_columns(self) -> dict[str, Any]:
        return self.shortcut.pair_columns(_column(self.name))


class OwnNumberView(BinsView[OwnNumber]):
    analysis = "cue_table"
    title = "Your cue"

    @property
    def summary_title(self) -> str:
        return f"Your cue '{self.shortcut.given.name}'"

    def settings(self) -> dict[str, Any]:
        return {"cue": self.name, "top": [subset.top for subset, _ in self.shortcut.upper_half[1:]]}

    def figures(self) -> dict[str, Any]:
        upper_half = subsets.tables_json(self.shortcut.upper_half)
        return super().figures() | {"cue_from": self.shortcut.high_cut(0.5), "subsets": upper_half}

    def records(self) -> list[dict[str, Any]]:
        """The same columns as for a yes-or-no cue, for the values from `cue_from` up."""
        return [
            record | {"cue_from": self.shortcut.high_cut(0.5)}
            for subset, table in self.shortcut.upper_half
            for record in cue_tables.records(table, subset=subsets.key(subset))
        ]

    def pair_columns(self) -> dict[str, Any]:
        return self.shortcut.pair_columns(_column(self.name))


def _column(name: str) -> str:
    """A name for the cue's column that is not among those that every pair has."""
    return f"has_{name}" if name in ("file", "row", "premise", "hypothesis", "label") else name
