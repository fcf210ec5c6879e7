"""A model that cannot do the task is told so first, and is neither cleared nor convicted."""

import random

import pytest
from helpers import LABELS, C, E, N
from rule_models import HABITS, RuleModel, guess, shown, world

from bias_audit import probe, read_corpus


def chooser(labels, seed=0):
    generator = random.Random(seed)
    return lambda premise, hypothesis: generator.choice(labels)


def verdicts(model):
    return {each["verdict"] for each in model["reliance"]}


def opening(result):
    """The first paragraph after the description of the corpus and the notes."""
    paragraphs = [" ".join(each.split()) for each in str(result).split("\n\n")[2:]]
    return next(each for each in paragraphs if not each.startswith("Note:"))


@pytest.fixture(scope="module")
def pairs():
    return read_corpus(world(900))


@pytest.mark.parametrize(
    ("habit", "doubt"),
    [
        (lambda p, h: C, "says contradiction in 100.0% of its answers"),
        (chooser([C] * 19 + [None]), "says contradiction in 9"),
        (chooser(LABELS), "is no better than guessing"),
        (chooser([E] * 6 + [N, C]), "is no better than guessing"),
        (lambda p, h: guess(h), "is no better than guessing"),
        (chooser(["Pass."] * 3 + [None]), "gives no answer to 7"),
    ],
)
def test_a_useless_model_is_told_so_and_not_judged(pairs, habit, doubt):
    result = probe.evaluate(RuleModel(habit), pairs, edits="tautology,other_premise")
    (model,) = result.to_dict()["models"]
    assert (model["above_chance"], verdicts(model)) == (False, {"not_checked"})
    assert {edit["verdict"] for edit in model["edits"]} == {"not_checked"}
    assert opening(result).startswith(f"rules {doubt}")
    assert "Not judged, for being unable to do the task here: rules." in result.warnings
    assert "its checks were not judged" in " ".join(result.methods().split())


@pytest.mark.parametrize("suite", ["syntax", "comparisons"])
@pytest.mark.parametrize("labels", [[E], [E, E, E, C], LABELS])
def test_nor_is_it_judged_on_a_suite_alone(suite, labels):
    result = probe.evaluate(RuleModel(chooser(labels)), suites=suite)
    (model,) = result.to_dict()["models"]
    assert (model["above_chance"], verdicts(model)) == (False, {"not_checked"})
    assert "probe a corpus of ordinary pairs" in " ".join(str(result).split())


def test_ordinary_pairs_tell_a_heuristic_from_a_collapse(pairs):
    known = set(pairs.premises)
    overlap = RuleModel(lambda p, h: None if p in known else E)
    (model,) = probe.evaluate(overlap, pairs, suites="syntax").to_dict()["models"]
    assert (model["above_chance"], shown(model)) == (True, {"syntax: overlap"})


def test_a_bag_of_words_at_chance_on_twins_is_convicted():
    bag = RuleModel(lambda p, h: guess(*sorted(f"{p} {h}".split())))
    (model,) = probe.evaluate(bag).to_dict()["models"]
    assert (model["above_chance"], verdicts(model)) == (None, {"present"})


def test_the_papers_finding_stands(data):
    folder = data / "comparisons"
    models = [probe.load_predictions(folder / f"mirrored.{n}.txt") for n in ("infersent", "bow")]
    infersent, bow = probe.evaluate(models, folder / "mirrored.jsonl.gz").to_dict()["models"]
    assert shown(infersent) == {"corpus: more-less", "corpus: not"}
    assert shown(bow) == shown(infersent) | {"corpus: same"}


def test_a_model_that_fails_the_corpus_but_not_a_suite_is_not_cleared(pairs):
    suite = probe.generate_suite("logic")
    gold = dict(zip(zip(suite.premises, suite.hypotheses, strict=True), suite.labels, strict=True))
    narrow = RuleModel(lambda p, h: gold.get((p, h), C))
    (model,) = probe.evaluate(narrow, pairs, suites="logic", edits="typos").to_dict()["models"]
    assert (model["above_chance"], verdicts(model)) == (None, {"undecided"})


def above_chance(gold, answers):
    rows = [(f"p{n}", f"h{n}", label) for n, label in enumerate(gold)]
    result = probe.evaluate(probe.load_predictions(answers), rows)
    return result.to_dict()["models"][0]["above_chance"]


def test_skewed_labels_make_no_model_collapsed_and_none_able():
    gold = [C] * 960 + [E] * 39 + [N]
    assert above_chance(gold, gold) is True
    assert above_chance(gold, [C] * 1000) is False


def test_few_pairs_or_one_label_cannot_tell():
    assert above_chance([E, N, C, E], [E, N, C, N]) is None
    assert above_chance([C] * 300, [C] * 300) is None
    assert above_chance([C] * 998 + [E] * 2, [C] * 900 + [E] * 100) is None


def test_a_model_that_is_not_judged_is_not_compared(pairs):
    models = {"one": RuleModel(lambda p, h: C), "able": RuleModel(HABITS["tautology"])}
    result = probe.evaluate(models, pairs, edits="tautology,other_premise")
    assert result.to_dict()["reliance_comparisons"] == []
    assert opening(result).startswith("one says contradiction")


def test_no_difference_leaves_the_possible_range():
    models = [RuleModel(), RuleModel(HABITS["tautology"])]
    edit = {"few": lambda p, h: (p, f"{h} a b c d") if p[-3:] in (" 0.", " 1.") else None}
    (found,) = probe.evaluate(models, world(30), edits=edit).to_dict()["reliance_comparisons"]
    assert (found["difference"]["low"], found["difference"]["high"]) == (-1, 1)


def test_the_few_able_models_among_many_keep_their_habits():
    models = {f"run{n}": RuleModel(lambda p, h: C) for n in range(5)}
    models["able"] = RuleModel(HABITS["tautology"])
    result = probe.evaluate(models, world(90), edits="tautology")
    assert opening(result).startswith("run0, run1, run2, run3, run4 are not shown to do the task")
    assert "able gets 100.0% of 90 pairs right. It relies on word overlap" in opening(result)
