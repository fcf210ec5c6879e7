"""Antonyms across premise and hypothesis (Dasgupta et al. 2018, Tables 4 and 5)."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from bias_audit.analyzers import wordnet
from bias_audit.analyzers.common import audit, check_english, digest
from bias_audit.analyzers.cues import CueFindings, CueTable
from bias_audit.analyzers.examples import Phrases
from bias_audit.analyzers.gain import Shortcut, category_shortcut
from bias_audit.analyzers.ranking import Top, subsets
from bias_audit.analyzers.word_rows import word_row_dict, word_rows_block
from bias_audit.analyzers.wordnet import Relation
from bias_audit.corpus.arrays import Flags, Integers, combined_ids, first_of_each
from bias_audit.corpus.pairs import Corpus
from bias_audit.corpus.reading import CorpusLike
from bias_audit.corpus.tokens import Tokens
from bias_audit.corpus.treebank import tokenize
from bias_audit.corpus.word_lists import numbered_entries
from bias_audit.errors import BiasAuditError, require_at_least, shortened
from bias_audit.files import PathLike
from bias_audit.output.blocks import Block
from bias_audit.output.numbers import percent
from bias_audit.results import Result

_LISTED_WORD_PAIRS = 10


def antonyms(
    corpus: CorpusLike | None = None,
    *,
    top: Top = None,
    paper: bool = False,
    strict: bool = False,
    lemmatize: bool = False,
    word_pairs: PathLike | Iterable[tuple[str, str]] | None = None,
    by: str | None = None,
    examples: int = 3,
) -> Result:
    """Cross labels with whether the hypothesis holds an antonym of a premise word.

    `paper` takes only each lemma's first antonym and keeps the hypothesis's case. `strict` ignores
    an antonym that the premise holds too. `lemmatize` also matches inflected antonyms.
    `word_pairs`, a file or pairs of words, replaces WordNet and counts in both directions.
    """
    require_at_least("--examples", examples, 0)
    rules = Rules(paper, strict, lemmatize, None if word_pairs is None else _relation(word_pairs))
    return audit(partial(analyze, top=top, rules=rules, examples=examples), corpus, by)


class Rules(NamedTuple):
    paper: bool = False
    strict: bool = False
    lemmatize: bool = False
    word_pairs: Relation | None = None


@dataclass(frozen=True)
class Matches:
    """An entry for each premise word whose antonym is in the pair's hypothesis."""

    pairs: Integers
    premise_words: Integers
    antonyms: Integers
    also_in_premise: Integers
    spellings: list[str]  # of the antonyms
    matched_as: Relation  # the antonyms that each lower-case word can stand for

    def flags(self, size: int, entries: Any = slice(None)) -> Flags:
        return np.bincount(self.pairs[entries], minlength=size) > 0


def find_matches(corpus: Corpus, rules: Rules) -> Matches:
    lower = corpus.tokens
    opposites, lemmas = wordnet.look_up(lower.index, first_only=rules.paper)
    if rules.word_pairs is not None:
        opposites = rules.word_pairs
    elif not rules.paper:
        opposites = {word: {name.lower() for name in names} for word, names in opposites.items()}
    spellings = sorted(set().union(*opposites.values()))
    places = {spelling: place for place, spelling in enumerate(spellings)}
    lemmas = lemmas if rules.lemmatize else {}

    def relating(tokens: Tokens, relation: Relation, with_itself: bool) -> csr_array:
        related = {w: {w} for w in spellings if w in tokens.index} if with_itself else {}
        related |= {word: names | related.get(word, set()) for word, names in relation.items()}
        cells = [
            (tokens.index[word], places[name])
            for word, names in related.items()
            for name in names
            if word in tokens.index and name in places
        ]
        coordinates = tuple(np.array(cells, np.int32).reshape(-1, 2).T)
        shape = len(tokens.vocabulary), max(len(places), 1)
        return csr_array((np.ones(len(cells), np.int32), coordinates), shape)

    hypothesis_tokens = corpus.cased_tokens if rules.paper else lower
    stands_for = relating(hypothesis_tokens, lemmas, with_itself=True)
    stands_for_in_premise = relating(lower, lemmas, with_itself=True)
    opposes = relating(lower, opposites, with_itself=False)
    opposed_by = opposes.T.tocsr()
    premise_words, hypothesis_words = lower.counts, hypothesis_tokens.counts

    def of_block(premise_ids: Integers, hypothesis_ids: Integers) -> tuple[int, Integers]:
        premises = premise_words[premise_ids]
        present = hypothesis_words[hypothesis_ids] @ stands_for
        pairs, found = (premises @ opposes).multiply(present).nonzero()
        if len(pairs) == 0:
            return len(premise_ids), np.empty((4, 0), np.int64)
        repeated = (premises @ stands_for_in_premise)[pairs, found] > 0
        sources = opposed_by[found].tocoo()
        is_there = premises[pairs[sources.row], sources.col] > 0
        hit, word = sources.row[is_there], sources.col[is_there]
        return len(premise_ids), np.array([pairs[hit], word, found[hit], repeated[hit]], np.int64)

    first_pair, blocks = 0, corpus.map_blocks(of_block)
    for size, entries in blocks:
        entries[0] += first_pair
        first_pair += size
    entries = np.concatenate([entries for _, entries in blocks], axis=1)
    pairs, words, found, repeated = entries[:, entries[3] == 0] if rules.strict else entries
    return Matches(pairs, words, found, repeated, spellings, lemmas)


def has_antonym(corpus: Corpus) -> Flags:
    return find_matches(corpus, Rules()).flags(len(corpus))


def analyze(
    corpus: Corpus, top: Top = None, rules: Rules | None = None, examples: int = 3
) -> "Antonyms":
    rules = rules or Rules()
    matches = find_matches(corpus, rules)
    own = rules.word_pairs
    words = "wordnet-3.0" if own is None else digest(f"{a} {b}" for a in own for b in own[a])
    return Antonyms(
        corpus=corpus,
        cue=matches.flags(len(corpus)),
        name="antonym",
        having="an antonym",
        subsets=subsets(corpus, top),
        examples=examples,
        options=rules._asdict() | {"word_pairs": words},
        notes=check_english(corpus, "--word-pairs") if own is None else (),
        matches=matches,
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class Antonyms(CueFindings):
    analysis = "antonyms"
    title = "Antonyms"

    matches: Matches

    @cached_property
    def commonest(self) -> list[tuple[str, str, CueTable]]:
        matches, corpus = self.matches, self.corpus
        kinds = combined_ids(matches.premise_words, matches.antonyms)
        firsts, labels = first_of_each(kinds), corpus.count_labels()
        return [
            (
                *self._words(firsts[kind]),
                CueTable(
                    corpus.label_names, labels, corpus.count_labels(matches.pairs[kinds == kind])
                ),
            )
            for kind in np.argsort(-np.bincount(kinds), kind="stable")[:_LISTED_WORD_PAIRS]
        ]

    @property
    def strict_hits(self) -> int:
        return int(self.matches.flags(len(self.corpus), self.matches.also_in_premise == 0).sum())

    def figures(self) -> dict[str, Any]:
        return super().figures() | {
            "antonym_also_in_premise": int(self.cue.sum()) - self.strict_hits,
            "word_pairs": [
                {"premise_word": word, "antonym": antonym} | word_row_dict(table)
                for word, antonym, table in self.commonest
            ],
        }

    def detail_blocks(self) -> list[Block]:
        rows = {f"{word} / {antonym}": table for word, antonym, table in self.commonest}
        repeated = 1 - self.strict_hits / max(self.cue.sum(), 1)
        reading = (
            "Antonyms that the premise holds too are left out."
            if self.options["strict"]
            else f"In {percent(repeated)} of the hits the premise holds the antonym too, "
            'as in "a man and a woman"; --strict leaves those out.'
        )
        return [word_rows_block("The commonest word pairs", "Premise / hypothesis", rows, reading)]

    def marks(self, pair: int) -> tuple[Phrases, Phrases]:
        found = [self._words(entry) for entry in np.flatnonzero(self.matches.pairs == pair)]
        names = {antonym.lower() for _, antonym in found}
        inflected = {word for word, lemmas in self.matches.matched_as.items() if lemmas & names}
        return [[word] for word, _ in found], [[word] for word in names | inflected]

    def pair_columns(self) -> dict[str, Any]:
        words: list[Sequence[str]] = [()] * len(self.corpus)
        for entry, pair in enumerate(self.matches.pairs.tolist()):
            words[pair] = sorted([*words[pair], "/".join(self._words(entry))])
        return super().pair_columns() | {"antonym_words": list(map("; ".join, words))}

    def shortcut(self) -> Shortcut:
        return category_shortcut(
            self.corpus,
            self.cue,
            title="Antonyms",
            coverage=float(self.cue.mean()),
            meaning=f"An opposite hints at the label. {self.tables[0][1].reading(self.having)}",
            remedy="Add pairs where an antonym goes with the other labels, and contradictions "
            "that need none.",
        )

    def _words(self, entry: Any) -> tuple[str, str]:
        word = self.corpus.tokens.vocabulary[self.matches.premise_words[entry]]
        return word, self.matches.spellings[self.matches.antonyms[entry]]


def _relation(word_pairs: PathLike | Iterable[tuple[str, str]]) -> Relation:
    entries: Iterable[tuple[str, Sequence[str]]]
    if isinstance(word_pairs, str | os.PathLike):
        entries = (
            (f"{word_pairs}, line {number}", re.findall(r'[^\s,;/|"]+', line))
            for number, line in numbered_entries(word_pairs)
        )
    else:
        entries = ((f"word pair {number}", pair) for number, pair in enumerate(word_pairs, 1))
    relation: Relation = {}
    for place, pair in entries:
        words = [tokenize(word.lower(), pretokenized=True) for word in pair]
        if list(map(len, words)) != [1, 1]:
            raise BiasAuditError(
                f"{place}: expected two single words, as in 'hot,cold', "
                f"not {shortened(' '.join(pair))!r}."
            )
        (first,), (second,) = words
        relation.setdefault(first, set()).add(second)
        relation.setdefault(second, set()).add(first)
    return relation
