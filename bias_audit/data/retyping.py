"""What is left of a text once case, spacing, punctuation and Unicode's forms are set aside."""

import re
import unicodedata
from collections.abc import Callable

_MINUS, _POINT = "−", "⋅"  # symbols, so that they outlast the punctuation
# Unicode calls these letters or symbols, or would make an accent of them.
_PLAIN_MARKS = str.maketrans({"´": "'", "ʼ": "'", "–": "-", _MINUS: "-", "\ufe0f": None})
_TREEBANK_BRACKET = re.compile(r"\b[lr]rb\b")
_AT_START = r"(?:(?<![\w%).-])|(?<=[\u3040-\u9fff]))"  # of a word; Han and kana have no spaces
_SIGN = re.compile(rf"{_AT_START}-(?=[$.]?\d)")
_DECIMAL_POINT = re.compile(rf"(?:{_AT_START}|(?<=\d))\.(?=\d)")
_GAP_IN_DIGITS = re.compile(r"(?<=\d) +(?=\d)(?!\d{3}(?!\d))")  # but not that of 1,000


class _Keeping(dict[int, str]):
    """A table for `str.translate`, which makes a space of every other character."""

    def __init__(self, is_kept: Callable[[str], bool]) -> None:
        self.is_kept = is_kept

    def __missing__(self, code: int) -> str:
        self[code] = chr(code) if self.is_kept(chr(code)) else " "
        return self[code]


def _is_letter(character: str) -> bool:
    return unicodedata.category(character)[0] in "LMN"


def _is_symbol(character: str) -> bool:
    """But for three that are used, and stripped, like punctuation."""
    return unicodedata.category(character) in ("Sc", "Sm", "So") and character not in "$|~"


_LETTERS = _Keeping(_is_letter)
_LETTERS_AND_SYMBOLS = _Keeping(lambda character: _is_letter(character) or _is_symbol(character))


def letters_of(text: str) -> str:
    """Its letters and digits alone."""
    return _folded(text).translate(_LETTERS).replace(" ", "")


def content_of(text: str) -> str:
    """Its letters, digits and symbols, and the marks that tell 1.5 from 15 and -5 from 5.

    A text that has none of these is its punctuation.
    """
    marked = _DECIMAL_POINT.sub(_POINT, _SIGN.sub(_MINUS, _folded(text)))
    content = _GAP_IN_DIGITS.sub(_POINT, marked.translate(_LETTERS_AND_SYMBOLS)).replace(" ", "")
    return content or "".join(marked.split()) or text


def _folded(text: str) -> str:
    if not text.isascii():  # by way of capitals, in which Turkish's two i's are one
        text = unicodedata.normalize("NFKD", text.translate(_PLAIN_MARKS)).upper()
    return _TREEBANK_BRACKET.sub("(", text.casefold())
