"""How often `explain --trained-on` says that give-aways weigh more, for models made by rule.

Each run has new pairs and new models, and every tenth run a new training corpus; for SNLI the
training corpus stays. The models add up weights, so their importances are worked out directly.
"""

import argparse
import random
from collections import Counter
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import made_up
import numpy as np
from scipy.special import softmax
from tabulate import tabulate

from bias_audit import read_corpus
from bias_audit.core.finding import ABSENT, PRESENT
from bias_audit.probe.explaining.giveaway_weight import training_words, weigh_giveaways
from bias_audit.probe.explaining.words import Sentence, words_in

LABELS = ("entailment", "neutral", "contradiction")
RUNS_FOR_EACH_CORPUS = 10
TEMPLATES = ("the {} {} the {} {}", "a {} is {} with a {} {}", "the {} and the {} {} {}")
SLOTS = [made_up.WORDS[start : start + 15] for start in (200, 215, 230, 245)]


class Facts(NamedTuple):
    """What a model may know of a hypothesis: a row for each word, a column for each label."""

    noise: np.ndarray  # the word's own random weights
    is_favourite: np.ndarray  # true of one word in ten
    rarity: np.ndarray  # 0 for a word that is in every training pair, 1 for one that is in none
    gives_away: np.ndarray
    letters: np.ndarray
    is_last: np.ndarray
    gold: np.ndarray  # the same for all words


# Each gives every word a weight for each label, and predicts from their sum.
INDIFFERENT = {
    "random weights": lambda f: f.noise,
    "a few random favourites": lambda f: 8 * f.noise * f.is_favourite,
    "accurate, by all words": lambda f: f.gold + 0.3 * f.noise,
    "accurate, by rare words": lambda f: 2 * f.gold * f.rarity + 0.3 * f.noise,
    "accurate, by common words": lambda f: 2 * f.gold * (1 - f.rarity) + 0.3 * f.noise,
}
# These know nothing of the give-aways either, but favour a kind of word that they may be of.
CONFOUNDED = {
    "accurate, by long words": lambda f: 0.2 * f.gold * f.letters + 0.3 * f.noise,
    "accurate, by the last word": lambda f: 2 * f.gold * f.is_last + 0.3 * f.noise,
}
FOLLOWING = {
    "follows weakly": lambda f: f.noise + 0.5 * f.gives_away,
    "follows strongly": lambda f: f.noise + 1.5 * f.gives_away,
}
MODELS = INDIFFERENT | CONFOUNDED | FOLLOWING


class Planted:
    """Half of the hypotheses get a give-away, nearly always one of their own label's."""

    def __init__(self, seed, size=2000, each=8, shares="even", copies=1, templated=False):
        self.chooser, self.copies, self.templated = random.Random(seed), copies, templated
        self.weights = made_up.label_weights(len(LABELS), shares)
        words = self.chooser.sample(made_up.WORDS[20:200], each * len(LABELS))
        self.giveaways = {label: words[i :: len(LABELS)] for i, label in enumerate(LABELS)}
        self.training = read_corpus(self.draw(size * copies))

    def draw(self, size):
        triples = []
        while len(triples) < size:
            (label,) = self.chooser.choices(LABELS, self.weights)
            hypothesis = self._hypothesis(label)
            triples += [(f"p{len(triples) + i}", hypothesis, label) for i in range(self.copies)]
        return triples[:size]

    def _hypothesis(self, label):
        chooser = self.chooser
        words = made_up.words(chooser, 4, 9)
        if self.templated:
            words = chooser.choice(TEMPLATES).format(*map(chooser.choice, SLOTS)).split()
        if chooser.random() < 0.5:
            own = self.giveaways[label if chooser.random() < 0.9 else chooser.choice(LABELS)]
            words[-1 if self.templated else chooser.randrange(len(words))] = chooser.choice(own)
        return " ".join(words)


class Snli:
    """Pairs of the dev split, and the give-aways that are found in 40,000 training pairs."""

    def __init__(self, data):
        self.chooser = random.Random(0)
        self.training = read_corpus(data / "snli" / "train_random_40k.jsonl.gz")
        dev = read_corpus(data / "snli" / "snli_1.0_dev.jsonl.gz")
        self.triples = list(zip(dev.premises, dev.hypotheses, dev.labels, strict=True))
        found = training_words(self.training).items()
        self.giveaways = {
            label: {text for text, word in found if word.gives_away == label} for label in LABELS
        }

    def draw(self, size):
        return self.chooser.sample(self.triples, size)


def verdicts(source, size, seed):
    """For each model: present if any row says so, and else the verdict on all labels."""
    generator, known = np.random.default_rng(seed), training_words(source.training)

    @cache
    def facts_of(word):
        uses = known[word].pairs if word in known else 0
        return (
            generator.normal(0, 0.5, len(LABELS)),
            [generator.random() < 0.1],
            [1 - np.log1p(uses) / np.log1p(len(source.training))],
            [word in source.giveaways[label] for label in LABELS],
            [len(word)],
        )

    sentences, predicted = {name: [] for name in MODELS}, {name: [] for name in MODELS}
    for _, text, gold in source.draw(size):
        words = words_in(text)
        spans = [range(i, i + 1) for i in range(len(words))]
        tables = map(np.array, zip(*(facts_of(word.text.lower()) for word in words), strict=True))
        facts = Facts(*tables, np.eye(len(words))[:, -1:], np.array(LABELS) == gold)
        weights = np.array([model(facts) for model in MODELS.values()])
        totals = weights.sum(axis=1, keepdims=True)
        falls = softmax(totals, axis=2) - softmax(totals - weights, axis=2)
        for name, label, own in zip(MODELS, totals.argmax(axis=2)[:, 0], falls, strict=True):
            sentences[name].append(Sentence(text, words, own[:, label], spans))
            predicted[name].append(LABELS[label])
    for name in MODELS:
        scale = source.training.scheme
        rows = weigh_giveaways(sentences[name], predicted[name], scale, source.training)
        yield name, PRESENT if any(row.is_present for row in rows) else rows[0].verdict


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the test data: see docs/architecture.md")
    parser.add_argument("--runs", type=int, default=100)
    options = parser.parse_args()
    snli = Snli(options.data)
    settings = {
        "plain, 20 pairs": (Planted, 20),
        "plain": (Planted, 100),
        "plain, 400 pairs": (Planted, 400),
        "300 training pairs": (partial(Planted, size=300, each=3), 100),
        "one give-away a label": (partial(Planted, each=1), 100),
        "skewed": (partial(Planted, shares="skewed"), 100),
        "clustered": (partial(Planted, size=1000, copies=10), 100),
        "templated": (partial(Planted, templated=True), 100),
        "SNLI": (lambda seed: snli, 100),
        "SNLI, 400 pairs": (lambda seed: snli, 400),
    }
    tables = {PRESENT: [], ABSENT: []}
    for setting, (make, size) in settings.items():
        counts = Counter()
        for run in range(options.runs):
            if run % RUNS_FOR_EACH_CORPUS == 0:
                source = make(run)
            counts.update(verdicts(source, size, run))
        for verdict, rows in tables.items():
            rows.append([setting, *(100 * counts[m, verdict] / options.runs for m in MODELS)])
    for verdict, rows in tables.items():
        print(f"{verdict} (%)\n{tabulate(rows, ['', *MODELS], 'github', floatfmt='.0f')}\n")


if __name__ == "__main__":
    main()
