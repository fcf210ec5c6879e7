"""How often the verdict of `mend` is wrong, on made-up corpora. It needs no test data.

The truth is the gain of the same rules on 30,000 fresh pairs.
"""

import warnings
from collections import Counter

import made_up
from tabulate import tabulate

import bias_audit

RUNS, TOLERANCE, PROOF_PAIRS = 6, 3, 6_000
KINDS = {
    "600 pairs": (600, 2, "even", None),
    "4,000 pairs": (4_000, 3, "even", None),
    "4,000 pairs, skewed": (4_000, 3, "skewed", None),
    "4,000 pairs, clustered": (4_000, 2, "even", "premise"),
}

warnings.simplefilter("ignore", bias_audit.BiasAuditWarning)
rows = []
for name, (size, *kind) in KINDS.items():
    proof, truth = (
        bias_audit.read_corpus(made_up.corpus(f"fresh {pairs}", pairs, *kind, planted=True))
        for pairs in (PROOF_PAIRS, 30_000)
    )
    for method in ("balance", "aflite"):
        outcomes = Counter()
        for seed in range(RUNS):
            corpus = made_up.corpus(seed, size, *kind, planted=True)
            options = {"only": "baseline,ngrams,negation", "method": method, "tolerance": TOLERANCE}
            claimed, true = (
                bias_audit.mend(corpus, eval=each, **options).to_dict() for each in (proof, truth)
            )
            is_met = abs(true["proof"]["mended"]["gain_points"]) < TOLERANCE
            outcomes[claimed["verdict"]] += 1
            outcomes["truly met"] += is_met
            outcomes["wrong"] += claimed["verdict"] == ("not_met" if is_met else "met")
        keys = ("truly met", "met", "not_met", "undecided", "too_little_left", "wrong")
        rows.append([name, method, *map(outcomes.__getitem__, keys)])
        print(rows[-1], flush=True)
print(tabulate(rows, ["Corpus", "Method", *keys], "github"))
