"""Do a training corpus's give-aways weigh more with a model than other words of like frequency?

Three things would otherwise pass for an effect:

- Any word tends to support the predicted label. So a label's give-aways are compared only with
  words in pairs for which that label was predicted.
- In an unsure or a short pair, every word matters more. So a word is measured by its *standing*:
  the share of the other words of its hypothesis that it outweighs.
- Any model has favourite words. So the observations are distinct words, not their occurrences.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from statistics import fmean
from typing import Annotated, NamedTuple

import numpy as np

from bias_audit.analyzers.learners.giveaways import Search, pair_ngrams, test_ngrams
from bias_audit.core import stats
from bias_audit.core.finding import Finding, above_zero, corrected
from bias_audit.core.records import LogP, Share
from bias_audit.data.arrays import Floats
from bias_audit.data.corpus import Corpus, per_corpus
from bias_audit.data.schemes import LabelScheme
from bias_audit.data.tokens import tokenize
from bias_audit.models.scales import counterpart
from bias_audit.probe.explaining.words import Sentence

RULED_OUT = 10  # points of standing

_MATCHES = 5  # for each give-away, the other words that are nearest to it in frequency
_LIKE_FREQUENCY = 4  # and at most this many times as frequent, or as rare
_FEWEST_OTHER_WORDS = 3


class TrainingWord(NamedTuple):
    text: str
    pairs: int
    gives_away: str | None
    z: float


@per_corpus
def training_words(training: Corpus) -> dict[str, TrainingWord]:
    """The hypotheses' words that are frequent enough to be tested, as `ngrams` tests them."""
    search = Search(max_n=1)
    found = pair_ngrams(training, search)
    evidence = test_ngrams(training, found, search)
    words, pairs = {}, evidence.pairs.tolist()
    for column in np.flatnonzero(evidence.tested).tolist():
        (text,), label = found.words(column), int(evidence.z[:, column].argmax())
        gives_away = training.label_names[label] if evidence.significant[label, column] else None
        if any(map(str.isalnum, text)):
            words[text] = TrainingWord(text, pairs[column], gives_away, evidence.z[label, column])
    return words


@per_corpus
def word_finder(training: Corpus) -> Callable[[str], TrainingWord | None]:
    """A word of several tokens, such as "isn't", counts as the most telling of them."""
    words, pretokenized = training_words(training), training.pretokenized

    @cache
    def find(written: str) -> TrainingWord | None:
        tokens = [token.lower() for token in tokenize(written, pretokenized)]
        known = [words[token] for token in tokens if token in words]
        return max(known, key=lambda word: word.z, default=None)

    return find


class _Word(NamedTuple):
    """A word in the hypotheses for which one label was predicted, and its means there."""

    entry: TrainingWord
    occurrences: int
    standing: float
    importance: float


class _Match(NamedTuple):
    label: str
    giveaway: _Word
    others: list[_Word]


class WordMeans(NamedTuple):
    words: Annotated[int, "How many distinct words."]
    standing: Annotated[Share, "Their mean standing."]
    importance: Annotated[Share, "Their mean importance."]


@dataclass(frozen=True, eq=False, kw_only=True)
class Weighing(Finding):
    """Do the words that give a label away in training weigh more with the model than other words?

    A word's *standing* is the share of the other words of its hypothesis that it outweighs.
    """

    label: Annotated[str | None, "The label; `null` for all together."]
    in_training: Annotated[int, "The give-away words of the training corpus."]
    giveaways: Annotated[WordMeans | None, "Those that were met."] = None
    other_words: Annotated[WordMeans | None, "The words of like frequency beside them."] = None

    @property
    def verdict(self) -> Annotated[str, "`present`, `absent`, `undecided` or `not_checked`."]:
        return super().verdict

    @property
    def difference(self) -> Annotated[stats.Estimate | None, "The first standing less the second."]:
        return self.size

    @property
    def log10_pvalue(self) -> Annotated[LogP | None, "Two-sided; p is 1 unless that is above 0."]:
        return self.test.log10_pvalue if self.test else None

    @property
    def log10_pvalue_holm(self) -> Annotated[LogP | None, "The same, corrected over these tests."]:
        return self.corrected.log10_pvalue if self.corrected else None


def weigh_giveaways(
    hypotheses: Sequence[Sentence], predicted: Sequence[str], scale: LabelScheme, training: Corpus
) -> list[Weighing]:
    """All labels together, and then each of the training corpus's."""
    in_training = Counter(word.gives_away for word in training_words(training).values())
    del in_training[None]
    matches = {}
    for label in training.label_names:
        is_own = {
            each: label == counterpart(each, training.scheme) or each == counterpart(label, scale)
            for each in scale.labels
        }
        own = [each for each, name in zip(hypotheses, predicted, strict=True) if is_own[name]]
        matches[label] = list(_matches(label, _measured(own, training)))
    together = [match for own_matches in matches.values() for match in own_matches]
    weighings = [_weigh(None, in_training.total(), together)]
    weighings += [_weigh(label, in_training[label], matches[label]) for label in matches]
    return corrected(weighings)


def _measured(hypotheses: Sequence[Sentence], training: Corpus) -> list[_Word]:
    find, found = word_finder(training), defaultdict(list)
    for sentence in hypotheses:
        if len(sentence.words) > 1 and sentence.is_word_by_word:
            standings = _standings(sentence.importances).tolist()
            values = zip(standings, sentence.importances.tolist(), strict=True)
            for word, value in zip(sentence.words, values, strict=True):
                if entry := find(word.text):
                    found[entry].append(value)
    return [
        _Word(entry, len(values), *map(fmean, zip(*values, strict=True)))
        for entry, values in found.items()
    ]


def _standings(importances: Floats) -> Floats:
    """A tie counts as half."""
    wins_less_losses = np.sign(importances[:, None] - importances).sum(axis=1)
    return 0.5 + wins_less_losses / (2 * (len(importances) - 1))


def _matches(label: str, words: Sequence[_Word]) -> Iterator[_Match]:
    """The label's give-aways for which there are other words of like frequency."""
    others = [word for word in words if word.entry.gives_away is None]
    frequencies = np.array([other.entry.pairs for other in others])
    for word in words:
        if word.entry.gives_away == label:
            ratios = np.maximum(frequencies / word.entry.pairs, word.entry.pairs / frequencies)
            nearest = np.argsort(ratios, kind="stable")[:_MATCHES]
            if like := [others[index] for index in nearest if ratios[index] <= _LIKE_FREQUENCY]:
                yield _Match(label, word, like)


def _weigh(label: str | None, in_training: int, matches: Sequence[_Match]) -> Weighing:
    """A two-sample t test, in which each of the other words counts as often as it is matched."""
    untested = Weighing(
        name=label or "all labels",
        size=None,
        test=None,
        tolerance=RULED_OUT,
        is_checked=in_training > 0,
        label=label,
        in_training=in_training,
    )
    if not matches:
        return untested
    giveaways = {(match.label, match.giveaway): 1 / len(matches) for match in matches}
    others: dict[tuple[str, _Word], float] = defaultdict(float)
    for match in matches:
        for other in match.others:
            others[match.label, other] += 1 / len(match.others) / len(matches)
    first, second = _means(giveaways), _means(others)
    if second.words < _FEWEST_OTHER_WORDS:
        return replace(untested, giveaways=first, other_words=second)

    freedom = first.words + second.words - 2
    spread = (_variance(giveaways) * first.words + _variance(others) * second.words) / freedom
    # If the few occurrences all agree, the spread is 0. So allow for one more that stands last.
    step = 1 / (sum(match.giveaway.occurrences for match in matches) + 1)
    error = math.sqrt(spread * (_squared_weights(giveaways) + _squared_weights(others)) + step**2)
    value, margin = first.standing - second.standing, stats.critical_value(freedom) * error
    tail = stats.student_tail(abs(value) / error, freedom)
    difference = stats.Estimate(value, max(value - margin, -1.0), min(value + margin, 1.0))
    test = above_zero(stats.Test("t", stats.doubled(tail)), difference)
    return replace(untested, size=difference, test=test, giveaways=first, other_words=second)


def _means(weights: Mapping[tuple[str, _Word], float]) -> WordMeans:
    values = [(word.standing, word.importance) for _, word in weights]
    means = np.average(values, axis=0, weights=list(weights.values())).tolist()
    return WordMeans(len({word.entry.text for _, word in weights}), *means)


def _variance(weights: Mapping[tuple[str, _Word], float]) -> float:
    return float(np.var([word.standing for _, word in weights]))


def _squared_weights(weights: Mapping[tuple[str, _Word], float]) -> float:
    """A word that serves under several labels errs alike under each."""
    by_word: dict[str, float] = defaultdict(float)
    for (_, word), weight in weights.items():
        by_word[word.entry.text] += weight
    return sum(weight**2 for weight in by_word.values())
