"""How often intervals hold the truth, and tests reject it, when pairs share sentences.

Each premise has its own chance that a pair is right. At a correlation of 1 its pairs all agree.
"""

import argparse
from itertools import product
from pathlib import Path

import numpy as np
from tabulate import tabulate

import bias_audit
from bias_audit.analyzers.sharing import sharing_in
from bias_audit.core import stats
from bias_audit.probe.groups import Group, GroupScore

SHARES, CORRELATIONS = (0.5, 0.9, 0.98), (0, 0.3, 1)


def by_premise(sizes):
    premises = np.repeat(np.arange(len(sizes)), sizes)
    return stats.Clusters(premises, len(sizes) + np.arange(len(premises)))


def flags(generator, members, share, correlation):
    size = members.max() + 1
    if correlation in (0, 1):
        chances = generator.random(size) < share if correlation else np.full(size, share)
    else:
        chances = generator.beta(*np.array([share, 1 - share]) * (1 / correlation - 1), size)
    return generator.random(len(members)) < chances[members]


def holds(estimate, truth):
    return estimate.low <= truth <= estimate.high


def coverage(clusters, share, correlation, runs):
    generator, outcomes = np.random.default_rng(0), []
    for _ in range(runs):
        first, second = (flags(generator, clusters.first, share, correlation) for _ in range(2))
        plain = stats.proportion(first.sum(), len(first))
        ours = stats.clustered_share(first, clusters)
        # The second model differs from the first only by getting some more pairs wrong.
        loss = stats.Paired(first, first & second, clusters).difference
        outcomes.append([holds(plain, share), holds(ours, share), holds(loss, share * (1 - share))])
    return 100 * np.mean(outcomes, axis=0)


def coverage_table(designs, runs):
    rows = []
    for name, clusters in designs.items():
        cells = [coverage(clusters, *cell, runs) for cell in product(SHARES, CORRELATIONS)]
        rows.append([name, *(f"{e.mean():.1f} ({e.min():.1f})" for e in np.transpose(cells))])
    return tabulate(rows, ["Mean (least) coverage", "Wilson", "Share", "Difference"], "github")


def false_alarms(corpus, runs):
    """Of the asymmetry of a model whose answers are random by premise."""
    generator, clusters = np.random.default_rng(0), sharing_in(corpus).clusters
    pairs, outcomes = np.arange(len(corpus)), []
    twins = pairs[:0], pairs[:0]
    group = Group("all", pairs, corpus.scheme, corpus.label_ids, twins, False, clusters)
    for _ in range(runs):
        predicted = generator.integers(3, size=clusters.first.max() + 1)[clusters.first]
        accuracy = stats.clustered_share(predicted == group.gold, clusters)
        score = GroupScore(group, predicted, accuracy)
        difference, test = score.asymmetry
        misses = not holds(accuracy, 1 / 3), not holds(difference, 0)
        outcomes.append([*misses, test.significant, score.distribution_test.significant])
    headers = ["Accuracy missed", "Asymmetry missed", "Its test", "Test of all labels"]
    return tabulate([100 * np.mean(outcomes, axis=0)], headers, "github")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the test data: see docs/architecture.md")
    parser.add_argument("--runs", type=int, default=400)
    options = parser.parse_args()
    breaking = bias_audit.read_corpus(options.data / "challenge/breaking_nli_ten_berts.jsonl.gz")
    designs = {
        "5 premises of 20 pairs": by_premise([20] * 5),
        "10 of 20": by_premise([20] * 10),
        "30 of 40": by_premise([40] * 30),
        "30 of 3 to 100": by_premise(100 // np.arange(1, 31)),
        "200 of 3": by_premise([3] * 200),
        "Breaking NLI": sharing_in(breaking).clusters,
    }
    print(coverage_table(designs, options.runs), end="\n\n", flush=True)
    print(false_alarms(breaking, 5 * options.runs))
