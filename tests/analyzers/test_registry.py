"""A new shortcut is one file and one line, as docs/architecture.md tells it."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from helpers import LABELS, ROOT, N, jsonl, records

import bias_audit
from bias_audit import probe
from bias_audit.analyzers.shortcuts import antonym_matches

ROWS = [(f"p{i}", f"h{i}{' ?' * (LABELS[i % 3] == N)}", LABELS[i % 3]) for i in range(300)]


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    """Runs a copy of the package to which the manual's example was added."""
    folder = tmp_path_factory.mktemp("extended")
    analyzers = shutil.copytree(ROOT / "bias_audit", folder / "bias_audit") / "analyzers"
    manual = (ROOT / "docs" / "architecture.md").read_text()
    file, line = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)[:2]
    (analyzers / "shortcuts" / "question.py").write_text(file)
    registry = analyzers / "registry.py"
    registry.write_text(registry.read_text().replace(",\n}", f",\n{line}}}"))
    (folder / "corpus").write_text(jsonl(records(ROWS)))
    (folder / "guesses").write_text(f"{N}\n" * len(ROWS))

    def run(line):
        command = [sys.executable, "-m", "bias_audit", *line.split()]
        environment = os.environ | {"PYTHONPATH": str(folder)}
        return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)

    run.folder = folder
    return run


def test_it_is_in_the_report_the_gate_and_the_pairs(extended):
    outcome = extended("report corpus --only question --fail-above 5 --pairs p.csv -o r.html")
    assert (outcome.returncode, "question mark (question)" in outcome.stderr) == (3, True)
    assert ",question," in (extended.folder / "p.csv").read_text()
    assert "100.0% are neutral" in (extended.folder / "r.html").read_text()


def test_it_is_a_command(extended):
    assert "question " in extended("--help").stdout
    result = json.loads(extended("question corpus --format json").stdout)
    assert result["subsets"][0]["with_cue"][N] == 100


def test_the_probe_checks_it(extended):
    outcome = extended("probe corpus --predictions guesses --trained-on corpus --format json")
    cues = {cue["name"]: cue for cue in json.loads(outcome.stdout)["models"][0]["cues"]}
    assert cues["question"]["favoured_label"] == N


def test_a_report_with_a_model_finds_antonyms_once(monkeypatch):
    calls, look_up = [], antonym_matches.look_up
    monkeypatch.setattr(
        antonym_matches, "look_up", lambda *a, **k: calls.append(a) or look_up(*a, **k)
    )
    bias_audit.report(ROWS, model=probe.load_predictions([N] * len(ROWS))).to_dict()
    assert len(calls) == 1
