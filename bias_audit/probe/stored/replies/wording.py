"""Which names a piece of English affirms, denies or leaves in doubt."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise

Lookup = Callable[[str], str | None]  # what a phrase stands for, if anything


@dataclass
class Reading:
    named: set[str] = field(default_factory=set)
    denied: set[str] = field(default_factory=set)  # "not an entailment"
    doubted: set[str] = field(default_factory=set)  # "could be neutral"

    def __bool__(self) -> bool:
        return bool(self.named or self.denied or self.doubted)


def _any_word(words: str) -> str:
    """A pattern for any of these words, in which `+` joins those of a phrase."""
    return rf"\b(?:{'|'.join(words.split()).replace('+', ' ')})\b"


_NEGATION = re.compile(_any_word(r"not no non nor neither never nobody cannot without \w{1,7}n't"))
_HEDGE = re.compile(
    _any_word(
        "may might could can+be maybe perhaps possibly possible potentially arguably either "
        "doubt doubtful unsure uncertain unclear unlikely hardly scarcely barely hard+to "
        "difficult+to impossible+to torn wonder wondering tempting tempted almost partly partially "
        "if whether unless depends depending some+say some+would would+have far+from "
        "chance questionable debatable conceivabl[ey] s[ck]eptical hesitant hesitate borderline "
        "anything+but little+reason little+evidence "
        # A name that is raised without being chosen
        "rather+than instead+of unlike rules?+out ruled+out than determine decide check checking "
        "let's let+me options textual wrong incorrect thought"
    )
)
# "It is tempting to think that this is..." can be put in endless ways, and its opposite in few.
_THAT = re.compile(
    r"\b(\w+) that (?:(?:this|it|they|there|the (?:answer|label|relation\w*))\b|(?:the )?$)"
)
_AFFIRMING = re.compile(
    r"think|believe|say|see|find|conclu\w+|clear|evident|obvious|sure|certain|confident|likely"
    r"|(?:mean|show|follow|indicat|suggest|impl|confirm)\w*|is|given"
)
_CONDITION = re.compile(
    r"(?:^|[,:(])\W*"
    + _any_word(
        "if unless when assuming suppose had were otherwise in+that+case initially at+first "
        "for+example perhaps possibly alternatively"
    )
)
_PROVISO = re.compile(r", (?:only if|if|unless|provided|depending)\b")
# What is said of a name chooses it in "neutral fits", but not in "neutral is too weak".
_PREDICATE = re.compile(
    _any_word(r"is seems would \w{3,}+would requires? needs? means occurs refers")
)
_APPROVAL = re.compile(_any_word("yes holds fits stands correct right best it+is"))

_SENTENCE = re.compile(r"(?:[^.!?;\n]|\.(?=\d))++[.!?;\n]*")
_TURN_OF_THOUGHT = re.compile(_any_word("(?<!anything+)but however so therefore thus hence"))
_CLAUSE_END = re.compile(r"[,:()]|\s[-–—]+\s|[–—]|\b(?:because|since|and(?= the | it | this ))\b")
_WORD = re.compile(r"[^\W_]+(?:'t)?")
# As in `Paraphrase: No`, where the clause must not end at the colon.
_BEFORE_YES_OR_NO = re.compile(
    r"[:?][ \"'*]{0,6}(?=(?:yes|true|no|false|none|0)[ \"'*]{0,6}(?:[,;!}\n]|\.(?!\d)|$))"
)
# An item that starts `1. Entailment:` raises a question, and does not answer it.
_ITEM_HEADING = re.compile(r"^(?:[-*•]|\d\d?[.)]) ([^\n:]{1,30}):", re.M)
# "The evidence supports the date" is not about the claim.
_OTHER_OBJECT = re.compile(
    r"(?:the|an?|that|his|her|its|their|only|some) (?!claim|hypothesis|premise|statement|evidence)"
)
_DENIAL_AFTER = re.compile(r"(is )?(no|false|none|impossible)")
_DENIAL_BEFORE = re.compile(
    r"\b((unlikely|fails?|failed) to( be)?|insufficient( \w+)? (for|to)|lack of)( an?)?$"
)
_DENIED_OR = re.compile(r"\bnot? (?:an? )?\w+ or(?: an?)? ?$")  # "not entailment or" denies both
_EVERYDAY_WORDS = ("no", "not", "neither", "none", "true", "false", "maybe", "unknown")
_ARTICLES = ("a", "an", "the")
_LONGEST_NAME = 4  # in words

_DECORATION = re.compile(r"^[^\w-]+|(?<![^\w+-])[^\w+-]+$")
_NAME_END = re.compile(
    r"\.(?!\w)|[,;:!?()\]}<|–—。]|/(?<!\bn/(?=a\b))| -+ |$| (?="
    + _any_word(
        "because since as given due based with by to in of here and or but though although vs if "
        "only unless when depending the this it there explanation reason reasoning relation "
        "relationship"
    )
    + ")"
)
_LEAD_IN = re.compile(
    _any_word(
        "a an the option choice label class letter clearly definitely simply therefore indeed "
        "most likely probably still best actually really direct clear logical case+of one+of "
        "example+of it+is it's this+is they+are i+think"
    )
    + r"[\s*\"']+(?=\W{0,3}\w)"
)
_MARKER = re.compile(r"\W*(?:option )?(?:[a-z]|\d\d?)\** ?(?:[.):(]|-+ )")  # of `B) neutral`
_UNCOMMITTED = re.compile(
    r"[^.!]{0,8}\?|[^\w.!]*(?:only |but only )?(?:if|unless|when|depending|in part)\b"
)
_SCORED = re.compile(r"[*\"' ]*[:?][*\"' ]*(?:(?:no|false|none)\W*(?:[,;.]|$)|\d)")
_LINKING_WORD = _any_word("or and but vs maybe perhaps possibly it could might may also be")
_BEFORE_ALTERNATIVE = re.compile(rf"^(?:\([\d.%]+\)|\.\.\.|i\.e\.|[^\w.:!]|{_LINKING_WORD})*+")
_MOST_NAME_ENDS = 6


def opening_names(text: str, name_of: Lookup) -> Reading:
    """What the place of a verdict starts with: `neutral, since...`, or `B) neutral`.

    Alternatives, as in `neutral or entailment`, are all named.
    """
    name, rest = _opening_name(text, name_of)
    if name is None and (marker := _MARKER.match(text)):
        name, rest = _opening_name(text[marker.end() :], name_of)
    if name is None or _SCORED.match(rest):
        return Reading()
    if _UNCOMMITTED.match(rest):
        return Reading(doubted={name})
    if _MARKER.match(text):  # `A. Neutral` has two names, which must agree
        rest = rest.removeprefix(".")
    alternative = _BEFORE_ALTERNATIVE.sub("", rest)
    other, _ = _opening_name(alternative, name_of)
    if other and _DENIED_OR.search(text.removesuffix(alternative)):
        return Reading(doubted={name, other})
    return Reading({name, other} if other else {name})


def opening_phrase(text: str) -> str:
    """What the place of a verdict starts with, where nothing is known of the names."""
    phrase, _ = next(_opening_phrases(text), ("", ""))
    return _LEAD_IN.sub("", phrase) if phrase.startswith(("option ", "choice ")) else phrase


def _opening_name(text: str, name_of: Lookup) -> tuple[str | None, str]:
    """The longest name that the text starts with, as a phrase of its own, and the rest."""
    for phrase, rest in reversed([*_opening_phrases(text)]):
        if name := name_of(phrase) or name_of(_LEAD_IN.sub("", phrase)):
            return name, rest
    return None, text


def _opening_phrases(text: str) -> Iterator[tuple[str, str]]:
    """Each start of the text that could be a name, from the shortest, with what follows it."""
    start = next((i for i, letter in enumerate(text) if letter.isalnum()), len(text))
    for end in islice(_NAME_END.finditer(text, start + 1), _MOST_NAME_ENDS):
        head = text[: end.start()].rstrip(" .,;!?:*)")
        if phrase := _DECORATION.sub("", head.replace("*", "")).removeprefix("- "):
            yield phrase, text[len(head) :]


def is_hedge(text: str) -> bool:
    return _casts_doubt(text) or bool(_NEGATION.search(text))


def _casts_doubt(text: str) -> bool:
    return bool(_HEDGE.search(text)) or not all(map(_AFFIRMING.fullmatch, _THAT.findall(text)))


def is_conditional(lead: str) -> bool:
    """Whether what follows these words of a sentence holds only on some condition."""
    return bool(_CONDITION.search(_TURN_OF_THOUGHT.split(lead)[-1]))


def is_asserted(lead: str) -> bool:
    """Whether what follows these words of a sentence is the writer's own view."""
    clause = _CLAUSE_END.split(_TURN_OF_THOUGHT.split(lead)[-1])[-1]
    return not is_conditional(lead) and not is_hedge(clause)


def mentions(prose: str, name_of: Lookup) -> Reading:
    """Every name in the prose. Those in a question or under a condition are doubted."""
    reading = Reading()
    prose = _ITEM_HEADING.sub(r"\1?", _BEFORE_YES_OR_NO.sub(" ", prose))
    for sentence in _SENTENCE.findall(prose):
        is_question = "?" in sentence
        for thought in _TURN_OF_THOUGHT.split(sentence):
            is_open = is_question or bool(_PROVISO.search(thought))
            for before, clause in pairwise(["", *_CLAUSE_END.split(thought)]):
                is_open = is_open or is_conditional(clause)
                is_appended = len(clause.split()) <= 2 and _casts_doubt(before)  # Unsure: neutral
                _read_clause(clause, name_of, is_open or is_appended, reading)
    return reading


def _read_clause(clause: str, name_of: Lookup, is_open: bool, reading: Reading) -> None:
    words = _WORD.findall(clause.replace("let's", "let me"))
    found = list(_names_in(words, name_of))
    others = dict(enumerate(words))  # the words that are neither a name nor its denial
    affirmed, denied = set(), set()
    for name, span in found:
        before = span.start - 1
        if before > 0 and words[before] in _ARTICLES:
            before -= 1
        lead = " ".join(words[max(span.start - 5, 0) : span.start])
        rest = " ".join(words[span.stop : span.stop + 3])
        used = span
        if words[span.stop - 1].endswith("s") and _OTHER_OBJECT.match(rest):
            continue
        if _NEGATION.fullmatch(others.get(before, "")) and words[before] != "neither":
            denied.add(name)
            used = range(before, span.stop)
        elif denial := _DENIAL_BEFORE.search(lead):
            denied.add(name)
            used = range(span.start - len(denial[0].split()), span.stop)
        elif _DENIAL_AFTER.fullmatch(rest) or _DENIED_OR.search(lead):
            denied.add(name)
        elif rest and (span.start == 0 or _PREDICATE.match(rest)) and not _chooses(rest, words[0]):
            reading.doubted.add(name)
        else:
            affirmed.add(name)
        for index in used:
            others.pop(index, None)
    context = " ".join(others.values())
    if is_open or _casts_doubt(context):
        reading.doubted |= affirmed | denied
        return
    reading.denied |= denied
    # A negation that stands apart from the name may be meant either way.
    if not _NEGATION.search(context):
        reading.named |= affirmed


def _chooses(predicate: str, first_word: str) -> bool:
    """By approving of the name, or by saying it again."""
    return bool(_APPROVAL.search(predicate)) or predicate.startswith(first_word)


def _names_in(words: Sequence[str], name_of: Lookup) -> Iterator[tuple[str, range]]:
    """The longest name wins, so "not enough information" holds no negation."""
    start = 0
    while start < len(words):
        for stop in range(min(start + _LONGEST_NAME, len(words)), start, -1):
            phrase = " ".join(words[start:stop])
            # `no` may be a name, but is an ordinary word unless it ends the clause.
            is_ordinary = stop < len(words) and phrase in _EVERYDAY_WORDS
            if not is_ordinary and (name := name_of(phrase)):
                yield name, range(start, stop)
                start = stop - 1
                break
        start += 1
