"""Each heuristic catches the model that is made by its rule, and no other."""

import random
import re
from functools import cache

import numpy as np
import pytest
from helpers import LABELS, C, E, N
from rule_models import RuleModel, shown

from bias_audit import probe
from bias_audit.analyzers.shortcut import Options
from bias_audit.analyzers.shortcuts.antonyms import Antonyms
from bias_audit.probe.checks.heuristics import check_heuristics
from bias_audit.probe.suites.generated import items_of, suite_corpus
from bias_audit.probe.suites.registry import SUITES

NAMES = [name for name, suite in SUITES.items() if suite.heuristics]
corpus_of = cache(suite_corpus)


@cache
def items():
    return {item[:2]: item for name in NAMES for item in items_of(corpus_of(name))}


@cache
def with_antonyms():
    corpora = map(corpus_of, NAMES)
    flags = np.concatenate([Antonyms.of(corpus, Options()).find() for corpus in corpora])
    return {pair for pair, flag in zip(items(), flags, strict=True) if flag}


def words(sentence):
    return re.findall(r"\w+", sentence.lower())


def is_run(item):
    return f" {' '.join(words(item.hypothesis))} " in f" {' '.join(words(item.premise))} "


def negation(item):
    found = {"not", "no", "never", "none", "nobody"} & set(words(" ".join(item[:2])))
    return C if found else None


def generality(item):
    """Takes every context for an upward one, which exchanges two labels."""
    return {E: N, N: E}.get(item.label) if item.type == "downward" else None


RULES = {
    "syntax: overlap": lambda i: E if set(words(i.hypothesis)) <= set(words(i.premise)) else None,
    "syntax: subsequence": lambda i: E if is_run(i) else None,
    "syntax: constituent": lambda i: E if i.type.startswith("constituent") else None,
    "lexical: related words": lambda i: E if i.type in ("narrower", "exclusive") else None,
    "logic: negation": negation,
    "logic: antonym": lambda i: C if i[:2] in with_antonyms() else None,
    "logic: generality": generality,
}


def probed(rule, renamed=None):
    """A model that is right unless the rule gives an answer."""

    def answer(*pair):
        label = rule(items()[pair]) or items()[pair].label.replace("not_entailment", N)
        return (renamed or {}).get(label, label)

    return probe.evaluate(RuleModel(answer), suites=NAMES).to_dict()["models"][0]


def heuristics(model):
    return {each["name"]: each for suite in model["suites"] for each in suite["heuristics"]}


def test_every_heuristic_has_its_model():
    assert set(RULES) == {f"{s}: {each.name}" for s in NAMES for each in SUITES[s].heuristics}


@pytest.mark.parametrize("name", RULES)
def test_a_rule_made_model_is_caught_by_its_own_heuristic_alone(name):
    model = probed(RULES[name])
    assert shown(model) == {name}
    assert heuristics(model)[name.partition(": ")[2]]["gap"]["value"] == pytest.approx(1)


def test_negation_in_the_hypothesis_alone_is_caught_too():
    model = probed(lambda item: negation(item._replace(premise="")))
    assert shown(model) == {"logic: negation"}
    assert heuristics(model)["negation"]["gap"]["value"] == pytest.approx(1)


def test_errors_of_negation_are_no_errors_of_generality():
    found = heuristics(probed(negation))["generality"]
    assert found["misleads"]["accuracy"]["value"] == pytest.approx(2 / 6)  # no negation
    assert found["gap"]["value"] == 0


@pytest.mark.filterwarnings("ignore:.*scored two-way")
def test_nor_are_they_for_a_two_way_model():
    assert shown(probed(negation, dict.fromkeys([N, C], "not_entailment"))) == {"logic: negation"}


def test_a_wider_heuristic_accounts_for_its_special_cases_without_clearing_them():
    model = probed(RULES["syntax: subsequence"])
    found = heuristics(model)
    assert [found[name]["explained_by"] for name in ("subsequence", "constituent")] == [
        None,
        "subsequence",
    ]
    verdicts = {each["name"]: each["verdict"] for each in model["reliance"]}
    assert verdicts["syntax: constituent"] == "undecided"


def test_a_special_case_that_goes_beyond_the_wider_heuristic_is_caught_too():
    chooser = random.Random(0)

    def rule(item):
        sometimes = item.type.endswith("not entailed") and chooser.random() < 0.4
        return E if sometimes else RULES["syntax: constituent"](item)

    assert shown(probed(rule)) == {"syntax: overlap", "syntax: constituent"}


@pytest.mark.parametrize("share", [0, 0.3])
def test_a_perfect_model_and_one_with_random_errors_are_caught_by_none(share):
    chooser = random.Random(0)
    model = probed(lambda item: chooser.choice(LABELS) if chooser.random() < share else None)
    assert shown(model) == set()


@pytest.mark.parametrize("name", ["lexical", "logic"])
@pytest.mark.parametrize("answer", range(4))
def test_one_answer_to_everything_or_none_makes_no_gap(name, answer):
    corpus = corpus_of(name)
    checks = check_heuristics(SUITES[name], corpus, np.full(len(corpus), answer), corpus.scheme)
    assert [check.gap.value for check in checks] == pytest.approx([0] * len(checks))
