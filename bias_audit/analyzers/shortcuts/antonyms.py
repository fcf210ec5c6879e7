"""Antonyms across premise and hypothesis (Dasgupta et al. 2018, Tables 4 and 5)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from bias_audit.analyzers.cues import CueTable
from bias_audit.analyzers.shortcut import CueShortcut, Options, ProbedCue
from bias_audit.analyzers.shortcuts.antonym_matches import Matches, Rules, find_matches
from bias_audit.core.errors import warn
from bias_audit.data.arrays import Flags, combined_ids, first_of_each
from bias_audit.data.corpus import Corpus
from bias_audit.data.language import check_english, may_be_english

_LISTED_WORD_PAIRS = 10


@dataclass(frozen=True, eq=False)
class Antonyms(CueShortcut):
    rules: Rules = field(default_factory=Rules)

    title = "Antonyms"
    probe_order = 2

    @classmethod
    def of(cls, corpus: Corpus, options: Options) -> Self:
        return cls(corpus, options.top, Rules(word_pairs=options.word_pairs))

    @property
    def matches(self) -> Matches:
        return find_matches(self.corpus, self.rules)

    def find(self) -> Flags:
        return self.matches.flags(len(self.corpus))

    @property
    def is_checked(self) -> bool:
        return self.rules.word_pairs is not None or may_be_english(self.corpus)

    @cached_property
    def warnings(self) -> Sequence[str]:
        if self.rules.word_pairs is None:
            return check_english(self.corpus, "--word-pairs")
        if self.cue.any() or self.corpus.origin:  # a part may well lack what the whole has
            return ()
        return [
            warn(f"No pair of {self.corpus.name} has any of your --word-pairs. Check the list.")
        ]

    @cached_property
    def commonest(self) -> list[tuple[str, str, CueTable]]:
        """The premise word, its antonym and their table, for the commonest such pairs of words."""
        matches, size = self.matches, len(self.corpus)
        kinds = combined_ids(matches.premise_words, matches.antonyms)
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
        words: list[Sequence[str]] = [()] * len(self.corpus)
        for entry, pair in enumerate(self.matches.pairs.tolist()):
            words[pair] = sorted([*words[pair], "/".join(self.matches.words(entry))])
        return {"antonym": self.cue, "antonym_words": list(map("; ".join, words))}

    def probed_cues(self, name: str, probed: Corpus) -> Iterator[ProbedCue]:
        return super().probed_cues("antonym", probed)
