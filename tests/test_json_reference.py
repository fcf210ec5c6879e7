"""Real results of every analysis have no key that docs/json.md lacks."""

import json
import runpy

import pytest
from helpers import EXAMPLE, ROOT, C, E, N, commands, needs_torch
from json_reference import tables, undocumented
from rule_models import HABITS, RuleModel, guess, world

import bias_audit
from bias_audit import probe

CHECKPOINT = ROOT / "tests" / "stored" / "format_1.pt"


class FearsTheGiveaway:
    label_names = (E, N, C)

    def predict_proba(self, premises, hypotheses):
        return [[0.1, 0.1, 0.8] if "sleepily" in text else [0.5, 0.3, 0.2] for text in hypotheses]


def report_with_everything():
    rows = bias_audit.read_corpus(EXAMPLE).to_frame()[["premise", "hypothesis", "label"]]
    rows = rows.iloc[[*range(len(rows)), 1]].assign(half=[*"ab" * (len(rows) // 2), "a"])
    cues = {"asks": lambda p, h: " is " in h, "letters": lambda p, h: len(h)}
    options = {"eval": EXAMPLE, "by": "half", "fail_above": 5, "model": RuleModel(guess)}
    return bias_audit.report(rows, cues=cues, **options)


def probe_with_everything():
    models = [RuleModel(HABITS[name], name) for name in HABITS]
    options = {"suites": "syntax", "edits": "all", "sample": 120, "examples": 2}
    training = world(300, seed=1, giveaway=True)
    return probe.evaluate(models, world(120), trained_on=training, reference="typos", **options)


def saved_replies():
    rows = [
        {"id": n, "premise": p, "hypothesis": h, "label": y} for n, (p, h, y) in enumerate(world(6))
    ]
    replies = [{"id": n, "prediction": E if n else "I cannot say."} for n in range(6)]
    return probe.evaluate(probe.load_predictions(replies, id_column="id"), rows)


RESULTS = {
    "report": report_with_everything,
    "baseline --eval": lambda: bias_audit.baseline(EXAMPLE, eval=[EXAMPLE, EXAMPLE], examples=1),
    "leakage": lambda: bias_audit.leakage(
        EXAMPLE, [EXAMPLE, EXAMPLE], predictions=[RuleModel(guess)] * 2
    ),
    "split": lambda: bias_audit.split(EXAMPLE),
    "mend": lambda: bias_audit.mend(world(600, giveaway=True), only="ngrams"),
    "mend --weights": lambda: bias_audit.mend(EXAMPLE, only="negation", weights=True),
    "probe": probe_with_everything,
    "probe --predictions": saved_replies,
    "explain": lambda: probe.explain(
        FearsTheGiveaway(), world(60, giveaway=True), trained_on=world(300, 1, giveaway=True)
    ),
    "comparisons": lambda: probe.compare_vocabulary(world(30), EXAMPLE),
}
WITH_TORCH = {
    "train": lambda: probe.train(EXAMPLE, arch="bow", epochs=1, eval=EXAMPLE).history,
    "probe --model": lambda: probe.evaluate(probe.load_model(CHECKPOINT), EXAMPLE),
}


@pytest.mark.parametrize(
    "run", [*RESULTS, *(pytest.param(run, marks=needs_torch) for run in WITH_TORCH)]
)
def test_every_key_of_a_result_is_on_the_page(run):
    assert undocumented((RESULTS | WITH_TORCH)[run]().to_dict()) == set()


def test_every_key_of_a_written_suite_is_on_the_page(cli):
    written = cli("suite", "edits", EXAMPLE, "-o", "edits.jsonl", "--format", "json")
    assert undocumented(json.loads(written.stdout)) == set()


def test_the_page_is_what_its_script_writes():
    script = runpy.run_path(str(ROOT / "scripts" / "json_reference.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["reference"]() + "\n"


def test_no_two_tables_have_one_name():
    assert len(tables()) == (ROOT / "docs" / "json.md").read_text().count("\n### ")


def test_every_command_has_a_section():
    assert set(commands()) <= set(tables())


def test_a_key_counts_only_in_its_own_place():
    result = bias_audit.overlap(EXAMPLE).to_dict()
    result["subsets"][0]["share"][E]["pairs"] = result["corpus"]["files"][0]["size"] = 1
    assert undocumented(result) == {"subsets.share.pairs", "corpus.files.size"}
