"""Drop the repeated pairs and the easiest ones, and compare the shortcuts before and after.

python examples/filter_corpus.py corpus.jsonl filtered.jsonl
"""

import sys

import bias_audit

source, target = sys.argv[1:]
corpus = bias_audit.read_corpus(source)
before = bias_audit.report(corpus)

pairs = before.pairs  # what `report --pairs FILE` writes
keep = ~pairs["duplicate"] & ~pairs["conflicting"] & (pairs["baseline_probability"] < 0.6)
filtered = corpus.to_frame()[keep]
filtered.to_json(target, orient="records", lines=True, force_ascii=False)

after = bias_audit.report(target)
gains = before.to_frame().merge(after.to_frame(), on="title", suffixes=("_before", "_after"))
print(f"Kept {len(filtered):,} of {len(corpus):,} pairs.")
print(gains[["title", "gain_points_before", "gain_points_after"]].round(1).to_string(index=False))
