"""The methods of a single audit."""

from collections.abc import Iterator, Mapping
from typing import Any

from bias_audit.analyzers.shortcut_methods import definition
from bias_audit.data.folds import FOLDS
from bias_audit.render import methods as wording
from bias_audit.render.methods import joined, named
from bias_audit.render.numbers import count
from bias_audit.render.view import View

FOLDING = (
    f"{FOLDS}-fold cross-validation, with folds that keep pairs that share a sentence together as "
    "far as the corpus allows"
)
_TESTS_OF_COUNTS = {
    "chi-square": "Pearson's chi-square test",
    "fisher": "Fisher's exact test",
    "monte-carlo": "a Monte Carlo chi-square test",
}


def audit(view: View, by: str | None) -> Iterator[str]:
    yield f"We audited {named(view.corpus)} with {wording.PROGRAM}."
    if view.analysis != "surface":
        yield wording.tokens(view.corpus, keeps_case=bool(view.settings().get("paper")))
    yield definition(view)
    yield from statistics([view])
    if by and view.settings().get("eval"):
        yield f'The scored pairs were also divided by the column "{by}".'
    elif by:
        yield (
            f'The audit was repeated for each value of the column "{by}", with no correction for '
            "their number."
        )


def statistics(views: list[View]) -> Iterator[str]:
    """How the audits' own tables were computed."""
    all_figures = [view.figures() for view in views]
    sentences = [
        sentence
        for view, figures in zip(views, all_figures, strict=True)
        for sentence in _own_statistics(view, figures)
    ]
    yield from dict.fromkeys(sentences)
    used = set(wording.tests_in(all_figures))
    if tests := [words for name, words in _TESTS_OF_COUNTS.items() if name in used]:
        sparse = " where counts were small" if "chi-square" in used and len(tests) > 1 else ""
        yield f"Association with the label was tested by {', or by '.join(tests)}{sparse}."
    if any(view.analysis != "length" for view in views):
        yield wording.WILSON
    yield wording.SHARED_SENTENCES


def _own_statistics(view: View, figures: Mapping[str, Any]) -> Iterator[str]:
    settings = view.settings()
    match view.analysis:
        case "baseline" | "premise":
            yield from _baseline(settings, figures)
        case "ngrams":
            yield (
                "For each n-gram and label we give the z-statistic of @gardner2021, taken against "
                "the label's share of the corpus, and the pointwise mutual information with "
                f"add-{settings['smoothing']:g} smoothing [@gururangan2018]. Each was tested by an "
                "exact one-sided binomial test, once over pairs and once over distinct sentences; "
                "the larger p-value counts, corrected by Holm's method [@holm1979] over all labels "
                f"and the {count(figures['ngrams_tested'], 'n-gram')} tested."
            )
        case "length":
            yield (
                "The labels' lengths were compared by the Kruskal-Wallis test [@kruskal1952], with "
                "epsilon squared as the effect size, and their means have 95% Student intervals."
            )
        case "surface":
            yield (
                "A mark is significant at the 5% level after Bonferroni's correction for the "
                f"{count(figures['features_tested'], 'mark')} that vary in the corpus."
            )
        case "cue_table" if "bins" in figures:
            yield f'The values of "{settings["cue"]}" were cut into bins at their deciles.'
    if settings.get("top"):
        sizes = joined(map(count, settings["top"]))

        top = f"the {sizes} pairs with the highest word overlap (ties in the order of the file)"
        if view.analysis == "overlap":
            yield f"The labels of {top} were compared with those of the other pairs."
        else:
            yield f"Cues were also counted within {top}."


def _baseline(settings: Mapping[str, Any], figures: Mapping[str, Any]) -> Iterator[str]:
    how = f"on {named(figures['eval'])}" if figures["eval"] else f"by {FOLDING}"
    yield f"The baseline's accuracy was measured {how} (seed {settings['seed']})."
    if figures["test"]:
        yield (
            "It was compared with that of the majority label by a one-sided exact McNemar test "
            "[@mcnemar1947], on the distinct sentences that training did not have."
        )
