"""The tables and the chart of the probe's summary: a row for each check."""

from collections.abc import Iterable, Sequence

from bias_audit.output.blocks import Block, Paragraph, Table
from bias_audit.output.charts import Chart, Intervals
from bias_audit.output.numbers import MISSING, pvalue, with_interval
from bias_audit.probe.asymmetry import SMALL_EFFECT
from bias_audit.probe.reliance import (
    EDIT,
    ERRORS,
    NO_SIGN,
    SHOWN,
    SUITE,
    TWINS,
    UNDECIDED,
    Reliance,
)
from bias_audit.probe.reliance_comparison import Difference, Spread
from bias_audit.probe.suites.checks import HeuristicCheck
from bias_audit.views.probe.findings import Findings
from bias_audit.views.probe.tables import INTERVALS_AND_P

_TITLE = "What the answers rest on"
_MOST_DIFFERENCES = 15
_MARKS = {SHOWN: "* ", UNDECIDED: "? ", NO_SIGN: ""}
_HABIT_HEADERS = ["Habit", "Measured by"]
_SIZES = {
    EDIT: "For an edit, it is the largest change in accuracy or in the share of an answer; if the "
    "edit destroys the label, it runs from 0, for as many unchanged answers as by chance, to 100, "
    "for all.",
    SUITE: "For a heuristic, it is how much commoner its error is where the rule misleads.",
    TWINS: "For twins, two pairs that only word order tells apart, it is how far the share that "
    "get one answer is above half; a share from a tenth to a half is undecided.",
    ERRORS: "For errors, it is how much more often a wrong label is given where the shortcut "
    "points to it; that is association, and may not be the cause.",
}


def tables(findings: Findings) -> list[Block]:
    blocks: list[Block] = []
    if not findings.are_many:
        shown = _of_one(findings) if len(findings.names) == 1 else _of_several(findings)
        blocks += [shown, *_not_shown(findings)]
    is_two = len(findings.names) == 2
    differences = _differences_of_two(findings) if is_two else _largest_differences(findings)
    return [*blocks, _spread(findings), differences]


def charts(findings: Findings) -> list[Chart]:
    checks = [c for c in findings.checks if any(e.verdict != NO_SIGN for e in c.values())]
    checks = checks or findings.checks
    if not checks or findings.are_many:
        return []
    groups = [findings.habit_of_check(check.values()).name for check in checks]
    series = {
        short: [check[name].size if name in check else None for check in checks]
        for name, short in findings.names.items()
    }
    return [Intervals(_TITLE, "Size of the habit (points)", groups, series, 0)]


def _of_one(findings: Findings) -> Table:
    (profile,) = findings.diagnosis.profiles.values()
    shown = [each for each in profile if each.verdict == SHOWN]
    rows = [
        [
            *_described(findings, [each]),
            with_interval(each.size, signed=True),
            pvalue(each.corrected),
            "association" if each.source == ERRORS else "experiment",
        ]
        for each in shown
    ]
    headers = [*_HABIT_HEADERS, "Size, points", "p, Holm", "Evidence"]
    reading = f"{_sizes_explained(shown)} {INTERVALS_AND_P}"
    return Table(_TITLE, headers, rows, reading, (0, 1, 4), _links(findings, shown))


def _of_several(findings: Findings) -> Table:
    def cell(each: Reliance | None) -> str:
        return f"{_MARKS[each.verdict]}{100 * each.size.value:+z.1f}" if each else MISSING

    checks = _shown_in_any(findings)
    rows = [
        [*_described(findings, check.values()), *(cell(check.get(name)) for name in findings.names)]
        for check in checks
    ]
    firsts = [next(iter(check.values())) for check in checks]
    reading = (
        "A star marks a habit that is shown, and a question mark one that is undecided. With no "
        f"mark, a size of 10 points is ruled out. {_sizes_explained(firsts)}"
    )
    headers = [*_HABIT_HEADERS, *findings.names.values()]
    caption = f"{_TITLE}: sizes in points"
    return Table(caption, headers, rows, reading, (0, 1), _links(findings, firsts))


def _not_shown(findings: Findings) -> list[Block]:
    """The checks that no model failed."""
    left: dict[str, list[str]] = {UNDECIDED: [], NO_SIGN: []}
    for check in findings.checks:
        verdicts = {each.verdict for each in check.values()}
        if SHOWN not in verdicts:
            name = findings.habit_of_check(check.values()).name
            left[UNDECIDED if UNDECIDED in verdicts else NO_SIGN].append(name)
    openings = {UNDECIDED: "Could not tell", NO_SIGN: "Under 10 points, if there at all"}
    return [Paragraph(f"{openings[v]}: {', '.join(left[v])}.") for v in left if left[v]]


def _spread(findings: Findings) -> Table:
    def cells(spread: Spread) -> list[str]:
        figures = spread.mean, spread.standard_deviation, spread.lowest, spread.highest
        return [f"{100 * figure:z.1f}" for figure in figures]

    rows = [
        [
            *_described(findings, runs),
            *cells(spread),
            *(
                f"{[each.verdict for each in runs].count(v)} of {len(runs)}"
                for v in (SHOWN, UNDECIDED)
            ),
        ]
        for runs, spread in findings.spreads
    ]
    firsts = [runs[0] for runs, _ in findings.spreads]
    links = _links(findings, firsts)
    if findings.accuracy_spread:
        rows.insert(0, ["(accuracy, %)", "", *cells(findings.accuracy_spread), "", ""])
        links.insert(0, "")
    headers = [*_HABIT_HEADERS, "Mean", "SD", "Lowest", "Highest", "Shown in", "Undecided in"]
    reading = (
        "SD is the standard deviation over the models. If they are runs of one model, differences "
        "of this size may be the luck of training."
    )
    if findings.are_many and firsts:
        reading += f" {_sizes_explained(firsts)}"
    return Table("Spread over the models, points", headers, rows, reading, (0, 1), links)


def _differences_of_two(findings: Findings) -> Table:
    differences = [
        each
        for each in findings.diagnosis.differences
        if any(reliance.verdict == SHOWN for reliance in each.reliances)
    ]
    rows = [
        [
            *_described(findings, each.reliances),
            *_difference_cells(each),
            findings.names[each.relies_more] if each.relies_more else _neither(each),
        ]
        for each in differences
    ]
    first, second = differences[0].models if differences else findings.names
    caption = (
        f"Differences in habits, points: {findings.names[first]} minus {findings.names[second]}"
    )
    headers = [*_HABIT_HEADERS, "Difference", "p, Holm", "Stronger in"]
    reading = (
        "The models are compared pair by pair. Edits and twins count only the pairs that both "
        "answered. For an edit, each "
        "size is that model's own largest change, whichever answer it is in. A model is called "
        f"stronger only if its own habit is shown too. {INTERVALS_AND_P}"
    )
    return Table(caption, headers, rows, reading, (0, 1, 4), _links_of(findings, differences))


def _largest_differences(findings: Findings) -> Table:
    clear = [each for each in findings.diagnosis.differences if each.relies_more]
    differences = sorted(clear, key=lambda d: -abs(d.effect.value))[:_MOST_DIFFERENCES]
    rows = [
        [
            *_described(findings, each.reliances),
            *(findings.names[name] for name in each.models),
            *_difference_cells(each),
        ]
        for each in differences
    ]
    caption = "The largest clear differences in habits, points"
    headers = [*_HABIT_HEADERS, "First", "Second", "Difference", "p, Holm"]
    reading = f"The first model's size minus the second's, compared pair by pair. {INTERVALS_AND_P}"
    return Table(caption, headers, rows, reading, (0, 1, 2, 3), _links_of(findings, differences))


def _neither(difference: Difference) -> str:
    is_small = max(map(abs, difference.effect.estimate.interval)) < SMALL_EFFECT
    return "neither by 10" if is_small else "undecided"


def _difference_cells(difference: Difference) -> list[str]:
    return [with_interval(difference.effect.estimate, signed=True), pvalue(difference.corrected)]


def _shown_in_any(findings: Findings) -> list[dict[str, Reliance]]:
    return [c for c in findings.checks if any(each.verdict == SHOWN for each in c.values())]


def _described(findings: Findings, check: Iterable[Reliance]) -> list[str]:
    habit = findings.habit_of_check(check)
    return [habit.title, habit.measured_by]


def _links(findings: Findings, reliances: Sequence[Reliance]) -> list[str]:
    return [findings.habit(each).section for each in reliances]


def _links_of(findings: Findings, differences: Sequence[Difference]) -> list[str]:
    return _links(findings, [each.reliances[0] for each in differences])


def _sizes_explained(reliances: Sequence[Reliance]) -> str:
    sources = {each.source for each in reliances}
    opening = "A size is in percentage points, and is 0 or less for a model without the habit."
    sentences = [opening, *(text for source, text in _SIZES.items() if source in sources)]
    heuristics = (e.evidence.heuristic for e in reliances if isinstance(e.evidence, HeuristicCheck))
    if label := next((each.only_label for each in heuristics if each.only_label), None):
        sentences.append(f"In the syntax suite, always saying {label} also gives 100 points.")
    return " ".join(sentences)
