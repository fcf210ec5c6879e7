"""Negating words (Dasgupta et al. 2018, Tables 6 and 7)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from bias_audit.analyzers.cues import CueTable
from bias_audit.analyzers.ranking import Subset, subsets
from bias_audit.analyzers.shortcut import CueShortcut, Options
from bias_audit.core.errors import BiasAuditError, flag_of, warn
from bias_audit.data.arrays import Flags
from bias_audit.data.corpus import Corpus, per_corpus
from bias_audit.data.language import check_english, may_be_english
from bias_audit.data.tokens import tokenize

NEGATIONS = ("no", "not", "n't")
MORE_NEGATIONS = ("never", "nobody", "nothing", "none", "nowhere", "neither", "nor", "without")
SIDES: dict[str, Callable[[Flags, Flags], Flags]] = {
    "either": np.logical_or,
    "premise": lambda premise, hypothesis: premise,
    "hypothesis": lambda premise, hypothesis: hypothesis,
    "exactly-one": np.logical_xor,
}


@dataclass(frozen=True, eq=False)
class Negation(CueShortcut):
    phrases: tuple[str, ...] = NEGATIONS
    side: str = "either"
    paper: bool = False

    title = "Negation"
    probe_order = 3

    @classmethod
    def of(cls, corpus: Corpus, options: Options) -> Self:
        return cls(corpus, options.top, options.negations or NEGATIONS)

    @property
    def in_sentence(self) -> dict[str, Flags]:
        return _sentences_with(self.corpus, self.phrases, self.paper)

    @property
    def is_built_in(self) -> bool:
        return set(self.phrases) <= {*NEGATIONS, *MORE_NEGATIONS}

    @property
    def is_checked(self) -> bool:
        return not self._is_english or may_be_english(self.corpus)

    @property
    def _is_english(self) -> bool:
        """A list of just `no` may as well be Spanish."""
        return self.is_built_in and set(self.phrases) != {"no"}

    def find(self) -> Flags:
        return self._in_pair(np.any(list(self.in_sentence.values()), axis=0))

    @cached_property
    def subsets(self) -> list[Subset]:
        """The paper leaves out pairs of identical sentences, after it has cut each subset."""
        chosen = subsets(self.corpus, self.top)
        if not self.paper:
            return chosen
        wordings = self.corpus.cased_tokens.sequence_ids
        differs = wordings[self.corpus.premise_ids] != wordings[self.corpus.hypothesis_ids]
        return [replace(subset, members=subset.members & differs) for subset in chosen]

    @property
    def identical_pairs_left_out(self) -> int:
        return int((~self.subsets[0].members).sum())

    @cached_property
    def ngrams(self) -> dict[str, Flags]:
        """Among the pairs that have the cue, which matters for `exactly-one`."""
        return {ngram: self._in_pair(found) & self.cue for ngram, found in self.in_sentence.items()}

    @cached_property
    def ngram_tables(self) -> dict[str, CueTable]:
        pairs = self.subsets[0].members
        return {ngram: CueTable.of(self.corpus, cue, pairs) for ngram, cue in self.ngrams.items()}

    @cached_property
    def warnings(self) -> Sequence[str]:
        if self._is_english:
            return check_english(self.corpus, "--ngram or --ngram-file")
        if self.corpus.origin:  # a part may well lack what the whole has
            return ()
        for text, found in self.in_sentence.items():
            if "," in text and not found.any():
                raise BiasAuditError(
                    f"'{text}' never occurs in {self.corpus.name}. If it is several n-grams, give "
                    f"each by itself: repeat {flag_of('ngram')}, put each on a line of its own, or "
                    "in Python give a list."
                )
        if self.cue.any():
            return ()
        return [warn(f"No pair of {self.corpus.name} has any of your n-grams. Check the list.")]

    def _in_pair(self, found: Flags) -> Flags:
        return SIDES[self.side](found[self.corpus.premise_ids], found[self.corpus.hypothesis_ids])


@per_corpus
def _sentences_with(corpus: Corpus, phrases: tuple[str, ...], keep_case: bool) -> dict[str, Flags]:
    tokens = corpus.cased_tokens if keep_case else corpus.tokens
    ngrams = [
        tokenize(text if keep_case else text.lower(), corpus.pretokenized) for text in phrases
    ]
    return {" ".join(ngram): tokens.containing(ngram) for ngram in ngrams}
