"""`split`: nothing leaks, nothing is lost unseen, and the files change together."""

import json
from itertools import permutations

import pandas as pd
import pytest
from helpers import LABELS, jsonl, records, write
from hypothesis import given
from hypothesis import strategies as st

import bias_audit
from bias_audit import BiasAuditError
from bias_audit.data.matching import is_leaked, matches

NAMES = ("train", "dev", "test")
ROWS = [
    {"id": f"{i:03}", "premise": f"p{i // 3}", "hypothesis": f" h{i}", "label": LABELS[i % 3]}
    | {"votes": [{"n": i}, {"by": None}], "note": "-1,5"}
    for i in range(300)
]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def require_no_leak(result):
    kept = result.pairs[result.pairs.split != "dropped"]
    parts = [bias_audit.read_corpus(part) for _, part in kept.groupby("split")]
    for one, other in permutations(parts, 2):
        assert not is_leaked(one, other).any()
        is_strict = result.to_dict()["grouped_by"] == "sentence"
        assert not matches(one, other)["any_sentence" if is_strict else "same_premise"].any()


def test_every_row_is_written_once_with_its_values(tmp_path):
    unlabelled = ROWS[0] | {"label": "-"}
    result = bias_audit.split([*ROWS, unlabelled], tmp_path)
    files = [(tmp_path / f"{name}.jsonl").read_text().splitlines() for name in NAMES]
    assert list(map(len, files)) == [241, 30, 30]
    written = [json.loads(line) for lines in files for line in lines]
    written.remove(unlabelled)
    assert sorted(written, key=lambda row: row["id"]) == ROWS
    assert result.to_dict()["splits"][1]["labels"] == dict.fromkeys(LABELS, 10) | {"-": 0}


@pytest.mark.parametrize("ending", ["jsonl", "csv", "tsv", "parquet"])
def test_the_same_seed_gives_the_same_bytes(tmp_path, ending):
    for folder, seed in (("a", 1), ("b", 1), ("c", 2)):
        bias_audit.split(ROWS, tmp_path / folder, seed=seed, ending=ending)
    assert contents(tmp_path / "a") == contents(tmp_path / "b") != contents(tmp_path / "c")
    assert len(bias_audit.read_corpus(tmp_path / "a" / f"dev.{ending}")) == 30


sentences = st.lists(st.sampled_from("abc"), min_size=2, max_size=6).map(" ".join)


@given(st.lists(st.tuples(sentences, sentences, st.sampled_from(LABELS)), max_size=60))
def test_no_two_splits_share_a_premise_or_a_near_duplicate(pairs):
    apart = [(f"p{i}", f"h{i}", LABELS[i % 3]) for i in range(9)]
    result = bias_audit.split([*pairs, *apart], sizes="50,25,25")
    require_no_leak(result)
    found = result.to_dict()
    used = sum(each["pairs"] for each in found["splits"])
    assert used + found["dropped"]["near_duplicate"] == len(pairs) + 9


def test_small_splits_get_their_share_of_large_groups_and_of_rare_labels():
    large = [(f"big{i // 5}", f"h{i}", LABELS[i % 2]) for i in range(500)]
    single = [(f"p{i}", f"s{i}", LABELS[2 if i < 20 else i % 2]) for i in range(500)]
    pairs = bias_audit.split([*large, *single]).pairs
    test = pairs[pairs.split == "test"]
    assert (len(test), test.premise.str.startswith("big").sum()) == (100, 50)
    assert (test.label == LABELS[2]).sum() == 2


def test_it_says_when_shared_hypotheses_tie_the_corpus_together():
    result = bias_audit.split([(f"p{i // 3}", f"h{i % 3}", LABELS[i % 3]) for i in range(300)])
    assert "Shared sentences tie 100.0% of the pairs" in result.warnings[0]
    assert result.to_frame().pairs.tolist() == [240, 30, 30]
    require_no_leak(result)


def test_large_premises_alone_are_no_reason_to_let_sentences_recur():
    result = bias_audit.split([(f"p{i // 60}", f"h{i}", LABELS[i % 3]) for i in range(1200)])
    assert (result.to_dict()["grouped_by"], result.warnings) == ("sentence", [])


def test_a_chain_of_near_duplicates_is_cut_and_the_dropped_pairs_are_counted():
    chain = [(f"w{i} w{i + 1} w{i + 2} w{i + 3}", "It is so.", LABELS[i % 3]) for i in range(300)]
    result = bias_audit.split(chain)
    dropped = result.to_dict()["dropped"]["near_duplicate"]
    assert dropped == (result.pairs.split == "dropped").sum() > 0
    assert f"{dropped} pairs" in result.warnings[1]
    assert (result.pairs.split == "test").sum() == 30
    require_no_leak(result)


@pytest.mark.parametrize(
    ("premise", "message"), [("The same.", "has only 1"), ("It is number {}.", "so alike")]
)
def test_a_corpus_that_cannot_be_split_writes_nothing(tmp_path, premise, message):
    with pytest.raises(BiasAuditError, match=message):
        bias_audit.split([(premise.format(i), "h", LABELS[0]) for i in range(50)], tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_refusal_leaves_all_the_old_files_and_no_new_folder(tmp_path):
    bias_audit.split(ROWS, tmp_path, ending="csv")
    before, rows = contents(tmp_path), [*ROWS[:-1], ROWS[-1] | {"note": "=1+1"}]
    for folder in (tmp_path, tmp_path / "new" / "er"):
        with pytest.raises(BiasAuditError, match="row 300: the column 'note'"):
            bias_audit.split(rows, folder, seed=1, ending="csv", overwrite=True)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("command", [["split", "all.jsonl"], ["comparisons", "--size", "120"]])
def test_a_split_that_is_there_is_replaced_only_on_request(cli, tmp_path, command):
    write(tmp_path / "all.jsonl", jsonl(ROWS))
    official = write(tmp_path / "test.jsonl", "official")
    assert "replace test.jsonl" in cli(*command, "-o", ".", status=1).stderr
    official.chmod(0o444)
    assert "write-protected" in cli(*command, "-o", ".", "--overwrite", status=1).stderr
    assert (sorted(contents(tmp_path)), official.read_text()) == (
        ["all.jsonl", "test.jsonl"],
        "official",
    )
    official.chmod(0o644)
    cli(*command, "-o", ".", "--overwrite")
    assert len(bias_audit.read_corpus(official)) > 0


def test_the_other_outputs_may_go_into_the_new_folder(cli, tmp_path):
    write(tmp_path / "all.jsonl", jsonl(ROWS))
    told = cli("split", "all.jsonl", "-o", "out", "--pairs", "out/p.csv", "--result", "out/r.md")
    names = sorted(contents(tmp_path / "out"))
    assert names == ["dev.jsonl", "p.csv", "r.md", "test.jsonl", "train.jsonl"]
    assert all(name in told.stderr for name in names)


def test_the_screen_leaves_what_the_splits_still_share_to_the_details():
    chain = [(f"w{i} w{i + 1} w{i + 2} w{i + 3}", "It is so.", LABELS[i % 3]) for i in range(300)]
    result = bias_audit.split(chain)
    assert len(str(result).splitlines()) <= 60
    assert "still share" not in str(result)
    assert "still share" in str(result.details)


def test_a_corpus_without_labels_keeps_just_its_columns(tmp_path):
    frame = pd.DataFrame(ROWS).drop(columns="label")
    bias_audit.split(frame, tmp_path, sizes=(0.9, 0.1))
    assert sorted(contents(tmp_path)) == ["test.jsonl", "train.jsonl"]
    assert list(pd.read_json(tmp_path / "test.jsonl", lines=True)) == list(frame)


@pytest.mark.parametrize("format", ["text", "markdown", "latex", "csv", "json"])
def test_the_command_prints_every_format(cli, tmp_path, format):
    write(tmp_path / "all.jsonl", jsonl(ROWS))
    outputs = ["--pairs", "p.csv", "--plot", "f.svg"] if format == "text" else []
    assert "240" in cli("split", "all.jsonl", "-o", "a/b", "--format", format, *outputs).stdout


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("-o .", 1, "also an input"),
        ("-o dev.jsonl", 1, "Cannot write"),
        ("-o . --sizes 90,10", 1, "would not be replaced"),
        ("-o out --sizes 80,10,5", 2, "add up to 100"),
        ("-o out --sizes nan,50,50", 2, "add up to 100"),
        ("-o out --seed -1", 2, "0 or more"),
        ("-o out --pairs out/dev.jsonl", 1, "also another output"),
    ],
)
def test_bad_options_change_no_file(cli, tmp_path, arguments, status, message):
    write(tmp_path / "dev.jsonl", jsonl(records((f"p{i}", "h", LABELS[0]) for i in range(30))))
    before = contents(tmp_path)
    assert message in cli("split", "dev.jsonl", *arguments.split(), status=status).stderr
    assert contents(tmp_path) == before
