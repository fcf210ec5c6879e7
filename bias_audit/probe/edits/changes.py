"""What an edit is, and the changes that the built-in ones make to a pair."""

import random
import re
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bias_audit.analyzers.learners.giveaways import Search, pair_ngrams, test_ngrams
from bias_audit.analyzers.shortcuts.negation import MORE_NEGATIONS
from bias_audit.core import stats
from bias_audit.data.corpus import Corpus, per_corpus
from bias_audit.data.tokens import chunks_of, tokenize

TAUTOLOGY = "and true is true"
NEGATED_TAUTOLOGY = "and false is not true"
# As long, so they lower the overlap as much. Any one word may upset a model, so there are several.
CONTROLS_OF_NEGATION = (
    "and this is also true",
    "and that is quite true",
    "and this is still true",
    "and that is really true",
)
REPEATS_IN_PREMISE = 5
_ENDING = re.compile(r"(?<![\s.!?])[\s.!?]*\Z")
_WORD = re.compile(r"(?<![\w'’])[^\W\d_]{4,}(?![\w'’])")
_SPARED = (*MORE_NEGATIONS, "cannot")  # so that a model's habit of negation is not disturbed
MENTION = 'and "{}" is a word'
_GIVEAWAYS_FOR_EACH_LABEL = 4
_CONTROLS_FOR_EACH_GIVEAWAY = 10
_TRIALS_FOR_EACH_PAIR = 3  # with more labels than this, each label gets only some of the pairs
_TRIES = 20


class Pair(NamedTuple):
    premise: str
    hypothesis: str


class Change(NamedTuple):
    original: int  # the pair's index in the sample
    edited: Pair
    control: Pair | None = None  # a like change, without the one thing that is being tested
    towards: str | None = None  # the label that it should lure a model to, if there is one


@dataclass(frozen=True)
class Material:
    """What an edit works on."""

    sample: Corpus
    training: Corpus | None
    chooser: random.Random

    def pairs(self) -> Iterable[tuple[int, Pair]]:
        return enumerate(map(Pair, self.sample.premises, self.sample.hypotheses))


@dataclass(frozen=True)
class Edit:
    changes: Callable[[Material], Iterable[Change]]
    habit: str  # what a model relies on, if it reacts to the edit as it should not
    does: str  # a clause that follows "when": "the premise is longer"
    source: str = ""  # the key of the work that it is from, in `references.toml`
    control: str = ""  # what follows "As a control, we compared"
    keeps_label: bool = True
    adds_clause: bool = False  # an English one, which keeps only the labels of inference
    needs_training: bool = False
    is_at_premises_end: bool = False  # where a model that cuts long pairs does not see it


def with_clause(sentence: str, clause: str, material: Material) -> str:
    """The clause goes before the full stop."""
    if material.sample.pretokenized:
        clause = " ".join(tokenize(clause))
    ending = _ENDING.search(sentence)
    cut = ending.start() if ending else len(sentence)
    return f"{sentence[:cut]} {clause}{sentence[cut:]}"


def longer_hypothesis(pair: Pair, clause: str, material: Material) -> Pair:
    return Pair(pair.premise, with_clause(pair.hypothesis, clause, material))


def tautology(material: Material) -> Iterator[Change]:
    """This and the next two add a clause that is always true, after Naik et al. 2018."""
    for index, pair in material.pairs():
        yield Change(index, longer_hypothesis(pair, TAUTOLOGY, material))


def negated_tautology(material: Material) -> Iterator[Change]:
    for index, pair in material.pairs():
        edited = longer_hypothesis(pair, NEGATED_TAUTOLOGY, material)
        control = material.chooser.choice(CONTROLS_OF_NEGATION)
        yield Change(index, edited, longer_hypothesis(pair, control, material))


def long_premise(material: Material) -> Iterator[Change]:
    clauses = " ".join([TAUTOLOGY] * REPEATS_IN_PREMISE)
    for index, (premise, hypothesis) in material.pairs():
        yield Change(index, Pair(with_clause(premise, clauses, material), hypothesis))


def typos(material: Material) -> Iterator[Change]:
    """Swap two inner letters of one word of the hypothesis.

    The premise gets the same slip if it has the word, so that the overlap stays as it was.
    """
    real_words = material.sample.tokens.index
    for index, pair in material.pairs():
        words = dict.fromkeys(word.lower() for word in _WORD.findall(pair.hypothesis))
        slips = {word: _slips(word, real_words) for word in words if word not in _SPARED}
        if candidates := [word for word in slips if slips[word]]:
            word = material.chooser.choice(candidates)
            misspell = partial(_misspelt, word, material.chooser.choice(slips[word]))
            yield Change(index, Pair(*(_WORD.sub(misspell, sentence) for sentence in pair)))


def _slips(word: str, real_words: Container[str]) -> list[int]:
    """Where a swap makes no other word. In a script with no case, a sign may be a whole word."""
    inner = range(1, len(word) - 2) if all(map(str.islower, word)) else ()
    return [at for at in inner if word[at] != word[at + 1] and _swapped(word, at) not in real_words]


def _misspelt(word: str, at: int, found: re.Match[str]) -> str:
    return _swapped(found[0], at) if found[0].lower() == word else found[0]


def _swapped(word: str, at: int) -> str:
    return word[:at] + word[at + 1] + word[at] + word[at + 2 :]


class Lure(NamedTuple):
    word: str
    controls: list[str]  # the words that favour no label and are nearest to it in frequency


def giveaways(material: Material) -> Iterator[Change]:
    """Let the hypothesis mention one of the training corpus's give-aways, or an ordinary word.

    Mentioning a word changes no label, so a model that moves was moved by the word itself.
    """
    assert material.training
    by_label, sample = lures_in(material.training), material.sample
    for turn, (label, lures) in enumerate(by_label.items()):
        for index, pair in material.pairs():
            if (index + turn) % len(by_label) >= _TRIALS_FOR_EACH_PAIR:
                continue
            # A word that the pair has already would also change its overlap.
            own = {*sample.tokens[sample.premise_ids[index]]}
            own.update(sample.tokens[sample.hypothesis_ids[index]])
            choices = [(w, c) for w, controls in lures for c in controls if own.isdisjoint((w, c))]
            if choices:
                clauses = map(MENTION.format, material.chooser.choice(choices))
                edited, control = (longer_hypothesis(pair, each, material) for each in clauses)
                yield Change(index, edited, control, label)


@per_corpus
def lures_in(training: Corpus) -> dict[str, list[Lure]]:
    """For each label that has any, its strongest give-away words."""
    search = Search(max_n=1)
    found = pair_ngrams(training, search)
    evidence = test_ngrams(training, found, search)
    words = np.array([found.words(column)[0] for column in range(len(evidence.pairs))], object)
    in_clause = MENTION.split()
    is_usable = np.array([word.isalpha() and word not in in_clause for word in words], bool)
    is_ordinary = is_usable & evidence.tested & (abs(evidence.z).max(axis=0) < stats.Z_95)
    ordinary = np.flatnonzero(is_ordinary)

    def lure(column: int) -> Lure:
        distances = abs(np.log(evidence.pairs[ordinary] / evidence.pairs[column]))
        nearest = ordinary[np.argsort(distances, kind="stable")[:_CONTROLS_FOR_EACH_GIVEAWAY]]
        return Lure(words[column], words[nearest].tolist())

    lures = {}
    for label, name in enumerate(training.label_names):
        favours = evidence.significant[label] & (evidence.z.argmax(axis=0) == label) & is_usable
        by_strength = np.argsort(-evidence.z[label], kind="stable")
        strongest = by_strength[favours[by_strength]][:_GIVEAWAYS_FOR_EACH_LABEL]
        if len(strongest) and len(ordinary):
            lures[name] = list(map(lure, strongest))
    return lures


def shuffled_words(material: Material) -> Iterator[Change]:
    """Of both sentences, after Sinha et al. 2021."""
    for index, pair in material.pairs():
        yield Change(index, Pair(*(_shuffled(sentence, material) for sentence in pair)))


def _shuffled(sentence: str, material: Material) -> str:
    words = sentence.split() if material.sample.pretokenized else chunks_of(sentence)
    is_unspaced = len(words) > 2 * len(sentence.split())
    for _ in range(_TRIES):
        shuffled = material.chooser.sample(words, len(words))
        if shuffled != words:
            return _joined_closely(shuffled) if is_unspaced else " ".join(shuffled)
    return sentence


def _joined_closely(words: list[str]) -> str:
    """With a space only between two that would otherwise become one."""
    text = words[0]
    for previous, word in pairwise(words):
        text += word if len(chunks_of(previous + word)) == 2 else f" {word}"
    return text


def other_premise(material: Material) -> Iterator[Change]:
    """Each hypothesis gets the premise of a pair that shares neither sentence with its own."""
    sample = material.sample
    premises = sample.premises
    wordings = list(zip(sample.wordings("premise"), sample.wordings("hypothesis"), strict=True))
    known = set(wordings)
    for index, pair in material.pairs():
        others = (material.chooser.randrange(len(sample)) for _ in range(_TRIES))
        unrelated = (i for i in others if (wordings[i][0], wordings[index][1]) not in known)
        if (other := next(unrelated, None)) is not None:
            yield Change(index, Pair(premises[other], pair.hypothesis))
