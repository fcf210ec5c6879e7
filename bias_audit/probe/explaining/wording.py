"""What is said around an explanation's words and tables."""

from typing import Any

from bias_audit.core.finding import ABSENT, UNDECIDED
from bias_audit.probe.explaining.cues import PAIRS_TO_LEARN_FROM
from bias_audit.probe.explaining.explanation import POOLING, Cost, Explanation
from bias_audit.probe.explaining.leaving_out import WORD_BY_WORD
from bias_audit.render.numbers import count, percent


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
    choice, model, pairs = explanation.choice, explanation.model, len(explanation.explained)
    if not pairs:
        return f"{model} gets every pair right, so there is nothing to explain."
    drawn = f"drawn at random with seed {choice.seed}"
    if choice.wrong:
        which = "There are no others." if explanation.is_all else f"They were {drawn}."
        return f"{count(pairs, 'pair')} that {model} gets wrong. {which}"
    answers = f"The answer{'s' if pairs > 1 else ''} of {model} to {count(pairs, 'pair')}"
    return f"{answers}." if explanation.is_all else f"{answers}, {drawn}."


def legend(explanation: Explanation) -> str:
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
            "word is left out: + supports the prediction, and - opposes it. A word with no number "
            "moves it by under half a point."
        )
    if not all(sentence.is_word_by_word for pair in explanation.pairs for sentence in pair):
        text += " Words in braces were left out together."
    return f"{text} {_describe_cues(explanation)}"


def _describe_cues(explanation: Explanation) -> str:
    assert explanation.cues
    cues = explanation.cues
    if cues.learnt_from is None:
        text = (
            f"With no labelled corpus of {PAIRS_TO_LEARN_FROM} pairs to learn from, the only cues "
            f"that were looked for are: {', '.join(cues.flags)}."
        )
    else:
        text = (
            f"A pair's cues are the shortcuts of {cues.learnt_from} that it has. One in quotes is "
            "a word or phrase that gives a label away there."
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
    name = explanation.training.name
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


def describe_pair(record: dict[str, Any], with_file: bool) -> str:
    """From the pair's entry in the JSON."""
    parts = []
    if record["label"] is not None:
        parts.append(f"gold {record['label']}")
    if (probability := record["probability"]) is not None:
        verdict = ", wrong" if record["correct"] is False else ""
        parts.append(f"predicted {record['predicted_label']} ({percent(probability)}){verdict}")
    parts.append(f"cues: {', '.join(record['cues']) or 'none found'}")
    file = f" of {record['file']}" if with_file else ""
    # The number has no commas, so that it can be given to --row.
    return f"Row {record['row']}{file}: {'; '.join(parts)}"
