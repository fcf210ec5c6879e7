import json
import random
import zlib

import pytest
from helpers import C, E, N, jsonl, records, write
from rule_models import GIVEAWAY, HABITS, RuleModel, guess, read, shown, world

from bias_audit import BiasAuditError, probe, read_corpus

KEEPING = list(HABITS)


@pytest.fixture(scope="module")
def pairs():
    return read_corpus(world(300))


@pytest.fixture(scope="module")
def training():
    return read_corpus(world(900, seed=1, giveaway=True))


def probed(model, corpus, edits="all", **options):
    (found,) = probe.evaluate(model, corpus, edits=edits, **options).to_dict()["models"]
    return found, {edit["name"]: edit for edit in found["edits"]}


def test_a_model_that_reads_is_not_accused(pairs, training):
    model, edits = probed(RuleModel(), pairs, trained_on=training)
    assert (model["accuracy"], shown(model)) == (1, set())
    assert [(edits[name]["changed"], edits[name]["verdict"]) for name in KEEPING] == [
        (0, "absent")
    ] * 5
    assert edits["shuffled_words"]["verdict"] == edits["other_premise"]["verdict"] == "absent"


@pytest.mark.parametrize("habit", HABITS)
def test_each_habit_is_caught_by_its_edit_and_by_no_other(pairs, training, habit):
    model, edits = probed(RuleModel(HABITS[habit]), pairs, KEEPING, trained_on=training)
    assert [name.split()[0] for name in shown(model)] == [habit]
    assert {name for name in edits if edits[name]["verdict"] == "present"} == {habit}


def test_the_figures_of_an_edit(pairs):
    """A third of the pairs are contradictions already, so two thirds change."""
    model, edits = probed(RuleModel(HABITS["negated_tautology"]), pairs, "negated_tautology")
    edit = edits["negated_tautology"]
    assert (edit["pairs"], edit["changed"]) == (300, 200)
    original, control = edit["trials"]
    assert (original["compared_with"], control["compared_with"]) == ("original", "control")
    assert original["answers"][C]["difference"]["value"] == pytest.approx(2 / 3)
    assert original["accuracy"]["after"] == pytest.approx(1 / 3)
    assert model["reliance"][0]["size"]["value"] == pytest.approx(2 / 3)


def test_a_model_that_only_starts_guessing_is_caught_by_its_accuracy(pairs):
    result = probe.evaluate(RuleModel(HABITS["typos"]), pairs, edits="typos")
    assert result.to_dict()["models"][0]["reliance"][0]["size"]["value"] > 0.55
    assert "it is right for" in " ".join(str(result.details).split())


@pytest.mark.parametrize(
    ("edit", "habit"),
    [
        ("shuffled_words", lambda p, h: C if GIVEAWAY in h else guess(*sorted(f"{p} {h}".split()))),
        ("other_premise", lambda p, h: C if GIVEAWAY in h else guess(h)),
    ],
)
def test_an_answer_that_survives_did_not_need_what_was_lost(training, edit, habit):
    model, edits = probed(RuleModel(habit), training, "shuffled_words,other_premise")
    assert model["reliance"][0]["name"] == edit
    assert (edits[edit]["changed"], edits[edit]["verdict"]) == (0, "present")
    assert model["reliance"][0]["size"]["value"] == 1


@pytest.mark.simulation
def test_a_model_that_errs_at_random_is_seldom_accused():
    corpus, accused = read_corpus(world(90)), 0
    for seed in range(30):
        chooser = random.Random(seed)
        noisy = RuleModel(lambda p, h, chooser=chooser: chooser.choice([E, N, C, *[None] * 6]))
        model, _ = probed(noisy, corpus, KEEPING[:4])
        accused += bool(shown(model))
    assert accused <= 3


def test_a_few_pairs_cannot_clear_a_model():
    model, edits = probed(RuleModel(), world(12), "tautology")
    assert edits["tautology"]["verdict"] == "undecided"
    assert model["reliance"][0]["verdict"] == "undecided"


def test_an_edit_that_needs_english_is_not_checked_on_chinese():
    rows = [(f"这个男人在公园里跑步{n}", f"有人在外面运动{n}", [E, C][n % 2]) for n in range(60)]
    result = probe.evaluate(RuleModel(lambda p, h: E), rows, edits="tautology,other_premise")
    tautology, other = result.to_dict()["models"][0]["edits"]
    assert (tautology["verdict"], other["pairs"]) == ("not_checked", 60)
    assert "Not checked: tautology (needs English)" in str(result)


def test_an_edit_of_your_own(pairs):
    def shout(premise, hypothesis):
        return (premise, hypothesis.upper()) if premise.endswith("0.") else None

    _, edits = probed(RuleModel(), pairs, [shout, {"typos": lambda p, h: (p, f"{h}!")}])
    assert [(name, edit["pairs"]) for name, edit in edits.items()] == [
        ("shout", 30),
        ("own_typos", 300),
    ]
    assert (edits["shout"]["changed"], edits["own_typos"]["changed"]) == (20, 0)
    with pytest.raises(BiasAuditError, match="must return a premise and a hypothesis"):
        probed(RuleModel(), pairs, lambda p, h: h)


def test_each_distinct_pair_is_asked_once_in_batches_sorted_by_length():
    model = RuleModel()
    probe.evaluate(model, world(300) * 2, edits="all")
    asked = [pair for call in model.calls for pair in call]
    assert len(asked) == len(set(asked))
    for call in model.calls:
        lengths = [len(premise) + len(hypothesis) for premise, hypothesis in call]
        assert lengths == sorted(lengths) and len(call) <= 256


def test_all_suites_and_edits_take_at_most_12000_predictions(training):
    model = RuleModel()
    probe.evaluate(model, world(400), suites="all", edits="all", trained_on=training)
    giveaways_of_other_labels = 2 * 2 * 400
    assert sum(map(len, model.calls)) + giveaways_of_other_labels <= 12_000


def test_the_default_sample_is_stated():
    result = probe.evaluate(RuleModel(), world(450), edits="typos")
    assert result.to_dict()["sample"] == {"scored_pairs": 450, "edited_pairs": 400, "seed": 0}
    assert "made to 400 pairs.\n\nThat is the default sample" in str(result.details)
    assert "edited_pairs:400 seed:0" in result.signature


def test_exported_edits_give_what_a_live_model_gives(cli, tmp_path, pairs):
    habit = HABITS["negated_tautology"]
    write(tmp_path / "dev.jsonl", jsonl(records(world(300))))
    cli("suite", "edits", "dev.jsonl", "-o", "edits.jsonl")
    rows = [json.loads(line) for line in (tmp_path / "edits.jsonl").read_text().splitlines()]
    answers = RuleModel(habit).predict(*([r[s] for r in rows] for s in ("premise", "hypothesis")))
    replies = [{"id": row["id"], "prediction": a} for row, a in zip(rows, answers, strict=True)]
    write(tmp_path / "answers.jsonl", jsonl(replies[::-1]))
    printed = cli("probe", "edits.jsonl", "--predictions", "answers.jsonl", "--format", "json")
    (stored,), (live, _) = json.loads(printed.stdout)["models"], probed(RuleModel(habit), pairs)
    assert [stored[key] for key in ("accuracy", "edits", "reliance")] == [
        live[key] for key in ("accuracy", "edits", "reliance")
    ]

    saved = tmp_path / "saved.jsonl"
    probe.evaluate(RuleModel(habit), tmp_path / "edits.jsonl", save_predictions=saved)
    _, edits = probed(probe.load_predictions(saved), tmp_path / "edits.jsonl", "typos")
    assert list(edits) == ["typos"]


def test_stored_predictions_cannot_answer_new_pairs(pairs):
    stored = probe.load_predictions(pairs.labels)
    with pytest.raises(BiasAuditError, match="Write the new pairs to a file with `suite`"):
        probe.evaluate(stored, pairs, edits="typos")
    result = probe.evaluate([stored, RuleModel()], pairs, edits="typos")
    assert [len(model["edits"]) for model in result.to_dict()["models"]] == [0, 1]
    assert "left out there" in result.warnings[0]


def test_the_pairs_table_has_the_edited_pairs(pairs):
    frame = probe.evaluate(RuleModel(), pairs, edits="tautology").pairs
    edited = frame[frame.edit == "tautology"]
    assert (len(frame), edited.row.tolist()) == (600, list(range(1, 301)))
    assert edited.predicted_label.tolist() == list(map(read, edited.premise, edited.hypothesis))


def test_a_lean_to_one_label_does_not_pass_for_less_reliance(training):
    def number(text):
        return zlib.crc32(text.encode())

    never_reads = RuleModel(lambda p, h: E if number(h) % 10 and GIVEAWAY not in h else C, "never")
    half = RuleModel(
        lambda p, h: C if GIVEAWAY in h else guess(h) if number(h) % 2 else guess(p, h), "half"
    )
    result = probe.evaluate([never_reads, half], training, edits="other_premise").to_dict()
    assert result["reliance_comparisons"][0]["relies_more"] == "never"
    assert result["models"][1]["reliance"][0]["size"]["value"] == pytest.approx(0.6, abs=0.1)


def test_two_refusals_are_not_the_same_answer(pairs):
    """It reads, but refuses three hypotheses in ten, whatever the premise."""
    refuses = RuleModel(lambda p, h: "I cannot help." if zlib.crc32(h.encode()) % 10 < 3 else None)
    result = probe.evaluate([refuses, RuleModel()], pairs, edits="other_premise")
    model = result.to_dict()["models"][0]
    (edit,), refused = model["edits"], model["unanswered"]
    assert (edit["unanswered"], edit["pairs"]) == (refused, 300 - refused)
    assert model["reliance"][0]["verdict"] == "undecided"
    assert any(each.startswith("On the edited pairs: rules names no") for each in result.warnings)


def test_an_edit_with_no_answers_clears_nobody(pairs):
    fails = RuleModel(lambda p, h: "Error 429" if "true" in h else None)
    result = probe.evaluate(fails, pairs, edits="tautology")
    (edit,) = result.to_dict()["models"][0]["edits"]
    assert (edit["verdict"], edit["pairs"], edit["unanswered"]) == ("not_checked", 0, 300)
    assert "Not checked: tautology (no answers)" in str(result)
    assert "true is true" not in " ".join(result.methods().split())


def test_exported_edits_are_known_without_their_suite_column(tmp_path, pairs):
    probe.generate_suite("edits", pairs, edits="typos", output=tmp_path / "e.jsonl")
    rows = [json.loads(line) for line in (tmp_path / "e.jsonl").read_text().splitlines()]
    for row in rows:
        del row["suite"]
    result = probe.evaluate(RuleModel(), rows)
    assert result.to_dict()["sample"]["scored_pairs"] == 300
    assert "Accuracy is that on the 300 original pairs" in " ".join(result.methods().split())


def test_models_are_compared_on_the_pairs_that_both_answered(pairs):
    def number(text):
        return zlib.crc32(text.encode()) % 100

    def habit(p, h):
        return C if "not" in h.split() and number(p) < 40 else None

    shy = RuleModel(lambda p, h: "Unsure." if number(p) >= 50 else habit(p, h), "shy")
    result = probe.evaluate([RuleModel(habit), shy], pairs, edits="negated_tautology").to_dict()
    assert result["reliance_comparisons"][0]["difference"]["value"] == 0


def test_a_control_that_costs_much_is_named_and_clears_nobody(pairs):
    upset = RuleModel(lambda p, h: C if "true" in h else None)
    result = probe.evaluate(upset, pairs, edits="negated_tautology")
    (edit,) = result.to_dict()["models"][0]["edits"]
    original, control = edit["trials"]
    assert (edit["changed"], original["changed"], edit["verdict"]) == (0, 200, "undecided")
    assert control["control_cost"]["value"] == pytest.approx(2 / 3)
    assert "costs rules accuracy: 66.7 points in negated_tautology" in " ".join(str(result).split())
    assert "control alone" not in str(probe.evaluate(RuleModel(), pairs, edits="negated_tautology"))


def test_an_edit_is_judged_once(pairs, training):
    model, edits = probed(RuleModel(HABITS["giveaways"]), pairs, trained_on=training)
    keys = ("verdict", "log10_pvalue_holm")
    of_habits = {e["name"].split()[0]: e for e in model["reliance"] if e["source"] == "edit"}
    assert len(edits) == 7
    for name, edit in edits.items():
        assert [edit[key] for key in keys] == [of_habits[name][key] for key in keys]


@pytest.mark.parametrize("is_exported", [False, True])
def test_an_added_clause_is_not_checked_for_paraphrase(tmp_path, is_exported):
    def renamed(label):
        return "paraphrase" if label == E else "not_paraphrase"

    rows, edits = [(p, h, renamed(label)) for p, h, label in world(300)], "tautology,typos"
    if is_exported:
        probe.generate_suite("edits", world(300), edits=edits, output=tmp_path / "e.jsonl")
        rows = [json.loads(line) for line in (tmp_path / "e.jsonl").read_text().splitlines()]
        rows = [row | {"label": renamed(row["label"])} for row in rows]
    result = probe.evaluate(RuleModel(lambda p, h: renamed(read(p, h))), rows, edits=edits)
    clause, typos = result.to_dict()["models"][0]["edits"]
    assert (clause["verdict"], clause["pairs"], typos["verdict"]) == ("not_checked", 0, "absent")
    assert "Not checked: tautology (an added clause need not keep this" in str(result)
