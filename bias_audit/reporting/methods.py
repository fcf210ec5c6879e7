"""The methods of a report."""

from collections.abc import Iterator, Mapping
from typing import Any

from bias_audit.analyzers import methods as audits
from bias_audit.analyzers.gain import judged_labels
from bias_audit.analyzers.methods import definitions_and_rules
from bias_audit.core.finding import NOT_CHECKED
from bias_audit.data.corpus import Corpus
from bias_audit.leaks.wording import matching
from bias_audit.probe.views.methods import probe
from bias_audit.render import methods as wording
from bias_audit.render.methods import joined, named, points
from bias_audit.render.numbers import count
from bias_audit.reporting.view import ReportView

GAIN = (
    "A shortcut's gain is the balanced accuracy over chance of a rule that predicts the label from "
    "that shortcut alone, treating all labels as equally common."
)
LUCK = (
    "To allow for the luck of training, a rule with few categories learnt only from a significant "
    "association with the label, and otherwise gained 0. A gain's variance has a term of about the "
    "gain squared over z squared, where z is the strength of the link in the training pairs; where "
    "they show no link, the interval covers what could go unnoticed in them."
)


def report(view: ReportView, by: str | None) -> list[Iterator[str]]:
    """The gains, the comparisons, the tables of `details` and the probe each get a paragraph."""
    figures = view.figures()
    paragraphs = [_gains(view, figures["summary"]), _comparisons(view, figures, by)]
    if view.details:
        paragraphs.append(audits.statistics(list(view.shortcuts.values())))
    if view.probe:
        paragraphs.append(probe(view.probe))
    return paragraphs


def _gains(view: ReportView, summary: Mapping[str, Any]) -> Iterator[str]:
    unchecked = {e["name"]: e["title"] for e in summary["shortcuts"] if e["verdict"] == NOT_CHECKED}
    checked = {name: each for name, each in view.shortcuts.items() if name not in unchecked}
    shortcuts = count(len(checked), "shortcut")
    yield f"We audited {named(view.corpus)} for {shortcuts} with {wording.PROGRAM}."
    for reason, names in view.summary.not_checked().items():
        yield f"We did not check {joined(unchecked[n].lower() for n in names)}, since {reason}."
    yield wording.tokens(view.corpus)
    yield f"{GAIN} Gains were estimated by {audits.FOLDING}."
    yield from definitions_and_rules(checked)
    yield from _rare_labels(view.corpus)
    if len(view.shortcuts) > 1 and summary["together"]["gain_points"] is not None:
        yield (
            "The gain of all shortcuts together is that of the rules' probabilities, stacked with "
            "non-negative weights [@breiman1996]."
        )
    yield (
        "A gain's 95% interval comes from a variance that allows for pairs that share a sentence "
        "[@aronow2015; @moulton1986], doubled because the folds share their training pairs; its "
        "upper end is widened where a rule scores below chance or seldom answers. A shortcut is "
        "present if its gain is above zero by a two-sided t-test at the 5% level, after Holm's "
        "correction for the number of shortcuts [@holm1979]. Otherwise it is absent if its "
        f"interval lies under {points(summary['tolerance'])} and the gain is not clearly below "
        "zero, and undecided if not."
    )


def _rare_labels(corpus: Corpus) -> Iterator[str]:
    labels = judged_labels(corpus)
    names = [name for name, is_out in zip(labels.names, labels.left_out, strict=True) if is_out]
    if not labels.can_measure:
        yield "No gain could be measured, since fewer than two labels have enough distinct pairs."
    elif names:
        yield (
            f"Pairs labelled {wording.quoted(names, 'or')} are too few to learn from. They were "
            "left out of a gain, unless there were at least five and the gain was larger with them."
        )


def _comparisons(view: ReportView, figures: Mapping[str, Any], by: str | None) -> Iterator[str]:
    if gate := figures["gate"]:
        limit = points(gate["fail_above"])
        test = f"no gain is shown to be above {limit}, by Bonferroni-corrected intervals"
        if gate["fail_undecided"]:
            test = f"every gain is shown to be under {limit}"
        yield f"The corpus passes if {test}."
    if by:
        yield (
            f'To compare the parts given by the column "{by}", each part was scored by the whole '
            "corpus's held-out predictions. Its gain was tested against that of the other parts, "
            "less any that stand out more, with Holm's correction over all parts and shortcuts. "
            "A part's verdict follows from those gains. Each part was also audited as a corpus of "
            "its own."
        )
        if any(part["phrases"] for part in figures.get("part_verdicts", ())):
            yield (
                "Phrases of up to three words that a part uses significantly more than the others, "
                "and over twice as often, were tested for a link with the label in that part, by "
                "binomial tests that were corrected over all such phrases and parts."
            )
    if evals := figures.get("evals"):
        others = joined(named(each["corpus"]) for each in evals)
        yield (
            f"Each rule was also learnt from the whole corpus and scored on {others}; the variance "
            "of those gains is not doubled."
        )
        yield LUCK
        yield from matching()
