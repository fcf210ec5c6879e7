"""The tables and the chart of the probe's summary: a row for each check."""

from collections.abc import Iterable, Sequence

from bias_audit.core.finding import ABSENT, PRESENT, UNDECIDED
from bias_audit.probe.checks.check import Reliance
from bias_audit.probe.checks.registry import CHECKS
from bias_audit.probe.groups import SMALL_EFFECT
from bias_audit.probe.profiles import Difference, Spread
from bias_audit.probe.views.findings import Findings, is_experiment
from bias_audit.probe.views.scores import INTERVALS_AND_P
from bias_audit.render.blocks import Block, Paragraph, Table
from bias_audit.render.charts import Chart, Intervals
from bias_audit.render.numbers import MISSING, pvalue, with_interval

_TITLE = "What the answers rest on"
_MOST_DIFFERENCES = 15
_MARKS = {PRESENT: "* ", UNDECIDED: "? ", ABSENT: ""}
_HABIT_HEADERS = ["Habit", "Measured by"]


def tables(findings: Findings) -> list[Block]:
    blocks: list[Block] = []
    if not findings.are_many:
        shown = _of_one(findings) if len(findings.names) == 1 else _of_several(findings)
        blocks += [shown, *_not_shown(findings)]
    is_two = len(findings.names) == 2
    differences = _differences_of_two(findings) if is_two else _largest_differences(findings)
    return [*blocks, _spread(findings), differences]


def charts(findings: Findings) -> list[Chart]:
    checks = [c for c in findings.checks if any(e.verdict != ABSENT for e in c.values())]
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
    (profile,) = findings.profiles.ranked.values()
    shown = [each for each in profile if each.verdict == PRESENT]
    rows = [
        [
            *_described(findings, [each]),
            with_interval(each.size, signed=True),
            pvalue(each.corrected),
            "experiment" if is_experiment(each) else "association",
        ]
        for each in shown
    ]
    headers = [*_HABIT_HEADERS, "Size, points", "p, Holm", "Evidence"]
    reading = f"These habits are present. {_sizes_explained(shown)} {INTERVALS_AND_P}"
    return Table(_TITLE, headers, rows, reading, (0, 1, 4), _links(findings, shown))


def _of_several(findings: Findings) -> Table:
    def cell(each: Reliance | None) -> str:
        if each and each.size:
            return f"{_MARKS[each.verdict]}{100 * each.size.value:+z.1f}"
        return MISSING

    checks = _shown_in_any(findings)
    rows = [
        [*_described(findings, check.values()), *(cell(check.get(name)) for name in findings.names)]
        for check in checks
    ]
    firsts = [next(iter(check.values())) for check in checks]
    reading = (
        "A star marks a habit that is present, and a question mark one that is undecided. With no "
        f"mark it is absent, which rules out 10 points. {_sizes_explained(firsts)}"
    )
    headers = [*_HABIT_HEADERS, *findings.names.values()]
    caption = f"{_TITLE}: sizes in points"
    return Table(caption, headers, rows, reading, (0, 1), _links(findings, firsts))


def _not_shown(findings: Findings) -> list[Block]:
    """The checks that no model failed."""
    left: dict[str, list[str]] = {UNDECIDED: [], ABSENT: []}
    for check in findings.checks:
        verdicts = {each.verdict for each in check.values()}
        if PRESENT not in verdicts:
            name = findings.habit_of_check(check.values()).name
            left[UNDECIDED if UNDECIDED in verdicts else ABSENT].append(name)
    openings = {UNDECIDED: "Undecided", ABSENT: "Absent (under 10 points, if there at all)"}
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
                for v in (PRESENT, UNDECIDED)
            ),
        ]
        for runs, spread in findings.spreads
    ]
    firsts = [runs[0] for runs, _ in findings.spreads]
    links = _links(findings, firsts)
    if findings.accuracy_spread:
        rows.insert(0, ["(accuracy, %)", "", *cells(findings.accuracy_spread), "", ""])
        links.insert(0, "")
    headers = [*_HABIT_HEADERS, "Mean", "SD", "Lowest", "Highest", "Present in", "Undecided in"]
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
        for each in findings.profiles.differences
        if any(reliance.verdict == PRESENT for reliance in each.reliances)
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
        f"stronger only if its own habit is present. {INTERVALS_AND_P}"
    )
    return Table(caption, headers, rows, reading, (0, 1, 4), _links_of(findings, differences))


def _largest_differences(findings: Findings) -> Table:
    clear = [each for each in findings.profiles.differences if each.relies_more]
    differences = sorted(clear, key=lambda each: each.rank)[:_MOST_DIFFERENCES]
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
    return "within 10 points" if is_small else "undecided"


def _difference_cells(difference: Difference) -> list[str]:
    return [with_interval(difference.effect.estimate, signed=True), pvalue(difference.corrected)]


def _shown_in_any(findings: Findings) -> list[dict[str, Reliance]]:
    return [c for c in findings.checks if any(each.verdict == PRESENT for each in c.values())]


def _described(findings: Findings, check: Iterable[Reliance]) -> list[str]:
    habit = findings.habit_of_check(check)
    return [habit.title, habit.measured_by]


def _links(findings: Findings, reliances: Sequence[Reliance]) -> list[str]:
    return [findings.habit(each).section for each in reliances]


def _links_of(findings: Findings, differences: Sequence[Difference]) -> list[str]:
    return _links(findings, [each.reliances[0] for each in differences])


def _sizes_explained(reliances: Sequence[Reliance]) -> str:
    checks = dict.fromkeys(CHECKS[each.source] for each in reliances)
    opening = "A size is in percentage points, and is 0 or less for a model without the habit."
    sizes = (f"For {check.subject}, it is {check.size}." for check in checks)
    return " ".join([opening, *sizes])
