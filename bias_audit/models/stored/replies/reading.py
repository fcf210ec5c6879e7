"""Weigh what a reply states and mentions, to find the answer that it settles on."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from bias_audit.models.stored.replies.trimming import trimmed
from bias_audit.models.stored.replies.verdicts import Form, Place, places_in
from bias_audit.models.stored.replies.wording import (
    Lookup,
    Reading,
    is_hedge,
    mentions,
    opening_names,
    opening_phrase,
    with_doubts_marked,
)

_EXAMPLE = re.compile(
    r"^(?=[^\w\n]{0,6}example\b[ \d*]{0,4}(?::|$))"
    r"|(?:^|(?<=[\w.] ))"
    r"(?=[^\w\n]{0,6}(?:premise|evidence|input|sentence [1a]|question(?: 1)?|q)\**:)",
    re.M,
)
_EXAMPLE_HEADING = re.compile(r"\W*example\b[\W\d]*")
_RETRACTION = (
    r"(?:wait|actually),? no\b(?! \w)|no,? wait|i was wrong|scratch that|that(?:'s| is) wrong"
)
_SECOND_THOUGHT = re.compile(
    rf"\b({_RETRACTION})\W*|(?:^|(?<=[.!?,(—] )|(?<=[.…(—])|(?<=but ))\**"
    r"(?:wait(?! \w)|hold on|actually(?! \w+ing\b)|correction|let me (?:reconsider|correct that)"
    r"|(?:up)?on (?:second thoughts?|reflection|(?:closer|further) \w+))\b\W*",
    re.M,
)
_REFUSAL = re.compile(
    r"\bi(?:'m| am| \w+ly)? (?:can't|cannot|won't|unable|not able|don't know)\b"
    r"|\bi(?:'ll)?(?: \w+){0,2} (?:remain|stay)\b|\bas an ai\b"
)
_FEW_WORDS = 4


@dataclass(frozen=True)
class Names:
    """What phrases stand for."""

    stated: Lookup  # in the place of a verdict, where even `B` or `2` may be a name
    in_prose: Sequence[Lookup]  # each is tried only if those before it find nothing

    def mentioned(self, prose: str) -> Reading:
        return next(filter(None, (mentions(prose, each) for each in self.in_prose)), Reading())


@dataclass(frozen=True)
class _Verdict:
    form: Form
    start: int
    reading: Reading

    @property
    def is_clear(self) -> bool:
        return len(self.reading.named) == 1 or bool(self.reading.denied and not self.reading.named)


def read_reply(reply: str, names: Names) -> Reading:
    """What a reply settles on. It names nothing, or several things, if that cannot be told."""
    text = _own_example(with_doubts_marked(trimmed(reply), names.stated), names)
    thoughts = _SECOND_THOUGHT.split(text)  # with a retraction, or None, between each two
    for index in range(len(thoughts) - 1, -1, -2):
        if verdicts := _verdicts(thoughts[index], names):
            reading = _weighed(verdicts, thoughts[index], names)
            is_retracted = any(thoughts[index + 1 :: 2])
            afterthought = names.mentioned("\n".join(thoughts[index + 2 :: 2]))
            is_shaken = (
                afterthought.doubted - reading.named or afterthought.rejected & reading.named
            )
            return Reading() if is_retracted or is_shaken else _together([reading, afterthought])
    prose = names.mentioned(text)
    is_unsettled = prose.doubted - prose.named - prose.denied or prose.rejected & prose.named
    return Reading() if is_unsettled or _REFUSAL.search(text) else prose


def stated_phrase(reply: str) -> str | None:
    """The few words that a reply seems to give as its answer, such as `b`, whatever they mean."""
    phrases: dict[Form, str] = {}
    for place in places_in(trimmed(reply)):
        phrase = opening_phrase(place.text)
        is_bare_line = place.form == Form.LINE and " " not in phrase
        is_set_apart = place.start == 0 or is_bare_line or place.form >= Form.FIELD
        if (is_set_apart or place.form == Form.SENTENCE) and 0 < len(phrase.split()) < _FEW_WORDS:
            phrases.setdefault(place.form, phrase)
    return phrases[max(phrases)] if phrases else None


def _own_example(text: str, names: Names) -> str:
    """Leave out the examples that a model repeats from its prompt, or goes on to make up."""
    opening, *examples = _EXAMPLE.split(text)
    if not examples or any(
        verdict.is_clear and verdict.form >= Form.EDGE for verdict in _verdicts(opening, names)
    ):
        return opening
    parts = [opening, *(_unheaded(examples) or examples)]
    answers = [_weighed(found, part, names) for part in parts if (found := _verdicts(part, names))]
    # Of several answered examples, the model's own may be the first or the last.
    do_differ = len({frozenset(answer.named) for answer in answers if answer.named}) > 1
    return "" if do_differ and not _SECOND_THOUGHT.search(text) else "".join(parts)


def _unheaded(examples: Sequence[str]) -> list[str]:
    """Those that neither start with a heading such as `Example 1`, nor follow one."""
    return [
        example
        for before, example in pairwise(["", *examples])
        if not _EXAMPLE_HEADING.match(example) and not _EXAMPLE_HEADING.fullmatch(before)
    ]


def _verdicts(text: str, names: Names) -> list[_Verdict]:
    """The places that do hold an answer or a hedge, in their order."""
    verdicts: list[_Verdict] = []
    lines: dict[str, list[_Verdict]] = defaultdict(list)
    for place in places_in(text):
        if verdict := _verdict_at(place, names):
            (verdicts if place.layout is None else lines[place.layout]).append(verdict)
    for alike in lines.values():
        verdicts += [
            each for each in _unless_a_list(alike) if each.form == Form.LINE or not each.start
        ]
    return sorted(verdicts, key=lambda verdict: verdict.start)


def _verdict_at(place: Place, names: Names) -> _Verdict | None:
    reading = opening_names(place.text, names.stated)
    if reading and place.form <= Form.CONCLUSION and len(place.text.split()) > 1:
        # In passing, "it is true that" and "the premise supports the" are no verdicts.
        reading = reading if names.mentioned(place.text) else Reading()
    if place.form < Form.FIELD:
        return _Verdict(place.form, place.start, reading) if reading.named else None
    if reading:
        return _Verdict(place.form, place.start, Reading(reading.named))
    # A field that holds something else than a name: a sentence, a hedge or an unknown word.
    sentence = names.mentioned(place.text.partition(". ")[0])
    is_short = len(place.text.split()) <= _FEW_WORDS
    if sentence.named or sentence.denied:
        form = place.form if is_short or place.form == Form.FINAL else Form.CONCLUSION
        return _Verdict(form, place.start, Reading(sentence.named, sentence.denied))
    if sentence.doubted or (is_short and is_hedge(place.text)):
        return _Verdict(place.form, place.start, Reading())
    return _Verdict(Form.CONCLUSION, place.start, Reading()) if is_short else None


def _unless_a_list(lines: Sequence[_Verdict]) -> list[_Verdict]:
    """Like lines with different names go through the options. One that comes again is chosen."""
    counts = Counter(frozenset(line.reading.named) for line in lines)
    return [line for line in lines if len(counts) == 1 or counts[frozenset(line.reading.named)] > 1]


def _weighed(verdicts: Sequence[_Verdict], text: str, names: Names) -> Reading:
    """The strongest form decides, unless an outright verdict after it says otherwise."""
    clear = [each.start for each in verdicts if each.is_clear and each.form > Form.REMARK]
    # A hedge, or an echo of the options, yields to an answer that follows it.
    verdicts = [each for each in verdicts if each.is_clear or not clear or each.start >= clear[-1]]
    first = max(verdicts, key=lambda verdict: verdict.form)
    if first.form == Form.REMARK:  # it outranks only what was mentioned before it
        return _together([first.reading, names.mentioned(text[first.start :])])
    weakest = first.form if first.form == Form.FINAL else min(first.form, Form.EDGE)
    deciding = [each for each in verdicts if each.start >= first.start and each.form >= weakest]
    if not deciding[-1].reading:  # it ends on a hedge
        return Reading()
    return _together([each.reading for each in deciding])


def _together(readings: Sequence[Reading]) -> Reading:
    return Reading(
        {name for reading in readings for name in reading.named},
        {name for reading in readings for name in reading.denied},
    )
