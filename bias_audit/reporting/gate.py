"""The gate that a corpus's CI can run: is any shortcut's gain above a limit?"""

from dataclasses import dataclass
from functools import cached_property

from bias_audit.reporting.summary import Ranked, Summary


@dataclass(frozen=True)
class Gate:
    summary: Summary
    limit: float  # in points
    is_strict: bool = False  # whether what cannot be told fails too

    @cached_property
    def failed(self) -> list[Ranked]:
        """Those that are above the limit by intervals that hold for all the shortcuts at once."""
        return [
            each
            for each in self.summary.ranked
            if each.corrected_gain and 100 * each.corrected_gain.low > self.limit
        ]

    @property
    def undecided(self) -> list[Ranked]:
        """Those that may lie on either side of the limit, or that were not checked."""
        failed = {each.name for each in self.failed}
        others = (each for each in self.summary.ranked if each.name not in failed)
        return [each for each in others if not each.is_shown_under(self.limit)]

    @property
    def passed(self) -> bool:
        cannot_tell = bool(self.undecided) or self.summary.labels.rare.any()
        return not self.failed and not (self.is_strict and cannot_tell)
