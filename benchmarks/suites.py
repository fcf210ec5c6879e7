"""Check the generated suites: do two strong models reject a label, and do outside sets agree?

The models take about ten minutes on one core, so --keep reuses their answers in --scratch.
"""

import argparse
import json
import tempfile
from functools import cache
from pathlib import Path

import pandas as pd
from tabulate import tabulate

from bias_audit import probe
from bias_audit.probe.suites.registry import SUITES
from bias_audit.probe.suites.syntax import NOT_ENTAILMENT

MINILM, BART = "hf:cross-encoder/nli-MiniLM2-L6-H768", "hf:facebook/bart-large-mnli"
CHECKED = ("syntax", "lexical", "logic")
SEED = 0
# BART is about nine times as slow as MiniLM, so it gets the first pairs of each sample.
BART_DRAWS = 3
PER_HANS_SUBCASE, BART_PER_HANS_SUBCASE = 20, 6
PER_BREAKING_TYPE, BART_PER_BREAKING_TYPE = 120, 30

# Breaking NLI's other categories, such as colors and drinks, are sets of exclusive words.
BREAKING_TYPES = {
    "synonyms": "synonym",
    "antonyms": "antonym",
    "antonyms_wordnet": "antonym",
    "cardinals": "number",
    "ordinals": "number",
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="the test data: see docs/architecture.md")
parser.add_argument("models", nargs="*", help="checkpoints trained with the vectors in the data")
parser.add_argument("--scratch", type=Path, default=Path(tempfile.gettempdir(), "bias-audit"))
parser.add_argument("--keep", action="store_true")
options = parser.parse_args()
options.scratch.mkdir(exist_ok=True)


@cache
def load_model(model):
    if model in (MINILM, BART):
        return probe.load_model(model)
    return probe.load_model(model, vectors=options.data / "vectors" / "glove.6B.50d.subset.txt.gz")


def short(model):
    return Path(model).name


def saved_answers(model):
    return options.scratch / f"suites-{short(model)}.json"


@cache
def known_answers(model):
    path = saved_answers(model)
    return json.loads(path.read_text()) if options.keep and path.exists() else {}


def answered(model, pairs):
    """The pairs, with the model's answer and whether it is right."""
    known, keys = known_answers(model), pairs.premise + "\n" + pairs.hypothesis
    if new := sorted(set(keys) - set(known)):
        labels = load_model(model).predict(*zip(*(key.split("\n") for key in new), strict=True))
        known.update(zip(new, labels, strict=True))
        saved_answers(model).write_text(json.dumps(known))
    answers = keys.map(known)
    as_two_way = (pairs.label == NOT_ENTAILMENT) & (answers != "entailment")
    return pairs.assign(answer=answers, right=(answers == pairs.label) | as_two_way)


def share_of(model, pairs):
    return answered(model, pairs[pairs.for_bart] if model == BART else pairs)


def suite(name):
    rows = [
        {"template": twins.template, **item._asdict()}
        for twins in SUITES[name].generate(SEED, None)
        for item in twins.items
    ]
    pairs = pd.DataFrame(rows)
    return pairs.assign(for_bart=pairs.groupby(["template", "label"]).cumcount() < BART_DRAWS)


def sampled(pairs, by, size, size_for_bart):
    pairs = pairs.sample(frac=1, random_state=SEED).groupby(by).head(size)
    pairs = pairs.rename(columns={"sentence1": "premise", "sentence2": "hypothesis"})
    return pairs.assign(for_bart=pairs.groupby(by).cumcount() < size_for_bart)


def hans():
    pairs = pd.read_csv(options.data / "challenge" / "hans_regenerated.tsv.gz", sep="\t")
    is_entailed = pairs.gold_label == "entailment"
    pairs["label"] = is_entailed.map({True: "entailment", False: NOT_ENTAILMENT})
    pairs["type"] = pairs.heuristic.str.removeprefix("lexical_") + is_entailed.map(
        {True: " entailed", False: " not entailed"}
    )
    return sampled(pairs, "subcase", PER_HANS_SUBCASE, BART_PER_HANS_SUBCASE)


def comparable(pairs):
    """Breaking NLI has few neutral pairs, so like is compared with like: one label a type."""
    is_synonym = (pairs.type == "synonym") & (pairs.label == "entailment")
    return pairs[is_synonym | ((pairs.type != "synonym") & (pairs.label == "contradiction"))]


def breaking_nli():
    path = options.data / "challenge" / "breaking_nli_ten_berts.jsonl.gz"
    pairs = pd.read_json(path, lines=True).rename(columns={"gold_label": "label"})
    pairs["type"] = pairs.category.map(BREAKING_TYPES).fillna("exclusive")
    return sampled(comparable(pairs), "type", PER_BREAKING_TYPE, BART_PER_BREAKING_TYPE)


def show(title, table):
    text = tabulate(table.round(), "keys", "github", showindex=False)
    print(title, text, sep="\n\n", end="\n\n", flush=True)


def check_labels(name):
    pairs = suite(name)
    results = {short(model): share_of(model, pairs) for model in (MINILM, BART)}

    def accuracy(*by):
        return pd.DataFrame(
            {
                model: 100 * own.groupby(list(by), sort=False).right.mean()
                for model, own in results.items()
            }
        )

    overall = [f"{m} {own.right.mean():.1%} of {len(own):,}" for m, own in results.items()]
    show(f"{name}: {', '.join(overall)}", accuracy("type").reset_index())
    cells = accuracy("template", "label")
    failed = cells[(cells < 50).all(axis=1)]
    examples = pairs.groupby(["template", "label"])[["premise", "hypothesis"]].first()
    title = f"Both are mostly wrong on {len(failed)} of {len(cells)} patterns:"
    show(title, failed.join(examples).reset_index())


def check_words():
    """One bad entry of a word list hides in its template's mean, so every pair is looked at."""
    first = answered(MINILM, suite("lexical"))
    second = answered(BART, first[~first.right])
    missed = second[~second.right]
    title = f"lexical: MiniLM misses {len(second)} pairs, and BART {len(missed)} of those:"
    show(title, missed[["premise", "hypothesis", "label", "answer"]])


def compare(title, ours, theirs):
    profiles = pd.DataFrame(
        {
            side: pd.concat(
                {
                    short(model): 100 * share_of(model, pairs).groupby("type").right.mean()
                    for model in (*options.models, MINILM, BART)
                }
            )
            for side, pairs in (("ours", ours), ("theirs", theirs))
        }
    )
    both = profiles.apply(lambda row: f"{row.ours:.0f} / {row.theirs:.0f}", axis=1)
    # The overall r is high as soon as easy types are easy in both, so each type gets its own.
    over_models = profiles.ours.groupby(level="type").corr(profiles.theirs).map("{:.2f}".format)
    gap = (profiles.ours - profiles.theirs).abs()
    show(
        f"{title}: r = {profiles.ours.corr(profiles.theirs):.2f} over {len(profiles)} cells, "
        f"which differ by {gap.mean():.0f} points on average and {gap.max():.0f} at most",
        both.unstack(0).assign(r=over_models).reset_index(),
    )


for name in CHECKED:
    check_labels(name)
check_words()
compare("syntax / HANS", suite("syntax"), hans())
compare("lexical / Breaking NLI", comparable(suite("lexical")), breaking_nli())
