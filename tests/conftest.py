import os
from importlib.util import find_spec
from pathlib import Path

import hypothesis
import pytest
from click.testing import CliRunner
from helpers import EXAMPLE

import bias_audit
from bias_audit.cli import main

# Two test processes share the machine, and spinning OpenMP threads would starve each other.
os.environ["OMP_NUM_THREADS"] = "1"
os.environ.pop("BIAS_AUDIT_CORPUS", None)

_NEED_TORCH = ["models/huggingface", "models/infersent", "models/prompted", "training"]
collect_ignore = [] if find_spec("torch") else _NEED_TORCH

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")

_DATA = os.environ.get("BIAS_AUDIT_TEST_DATA")
_DATA = _DATA and Path(_DATA).resolve()


@pytest.fixture(scope="session")
def data():
    if not _DATA:
        pytest.skip("BIAS_AUDIT_TEST_DATA is not set")
    return _DATA


@pytest.fixture(scope="session")
def snli_dev(data):
    return bias_audit.read_corpus(data / "snli" / "snli_1.0_dev.jsonl.gz")


@pytest.fixture(scope="session")
def snli_40k(data):
    return bias_audit.read_corpus(data / "snli" / "train_random_40k.jsonl.gz")


@pytest.fixture(scope="session")
def example():
    return bias_audit.read_corpus(EXAMPLE)


@pytest.fixture
def file(tmp_path):
    """A path whose ending says nothing about its content."""
    return tmp_path / "corpus.data"


@pytest.fixture
def cli(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, status=0, stdin=None):
        outcome = CliRunner().invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False)
        assert outcome.exit_code == status, outcome.output
        return outcome

    return invoke
