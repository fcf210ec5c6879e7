"""An explanation as a reader sees it: its sentences, tables, charts and shaded words."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from bias_audit.core.finding import ABSENT, UNDECIDED
from bias_audit.core.stats import Estimate
from bias_audit.data.schemes import LabelScheme
from bias_audit.probe.explaining.explanation import (
    PAIRS_TO_LEARN_FROM,
    POOLING,
    Cost,
    ExplainedPair,
    Explanation,
)
from bias_audit.probe.explaining.giveaway_weight import RULED_OUT, Weighing, WordMeans
from bias_audit.probe.explaining.importances import WORD_BY_WORD, WordPush, fewest_pairs
from bias_audit.probe.explaining.words import Sentence
from bias_audit.render.blocks import MarkedText, Table, Weight
from bias_audit.render.charts import Chart, Intervals
from bias_audit.render.numbers import MISSING, count, percent, pvalue, with_interval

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
    choice, model, pairs = (
        explanation.choice,
        explanation.model.display_name,
        len(explanation.pairs),
    )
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
            f"that were looked for are: {', '.join(cues.flags)}."
        )
    else:
        text = (
            f"A pair's cues are the shortcuts of {cues.learnt_from.display_name} that it has. One "
            "in quotes is a word or phrase that gives a label away there."
        )
    if cues.not_checked:
        unchecked = " and ".join(cues.not_checked)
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


def shaded(sentence: Sentence, are_shares: bool, is_abridged: bool) -> MarkedText:
    """If it is abridged, only the four heaviest spans are marked, with little text between them."""
    values = {span: float(sentence.importances[span].sum()) for span in sentence.spans}
    marked = [span for span, value in values.items() if abs(value) > _LEAST_SHOWN]
    longest = _LONGEST_STRETCH
    if is_abridged:
        heaviest = sorted(marked, key=lambda span: -abs(values[span]))[:4]
        marked, longest = [span for span in marked if span in heaviest], 80
    stretches: list[tuple[str, bool | Weight]] = []
    text, position = sentence.text.rstrip(), len(sentence.text) - len(sentence.text.lstrip())
    for span in marked:
        start, end = sentence.words[span[0]].start, sentence.words[span[-1]].end
        words, value = _cut(text[start:end], longest), values[span]
        weight = Weight(value, f"{value:.0%}" if are_shares else f"{100 * value:+.0f}")
        stretches.append((_cut(text[position:start], longest), False))
        stretches.append((f"{{{words}}}" if len(span) > 1 else words, weight))
        position = end
    return [*stretches, (_cut(text[position:], longest), False)]


def _cut(text: str, longest: int) -> str:
    if len(text) <= longest:
        return text
    kept = longest // 4
    return f"{text[:kept].rsplit(' ', 1)[0]} [...] {text[-kept:].split(' ', 1)[-1]}"


def describe_pushes(explanation: Explanation) -> str:
    enough = f"in at least {fewest_pairs(len(explanation.pairs))} of the pairs"
    if not explanation.pushes:
        return f"No word that is {enough} has any weight on average."
    top = max(explanation.pushes, key=lambda push: push.importance)
    where = f'"{top.word}" in {explanation.corpus.scheme.the(top.side)}'
    weight = f"has the largest share: {percent(top.importance)}"
    if top.label is not None:
        weight = f"pushes hardest: {100 * top.importance:.1f} points towards {top.label}"
    return f"Of the words that are {enough}, {where} {weight} on average."


def push_tables(explanation: Explanation) -> list[Table]:
    """One for each label."""
    return [_push_table(explanation, title, own) for title, own in _by_label(explanation.pushes)]


def top_pushes_table(explanation: Explanation) -> Table:
    """The first few of each label."""
    groups = [own for _, own in _by_label(explanation.pushes)]
    tops = [push for own in groups for push in own[: max(_PUSHES_IN_ONE_TABLE // len(groups), 1)]]
    table = _push_table(explanation, "The words that weigh most", tops)
    if explanation.method == POOLING:
        return table
    rows = [[str(push.label), *row] for push, row in zip(tops, table.rows, strict=True)]
    return replace(table, headers=["Towards", *table.headers], rows=rows, text_columns=(0, 1, 2))


def _push_table(explanation: Explanation, title: str, pushes: Sequence[WordPush]) -> Table:
    rows = [
        [
            push.word,
            explanation.corpus.scheme.noun(push.side),
            count(push.pairs),
            *(f"{100 * each:z.1f}" for each in (push.importance, push.lowest, push.highest)),
        ]
        for push in pushes
    ]
    value = "Mean push"
    meaning = (
        "push towards a label is how many points that label's probability falls when the word is "
        "left out, whichever label was predicted"
    )
    if explanation.method == POOLING:
        value = "Mean share %"
        meaning = "share is how many of the dimensions of the sentence's vector come from it"
    footnote = (
        f"A word's {meaning}. Lowest and Highest are its range over the pairs. Only words that are "
        f"in at least {fewest_pairs(len(explanation.pairs))} of the pairs are listed, with no test."
    )
    headers = ["Word", "In", "Pairs", value, "Lowest", "Highest"]
    return Table(title, headers, rows, text_columns=(0, 1), footnotes=[footnote])


def push_charts(explanation: Explanation) -> list[Chart]:
    axis = "Share (%)" if explanation.method == POOLING else "Push (points)"
    return [
        Intervals(
            title,
            f"{axis}: mean and range",
            [_with_side(push, explanation.corpus.scheme) for push in pushes],
            {title: [Estimate(push.importance, push.lowest, push.highest) for push in pushes]},
            reference=0,
        )
        for title, pushes in _by_label(explanation.pushes)
    ]


def weighing_table(weighings: Sequence[Weighing]) -> Table:
    """Two rows for each label: its give-aways, and the words that they are compared with."""
    rows = []
    for each in weighings:
        verdict = each.verdict.replace("_", " ")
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


def _by_label(pushes: Sequence[WordPush]) -> list[tuple[str, list[WordPush]]]:
    return [
        ("Largest shares" if label is None else f"Push towards {label}", list(own))
        for label, own in groupby(pushes, lambda push: push.label)
    ]


def _with_side(push: WordPush, scheme: LabelScheme) -> str:
    return f"{push.word} ({scheme.noun(push.side)})"
