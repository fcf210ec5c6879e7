import json
import re
from collections import Counter

import pytest
from helpers import C, E, triples_of, write

from bias_audit import BiasAuditError, probe, read_corpus

SENTENCE = re.compile(r"(.+) is (not )?(more|less) (\w+) than (.+) \.")


@pytest.fixture(scope="module", params=[False, True], ids=["shared words", "held-out words"])
def splits(request):
    names = ("train", "dev", "test")
    corpora = [probe.generate_comparisons(s, hold_out_words=request.param) for s in names]
    return request.param, list(map(triples_of, corpora))


def holds(sentence, amounts):
    x, negated, direction, _, z = SENTENCE.fullmatch(sentence).groups()
    return (amounts[x] > amounts[z] if direction == "more" else amounts[x] < amounts[z]) != bool(
        negated
    )


def test_the_splits_have_the_papers_sizes_and_share_no_sentence(splits):
    assert list(map(len, splits[1])) == [40_002, 2_004, 2_004]
    sentences = [{text for row in split for text in row[:2]} for split in splits[1]]
    assert len(set().union(*sentences)) == sum(map(len, sentences))


def test_every_label_holds_in_every_world_even_where_the_two_are_equal(splits):
    for premise, hypothesis, label in (row for split in splits[1] for row in split):
        x, *_, z = SENTENCE.fullmatch(premise).groups()
        worlds = [world for n in (0, 1, 2) if holds(premise, world := {x: n, z: 1})]
        assert {holds(hypothesis, world) for world in worlds} == {label == E}


def test_every_pair_has_its_twin_in_its_split(splits):
    for split in splits[1]:
        bags = {
            wanted: Counter((p, *sorted(h.split())) for p, h, label in split if label == wanted)
            for wanted in (E, C)
        }
        assert bags[E] == bags[C]


def test_words_are_held_out_only_when_asked(splits):
    held_out, (train, dev, test) = splits

    def words(rows):
        return {part for row in rows for part in SENTENCE.fullmatch(row[0]).group(1, 4, 5)}

    assert words(train).isdisjoint(words(dev + test)) == held_out


def test_the_seed_decides():
    first, again, other = (triples_of(probe.generate_comparisons(seed=s)) for s in (1, 1, 2))
    assert first == again != other


def test_short_word_lists():
    words = {"noun_phrases": ["Ann", "ann", "Bo", "Cy"], "adjectives": ["calm", "agile"]}
    with pytest.warns(match="only 36 pairs"):
        assert len(probe.generate_comparisons("train", **words)) == 24
    with pytest.raises(BiasAuditError, match="only 36 pairs"):
        probe.generate_comparisons(size=600, **words)
    with pytest.raises(BiasAuditError, match="too short"):
        probe.generate_comparisons(hold_out_words=True, **words)


def test_the_command_writes_three_splits_and_compares_word_rates(cli, tmp_path):
    write(tmp_path / "other", "than x\tx x\tentailment\n")
    output = cli("comparisons", "-o", "sets/a", "--size", 600, "other", "--format", "json").stdout
    rates = {row["word"]: row["reference_rate"] for row in json.loads(output)["words"]}
    assert (rates["x"], rates["than"], rates["is"]) == (0.75, 0.25, 0)
    for split in ("train", "dev", "test"):
        written = read_corpus(tmp_path / "sets" / "a" / f"{split}.jsonl")
        assert triples_of(written) == triples_of(probe.generate_comparisons(split, size=600))


@pytest.mark.parametrize(
    "options", [{"seed": 1}, {"size": 50_000}, {"hold_out_words": True}], ids=str
)
def test_no_other_set_trains_on_the_default_test_split(options):
    training = probe.generate_comparisons("train", **options)
    assert set(training.hypotheses).isdisjoint(probe.generate_comparisons("test").hypotheses)


def test_a_vocabulary_that_does_not_differ_can_be_plotted(example, tmp_path):
    result = probe.compare_vocabulary(example, example)
    result.plot(tmp_path / "rates.svg")
    assert result.to_dict()["words"] == []
    assert (tmp_path / "rates.svg").stat().st_size
