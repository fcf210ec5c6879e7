import gzip
import json
from types import SimpleNamespace

import pytest
from helpers import TRIPLES, C, E, jsonl, read, records, write

import bias_audit
from bias_audit import BiasAuditError, read_corpus

GOOD = jsonl(records(TRIPLES))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n \n", "is empty"),
        ("[]", "is empty"),
        (GOOD + "\n{broken\n" + GOOD, "line 5: broken JSON"),
        ("# A comment\n" + GOOD, "line 1: broken JSON"),
        (GOOD * 30 + GOOD[:30], "line 91: broken JSON"),
        (GOOD * 30 + "[1]\n", "line 91: each row must be a JSON object"),
        ('[\n{"premise": "a"},\n{"premise": oops}]', "line 3: broken JSON"),
        ('{"left": "a", "right": "b"}', "Its columns are: left, right"),
        ('{"premise": "a", "hypothesis": "b", "predicted_label": "e"}', "no column of gold labels"),
        (GOOD + jsonl(records([("a", "b", "maybe")])), "line 4: unknown label 'maybe'"),
        (jsonl(records([("a", "b", "-")])), r"no labelled pair to audit \(1 unlabelled\)"),
        (jsonl(records([("a", "b", [E, C])])), "line 1: label holds a list"),
        (GOOD + jsonl(records([("\ud83d", "b", E)])), "line 4: premise holds half"),
        (GOOD.encode() * 30 + GOOD.replace("man", "mán").encode("cp1252"), "line 91, is not UTF-8"),
        (GOOD + '{"sentence1": "a", "sentence2": "b", "label": "e"}', "line 4 has no premise"),
        ("premise,hypothesis,label\n", "a header but no rows"),
        ("premise,hypothesis,label,label\na,b,e,c", "2 columns called"),
        (jsonl(records([("a", "b", C), ("a", "b", "not_entailment")])), "two-way labels"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_the_message_names_the_cause(file, content, message):
    with pytest.raises(BiasAuditError, match=message):
        read(file, content)


def test_a_missing_file(file):
    with pytest.raises(BiasAuditError, match="no such file"):
        read_corpus(file)


@pytest.mark.parametrize("opening", ['{"premise": "', '[{"premise": "', "premise,hypothesis\n", ""])
def test_an_endless_line_is_refused(file, opening):
    with pytest.raises(BiasAuditError, match="more than 10 MB"):
        read(file, gzip.compress(opening.encode()) + gzip.compress(b"a" * 2**22) * 2000)


@pytest.mark.parametrize("form", ["jsonl", "tsv"])
def test_a_row_of_ten_megabytes_is_audited(file, form):
    row = ("word " * 1_999_000 + "man", "a woman", C)
    content = jsonl(records([row])) if form == "jsonl" else "\t".join(row)
    result = bias_audit.antonyms(read(file, content))
    assert result.to_dict()["subsets"][0]["with_cue"] == {C: 1}


@pytest.mark.parametrize("depth", [64, 65, 100_000])
def test_json_is_read_to_a_depth_of_64(file, depth):
    nested = "[" * (depth - 1) + "]" * (depth - 1)
    content = GOOD * 30 + json.dumps(records(TRIPLES)[0])[:-1] + f', "extra": {nested}}}\n'
    if depth == 64:
        assert len(read(file, content)) == 91
    else:
        with pytest.raises(BiasAuditError, match="line 91: JSON nested more than 64"):
            read(file, content)


def test_a_file_that_changed_is_not_mixed_with_its_old_self(file):
    corpus = read(file, jsonl(row | {"genre": "a"} for row in records(TRIPLES)))
    write(file, GOOD)
    with pytest.raises(BiasAuditError, match="has changed since it was read"):
        bias_audit.overlap(corpus, by="genre")


@pytest.mark.parametrize(
    "opening", [b'{"premise": "', b'[{"premise": "', b"premise,hypothesis\n", b""]
)
def test_an_endless_line_on_standard_input_is_refused_before_it_fills_the_disk(
    opening, monkeypatch
):
    sizes = []

    def read_more(size):
        assert sum(sizes) < 20_000_000
        sizes.append(size)
        return (opening if len(sizes) == 1 else b"").ljust(size, b"a")

    monkeypatch.setattr("sys.stdin", SimpleNamespace(buffer=SimpleNamespace(read=read_more)))
    with pytest.raises(BiasAuditError, match="more than 10 MB"):
        read_corpus("-")
