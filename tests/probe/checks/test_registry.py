"""A new check is one file and one line, as docs/architecture.md tells it."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from helpers import LABELS, ROOT, triples_of
from rule_models import RuleModel, world

from bias_audit import probe, read_corpus
from bias_audit.core import stats
from bias_audit.models.own import as_model
from bias_audit.probe.checks.check import Check, Reliance
from bias_audit.probe.diagnosis import diagnose
from bias_audit.probe.planning import Plan
from bias_audit.probe.profiles import run_checks

SCRIPT = """
import json, sys
from bias_audit import probe
rows, answers = json.load(sys.stdin)
result = probe.evaluate({name: probe.load_predictions(own) for name, own in answers.items()}, rows)
print(json.dumps([result.to_dict(), str(result), result.render("html"), result.methods()]))
"""


def test_the_manuals_check_is_judged_compared_and_worded(tmp_path):
    checks = shutil.copytree(ROOT / "bias_audit", tmp_path / "bias_audit") / "probe" / "checks"
    manual = (ROOT / "docs" / "architecture.md").read_text().split("### Adding a check")[1]
    file, line = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)[:2]
    (checks / "length.py").write_text(file)
    registry = checks / "registry.py"
    registry.write_text(registry.read_text().replace(",\n}", f",\n{line}}}"))

    rows = [(f"p{n}", f"h{n}{' and more' * (n >= 150)}", LABELS[n % 3]) for n in range(300)]
    answers = {
        "steady": [LABELS[n % 3] for n in range(300)],
        "tiring": [LABELS[(n + (n >= 240)) % 3] for n in range(300)],
    }
    printed = subprocess.check_output(
        [sys.executable, "-c", SCRIPT],
        input=json.dumps([rows, answers]),
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        text=True,
    )
    found, text, page, methods = json.loads(printed)
    steady, tiring = (model["reliance"][0] for model in found["models"])
    assert (steady["source"], steady["verdict"], tiring["verdict"]) == (
        "length",
        "absent",
        "present",
    )
    assert found["reliance_comparisons"][0]["relies_more"] == "tiring"
    assert [model["accuracy_if_long"] for model in found["models"]] == [1, 0.6]
    text, methods = " ".join(text.split()), " ".join(methods.split())
    assert "Their errors go with long hypotheses (in tiring)." in text
    assert "long hypotheses accuracy absent 0.0 present 40.0" in text
    assert "shorter half" in text and "What to do: Add long hypotheses to training." in text
    assert "It gets only 60% of the longer half right." in page
    assert "We split the hypotheses at their median length" in methods


class Shouting(Check):
    place = "the shouted pairs"

    @property
    def new_pairs(self):
        return read_corpus([(p, h.upper(), y) for p, h, y in triples_of(self.probe.corpus)])

    def findings(self, score):
        if score.name in self.answers:
            is_changed = self.answers[score.name].predicted != score.predicted
            yield Reliance.of("capitals", stats.Effect.mean(is_changed, self.probe.clusters))


def test_a_check_can_ask_pairs_of_its_own_of_the_models_that_run():
    corpus = read_corpus(world(90))
    live = RuleModel()  # it knows no word in capitals, and then says neutral
    models = {"live": as_model(live), "stored": probe.load_predictions(corpus.labels)}
    diagnosis = diagnose(models, Plan(corpus, corpus), {}, None, None)
    profiles = run_checks(diagnosis, {"shouting": Shouting})
    (found,) = profiles.ranked["live"]
    assert (found.verdict, found.size.value) == ("present", pytest.approx(2 / 3))
    assert profiles.ranked["stored"] == []
    assert sum(map(len, live.calls)) == 180
