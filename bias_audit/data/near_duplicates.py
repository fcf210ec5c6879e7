"""Find the copies of sentences and the near-duplicates of pairs, without comparing all with all.

Two sentences are near-copies if they have the same letters and digits in the same order, once at
most one word is left out of each that has four or more. Two pairs are near-duplicates if both of
their sentences are near-copies, in the same order or swapped. What is left of a text without its
case, spacing and punctuation is defined by `letters_of` and `content_of`.

Unlike a family in `families`, this depends on the two pairs only, and not on the other pairs.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa

from bias_audit.data.arrays import (
    Flags,
    Integers,
    combined_ids,
    compacted,
    distinct,
    first_of_each,
    offsets_of,
)
from bias_audit.data.corpus import Corpus
from bias_audit.data.families import WordHashes, shared_hashes
from bias_audit.data.tokens import joined_tokens

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_FEWEST_WORDS_IN_COMMON = 3

_MINUS, _POINT = "−", "⋅"  # symbols, so that they outlast the punctuation
# Unicode calls these letters or symbols, or would make an accent of them.
_PLAIN_MARKS = str.maketrans({"´": "'", "ʼ": "'", "–": "-", _MINUS: "-", "\ufe0f": None})
_TREEBANK_BRACKET = re.compile(r"\b[lr]rb\b")
_AT_START = r"(?:(?<![\w%).-])|(?<=[\u3040-\u9fff]))"  # of a word; Han and kana have no spaces
_SIGN = re.compile(rf"{_AT_START}-(?=[$.]?\d)")
_DECIMAL_POINT = re.compile(rf"(?:{_AT_START}|(?<=\d))\.(?=\d)")
_GAP_IN_DIGITS = re.compile(r"(?<=\d) +(?=\d)(?!\d{3}(?!\d))")  # but not that of 1,000


class Keys(NamedTuple):
    """Each pair has any number of keys. Pairs that have a key in common match."""

    pairs: Integers  # in rising order
    keys: Integers

    def of_pairs(self, is_wanted: Flags) -> Keys:
        kept = is_wanted[self.pairs]
        return Keys(self.pairs[kept], self.keys[kept])


class Copies(NamedTuple):
    """How the sentences of some corpora, laid end to end, resemble each other."""

    same: Integers  # a number that those share which have the same `content_of`
    same_letters: Integers  # likewise for `letters_of`, where there are any
    variants: csr_array  # a row for each sentence; near-copies have a column in common


def copies_in(corpora: Sequence[Corpus]) -> Copies:
    """A sentence's variants are its letters, and those of all of its words but one."""
    from scipy.sparse import csr_array

    tokens = joined_tokens([corpus.tokens for corpus in corpora])
    hashes = WordHashes.of_letters(list(map(letters_of, tokens.vocabulary)))
    words = tokens.keeping(hashes.widths > 0)
    wordings = words.sequence_ids
    each_once = words.take(first_of_each(wordings))
    sentences, is_whole, variants = shared_hashes(each_once, hashes)
    is_enough = is_whole | (each_once.lengths[sentences] > _FEWEST_WORDS_IN_COMMON)
    sentences, is_whole, variants = sentences[is_enough], is_whole[is_enough], variants[is_enough]

    wholes = variants.max(initial=0) + 1 + np.arange(len(each_once) + len(words))
    wholes[sentences[is_whole]] = variants[is_whole]
    texts = pa.chunked_array([corpus.sentences for corpus in corpora])
    same = _told_apart(wholes[wordings], texts)
    # A sentence with no letter or digit is only a copy of itself.
    wordings = np.where(words.lengths > 0, wordings, len(each_once) + same)

    size = int(wordings.max()) + 1
    alone = np.flatnonzero(np.bincount(sentences, minlength=size) == 0)
    rows, columns = np.append(sentences, alone), np.append(variants, wholes[alone])
    matrix = csr_array((np.ones(len(rows), bool), (rows, columns)))
    return Copies(same, compacted(wholes[wordings])[1], matrix[wordings])


def _told_apart(letters: Integers, texts: pa.ChunkedArray) -> Integers:
    """Only the few texts that have the letters of another text need a closer look."""
    repeated = np.flatnonzero(np.bincount(letters)[letters] > 1)
    typings, typing_ids = distinct(texts.take(repeated))
    of_typings = letters[repeated[first_of_each(typing_ids)]]
    unsure = np.flatnonzero(np.bincount(of_typings)[of_typings] > 1)
    known: dict[str, int] = {}
    contents, of_sentences = np.zeros(len(typings), np.int64), np.zeros(len(letters), np.int64)
    contents[unsure] = [
        known.setdefault(content_of(text), len(known)) for text in typings.take(unsure).to_pylist()
    ]
    of_sentences[repeated] = contents[typing_ids]
    return combined_ids(letters, of_sentences)


def keys_of(variants: csr_array, premises: Integers, hypotheses: Integers) -> Keys:
    """A key for each variant of a pair's premise with each variant of its hypothesis."""
    starts, counts = variants.indptr, np.diff(variants.indptr).astype(np.int64)
    sizes = counts[premises] * counts[hypotheses]
    pairs = np.repeat(np.arange(len(sizes)), sizes)
    steps = np.divmod(np.arange(len(pairs)) - offsets_of(sizes)[pairs], counts[hypotheses][pairs])
    first, second = (
        variants.indices[starts[side][pairs] + step].astype(np.int64)
        for side, step in zip((premises, hypotheses), steps, strict=True)
    )
    return Keys(pairs, np.minimum(first, second) * variants.shape[1] + np.maximum(first, second))


def first_with_a_key(wanted: Keys, among: Keys, size: int) -> Integers:
    """For each of `size` pairs, the first pair of `among` that has one of its keys, or -1."""
    nowhere = np.iinfo(np.int64).max
    keys, key_ids = np.unique(wanted.keys, return_inverse=True)
    if len(keys) == 0 or len(among.keys) == 0:
        return np.full(size, -1)
    found = np.searchsorted(keys, among.keys).clip(max=len(keys) - 1)
    is_wanted = keys[found] == among.keys
    of_key, of_pair = np.full(len(keys), nowhere), np.full(size, nowhere)
    np.minimum.at(of_key, found[is_wanted], among.pairs[is_wanted])
    np.minimum.at(of_pair, wanted.pairs, of_key[key_ids])
    return np.where(of_pair == nowhere, -1, of_pair)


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
