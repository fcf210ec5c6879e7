import gzip
import json
import os
import subprocess
import sys

import pytest
from helpers import EXAMPLE, TRIPLES, C, E, jsonl, records, write

import bias_audit
from bias_audit.core import files

COMMAND = [sys.executable, "-m", "bias_audit"]


@pytest.mark.parametrize(
    ("line", "options"),
    [
        ("overlap --top 5 --top 10% --measure jaccard", {"top": [5, "10%"], "measure": "jaccard"}),
        (
            "antonyms --strict --lemmatize --by genre",
            {"strict": True, "lemmatize": True, "by": "genre"},
        ),
        ("negation --ngram never --side premise", {"ngram": "never", "side": "premise"}),
        ("ngrams --side new --max-n 3 --smoothing 0", {"side": "new", "max_n": 3, "smoothing": 0}),
        ("containment --examples 0", {"examples": 0}),
        ("length --side premise", {"side": "premise"}),
        ("baseline --seed 3", {"seed": 3}),
        ("report --only length --only overlap", {"only": ["overlap", "length"]}),
    ],
)
def test_a_command_prints_what_its_function_returns(cli, line, options):
    expected = getattr(bias_audit, line.split()[0])(str(EXAMPLE), **options)
    assert cli(*line.split(), EXAMPLE, "--format", "json").stdout == expected.render("json")


def test_with_no_corpus_the_example_says_what_it_is(cli):
    for audit in ("antonyms", "negation"):
        outcome = cli(audit, "--format", "json")
        assert "model-labelled" in outcome.stderr
        assert "model-labelled" in json.loads(outcome.stdout)["warnings"][0]
        assert json.loads(outcome.stdout)["subsets"][0]["with_cue"][C] > 10


def test_the_environment_names_the_default_corpus(cli, file, monkeypatch):
    monkeypatch.setenv("BIAS_AUDIT_CORPUS", str(write(file, jsonl(records(TRIPLES)))))
    outcome = cli("overlap")
    assert "3 pairs from 3 rows" in outcome.stdout
    assert "$BIAS_AUDIT_CORPUS" in outcome.stderr


def test_standard_input_keeps_its_other_columns(cli, tmp_path):
    cli(
        "report", "-", "--only=length", "--pairs=p.jsonl", stdin=gzip.compress(EXAMPLE.read_bytes())
    )
    last = json.loads((tmp_path / "p.jsonl").read_text().splitlines()[-1])
    assert (last["genre"], last["file"], last["row"]) == ("conversation", "standard input", 270)


def test_reading_options_can_be_aimed_at_one_file(cli, tmp_path):
    write(tmp_path / "a", "premise,hypothesis,label\nx,y,0\n")
    write(tmp_path / "b", "premise,hypothesis,truth\nx,y,0\n")
    both = ["overlap", "a", "b", "--format=json", "--label-column", "b:truth"]
    assert "must say which file" in cli(*both, "--label-names", "e,c", status=1).stderr
    for names, labels in [
        (["a:e,c", "b:c,e"], {E: 1, C: 1}),
        (["*:e,c"], {E: 2}),
        (["./a:e,c", "b:n,e", "neutral=contradiction"], {E: 1, C: 1}),
    ]:
        output = cli(*both, *(f"--label-names={each}" for each in names)).stdout
        assert json.loads(output)["corpus"]["labels"] == labels


@pytest.mark.parametrize(
    "line",
    [
        "overlap --top 0",
        "overlap --by a --by b",
        "overlap --label-names entailment,nuetral",
        "overlap --encoding utf-8 --encoding cp1252",
        "overlap --encoding nonsense",
        "overlap --pairs pairs.doc",
        "overlap --plot figure.doc",
        "overlap -o page.html",
        "overlap --paper --measure jaccard",
        "overlap - -",
        "ngrams --max-n 7",
        "report --only nonsense",
        "report --fail-above nan",
        "probe",
        "probe --model a --vectors x --vectors y",
        "probe --predictions a --vectors x",
    ],
)
def test_wrong_usage_is_status_2(cli, line):
    assert "Error: " in cli(*line.split(), status=2).stderr


def test_unusable_input_is_one_line_and_status_1(cli):
    outcome = cli("overlap", "missing\x1b[0m", status=1)
    assert (outcome.stdout, outcome.stderr) == (
        "",
        "Error: missing\\x1b[0m: no such file. Check the path.\n",
    )


@pytest.mark.parametrize(
    "line",
    [
        "overlap s1.csv -o s1.csv",
        "overlap s1.csv --pairs labels.csv",
        "overlap s1.csv -o link",
        "baseline s1.csv --save-hard s2.csv",
        "negation --ngram-file s2.csv -o s2.csv",
        "probe s1.csv --predictions labels.csv --save-predictions labels.csv",
    ],
)
def test_an_input_is_never_replaced(cli, tmp_path, line):
    contents = {"s1.csv": "a b\n", "s2.csv": "b\n", "labels.csv": "e\n"}
    for name, content in contents.items():
        write(tmp_path / name, content)
    (tmp_path / "link").symlink_to("s1.csv")
    assert "is also an input" in cli(*line.split(), status=1).stderr
    assert {name: (tmp_path / name).read_text() for name in contents} == contents


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    target = write(tmp_path / "result", "old")
    with (
        pytest.raises(bias_audit.BiasAuditError, match="No space"),
        files.replacing(target) as draft,
    ):
        draft.write_text("half")
        raise OSError(28, "No space left on device")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"result": "old"}


def test_ctrl_c_ends_quietly(cli, monkeypatch):
    def interrupted(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr("bias_audit.analyzers.shortcuts.length.audit", interrupted)
    assert cli("length", EXAMPLE, status=130).output == ""


def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    outcome = subprocess.run([*COMMAND, "overlap", EXAMPLE], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (outcome.returncode, outcome.stderr) == (0, b"")


def test_json_is_the_same_bytes_in_every_process_and_on_any_number_of_cores():
    def run(number):
        environment = os.environ | {"PYTHONHASHSEED": number, "OPENBLAS_NUM_THREADS": number}
        program = f"import os; os.cpu_count = lambda: {number}; import bias_audit.__main__"
        return subprocess.check_output(
            [sys.executable, "-c", program, "report", EXAMPLE, "--format=json"], env=environment
        )

    assert run("1") == run("4")


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], "numpy"),
        (["train", "--help"], "torch|pandas|matplotlib|nltk"),
        (["antonyms"], "torch|matplotlib"),
    ],
)
def test_heavy_libraries_load_only_when_needed(arguments, unwanted):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("| ")[2].strip() for line in log.splitlines()}
    assert "click" in imported
    assert imported.isdisjoint(unwanted.split("|"))


def test_a_column_that_is_not_asked_for_can_hold_anything(cli, file):
    write(file, jsonl(row | {"type": ["a", "list"]} for row in records(TRIPLES)))
    assert "3 pairs" in cli("overlap", file).stdout
