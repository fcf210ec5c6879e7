"""How much of a probe's time is our own work, with all suites and edits and MiniLM."""

import time

from measure import arguments

import bias_audit
from bias_audit import probe
from bias_audit.probe.planning import sample_of

options = arguments(__doc__)
model = probe.load_model("hf:cross-encoder/nli-MiniLM2-L6-H768")
score, asked = model.score, []


def timed(pairs):
    start = time.process_time()
    scores = score(pairs)
    asked.append((len(pairs.premise_ids), time.process_time() - start))
    return scores


model.score = timed
start = time.process_time()
dev = bias_audit.read_corpus(options.data / "snli" / "snli_1.0_dev.jsonl.gz")
training = options.data / "snli" / "train_random_40k.jsonl.gz"
str(probe.evaluate(model, sample_of(dev, 400, 0), suites="all", edits="all", trained_on=training))
predictions, of_model = map(sum, zip(*asked, strict=True))
own = time.process_time() - start - of_model
print(f"{predictions:,} predictions took {of_model:.0f} s.")
print(f"Our own work took {own:.1f} s, which is {own / of_model:.1%} of that.")
