"""A sentence with an importance for each word."""

from collections.abc import Sequence
from dataclasses import dataclass

from bias_audit.data.arrays import Floats
from bias_audit.probe.explaining.words import Word


@dataclass(frozen=True)
class Sentence:
    text: str
    words: Sequence[Word]
    importances: Floats
    spans: Sequence[range]  # the words that were measured together, and share their importance
    pushes: Floats | None = None  # a row for each word: the fall in each label's probability

    @property
    def is_word_by_word(self) -> bool:
        return len(self.spans) == len(self.words)


Pair = tuple[Sentence, Sentence]
