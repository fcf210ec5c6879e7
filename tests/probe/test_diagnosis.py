"""Suites, several models, samples and the page."""

import csv
import json
import random
import re
import statistics

import pytest
from helpers import ROOT, C, E, N, jsonl, records, triples_of, write
from rule_models import HABITS, RuleModel, guess, world

from bias_audit import BiasAuditError, probe, read_corpus
from bias_audit.data.originals import OriginalRows

SUITES = ["comparisons", "syntax", "lexical", "logic"]


def prose(result):
    return " ".join(str(result).split())


def knowing(*corpora, habit=lambda premise, hypothesis: None):
    """A model that has the right answers, unless its habit gives another."""
    gold = {}
    for corpus in corpora:
        gold |= {(p, h): label for p, h, label in triples_of(corpus)}
    return RuleModel(lambda p, h: habit(p, h) or gold[p, h].replace("not_entailment", N))


def words(sentence):
    return set(re.findall(r"\w+", sentence.lower()))


@pytest.fixture(scope="module")
def suites():
    return {name: probe.generate_suite(name) for name in SUITES}


def test_a_model_that_is_always_right_has_no_habit(suites):
    (model,) = probe.evaluate(knowing(*suites.values()), suites="all").to_dict()["models"]
    assert [(each["name"], each["accuracy"]) for each in model["suites"]] == [
        (s, 1) for s in SUITES
    ]
    assert {each["verdict"] for each in model["reliance"]} == {"absent"}


def test_a_model_that_is_blind_to_order_answers_twins_alike():
    result = probe.evaluate(RuleModel(lambda p, h: C if " not " in h else E))
    assert "It relies on words without their order (50 points)." in prose(result)


def test_intervals_count_templates_and_not_pairs(suites):
    """Right on some templates and wrong on others, the accuracy is as unsure as they are few."""
    corpus = suites["syntax"]
    templates = [row["template"] for row in rows_of(corpus)]
    failed = set(random.Random(0).sample(sorted(set(templates)), len(set(templates)) // 2))
    labels = [
        label if template not in failed else (N if label == E else E)
        for label, template in zip(corpus.labels, templates, strict=True)
    ]
    (model,) = probe.evaluate(probe.load_predictions(labels), corpus).to_dict()["models"]
    low, high = model["accuracy_interval"]
    assert high - low > 0.25  # by pairs it would be 0.05


def rows_of(corpus):
    return [row for block in OriginalRows(corpus, {}) for row in block.to_dict("records")]


@pytest.mark.parametrize(
    ("name", "ending"), list(zip(SUITES, ["jsonl", "csv", "tsv", "parquet"], strict=True))
)
def test_a_suite_goes_out_with_ids_and_its_answers_come_back(cli, tmp_path, suites, name, ending):
    assert "--predictions ANSWERS" in " ".join(
        cli("suite", name, "-o", f"s.{ending}").stdout.split()
    )
    rows = rows_of(suites[name])[::-1]
    write(tmp_path / "a.jsonl", jsonl({"id": row["id"], "prediction": E} for row in rows))
    printed = cli("probe", f"s.{ending}", "--predictions", "a.jsonl", "--format", "json")
    (stored,) = json.loads(printed.stdout)["models"]
    (live,) = probe.evaluate(RuleModel(lambda p, h: E), suites=name).to_dict()["models"]
    assert stored["matched"]["by"] == "id"
    assert stored["suites"][0]["groups"] == live["suites"][0]["groups"]
    assert stored["reliance"] == live["reliance"]


@pytest.mark.parametrize(("name", "pairs"), [("lexical", 66), ("logic", 108)])
def test_a_suite_that_a_release_wrote_is_scored_whole(cli, tmp_path, name, pairs):
    """Never write these files again. They are a release's own, with words that have gone."""
    path = ROOT / "tests" / "stored" / f"released_{name}_suite.csv"
    rows = list(csv.DictReader(path.read_text().splitlines()))
    answers = [{"id": row["id"], "prediction": row["label"]} for row in rows]
    answers[0]["prediction"] = N  # of an entailed pair
    write(tmp_path / "a.jsonl", jsonl(answers[::-1]))
    printed = cli("probe", str(path), "--predictions", "a.jsonl", "--format", "json")
    (suite,) = json.loads(printed.stdout)["models"][0]["suites"]
    assert (suite["name"], suite["pairs"], suite["accuracy"]) == (name, pairs, (pairs - 1) / pairs)
    assert len(suite["heuristics"]) == {"lexical": 1, "logic": 3}[name]


@pytest.mark.parametrize("name", SUITES)
@pytest.mark.parametrize("options", [{"seed": 1}, {"size": 900}, {"seed": 2, "size": 3000}])
def test_a_suite_to_train_on_has_no_pair_of_the_one_that_is_probed(suites, name, options):
    usual, other = suites[name], probe.generate_suite(name, **options)
    pairs = [set(zip(each.premises, each.hypotheses, strict=True)) for each in (usual, other)]
    assert pairs[0].isdisjoint(pairs[1])


def test_two_suites_in_one_file_are_scored_apart(suites):
    corpus = read_corpus(rows_of(suites["lexical"]) + rows_of(suites["logic"]))
    labels = suites["lexical"].labels + [E] * len(suites["logic"])
    (model,) = probe.evaluate(probe.load_predictions(labels), corpus).to_dict()["models"]
    assert [each["accuracy"] for each in model["suites"]] == pytest.approx([1, 1 / 3])


def test_suites_need_an_inference_task():
    with pytest.raises(BiasAuditError, match="edits suit any task"):
        probe.evaluate(RuleModel(), [("a", "b", "paraphrase")], suites="logic")


def test_a_sample_bounds_the_work_and_keeps_twins_together():
    model = RuleModel(lambda p, h: E)
    result = probe.evaluate(model, world(300), suites="comparisons", sample=100)
    assert sum(map(len, model.calls)) == 200
    groups = result.to_dict()["models"][0]["suites"][0]["groups"]
    assert sum(group["twins"]["count"] for group in groups) == 50
    assert "At most 100 pairs" in prose(result)


def test_stored_predictions_are_matched_before_they_are_sampled():
    rows = world(300)
    labels = [label if number < 150 else "?" for number, (*_, label) in enumerate(rows)]
    pairs = probe.evaluate(probe.load_predictions(labels), rows, sample=40, seed=3).pairs
    assert len(pairs) == 40
    assert pairs.correct.tolist() == (pairs.row <= 150).tolist()


def negating(share):
    """Follows a negation in this share of the pairs."""
    habit = HABITS["negated_tautology"]
    return RuleModel(lambda p, h: habit(p, h) if int(p.split()[-1][:-1]) < 300 * share else None)


def test_which_of_two_models_relies_more():
    models = {"a": negating(0.8), "b": negating(0.5)}
    result = probe.evaluate(models, world(300), edits="negated_tautology,typos")
    negation, typos = result.to_dict()["reliance_comparisons"]
    assert negation["difference"]["value"] == pytest.approx(0.3 * 2 / 3)
    assert (negation["relies_more"], typos["relies_more"]) == ("a", None)
    assert "Of 2 checks, a has the stronger habit in 1, and b in none." in prose(result)
    assert "a relies more than the other on negation (by 20 points)." in prose(result)


def test_the_difference_is_tested_pair_by_pair():
    """Their own intervals overlap, but every pair on which they differ points one way."""
    models = {"a": negating(0.8), "b": negating(0.72)}
    found = probe.evaluate(models, world(300), edits="negated_tautology").to_dict()
    a, b = (model["reliance"][0]["size"] for model in found["models"])
    assert a["low"] < b["value"]
    assert found["reliance_comparisons"][0]["relies_more"] == "a"


def test_the_spread_over_runs_leaves_out_the_reference():
    shares = [0.3, 0.6, 0.9]
    models = {f"run{share}": negating(share) for share in shares} | {"person": RuleModel()}
    found = probe.evaluate(
        models, world(300), edits="negated_tautology", reference="person"
    ).to_dict()
    sizes, spread = [share * 2 / 3 for share in shares], found["spread"][1]
    assert (spread["models"], spread["mean"]) == (3, pytest.approx(0.4))
    assert spread["standard_deviation"] == pytest.approx(statistics.stdev(sizes))
    assert [each["second"] for each in found["reliance_comparisons"]] == ["person"] * 3


def test_an_association_that_the_reference_shares_is_not_held_against_a_model():
    rows = world(600, giveaway=True)
    probed = [(p, h.replace("today", "sleepily"), label) for p, h, label in world(600, seed=2)]
    models = {name: RuleModel(HABITS["giveaways"]) for name in ("model", "person")}
    alone = probe.evaluate(models["model"], probed, trained_on=rows)
    assert "Its errors go with" in prose(alone)
    result = probe.evaluate(models, probed, trained_on=rows, reference="person")
    assert "Its errors go with" not in prose(result)
    assert result.to_dict()["models"][0]["reliance"][0]["beyond_reference"] is False


def test_a_reference_must_be_one_of_the_models():
    with pytest.raises(BiasAuditError, match="The models are: a, b"):
        probe.evaluate({"a": RuleModel(), "b": RuleModel()}, world(3), reference="c")


def test_ten_runs_get_a_spread_and_no_wall_of_tables(cli, data):
    runs = data / "challenge" / "snli_dev_ten_berts.jsonl.gz"
    printed = cli("probe", runs, "--prediction-column", "bert*").stdout
    assert "The 10 models get from" in printed
    assert "The mean is 91.2%, and the standard deviation" in " ".join(printed.split())
    assert len(printed.splitlines()) <= 60
    details = cli("probe", runs, "--prediction-column", "bert*", "--details").stdout
    assert "Spread over the models" in details
    assert len(details.splitlines()) < 80


def test_the_page_shows_the_pairs_that_broke_and_their_text_stays_text():
    rows = [(premise.replace("near", "<s>near"), *rest) for premise, *rest in world(300)]
    model = RuleModel(HABITS["negated_tautology"], name="<i>")
    page = probe.evaluate(model, rows, edits="negated_tautology", suites="logic").render("html")
    assert page.count("<mark> and false is not true</mark>") == 3
    assert "<s>" not in page and "<i>" not in page
    assert all(f'id="{anchor}"' in page for anchor in ("summary", "corpus", "logic", "edits"))


def test_the_command_writes_a_page(cli, tmp_path):
    write(tmp_path / "dev.jsonl", jsonl(row | {"mine": E} for row in records(world(30))))
    cli("probe", "dev.jsonl", "--prediction-column", "mine", "-o", "page.html")
    assert "It gets 33.3% of 30 pairs right" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize("format", ["text", "markdown", "latex", "csv", "json"])
def test_every_format_has_the_edits(format):
    models = {name: RuleModel(HABITS[name]) for name in ("tautology", "long_premise", "giveaways")}
    result = probe.evaluate(models, world(60), edits="all", suites="logic", sample=60, examples=1)
    assert "typos" in result.render(format)


def test_a_large_figure_from_a_few_pairs_says_how_few():
    training = [(f"t{n}", f"cue {n}", C) for n in range(30)]
    training += [(f"u{n}", f"plain {n}", E) for n in range(30)]
    rows = [(f"p{n}", f"{'cue' if n < 9 else 'plain'} {n}", E) for n in range(200)]
    answers = probe.load_predictions([C] * 9 + [E] * 191)
    own = {"own": lambda premise, hypothesis: "cue" in hypothesis}
    result = probe.evaluate(answers, rows, trained_on=training, cues=own)
    assert "own (100 points, on only 9 pairs)" in prose(result)


def test_two_files_of_one_name_are_told_apart_in_the_title_of_the_page(tmp_path):
    rows, files = world(30), []
    for seed in ("seed1", "seed2"):
        folder = tmp_path / ("long_name_" * 8) / seed
        folder.mkdir(parents=True)
        files.append(probe.load_predictions(write(folder / "answers.txt", f"{E}\n" * 30)))
    assert "answers.txt (1), answers.txt (2)</h1>" in probe.evaluate(files, rows).render("html")


def test_the_command_that_reads_a_suite_back_stays_on_one_line(tmp_path, cli):
    path = tmp_path / ("long_name_" * 12 + ".jsonl")
    assert f"probe {path} --predictions ANSWERS\n" in cli("suite", "logic", "-o", path).stdout


def test_blindness_to_one_kind_of_twin_is_not_hidden_by_the_others():
    suite = probe.generate_comparisons()
    # Two of every six pairs are of the type "not".
    answers = [
        E if " not " in h else y for h, y in zip(suite.hypotheses, suite.labels, strict=True)
    ]
    (model,) = probe.evaluate(probe.load_predictions(answers)).to_dict()["models"]
    verdicts = {each["name"].split()[-1]: each["verdict"] for each in model["reliance"]}
    assert verdicts == {"not": "present", "same": "absent", "more-less": "absent"}


def test_a_lean_to_entailment_does_not_pass_for_the_heuristics_of_syntax(suites):
    rows = world(300)
    leaning = knowing(
        read_corpus(rows), suites["syntax"], habit=lambda p, h: guess(p, h) != C and E
    )
    result = probe.evaluate(leaning, rows, suites="syntax")
    (model,) = result.to_dict()["models"]
    assert {e["verdict"] for e in model["reliance"] if e["source"] == "suite"} == {"undecided"}
    assert "says entailment so often on the corpus too" in prose(result)


def test_many_models_keep_what_is_undecided_and_keep_the_reference_apart():
    models = {f"run{n}": RuleModel() for n in range(6)} | {"person": RuleModel(lambda p, h: N)}
    training = world(900, seed=1, giveaway=True)
    result = probe.evaluate(
        models, world(12, giveaway=True), edits="tautology", trained_on=training, reference="person"
    )
    assert re.search(r"Of their \d+ checks, \d+ are undecided", prose(result))
    assert re.search(
        r"hypothesis alone, pointing right \d+ 100.0 100.0 100.0 ", prose(result.details)
    )
    assert {each["second"] for each in result.to_dict()["model_comparisons"]} == {"person"}


def test_an_unanswered_twin_is_no_sign_of_reading_the_order():
    answers = [E, E, C, C, C, C] * 334
    full = probe.load_predictions(answers)
    shy = probe.load_predictions([a if n % 7 else "Unsure." for n, a in enumerate(answers)])
    result = probe.evaluate({"full": full, "shy": shy}).to_dict()
    assert {e["size"]["value"] for model in result["models"] for e in model["reliance"]} == {0.5}
    assert {each["difference"]["value"] for each in result["reliance_comparisons"]} == {0}


def test_checks_that_the_reference_lacks_are_said_not_to_be_compared():
    rows = world(90)
    models = {"person": probe.load_predictions([row[2] for row in rows]), "rules": RuleModel()}
    result = probe.evaluate(models, rows, edits="tautology", reference="person")
    assert "In 1 of 1 check the reference is not judged" in prose(result)
