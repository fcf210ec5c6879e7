"""Which parts of a corpus, such as writers or rounds, differ from the rest in a shortcut.

A rule that is learnt from a small part alone is a weak rule, so the part would look clean. Here
every part is scored by the same rules, those of the whole corpus, on pairs that they never saw.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bias_audit.analyzers.gain import FEWEST_PAIRS, Gain, best_label, gain_of
from bias_audit.analyzers.sharing import sharing_for_gains
from bias_audit.analyzers.shortcut import Shortcut
from bias_audit.core import stats
from bias_audit.core.finding import NOT_CHECKED, PRESENT, judged
from bias_audit.data.arrays import Flags, Floats
from bias_audit.data.corpus import Corpus
from bias_audit.data.parts import pairs_of
from bias_audit.reporting.pet_phrases import PetPhrase, pet_phrases
from bias_audit.reporting.summary import Ranked, Summary


@dataclass(frozen=True)
class PartGain:
    shortcut: str
    part: str
    gain: Gain | None  # None where the part has too few pairs of some label
    rest: float | None = None  # the gain in the parts that it was compared with
    test: stats.Test | None = None  # corrected over all parts and shortcuts

    @property
    def stands_out(self) -> bool:
        return bool(self.test and self.test.significant)

    @property
    def falls_short(self) -> bool:
        """Whether it stands out by gaining less than the rest."""
        return bool(self.stands_out and self.gain and self.gain.value < (self.rest or 0))


@dataclass(frozen=True)
class Part:
    summary: Summary  # of the gains of the whole corpus's rules in it
    phrases: Sequence[PetPhrase]
    missed: Sequence[Ranked]  # present by rules that learnt from it alone, but not in `summary`
    has_doubtful_labels: bool  # whether they go with nothing, unlike those of the other parts


@dataclass(frozen=True)
class Comparison:
    rows: Sequence[PartGain]
    parts: Mapping[str, Part]


def compare_parts(
    summary: Summary, shortcuts: Mapping[str, Shortcut], alone: Mapping[str, Summary]
) -> Comparison:
    """`alone` has each part, audited as a corpus of its own."""
    corpora = {name: each.corpus for name, each in alone.items()}
    rows = _gains(summary, shortcuts, corpora)
    reads_phrases = any(shortcuts[n].is_checked for n in shortcuts.keys() & {"baseline", "ngrams"})
    phrases = pet_phrases(summary.corpus, corpora) if reads_phrases else {}
    parts = {}
    for name, own in alone.items():
        own_rows = {row.shortcut: row for row in rows if row.part == name}
        parts[name] = _part(summary, own, own_rows, phrases.get(name, []), len(alone))
    return Comparison(rows, parts)


def _part(
    whole: Summary,
    alone: Summary,
    rows: Mapping[str, PartGain],
    phrases: Sequence[PetPhrase],
    part_count: int,
) -> Part:
    """Its verdicts follow from the very gains that are compared.

    Small gains clear it only if nothing else explains them: neither a shortcut that the whole
    corpus's rules miss, nor labels that go with nothing, as random ones do.
    """
    tested = sum(row.gain is not None for row in rows.values())
    findings = judged(_finding(each, rows[each.name].gain, tested) for each in whole.ranked)
    present = {each.name for each in findings if each.is_present}
    missed = [
        each
        for each in alone.with_verdict(PRESENT)
        if each.name not in present
        and each.corrected
        and stats.bonferroni(each.corrected, part_count).significant
    ]
    has_shortcuts = bool(present or missed or phrases)
    is_doubtful = not has_shortcuts and any(row.falls_short for row in rows.values())
    unclear = {each.name for each in (findings if is_doubtful else missed)}
    unclear |= {"baseline", "ngrams"} if phrases else set()
    findings = [replace(f, can_be_absent=False) if f.name in unclear else f for f in findings]
    summary = Summary(alone.corpus, findings, None, whole.labels, whole.tolerance)
    return Part(summary, phrases, missed, is_doubtful)


def _finding(of_whole: Ranked, gain: Gain | None, among: int) -> Ranked:
    return replace(
        of_whole,
        measured=gain,
        size=gain.estimate() if gain else None,
        test=gain.test() if gain else None,
        can_be_absent=not (gain and gain.is_below_chance),
        among=among,
    )


def _gains(
    summary: Summary, shortcuts: Mapping[str, Shortcut], parts: Mapping[str, Corpus]
) -> list[PartGain]:
    """Those that stand out most come first."""
    members = {name: pairs_of(part, summary.corpus) for name, part in parts.items()}
    whole = sharing_for_gains(summary.corpus)
    sharings = {name: whole.take(pairs) for name, pairs in members.items()}

    def gains_by_part(ranked: Ranked) -> dict[str, Gain]:
        if ranked.measured is None or ranked.verdict == NOT_CHECKED:
            return {}
        labels = ranked.measured.labels
        predicted = best_label(shortcuts[ranked.name].held_out, labels)
        return {
            part: gain_of(predicted[members[part]], sharing, labels)
            for part, sharing in sharings.items()
            if sharing.counts[labels].min() >= FEWEST_PAIRS
        }

    gains = {each.name: gains_by_part(each) for each in summary.ranked}
    comparable = {shortcut: own for shortcut, own in gains.items() if len(own) > 1}
    test_count = sum(map(len, comparable.values()))
    rests, tests = {}, {}
    for shortcut, own in comparable.items():
        # A gain's variance goes with the sum of the reciprocals of its labels' counts.
        sizes = [1 / (1 / sharings[part].counts[gain.labels]).sum() for part, gain in own.items()]
        outcomes = _against_the_rest(list(own.values()), np.array(sizes), test_count)
        for part, outcome in zip(own, outcomes, strict=True):
            rests[shortcut, part], tests[shortcut, part] = outcome
    corrected = dict(zip(tests, stats.holm_tests(list(tests.values())), strict=True))

    keys = [(shortcut, part) for shortcut in gains for part in parts]
    keys.sort(key=lambda key: tests[key].log10_pvalue if key in tests else 1)
    rows = []
    for key in keys:
        shortcut, part = key
        gain = gains[shortcut].get(part)
        rows.append(PartGain(shortcut, part, gain, rests.get(key), corrected.get(key)))
    return rows


def _against_the_rest(
    gains: Sequence[Gain], sizes: Floats, test_count: int
) -> list[tuple[float, stats.Test]]:
    """For each part, the gain of the other parts and the test of its difference from that.

    Parts that stand out are taken out of "the other parts" one by one. Otherwise one extreme part
    would make all the usual ones seem to differ too.
    """
    is_usual = np.ones(len(gains), bool)
    while True:
        outcomes = _compare(gains, sizes, is_usual)
        logs = np.where(is_usual, [test.log10_pvalue for _, test in outcomes], 0)
        if is_usual.sum() <= 2 or logs.min() >= math.log10(stats.ALPHA / test_count):
            return outcomes
        is_usual[logs.argmin()] = False


def _compare(
    gains: Sequence[Gain], sizes: Floats, is_usual: Flags
) -> list[tuple[float, stats.Test]]:
    values, variances = np.array([(gain.value, gain.error**2) for gain in gains]).T
    outcomes = []
    for part, gain in enumerate(gains):
        weights = np.where(is_usual, sizes, 0)
        weights[part] = 0
        shares = weights / weights.sum()
        rest, of_rest = float((shares * values).sum()), float((shares**2 * variances).sum())
        # A small part may by chance lack a rare cue, and would then seem measured very precisely.
        own = max(variances[part], of_rest * weights.sum() / sizes[part])
        t = abs(gain.value - rest) / math.sqrt(own + of_rest)
        tail = stats.student_tail(t, gain.freedom)
        outcomes.append((rest, stats.Test("difference of gains", stats.doubled(tail))))
    return outcomes
