import os
import shutil
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
from helpers import EXAMPLE, ROOT, TRIPLES, needs_torch, records, write

import bias_audit
from bias_audit import BiasAuditError, probe
from bias_audit.core import files

COMMAND = [sys.executable, "-m", "bias_audit"]
CHECKPOINT = ROOT / "tests" / "stored" / "format_1.pt"
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals, modes or a shell")


def replace(path, text="new"):
    with files.replacing(path) as draft:
        draft.write_text(text)


def refused():
    return pytest.raises(BiasAuditError, match="is also an input")


def test_a_file_that_a_call_read_is_refused_under_any_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    corpus = shutil.copy(EXAMPLE, tmp_path / "corpus")
    Path("soft").symlink_to(corpus)
    Path("hard").hardlink_to(corpus)
    Path("folder").mkdir()
    with files.guarding():
        bias_audit.read_corpus("corpus")
        monkeypatch.chdir("folder")
        for name in (corpus, "../corpus", "../soft", "../hard"):
            with refused():
                replace(name)
        replace("corpus")  # the same name, in another folder
    assert corpus.read_bytes() == EXAMPLE.read_bytes()


def test_an_unrelated_call_may_replace_what_an_earlier_one_read(tmp_path):
    path = shutil.copy(EXAMPLE, tmp_path / "out.json")
    earlier = bias_audit.overlap(path)
    bias_audit.length(TRIPLES).save(path)
    bias_audit.negation(TRIPLES).save(path)
    assert '"analysis": "negation"' in path.read_text()
    with refused():
        earlier.save(path)


def test_a_result_and_its_parts_keep_the_inputs_of_their_call(tmp_path):
    words = write(tmp_path / "words.txt", "not\n")
    result = files.guards_inputs(bias_audit.negation)(EXAMPLE, ngram_file=words, by="genre")
    for each in (result, *result.parts.values()):
        with refused():
            each.save(words)
    assert words.read_text() == "not\n"


@pytest.mark.parametrize("given", [lambda m: m, lambda m: [m], lambda m: {"name": m}])
@needs_torch
def test_the_files_of_a_model_that_was_loaded_earlier_are_inputs(tmp_path, given):
    path = shutil.copy(CHECKPOINT, tmp_path / "m.pt")
    model = probe.load_model(path)
    with refused():
        probe.evaluate(given(model), TRIPLES, save_predictions=path)
    with refused():
        probe.evaluate(given(model), TRIPLES).save(path, "json")
    assert path.read_bytes() == CHECKPOINT.read_bytes()


@needs_torch
def test_predictions_and_vectors_that_were_loaded_earlier_are_inputs(tmp_path):
    guesses = write(tmp_path / "guesses.txt", "neutral\n" * 3)
    vectors = write(tmp_path / "vectors.txt", "a 1 2\n")
    probe.train(EXAMPLE, arch="bow", vectors=vectors, epochs=1, output=tmp_path / "m.pt")
    models = [probe.load_predictions(guesses), probe.load_model(tmp_path / "m.pt", vectors=vectors)]
    result = probe.evaluate(models, TRIPLES)
    for path in (guesses, vectors):
        with refused():
            result.save(path)
    probe.train(EXAMPLE, arch="bow", epochs=1, output=tmp_path / "m.pt")  # an unrelated call


def test_a_column_called_paths_is_just_a_column(tmp_path):
    frame = pd.DataFrame(records(TRIPLES)).assign(paths=tmp_path / "out")
    probe.compare_vocabulary(frame, TRIPLES).save(tmp_path / "out")
    assert (tmp_path / "out").exists()


def test_redirected_standard_input_is_an_input(tmp_path):
    path = shutil.copy(EXAMPLE, tmp_path / "in.jsonl")
    with path.open() as stdin:
        command = [*COMMAND, "overlap", "-", "--pairs", path]
        outcome = subprocess.run(command, stdin=stdin, capture_output=True, text=True)
    assert (outcome.returncode, "is also an input" in outcome.stderr) == (1, True)
    assert path.read_bytes() == EXAMPLE.read_bytes()


def test_two_outputs_cannot_be_one_file(tmp_path):
    with pytest.raises(BiasAuditError, match="is also another output"):
        files.check_outputs([tmp_path / "a", tmp_path / "b", tmp_path / "x" / ".." / "a"])
    assert list(tmp_path.iterdir()) == []


@posix_only
def test_sigterm_leaves_the_old_file_and_nothing_else(tmp_path):
    target = write(tmp_path / "result", "old")
    program = """
import signal, sys
from bias_audit.core.files import replacing
with replacing(sys.argv[1]) as draft:
    draft.write_text("half")
    try:
        signal.raise_signal(signal.SIGTERM)
    except BaseException:
        raise RuntimeError("as torch.save does")
"""
    outcome = subprocess.run([sys.executable, "-c", program, target], capture_output=True)
    assert (outcome.returncode, outcome.stderr) == (143, b"")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"result": "old"}


def test_a_programs_own_handler_stays_and_threads_can_write(tmp_path):
    before = signal.signal(signal.SIGTERM, print)
    try:
        with files.replacing(tmp_path / "a"):
            assert signal.getsignal(signal.SIGTERM) is print
    finally:
        signal.signal(signal.SIGTERM, before)
    replace(tmp_path / "a")
    assert signal.getsignal(signal.SIGTERM) == before
    with ThreadPoolExecutor(1) as pool:
        pool.submit(replace, tmp_path / "b").result()
    assert (tmp_path / "b").read_text() == "new"


@posix_only
def test_a_new_file_has_the_usual_permissions_and_an_old_one_keeps_its_own(tmp_path):
    def mode(path):
        return stat.S_IMODE(path.stat().st_mode)

    replace(tmp_path / "new")
    assert mode(tmp_path / "new") == mode(write(tmp_path / "usual", ""))
    private = write(tmp_path / "private", "old")
    private.chmod(0o600)
    with files.replacing(private) as draft:
        assert (draft.parent, mode(draft)) == (tmp_path, 0o600)
    assert mode(private) == 0o600


@pytest.mark.parametrize("attempt", [replace, lambda path: files.check_outputs([path])])
def test_a_write_protected_file_is_never_replaced(tmp_path, attempt):
    protected = write(tmp_path / "protected", "old")
    protected.chmod(0o444)
    with pytest.raises(BiasAuditError, match="is write-protected"):
        attempt(protected)
    assert texts_in(tmp_path) == {"protected": "old"}


@pytest.mark.parametrize("attempt", [replace, lambda path: files.check_outputs([path])])
def test_a_folder_that_denies_writing_is_tried_once(tmp_path, monkeypatch, attempt):
    tries = []

    def deny(path, *_):
        tries.append(path)
        raise PermissionError(13, "Access is denied")

    with monkeypatch.context() as patch, pytest.raises(BiasAuditError, match="Access is denied"):
        patch.setattr(os, "open", deny)
        attempt(tmp_path / "out")
    assert len(tries) == 1


def test_the_longest_name_can_be_written(tmp_path):
    replace(tmp_path / ("a." + "b" * 253))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["new"]


@posix_only
@pytest.mark.parametrize(
    ("rest", "status", "message"),
    [
        (">&-", 1, "Error: Cannot write the result: standard output is closed.\n"),
        ("-o out.json <&- >&- 2>&-", 0, ""),
    ],
)
def test_closed_standard_streams(tmp_path, rest, status, message):
    command = ["sh", "-c", f'"$@" {rest}', "sh", *COMMAND, "overlap", EXAMPLE]
    outcome = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (outcome.returncode, outcome.stderr) == (status, message)
    assert (tmp_path / "out.json").exists() == (status == 0)


def replace_together(folder, names):
    with files.replacing_together() as draft_for:
        for name in names:
            draft_for(folder / name).write_text("new")


def texts_in(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_files_are_replaced_together(tmp_path):
    write(tmp_path / "train", "old")
    replace_together(tmp_path, ["train", "dev"])
    assert texts_in(tmp_path) == {"train": "new", "dev": "new"}


@pytest.mark.parametrize("failing", range(5))  # two old files are moved aside, and three moved in
def test_a_failed_rename_puts_all_the_old_files_back(tmp_path, monkeypatch, failing):
    for name in ("train", "test"):
        write(tmp_path / name, f"old {name}")
    renames, rename = iter(range(99)), Path.replace

    def fails_once(path, target):
        if next(renames) == failing:
            raise PermissionError("in use by another program")
        return rename(path, target)

    monkeypatch.setattr(Path, "replace", fails_once)
    with pytest.raises(BiasAuditError, match="in use by another program"):
        replace_together(tmp_path, ["train", "dev", "test"])
    assert texts_in(tmp_path) == {"train": "old train", "test": "old test"}
