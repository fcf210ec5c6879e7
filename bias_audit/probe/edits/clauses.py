"""Edits that add a clause which is always true, after Naik et al. 2018."""

import re
from collections.abc import Iterator

from bias_audit.data.tokens import tokenize
from bias_audit.probe.edits.edit import Change, Material, Pair

TAUTOLOGY = "and true is true"
NEGATED_TAUTOLOGY = "and false is not true"
# As long, so they lower the overlap as much. Any one word may upset a model, so there are several.
CONTROLS_OF_NEGATION = (
    "and this is also true",
    "and that is quite true",
    "and this is still true",
    "and that is really true",
)
REPEATS_IN_PREMISE = 5

_ENDING = re.compile(r"(?<![\s.!?])[\s.!?]*\Z")


def with_clause(sentence: str, clause: str, material: Material) -> str:
    """The clause goes before the full stop."""
    if material.sample.pretokenized:
        clause = " ".join(tokenize(clause))
    ending = _ENDING.search(sentence)
    cut = ending.start() if ending else len(sentence)
    return f"{sentence[:cut]} {clause}{sentence[cut:]}"


def longer_hypothesis(pair: Pair, clause: str, material: Material) -> Pair:
    return Pair(pair.premise, with_clause(pair.hypothesis, clause, material))


def tautology(material: Material) -> Iterator[Change]:
    for index, pair in material.pairs():
        yield Change(index, longer_hypothesis(pair, TAUTOLOGY, material))


def negated_tautology(material: Material) -> Iterator[Change]:
    for index, pair in material.pairs():
        edited = longer_hypothesis(pair, NEGATED_TAUTOLOGY, material)
        control = material.chooser.choice(CONTROLS_OF_NEGATION)
        yield Change(index, edited, longer_hypothesis(pair, control, material))


def long_premise(material: Material) -> Iterator[Change]:
    clauses = " ".join([TAUTOLOGY] * REPEATS_IN_PREMISE)
    for index, (premise, hypothesis) in material.pairs():
        yield Change(index, Pair(with_clause(premise, clauses, material), hypothesis))
