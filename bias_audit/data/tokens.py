"""Many sentences as integer token ids in one flat array."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bias_audit.core.work import in_threads, progress
from bias_audit.data.arrays import (
    Flags,
    Integers,
    blocks_of,
    distinct,
    offsets_of,
    to_arrow,
    to_numpy,
)
from bias_audit.data.treebank import tokenize

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_BLOCK_BYTES = 2_000_000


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
    def from_texts(cls, texts: pa.Array, pretokenized: bool) -> Tokens:
        """Arrow cuts the texts into chunks, and each distinct chunk is tokenised once."""
        blocks = [
            texts[part] for part in blocks_of(to_numpy(pc.binary_length(texts)), _BLOCK_BYTES)
        ]
        split = []
        with progress("Tokenising", len(texts), " sentences") as advance:
            for offsets, chunks in in_threads(_split, blocks):
                split.append((offsets, chunks))
                advance(len(offsets) - 1)
        spellings, spelling_ids = distinct(*(chunks.dictionary for _, chunks in split))
        known = cls.from_lists([tokenize(chunk, pretokenized) for chunk in spellings.to_pylist()])
        starts = offsets_of(np.array([len(chunks.dictionary) for _, chunks in split]))

        def expand(block: int) -> tuple[Integers, Integers]:
            offsets, chunks = split[block]
            tokens = known.take(spelling_ids[starts[block] :][to_numpy(chunks.indices)])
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
        """How often each word occurs in each sentence."""
        from scipy.sparse import csr_array

        offsets = self.offsets.astype(np.int32 if len(self.ids) < 2**31 else np.int64)
        entries = np.ones(len(self.ids), np.int32), self.ids.copy(), offsets
        matrix = csr_array(entries, shape=(len(self), len(self.vocabulary)))
        matrix.sum_duplicates()
        return matrix

    @cached_property
    def sequence_ids(self) -> Integers:
        """A number for each sentence, shared by those that have the same tokens in order."""
        return distinct(self._as_bytes())[1]

    def owners(self) -> Integers:
        """The sentence that each token belongs to."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.lengths)

    def take(self, sentences: Integers) -> Tokens:
        lists = pa.LargeListArray.from_arrays(to_arrow(self.offsets), to_arrow(self.ids))
        taken = lists.take(to_arrow(sentences))
        return Tokens(to_numpy(taken.values), to_numpy(taken.offsets), self.vocabulary)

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
        return to_numpy(pc.sort_indices(self._as_bytes()))

    def _as_bytes(self) -> pa.Array:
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
    return to_numpy(chunks.offsets), chunks.values.dictionary_encode()
