import pytest
from helpers import TRIPLES, jsonl, records, write


@pytest.mark.parametrize("name", ["logic", "edits pairs.jsonl"])
def test_a_suite_is_summed_up_on_one_screen(cli, tmp_path, name):
    write(tmp_path / "pairs.jsonl", jsonl(records(TRIPLES)))
    text = cli("suite", *name.split(), "-o", "out.jsonl").stdout
    assert len(text.splitlines()) <= 60
    assert f" {len((tmp_path / 'out.jsonl').read_text().splitlines()):,} pairs.\n" in text
    assert "bias-audit probe out.jsonl --predictions" in text


def test_a_long_list_of_words_is_whole_only_in_the_details(cli, tmp_path):
    words = " ".join(f"word{number}" for number in range(70))
    write(tmp_path / "many.jsonl", jsonl(records([(words, words, "neutral")])))
    arguments = ["comparisons", "many.jsonl", "-o", "out", "--size", "60", "--overwrite"]
    assert len(cli(*arguments).stdout.splitlines()) <= 60
    assert cli(*arguments, "--details").stdout.count("\nword") == 70


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("-o out --result r.md", 2, "needs a CORPUS"),
        ("-o out --result out/dev.jsonl dev.jsonl", 1, "also another output"),
        ("-o . --overwrite dev.jsonl", 1, "also an input"),
        ("-o . --overwrite --adjectives dev.jsonl", 1, "also an input"),
    ],
)
def test_comparisons_refuses_before_it_writes(cli, tmp_path, arguments, status, message):
    write(tmp_path / "dev.jsonl", jsonl(records(TRIPLES)))
    refusal = cli("comparisons", "--size", "60", *arguments.split(), status=status).stderr
    assert message in refusal
    assert [path.name for path in tmp_path.iterdir()] == ["dev.jsonl"]
