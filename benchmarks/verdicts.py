"""False alarms, coverage and power of the report, over a grid of made-up corpora.

Prints a row for each cell of the grid, then the same by size. It needs no test data.
"""

import argparse
import os
import warnings
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from zlib import crc32

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import made_up
import numpy as np
from scipy.stats import binom
from tabulate import tabulate

from bias_audit import read_corpus
from bias_audit.analyzers.selection import shortcuts_of
from bias_audit.analyzers.shortcut import Options
from bias_audit.reporting.choosing import own_values
from bias_audit.reporting.summary import summarize, summarize_on

RUNS = {60: 100, 300: 100, 3_000: 40, 40_000: 10}
KINDS = list(product((2, 3, 5), ("even", "skewed", "stray"), (None, "premise", "hypothesis")))
KINDS += [(labels, "templated", None) for labels in (2, 3, 5)]
# A sentence that repeats with its label does give that label away.
TRULY_PRESENT = {None: None, "premise": "premise", "hypothesis": "baseline"}
CUES = {
    "negated": lambda premise, hypothesis: "not" in hypothesis.split(),
    "rare flag": lambda premise, hypothesis: crc32((premise + hypothesis).encode()) % 50 == 0,
    "flag of the premise": lambda premise, hypothesis: crc32(premise.encode()) % 2 == 0,
    "number of the hypothesis": lambda premise, hypothesis: crc32(hypothesis.encode()),
}


def corpus_of(seed, size, kind, planted):
    warnings.simplefilter("ignore")
    seed = f"{seed} {size} {kind} {planted}"
    if kind[1] == "templated":
        triples = made_up.templated(seed, size, kind[0], planted)
    else:
        triples = made_up.corpus(seed, size, *kind, planted)
    return read_corpus(triples, label_names={label: label for *_, label in triples})


def summary_of(seed, size, kind, planted):
    corpus = corpus_of(seed, size, kind, planted)
    return summarize(corpus, shortcuts_of(corpus, Options()), tolerance=2)


def gains_of(summary):
    gains = {each.name: each.gain for each in summary.ranked}
    return gains | {"together": summary.together and summary.together.estimate()}


def covers(gain, truth):
    """With no interval, nothing was promised."""
    return None if gain is None else gain.low - 1e-9 <= truth <= gain.high + 1e-9


def without_an_effect(size, kind, runs):
    real = {TRULY_PRESENT[kind[2]], "together" if kind[2] else None}
    alarms, covered = [], []
    for seed in range(runs):
        summary = summary_of(seed, size, kind, planted=False)
        alarms.append(any(each.is_present and each.name not in real for each in summary.ranked))
        covered += [covers(gain, 0) for name, gain in gains_of(summary).items() if name not in real]
    return {"false alarms": alarms, "coverage of 0": covered}


def with_an_effect(size, kind, runs):
    """Negation's true gain is known. For each other rule, it is its mean over the runs.

    A few clusters may lack a label, which changes the true gain, so such runs are kept apart.
    """
    summaries = [summary_of(seed, size, kind, planted=True) for seed in range(runs)]
    negations = [next(e for e in summary.ranked if e.name == "negation") for summary in summaries]
    truths = [
        each.measured and made_up.planted_gain(each.measured.labels.sum()) for each in negations
    ]
    alike, of_others = defaultdict(list), []
    for summary in summaries:
        for name, gain in gains_of(summary).items():
            if gain and name != "negation":
                alike[name, summary.labels.common.sum()].append(gain)
    for measured in (each for each in alike.values() if len(each) > 1):
        of_others += [covers(gain, np.mean([g.value for g in measured])) for gain in measured]
    return {
        "coverage, planted": [
            covers(each.gain, (truth or 0) / 100)
            for each, truth in zip(negations, truths, strict=True)
        ],
        "coverage, others": of_others,
        "power": [each.is_present for each in negations],
        "called absent": [each.verdict == "absent" for each in negations],
    }


def with_own_cues(size, kind, runs):
    """Only the user's cues, within a corpus and by `--eval`. All but `negated` are noise."""
    outcomes = defaultdict(list)
    for seed in range(runs):
        corpus, other = (corpus_of((seed, role), size, kind, True) for role in ("own", "eval"))
        shortcuts = shortcuts_of(corpus, Options(), own_values(CUES, corpus, other), names=())
        within = summarize(corpus, shortcuts, tolerance=2)
        (scored,) = summarize_on([other], within, shortcuts)
        for place, summary in {"": within, ", eval": scored}.items():
            noise = {each.name: each for each in summary.ranked}
            real = noise.pop("negated")
            truth = made_up.planted_gain(real.measured.labels.sum()) if real.measured else 0
            outcomes[f"false alarms{place}"].append(any(e.is_present for e in noise.values()))
            outcomes[f"coverage of 0{place}"] += [covers(e.gain, 0) for e in noise.values()]
            outcomes[f"coverage, planted{place}"].append(covers(real.gain, truth / 100))
            outcomes[f"power{place}"].append(real.is_present)
            outcomes[f"called absent{place}"].append(real.verdict == "absent")
    return outcomes


def cell(task):
    size, kind, runs, own_cues = task
    if own_cues:
        outcomes = with_own_cues(size, kind, runs)
    else:
        outcomes = without_an_effect(size, kind, runs) | with_an_effect(size, kind, runs)
    return {name: [each for each in flags if each is not None] for name, flags in outcomes.items()}


def percent(flags):
    return 100 * np.mean(flags) if flags else None


def misses_target(name, flags):
    """Beyond simulation error: by an exact test at the 1% level."""
    if name.startswith("false alarms"):
        return binom.sf(sum(flags) - 1, len(flags), 0.05) < 0.01
    return name.startswith("coverage") and binom.cdf(sum(flags), len(flags), 0.93) < 0.01


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", choices=RUNS, default=list(RUNS))
    parser.add_argument("--runs", type=int, help=f"for each cell [default: {RUNS}]")
    parser.add_argument("--own-cues", action="store_true", help="in place of the built-in ones")
    parser.add_argument("--processes", type=int)
    options = parser.parse_args()
    tasks = [
        (size, kind, options.runs or RUNS[size], options.own_cues)
        for size in options.sizes
        for kind in KINDS
    ]
    cells = []
    with ProcessPoolExecutor(options.processes) as pool:
        for (size, kind, *_), found in zip(tasks, pool.map(cell, tasks), strict=True):
            cells.append((size, found))
            shown = (f"{name} {percent(flags):.0f}" for name, flags in found.items() if flags)
            missed = [f"MISSED: {name}" for name in found if misses_target(name, found[name])]
            print(size, *kind, "|", "; ".join([*shown, *missed]), flush=True)

    def pooled_and_worst(name, size):
        own = [found[name] for each_size, found in cells if each_size == size and found[name]]
        if not own:
            return "-"
        worst = max if name.startswith(("false alarms", "called absent")) else min
        pooled = percent([flag for flags in own for flag in flags])
        return f"{pooled:.1f} ({worst(map(percent, own)):.0f})"

    names = list(cells[0][1])
    rows = [
        [f"{size:,}", *(pooled_and_worst(name, size) for name in names)] for size in options.sizes
    ]
    print("\nIn %, over all cells of a size, and in brackets in the worst cell:\n")
    print(tabulate(rows, ["Pairs", *names], "github", disable_numparse=True))


if __name__ == "__main__":
    main()
