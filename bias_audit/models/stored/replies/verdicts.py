"""Find the places where a reply may state its answer, whatever the answer is."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from bias_audit.models.stored.replies.wording import is_asserted, is_conditional


class Form(IntEnum):
    """The ways to state an answer, from the weakest to the strongest."""

    REMARK = 1  # This is neutral.
    CONCLUSION = 2  # So it is neutral.
    EDGE = 3  # Neutral, as the reply's first or last words.
    SENTENCE = 4  # The answer is neutral.
    LINE = 5  # **Neutral**, alone on a line
    FIELD = 6  # Answer: neutral
    FINAL = 7  # Final answer: neutral


@dataclass(frozen=True)
class Place:
    form: Form
    start: int
    text: str  # from where the answer would stand to the end of the line
    layout: str | None = None  # of a line; the items of a list share theirs


_REACH = 200  # characters that are read on either side of a cue, which keeps the time linear

_ANSWER = r"(?:answer|label|verdict|classification|prediction|respuesta|réponse|antwort)"
_FINDING = (
    r"(?:relation(?:ship)?|conclusion|result|output|decision|judge?ment|assessment|determination"
    r"|choice|option|class|category|response)"
)
_LAST = r"(?:final|revised|corrected|updated)[ _]?"
# The colon of `**Answer (one word):**`, the bar of a table, or the end of a heading.
_COLON = r"(?: ?\([^()\n]{0,80}\))?[*` ]{0,4}(?:(?:[:=|→]|[-–—]+>? )[* ]{0,4}\n?|\n)"
_IS = (
    r"(?: (?:here|therefore|then|(?:between|for|of|to) [\w \"…]{1,80}?))?"
    r"(?: is| would be| should be| must be| will be| remains|'s)\b[* ]{0,3}:?\**\n?"
)
_SUBJECT = (
    r"(?:it|this|that|they|these|the (?:two )?(?:hypothesis|claim|statement|pair|\w+s))"
    r"(?: is| are|'s| must be| has to be)\b"
)
_THEREFORE = r"\b(?:therefore|thus|hence|so|overall|in conclusion|in short|in summary)\b[,:]?"
_I = r"\b(?:i|we)(?:'d|'ll| would| will)?"
_IS_THE_ANSWER = r" is (?:the|my) (?:answer|label|correct|right|best|most appropriate)\b"
_SIDE = r"the (?:premise|hypothesis|evidence|claim)"
_LAST_WORDS = r"[^.!?,:\n]{1,40}\.?\**\Z"

_CUES = [  # each ends where the answer starts
    (form, re.compile(pattern, re.M))
    for form, pattern in (
        (Form.FINAL, rf"(?<!</)\b{_LAST}(?:{_ANSWER}|{_FINDING})(?:{_COLON}|{_IS}|>\n?)"),
        (Form.FINAL, r"\\(?:boxed|fbox) ?\{|<\|begin_of_box\|>|最终答案[是:]+"),
        (Form.FINAL, r"\[\[(?=[^\[\]\n]{1,60}\]\])"),
        (Form.FINAL, rf"\b(?:chang|revis|correct)\w{{0,3}} my {_ANSWER} to\b"),
        (Form.FIELD, rf"\b{_ANSWER}{_COLON}|[<\[]{_ANSWER}[>\]]\n?|答案[是:]+"),
        (Form.SENTENCE, rf"\b{_FINDING}{_COLON}|<{_FINDING}>\n?|\b(?:{_ANSWER}|{_FINDING}){_IS}"),
        (Form.SENTENCE, r"\b(?:classif|label|categori[sz]|describ)\w{0,4}(?: [\w]+){0,3}? as\b"),
        (Form.SENTENCE, r"\b(?:is|be) (?:classified|labell?ed)\b"),
        (Form.SENTENCE, rf"{_I} (?:say|choose|pick|select|go with|answer|conclude)\b:?"),
        (Form.SENTENCE, rf"{_I} (?:label|call|classify|mark|rate) (?:this pair|this|it)\b"),
        (Form.SENTENCE, rf"(?:^|(?<=[.,] ))(?=[^.,\n]{{1,40}}{_IS_THE_ANSWER})"),
        (Form.CONCLUSION, r":\** (?=\W{0,3}[a-z]{2}[\w ]{0,30}\W{0,4}$)"),  # Stance: agree
        (Form.CONCLUSION, rf"{_THEREFORE}(?: {_SUBJECT})?|\bmak(?:es|ing) (?:it|this)\b"),
        (Form.CONCLUSION, rf"{_THEREFORE} {_SIDE}(?= \w+ {_SIDE})"),
        (Form.REMARK, rf"\b{_SUBJECT}|\b(?:is|are|be)(?: an?)?(?= \*\*)|{_SIDE}(?= \w+ {_SIDE})"),
        (Form.EDGE, rf"(?:(?<=[.!?])\** |→|[-=]>|{_THEREFORE} {_SUBJECT})(?={_LAST_WORDS})"),
    )
]
_NOT_ITS_OWN = re.compile(  # as in `Initial answer:`
    r"\b(?:initial|first|previous|original|tentative|draft|alternat\w+|others?|runner.up|possible"
    r"|second|(?:second|next).(?:best|most \w+)|(?:least|less) (?:likely|probable|plausible)"
    r"|wrong|incorrect|rejected|example|your)[ _<]?$"
)
# Any other word before a key may make it a side issue, as in `Backup label:`.
_ITS_OWN = re.compile(
    rf"(?:^|[^\w ]|\d|\b(?:the|my|our|correct|right|best|most \w+|predicted|nli|short|overall"
    rf"|primary|main|top|{_ANSWER}|{_FINDING})) *$"
)
_SENTENCE_START = re.compile(r"[.!?;\n]")
_NUMBERING = re.compile(r"\d\d?[.)] (?=\W*\w)")
_LINE = re.compile(
    r"^(?P<bullet>[-*•] |\d\d?[.)] )?(?P<head>(?:\W{0,3}[a-z][.)] )?[^\n]{1,60}?)"
    r"(?:(?P<mark>:| [-–—(]|[.,;!—](?= )| (?=because|since|the\b))(?=.*\w).*|[^\w\n]*)$",
    re.M,
)


def places_in(text: str) -> list[Place]:
    return sorted([*_after_cues(text), *_lines(text)], key=lambda place: place.start)


def _after_cues(text: str) -> Iterator[Place]:
    for form, pattern in _CUES:
        for cue in pattern.finditer(text):
            lead = _SENTENCE_START.split(text[max(cue.start() - _REACH, 0) : cue.start()])[-1]
            answer = text[cue.end() : cue.end() + _REACH].partition("\n")[0].strip()
            if cue[0].endswith("\n") and (numbering := _NUMBERING.match(answer)):
                answer = answer[numbering.end() :]
            if _is_meant(form, lead, cue[0]):
                is_aside = "assuming" in lead or (form == Form.FIELD and not _ITS_OWN.search(lead))
                strength = min(form, Form.CONCLUSION) if is_aside else form
                yield Place(strength, cue.end(), re.split(_IS_THE_ANSWER, answer)[0])


def _is_meant(form: Form, lead: str, cue: str) -> bool:
    """Not so in "I doubt that the answer is", or "If he is the same man, the answer is"."""
    if _NOT_ITS_OWN.search(lead):
        return False
    if cue.startswith(":"):  # the lead is a key that could be anything, even `Ruled out`
        return is_asserted(lead)
    if form in (Form.CONCLUSION, Form.EDGE):  # these may start a thought of their own
        return not is_conditional(lead + cue)
    return not is_conditional(lead) if form == Form.FIELD or ":" in cue else is_asserted(lead)


def _lines(text: str) -> Iterator[Place]:
    """Each line, since a name that starts one is either a verdict or an item of a list."""
    for line in _LINE.finditer(text):
        answer = text[line.start("head") : line.end()][:_REACH]
        layout = f"{'-' if line['bullet'] else ''}{line['mark'] or ''}"
        style = "#" if answer.startswith("#") else ""
        yield Place(Form.EDGE if layout else Form.LINE, line.start(), answer, layout + style)
