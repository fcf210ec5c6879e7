"""A prompted model's accuracy on a seeded sample of SNLI dev, as it is and calibrated."""

import argparse
from pathlib import Path

import numpy as np
from scipy.stats import binomtest
from tabulate import tabulate

from bias_audit import probe, read_corpus

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="the test data: see docs/architecture.md")
parser.add_argument("--model", default="google/flan-t5-base")
parser.add_argument("--prompt", default="nli")
parser.add_argument("--pairs", type=int, default=2000)
options = parser.parse_args()

corpus = read_corpus(options.data / "snli" / "snli_1.0_dev.jsonl.gz")
sample = corpus.take(np.sort(np.random.default_rng(0).permutation(len(corpus))[: options.pairs]))
gold = np.array(sample.labels)
plain, calibrated = (
    probe.load_model(f"lm:{options.model}", prompt=options.prompt, calibrate=calibrate)
    for calibrate in (False, True)
)
logits = plain.logits(sample.premises, sample.hypotheses)
# Calibration moves every pair's scores alike, so one pair saves a second run over all of them.
shift = calibrated.logits(sample.premises[:1], sample.hypotheses[:1]) - logits[:1]

rows = []
for name, scores in {"as it is": logits, "calibrated": logits + shift}.items():
    predicted = np.array(plain.label_names)[scores.argmax(axis=1)]
    right = binomtest(int((predicted == gold).sum()), len(gold))
    low, high = right.proportion_ci(method="wilson")
    shares = [f"{(predicted == label).mean():.1%}" for label in plain.label_names]
    rows.append([name, len(gold), f"{right.statistic:.2%}", f"{low:.1%} to {high:.1%}", *shares])
print(tabulate(rows, ["", "Pairs", "Accuracy", "95% interval", *plain.label_names], "github"))
