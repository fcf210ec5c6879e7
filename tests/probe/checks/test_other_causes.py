"""A collapse clears no model, and neither a lean nor negation is taken for blindness to order."""

import random
import re
from functools import cache

import pytest
from helpers import LABELS, C, E, N
from rule_models import HABITS, RuleModel, read, shown, world

from bias_audit import probe
from bias_audit.probe.suites.generated import items_of, suite_corpus
from bias_audit.probe.suites.registry import SUITES

PAIRS = world(900)
KNOWN = {pair[:2] for pair in PAIRS}


@cache
def gold():
    items = (item for name in SUITES for item in items_of(suite_corpus(name)))
    return {item[:2]: item.label.replace("not_entailment", N) for item in items}


def probed(rule, **options):
    """The JSON and prose for a model that is right unless the rule gives an answer."""
    model = RuleModel(lambda *pair: rule(*pair) or gold().get(pair) or read(*pair))
    result = probe.evaluate(model, PAIRS, **options)
    return result.to_dict()["models"][0], " ".join(str(result).split())


def verdicts(model):
    return {each["name"]: each["verdict"] for each in model["reliance"]}


def on_new_pairs(answer):
    return lambda *pair: None if pair in KNOWN else answer


def sometimes(share, answers):
    chooser = random.Random(0)
    return lambda *pair: chooser.choice(answers) if chooser.random() < share else None


def is_negated(text):
    return re.search(r"\b(no|not|never|nobody|none)\b", text.lower())


def test_one_answer_to_the_suites_is_told_and_clears_nothing():
    model, prose = probed(on_new_pairs(C), suites="syntax,lexical,logic")
    assert (model["above_chance"], set(verdicts(model).values())) == (True, {"undecided"})
    assert "says contradiction in 100.0% of its answers on the lexical suite and the logic" in prose
    assert "Not cleared, for mostly giving one answer or none: rules on the syntax suite" in prose


def test_entailment_for_all_of_syntax_is_no_collapse():
    model, prose = probed(on_new_pairs(E), suites="syntax")
    assert shown(model) == {"syntax: overlap"}
    assert "no check can clear" not in prose


@pytest.mark.parametrize(("share", "is_told"), [(0.8, True), (0.3, False)])
def test_missing_answers_to_a_suite_clear_nothing(share, is_told):
    refuse = sometimes(share, ["Pass."])
    model, prose = probed(lambda *pair: None if pair in KNOWN else refuse(), suites="logic")
    assert set(verdicts(model).values()) == {"undecided"}
    assert ("of the pairs on the logic suite, so no check can clear it" in prose) == is_told


def test_one_answer_to_the_edited_pairs_is_told_and_clears_nothing():
    model, prose = probed(on_new_pairs(N), edits="tautology,long_premise,other_premise")
    assert verdicts(model)["other_premise"] == "undecided"
    assert "says neutral in 100.0% of its answers on the edited pairs" in prose


def test_one_answer_under_one_edit_is_a_habit():
    model, prose = probed(HABITS["tautology"], edits="tautology,long_premise")
    assert verdicts(model) == {"tautology": "present", "long_premise": "absent"}
    assert "no check can clear" not in prose


def test_a_gap_clearly_below_zero_is_not_absent():
    model, _ = probed(sometimes(0.5, [C]), suites="syntax")
    assert all(each["gap"]["high"] < 0 for each in model["suites"][0]["heuristics"])
    assert set(verdicts(model).values()) == {"undecided"}


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize("looks_at", ["{p} {h}", "{h}"])
def test_negation_is_not_taken_for_blindness_to_order(looks_at, noise):
    slip = sometimes(noise, LABELS)
    model, prose = probed(
        lambda p, h: slip() or (C if is_negated(looks_at.format(p=p, h=h)) else None), suites="all"
    )
    assert shown(model) == {"logic: negation"}
    assert verdicts(model)["comparisons: not"] == "undecided"
    assert "answers most 'not' twins alike, but it takes a negation for contradiction" in prose


@pytest.mark.parametrize(
    ("rule", "types"),
    [
        (lambda p, h: E if is_negated(h) else None, ["not"]),
        (
            lambda p, h: C if is_negated(h) or ("less" in p) != ("less" in h) else None,
            ["not", "more-less"],
        ),
        (on_new_pairs(C), ["not", "more-less", "same"]),
    ],
)
def test_blindness_that_negation_does_not_explain_is_present(rule, types):
    model, _ = probed(rule, suites="comparisons")
    assert shown(model) == {f"comparisons: {each}" for each in types}


@pytest.mark.parametrize("share", [0.6, 0.83])
def test_a_lean_is_not_taken_for_blindness_to_order(share):
    model, prose = probed(sometimes(share, [C]), suites="comparisons")
    assert set(verdicts(model).values()) == {"undecided"}
    assert "leans nearly as much to one answer on the corpus" in prose


def test_blindness_beyond_a_lean_is_present():
    lean = sometimes(0.6, [C])
    model, _ = probed(lambda *pair: lean() if pair in KNOWN else C, suites="comparisons")
    assert set(verdicts(model).values()) == {"present"}
