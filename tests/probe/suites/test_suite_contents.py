"""What the syntax, lexical and logic suites hold. `benchmarks/suites.py` checks them by model."""

import random
import re
from collections import Counter, defaultdict
from functools import cache

import pytest

from bias_audit.analyzers.shortcut import Options
from bias_audit.analyzers.shortcuts.antonyms import Antonyms
from bias_audit.analyzers.shortcuts.negation import MORE_NEGATIONS, NEGATIONS, Negation
from bias_audit.core.errors import UsageError
from bias_audit.probe.suites import lexical, logic, syntax
from bias_audit.probe.suites.generated import suite_corpus
from bias_audit.probe.suites.registry import SUITES
from bias_audit.probe.suites.suite import Item
from bias_audit.probe.suites.templates import Templates, template
from bias_audit.probe.suites.words import split

MOST_PAIRS = {"syntax": 1_600, "lexical": 1_200, "logic": 1_200}
THREE_WAY = ["entailment", "neutral", "contradiction"]
LABELS = {"syntax": ["entailment", "not_entailment"], "lexical": THREE_WAY, "logic": THREE_WAY}
NUMBERS = split("zero one two three four five six seven eight nine ten eleven twelve")

each_suite = pytest.mark.parametrize("name", MOST_PAIRS)


@cache
def twins_of(name, seed=0, size=None):
    return SUITES[name].generate(seed, size)


def items_of(name, seed=0, size=None):
    return [item for twins in twins_of(name, seed, size) for item in twins.items]


def pairs_of(name, seed=0, size=None):
    return {item[:2] for item in items_of(name, seed, size)}


def drawn_from(name, *templates):
    return [i for twins in twins_of(name) if twins.template in templates for i in twins.items]


def words(sentence):
    return re.findall(r"[\w-]+|'s", sentence.lower())


@each_suite
def test_a_suite_is_small_and_has_several_templates_of_each_type(name):
    templates = defaultdict(set)
    for twins in twins_of(name):
        for item in twins.items:
            templates[item.type].add(twins.template)
    assert 1_000 <= len(items_of(name)) <= MOST_PAIRS[name]
    assert 6 <= len(templates) <= 10
    assert min(map(len, templates.values())) >= 5


@each_suite
def test_twins_have_each_label_once_and_templates_are_drawn_evenly(name):
    for twins in twins_of(name):
        assert [item.label for item in twins.items] == LABELS[name]
    assert len(set(Counter(twins.template for twins in twins_of(name)).values())) == 1


@each_suite
def test_twins_share_a_sentence(name):
    apart = {
        twins.template
        for twins in twins_of(name)
        if all(len({item[side] for item in twins.items}) > 1 for side in (0, 1))
    }
    assert apart == ({"relative clause"} if name == "syntax" else set())


@pytest.mark.parametrize("name", ["lexical", "logic"])
def test_every_hypothesis_has_each_label_equally_often(name):
    counts = Counter((item.hypothesis, item.label) for item in items_of(name))
    for hypothesis, _ in counts:
        assert len({counts[hypothesis, label] for label in THREE_WAY}) == 1


@each_suite
def test_no_pair_comes_twice_and_no_sentence_is_paired_with_itself(name):
    assert len(pairs_of(name)) == len(items_of(name))
    assert all(premise != hypothesis for premise, hypothesis in pairs_of(name))


@each_suite
def test_sentences_are_well_formed(name):
    for sentence in {sentence for pair in pairs_of(name) for sentence in pair}:
        assert re.fullmatch(r"[A-Z][a-z]+(,? [A-Za-z\d'-]+)+\.", sentence)
        assert not re.search(r"\ba [aeiou]|\ban [^aeiou]|\b(\w+) \1\b", sentence.lower())


@each_suite
def test_a_seed_gives_the_same_pairs_again(name):
    assert SUITES[name].generate(1, None) == twins_of(name, 1)


@each_suite
def test_other_seeds_and_sizes_have_no_pair_of_the_usual_suite(name):
    assert len(pairs_of(name, 1)) == len(pairs_of(name))
    assert pairs_of(name, 1) != pairs_of(name, 2)
    assert pairs_of(name).isdisjoint(pairs_of(name, 1) | pairs_of(name, 0, 3_000))
    assert len(pairs_of(name, 0, 3_000)) == pytest.approx(3_000, rel=0.02)


def test_a_template_fills_slots_and_choices_alike_in_both_twins():
    draw = template(
        lambda chooser: {"who": "actor"},
        Item("a {who} [ran|sang]", "someone [ran|sang]", "entailment", "t"),
        Item("no {who} [ran|sang]", "someone [ran|sang]", "neutral", "t"),
    )
    assert {tuple(item[:2] for item in draw(random.Random(seed))) for seed in range(20)} == {
        (("An actor ran.", "Someone ran."), ("No actor ran.", "Someone ran.")),
        (("An actor sang.", "Someone sang."), ("No actor sang.", "Someone sang.")),
    }


def test_a_template_that_runs_out_of_pairs_is_named():
    two_pairs = template(lambda chooser: {}, Item("it [ran|sang]", "it lived", "entailment", "t"))
    with pytest.raises(UsageError, match="'small' has run out"):
        Templates({"small": two_pairs}, draws=3)(0, None)


def test_syntax_has_at_least_18_constructions():
    assert len({twins.template for twins in twins_of("syntax")}) >= 18


def test_every_word_of_a_syntax_hypothesis_is_in_its_premise():
    for item in items_of("syntax"):
        assert Counter(words(item.hypothesis)) <= Counter(words(item.premise)), item


def test_only_the_overlap_types_are_not_a_run_of_the_premise():
    for item in items_of("syntax"):
        premise, hypothesis = (f" {' '.join(words(sentence))} " for sentence in item[:2])
        assert (hypothesis in premise) != item.type.startswith("overlap"), item


def changed_words(item):
    """An article that only agrees with the next word is no change."""
    premise, hypothesis = (words(sentence.replace(" an ", " a ")) for sentence in item[:2])
    return [(old, new) for old, new in zip(premise, hypothesis, strict=True) if old != new]


def test_a_lexical_pair_differs_in_one_word():
    for item in items_of("lexical"):
        assert len(changed_words(item)) == 1, item


def test_two_words_always_have_the_same_label():
    labels = defaultdict(set)
    for item in items_of("lexical", 0, 3_000):
        if item.type != "number":  # "more than" and "fewer than" reverse the order of numbers
            labels[changed_words(item)[0]].add(item.label)
    assert {pair: own for pair, own in labels.items() if len(own) > 1} == {}


def counts_allowed(sentence):
    bound, word = re.search(r"(more than|fewer than|at least|exactly) (\w+)", sentence).groups()
    number = NUMBERS.index(word)
    return {
        "more than": set(range(number + 1, 20)),
        "fewer than": set(range(number)),
        "at least": set(range(number, 20)),
        "exactly": {number},
    }[bound]


@pytest.mark.parametrize(
    ("name", "template"),
    [("lexical", "more than"), ("lexical", "fewer than"), ("logic", "count")],
)
def test_the_labels_of_numbers_follow_by_arithmetic(name, template):
    items = drawn_from(name, template)
    assert items
    for item in items:
        premise, hypothesis = map(counts_allowed, item[:2])
        assert (item.label == "entailment") == (premise <= hypothesis), item
        assert (item.label == "contradiction") == premise.isdisjoint(hypothesis), item


@cache
def logic_cues():
    """For each pair, whether the audits find a negation and an antonym in it."""
    corpus = suite_corpus("logic")
    negations = Negation(corpus, Options().top, NEGATIONS + MORE_NEGATIONS).find()
    antonyms = Antonyms.of(corpus, Options()).find()
    cues = zip(negations.tolist(), antonyms.tolist(), strict=True)
    return dict(zip(items_of("logic"), cues, strict=True))


@pytest.mark.parametrize(
    ("kind", "cues"),
    [("negation", (True, False)), ("antonym", (False, True)), ("no cue", (False, False))],
)
@pytest.mark.parametrize(
    ("outcome", "label"), [("entailed", "entailment"), ("contradicted", "contradiction")]
)
def test_logic_has_each_cue_with_either_label(kind, cues, outcome, label):
    found = {(i.label, own) for i, own in logic_cues().items() if i.type == f"{kind} {outcome}"}
    assert found == {(label, cues)}


def sides(name, heuristic):
    items = items_of(name)
    return [list(filter(side, items)) for side in (heuristic.helps, heuristic.misleads)]


@each_suite
def test_no_pair_is_on_both_sides_of_a_heuristic(name):
    assert SUITES[name].heuristics
    for heuristic in SUITES[name].heuristics:
        helps, misleads = sides(name, heuristic)
        assert min(len(helps), len(misleads)) >= (44 if heuristic.name == "negation" else 60)
        assert set(helps).isdisjoint(misleads)


class FirstChoices(random.Random):
    """Takes the first words of each list, so that a template's pairs can be written in advance."""

    def choice(self, options):
        return options[0]

    def sample(self, options, size):
        return list(options[:size])


def first_pairs(suite, template):
    items = suite.TEMPLATES[template](FirstChoices())
    return {item.label: (item.premise, item.hypothesis) for item in items}


def test_a_passive_entails_only_the_active_with_its_nouns_swapped():
    premise = "The accountant was blamed by the actor."
    assert first_pairs(syntax, "passive") == {
        "entailment": (premise, "The actor blamed the accountant."),
        "not_entailment": (premise, "The accountant blamed the actor."),
    }


@pytest.mark.parametrize(
    ("suite", "template", "frame", "hypothesis", "by_label"),
    [
        (
            syntax,
            "either object",
            "The accountant blamed the actor{}.",
            "",
            [" and the architect", " or the architect"],
        ),
        (
            syntax,
            "belief",
            "{} accountant blamed the actor.",
            "The",
            ["The architect knew that the", "The architect hoped that the"],
        ),
        (
            lexical,
            "animals",
            "The first thing that the accountant saw was {}.",
            "a dog",
            ["a poodle", "an animal", "a horse"],
        ),
        (
            lexical,
            "countries",
            "The accountant's mother was born in {}.",
            "France",
            ["Paris", "Europe", "Spain"],
        ),
        (
            lexical,
            "traits",
            "The accountant who blamed the actor is {}.",
            "rich",
            ["wealthy", "tall", "poor"],
        ),
        (
            logic,
            "failed to",
            "The accountant {} sign the letter.",
            "did not",
            ["failed to", "was asked to", "managed to"],
        ),
        (
            logic,
            "converse direction",
            "The {}.",
            "accountant lives north of the actor",
            [
                "actor lives south of the accountant",
                "architect lives south of the accountant",
                "accountant lives south of the actor",
            ],
        ),
        (
            logic,
            "only",
            "{} blamed the actor.",
            "The accountant",
            ["Only the accountant", "Only one person", "Only the architect"],
        ),
        (
            logic,
            "affirmed",
            "The accountant {}.",
            "saw a dog",
            ["saw a poodle", "saw an animal", "never saw an animal"],
        ),
        (
            logic,
            "none of",
            "{}.",
            "None of the accountants saw a dog",
            [
                "None of the accountants saw an animal",
                "None of the accountants saw a poodle",
                "One of the accountants saw a poodle",
            ],
        ),
    ],
)
def test_examples_written_in_advance(suite, template, frame, hypothesis, by_label):
    labels = LABELS["syntax"] if suite is syntax else THREE_WAY
    assert first_pairs(suite, template) == {
        label: (frame.format(premise), frame.format(hypothesis))
        for label, premise in zip(labels, by_label, strict=True)
    }
