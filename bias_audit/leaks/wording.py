"""The sentences and tables of leakage, in the words of the corpus's task."""

from collections.abc import Iterator, Mapping, Sequence

from bias_audit.core.finding import ABSENT
from bias_audit.data.matching import SENTENCE_KINDS, MatchCounts
from bias_audit.data.schemes import LabelScheme
from bias_audit.leaks.leakage import SHORT_SENTENCE, Leakage, MatchKind, ModelOnLeak
from bias_audit.render import terms
from bias_audit.render.blocks import Paragraph, Table
from bias_audit.render.numbers import MISSING, count, percent, with_interval

BETWEEN = "Pairs of one evaluated split that match a pair in another"
SAME_SENTENCE = (
    "Sentences were compared without regard to case, spacing, punctuation or Unicode form, and "
    "pairs with no gold label were included."
)
SUBSETS = {
    "all": "All",
    "leaked": "Leaked",
    "rest": "The rest",
    "shared_sentence": "The rest, with a shared sentence",
    "nothing_shared": "The rest, with no shared sentence",
}

_KINDS_OF_LEAK = ("same_pair", "same_pair_other_label", "swapped", "near_duplicate")
_LEAKED = (
    "A pair is leaked if the other corpus has the same two sentences, in the same order or "
    "swapped, or a near-duplicate: a pair that differs by at most one word in each sentence. "
    "Case, spacing and punctuation play no part."
)
_GAIN = (
    "Gain is the rise in accuracy on the whole split, over always giving the commonest training "
    "label. Only pairs that have a label in both corpora are copied."
)
_PREDICTIONS = "Accuracy of the predictions, %"
_ON_THE_REST = (
    "The accuracy to report is that on the rest, the pairs that are not leaked. A difference need "
    "not come from memory: leaked pairs may be easier or harder."
)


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


def summary(leakage: Leakage, name: str) -> str:
    """One line, for a report."""
    number, gain = leakage.counts.leaked, leakage.kind("leaked").gain
    found = f"No pair of {name} is leaked"
    if number:
        share = _share(number, leakage.pairs)
        whole = f" of its {leakage.pairs:,}, unlabelled ones included" * (
            leakage.pairs > leakage.labelled_pairs
        )
        found = f"{count(number, 'pair')} of {name} ({share}{whole}) {_are(number)} leaked"
    if gain:
        found += f", worth {with_interval(gain, signed=True)} points"
    if _worst_sentences(leakage).is_present:
        found += f", {'and' if number else 'but'} shared sentences give labels away"
    return f"{found}."


def headline(leakage: Leakage, scheme: LabelScheme) -> str:
    """What is leaked and what that is worth, and any shared sentences that matter."""
    sentences = [_leaked_pairs(leakage)]
    for key, what in _shared_sentences(scheme).items():
        kind = leakage.kind(key)
        opening = "And" if sentences[1:] else "Besides," if leakage.counts.leaked else "But"
        sharing = f"{opening} {count(kind.pairs, 'pair')} {what}"
        if kind.gains_much:
            gain = with_interval(kind.gain, signed=True)
            sentences.append(f"{sharing}, and copying its label gains {gain} points.")
        elif kind.is_present:
            sentences.append(f"{sharing}, and tend {_to(kind)} have its label.")
    if sentences[1:] or leakage.kind("leaked").gain:
        sentences += _if_partly_labelled(leakage)
    return " ".join(sentences)


def verdict_on_several(evals: Sequence[Leakage]) -> Iterator[str]:
    """As long for a hundred splits as for two."""
    leaking, worst = sum(each.counts.leaked > 0 for each in evals), max(evals, key=harm)
    if leaking:
        most = f", and most of all into {worst.display_name}" if leaking > 1 else ""
        yield f"Pairs are leaked into {leaking} of the {len(evals)} evaluated splits{most}."
        yield _leaked_pairs(worst)
        yield from _if_partly_labelled(worst) if worst.kind("leaked").gain else ()
    else:
        yield f"No pair of the {len(evals)} evaluated splits is leaked from the training corpus."
    if telling := sum(_worst_sentences(each).is_present for each in evals):
        yield f"Shared sentences give labels away in {telling} of the splits."
    scored, other = max(
        ((each, other) for each in evals for other in each.other_evals),
        key=lambda two: two[1].counts.leaked / two[0].pairs,
    )
    if number := other.counts.leaked:
        yield (
            f"The evaluated splits repeat each other: {count(number, 'pair')} of "
            f"{scored.display_name} ({_share(number, scored.pairs)}) {_are(number)} in "
            f"{other.display_name} too, or nearly."
        )
    else:
        yield "No evaluated split repeats a pair of another."


def harm(leakage: Leakage) -> tuple[float, ...]:
    """By which splits are ranked."""
    return (
        leakage.counts.leaked / leakage.pairs,
        _worst_sentences(leakage).is_present,
        leakage.is_in_other_eval.mean(),
        leakage.counts.any_sentence / leakage.pairs,
    )


def sentences_verdict(leakage: Leakage) -> str:
    return _worst_sentences(leakage).verdict


def splits_table(evals: Sequence[Leakage]) -> Table:
    rows = [
        [
            each.display_name,
            count(each.pairs),
            _with_share(each.counts.leaked, each.pairs),
            with_interval(each.kind("leaked").gain, signed=True) if each.counts.leaked else "0",
            sentences_verdict(each).replace("_", " "),
            _with_share(int(each.is_in_other_eval.sum()), each.pairs),
        ]
        for each in evals
    ]
    return Table(
        "Pairs that are leaked from the training corpus, and what copying their labels gains",
        ["Split", "Pairs", "Leaked", "Gain, points", "Shared sentences", "In other splits"],
        rows,
        "A leaked pair is a copy or a near-copy. Under Shared sentences is the verdict on whether "
        "one sentence in common gives the label away, in the pairs that are not leaked. It is "
        "undecided for short ones, which recur by chance.",
        text_columns=(0, 4),
        footnotes=[_GAIN, terms.INTERVALS],
    )


def counts_table(
    caption: str, columns: Mapping[str, tuple[MatchCounts, int]], scheme: LabelScheme
) -> Table:
    """A column has counts, and all of its split's pairs. With no leak, its kinds are not listed."""
    has_leaks = any(found.leaked for found, _ in columns.values())
    rows = [["All pairs", *(count(pairs) for _, pairs in columns.values())]]
    rows += [
        [titles_of(scheme)[kind], *(_with_share(getattr(c, kind), n) for c, n in columns.values())]
        for kind in MatchCounts._fields
        if has_leaks or kind not in _KINDS_OF_LEAK
    ]
    included = ["The rows for shared sentences include the leaked pairs."] if has_leaks else []
    return Table(caption, ["Kind", *columns], rows, footnotes=[_LEAKED, *included])


def between_table(evals: Sequence[Leakage]) -> Table:
    """A row for each split, where there are too many to give a column to every two."""
    rows = [
        [
            each.display_name,
            count(each.pairs),
            _with_share(int(each.is_in_other_eval.sum()), each.pairs),
            _with_share(int(each.shares_with_other_eval.sum()), each.pairs),
            worst.display_name if worst.counts.leaked else "",
        ]
        for each in evals
        for worst in [max(each.other_evals, key=lambda other: other.counts.leaked)]
    ]
    return Table(
        BETWEEN,
        ["Split", "Pairs", "Leaked pairs", "Any shared sentence", "Most leaked are in"],
        rows,
        "The JSON and the CSV have every kind of match for every two splits.",
        text_columns=(0, 4),
    )


def copying_table(leakage: Leakage, scheme: LabelScheme) -> Table:
    titles = titles_of(scheme)
    titles |= {kind: f"{titles[kind]}, not leaked" for kind in SENTENCE_KINDS}
    kinds = [kind for kind in leakage.kinds if kind.name != "leaked" and kind.gain]
    rows = [
        [
            titles[kind.name],
            count(kind.pairs),
            with_interval(kind.copying.accuracy),
            f"{100 * (kind.copying.chance or 0):.1f}",
            with_interval(kind.gain, signed=True),
            kind.verdict + (", by chance" if kind.by_chance else ""),
        ]
        for kind in kinds
    ]
    footnotes = [
        "Right is how often the copied label is right for these pairs, and Chance how often the "
        "same labels would be right for pairs drawn at random.",
        _GAIN,
        *(["Short sentences recur by chance."] if any(kind.by_chance for kind in kinds) else []),
        terms.INTERVALS,
    ]
    return Table(
        f"What a model would gain on {leakage.display_name} by copying a matching training label",
        ["Kind", "Pairs", "Right, %", "Chance, %", "Gain, points", "Verdict"],
        rows,
        text_columns=(0, 5),
        footnotes=footnotes,
    )


def sentence_remarks(leakage: Leakage, scheme: LabelScheme) -> list[Paragraph]:
    return [
        Paragraph(
            f"Pairs of {leakage.display_name} that are not leaked, but {what}: "
            f"{count(kind.pairs)}. {_meaning(kind)}"
        )
        for key, what in _shared_sentences(scheme).items()
        if (kind := leakage.kind(key)).pairs
    ]


def models_table(models: Sequence[tuple[str, ModelOnLeak]]) -> Table:
    """A row for each model."""
    rows = []
    for name, model in models:
        accuracies = with_interval(model.leaked.accuracy), with_interval(model.rest.accuracy)
        rows.append([name, *accuracies, with_interval(model.difference, signed=True)])
    headers = ["Model", "On leaked pairs", "On the rest", "Difference"]
    return Table(_PREDICTIONS, headers, rows, footnotes=[_ON_THE_REST, terms.INTERVALS])


def subsets_table(models: Mapping[str, ModelOnLeak]) -> Table:
    """A column for each model of one split."""
    rows = []
    for subset, title in SUBSETS.items():
        scores = [getattr(model, subset) for model in models.values()]
        if (pairs := scores[0].pairs) or subset in ("leaked", "rest"):
            rows.append([title, count(pairs), *(with_interval(each.accuracy) for each in scores)])
    differences = (with_interval(model.difference, signed=True) for model in models.values())
    rows.append(["Leaked minus the rest", "", *differences])
    headers, footnotes = ["Pairs", "Number", *models], [_ON_THE_REST, terms.INTERVALS]
    return Table(_PREDICTIONS, headers, rows, footnotes=footnotes)


def matching() -> Iterator[str]:
    """For the methods of `leakage` and of a report."""
    yield (
        "An evaluated pair is leaked if the training corpus has the same two sentences, in either "
        "order, or a near-duplicate of the pair."
    )
    yield SAME_SENTENCE
    yield terms.NEAR_DUPLICATES
    yield "Pairs that share only a sentence with the training corpus were counted apart."


def _leaked_pairs(leakage: Leakage) -> str:
    name, number, pairs = leakage.display_name, leakage.counts.leaked, leakage.pairs
    if not leakage.counts.shares_anything:
        return f"No pair of {name} is leaked, and none shares a sentence with the training corpus."
    if number == 0:
        return f"No pair of {name} is leaked: none is a copy or a near-copy of a training pair."
    found = (
        f"{count(number)} of the {count(pairs, 'pair')} of {name} ({_share(number, pairs)}) "
        f"{_are(number)} leaked from the training corpus."
    )
    if (worth := leakage.remembering) is None:
        return found
    if (gain := leakage.kind("leaked").gain) is None:
        return f"{found} What that is worth cannot be told, as no leaked pair has a label in both."
    return (
        f"{found} Always answering {worth.majority_label} gets {percent(worth.majority_accuracy)} "
        f"right. Copying the training label for the leaked pairs makes that "
        f"{percent(worth.accuracy)}, a gain of {with_interval(gain, signed=True)} points."
    )


def _if_partly_labelled(leakage: Leakage) -> Iterator[str]:
    if leakage.labelled_pairs < leakage.pairs:
        yield f"Accuracies and gains are for the {count(leakage.labelled_pairs, 'labelled pair')}."


def _shared_sentences(scheme: LabelScheme) -> dict[str, str]:
    return {
        "same_premise": f"share {scheme.the('premise')} with a training pair",
        "same_hypothesis": f"share {scheme.the('hypothesis')} with a training pair",
        "other_side": "have a sentence that a training pair has in the other position",
    }


def _worst_sentences(leakage: Leakage) -> MatchKind:
    """The kind of shared sentence that is furthest from being cleared."""
    kinds = map(leakage.kind, SENTENCE_KINDS)
    return min(kinds, key=lambda kind: (kind.verdict == ABSENT, kind.rank[0], kind.by_chance))


def _meaning(kind: MatchKind) -> str:
    if kind.by_chance:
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
    if kind.copying.accuracy is None:
        return "Whether that matters cannot be told without labels to compare."
    if kind.verdict == ABSENT:
        return "Copying their labels is within a point of chance, on the whole split."
    if not kind.is_present:
        return "They are too few to tell whether this gives the label away."
    so = "" if kind.copying.beats_chance else ", so a model can rule that label out"
    return f"This matters: they tend {_to(kind)} have the label of their match in training{so}."


def _to(kind: MatchKind) -> str:
    return "to" if kind.copying.beats_chance else "not to"


def _are(number: int) -> str:
    return "is" if number == 1 else "are"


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
