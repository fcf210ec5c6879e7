"""Antonyms across premise and hypothesis (Dasgupta et al. 2018, Tables 4 and 5)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from bias_audit.analyzers.antonym_matches import Matches, Rules, find_matches, read_word_pairs
from bias_audit.analyzers.common import audit, check_english, digest
from bias_audit.analyzers.cues import CueFindings, CueTable
from bias_audit.analyzers.examples import Phrases
from bias_audit.analyzers.gain import Shortcut, category_shortcut
from bias_audit.analyzers.ranking import Top, subsets
from bias_audit.analyzers.word_rows import word_row_dict, word_rows_block
from bias_audit.corpus.arrays import combined_ids, first_of_each
from bias_audit.corpus.pairs import Corpus
from bias_audit.corpus.reading import CorpusLike
from bias_audit.errors import require_at_least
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
    own = None if word_pairs is None else read_word_pairs(word_pairs)
    rules = Rules(paper, strict, lemmatize, own)
    return audit(partial(analyze, top=top, rules=rules, examples=examples), corpus, by)


def analyze(
    corpus: Corpus, top: Top = None, rules: Rules | None = None, examples: int = 3
) -> "Antonyms":
    rules = rules or Rules()
    matches = find_matches(corpus, rules)
    own = rules.word_pairs
    words = "wordnet-3.0" if own is None else digest(",".join(sorted(pair)) for pair in own)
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
        return [word.split() for word, _ in found], [word.split() for word in names | inflected]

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
        word = self.matches.vocabulary[self.matches.premise_words[entry]]
        return word, self.matches.spellings[self.matches.antonyms[entry]]
