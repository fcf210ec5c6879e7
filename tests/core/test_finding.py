"""One rule gives shortcuts and checks their verdicts and their order."""

import math

import pytest

from bias_audit.core import stats
from bias_audit.core.finding import Finding, judged


def finding(low, high, p, name="", **others):
    size = stats.Estimate((low + high) / 2, low, high)
    return Finding(name=name, size=size, test=stats.Test("t", math.log10(p)), tolerance=2, **others)


@pytest.mark.parametrize(
    ("found", "verdict"),
    [
        (finding(0.001, 0.01, 0.01), "present"),
        (finding(0.001, 0.01, 0.01, can_be_present=False), "undecided"),
        (finding(-0.01, 0.019, 0.5), "absent"),
        (finding(-0.01, 0.021, 0.5), "undecided"),
        (finding(-0.01, 0.019, 0.5, can_be_absent=False), "undecided"),
        (finding(-0.01, 0.019, 0.5, is_checked=False), "not_checked"),
    ],
)
def test_the_verdict(found, verdict):
    assert judged([found])[0].verdict == verdict


def test_findings_are_corrected_together_and_ranked_by_what_is_shown():
    found = judged(
        [
            finding(-0.01, 0.01, 0.9, "nothing"),
            finding(0.01, 0.69, 0.01, "large, on few pairs"),
            finding(0.001, 0.9, 0.03, "significant only alone"),
            finding(0.18, 0.22, 1e-9, "sure"),
        ]
    )
    assert [(each.name, each.verdict) for each in found] == [
        ("sure", "present"),
        ("large, on few pairs", "present"),
        ("significant only alone", "undecided"),
        ("nothing", "absent"),
    ]
    assert [10**each.corrected.log10_pvalue for each in found] == pytest.approx(
        [4e-9, 0.03, 0.06, 0.9]
    )
