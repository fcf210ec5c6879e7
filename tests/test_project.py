"""The examples, the wheel, and the public names."""

import os
import pickle
import shutil
import subprocess
import sys
import zipfile

import pytest
from helpers import EXAMPLE, ROOT, needs_torch, plain_tokens

import bias_audit


def run_example(folder, name, *arguments):
    command = [sys.executable, ROOT / "examples" / name, *arguments]
    return subprocess.check_output(command, cwd=folder, text=True)


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("audit_corpus.py", [EXAMPLE, "report.html"], "Hypothesis alone   present"),
        ("mend_corpus.py", [EXAMPLE, "mended.jsonl"], "of 270 pairs"),
        ("own_cue.py", [EXAMPLE], "purpose"),
        ("corpus_tables.py", [EXAMPLE], "33.3 / 33.3 / 33.3"),
        pytest.param(
            "probe_model.py",
            [ROOT / "tests/stored/format_1.pt", "figure.png"],
            "more-less",
            marks=needs_torch,
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_example_runs(tmp_path, name, arguments, expected):
    assert expected in run_example(tmp_path, name, *arguments)


def test_the_papers_corpus_tables_on_a_random_sample_of_snli(tmp_path, data):
    output = run_example(tmp_path, "corpus_tables.py", data / "snli" / "train_random_40k.jsonl.gz")
    for figures in ("39.8 / 38.4 / 21.9", "49.3 / 42.5 / 8.2", "12.0 / 61.4", "3.3 / 58.2"):
        assert figures in output


@needs_torch
def test_the_papers_model_experiments_run(tmp_path):
    words = dict.fromkeys(plain_tokens(EXAMPLE.read_text().lower()))
    (tmp_path / "vectors").write_text("".join(f"{w} {len(w)} {ord(w[0]) / 99}\n" for w in words))
    sizes = ["--epochs", "1", "--comparisons-size", "120"]
    output = run_example(tmp_path, "train_and_probe.py", EXAMPLE, EXAMPLE, "vectors", *sizes)
    assert output.splitlines()[-1].startswith("retrained-held-out-words")


def test_the_wheel_runs_outside_the_checkout(tmp_path):
    source = tmp_path / "source"
    shutil.copytree(ROOT / "bias_audit", source / "bias_audit")
    for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, source]
    subprocess.run(build, check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    program = "import bias_audit as b; b.report().save('r.html'); print(b.__file__)"
    program += "; b.probe.generate_comparisons()"
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    home = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, env=environment)
    assert home.decode().startswith(str(tmp_path / "site"))
    assert (tmp_path / "site" / "bias_audit" / "py.typed").exists()


@pytest.mark.parametrize("package", [bias_audit, bias_audit.probe])
def test_every_public_name_is_in_the_manual(package):
    manual = (ROOT / "docs" / "output.md").read_text()
    for name in package.__all__:
        assert getattr(package, name).__doc__
        assert f"`{name}" in manual or f".{name}" in manual, name


def test_a_corpus_can_be_sent_to_another_process_after_an_audit():
    corpus = bias_audit.read_corpus(EXAMPLE)
    before = bias_audit.report(corpus).to_dict()
    assert bias_audit.report(pickle.loads(pickle.dumps(corpus))).to_dict() == before
