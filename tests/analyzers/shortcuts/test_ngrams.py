import math
import random

import pytest
from helpers import LABELS, C, E, N, triples_of, with_random_labels
from hypothesis import given
from hypothesis import strategies as st

import bias_audit
from bias_audit.analyzers.learners import ngram_matrix
from bias_audit.analyzers.learners.giveaways import Search, pair_ngrams

sentences = st.lists(st.sampled_from("abc"), min_size=1, max_size=7).map(" ".join)


def listed(corpus, **options):
    rows = bias_audit.ngrams(corpus, **options).to_dict()["ngrams"]
    return {(row["ngram"], row["label"]): row for row in rows}


def finds_any(corpus, **options):
    return bias_audit.ngrams(corpus, **options).to_dict()["ngrams_significant"] > 0


@given(
    st.lists(st.tuples(sentences, sentences, st.just(E)), min_size=1, max_size=6),
    st.sampled_from(["hypothesis", "premise", "new"]),
)
def test_the_matrix_holds_each_pairs_ngrams_once(monkeypatch, triples, side):
    monkeypatch.setattr(ngram_matrix, "_BLOCK_TOKENS", 8)

    def ngrams(text):
        words = text.split()
        return {tuple(words[i : i + n]) for i in range(len(words)) for n in range(1, 5)}

    found = pair_ngrams(bias_audit.read_corpus(triples), Search(side, max_n=4, min_count=1))
    for row, (p, h, _) in zip(found.matrix.toarray(), triples, strict=True):
        expected = {"premise": ngrams(p), "hypothesis": ngrams(h), "new": ngrams(h) - ngrams(p)}
        assert {found.words(i): row[i] for i in row.nonzero()[0]} == dict.fromkeys(
            expected[side], 1
        )


def test_z_pmi_and_p_by_hand():
    triples = [("p", f"nobody w{i} nobody", C) for i in range(10)]
    triples += [("p", f"v{i}", E) for i in range(30)]
    row = listed(triples, smoothing=1)["nobody", C]
    assert (row["pairs"], row["with_label"], row["significant"]) == (10, 10, True)
    assert row["z"] == pytest.approx(0.75 / math.sqrt(0.25 * 0.75 / 10))
    assert row["pmi"] == pytest.approx(math.log(11 / 12 / 0.25))
    assert row["log10_pvalue_holm"] == pytest.approx(math.log10(2 * 0.25**10))  # 1 n-gram, 2 labels


def test_a_phrase_is_listed_once_and_its_words_are_folded():
    triples = [("p", f"w{i} at home.", C) for i in range(20)]
    triples += [("p", f"v{i}.", E) for i in range(40)]
    rows = listed(triples, max_n=3)
    assert list(rows) == [("at home", C)]
    assert sorted(rows["at home", C]["folded"]) == ["at", "at home .", "home", "home ."]


def test_one_repeated_hypothesis_is_no_evidence():
    triples = [(f"p{i}", "nobody came", C) for i in range(50)]
    assert not finds_any(triples + [("p", f"v{i}", LABELS[i % 3]) for i in range(50)])


def test_much_repeated_sentences_do_not_seem_to_favour_the_rare_label():
    chooser = random.Random(0)
    hypotheses = [f"stock w{i}" for i in range(60)] * 60 + [f"v{i}" for i in range(3000)]
    assert not finds_any([("p", h, chooser.choices(LABELS, (80, 15, 5))[0]) for h in hypotheses])


def test_reference_values(snli_40k):
    rows = listed(snli_40k)
    for key, expected in {
        ("outside", E): (1071, 1616, 28.09, 0.606),
        ("to", N): (2056, 3446, 33.38, 0.558),
        ("sleeping", C): (425, 501, 24.19, 0.664),
        ("nobody", C): (173, 173, 18.44, 0.537),
    }.items():
        row = rows[key]
        assert (
            row["with_label"],
            row["pairs"],
            round(row["z"], 2),
            round(row["pmi"], 3),
        ) == expected


def test_a_phrase_planted_in_one_percent_of_a_label_is_found(snli_40k):
    triples = triples_of(snli_40k)
    neutral = [i for i, row in enumerate(triples) if row[2] == N]
    for i in random.Random(0).sample(neutral, len(neutral) // 100):
        triples[i] = (triples[i][0], f"Most likely {triples[i][1]}", N)
    assert listed(triples)["most likely", N]["significant"]


@pytest.mark.parametrize(
    "options", [{}, {"weights": (80, 15, 5)}, {"by_hypothesis": True}], ids=str
)
@pytest.mark.simulation
def test_random_labels_seldom_give_a_finding(snli_dev, options):
    runs = [finds_any(with_random_labels(snli_dev, s, size=4000, **options)) for s in range(40)]
    assert sum(runs) <= 4


def test_a_pair_lists_the_giveaways_of_its_own_label_with_the_strongest_first():
    rows = [(f"p{n}", f"{'tall ' * (n < 30)}h{n} sad", N) for n in range(60)]
    rows += [(f"p{n}", f"h{n} {'sad' * (n == 60)}", E) for n in range(60, 120)]
    found = bias_audit.ngrams(rows).pairs["giveaway_ngrams"]
    assert found[[0, 59, 60]].tolist() == ["sad; tall", "sad", ""]
