"""False alarms, power and coverage of the probe's verdicts, with simulated models.

A simulated model gives the right label or guesses, and how often it guesses differs between
premises or templates, as it does for real models. A habit draws some answers to one label.
"""

import argparse
import warnings
from functools import partial
from pathlib import Path

import made_up
import numpy as np
from tabulate import tabulate

import bias_audit
from bias_audit.analyzers.selection import shortcuts_of
from bias_audit.analyzers.shortcut import Options
from bias_audit.analyzers.shortcuts.own_cues import OwnValues
from bias_audit.core.finding import ABSENT
from bias_audit.models.protocol import NO_ANSWER, Model, Predictions
from bias_audit.probe.diagnosis import diagnose
from bias_audit.probe.edits.experiment import design
from bias_audit.probe.edits.registry import chosen_edits
from bias_audit.probe.planning import Plan, sample_of
from bias_audit.probe.suites.generated import items_of, suite_corpus, templates_in
from bias_audit.probe.suites.registry import SUITES
from bias_audit.probe.views.view import ProbeView

GUESSING = 0.3
HABIT = 0.15  # about 10 points, since a third of the answers are that label already
OUTCOMES = ("Reader accused", "Habit found", "Habit denied")
OWN_CUES = {
    "says_with": lambda premise, hypothesis: " with " in hypothesis,
    "letters": lambda premise, hypothesis: len(hypothesis),
}
EDITS = "tautology,negated_tautology,long_premise,typos"


class Simulated(Model):
    name = "simulated"

    def __init__(self, predicted):
        self.predicted = predicted

    def answer(self, corpus):
        return Predictions(corpus.label_names, self.predicted)


def probed(plan, shortcuts=None, **predicted):
    """The whole probe, of models that give these answers to all the pairs of the plan."""
    models = {name: Simulated(own) for name, own in predicted.items()}
    return ProbeView.of(diagnose(models, plan, shortcuts or {}, None, None)).profiles


def edit_plan(corpus, edits):
    experiment = design(corpus, chosen_edits(edits, has_training=False), None, 0)
    return Plan(experiment.corpus, experiment.sample, experiment=experiment)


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


def is_accused(profiles, model):
    return any(each.is_present for each in profiles.findings[model])


def found_and_denied(profiles, model, name):
    own = next(each for each in profiles.findings[model] if each.name == name)
    return [own.is_present, own.verdict == ABSENT]


def edit_run(seed, plan, clusters):
    """Each edit makes the model think anew about a whole cluster, for better or worse."""
    generator, corpus, experiment = np.random.default_rng(seed), plan.whole, plan.experiment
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
        return lured(generator, predicted, edited, anew, 1) if has_habit else predicted

    reader, first, second = model(False), model(True), model(True)
    unequal, equal = probed(plan, a=first, b=reader), probed(plan, a=first, b=second)
    return [
        is_accused(unequal, "b"),
        *found_and_denied(unequal, "a", "tautology"),
        *(any(each.relies_more for each in two.comparisons) for two in (equal, unequal)),
    ]


def edit_table(corpora, runs):
    rows = []
    for name, (corpus, clusters) in corpora.items():
        plan = edit_plan(corpus, EDITS)
        outcomes = [edit_run(seed, plan, clusters) for seed in range(runs)]
        rows.append([name, len(corpus), *percentages(outcomes)])
    headers = ["Edits of", "Pairs", *OUTCOMES, "Equals differ", "Unequals differ"]
    return tabulate(rows, headers, "github")


def destroying_run(seed, plan, clusters, lean):
    """After the edit a fair model answers anew. One with the habit keeps a fifth of its answers."""
    generator, (trial,) = np.random.default_rng(seed), plan.experiment.trials

    def leaning(predicted):
        return np.where(generator.random(len(predicted)) < lean, 0, predicted)

    def model(kept):
        before = leaning(answers(generator, plan.probed, clusters))
        of_cluster = generator.integers(3, size=clusters.max() + 1)[clusters]
        own = generator.integers(3, size=len(clusters))
        after = leaning(np.where(generator.random(len(clusters)) < 0.5, own, of_cluster))
        after = np.where(generator.random(len(after)) < kept, before, after)
        return np.append(before, after[trial.original])

    profiles = probed(plan, fair=model(0), habit=model(0.2))
    return [is_accused(profiles, "fair"), *found_and_denied(profiles, "habit", "other_premise")]


def destroying_table(corpora, runs):
    rows = []
    for name, (corpus, clusters) in corpora.items():
        plan = edit_plan(corpus, "other_premise")
        for lean in (0, 0.6):
            outcomes = [destroying_run(seed, plan, clusters, lean) for seed in range(runs)]
            rows.append([name, f"{lean:.0%}", *percentages(outcomes)])
    return tabulate(rows, ["other_premise on", "Drawn to one label", *OUTCOMES], "github")


def cue_run(seed, corpus, shortcuts, followed, cues):
    generator, clusters = np.random.default_rng(seed), corpus.wordings("hypothesis")
    reader = habit = answers(generator, corpus, clusters)
    for cue in cues:
        pairs, label = np.flatnonzero(cue.flags), cue.in_training.favoured
        habit = lured(generator, habit, pairs, clusters, label)
    profiles = probed(Plan(corpus, corpus), shortcuts, reader=reader, habit=habit)
    return [is_accused(profiles, "reader"), *found_and_denied(profiles, "habit", followed)]


def cue_table(corpora, training, runs):
    """A model follows the hypothesis alone, or one of a user's two cues."""
    rows, built_in = [], shortcuts_of(training, Options())
    for name, corpus in corpora.items():
        own = [OwnValues(cue) for cue in OWN_CUES]
        for values in own:
            for each in (training, corpus):
                values.add(each, OWN_CUES[values.name])
        of_user = shortcuts_of(training, Options(), own, names=())
        for followed, shortcuts in {
            "baseline": built_in,
            **dict.fromkeys(OWN_CUES, of_user),
        }.items():
            alone = {followed: shortcuts[followed]}
            cues = probed(Plan(corpus, corpus), alone, right=corpus.label_ids).checks["errors"].cues
            outcomes = [cue_run(seed, corpus, shortcuts, followed, cues) for seed in range(runs)]
            rows.append([name, len(corpus), followed, *percentages(outcomes)])
    return tabulate(rows, ["Cues in", "Pairs", "Followed", *OUTCOMES], "github")


def suite_run(seed, name, corpus):
    """Every type has the same true accuracy, but its templates do not."""
    generator, gold = np.random.default_rng(seed), corpus.label_ids
    patterns, size = 3 * templates_in(corpus) + gold, len(corpus.label_names)
    is_right = generator.random(len(corpus)) > shared(generator, 0.2, patterns)
    wrong = (gold + generator.integers(1, size, patterns.max() + 1)[patterns]) % size
    reader, heuristic = np.where(is_right, gold, wrong), SUITES[name].heuristics[0]
    share_for_gap = 0.5 / (1 - 0.2 / (size - 1))
    is_misled = generator.random(len(corpus)) < shared(generator, share_for_gap, patterns)
    is_misled &= list(map(heuristic.misleads, items_of(corpus)))
    habit = np.where(is_misled, corpus.label_names.index(heuristic.answer), reader)
    profiles = probed(Plan(corpus, corpus, {name: corpus}), reader=reader, habit=habit)
    groups = profiles.diagnosis.probe.models[0].groups
    return [
        np.mean([each.accuracy.low <= 0.8 <= each.accuracy.high for each in groups]),
        is_accused(profiles, "reader"),
        *found_and_denied(profiles, "habit", f"{name}: {heuristic.name}"),
    ]


def suite_table(runs):
    rows = []
    for name in (name for name, suite in SUITES.items() if suite.heuristics):
        corpus = suite_corpus(name)
        rows.append([name, *percentages([suite_run(seed, name, corpus) for seed in range(runs)])])
    return tabulate(rows, ["Suite", "Coverage", *OUTCOMES], "github")


def ability_run(seed, plan, clusters):
    generator, gold = np.random.default_rng(seed), plan.probed.label_ids
    size, commonest = len(plan.probed.label_names), np.bincount(gold).argmax()

    def mostly(share, usual, others):
        return np.where(generator.random(len(gold)) < share, usual, others)

    guesses = generator.integers(size, size=len(gold))
    by_premise = generator.integers(size, size=len(gold))[plan.probed.wordings("premise")]
    fair = answers(generator, plan.probed, clusters)
    models = {
        "Guesses": guesses,
        "By premise": by_premise,
        "Leans": mostly(0.7, commonest, guesses),
        "Collapsed": mostly(0.95, commonest, fair),
        "Silent": mostly(0.8, NO_ANSWER, fair),
        "Weak": mostly(0.7, guesses, gold),
        "Fair": fair,
        "Perfect": gold,
    }
    abilities = probed(plan, **models).diagnosis.abilities
    return {name: each.is_judged for name, each in abilities.items()}


def ability_table(corpora, runs):
    """How often each kind of model has its checks judged."""
    rows = []
    for name, (corpus, clusters) in corpora.items():
        outcomes = [ability_run(seed, Plan(corpus, corpus), clusters) for seed in range(runs)]
        rows.append([name, len(corpus), *percentages([list(each.values()) for each in outcomes])])
    return tabulate(rows, ["Judged on", "Pairs", *outcomes[0]], "github")


def with_clusters(corpus):
    templates = templates_in(corpus)
    return corpus, corpus.wordings("premise") if templates is None else templates


def invented(size, **options):
    names = dict(zip(sorted({label for *_, label in made_up.corpus(0, 99)}), NLI, strict=True))
    triples = made_up.corpus(0, size, **options)
    return bias_audit.read_corpus([(p, h, names[label]) for p, h, label in triples])


NLI = ("entailment", "neutral", "contradiction")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the test data: see docs/architecture.md")
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--only", nargs="+", help="ability, edits, destroying, suites or cues")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    dev = bias_audit.read_corpus(options.data / "snli" / "snli_1.0_dev.jsonl.gz")
    training = bias_audit.read_corpus(options.data / "snli" / "train_random_40k.jsonl.gz")
    breaking = bias_audit.read_corpus(
        options.data / "challenge" / "breaking_nli_ten_berts.jsonl.gz"
    )
    edited = {
        "SNLI dev": with_clusters(sample_of(dev, 400, 0)),
        "small": with_clusters(sample_of(dev, 60, 0)),
        "skewed": with_clusters(invented(400, shares="skewed")),
        "clustered": with_clusters(invented(400, clustered="premise")),
        "templated": with_clusters(sample_of(suite_corpus("logic"), 400, 0)),
    }
    answered = edited | {"Breaking NLI": with_clusters(sample_of(breaking, 2000, 0))}
    answered |= {name: with_clusters(suite_corpus(name)) for name in ("syntax", "comparisons")}
    with_cues = {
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
    tables = {
        "ability": partial(ability_table, answered),
        "edits": partial(edit_table, edited),
        "destroying": partial(destroying_table, edited),
        "suites": suite_table,
        "cues": partial(cue_table, with_cues, training),
    }
    for name in options.only or tables:
        print(tables[name](options.runs), end="\n\n", flush=True)
