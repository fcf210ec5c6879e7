"""What each shortcut is, with the settings that it had, and the rule behind its gain."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from bias_audit.analyzers.shortcuts.shared_words import COMMON_SHARE
from bias_audit.data.schemes import SIDES, LabelScheme
from bias_audit.render.methods import quoted
from bias_audit.render.view import View

Settings = Mapping[str, Any]

_OVERLAP_MEASURES = {
    "rate": "the share of the two sentences' tokens that also occur in the other sentence "
    "[@dasgupta2018]",
    "jaccard": "the Jaccard index of the two sentences' sets of tokens",
    "coverage": "the share of the tokens of {hypothesis} that also occur in {premise}",
}
_NEGATED_SIDES = {
    "either": "either sentence",
    "premise": "{premise}",
    "hypothesis": "{hypothesis}",
    "exactly-one": "exactly one of its sentences",
}
_SEARCHED_SIDES = {
    "premise": "{premise}",
    "hypothesis": "{hypothesis}",
    "new": "{hypothesis}, and not in {premise},",
}
_CONTENT_WORDS = (
    f"Content words are those in at most {COMMON_SHARE:.0%} of the distinct sentences of the "
    "corpus that the rules learn from."
)
_RULES = {
    "ngrams": "Their rule predicts from a pair's strongest n-gram, among those that lean to a "
    "label in the training pairs at a false discovery rate of 30% [@benjamini1995].",
    "overlap": "Its rule predicts from the decile.",
    "content": "Its rule predicts from the decile.",
    "order": "Its rule predicts from the decile.",
    "changes": "Their rule is a logistic regression on those words and that number.",
    "length": "Its rule predicts from the decile.",
    "surface": "Its rule is a logistic regression on these marks.",
}


def definition(view: View) -> str:
    if view.analysis not in _DEFINITIONS:
        return f'The shortcut "{view.title}" is an addition to bias-audit\'s own.'
    return _DEFINITIONS[view.analysis](view.settings(), view.corpus.scheme)


def definitions_and_rules(views: Mapping[str, View]) -> Iterator[str]:
    for view in views.values():
        if view.analysis == "premise" and "baseline" in views:
            yield f"The same model was also fitted to {view.corpus.scheme.the('premise')} alone."
        elif view.analysis == "changes" and "content" in views:
            yield definition(view).removeprefix(_CONTENT_WORDS).lstrip()
        else:
            yield definition(view)
        if view.analysis in _RULES:
            yield _RULES[view.analysis]


def _with_nouns(text: str, scheme: LabelScheme) -> str:
    return text.format(**{side: scheme.the(side) for side in SIDES})


def _baseline(settings: Settings, scheme: LabelScheme) -> str:
    side = settings["side"]
    kind = "one-sentence" if " " in scheme.noun(side) else f"{scheme.noun(side)}-only"
    model = (
        f"The {kind} baseline [@gururangan2018; @poliak2018] is a logistic "
        f"regression on the words, bigrams, four-letter word prefixes and length of "
        f"{scheme.the(side)}, fitted by AdaGrad."
    )
    if "eval" in settings:
        return model
    return (
        f"{model} In cross-validation, the labels that a sentence or its near-copies have in other "
        "pairs are mixed into its prediction, if that clearly predicts better."
    )


def _ngrams(settings: Settings, scheme: LabelScheme) -> str:
    shortest, longest = settings["min_n"], settings["max_n"]
    size = f"{shortest} to {longest} tokens" if shortest < longest else f"length {longest}"
    where = _with_nouns(_SEARCHED_SIDES[settings["side"]], scheme)
    return (
        f"Give-away n-grams are sought among the n-grams of {size} in {where} that occur in at "
        f"least {settings['min_count']} pairs."
    )


def _overlap(settings: Settings, scheme: LabelScheme) -> str:
    return f"Word overlap is {_with_nouns(_OVERLAP_MEASURES[settings['measure']], scheme)}."


def _content(settings: Settings, scheme: LabelScheme) -> str:
    text = (
        "Content overlap is the share of the distinct content words of {hypothesis} that occur in "
        "{premise}, or of all its words if it has none."
    )
    return f"{_CONTENT_WORDS} {_with_nouns(text, scheme)}"


def _order(settings: Settings, scheme: LabelScheme) -> str:
    return _with_nouns(
        "Shared word order is the share of the distinct word bigrams of {hypothesis} that occur in "
        "{premise}, with punctuation left out.",
        scheme,
    )


def _changes(settings: Settings, scheme: LabelScheme) -> str:
    text = (
        "A pair's changes are the words that only {hypothesis} has, those that only {premise} has, "
        "and the number of content words among the former."
    )
    return f"{_CONTENT_WORDS} {_with_nouns(text, scheme)}"


def _containment(settings: Settings, scheme: LabelScheme) -> str:
    return _with_nouns(
        "Containment means that every word of {hypothesis} occurs in {premise}, anywhere or as an "
        "unbroken run: the lexical overlap and subsequence heuristics of @mccoy2019.",
        scheme,
    )


def _antonyms(settings: Settings, scheme: LabelScheme) -> str:
    if settings["word_pairs"] == "wordnet-3.0":
        text = (
            "A pair has an antonym if a token of {hypothesis} is an antonym in WordNet 3.0 "
            "[@miller1995] of a token of {premise} or of one of its synonyms, after "
            "@dasgupta2018."
        )
    else:
        text = (
            "A pair has an antonym if {premise} has one member of a pair of opposites from our own "
            "list, and {hypothesis} has the other."
        )
    if settings["paper"]:
        text += (
            " As in the analysis of @dasgupta2018, only a lemma's first antonym counts, and "
            "{hypothesis} keeps its case."
        )
    if settings["lemmatize"]:
        text += " Inflected forms in {hypothesis} count too."
    if settings["strict"]:
        text += " An antonym that also occurs in {premise} does not count."
    return _with_nouns(text, scheme)


def _negation(settings: Settings, scheme: LabelScheme) -> str:
    ngrams = settings["ngrams"]
    words = quoted(ngrams, "or") if isinstance(ngrams, list) else "an entry of our own list"
    where = _with_nouns(_NEGATED_SIDES[settings["side"]], scheme)
    text = f"A pair has a negation if {words} occurs in {where}."
    if settings["paper"]:
        text += (
            " As in the analysis of @dasgupta2018, case counts, and pairs of identical sentences "
            "are left out."
        )
    return text


def _length(settings: Settings, scheme: LabelScheme) -> str:
    return f"Length is the number of tokens in {scheme.the(settings['side'])}."


def _surface(settings: Settings, scheme: LabelScheme) -> str:
    return (
        "Surface form is a fixed list of marks of how each sentence was typed, read before "
        "tokenising: letter case, spacing, punctuation, quotes, digits and non-ASCII letters."
    )


def _encoder(settings: Settings, scheme: LabelScheme) -> str:
    name = settings["encoder"].removeprefix("hf:")
    if Path(name).expanduser().is_dir():  # a paper has no use for the folders above it
        name = Path(name).name
    return (
        "A further rule is an L2-regularised logistic regression on a frozen embedding of "
        f"{scheme.the('hypothesis')}: the mean of the last layer of "
        f"{name} over its tokens, scaled to unit length."
    )


def _own_cue(settings: Settings, scheme: LabelScheme) -> str:
    return f'The cue "{settings["cue"]}" is our own.'


_DEFINITIONS: dict[str, Callable[[Settings, LabelScheme], str]] = {
    "baseline": _baseline,
    "premise": _baseline,
    "ngrams": _ngrams,
    "overlap": _overlap,
    "content": _content,
    "order": _order,
    "changes": _changes,
    "containment": _containment,
    "antonyms": _antonyms,
    "negation": _negation,
    "length": _length,
    "surface": _surface,
    "encoder": _encoder,
    "cue_table": _own_cue,
}
