"""False alarms, power and coverage of the probe's verdicts, with simulated models.

A simulated model gives the right label or guesses, and how often it guesses differs between
premises or templates, as it does for real models. A habit draws some answers to one label.
"""

import argparse
import warnings
from pathlib import Path

import made_up
import numpy as np
from tabulate import tabulate

import bias_audit
from bias_audit.analyzers.selection import shortcuts_of
from bias_audit.analyzers.shortcut import Options
from bias_audit.probe import reliance
from bias_audit.probe.clustering import accuracies
from bias_audit.probe.edits.checks import check_edits
from bias_audit.probe.edits.experiment import design
from bias_audit.probe.edits.registry import chosen_edits
from bias_audit.probe.following import check_cues, check_shortcuts, find_cues
from bias_audit.probe.reliance_comparison import differences
from bias_audit.probe.sampling import sample_of
from bias_audit.probe.suites.checks import check_heuristics
from bias_audit.probe.suites.generated import column_of, suite_corpus, templates_in
from bias_audit.probe.suites.registry import SUITES

GUESSING = 0.3
HABIT = 0.15  # about 10 points, since a third of the answers are that label already
EDITS = "tautology,negated_tautology,long_premise,typos"


def shared(generator, mean, clusters):
    """A chance for each pair, which is the same within a cluster and varies widely between them."""
    return generator.beta(mean, 1 - mean, clusters.max() + 1)[clusters]


def answers(generator, corpus, clusters):
    guesses = generator.integers(len(corpus.label_names), size=len(corpus))
    is_guess = generator.random(len(corpus)) < shared(generator, GUESSING, clusters)
    return np.where(is_guess, guesses, corpus.label_ids)


def lured(generator, predicted, pairs, clusters, label):
    is_lured = generator.random(len(pairs)) < shared(generator, HABIT, clusters[pairs])
    predicted = predicted.copy()
    predicted[pairs[is_lured]] = label
    return predicted


def percentages(outcomes):
    return [f"{100 * each:.1f}" for each in np.mean(outcomes, axis=0)]


def is_shown(profile):
    return any(each.verdict == reliance.SHOWN for each in profile)


def edit_run(seed, experiment, clusters):
    """Each edit makes the model think anew about a whole cluster, for better or worse."""
    generator, corpus = np.random.default_rng(seed), experiment.corpus
    source, block = np.arange(len(corpus)), np.zeros(len(corpus), int)
    for number, trial in enumerate(experiment.trials):
        for role, pairs in enumerate((trial.edited, trial.control), 1):
            if pairs is not None:
                source[pairs], block[pairs] = trial.original, 2 * number + role
    anew = np.unique([block, clusters[source]], axis=1, return_inverse=True)[1].ravel()

    def model(has_habit):
        predicted = answers(generator, corpus, anew)
        thinks_anew = generator.random(anew.max() + 1)[anew] < 0.4
        first = predicted[source]
        predicted = np.where(thinks_anew, predicted, first)
        edited = experiment.trials[0].edited
        predicted = lured(generator, predicted, edited, anew, 1) if has_habit else predicted
        checks = check_edits(experiment, predicted, corpus.scheme)
        return checks, reliance.ranked(reliance.from_edits(checks))

    (checks, reader), (_, first), (_, second) = model(False), model(True), model(True)
    own = next(each for each in first if each.name == "tautology")
    return [
        any(check.verdict == "affected" for check in checks),
        is_shown(reader),
        own.verdict == reliance.SHOWN,
        own.verdict == reliance.NO_SIGN,
        any(each.relies_more for each in differences({"a": first, "b": second}, None)),
        any(each.relies_more for each in differences({"a": first, "b": reader}, None)),
    ]


def edit_table(corpora, runs):
    rows = []
    for name, (corpus, side) in corpora.items():
        experiment = design(corpus, chosen_edits(EDITS, has_training=False), None, 0)
        clusters = templates_in(corpus) if side is None else corpus.wordings(side)
        outcomes = [edit_run(seed, experiment, clusters) for seed in range(runs)]
        rows.append([name, len(corpus), *percentages(outcomes)])
    headers = ["Edits of", "Pairs", "Reader affected", "Reader accused", "Habit found"]
    return tabulate(rows, [*headers, "Habit denied", "Equals differ", "Unequals differ"], "github")


def destroying_run(seed, experiment, clusters, shares):
    """After the edit a fair model answers anew. One with the habit keeps a fifth of its answers."""
    generator, (trial,) = np.random.default_rng(seed), experiment.trials

    def draw():
        own = generator.choice(3, len(clusters), p=shares)
        of_cluster = generator.choice(3, clusters.max() + 1, p=shares)[clusters]
        return np.where(generator.random(len(clusters)) < 0.5, own, of_cluster)

    def verdict(kept):
        before, after = draw(), draw()
        after = np.where(generator.random(len(after)) < kept, before, after)
        predicted = np.append(before, after[trial.original])
        checks = check_edits(experiment, predicted, experiment.corpus.scheme)
        return reliance.ranked(reliance.from_edits(checks))[0].verdict

    fair, habit = verdict(0), verdict(0.2)
    return [fair == reliance.SHOWN, habit == reliance.SHOWN, habit == reliance.NO_SIGN]


def destroying_table(corpora, runs):
    rows = []
    for name, (corpus, side) in corpora.items():
        experiment = design(corpus, chosen_edits("other_premise", has_training=False), None, 0)
        clusters = templates_in(corpus) if side is None else corpus.wordings(side)
        for shares in ([1 / 3] * 3, [0.9, 0.07, 0.03]):
            outcomes = [destroying_run(seed, experiment, clusters, shares) for seed in range(runs)]
            rows.append([name, f"{shares[0]:.0%}", *percentages(outcomes)])
    headers = ["other_premise on", "Commonest answer", "Reader accused", "Habit found"]
    return tabulate(rows, [*headers, "Habit denied"], "github")


def cue_run(seed, cues, corpus):
    generator, scale = np.random.default_rng(seed), corpus.scheme
    clusters = corpus.wordings("hypothesis")
    reader = habit = answers(generator, corpus, clusters)
    for cue in cues:
        if cue.shortcut == "baseline":
            habit = lured(
                generator, habit, np.flatnonzero(cue.flags), clusters, cue.in_training.favoured
            )
    of_reader, of_habit = (
        reliance.ranked(
            reliance.from_errors(check_shortcuts(cues, p, p == corpus.label_ids, scale))
        )
        for p in (reader, habit)
    )
    own = next(each for each in of_habit if each.name == "baseline")
    follows = any(check.verdict == "follows" for check in check_cues(cues, reader, scale))
    return [
        follows,
        is_shown(of_reader),
        own.verdict == reliance.SHOWN,
        own.verdict == reliance.NO_SIGN,
    ]


def cue_table(corpora, training, runs):
    rows, shortcuts = [], shortcuts_of(training, Options())
    for name, corpus in corpora.items():
        cues = find_cues(shortcuts, corpus, corpus.scheme)
        rows.append(
            [name, len(corpus), *percentages([cue_run(s, cues, corpus) for s in range(runs)])]
        )
    headers = ["Cues in", "Pairs", "A cue flagged", "Reader accused", "Habit found", "Habit denied"]
    return tabulate(rows, headers, "github")


def suite_run(seed, name, corpus, groups):
    """Every type has the same true accuracy, but its templates do not."""
    generator, templates = np.random.default_rng(seed), templates_in(corpus)
    patterns = 3 * templates + corpus.label_ids

    scale, gold = corpus.scheme, corpus.label_ids
    size = len(scale.labels)

    def profile(predicted):
        checks = check_heuristics(SUITES[name], corpus, predicted, scale)
        return checks, reliance.ranked(reliance.from_heuristics(name, checks, {}))

    is_right = generator.random(len(corpus)) > shared(generator, 0.2, patterns)
    wrong = (gold + generator.integers(1, size, patterns.max() + 1)[patterns]) % size
    predicted = np.where(is_right, gold, wrong)
    checks, reader = profile(predicted)
    covered = np.mean([a.low <= 0.8 <= a.high for a in accuracies(corpus, is_right, groups)])
    share_for_gap = 0.5 / (1 - 0.2 / (size - 1))
    is_misled = generator.random(len(corpus)) < shared(generator, share_for_gap, patterns)
    misled = np.intersect1d(checks[0].misleads, np.flatnonzero(is_misled))
    predicted[misled] = scale.labels.index(checks[0].heuristic.answer)
    own = next(e for e in profile(predicted)[1] if e.name == f"{name}: {checks[0].heuristic.name}")
    return [
        covered,
        is_shown(reader),
        own.verdict == reliance.SHOWN,
        own.verdict == reliance.NO_SIGN,
    ]


def suite_table(runs):
    rows = []
    for name in (name for name, suite in SUITES.items() if suite.heuristics):
        corpus = suite_corpus(name)
        types = np.array(column_of(corpus, "type"))
        groups = [np.flatnonzero(types == each) for each in np.unique(types)]
        rows.append([name, *percentages([suite_run(s, name, corpus, groups) for s in range(runs)])])
    headers = ["Suite", "Coverage", "Reader accused", "Gap of 50 found", "Gap of 50 denied"]
    return tabulate(rows, headers, "github")


def invented(size, **options):
    names = dict(zip(sorted({label for *_, label in made_up.corpus(0, 99)}), NLI, strict=True))
    triples = made_up.corpus(0, size, **options)
    return bias_audit.read_corpus([(p, h, names[label]) for p, h, label in triples])


NLI = ("entailment", "neutral", "contradiction")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the test data: see docs/benchmarks.md")
    parser.add_argument("--runs", type=int, default=200)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    dev = bias_audit.read_corpus(options.data / "snli" / "snli_1.0_dev.jsonl.gz")
    training = bias_audit.read_corpus(options.data / "snli" / "train_random_40k.jsonl.gz")
    edited = {
        "SNLI dev": (sample_of(dev, 400, 0), "premise"),
        "small": (sample_of(dev, 60, 0), "premise"),
        "skewed": (invented(400, shares="skewed"), "premise"),
        "clustered": (invented(400, clustered="premise"), "premise"),
        "templated": (sample_of(suite_corpus("logic"), 400, 0), None),
    }
    probed = {
        "SNLI dev": sample_of(dev, 3000, 0),
        "small": sample_of(dev, 600, 0),
        "clustered": bias_audit.read_corpus(
            [
                (f"{premise} {copy}", hypothesis, label)
                for premise, hypothesis, label in sample_of(dev, 300, 0).to_frame().values[:, 2:]
                for copy in range(10)
            ]
        ),
    }
    print(edit_table(edited, options.runs), end="\n\n", flush=True)
    print(destroying_table(edited, options.runs), end="\n\n", flush=True)
    print(suite_table(options.runs), end="\n\n", flush=True)
    print(cue_table(probed, training, options.runs))
