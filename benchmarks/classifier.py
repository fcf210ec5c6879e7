"""A Hugging Face classifier here, against the `transformers` pipeline at its best batch size.

Both get the same sample of SNLI dev, in one process, and the times are of the CPU.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import transformers
from tabulate import tabulate

from bias_audit import probe, read_corpus

BATCH_SIZES = (1, 4, 8, 16, 32, 64)
PAIRS_TO_CHOOSE_ON = 128


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def piped(pairs, batch_size):
    inputs = [{"text": premise, "text_pair": hypothesis} for premise, hypothesis in pairs]
    return [output["label"].lower() for output in pipeline(inputs, batch_size=batch_size)]


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="the test data: see docs/architecture.md")
parser.add_argument("--model", default="cross-encoder/nli-MiniLM2-L6-H768")
parser.add_argument("--pairs", type=int, default=2000)
options = parser.parse_args()

corpus = read_corpus(options.data / "snli" / "snli_1.0_dev.jsonl.gz")
sample = corpus.take(np.sort(np.random.default_rng(0).permutation(len(corpus))[: options.pairs]))
pairs = list(zip(sample.premises, sample.hypotheses, strict=True))
model = probe.load_model(f"hf:{options.model}", device="cpu")
pipeline = transformers.pipeline("text-classification", options.model, device="cpu")

few = pairs[:: max(len(pairs) // PAIRS_TO_CHOOSE_ON, 1)]
piped(few[:8], 8)  # the first call reads the weights from disk
model.predict(sample.premises[:8], sample.hypotheses[:8])
rates = {size: len(few) / timed(piped, few, size)[1] for size in BATCH_SIZES}
best = max(rates, key=rates.get)
print(tabulate([["Pairs/s", *rates.values()]], ["Pipeline's batch", *rates], "github", ".1f"))

theirs, their_seconds = timed(piped, pairs, best)
ours, our_seconds = timed(model.predict, sample.premises, sample.hypotheses)
row = {
    "Pairs": len(pairs),
    f"Pipeline at {best}, pairs/s": len(pairs) / their_seconds,
    "Here, pairs/s": len(pairs) / our_seconds,
    "Ratio": their_seconds / our_seconds,
    "Other labels": sum(one != other for one, other in zip(ours, theirs, strict=True)),
}
print("", tabulate([row], "keys", "github", ".2f"), sep="\n")
