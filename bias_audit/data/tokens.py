"""Cut sentences into NLTK's Treebank tokens, and hold them as ids in one flat array."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, count
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bias_audit.core.errors import BiasAuditError, option, shortened
from bias_audit.core.work import cached_property, in_threads, progress
from bias_audit.data.arrays import Flags, Integers, blocks_of, distinct, offsets_of

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")
_HAN_OR_KANA = (
    "\u3005\u3007\u3040-\u30ff\u31f0-\u31ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
    "\uff66-\uff9f\U00020000-\U000323af"
)
# Thai, Lao, Tibetan, Burmese and Khmer put no spaces between words either.
_OTHER_UNSPACED = "".join(map(chr, [*range(0x0E00, 0x10A0), *range(0x1780, 0x1800)]))
_OTHER_UNSPACED_LETTER = re.compile(f"[{_OTHER_UNSPACED}]")
_THEIR_MARKS = "".join(c for c in _OTHER_UNSPACED if unicodedata.category(c).startswith("M"))
_UNSPACED_LETTER = re.compile(f"([{_HAN_OR_KANA}{_OTHER_UNSPACED}][{_THEIR_MARKS}]*)")
# What NLTK would do to a plain word is known without asking it.
_PLAIN_WORD = re.compile(r"""(["(])?(\w+(?:-\w+)*)('s)?([.,;!?])?([")])?""")
_FUSED_WORDS = re.compile("cannot|gimme|gonna|gotta|lemme|wanna", re.IGNORECASE)
_SAMPLE_SENTENCES = 1_000
_NOTABLE_SHARE = 0.03  # low enough for XNLI, where one language in 15 is Thai

_BLOCK_BYTES = 2_000_000


def normalised(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", text).translate(_STRAIGHT_QUOTES)


def tokenize(text: str, pretokenized: bool = False) -> list[str]:
    if text.isascii() and text.isalnum() and not _FUSED_WORDS.search(text):
        return [text]
    text = normalised(text)
    if pretokenized:
        return text.split()
    return [token for chunk in chunks_of(text) for token in _chunk_tokens(chunk)]


def chunks_of(text: str) -> list[str]:
    """The pieces between white space. In a script that has no spaces, each letter stands alone."""
    return (text if text.isascii() else " ".join(_UNSPACED_LETTER.split(text))).split()


def are_cut_into_letters(sentences: pa.Array) -> bool:
    """Whether some have a script whose tokens are letters that mean nothing alone, unlike Han."""
    size = min(len(sentences), _SAMPLE_SENTENCES)
    chosen = np.random.default_rng(0).choice(len(sentences), size, replace=False)
    sample = sentences.take(chosen).to_pylist()
    return sum(bool(_OTHER_UNSPACED_LETTER.search(text)) for text in sample) > _NOTABLE_SHARE * size


def _chunk_tokens(chunk: str) -> list[str]:
    if len(chunk) == 1 and chunk != '"':
        return [chunk]
    plain = _PLAIN_WORD.fullmatch(chunk)
    if plain and not _FUSED_WORDS.search(chunk):
        opening, *middle, closing = plain.groups()
        tokens = ["``" if opening == '"' else opening, *middle, "''" if closing == '"' else closing]
        return [token for token in tokens if token]
    try:
        return _nltk_tokenizer()(chunk)
    except TimeoutError:  # NLTK's own limit on each of its patterns
        raise BiasAuditError(
            f"Cannot tokenise a run of {len(chunk):,} characters with no space in it "
            f"({shortened(chunk, 30)}). Remove that row, or add {option('pretokenized', True)}."
        ) from None


@cache
def _nltk_tokenizer() -> Callable[[str], list[str]]:
    import nltk

    return nltk.TreebankWordTokenizer().tokenize


@dataclass(frozen=True, eq=False)
class Tokens:
    """Sentence `i` is `ids[offsets[i]:offsets[i + 1]]`, and each id indexes `vocabulary`."""

    ids: Integers
    offsets: Integers
    vocabulary: list[str]

    @classmethod
    def from_lists(cls, sentences: Sequence[Sequence[str]]) -> Tokens:
        index: dict[str, int] = defaultdict(count().__next__)
        ids = np.fromiter(map(index.__getitem__, chain.from_iterable(sentences)), np.int32)
        return cls(ids, offsets_of(np.fromiter(map(len, sentences), np.int64)), list(index))

    @classmethod
    def from_texts(cls, texts: pa.Array, pretokenized: bool, lower: bool = False) -> Tokens:
        """Arrow cuts the texts into chunks, and each distinct chunk is tokenised once."""
        blocks = [
            texts[part] for part in blocks_of(pc.binary_length(texts).to_numpy(), _BLOCK_BYTES)
        ]
        split = []
        with progress("Tokenising", len(texts), " sentences") as advance:
            for offsets, chunks in in_threads(_split, blocks):
                split.append((offsets, chunks))
                advance(len(offsets) - 1)
        spellings, spelling_ids = distinct(*(chunks.dictionary for _, chunks in split))
        known = cls.from_lists([tokenize(chunk, pretokenized) for chunk in spellings.to_pylist()])
        if lower:
            known = known.respelt(str.lower)
        starts = offsets_of(np.array([len(chunks.dictionary) for _, chunks in split]))

        def expand(block: int) -> tuple[Integers, Integers]:
            offsets, chunks = split[block]
            tokens = known.take(spelling_ids[starts[block] :][chunks.indices.to_numpy()])
            return tokens.ids, np.diff(tokens.offsets[offsets])

        ids, lengths = zip(*in_threads(expand, range(len(split))), strict=True)
        split.clear()
        tokens = cls(np.concatenate(ids), offsets_of(np.concatenate(lengths)), known.vocabulary)
        del ids
        pa.default_memory_pool().release_unused()
        return tokens

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, sentence: int) -> list[str]:
        ids = self.ids[self.offsets[sentence] : self.offsets[sentence + 1]]
        return [self.vocabulary[token] for token in ids.tolist()]

    @cached_property
    def lengths(self) -> Integers:
        return np.diff(self.offsets)

    @cached_property
    def index(self) -> dict[str, int]:
        return {word: word_id for word_id, word in enumerate(self.vocabulary)}

    @cached_property
    def is_word(self) -> Flags:
        """Which entries of the vocabulary hold a letter or a digit."""
        return np.array([any(map(str.isalnum, token)) for token in self.vocabulary])

    @cached_property
    def counts(self) -> csr_array:
        """How often each word occurs in each sentence, in integers just wide enough to add two."""
        from scipy.sparse import csr_array

        offsets = self.offsets.astype(np.int32 if len(self.ids) < 2**31 else np.int64)
        entries = np.ones(len(self.ids), np.int32), self.ids.copy(), offsets
        matrix = csr_array(entries, shape=(len(self), len(self.vocabulary)))
        matrix.sum_duplicates()
        matrix.data = matrix.data.astype(
            np.min_scalar_type(-2 * int(matrix.data.max(initial=0)) - 1)
        )
        return matrix

    def forget_counts(self) -> None:
        vars(self).pop("counts", None)

    @cached_property
    def sequence_ids(self) -> Integers:
        """A number for each sentence, shared by those that have the same tokens in order."""
        return distinct(self._as_bytes())[1]

    def owners(self) -> Integers:
        """The sentence that each token belongs to."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.lengths)

    def take(self, sentences: Integers) -> Tokens:
        lists = pa.LargeListArray.from_arrays(self.offsets, self.ids)
        taken = lists.take(sentences)
        return Tokens(taken.values.to_numpy(), taken.offsets.to_numpy(), self.vocabulary)

    def part(self, sentences: slice) -> Tokens:
        """A run of the sentences, with no copy of their ids."""
        offsets = self.offsets[sentences.start : sentences.stop + 1]
        return Tokens(self.ids[offsets[0] : offsets[-1]], offsets - offsets[0], self.vocabulary)

    def respelt(self, respell: Callable[[str], str]) -> Tokens:
        words = Tokens.from_lists([list(map(respell, self.vocabulary))])
        return Tokens(words.ids[self.ids], self.offsets, words.vocabulary)

    def keeping(self, words: Flags) -> Tokens:
        """Only the tokens whose word is flagged."""
        kept = words[self.ids]
        lengths = np.add.reduceat(np.append(kept, False), self.offsets[:-1], dtype=np.int32)
        lengths[self.lengths == 0] = 0  # `reduceat` gives an empty run the next run's first item
        return Tokens(self.ids[kept], offsets_of(lengths), self.vocabulary)

    def as_bags(self) -> Tokens:
        """Each sentence with its tokens sorted, so that word order is lost."""
        return Tokens(
            self.ids[np.lexsort((self.ids, self.owners()))], self.offsets, self.vocabulary
        )

    def between(self, opening: str, closing: str) -> Tokens:
        """Each sentence with a marker before it and one after."""
        vocabulary = list(dict.fromkeys([*self.vocabulary, opening, closing]))
        offsets = offsets_of(self.lengths + 2)
        ids = np.empty(offsets[-1], np.int32)
        is_inside = np.ones(len(ids), bool)
        is_inside[offsets[:-1]] = is_inside[offsets[1:] - 1] = False
        ids[is_inside] = self.ids
        ids[offsets[:-1]], ids[offsets[1:] - 1] = map(vocabulary.index, (opening, closing))
        return Tokens(ids, offsets, vocabulary)

    def with_phrases(self, phrases: Iterable[str]) -> Tokens:
        """Each sentence with one more token for each of these phrases that it has."""
        new = sorted(phrase for phrase in phrases if " " in phrase)
        if not new:
            return self
        found = [np.flatnonzero(self.containing(phrase.split())) for phrase in new]
        owners = np.concatenate([self.owners(), *found])
        added = np.repeat(np.arange(len(new)) + len(self.vocabulary), list(map(len, found)))
        ids = np.append(self.ids, added).astype(np.int32)[np.argsort(owners, kind="stable")]
        lengths = np.bincount(owners, minlength=len(self))
        return Tokens(ids, offsets_of(lengths), self.vocabulary + new)

    def reversed(self) -> Tokens:
        """Each sentence from its last token to its first."""
        ends = (self.offsets[:-1] + self.offsets[1:] - 1)[self.owners()]
        return Tokens(self.ids[ends - np.arange(len(self.ids))], self.offsets, self.vocabulary)

    def alphabetical_order(self) -> Integers:
        """An order in which sentences that start with the same tokens are neighbours."""
        return pc.sort_indices(self._as_bytes()).to_numpy().astype(np.int64)

    def _as_bytes(self) -> pa.Array:
        """Each sentence's ids as one value, since Arrow cannot hash or sort lists."""
        buffers = [None, pa.py_buffer(self.offsets * self.ids.itemsize), pa.py_buffer(self.ids)]
        return pa.Array.from_buffers(pa.large_binary(), len(self), buffers)

    def containing(self, phrase: Sequence[str]) -> Flags:
        """Which sentences have these tokens in a row."""
        found = np.zeros(len(self), bool)
        if not all(word in self.index for word in phrase):
            return found
        starts = np.flatnonzero(self.ids == self.index[phrase[0]])
        owners = np.searchsorted(self.offsets, starts, side="right") - 1
        matches = starts + len(phrase) <= self.offsets[owners + 1]
        for step, word in enumerate(phrase[1:], 1):
            matches[matches] = self.ids[starts[matches] + step] == self.index[word]
        found[owners[matches]] = True
        return found


def joined_tokens(parts: Sequence[Tokens]) -> Tokens:
    """The sentences of all, in one vocabulary."""
    first, *others = parts
    if not others:
        return first
    index, ids = dict(first.index), [first.ids]
    for part in others:
        own = np.array([index.setdefault(word, len(index)) for word in part.vocabulary], np.int32)
        ids.append(own[part.ids])
    lengths = np.concatenate([part.lengths for part in parts])
    return Tokens(np.concatenate(ids), offsets_of(lengths), list(index))


def _split(texts: pa.Array) -> tuple[Integers, pa.DictionaryArray]:
    chunks = pc.ascii_split_whitespace(texts)
    return chunks.offsets.to_numpy(), chunks.values.dictionary_encode()
