"""A word's importance is how far the predicted label's probability falls when it is left out.

A long sentence is first cut into spans. Those that matter most are cut again, until they are single
words, so the work grows with the logarithm of its length. InferSent has an explanation of its own,
by pooling.
"""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Annotated, Any, NamedTuple

import numpy as np
from scipy.special import softmax

from bias_audit.core.errors import BiasAuditError, BiasAuditWarning, option
from bias_audit.core.records import Share
from bias_audit.data.arrays import Flags, Floats, Integers, blocks_of
from bias_audit.data.corpus import Corpus
from bias_audit.data.schemes import NLI, SIDES, LabelScheme, scheme_of
from bias_audit.data.tokens import normalised
from bias_audit.data.unlabelled import has_labels
from bias_audit.models.protocol import Model, ModelSettings, Predictions
from bias_audit.models.scales import on_scale, require_counterparts, scale_for
from bias_audit.probe.edits.experiment import with_sentences
from bias_audit.probe.explaining.words import Pair, Sentence, Word, count_letters, without

WORD_BY_WORD = 100  # a sentence with more words than this is cut into spans
_FIRST_SPANS = 32
_SPANS_CUT_AGAIN = 8
_PIECES = 8
_CHARACTERS_AT_ONCE = 5_000_000
_LISTED_FOR_EACH_LABEL = 10
_LEAST_PUSH = 1e-6  # less is the rounding of the model's arithmetic

ScoreTexts = Callable[[Sequence[Sequence[str]]], Floats]


@dataclass(frozen=True)
class Scored:
    """A model's answers, in the labels of `scale`."""

    scale: LabelScheme
    predicted: Integers
    probabilities: Floats  # a row for each pair
    is_wrong: Flags | None  # None where there are no gold labels
    settings: ModelSettings
    warnings: Sequence[str]

    def answer_to(self, pair: int) -> tuple[str, float, bool | None]:
        """The predicted label, its probability, and whether it is right."""
        label = self.predicted[pair]
        is_right = None if self.is_wrong is None else not self.is_wrong[pair]
        return self.scale.labels[label], float(self.probabilities[pair, label]), is_right


def with_task(corpus: Corpus, model: Model, training: Corpus | None) -> Corpus:
    """Pairs with no labels are of the training corpus's task, or else of the model's."""
    if has_labels(corpus):
        return corpus
    own_labels = getattr(model, "label_names", None) or NLI.labels
    return replace(corpus, scheme=training.scheme if training else scheme_of(own_labels))


def score(model: Model, corpus: Corpus) -> Scored:
    answers = model.answer(corpus)
    if answers.scores is None or not np.isfinite(answers.scores.max(axis=1)).all():
        raise BiasAuditError(
            f"{model.name} does not give every pair a score for each label, which explain needs."
        )
    labels = answers.label_names
    scale, notes = scale_for(corpus.scheme, {model.name: labels}, [])
    require_counterparts(labels, scale, model.name, "model_label_names")
    predicted = on_scale(answers.scores.argmax(axis=1), labels, scale)
    is_wrong = None
    if has_labels(corpus):
        is_wrong = predicted != on_scale(corpus.label_ids, corpus.label_names, scale)
    probabilities = _probabilities(answers, scale)
    return Scored(
        scale, predicted, probabilities, is_wrong, answers.settings, [*answers.warnings, *notes]
    )


def score_quietly(model: Model, corpus: Corpus) -> Scored:
    """For pairs that the result does not show, whose counts in a warning would mislead."""
    with warnings.catch_warnings(action="ignore", category=BiasAuditWarning):
        return score(model, corpus)


def score_texts(model: Model, like: Corpus, texts: Sequence[Sequence[str]]) -> Floats:
    """The probabilities for these premises and hypotheses, as pairs of that corpus's task."""
    pairs = with_sentences(like, np.zeros(len(texts), np.int64), texts)
    return score_quietly(model, pairs).probabilities


def _probabilities(answers: Predictions, scale: LabelScheme) -> Floats:
    """Outputs that stand for one label are added up."""
    assert answers.scores is not None
    labels = on_scale(np.arange(len(answers.label_names)), answers.label_names, scale)
    return softmax(answers.scores.astype(float), axis=1) @ np.eye(len(scale.labels))[labels]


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


def require_max_pooling(model: Any) -> None:
    if not getattr(model, "pools_by_maximum", False):
        raise BiasAuditError(
            f"{option('method', 'pooling')} needs an InferSent encoder with max pooling, and "
            f"{model.name} is not one. Leave the option out."
        )


def pooled_shares(
    texts: Sequence[Sequence[str]],
    words: Sequence[Sequence[Sequence[Word]]],
    model: Any,
    pretokenized: bool,
) -> tuple[list[Pair], list[str]]:
    """Each word's share of the dimensions in which it is the maximum, and the model's warnings."""
    flat = [text for pair in texts for text in pair]
    of_tokens, notes = model.pooled_shares(flat, pretokenized)
    sentences = [
        Sentence(text, own, _by_word(own, tokens), [range(i, i + 1) for i in range(len(own))])
        for text, own, tokens in zip(
            flat, (own for pair in words for own in pair), of_tokens, strict=True
        )
    ]
    return list(zip(sentences[::2], sentences[1::2], strict=True)), notes


def _by_word(words: Sequence[Word], tokens: Sequence[tuple[str, float]]) -> Floats:
    """Words and the model's tokens cut the same letters in other places, so letters tie them.

    `isn't` gets the shares of `is` and `n't`. Those of punctuation go to no word.
    """
    owners = np.repeat(np.arange(len(words)), [count_letters(word.text) for word in words])
    shares, start = np.zeros(len(words)), 0
    for token, share in tokens:
        end = start + count_letters(token)
        covered = np.unique(owners[start:end])
        shares[covered] += share / max(len(covered), 1)
        start = end
    return shares


class WordPush(NamedTuple):
    """A push is the fall in a label's probability when a word is left out."""

    label: Annotated[str | None, "The label. Shares of the pooled dimensions know none."]
    word: Annotated[str, "The word."]
    side: Annotated[str, "The sentence that it is in."]
    pairs: Annotated[int, "The explained pairs that have the word there."]
    importance: Annotated[Share, "Its mean push in those pairs."]
    lowest: Annotated[Share, "Its lowest."]
    highest: Annotated[Share, "Its highest."]


def fewest_pairs(explained: int) -> int:
    """How many pairs must have a word for it to be listed, so that accidents do not lead."""
    return 2 if explained < 50 else 3 if explained < 500 else 5


def hardest_pushes(pairs: Sequence[Pair], labels: Sequence[str | None]) -> list[WordPush]:
    """A push counts whatever was predicted. A word in a span has none of its own."""
    found = defaultdict(list)
    for pair in pairs:
        for side, sentence in zip(SIDES, pair, strict=True):
            values = sentence.importances[:, None] if sentence.pushes is None else sentence.pushes
            in_sentence = defaultdict(list)
            for index in (span[0] for span in sentence.spans if len(span) == 1):
                in_sentence[normalised(sentence.words[index].text).lower()].append(values[index])
            for word, rows in in_sentence.items():
                found[word, side].append(np.mean(rows, axis=0))
    tables = {
        key: np.array(rows) for key, rows in found.items() if len(rows) >= fewest_pairs(len(pairs))
    }
    listed = []
    for column, label in enumerate(labels):
        pushes = [
            WordPush(label, word, side, len(own), *map(float, (own.mean(), own.min(), own.max())))
            for (word, side), table in tables.items()
            if (own := table[:, column]).mean() > _LEAST_PUSH
        ]
        listed += sorted(pushes, key=lambda push: -push.importance)[:_LISTED_FOR_EACH_LABEL]
    return listed
