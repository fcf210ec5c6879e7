"""Test corpora, mended, and judged by scikit-learn's boosted trees on how the sentences overlap.

The trees and their features share no code with the package, and no mending here sees them.
"""

import re
import warnings
from itertools import pairwise

import numpy as np
from measure import arguments
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from sklearn.metrics import balanced_accuracy_score
from tabulate import tabulate

import bias_audit

SEEDS = (0, 1, 2)


def overlap(premise, hypothesis):
    """The shares of the hypothesis's content words and word pairs that the premise has, and the
    number of its new content words.
    """
    first, second = (re.findall(r"\w+", text.lower()) for text in (premise, hypothesis))
    content, bigrams = set(second) - ENGLISH_STOP_WORDS, set(pairwise(second))
    return (
        len(content & set(first)) / max(len(content), 1),
        len(bigrams & set(pairwise(first))) / max(len(bigrams), 1),
        len(content - set(first)),
    )


def ngram_counts(premise, hypothesis):
    """For n up to 4, how many n-grams each sentence has, and how many they share."""
    sides = [re.findall(r"\w+", text.lower()) for text in (premise, hypothesis)]
    counts = []
    for n in range(1, 5):
        first, second = (set(zip(*(s[i:] for i in range(n)), strict=False)) for s in sides)
        shared = len(first & second)
        counts += [shared, len(first - second), len(second - first), shared / max(len(second), 1)]
    return counts


def trees_on(training, scored, weights=None, measure=overlap):
    def features(frame):
        return np.array(list(map(measure, frame["premise"], frame["hypothesis"])))

    trees = HistGradientBoostingClassifier(class_weight="balanced", random_state=0)
    return trees.fit(features(training), training["label"], weights).predict(features(scored))


def gain(labels, predicted):
    return 100 * (balanced_accuracy_score(labels, predicted) - 1 / labels.nunique())


def halves(path):
    """For a corpus whose training split is not in the test data."""
    frame = bias_audit.read_corpus(path, label_names="0=not_paraphrase,1=paraphrase").to_frame()
    frame = frame.sample(frac=1, random_state=0, ignore_index=True)
    return frame[: len(frame) // 2], frame[len(frame) // 2 :].reset_index(drop=True)


def main():
    warnings.simplefilter("ignore", bias_audit.BiasAuditWarning)
    data = arguments(__doc__).data
    snli = (data / "snli" / name for name in ("train_random_40k.jsonl.gz", "snli_1.0_dev.jsonl.gz"))
    corpora = {
        "SNLI dev": [bias_audit.read_corpus(path).to_frame() for path in snli],
        "PAWS dev, half": halves(data / "tasks" / "paws_wiki_dev.tsv.gz"),
        "QQP dev, half": halves(data / "tasks" / "qqp_dev.tsv.gz"),
    }
    rows = []
    for name, (training, test) in corpora.items():
        predictions = [trees_on(training, test, measure=each) for each in (overlap, ngram_counts)]
        for seed in SEEDS:
            result = bias_audit.mend(test, trained_on=training, seed=seed)
            kept, figures = result.pairs["kept"].to_numpy(), result.to_dict()
            gains = [
                gain(test["label"][pairs], predicted[pairs])
                for predicted in predictions
                for pairs in (slice(None), kept)
            ]
            arms = (figures["proof"][arm] for arm in ("original", "mended"))
            judged = [arm["pair_judge"]["gain_points"] for arm in arms]
            rows.append([name, seed, 100 * kept.mean(), *gains, *judged, figures["verdict"]])
            print(rows[-1], flush=True)
    headers = ["", "Seed", "Kept, %", "Trees before", "After", "On n-grams", "After"]
    headers += ["Pair judge before", "After"]
    print(tabulate(rows, [*headers, "Verdict"], "github", floatfmt=".1f"))


if __name__ == "__main__":
    main()
