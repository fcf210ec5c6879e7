"""An explanation as JSON and as rows of data."""

from collections.abc import Iterator
from typing import Any

from bias_audit.data.schemes import SIDES
from bias_audit.data.unlabelled import has_labels
from bias_audit.probe.explaining.explanation import Explanation
from bias_audit.probe.explaining.giveaway_weight import Means, Weighing
from bias_audit.probe.explaining.pushes import Push
from bias_audit.probe.explaining.sentences import Sentence
from bias_audit.render.numbers import plain

OF_PAIR = ("file", "row", "label", "predicted_label", "probability")
OF_WORD = ("word", "start", "end", "importance", "span_words")


def pairs_json(explanation: Explanation) -> Iterator[dict[str, Any]]:
    explained, scored = explanation.explained, explanation.scored
    places, gold = explained.files_and_rows(), explained.labels
    cues = explanation.cues.flags if explanation.cues else {}
    for index, pair in enumerate(explanation.pairs):
        record = {
            "file": places["file"][index],
            "row": int(places["row"][index]),
            "label": gold[index] if has_labels(explained) else None,
            "predicted_label": None,
            "probability": None,
            "correct": None,
            "cues": [name for name, flags in cues.items() if flags[index]],
        }
        if scored is not None:
            record["predicted_label"] = scored.scale.labels[scored.predicted[index]]
            record["probability"] = float(scored.probabilities[index, scored.predicted[index]])
            record["correct"] = None if scored.is_wrong is None else not scored.is_wrong[index]
        for side, sentence in zip(SIDES, pair, strict=True):
            record |= {f"{side}_text": sentence.text, side: _words_json(sentence)}
        yield record


def push_json(push: Push) -> dict[str, Any]:
    return {
        "label": push.label,
        "word": push.word,
        "side": push.side,
        "pairs": push.pairs,
        "importance": push.mean,
        "lowest": push.lowest,
        "highest": push.highest,
    }


def weighing_json(weighing: Weighing) -> dict[str, Any]:
    return {
        "label": weighing.label,
        "verdict": weighing.verdict,
        "in_training": weighing.in_training,
        "giveaways": _means_json(weighing.giveaways),
        "other_words": _means_json(weighing.others),
        "difference": plain(weighing.size),
        "log10_pvalue": weighing.test and weighing.test.log10_pvalue,
        "log10_pvalue_holm": weighing.corrected and weighing.corrected.log10_pvalue,
    }


def _means_json(means: Means | None) -> dict[str, Any] | None:
    return None if means is None else vars(means).copy()


def _words_json(sentence: Sentence) -> list[dict[str, Any]]:
    importances = sentence.importances.tolist()
    return [
        dict(zip(OF_WORD, (*sentence.words[index], importances[index], len(span)), strict=True))
        for span in sentence.spans
        for index in span
    ]
