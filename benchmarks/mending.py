"""Each method of mending, judged by scikit-learn on SNLI dev, which no mending here sees."""

import warnings

import mending_overlap
import pandas as pd
from measure import arguments
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from tabulate import tabulate

import bias_audit

JUDGES = {
    "Judge of words": {"ngram_range": (1, 2), "min_df": 2},
    "Judge of characters": {"analyzer": "char_wb", "ngram_range": (3, 4), "min_df": 3},
}

warnings.simplefilter("ignore", bias_audit.BiasAuditWarning)
data = arguments(__doc__).data
training = bias_audit.read_corpus(data / "snli" / "train_random_40k.jsonl.gz").to_frame()
dev = bias_audit.read_corpus(data / "snli" / "snli_1.0_dev.jsonl.gz").to_frame()


def gains(trained_on, scored, weights=None):
    for features in JUDGES.values():
        vectorizer = TfidfVectorizer(**features)
        # Balanced pairs have so faint a gradient that the default tolerance would stop at once.
        model = LogisticRegression(max_iter=1000, tol=1e-6, class_weight="balanced")
        model.fit(vectorizer.fit_transform(trained_on["hypothesis"]), trained_on["label"], weights)
        predicted = model.predict(vectorizer.transform(scored["hypothesis"]))
        yield 100 * (balanced_accuracy_score(scored["label"], predicted) - 1 / 3)
    predicted = mending_overlap.trees_on(trained_on, scored, weights)
    yield mending_overlap.gain(scored["label"], predicted)


def largest(summary):
    return max((each["gain_points"] for each in summary["shortcuts"]), key=abs)


before = largest(bias_audit.report(training).to_dict()["summary"])
rows = [["untouched", 100, *gains(training, dev), before]]
for name, options in {
    **{f"balance, seed {seed}": {"seed": seed} for seed in range(3)},
    "balance, weights": {"weights": True},
    "aflite": {"method": "aflite"},
    "z-filter": {"method": "z-filter"},
}.items():
    result = bias_audit.mend(training, **options)
    pairs, figures = result.pairs, result.to_dict()
    size = figures["weights"]["effective_sample_size"] if figures["weights"] else figures["kept"]
    judged = gains(training[pairs["kept"]], dev, pairs.get("weight"))
    rows.append([name, 100 * size / len(training), *judged, largest(figures["after"])])

is_kept = bias_audit.mend(dev, trained_on=training).pairs["kept"]
is_hard = bias_audit.baseline(training, eval=dev).pairs["hard"]
for name, flags in {"dev, mended": is_kept, "dev, hard pairs": is_hard}.items():
    rows.append([name, 100 * flags.mean(), *gains(training, dev[flags])])
headers = ["", "Kept, %", *JUDGES, "Trees on overlap", "Largest gain in its report"]
print(tabulate(rows, headers, "github", floatfmt=".1f"))

# Mending also concentrates disputed pairs. Weighting them back shows what that costs a model.
raw = pd.read_json(data / "snli" / "snli_1.0_dev.jsonl.gz", lines=True).query("gold_label != '-'")
berts = pd.read_json(data / "challenge" / "snli_dev_ten_berts.jsonl.gz", lines=True)
assert list(raw["pairID"]) == list(berts["pairID"])
votes = pd.Series(map(list.count, raw["annotator_labels"], raw["gold_label"]))
is_right = berts.filter(like="bert_seed").eq(berts["gold_label"], axis=0).mean(axis=1)
is_kept = is_kept.to_numpy()
as_disputed = is_right[is_kept].groupby(votes).mean() @ votes.value_counts(normalize=True)
print(f"Three votes: {(votes == 3).mean():.1%}, and mended {(votes[is_kept] == 3).mean():.1%}")
print(f"BERT: {is_right.mean():.1%}, and mended {is_right[is_kept].mean():.1%}")
print(f"BERT, mended, at the original shares of votes: {as_disputed:.1%}")
