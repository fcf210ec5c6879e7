"""A word's importance is how far the predicted label's probability falls when it is left out.

A long sentence is first cut into spans. Those that matter most are cut again, until they are single
words, so the work grows with the logarithm of its length.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from bias_audit.data.arrays import Floats, blocks_of
from bias_audit.probe.explaining.scoring import Scored
from bias_audit.probe.explaining.sentences import Pair, Sentence
from bias_audit.probe.explaining.words import Word, without

WORD_BY_WORD = 100  # a sentence with more words than this is cut into spans
_FIRST_SPANS = 32
_SPANS_CUT_AGAIN = 8
_PIECES = 8
_CHARACTERS_AT_ONCE = 5_000_000

ScoreTexts = Callable[[Sequence[Sequence[str]]], Floats]


@dataclass
class _Search:
    """The work on one sentence of one pair."""

    texts: Sequence[str]
    side: int
    words: Sequence[Word]
    probabilities: Floats
    predicted: int
    waiting: list[range]
    falls: dict[range, Floats] = field(default_factory=dict)

    def texts_without(self, span: range) -> list[str]:
        stretch = self.words[span[0]].start, self.words[span[-1]].end
        return [
            without(text, [stretch]) if side == self.side else text
            for side, text in enumerate(self.texts)
        ]

    def cut_again(self) -> None:
        spans = [span for span in self.waiting if len(span) > 1]
        spans.sort(key=lambda span: -abs(self.falls[span][self.predicted]))
        self.waiting = []
        for span in spans[:_SPANS_CUT_AGAIN]:
            del self.falls[span]
            self.waiting += _cut(span, _PIECES)

    def sentence(self) -> Sentence:
        pushes = np.zeros((len(self.words), len(self.probabilities)))
        for span, fall in self.falls.items():
            pushes[span] = fall / len(span)
        spans = sorted(self.falls, key=lambda span: span.start)
        return Sentence(self.texts[self.side], self.words, pushes[:, self.predicted], spans, pushes)


def most_predictions(words: int) -> int:
    """How many altered pairs a sentence with this many words needs, at most."""
    if words <= WORD_BY_WORD:
        return words
    total, longest = _FIRST_SPANS, -(-words // _FIRST_SPANS)
    while longest > 1:
        total += _SPANS_CUT_AGAIN * min(longest, _PIECES)
        longest = -(-longest // _PIECES)
    return total


def leave_out(
    texts: Sequence[Sequence[str]],
    words: Sequence[Sequence[Sequence[Word]]],
    scored: Scored,
    score_texts: ScoreTexts,
) -> list[Pair]:
    """`texts` and `words` have an entry for each pair, and in it one for each side."""
    searches = [
        _Search(
            texts[pair],
            side,
            own,
            scored.probabilities[pair],
            scored.predicted[pair],
            _cut(range(len(own)), len(own) if len(own) <= WORD_BY_WORD else _FIRST_SPANS),
        )
        for pair, sides in enumerate(words)
        for side, own in enumerate(sides)
    ]
    while any(search.waiting for search in searches):
        for block in _blocks([(search, span) for search in searches for span in search.waiting]):
            altered = score_texts([search.texts_without(span) for search, span in block])
            for (search, span), probabilities in zip(block, altered, strict=True):
                search.falls[span] = search.probabilities - probabilities
        for search in searches:
            search.cut_again()
    sentences = [search.sentence() for search in searches]
    return list(zip(sentences[::2], sentences[1::2], strict=True))


def _blocks(work: list[tuple[_Search, range]]) -> Iterator[list[tuple[_Search, range]]]:
    """Large ones, since InferSent encodes just once what the sentences of a block share."""
    sizes = np.array([sum(map(len, search.texts)) for search, _ in work])
    return (work[block] for block in blocks_of(sizes, _CHARACTERS_AT_ONCE))


def _cut(span: range, pieces: int) -> list[range]:
    edges = {span.start + len(span) * piece // max(pieces, 1) for piece in range(pieces + 1)}
    return [range(start, stop) for start, stop in pairwise(sorted(edges))]
