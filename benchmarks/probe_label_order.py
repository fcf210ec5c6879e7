"""How often the probe stops over an assumed order of labels, when it is right and when it is not.

A simulated model gives the right label or guesses. Its guesses may lean to one label. Pairs that
share a hypothesis have one label, and get one answer.
"""

import argparse
from itertools import permutations

import numpy as np
from tabulate import tabulate

from bias_audit.core import stats
from bias_audit.data.schemes import NLI
from bias_audit.models.protocol import Predictions
from bias_audit.probe.label_order import better_order

EVEN, SKEWED, LEANING = (1 / 3, 1 / 3, 1 / 3), (0.12, 0.03, 0.85), (0.7, 0.15, 0.15)
WRONG_ORDERS = np.array(list(permutations(range(3)))[1:])
CORPORA = {
    "24 pairs": (24, EVEN, EVEN, 1),
    "100 pairs": (100, EVEN, EVEN, 1),
    "1,000 pairs": (1000, EVEN, EVEN, 1),
    "10,000 pairs": (10_000, EVEN, EVEN, 1),
    "100 pairs, skewed": (100, SKEWED, LEANING, 1),
    "1,000 pairs, skewed": (1000, SKEWED, LEANING, 1),
    "1,000 pairs, ten for each hypothesis": (100, EVEN, EVEN, 10),
}


def share_stopped(generator, corpus, recall, is_wrong, runs):
    size, shares, guesses, uses = corpus
    hypotheses = np.repeat(np.arange(size), uses)
    clusters = stats.Clusters(size + np.arange(size * uses), hypotheses)
    stopped = 0
    for _ in range(runs):
        gold = generator.choice(3, size, p=shares)
        is_known = generator.random(size) < (3 * recall - 1) / 2
        predicted = np.where(is_known, gold, generator.choice(3, size, p=guesses))
        if is_wrong:
            predicted = generator.choice(WRONG_ORDERS)[predicted]
        predictions = Predictions(NLI.labels, predicted[hypotheses])
        found = better_order(predictions, gold[hypotheses], NLI, clusters, is_assumed=True)
        stopped += found is not None
    return f"{100 * stopped / runs:.1f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    runs, generator = parser.parse_args().runs, np.random.default_rng(0)
    models = [(1 / 3, False), (0.45, False), (0.45, True), (0.55, True), (0.75, True)]
    heads = [f"{'wrong' if wrong else 'right'} order, {recall:.0%}" for recall, wrong in models]
    rows = [
        [name, *(share_stopped(generator, corpus, *model, runs) for model in models)]
        for name, corpus in CORPORA.items()
    ]
    print(tabulate(rows, ["% stopped", *heads], "github", disable_numparse=True))
