"""What a small InferSent gains and loses by training on mended pairs, over three seeds."""

import numpy as np
from measure import arguments
from tabulate import tabulate

import bias_audit
from bias_audit import probe

SEEDS = (0, 1, 2)
NINE = "baseline,ngrams,overlap,containment,antonyms,negation,length,premise,surface"

data = arguments(__doc__).data
vectors = data / "vectors" / "glove.6B.50d.subset.txt.gz"
training = bias_audit.read_corpus(data / "snli" / "train_random_40k.jsonl.gz").to_frame()
dev = bias_audit.read_corpus(data / "snli" / "snli_1.0_dev.jsonl.gz").to_frame()
tests = {
    "SNLI dev": dev,
    "mended dev": dev[bias_audit.mend(dev, trained_on=training, only=NINE).pairs["kept"]],
    "hard dev": dev[bias_audit.baseline(training, eval=dev).pairs["hard"]],
    "counterfactual SNLI": data / "corpora" / "counterfactual_snli_test.tsv",
    "Breaking NLI": data / "challenge" / "breaking_nli_ten_berts.jsonl.gz",
}
tests = {name: bias_audit.read_corpus(source) for name, source in tests.items()}


def corpora(seed):
    def mended(only=NINE, **options):
        return bias_audit.mend(training, only=only, seed=seed, **options).pairs

    kept = mended()["kept"]
    yield "original", training
    yield "random subset", training.sample(kept.sum(), random_state=seed)
    yield "mended", training[kept]
    yield "mended, one sentence only", training[mended(only="baseline,ngrams,premise")["kept"]]
    yield "weighted", training.assign(weight=mended(weights=True)["weight"])


runs = {}
for seed in SEEDS:
    for name, frame in corpora(seed):
        column = "weight" if "weight" in frame else None
        model = probe.train(frame, vectors=vectors, weight_column=column, seed=seed)
        results = (probe.evaluate(model, corpus).to_dict() for corpus in tests.values())
        accuracies = [100 * result["models"][0]["accuracy"] for result in results]
        runs.setdefault(name, []).append([len(frame), *accuracies])
        print(seed, name, len(frame), np.round(accuracies, 1), flush=True)

rows = []
for name, own in runs.items():
    (pairs, *means), (_, *deviations) = np.mean(own, axis=0), np.std(own, axis=0, ddof=1)
    cells = (f"{mean:.1f} ± {sd:.1f}" for mean, sd in zip(means, deviations, strict=True))
    rows.append([name, f"{pairs:,.0f}", *cells])
print(
    tabulate(
        [["pairs scored", "", *map(len, tests.values())], *rows], ["", "Pairs", *tests], "github"
    )
)
