"""A sentence's words, where they stand in it, their importances, and the text without some."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from bias_audit.data.arrays import Floats
from bias_audit.data.tokens import chunks_of

# Patterns over a text in which `_kind` has replaced each character. They keep "isn't", "T-shirt"
# and "1,000.5" whole, since leaving out a piece of one would make a word that does not exist.
_WORD = re.compile(r"um*|[ld](?:[ldm]|j(?=[ld])|(?<=d),(?=d))*")
_CHUNK_WITH_A_WORD = re.compile(r"(?<!\S)\S*?[uld]\S*")
_NEAR = 8  # characters, enough to reach past a letter's marks


class Word(NamedTuple):
    """It is `sentence[start:end]`."""

    text: str
    start: int
    end: int


@dataclass(frozen=True)
class Sentence:
    text: str
    words: Sequence[Word]
    importances: Floats
    spans: Sequence[range]  # the words that were measured together, and share their importance
    pushes: Floats | None = None  # a row for each word: the fall in each label's probability

    @property
    def is_word_by_word(self) -> bool:
        return len(self.spans) == len(self.words)


Pair = tuple[Sentence, Sentence]


def words_in(sentence: str, pretokenized: bool = False) -> list[Word]:
    """Punctuation is no word. In a script that has no spaces, each letter is one."""
    pattern = _CHUNK_WITH_A_WORD if pretokenized else _WORD
    spans = (found.span() for found in pattern.finditer("".join(map(_kind, sentence))))
    return [Word(sentence[start:end], start, end) for start, end in spans]


def unweighed(text: str, pretokenized: bool = False) -> Sentence:
    words = words_in(text, pretokenized)
    return Sentence(text, words, np.zeros(len(words)), [range(i, i + 1) for i in range(len(words))])


def without(sentence: str, stretches: Iterable[tuple[int, int]]) -> str:
    """Each stretch, a start and an end, takes a space with it: `A man sleeps.` gives `A man.`"""
    for start, end in sorted(stretches, reverse=True):
        before, after = sentence[:start], sentence[end:]
        if before[-1:].isspace() and not count_letters(after[:1]):
            before = before.rstrip()
        sentence = f"{before} {after}" if _would_fuse(before, after) else before + after
    return sentence.strip()


def _would_fuse(before: str, after: str) -> bool:
    """As `iPhone` and `13` would, with no Chinese letter left between them."""
    last, first = before[-_NEAR:], after[:_NEAR]
    return len(words_in(last + first)) < len(words_in(last)) + len(words_in(first))


def count_letters(text: str) -> int:
    """Digits and symbols count too; marks and punctuation, which a tokenizer may change, do not."""
    return sum(_kind(character) in "uld" for character in unicodedata.normalize("NFC", text))


@cache
def _kind(character: str) -> str:
    category = unicodedata.category(character)
    if character.isspace():
        return " "
    if category[0] == "M" or category == "Cf":
        return "m"  # a mark or a joiner, which belongs to the letter before it
    if character in "'’-‐._":
        return "j"  # joins the parts of a word
    if character in ",:":
        return ","  # joins digits
    if category[0] == "P" or category == "Cc" or character == "`":
        return "."
    if category == "Nd":
        return "d"
    return "u" if len(chunks_of(character * 2)) == 2 else "l"  # an unspaced letter, or a letter
