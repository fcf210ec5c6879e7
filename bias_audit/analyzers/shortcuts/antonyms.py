"""Antonyms across premise and hypothesis (Dasgupta et al. 2018, Tables 4 and 5)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, NamedTuple, Self

import numpy as np

from bias_audit.analyzers import options
from bias_audit.analyzers.audit import audit
from bias_audit.analyzers.cue_tables import Cue, row_for_each
from bias_audit.analyzers.cues import CueAndLabel, CueTable
from bias_audit.analyzers.plain_views import CueView, OneCue
from bias_audit.analyzers.shortcut import CueShortcut, Options, ProbedCue, listed_by_pair
from bias_audit.analyzers.shortcuts.antonym_matches import Matches, Matching, find_matches
from bias_audit.analyzers.views import digest, view_for
from bias_audit.core.errors import warn
from bias_audit.core.options import By, Details, Examples, Option, public
from bias_audit.core.records import INLINE
from bias_audit.core.work import cached_property
from bias_audit.data.arrays import Flags, Integers, combined_ids, first_of_each
from bias_audit.data.corpus import Corpus
from bias_audit.data.language import check_english, may_be_english
from bias_audit.data.readers.reading import Audited, corpus_or_default
from bias_audit.data.readers.word_lists import read_word_pairs
from bias_audit.data.schemes import SIDES
from bias_audit.render.blocks import Block, Hint
from bias_audit.render.examples import Phrases
from bias_audit.render.numbers import percent
from bias_audit.render.result import Result

_LISTED_WORD_PAIRS = 10


@dataclass(frozen=True, eq=False)
class Antonyms(CueShortcut):
    matching: Matching = field(default_factory=Matching)

    title = "Antonyms"
    probe_order = 2

    @classmethod
    def of(cls, corpus: Corpus, options: Options) -> Self:
        return cls(corpus, options.top, Matching(word_pairs=options.word_pairs))

    @property
    def matches(self) -> Matches:
        return find_matches(self.corpus, self.matching)

    def find(self) -> Flags:
        return self.matches.flags(len(self.corpus))

    @property
    def is_checked(self) -> bool:
        return self.matching.word_pairs is not None or may_be_english(self.corpus)

    @cached_property
    def warnings(self) -> Sequence[str]:
        if self.matching.word_pairs is None:
            return check_english(self.corpus, "--word-pairs")
        if self.cue.any() or self.corpus.origin:  # a part may well lack what the whole has
            return ()
        return [
            warn(f"No pair of {self.corpus.name} has any of your --word-pairs. Check the list.")
        ]

    @cached_property
    def commonest(self) -> list[tuple[str, str, CueTable]]:
        """The premise word, its antonym and their table, for the commonest such pairs of words."""
        matches, kinds, size = self.matches, self._kinds, len(self.corpus)
        firsts = first_of_each(kinds)
        return [
            (
                *matches.words(firsts[kind]),
                CueTable.of(self.corpus, matches.flags(size, kinds == kind)),
            )
            for kind in np.argsort(-np.bincount(kinds), kind="stable")[:_LISTED_WORD_PAIRS]
        ]

    @property
    def also_in_premise(self) -> int:
        """How many pairs have the cue only by antonyms that the premise holds too."""
        strict = self.matches.flags(len(self.corpus), self.matches.also_in_premise == 0)
        return int(self.cue.sum() - strict.sum())

    def pair_columns(self, name: str) -> dict[str, Any]:
        matches, kinds = self.matches, self._kinds
        texts = ["/".join(matches.words(entry)) for entry in first_of_each(kinds)]
        in_order, places = np.unique(np.array(texts, object), return_inverse=True)
        words = listed_by_pair(matches.pairs, places[kinds], in_order, len(self.corpus))
        return {"antonym": self.cue, "antonym_words": words}

    def probed_cues(self, name: str, probed: Corpus) -> Iterator[ProbedCue]:
        return super().probed_cues("antonym", probed)

    @cached_property
    def _kinds(self) -> Integers:
        """A number for each match, shared by those of the same two words."""
        return combined_ids(self.matches.premise_words, self.matches.antonyms)


class AntonymPair(NamedTuple):
    premise_word: Annotated[str, "The word in the premise."]
    antonym: Annotated[str, "Its opposite in the hypothesis."]
    link: Annotated[CueAndLabel, INLINE]


@dataclass(frozen=True)
class AntonymFigures(OneCue):
    """The cue is that the hypothesis has an antonym of a word of the premise."""

    antonym_also_in_premise: Annotated[
        int, "The pairs that have the cue only through antonyms that the premise has too."
    ]
    word_pairs: Annotated[list[AntonymPair], "The ten commonest pairs of antonyms, each as a cue."]


@view_for(Antonyms)
class AntonymsView(CueView[Antonyms]):
    having = "an antonym"
    what_hints = "An opposite"

    def definition(self) -> str:
        source = "WordNet" if self.shortcut.matching.word_pairs is None else "the given word pairs"
        return (
            f"The cue is that {self.hypothesis} has the opposite of a word in {self.premise}, "
            f"according to {source}."
        )

    def remedy(self) -> str:
        ending = ", and contradictions that need none" if self.scheme.is_nli else ""
        return f"Add pairs where an antonym goes with the other labels{ending}."

    def method(self) -> str:
        matching, premise, hypothesis = self.shortcut.matching, self.premise, self.hypothesis
        if matching.word_pairs is None:
            text = (
                f"A pair has an antonym if a token of {hypothesis} is an antonym in WordNet 3.0 "
                f"[@miller1995] of a token of {premise} or of one of its synonyms, after "
                "@dasgupta2018."
            )
        else:
            text = (
                f"A pair has an antonym if {premise} has one member of a pair of opposites from "
                f"our own list, and {hypothesis} has the other."
            )
        if matching.paper:
            text += (
                " As in the analysis of @dasgupta2018, only a lemma's first antonym counts, and "
                f"{hypothesis} keeps its case."
            )
        if matching.lemmatize:
            text += f" Inflected forms in {hypothesis} count too."
        if matching.strict:
            text += f" An antonym that also occurs in {premise} does not count."
        return text

    def settings(self) -> dict[str, Any]:
        words = self.own_settings() or {"word_pairs": "wordnet-3.0"}
        return self.shortcut.matching._asdict() | words | super().settings()

    def own_settings(self) -> dict[str, Any]:
        own = self.shortcut.matching.word_pairs
        return {} if own is None else {"word_pairs": digest(",".join(sorted(pair)) for pair in own)}

    def figures(self) -> AntonymFigures:
        cue, commonest = super().figures(), self.shortcut.commonest
        words = [AntonymPair(word, antonym, table.link()) for word, antonym, table in commonest]
        return AntonymFigures(cue.subsets, cue.examples, self.shortcut.also_in_premise, words)

    def tables(self) -> list[Block]:
        antonyms = self.shortcut
        cues = (Cue(table, f"{word}, {antonym}") for word, antonym, table in antonyms.commonest)
        header = ", ".join(map(self.scheme.noun, SIDES)).capitalize()
        note, hints = f"Antonyms that {self.premise} has too are left out.", []
        if not antonyms.matching.strict:
            repeated = antonyms.also_in_premise / max(antonyms.cue.sum(), 1)
            note = (
                f"In {percent(repeated)} of the pairs with an antonym, {self.premise} has both "
                'words, as in "a man and a woman".'
            )
            if repeated and not self.corpus.origin:
                hints = [Hint("`bias-audit antonyms --strict` counts such pairs as having none.")]
        commonest = row_for_each("The commonest antonyms", header, cues, note)
        return [*super().tables(), commonest, *hints]

    def marks(self, pair: int) -> tuple[Phrases, Phrases]:
        matches = self.shortcut.matches
        found = [matches.words(entry) for entry in np.flatnonzero(matches.pairs == pair)]
        names = {antonym.lower() for _, antonym in found}
        inflected = {word for word, lemmas in matches.matched_as.items() if lemmas & names}
        return [word.split() for word, _ in found], [word.split() for word in names | inflected]


@public
def antonyms(
    corpus: Audited = None,
    *,
    word_pairs: options.WordPairs = None,
    strict: Annotated[
        bool,
        Option(
            "--strict", 'Ignore an antonym that the premise has too, as in "a man and a woman".'
        ),
    ] = False,
    lemmatize: Annotated[
        bool, Option("--lemmatize", 'Also match inflected antonyms, such as "women" for "woman".')
    ] = False,
    top: options.Top = None,
    paper: Annotated[
        bool,
        Option(
            "--paper",
            "As in the paper, take only a lemma's first antonym, and keep the hypothesis's case.",
        ),
    ] = False,
    by: By = None,
    examples: Examples = 3,
    details: Details = False,
) -> Result:
    """Count the labels of the pairs whose hypothesis has an antonym of a word in the premise.

    The antonyms are those of WordNet 3.0, as in Dasgupta et al. 2018.

    Returns
    -------
    Result
        How often each label has an antonym, how often an antonym has each label, and a test.

    Examples
    --------
    >>> import bias_audit
    >>> rows = [("It is hot.", "It is cold.", "contradiction"), ("It is hot.", "Phew!", "neutral")]
    >>> bias_audit.antonyms(rows).pairs.antonym_words.tolist()
    ['hot/cold', '']
    """
    own = None if word_pairs is None else read_word_pairs(word_pairs)
    tops, matching = options.parse_top(top), Matching(paper, strict, lemmatize, own)
    shortcut = Antonyms(corpus_or_default(corpus), tops, matching)
    return audit("antonyms", shortcut, by, examples, details)
