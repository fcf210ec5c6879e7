"""The shortcuts of one corpus, ranked, and the gate that a corpus's CI can run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from bias_audit import stats
from bias_audit.analyzers.gain import Shortcut
from bias_audit.errors import listed
from bias_audit.output.blocks import Advice, Table
from bias_audit.output.numbers import count, flat, percent, pvalue, with_interval


@dataclass(frozen=True)
class Ranked:
    name: str
    shortcut: Shortcut
    test: stats.Test | None  # corrected over all the shortcuts
    gain: stats.Estimate | None
    corrected_gain: stats.Estimate | None

    @property
    def is_present(self) -> bool:
        return bool(self.test and self.test.significant)

    def record(self) -> dict[str, Any]:
        gains = flat("gain_points", self.gain) | flat("corrected", self.corrected_gain)
        points = {name: gain and 100 * gain for name, gain in gains.items()}
        return {
            "name": self.name,
            "title": self.shortcut.title,
            "present": self.is_present,
            **{name: gain for name, gain in points.items() if name.startswith("gain")},
            "gain_points_corrected_low": points["corrected_low"],
            "gain_points_corrected_high": points["corrected_high"],
            "coverage": self.shortcut.coverage,
            "log10_pvalue_holm": self.test and self.test.log10_pvalue,
            "meaning": self.shortcut.meaning if self.is_present else None,
            "remedy": self.shortcut.remedy if self.is_present else None,
        }


def rank(shortcuts: Mapping[str, Shortcut]) -> list[Ranked]:
    """Those that are present first, by falling gain."""
    tests = stats.holm_tests([shortcut.test for shortcut in shortcuts.values()])
    z = stats.simultaneous_z(len(shortcuts))
    ranked = []
    for (name, each), test in zip(shortcuts.items(), tests, strict=True):
        gains = (each.gain.estimate(), each.gain.estimate(z)) if each.gain else (None, None)
        ranked.append(Ranked(name, each, test, *gains))
    return sorted(
        ranked, key=lambda each: (not each.is_present, -each.gain.value if each.gain else 1)
    )


def headline(ranked: Sequence[Ranked]) -> str:
    checked = f"{count(len(ranked), 'shortcut')} checked"
    if present := [each for each in ranked if each.is_present]:
        verb = "is" if len(present) == 1 else "are"
        strongest = present[0].shortcut.title.lower()
        return f"Of the {checked}, {len(present)} {verb} present. The strongest: {strongest}."
    clean = f"This corpus is clean: none of the {checked} is present."
    bounds = [each.corrected_gain.high for each in ranked if each.corrected_gain]
    if not bounds:
        return f"{clean} But it has too few premises or labels to measure any gain."
    return (
        f"{clean} At its size, gains of up to {100 * max(bounds):z.1f} points cannot be ruled out."
    )


def table(ranked: Sequence[Ranked]) -> Table:
    rows = [
        [
            each.shortcut.title,
            "yes" if each.is_present else "no",
            with_interval(each.gain),
            percent(each.shortcut.coverage),
            pvalue(each.test),
        ]
        for each in ranked
    ]
    return Table(
        "",
        ["Shortcut", "Present", "Gain, points", "Coverage", "p, Holm"],
        rows,
        "Gain is the balanced accuracy over chance of a rule that uses only that shortcut, with "
        "its 95% interval. Gains overlap and do not add up. Coverage is the share of pairs that "
        "the shortcut applies to.",
        text_columns=(0, 1),
    )


def advice(ranked: Sequence[Ranked]) -> list[Advice]:
    present = enumerate((each.shortcut for each in ranked if each.is_present), 1)
    return [Advice(number, each.title, each.meaning, each.remedy) for number, each in present]


@dataclass(frozen=True)
class Gate:
    limit: float  # in points
    ranked: Sequence[Ranked]

    @property
    def failed(self) -> list[Ranked]:
        """Only a shortcut that is present can fail, so a clean corpus always passes."""
        return [
            each
            for each in self.ranked
            if each.is_present and (gain := each.corrected_gain) and 100 * gain.low > self.limit
        ]

    @property
    def undecided(self) -> list[Ranked]:
        """Those that may lie on either side of the limit."""
        others = (each for each in self.ranked if each not in self.failed)
        return [
            e for e in others if not e.corrected_gain or 100 * e.corrected_gain.high > self.limit
        ]

    def message(self) -> str:
        def names(shortcuts: Sequence[Ranked]) -> str:
            return listed(map(_both_names, shortcuts))

        limit = f"the limit of {self.limit:g} points"
        verdict = f"Passed: no shortcut is clearly past {limit}."
        if self.failed:
            verdict = f"Failed. Past {limit}: {names(self.failed)}."
        if self.undecided:
            verdict += f" The corpus is too small to tell for {names(self.undecided)}."
        return verdict

    def to_dict(self) -> dict[str, Any]:
        return {
            "fail_above": self.limit,
            "passed": not self.failed,
            "past_limit": [each.name for each in self.failed],
            "too_small_to_tell": [each.name for each in self.undecided],
            "message": self.message(),
        }


def _both_names(each: Ranked) -> str:
    title = each.shortcut.title.lower()
    return title if title == each.name else f"{title} ({each.name})"
