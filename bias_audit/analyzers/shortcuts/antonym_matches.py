"""Find the antonyms of premise words in hypotheses.

WordNet 3.0's antonyms are in a table that `scripts/build_antonyms.py` derives.
"""

import gzip
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from bias_audit.data.arrays import Flags, Integers
from bias_audit.data.corpus import Corpus, per_corpus
from bias_audit.data.tokens import Tokens, tokenize

TABLE = Path(__file__).parent / "antonyms.tsv.gz"

Relation = dict[str, set[str]]


def look_up(words: Iterable[str], first_only: bool = False) -> tuple[Relation, Relation]:
    """For each lower-case word: the antonyms of its synonyms, and its lemmas."""
    antonyms: Relation = defaultdict(set)
    lemmas: Relation = defaultdict(set)
    for word in words:
        for lemma, _, _, first, further in _rows_by_form().get(word, ()):
            antonyms[word].update(first.split(), () if first_only else further.split())
            lemmas[word].add(lemma)
    return dict(antonyms), dict(lemmas)


@cache
def _rows_by_form() -> dict[str, list[list[str]]]:
    rows = defaultdict(list)
    for line in gzip.decompress(TABLE.read_bytes()).decode().splitlines()[1:]:
        row = line.split("\t")
        for form in row[2].split():
            rows[form].append(row)
    return rows


class Matching(NamedTuple):
    paper: bool = False  # only a word's first antonyms, and the hypothesis in its own letter case
    strict: bool = False  # an antonym that the premise has too does not count
    lemmatize: bool = False
    word_pairs: tuple[tuple[str, str], ...] | None = None  # in place of WordNet's


@dataclass(frozen=True)
class Matches:
    """An entry for each premise word whose antonym is in the pair's hypothesis."""

    pairs: Integers
    premise_words: Integers
    antonyms: Integers
    also_in_premise: Integers
    vocabulary: list[str]  # of the premise words
    spellings: list[str]  # of the antonyms
    matched_as: Relation  # the antonyms that each lower-case word can stand for

    def flags(self, size: int, entries: Any = slice(None)) -> Flags:
        return np.bincount(self.pairs[entries], minlength=size) > 0

    def words(self, entry: Any) -> tuple[str, str]:
        """The premise word and its antonym."""
        return self.vocabulary[self.premise_words[entry]], self.spellings[self.antonyms[entry]]


@per_corpus
def find_matches(corpus: Corpus, matching: Matching) -> Matches:
    """By products of sparse matrices, which have a column for each spelling of an antonym."""
    lower = corpus.tokens
    hypothesis_tokens = corpus.cased_tokens if matching.paper else lower
    opposites, lemmas = look_up(lower.index, first_only=matching.paper)
    if matching.word_pairs is not None:
        opposites = _both_ways(matching.word_pairs, corpus.pretokenized)
        lower, hypothesis_tokens = (
            each.with_phrases(opposites) for each in (lower, hypothesis_tokens)
        )
    elif not matching.paper:
        opposites = {word: {name.lower() for name in names} for word, names in opposites.items()}
    spellings = sorted(set().union(*opposites.values()))
    columns = {spelling: column for column, spelling in enumerate(spellings)}
    lemmas = lemmas if matching.lemmatize else {}

    def relating(tokens: Tokens, relation: Relation, with_itself: bool) -> csr_array:
        """A row for each word, with a 1 for each spelling that it is related to."""
        related = {w: {w} for w in spellings if w in tokens.index} if with_itself else {}
        related |= {word: names | related.get(word, set()) for word, names in relation.items()}
        cells = [
            (tokens.index[word], columns[name])
            for word, names in related.items()
            for name in names
            if word in tokens.index and name in columns
        ]
        coordinates = tuple(np.array(cells, np.int32).reshape(-1, 2).T)
        shape = len(tokens.vocabulary), max(len(columns), 1)
        return csr_array((np.ones(len(cells), np.int32), coordinates), shape)

    stands_for = relating(hypothesis_tokens, lemmas, with_itself=True)
    stands_for_in_premise = relating(lower, lemmas, with_itself=True)
    in_corpus = {spellings[column] for column in stands_for.indices}
    opposites = {word: names & in_corpus for word, names in opposites.items()}
    opposes = relating(lower, opposites, with_itself=False)
    opposed_by = opposes.T.tocsr()
    premise_words, hypothesis_words = lower.counts, hypothesis_tokens.counts

    def of_block(premise_ids: Integers, hypothesis_ids: Integers) -> tuple[int, Integers]:
        """The block's size, and its matches as rows: pair, word, antonym, also in premise."""
        used, rows = np.unique(premise_ids, return_inverse=True)
        premises = premise_words[used]
        present = hypothesis_words[hypothesis_ids] @ stands_for
        pairs, found = (premises @ opposes)[rows].multiply(present).nonzero()
        if len(pairs) == 0:
            return len(premise_ids), np.empty((4, 0), np.int64)
        repeated = (premises @ stands_for_in_premise)[rows[pairs], found] > 0
        sources = opposed_by[found].tocoo()
        is_there = premises[rows[pairs][sources.row], sources.col] > 0
        hit, word = sources.row[is_there], sources.col[is_there]
        return len(premise_ids), np.array([pairs[hit], word, found[hit], repeated[hit]], np.int64)

    first_pair, blocks = 0, corpus.map_blocks(of_block)
    for size, entries in blocks:
        entries[0] += first_pair
        first_pair += size
    entries = np.concatenate([entries for _, entries in blocks], axis=1)
    if matching.strict:
        *_, repeated = entries
        entries = entries[:, repeated == 0]
    pairs, words, found, repeated = entries
    return Matches(pairs, words, found, repeated, lower.vocabulary, spellings, lemmas)


def _both_ways(word_pairs: Iterable[Sequence[str]], pretokenized: bool) -> Relation:
    relation: Relation = {}
    for pair in word_pairs:
        first, second = (" ".join(tokenize(text.lower(), pretokenized)) for text in pair)
        relation.setdefault(first, set()).add(second)
        relation.setdefault(second, set()).add(first)
    return relation
