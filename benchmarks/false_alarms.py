"""How often the tool finds a shortcut where the labels, or a model's errors, are random."""

import numpy as np
from measure import arguments
from tabulate import tabulate

import bias_audit
from bias_audit.data.schemes import NLI

RUNS = 100

options = arguments(__doc__)
dev = bias_audit.read_corpus(options.data / "snli" / "snli_1.0_dev.jsonl.gz")
training = bias_audit.read_corpus(options.data / "snli" / "train_random_40k.jsonl.gz")


def relabelled(corpus, seed, shares=None, by_hypothesis=False, size=None):
    generator = np.random.default_rng(seed)
    frame = corpus.to_frame().sample(size or len(corpus), random_state=generator)
    labels = generator.choice(NLI.labels, len(frame), p=shares)
    return frame.assign(
        label=labels[frame["hypothesis"].factorize()[0]] if by_hypothesis else labels
    )


def alarms(audit, is_alarm, corpus, **how):
    return sum(bool(is_alarm(audit(relabelled(corpus, s, **how)).to_dict())) for s in range(RUNS))


def alarms_of_reports(**how):
    """How many find a shortcut, and how many fail the gate."""
    corpora = (relabelled(dev, seed, size=300, **how) for seed in range(RUNS))
    reports = [bias_audit.report(corpus, fail_above=2).to_dict() for corpus in corpora]
    found = [any(each["present"] for each in r["summary"]["shortcuts"]) for r in reports]
    return sum(found), sum(not report["gate"]["passed"] for report in reports)


rows = []
for name, how in {
    "balanced": {},
    "80/15/5": {"shares": (0.8, 0.15, 0.05)},
    "one for each hypothesis": {"by_hypothesis": True},
}.items():
    rows.append(
        [
            name,
            alarms(bias_audit.ngrams, lambda r: r["ngrams_significant"], training, **how),
            alarms(bias_audit.baseline, lambda r: r["better_than_majority"], dev, size=3000, **how),
            *alarms_of_reports(**how),
        ]
    )
headers = ["Random labels", "ngrams", "baseline", "report: a shortcut", "report: gate fails"]
print(tabulate(rows, headers, "github"))
