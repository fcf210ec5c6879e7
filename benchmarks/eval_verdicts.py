"""False alarms, coverage and power of `report --eval`.

A rule carries over only if both corpora have its shortcut. So each kind of corpus runs three ways:
with random labels in training, with random labels in the scored corpus, and with neither.
"""

import argparse
import random
import warnings
from collections import defaultdict
from functools import partial
from pathlib import Path

import made_up
import numpy as np
from tabulate import tabulate

from bias_audit import read_corpus
from bias_audit.analyzers.selection import shortcuts_of
from bias_audit.analyzers.shortcut import Options
from bias_audit.reporting.summary import summarize, summarize_on

SCORED_PAIRS = 3_000
KINDS = {
    "2 labels": partial(made_up.corpus, labels=2),
    "3 labels": made_up.corpus,
    "skewed": partial(made_up.corpus, shares="skewed"),
    "ten pairs a premise": partial(made_up.corpus, clustered="premise"),
    "ten pairs a hypothesis": partial(made_up.corpus, clustered="hypothesis"),
    "templated": made_up.templated,
}


def snli(data):
    """Samples of train and dev, as they are or with their labels shuffled."""
    names = "train_random_40k.jsonl.gz", "snli_1.0_dev.jsonl.gz"
    train, dev = (read_corpus(data / "snli" / name).to_frame() for name in names)

    def corpus(seed, size, planted):
        chooser, frame = random.Random(seed), dev if seed.startswith("scored") else train
        frame = frame.iloc[chooser.sample(range(len(frame)), size)]
        labels = list(frame["label"]) if planted else chooser.sample(list(frame["label"]), size)
        return list(zip(frame["premise"], frame["hypothesis"], labels, strict=True))

    return corpus


def scored_by(training, *evals):
    shortcuts = shortcuts_of(training, Options())
    return summarize_on(evals, summarize(training, shortcuts, tolerance=2), shortcuts)


def run(make, size, seed, is_real):
    def corpus(role, pairs, planted):
        triples = make(f"{role} {seed} {pairs} {planted}", pairs, planted=planted)
        return read_corpus(triples, label_names={label: label for *_, label in triples})

    cued, plain = (corpus("scored", SCORED_PAIRS, planted) for planted in (True, False))
    (random_training,) = scored_by(corpus("training", size, False), cued)
    both, random_scored = scored_by(corpus("training", size, True), cued, plain)
    for name, summary in {"training": random_training, "scored": random_scored}.items():
        yield f"False alarms, random {name}", any(each.is_present for each in summary.ranked)
        for gain in filter(None, (each.gain for each in summary.ranked)):
            yield "Cover 0", gain.low <= 0 <= gain.high
    found = next(e for e in both.ranked if e.name == ("baseline" if is_real else "negation"))
    if found.measured and not is_real:
        truth = made_up.planted_gain(found.measured.labels.sum()) / 100
        yield "Cover the planted gain", found.gain.low <= truth <= found.gain.high
    yield "Power", found.is_present
    yield "Called absent", found.verdict == "absent"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="the test data, for rows on SNLI")
    parser.add_argument("--sizes", type=int, nargs="+", default=[60, 300, 3_000])
    parser.add_argument("--runs", type=int, default=10, help="for each cell")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    rows = []
    for kind, make in (KINDS | ({"SNLI": snli(options.data)} if options.data else {})).items():
        for size in options.sizes:
            outcomes = defaultdict(list)
            for seed in range(options.runs):
                for name, flag in run(make, size, seed, kind == "SNLI"):
                    outcomes[name].append(flag)
            percents = {name: round(100 * float(np.mean(o)), 1) for name, o in outcomes.items()}
            rows.append({"Corpus": kind, "Training pairs": size} | percents)
            print(rows[-1], flush=True)
    print(tabulate(rows, "keys", "github"))


if __name__ == "__main__":
    main()
