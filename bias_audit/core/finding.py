"""A finding: a size, its interval, a corrected p and one verdict."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TypeVar

from bias_audit.core.stats.intervals import Estimate
from bias_audit.core.stats.tests import Test, holm_tests

VERDICTS = PRESENT, UNDECIDED, ABSENT, NOT_CHECKED = "present", "undecided", "absent", "not_checked"


@dataclass(frozen=True, eq=False, kw_only=True)
class Finding:
    """What one shortcut gives away, or how far a model fails one check. More is worse."""

    name: str
    size: Estimate | None  # as a share of 1
    test: Test | None  # of whether the size is above 0
    tolerance: float  # the size that is too small to matter, in points
    is_checked: bool = True
    can_be_present: bool = True  # False where something else would explain a large size
    can_be_absent: bool = True  # False where a small size would prove nothing
    corrected: Test | None = None

    @property
    def is_present(self) -> bool:
        return self.can_be_present and self.is_significant

    def is_shown_under(self, points: float) -> bool:
        can_tell = self.is_checked and self.can_be_absent
        return bool(can_tell and self.size and 100 * self.size.high < points)

    @property
    def verdict(self) -> str:
        if self.is_present:
            return PRESENT
        if not self.is_checked:
            return NOT_CHECKED
        is_absent = self.is_shown_under(self.tolerance) and not self.is_significant
        return ABSENT if is_absent else UNDECIDED

    @property
    def rank(self) -> tuple[float, ...]:
        """By verdict, and then by the size that is shown: the lower end of its interval."""
        return VERDICTS.index(self.verdict), -self.size.low if self.size else 0

    @property
    def is_significant(self) -> bool:
        return bool(self.corrected and self.corrected.significant)


SomeFinding = TypeVar("SomeFinding", bound=Finding)


def corrected(findings: Iterable[SomeFinding]) -> list[SomeFinding]:
    """For their number, by Holm's method."""
    findings = list(findings)
    tests = holm_tests([each.test for each in findings])
    return [replace(each, corrected=test) for each, test in zip(findings, tests, strict=True)]


def judged(findings: Iterable[SomeFinding]) -> list[SomeFinding]:
    """Corrected and ranked."""
    return sorted(corrected(findings), key=lambda each: each.rank)


def above_zero(test: Test, size: Estimate) -> Test:
    """A two-sided test, as evidence only of a size above 0."""
    return test if size.value > 0 else replace(test, log10_pvalue=0.0)
