"""An explanation as a reader sees it: its sentences, tables, charts and shaded words."""

from collections.abc import Sequence
from itertools import groupby

from bias_audit.core.finding import ABSENT, UNDECIDED
from bias_audit.core.stats import Estimate
from bias_audit.probe.explaining.explanation import (
    PAIRS_TO_LEARN_FROM,
    POOLING,
    Cost,
    ExplainedPair,
    ExplainedWord,
    Explanation,
)
from bias_audit.probe.explaining.giveaway_weight import RULED_OUT, Weighing, WordMeans
from bias_audit.probe.explaining.importances import WORD_BY_WORD, WordPush, fewest_pairs
from bias_audit.render.blocks import MarkedText, Table, Weight
from bias_audit.render.charts import Chart, Intervals
from bias_audit.render.numbers import MISSING, count, in_words, percent, pvalue, with_interval

_LEAST_SHOWN = 0.005  # less would be shown as 0
_LONGEST_STRETCH = 1000  # characters; a longer one with no weight, or with one for all, is cut
_PUSHES_IN_ONE_TABLE = 9


def describe_cost(cost: Cost) -> str:
    predictions = count(cost.predictions, "prediction")
    if not cost.pairs:
        return f"Looking for wrong pairs takes at most {predictions}."
    if not cost.long_sentences:
        return f"Explaining {count(cost.pairs, 'pair')} takes {predictions}."
    return (
        f"Explaining {count(cost.pairs, 'pair')} takes at most {predictions}. In "
        f"{count(cost.long_sentences, 'sentence')} of over {WORD_BY_WORD} words, whole spans are "
        "left out first, and then single words."
    )


def describe_choice(explanation: Explanation) -> str:
    choice, model = explanation.choice, explanation.model.display_name
    pairs = len(explanation.pairs)
    if not pairs:
        return f"{model} gets every pair right, so there is nothing to explain."
    drawn = f"drawn at random with seed {choice.seed}"
    if choice.wrong:
        which = "There are no others." if explanation.is_all else f"They were {drawn}."
        return f"{count(pairs, 'pair')} that {model} gets wrong. {which}"
    answers = f"The answer{'s' if pairs > 1 else ''} of {model} to {count(pairs, 'pair')}"
    return f"{answers}." if explanation.is_all else f"{answers}, {drawn}."


def legend(explanation: Explanation, is_abridged: bool) -> str:
    if explanation.method == POOLING:
        text = (
            "Each dimension of a sentence's vector takes its value from one word, and a number is "
            "the share of the dimensions that come from that word. Punctuation and the markers "
            "around the sentence have the rest. Shares ignore the classifier, and so say nothing "
            "of any label."
        )
    else:
        text = (
            "A number says by how many points the predicted label's probability falls when that "
            "word is left out: + supports the prediction, and - opposes it."
        )
        if not is_abridged:
            text += " A word with no number moves it by under half a point."
    if is_abridged:
        text += " The pair is long, so only the words that weigh most have a number."
    if explanation.has_spans:
        text += " Words in braces were left out together."
    return f"{text} {_describe_cues(explanation)}"


def _describe_cues(explanation: Explanation) -> str:
    cues = explanation.cues
    if cues.learnt_from is None:
        text = (
            f"With no labelled corpus of {PAIRS_TO_LEARN_FROM} pairs to learn from, the only cues "
            f"that were looked for are: {', '.join(cues.cues_looked_for)}."
        )
    else:
        text = (
            f"A pair's cues are the shortcuts of {cues.learnt_from.display_name} that it has. One "
            "in quotes is a word or phrase that gives a label away there."
        )
    if cues.cues_not_checked:
        unchecked = " and ".join(cues.cues_not_checked)
        text += f" The text does not look like English, so {unchecked} were not looked for."
    return text


def describe_verdict(explanation: Explanation) -> str:
    verdict, choice = _verdict(explanation), explanation.choice
    if (choice.wrong or choice.rows) and explanation.weighings[0].test is not None:
        return f"{verdict} That is about the chosen pairs only, which are not a random sample."
    return verdict


def _verdict(explanation: Explanation) -> str:
    assert explanation.training
    together, *of_labels = explanation.weighings
    name = explanation.training.display_name
    heavier = [str(each.label) for each in of_labels if each.is_present]
    than = "more than other words of similar frequency"
    if together.is_present:
        return f"The give-aways of {name} weigh {than}."
    if heavier:
        return f"In {name}, the give-aways of {' and '.join(heavier)} weigh {than}."
    if not together.is_checked:
        return (
            f"Nothing was tested, since no word of {name} could be shown to give a label away. "
            "In a small corpus, that does not mean that none does."
        )
    if together.verdict == ABSENT:
        whole = f"As a whole, the give-aways of {name} weigh little or no {than}."
        left = [str(each.label) for each in of_labels if each.verdict == UNDECIDED]
        return f"{whole} For {' or '.join(left)} alone it cannot be told." if left else whole
    remedy = "More pairs may settle it, if they bring in more of these words."
    if together.test is None:
        remedy = "These pairs have too few of them, or too few words to compare them with."
    return f"It cannot be told whether the give-aways of {name} weigh {than}. {remedy}"


def describe_pair(pair: ExplainedPair, file: str | None) -> str:
    parts = [] if pair.label is None else [f"gold {pair.label}"]
    if pair.probability is not None:
        verdict = ", wrong" if pair.correct is False else ""
        parts.append(f"predicted {pair.predicted_label} ({percent(pair.probability)}){verdict}")
    parts.append(f"cues: {', '.join(pair.cues) or 'none found'}")
    # The number has no commas, so that it can be given to --row.
    return f"Row {pair.row}{f' of {file}' if file else ''}: {'; '.join(parts)}"


def shaded(
    text: str, words: Sequence[ExplainedWord], are_shares: bool, is_abridged: bool
) -> MarkedText:
    """If it is abridged, only the four heaviest spans are marked, with little text between them."""
    falls, index = {}, 0  # of each span, by its first word
    while index < len(words):
        if abs(fall := words[index].importance * words[index].span_words) > _LEAST_SHOWN:
            falls[index] = fall
        index += words[index].span_words
    most, longest = (4, 80) if is_abridged else (None, _LONGEST_STRETCH)
    stretches: list[tuple[str, bool | Weight]] = []
    position = len(text) - len(text.lstrip())
    for index in sorted(sorted(falls, key=lambda index: -abs(falls[index]))[:most]):
        first, fall = words[index], falls[index]
        end = words[index + first.span_words - 1].end
        span = _cut(text[first.start : end], longest)
        weight = Weight(fall, f"{fall:.0%}" if are_shares else f"{100 * fall:+.0f}")
        stretches.append((_cut(text[position : first.start], longest), False))
        stretches.append((f"{{{span}}}" if first.span_words > 1 else span, weight))
        position = end
    return [*stretches, (_cut(text[position:].rstrip(), longest), False)]


def _cut(text: str, longest: int) -> str:
    if len(text) <= longest:
        return text
    kept = longest // 4
    return f"{text[:kept].rsplit(' ', 1)[0]} [...] {text[-kept:].split(' ', 1)[-1]}"


def describe_pushes(explanation: Explanation) -> str:
    enough = f"in at least {fewest_pairs(len(explanation.pairs))} of the pairs"
    if not explanation.words:
        return f"No word that is {enough} has any weight on average."
    top = max(explanation.words, key=lambda push: push.importance)
    where = f'"{top.word}" in {explanation.corpus.scheme.the(top.side)}'
    weight = f"has the largest share: {percent(top.importance)}"
    if top.label is not None:
        weight = f"pushes hardest: {100 * top.importance:.1f} points towards {top.label}"
    return f"Of the words that are {enough}, {where} {weight} on average."


def push_table(explanation: Explanation, is_whole: bool = False) -> Table:
    """Unless it is whole, the first few words of each label."""
    groups = _by_label(explanation.words).values()
    rows = [
        [
            str(push.label),
            push.word,
            explanation.corpus.scheme.noun(push.side),
            count(push.pairs),
            *(f"{100 * each:z.1f}" for each in (push.importance, push.lowest, push.highest)),
        ]
        for own in groups
        for push in (own if is_whole else own[: max(_PUSHES_IN_ONE_TABLE // len(groups), 1)])
    ]
    rest = (
        "Lowest and Highest are its range over the pairs. Only words that are in at least "
        f"{fewest_pairs(len(explanation.pairs))} of the pairs are listed, with no test."
    )
    if explanation.method == POOLING:
        headers = ["Word", "In", "Pairs", "Mean share %", "Lowest", "Highest"]
        note = f"A word's share is the part of its sentence's vector that comes from it. {rest}"
        rows = [row[1:] for row in rows]
        return Table("Largest shares", headers, rows, text_columns=(0, 1), footnotes=[note])
    headers = ["Towards", "Word", "In", "Pairs", "Mean push", "Lowest", "Highest"]
    note = (
        "A word's push towards a label is how many points that label's probability falls when the "
        f"word is left out, whichever label was predicted. {rest}"
    )
    return Table("The hardest pushes", headers, rows, text_columns=(0, 1, 2), footnotes=[note])


def push_charts(explanation: Explanation) -> list[Chart]:
    return [
        Intervals(
            f"Push towards {label}" if label else "Largest shares",
            f"{'Push (points)' if label else 'Share (%)'}: mean and range",
            [f"{push.word} ({explanation.corpus.scheme.noun(push.side)})" for push in own],
            {"mean": [Estimate(push.importance, push.lowest, push.highest) for push in own]},
            reference=0,
        )
        for label, own in _by_label(explanation.words).items()
    ]


def _by_label(pushes: Sequence[WordPush]) -> dict[str | None, list[WordPush]]:
    return {label: list(own) for label, own in groupby(pushes, lambda push: push.label)}


def weighing_table(weighings: Sequence[Weighing]) -> Table:
    """Two rows for each label: its give-aways, and the words that they are compared with."""
    rows = []
    for each in weighings:
        verdict = in_words(each)
        test = [with_interval(each.size, signed=True), pvalue(each.corrected), verdict]
        rows.append([each.name, "give-aways", *_cells(each.giveaways), *test])
        if each.other_words:
            rows.append(["", "other words", *_cells(each.other_words), "", "", ""])
    headers = ["Predicted", "Words", "Number", "Mean push", "Standing %", "Difference", "p, Holm"]
    reading = (
        "A label's give-aways are the words that point to it in the training corpus. They are "
        "compared with words that are about as frequent there, in the pairs where the model "
        "predicts that label. A word's push is how many points that label's probability falls "
        "without it, and its standing is the share of the other words in its sentence that push "
        "less. The difference is in standing, with its 95% interval; absent means that the "
        f"interval ends below {RULED_OUT}. Weighing more does not prove a shortcut: the "
        "words may be real evidence, or of a kind that any model relies on."
    )
    caption = "Give-aways against other words"
    return Table(caption, [*headers, "Verdict"], rows, text_columns=(0, 1, 7), footnotes=[reading])


def _cells(means: WordMeans | None) -> list[str]:
    if means is None:
        return [MISSING] * 3
    return [count(means.words), f"{100 * means.importance:z.1f}", f"{100 * means.standing:.0f}"]


def weighing_charts(weighings: Sequence[Weighing]) -> list[Chart]:
    if not any(each.size for each in weighings):
        return []
    names = [each.name for each in weighings]
    series = {"difference": [each.size for each in weighings]}
    title, axis = "Give-aways against other words", "Difference in standing (points)"
    return [Intervals(title, axis, names, series, reference=0)]
