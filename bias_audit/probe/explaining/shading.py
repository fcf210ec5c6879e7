"""A sentence with its words' importances, as a reader sees it."""

from bias_audit.probe.explaining.sentences import Sentence
from bias_audit.render.blocks import MarkedText, Weight

_LEAST_SHOWN = 0.005  # less would be shown as 0
_LONGEST_STRETCH = 1000  # characters; a longer one with no weight, or with one for all, is cut


def shaded(sentence: Sentence, are_shares: bool) -> MarkedText:
    stretches: list[tuple[str, bool | Weight]] = []
    text, position = sentence.text.rstrip(), len(sentence.text) - len(sentence.text.lstrip())
    for span in sentence.spans:
        value = float(sentence.importances[span].sum())
        if abs(value) > _LEAST_SHOWN:
            start, end = sentence.words[span[0]].start, sentence.words[span[-1]].end
            words = _abridged(text[start:end])
            weight = Weight(value, f"{value:.0%}" if are_shares else f"{100 * value:+.0f}")
            stretches.append((_abridged(text[position:start]), False))
            stretches.append((f"{{{words}}}" if len(span) > 1 else words, weight))
            position = end
    return [*stretches, (_abridged(text[position:]), False)]


def _abridged(text: str) -> str:
    if len(text) <= _LONGEST_STRETCH:
        return text
    kept = _LONGEST_STRETCH // 4
    return f"{text[:kept].rsplit(' ', 1)[0]} [...] {text[-kept:].split(' ', 1)[-1]}"
