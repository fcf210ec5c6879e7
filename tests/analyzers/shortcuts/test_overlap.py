import pytest
from helpers import LABELS, C, E, N
from hypothesis import given
from hypothesis import strategies as st

import bias_audit
from bias_audit.data import corpus as pairs

sentences = st.lists(st.sampled_from("abcdA"), min_size=1, max_size=6).map(" ".join)


@pytest.mark.parametrize(
    ("measure", "rate"), [("rate", 5 / 8), ("jaccard", 2 / 5), ("coverage", 2 / 3)]
)
def test_measures_by_hand(measure, rate):
    result = bias_audit.overlap([("A dog bites a man", "a man runs", N)], measure=measure)
    assert result.pairs["overlap"].tolist() == [rate]


@given(st.lists(st.tuples(sentences, sentences, st.sampled_from(LABELS)), min_size=1, max_size=9))
def test_ranking_is_a_stable_sort_of_the_definition(monkeypatch, triples):
    def rate(row):
        premise, hypothesis = (text.lower().split() for text in row[:2])
        shared = sum(w in hypothesis for w in premise) + sum(w in premise for w in hypothesis)
        return shared / (len(premise) + len(hypothesis))

    monkeypatch.setattr(pairs, "_BLOCK_TOKENS", 15)
    top = [label for *_, label in sorted(triples, key=rate, reverse=True)[:3]]
    counts = bias_audit.overlap(triples, top=3).to_dict()["subsets"][1]["labels"]
    assert counts == {label: top.count(label) for *_, label in triples}


def test_ties_at_the_cut_are_reported():
    triples = [("a b", "a c", N), ("a", "a", E), ("a b", "b c", C), ("a", "b", C)]
    cut = bias_audit.overlap(triples, top=2).to_dict()["subsets"][1]
    assert cut["labels"] == {E: 1, N: 1, C: 0}
    assert (cut["rate_at_cut"], cut["tied_at_cut"], cut["tied_inside"]) == (0.5, 2, 1)


@pytest.mark.parametrize(
    ("size", "top", "expected"),
    [
        (25, None, [3]),
        (1000, None, [100]),
        (1001, None, [1000]),
        (10_001, None, [10_000, 1000]),
        (30, ["50%", 7, "0.1%", 99], [15, 7, 1, 30]),
    ],
)
def test_sizes_of_subsets(size, top, expected):
    subsets = bias_audit.overlap([("a", "b", E)] * size, top=top).to_dict()["subsets"]
    assert [subset["top"] for subset in subsets] == [None, *expected]


@pytest.mark.parametrize("top", [0, -1, "0%", "101%", "many", 0.5, "nan%", "100,200"])
def test_a_senseless_top_is_refused(top):
    with pytest.raises(ValueError, match="top= takes"):
        bias_audit.overlap([("a", "b", E)], top=top)
