"""Do the importances agree with e-SNLI's annotators, and does the model need the top words?

The model is MiniLM. For the agreement only the hypotheses' words are left out, which gives them the
importances that `explain` does in a third of the time.
"""

import gzip
import json
import math
from dataclasses import replace

import numpy as np
from measure import arguments
from scipy.special import softmax
from tabulate import tabulate

from bias_audit import probe, read_corpus
from bias_audit.core import stats
from bias_audit.probe.explaining.importances import leave_out, score
from bias_audit.probe.explaining.words import unweighed, without
from bias_audit.render.numbers import with_interval

MODEL = "hf:cross-encoder/nli-MiniLM2-L6-H768"
SIDES = ("premise", "hypothesis")
SHARES_REMOVED = (0.01, 0.05, 0.1, 0.2, 0.5)  # DeYoung et al. 2020
PAIRS_FOR_COMPREHENSIVENESS = 100


def marked(words, source):
    """For each word of the hypothesis, whether any annotator highlighted it."""
    marks = [mark for each in source["explanations"] for mark in each["hypothesis_expl_tokens"]]
    return np.array(
        [any(at < word.end and word.start < at + len(text) for text, at in marks) for word in words]
    )


def agreement(model, corpus, sources):
    pairs = [
        (replace(unweighed(source["premise"]), words=[]), unweighed(source["hypothesis"]))
        for source in sources
    ]
    pairs = leave_out(model, corpus, pairs, score(model, corpus))
    hits, chances, longest = [], [], []
    for (_, hypothesis), source in zip(pairs, sources, strict=True):
        flags = marked(hypothesis.words, source)
        hits.append(flags[hypothesis.importances.argmax()])
        chances.append(flags.mean())
        longest.append(flags[np.argmax([len(word.text) for word in hypothesis.words])])
    for label in ("all", *corpus.label_names):
        own = [label in ("all", gold) for gold in corpus.labels]
        share = stats.proportion(np.sum(hits, where=own), sum(own))
        baselines = [100 * np.mean(each, where=own) for each in (chances, longest)]
        yield [label, sum(own), with_interval(share), *baselines]


def comprehensiveness(model, pairs, ordered):
    """For each pair, the mean fall in probability when the first words of an order go."""
    texts = []
    for pair in pairs:
        words = ordered([(side, word) for side in SIDES for word in pair[side]])
        for share in SHARES_REMOVED:
            gone = words[: math.ceil(share * len(words))]
            stretches = {s: [(w["start"], w["end"]) for of, w in gone if of == s] for s in SIDES}
            texts.append([without(pair[f"{side}_text"], stretches[side]) for side in SIDES])
    left = softmax(model.logits(*zip(*texts, strict=True)), axis=1)
    left = left.reshape(len(pairs), len(SHARES_REMOVED), -1).mean(axis=1)
    labels = [model.label_names.index(pair["predicted_label"]) for pair in pairs]
    return np.array([pair["probability"] for pair in pairs]) - left[range(len(pairs)), labels]


path = arguments(__doc__).data / "challenge" / "esnli_1000_highlights.json.gz"
model, corpus = probe.load_model(MODEL), read_corpus(path)
rows = agreement(model, corpus, json.loads(gzip.decompress(path.read_bytes())))
headers = ["Gold label", "Pairs", "Top word is marked (%)", "A random word (%)", "The longest (%)"]
print(tabulate(rows, headers, "github", floatfmt=".1f", intfmt=","), end="\n\n", flush=True)

generator = np.random.default_rng(0)
some = probe.explain(model, corpus, sample=PAIRS_FOR_COMPREHENSIVENESS).to_dict()["pairs"]
orders = {
    "by importance": lambda words: sorted(words, key=lambda each: -each[1]["importance"]),
    "at random": lambda words: [words[i] for i in generator.permutation(len(words))],
}
falls = {name: comprehensiveness(model, some, ordered) for name, ordered in orders.items()}
falls["difference"] = falls["by importance"] - falls["at random"]
rows = [[name, len(some), with_interval(stats.mean(each))] for name, each in falls.items()]
print(tabulate(rows, ["Words removed", "Pairs", "Comprehensiveness (points)"], "github"))
