"""Which rows `split` keeps together, and that it deals every row that has both sentences."""

import re

import pytest
from helpers import LABELS
from rule_models import world

import bias_audit
from bias_audit import BiasAuditError, read_corpus
from bias_audit.data.matching import matches
from bias_audit.leaks.splitting import split_corpus

SHARES = {"train": 0.6, "dev": 0.2, "test": 0.2}


def rows_of(splits):
    return {name: part.pair_rows.indices.tolist() for name, part in splits.parts.items()}


@pytest.mark.parametrize(
    "typings",
    [
        ("No. {} isn't here.", "no {} isnt here"),
        ("Take {}.5", "Take {}5"),
        ("第{}个。", "第 {} 个"),
    ],
)
def test_typings_of_a_premise_stay_together(typings):
    pairs = [(typings[i % 2].format(i // 2), f"h{i}", LABELS[i % 3]) for i in range(200)]
    splits = split_corpus(read_corpus(pairs), SHARES, 0)
    assert (splits.groups.max() + 1, splits.grouped_by) == (100, "sentence")
    assert (splits.split_ids[::2] == splits.split_ids[1::2]).all()


def test_unlabelled_rows_are_dealt_evenly_and_with_their_premises():
    pairs = [(f"p{i // 2}", f"h{i}", "-" if i % 4 == 0 else LABELS[0]) for i in range(200)]
    corpus = read_corpus([*pairs, ("", "h", "-")])
    rows = rows_of(split_corpus(corpus, SHARES, 0))
    assert sorted(row for own in rows.values() for row in own) == list(range(200))
    assert [sum(row % 4 == 0 for row in own) for own in rows.values()] == [30, 10, 10]
    assert all(row ^ 1 in own for own in rows.values() for row in own)
    result = bias_audit.split(corpus, sizes=(60, 20, 20))
    assert result.to_dict()["splits"][1]["labels"] == {LABELS[0]: 30, "-": 10}
    assert "Of 201 rows, 200 were used. Left out: 1 empty sentence." in " ".join(
        str(result).split()
    )


def test_what_the_splits_share_is_what_they_share_when_read_anew():
    pairs = [(f"p{i // 3}", f"h{i % 7}" + "." * (i % 2), LABELS[i % 3]) for i in range(300)]
    splits = split_corpus(read_corpus(pairs), SHARES, 0)
    anew = {name: read_corpus([pairs[i] for i in own]) for name, own in rows_of(splits).items()}
    for (name, other), matching in splits.shared.items():
        assert matching.flags["same_hypothesis"].all()
        for kind, flags in matches(anew[name], anew[other]).items():
            assert (matching.flags[kind] == flags).all()


@pytest.mark.parametrize(
    ("sizes", "allowed"), [([100] * 4, "50.0,25.0,25.0"), ([940, *[1] * 60], "94.0,3.0,3.0")]
)
def test_sizes_that_the_groups_cannot_give_are_refused_with_those_that_they_can(sizes, allowed):
    pairs = [(f"p{i}", f"h{i}x{j}", LABELS[0]) for i, n in enumerate(sizes) for j in range(n)]
    with pytest.raises(BiasAuditError, match=f"groups of up to {sizes[0]}") as refusal:
        bias_audit.split(pairs)
    assert ",".join(re.findall(r"([\d.]+)%", str(refusal.value))) == allowed
    assert bias_audit.split(pairs, sizes=allowed).warnings == []


def test_bare_integers_need_no_names():
    result = bias_audit.split([(f"p{i}", f"h{i}", i % 2) for i in range(100)])
    assert result.to_dict()["splits"][1]["labels"] == {"0": 5, "1": 5}


def test_mend_drops_pairs_that_repeat_unlabelled_rows():
    train, test = world(300), world(90, seed=1)

    def leaked(rows):
        return bias_audit.mend(train, eval=rows, only="negation").to_dict()["dropped"]["leaked"]

    hidden, labelled = [(p, h, "-") for p, h, _ in train[:9]], train[:9]
    assert leaked([*test, *hidden]) == leaked([*test, *labelled]) > leaked(test)
