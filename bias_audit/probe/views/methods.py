"""The methods of `probe`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from bias_audit.core.finding import NOT_CHECKED
from bias_audit.models.methods import how_it_ran
from bias_audit.probe.ability import NEARLY_ALWAYS
from bias_audit.probe.checks.registry import CHECKS
from bias_audit.probe.edits.registry import EDITS
from bias_audit.render import methods as wording
from bias_audit.render.blocks import last_parts
from bias_audit.render.methods import joined, named
from bias_audit.render.numbers import count
from bias_audit.render.view import View

Json = Mapping[str, Any]

_SUITES = {
    "comparisons": "comparisons that only word order tells apart, after @dasgupta2018",
    "syntax": "pairs for the three syntactic heuristics of @mccoy2019",
    "lexical": "pairs that differ in one word, after @glockner2018",
    "logic": "pairs with negation, antonyms and quantifiers",
}
_EDIT_SOURCES = dict.fromkeys(
    ["tautology", "negated_tautology", "long_premise", "typos"], "naik2018"
) | {"shuffled_words": "sinha2021"}
_DESCRIBED = ("edit", "suite", "errors")  # the checks that have sentences of their own
_CONTROLS = {
    "negated_tautology": "the negated clause with a clause that has no negation",
    "giveaways": "each give-away word with an equally frequent word that favours no label",
}


def probe(view: View) -> Iterator[str]:
    figures, settings = view.figures(), view.settings()
    models = figures["models"]
    names = last_parts([model["name"] for model in models])
    yield f"We probed {joined(names.values())} on {named(view.corpus)} with {wording.PROGRAM}."
    if settings["sample"]:
        yield (
            f"At most {count(settings['sample'], 'pair')} of any one set were scored, drawn at "
            f"random (seed {settings['seed']})."
        )
    elif (scored := figures["sample"]["scored_pairs"]) < len(view.corpus):
        yield f"Accuracy is that on the {count(scored, 'original pair')}; the rest are their edits."
    for model in models:
        yield from how_it_ran(names[model["name"]], model["settings"])
        for suite in model["suites"]:
            if suite["settings"].get("prompt") != model["settings"].get("prompt"):
                there = f"{names[model['name']]}, on the {suite['name']} set,"
                yield from how_it_ran(there, suite["settings"])
    if settings["two_way"]:
        yield "All answers and labels were reduced to entailment or not."
    if any(model["unanswered"] for model in models):
        yield "A reply that names no label counts as wrong."
    yield (
        "Accuracies have 95% Wilson intervals [@wilson1927]. Pairs that share a sentence, or a "
        "template, are not independent, so their counts are divided by a design effect [@kish1965]."
    )
    yield from _word_order([group for model in models for group in _groups(model)])
    # A model that only has stored predictions may lack some of them.
    yield from _suites(max((model["suites"] for model in models), key=len))
    yield from _edits([edit for model in models for edit in model["edits"]], figures["sample"])
    if figures["trained_on"] and models[0]["cues"]:
        yield from _cues(figures["trained_on"])
    if any(model["reliance"] for model in models):
        yield from _verdicts(models, names)
    yield from _comparisons(figures, names)


def _verdicts(models: Sequence[Json], names: Mapping[str, str]) -> Iterator[str]:
    sources = {each["source"] for model in models for each in model["reliance"]}
    for source, check in CHECKS.items():
        if source in sources and source not in _DESCRIBED:
            yield f"For {check.subject}, reliance is {check.size}."
    yield (
        "A habit counts as present if it is significant at the 5% level after Holm's correction "
        "[@holm1979] over all of the model's checks and cues, and else as absent if its 95% "
        "interval lies under 10 points. A model was first tested against guessing, by Cohen's "
        "kappa between its answers and the labels, and for giving one answer to "
        f"{NEARLY_ALWAYS:.0%} of the pairs or more."
    )
    for model in models:
        if model["doubt"]:
            is_judged = any(each["verdict"] != NOT_CHECKED for each in model["reliance"])
            result = "no habit was ruled out" if is_judged else "its checks were not judged"
            yield f"Since {names[model['name']]} {model['doubt']}, {result}."


def _groups(model: Json) -> list[Json]:
    return [group for scored in (model, *model["suites"]) for group in scored["groups"]]


def _word_order(groups: Sequence[Json]) -> Iterator[str]:
    tests = {group["asymmetry"]["test"] for group in groups if group["word_order"]}
    how = {
        "mcnemar": "the exact McNemar test [@mcnemar1947] where all pairs are twins",
        "fisher": "Fisher's exact test where not all pairs are twins",
    }
    if used := [words for name, words in how.items() if name in tests]:
        yield (
            "Twins are two pairs with the same words in another order, and opposite labels. The "
            "use of word order is measured by how much more often a label is predicted where it is "
            f"right than where its opposite is, and tested by {joined(used)}."
        )


def _suites(suites: Sequence[Json]) -> Iterator[str]:
    if not suites:
        return
    sets = (f"{_SUITES.get(s['name'], s['name'])} ({count(s['pairs'], 'pair')})" for s in suites)
    yield (
        f"Challenge sets were generated from English templates: {'; '.join(sets)}. Their labels "
        "follow from the templates, and no person has checked them."
    )
    if any(suite["heuristics"] for suite in suites):
        yield (
            "Reliance on a heuristic is the rate of the error that it predicts where it misleads, "
            "less the rate on like pairs where it does not, with a cluster-robust t-test. A "
            "heuristic is not credited with errors that a wider one accounts for."
        )


def _edits(all_edits: Sequence[Json], sample: Json) -> Iterator[str]:
    edits = list({edit["name"]: edit for edit in all_edits if edit["pairs"]}.values())
    if not edits:
        return
    seed = "" if sample["seed"] is None else f" (seed {sample['seed']})"
    pairs = count(sample["edited_pairs"], "pair")
    yield f"We made each edit separately, where it applied, to {pairs}{seed}."
    if any(edit["unanswered"] for edit in all_edits):
        yield "A pair was left out of an edit if either reply named no label."
    if keeping := [edit["name"] for edit in edits if edit["keeps_label"]]:
        yield (
            f"In edits that keep the label, {'; '.join(map(_edit, keeping))}. The change in the "
            "share of each answer, and in the accuracy, was tested by the exact McNemar test "
            "[@mcnemar1947], with Bonferroni's correction."
        )
    if "typos" in keeping:
        yield (
            "Unlike @naik2018, who misspell a word of the hypothesis alone, we change both "
            "sentences, so that their overlap stays the same."
        )
    if controls := [_CONTROLS[name] for name in keeping if name in _CONTROLS]:
        yield f"As a control, we compared {', and '.join(controls)}."
    if destroying := [edit["name"] for edit in edits if not edit["keeps_label"]]:
        yield (
            f"In edits that destroy the label, {'; '.join(map(_edit, destroying))}. Here reliance "
            "is Cohen's kappa between the answers before and after, with a cluster-robust t-test."
        )


def _edit(name: str) -> str:
    if name not in EDITS:
        return f'our own edit "{name}" is made'
    source = f" [@{_EDIT_SOURCES[name]}]" if name in _EDIT_SOURCES else ""
    return f"{EDITS[name].does}{source}"


def _cues(training: Json) -> Iterator[str]:
    yield (
        f"Cues, and the label that each favours, were taken from {named(training)}; a guess from "
        "one sentence alone is that of a logistic regression. Among pairs with another gold label, "
        "we compared how often the favoured label was predicted with the cue and without it. The "
        "difference is weighted over the gold labels as in @mantel1959, and has an exact one-sided "
        "test, stratified by gold label. It shows association, and not cause."
    )


def _comparisons(figures: Json, names: Mapping[str, str]) -> Iterator[str]:
    if figures["model_comparisons"]:
        yield (
            f"Models were compared{' with the reference' if figures['reference'] else ''} in "
            "accuracy on the same pairs by the exact McNemar test [@mcnemar1947], with Holm's "
            "correction [@holm1979]."
        )
    if figures["reliance_comparisons"]:
        reference = figures["reference"]
        other = f"that of {names.get(reference, reference)}" if reference else "each other's"
        yield (
            f"Each model's reliance was compared with {other} by a cluster-robust t-test on the "
            "differences, pair by pair, with Holm's correction over all comparisons."
        )
