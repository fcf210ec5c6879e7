"""Which sentences have which n-grams, as a sparse matrix."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array, vstack

from bias_audit.core.work import in_threads
from bias_audit.data.arrays import (
    Flags,
    Integers,
    blocks_of,
    compacted,
    distinct,
    first_of_each,
)
from bias_audit.data.corpus import Corpus
from bias_audit.data.tokens import Tokens

_BLOCK_TOKENS = 200_000


@dataclass(frozen=True)
class NgramMatrix:
    """A column for each n-gram, which is true in the rows that have it."""

    matrix: csr_array
    tokens: Tokens
    starts: Integers  # of one occurrence of each n-gram
    sizes: Integers

    def words(self, column: int) -> tuple[str, ...]:
        ids = self.tokens.ids[self.starts[column] :][: self.sizes[column]]
        return tuple(self.tokens.vocabulary[token] for token in ids)


def tokens_of(corpus: Corpus, side: str, among: Flags) -> tuple[Tokens, Integers]:
    """The distinct wordings of one side of some pairs, and each one's index among them.

    The other pairs' indices mean nothing.
    """
    wordings = corpus.wordings(side)
    used, rows = compacted(np.where(among, wordings, wordings[among.argmax()]))
    return corpus.tokens.take(first_of_each(corpus.tokens.sequence_ids)[used]), rows


def ngram_matrix(tokens: Tokens, uses: Integers, max_n: int, min_count: int) -> NgramMatrix:
    """A row for each sentence, with the n-grams that occur at least `min_count` times.

    Sentence `i` counts `uses[i]` times. Only a frequent n-gram is extended, since no longer one
    can be more frequent; that keeps six-grams within memory.
    """
    blocks = [_Block(tokens, each, uses) for each in blocks_of(tokens.lengths, _BLOCK_TOKENS)]
    starts: list[Integers] = []
    for _ in range(max_n):
        keys, counts, positions = zip(*in_threads(_Block.extend, blocks), strict=True)
        _, ngram_ids = distinct(*keys)
        is_frequent = np.bincount(ngram_ids, np.concatenate(counts)) >= min_count
        columns = np.where(is_frequent, np.cumsum(is_frequent) - 1 + sum(map(len, starts)), -1)
        of_each_block = np.split(ngram_ids, np.cumsum(list(map(len, keys)))[:-1])
        for block, own in zip(blocks, of_each_block, strict=True):
            block.renumber(columns[own])
        starts.append(np.concatenate(positions)[first_of_each(ngram_ids)[is_frequent]])
    sizes = np.repeat(np.arange(1, max_n + 1), list(map(len, starts)))
    matrix = vstack(list(in_threads(lambda block: block.matrix(len(sizes)), blocks)), "csr")
    return NgramMatrix(matrix, tokens, np.concatenate(starts), sizes)


class _Block:
    """A run of sentences that is small enough for its n-grams to be numbered in the cache."""

    def __init__(self, tokens: Tokens, sentences: slice, uses: Integers) -> None:
        offsets = tokens.offsets[sentences.start : sentences.stop + 1]
        self.start, self.offsets = offsets[0], offsets - offsets[0]
        self.ids, self.uses = tokens.ids[offsets[0] : offsets[-1]], uses[sentences]
        # For each size so far, the column of the n-gram that starts at each token; -1 for none.
        self.columns: list[Integers] = []

    def extend(self) -> tuple[pa.Array, Any, Integers]:
        """The distinct n-grams of the next size, with the count and one position of each."""
        size, lengths = len(self.columns) + 1, np.diff(self.offsets)
        positions = np.arange(len(self.ids))
        keys = self.ids.astype(np.int64)
        if size > 1:
            fits = positions + size <= np.repeat(self.offsets[1:], lengths)
            positions = np.flatnonzero(fits & (self.columns[-1] >= 0))
            # The n-gram so far and the next token, packed into one integer.
            keys = self.columns[-1][positions].astype(np.int64) << 32 | keys[positions + size - 1]
        found, ngram_ids = distinct(pa.array(keys))
        self.columns.append(np.full(len(self.ids), -1, np.int32))
        self.columns[-1][positions] = ngram_ids
        counts = np.bincount(ngram_ids, np.repeat(self.uses, lengths)[positions])
        return found, counts, self.start + positions[first_of_each(ngram_ids)]

    def renumber(self, columns: Integers) -> None:
        """Put the whole corpus's numbers for the newest n-grams in place of this block's."""
        self.columns[-1] = np.append(columns, -1).astype(np.int32).take(self.columns[-1])

    def matrix(self, width: int) -> csr_array:
        entries, per_token = np.column_stack(self.columns).ravel(), len(self.columns)
        self.columns = []
        kept = np.flatnonzero(entries >= 0)
        rows = np.searchsorted(kept, self.offsets * per_token).astype(np.int32)
        matrix = csr_array((np.ones(len(kept), bool), entries[kept], rows), (len(rows) - 1, width))
        matrix.sum_duplicates()
        return matrix


def grouping(groups: Integers, size: int) -> csr_array:
    """A matrix that adds up the rows of each group."""
    members = np.arange(len(groups), dtype=np.int32)
    return csr_array((np.ones(len(groups), np.float32), (groups, members)), (size, len(groups)))
