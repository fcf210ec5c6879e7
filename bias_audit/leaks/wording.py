"""The tables and sentences of leakage, in the words of the corpus's task."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from bias_audit.core.finding import ABSENT
from bias_audit.data.matching import SENTENCE_KINDS, Matching
from bias_audit.data.schemes import LabelScheme
from bias_audit.data.unlabelled import has_labels
from bias_audit.leaks.leakage import SHORT_SENTENCE, Kind, Leakage, ModelOnLeak
from bias_audit.leaks.records import counts_of
from bias_audit.render import methods, terms
from bias_audit.render.blocks import Block, Paragraph, Table, last_parts
from bias_audit.render.methods import joined, named
from bias_audit.render.numbers import MISSING, count, percent, with_interval
from bias_audit.render.view import View

_KINDS_OF_LEAK = ("same_pair", "same_pair_other_label", "swapped", "near_duplicate")
BETWEEN = "Pairs of one evaluated split that match a pair in another"
SUBSETS = {
    "all": "All",
    "leaked": "Leaked",
    "rest": "The rest",
    "shared_sentence": "The rest, with a shared sentence",
    "nothing_shared": "The rest, with no shared sentence",
}


def titles_of(scheme: LabelScheme) -> dict[str, str]:
    return {
        "leaked": "Leaked pairs",
        "same_pair": "Same pair",
        "same_pair_other_label": "Same pair, other label",
        "swapped": "Swapped pair",
        "near_duplicate": "Near-duplicate",
        "same_premise": f"Same {scheme.noun('premise')}",
        "same_hypothesis": f"Same {scheme.noun('hypothesis')}",
        "other_side": "Sentence in other position",
        "any_sentence": "Any shared sentence",
    }


def counts_table(caption: str, columns: Mapping[str, Matching], scheme: LabelScheme) -> Table:
    """Where no pair is leaked, the kinds of leak are not listed."""
    counts = [(counts_of(each), len(each.scored)) for each in columns.values()]
    has_leaks = any(found["leaked"] for found, _ in counts)
    rows = [
        [title, *(_with_share(found[kind], pairs) for found, pairs in counts)]
        for kind, title in titles_of(scheme).items()
        if kind in counts[0][0] and (has_leaks or kind not in _KINDS_OF_LEAK)
    ]
    reading = (
        "A pair is leaked if the other corpus has the same two sentences, in the same order or "
        "swapped, or a near-duplicate: a pair that differs by at most one word in each sentence. "
        "Case, spacing and punctuation play no part."
    )
    if has_leaks:
        reading += " The rows for shared sentences include the leaked pairs."
    all_pairs = ["All pairs", *(count(pairs) for _, pairs in counts)]
    return Table(caption, ["Kind", *columns], [all_pairs, *rows], reading)


def between_table(evals: Sequence[Leakage], names: Mapping[str, str]) -> Table:
    """A row for each split, where there are too many to give a column to every two."""
    rows = []
    for each in evals:
        others, pairs = each.others.values(), len(each.corpus)
        leaked = np.any([other.is_leaked for other in others], axis=0).sum()
        shared = np.any([other.flags["any_sentence"] for other in others], axis=0).sum()
        worst = max(each.others, key=lambda name: each.others[name].is_leaked.sum())
        numbers = count(pairs), _with_share(leaked, pairs), _with_share(shared, pairs)
        rows.append([names[each.name], *numbers, names[worst] if leaked else ""])
    return Table(
        BETWEEN,
        ["Split", "Pairs", "Leaked pairs", "Any shared sentence", "Most leaked are in"],
        rows,
        "The JSON and the CSV have every kind of match for every two splits.",
        text_columns=(0, 4),
    )


def shares_anything(matching: Matching) -> bool:
    return bool(matching.is_leaked.any() or matching.flags["any_sentence"].any())


def summary(leakage: Leakage, name: str) -> str:
    leaked, pairs = leakage.kinds["leaked"], len(leakage.corpus)
    number = int(leaked.pairs.sum())
    found = f"No pair of {name} is leaked"
    if number:
        verb = "is" if number == 1 else "are"
        found = f"{count(number, 'pair')} of {name} ({_share(number, pairs)}) {verb} leaked"
    if leaked.remembering and leaked.remembering.accuracy:
        found += f", worth {with_interval(leaked.remembering.gain, signed=True)} points"
    if any(leakage.kinds[kind].is_present for kind in SENTENCE_KINDS):
        found += f", {'and' if number else 'but'} shared sentences give labels away"
    return f"{found}."


def headline(leakage: Leakage, name: str, scheme: LabelScheme) -> str:
    """What is leaked and what that is worth, and any shared sentences that are worth much."""
    sentences = [_leaked_pairs(leakage, name)]
    for key, what in _shared_sentences(scheme).items():
        if (kind := leakage.kinds[key]).gains_much and kind.remembering:
            opening = "Besides," if leakage.matching.is_leaked.any() or sentences[1:] else "But"
            sentences.append(
                f"{opening} {count(kind.pairs.sum(), 'pair')} {what}, and copying its label gains "
                f"{with_interval(kind.remembering.gain, signed=True)} points."
            )
    leaked = leakage.kinds["leaked"].remembering
    has_figures = sentences[1:] or (leaked and leaked.accuracy)
    if has_figures and not leakage.is_labelled.all():
        labelled = count(leakage.is_labelled.sum(), "labelled pair")
        sentences.append(f"Accuracies and gains are for the {labelled}.")
    return " ".join(sentences)


def _leaked_pairs(leakage: Leakage, name: str) -> str:
    leaked, pairs = leakage.kinds["leaked"], len(leakage.corpus)
    number = int(leaked.pairs.sum())
    if not shares_anything(leakage.matching):
        return f"No pair of {name} is leaked, and none shares a sentence with the training corpus."
    if number == 0:
        return f"No pair of {name} is leaked: none is a copy or a near-copy of a training pair."
    found = (
        f"{count(number)} of the {count(pairs, 'pair')} of {name} ({_share(number, pairs)}) "
        f"{'is' if number == 1 else 'are'} leaked from the training corpus."
    )
    if leaked.remembering is None or leakage.majority is None:
        return found
    if leaked.remembering.accuracy is None:
        return f"{found} What that is worth cannot be told, as no leaked pair has a label in both."
    label, accuracy = leakage.majority
    return (
        f"{found} Always answering {label} gets {percent(accuracy)} right. Copying the training "
        f"label for the leaked pairs makes that {percent(leaked.remembering.whole_accuracy)}, a "
        f"gain of {with_interval(leaked.remembering.gain, signed=True)} points."
    )


def _shared_sentences(scheme: LabelScheme) -> dict[str, str]:
    return {
        "same_premise": f"share {scheme.the('premise')} with a training pair",
        "same_hypothesis": f"share {scheme.the('hypothesis')} with a training pair",
        "other_side": "have a sentence that a training pair has in the other position",
    }


def copying_table(leakage: Leakage, scheme: LabelScheme) -> Table:
    titles = titles_of(scheme)
    titles |= {kind: f"{titles[kind]}, not leaked" for kind in SENTENCE_KINDS}
    rows = [
        [
            titles[name],
            count(kind.pairs.sum()),
            with_interval(kind.remembering.accuracy),
            f"{100 * (kind.remembering.chance or 0):.1f}",
            with_interval(kind.remembering.gain, signed=True),
            kind.verdict + (", by chance" if kind.is_by_chance else ""),
        ]
        for name, kind in leakage.kinds.items()
        if name != "leaked" and kind.remembering and kind.remembering.accuracy
    ]
    return Table(
        "What a model would gain by copying the label of the matching training pair",
        ["Kind", "Pairs", "Right, %", "Chance, %", "Gain, points", "Verdict"],
        rows,
        "Right is how often the copied label is right for these pairs, and Chance how often the "
        "same labels would be right for pairs drawn at random. Gain is the rise in accuracy on "
        f"the whole split, over always giving the commonest training label. Only pairs that have a "
        f"label in both corpora are copied. {terms.INTERVALS}",
        text_columns=(0, 5),
    )


def sentence_remarks(leakage: Leakage, name: str, scheme: LabelScheme) -> list[Paragraph]:
    return [
        Paragraph(
            f"Pairs of {name} that are not leaked, but {what}: {count(kind.pairs.sum())}. "
            f"{_meaning(kind)}"
        )
        for key, what in _shared_sentences(scheme).items()
        if (kind := leakage.kinds[key]).pairs.any()
    ]


def model_blocks(leakage: Leakage, models: Sequence[ModelOnLeak]) -> list[Block]:
    names = last_parts([model.name for model in models])
    rows = [
        [title, count(pairs), *(with_interval(model.accuracies[subset]) for model in models)]
        for subset, title in SUBSETS.items()
        if (pairs := leakage.subsets[subset].sum()) or subset in ("leaked", "rest")
    ]
    differences = (with_interval(model.difference, signed=True) for model in models)
    rows.append(["Leaked minus the rest", "", *differences])
    reading = (
        "The accuracy to report is that on the rest, the pairs that are not leaked. A difference "
        f"need not come from memory: leaked pairs may be easier or harder. {terms.INTERVALS}"
    )
    headers = ["Pairs", "Number", *(names[model.name] for model in models)]
    return [Table("Accuracy of the predictions, %", headers, rows, reading)] if models else []


def _meaning(kind: Kind) -> str:
    remembering = kind.remembering
    if kind.is_by_chance:
        by_chance = (
            f"Short sentences recur by chance, and {percent(kind.short_share)} of these have at "
            f"most {SHORT_SENTENCE} words."
        )
        if kind.is_significant:
            by_chance += (
                " They do say something about the label. That is more likely a shortcut in their "
                "wording than a leak."
            )
        return by_chance
    if remembering is None or remembering.accuracy is None:
        return "Whether that matters cannot be told without labels to compare."
    if kind.verdict == ABSENT:
        return "Copying their labels is within a point of chance, on the whole split."
    if not kind.is_present:
        return "They are too few to tell whether this gives the label away."
    if remembering.accuracy.value > (remembering.chance or 0):
        return "This matters: they tend to have the label that the sentence had in training."
    return (
        "This matters: they tend not to have the label that the sentence had in training, so a "
        "model can rule that label out."
    )


def _with_share(number: int | None, pairs: int) -> str:
    if number is None:
        return MISSING
    return f"{count(number)} ({_share(number, pairs)})" if number else "0"


def _share(number: int, pairs: int) -> str:
    """Rounding must not turn a few pairs into 0.0%, or nearly all into 100.0%."""
    text = percent(number / pairs)
    if 0 < number < pairs:
        return {"0.0%": "<0.1%", "100.0%": ">99.9%"}.get(text, text)
    return text


_SAME_SENTENCE = (
    "Sentences were compared without regard to case, spacing, punctuation or Unicode form, and "
    "pairs with no gold label were included."
)
_GROUPINGS = {
    "sentence": "Pairs that share any sentence, or are near-duplicates, were kept in one split.",
    "premise_and_near_duplicate": "Pairs that share {premise}, or are near-duplicates, were kept "
    "in one split.",
    "premise": "Pairs that share {premise} were kept in one split, and so were near-duplicates, "
    "except in groups that were too large to stay whole.",
}


def leakage(view: View) -> Iterator[str]:
    evals = view.figures()["evals"]
    splits = joined(named(each["corpus"]) for each in evals)
    yield f"We checked {splits} for leakage from {named(view.corpus)} with {methods.PROGRAM}."
    yield methods.tokens(view.corpus)
    yield from matching()
    if len(evals) > 1:
        yield "The evaluated splits were compared with each other in the same way."
    if any(each["remembering"] for each in evals):
        yield (
            "To measure what a leak is worth, we scored a predictor that copies the commonest "
            "label of the matching training pairs (for a near-duplicate, that of the first), and "
            "otherwise gives the commonest training label. It was scored on the labelled pairs. "
            "Its accuracy has a 95% Wilson interval [@wilson1927], and its gain over always "
            "giving that label has the interval of @bonett2012. Both are widened by a design "
            "effect for pairs that share a sentence [@kish1965]."
        )
    if any(each["models"] for each in evals):
        yield (
            "A model's accuracy was measured on the leaked pairs and on the rest, and the "
            "difference has the interval of @newcombe1998."
        )


def matching() -> Iterator[str]:
    yield (
        "An evaluated pair is leaked if the training corpus has the same two sentences, in either "
        "order, or a near-duplicate of the pair."
    )
    yield _SAME_SENTENCE
    yield methods.NEAR_DUPLICATES
    yield "Pairs that share only a sentence with the training corpus were counted apart."


def split(view: View) -> Iterator[str]:
    figures = view.figures()
    splits = joined(
        f"{each['name']} ({count(each['pairs'], 'pair')})" for each in figures["splits"]
    )
    shares = joined(f"{100 * each['share_asked_for']:g}%" for each in figures["splits"])
    yield f"We divided {named(view.corpus)} into {splits} with {methods.PROGRAM}."
    yield _GROUPINGS[figures["grouped_by"]].format(premise=view.corpus.scheme.the("premise"))
    yield _SAME_SENTENCE
    yield methods.NEAR_DUPLICATES
    of_what = "each label" if has_labels(view.corpus) else "the pairs"
    yield (
        f"The resulting {count(figures['groups'], 'group')} were dealt out whole and at random "
        f"(seed {view.settings()['seed']}), aiming at {shares} of {of_what}."
    )
    if dropped := figures["dropped"]["near_duplicate"]:
        yield (
            f"Where two splits then had near-duplicates, the larger split dropped its own: "
            f"{count(dropped, 'pair')} in all."
        )
