"""Matches between two corpora, by hand and against a plain loop over the definitions."""

import re
import unicodedata

import pytest
from helpers import LABELS, C, E, N
from hypothesis import given, settings
from hypothesis import strategies as st

from bias_audit import BiasAuditError, read_corpus
from bias_audit.data.matching import Matcher, is_leaked, matches
from bias_audit.data.unlabelled import with_unlabelled

PREMISE, HYPOTHESIS = "A tall man rides a red bike.", "A man is outside."


def kinds_of(pair, training=((PREMISE, HYPOTHESIS, E),)):
    found = matches(read_corpus([pair]), read_corpus(list(training)))
    return {kind for kind, flags in found.items() if flags[0]} - {"leaked"}


SENTENCES = {"same_premise", "same_hypothesis", "any_sentence"}


@pytest.mark.parametrize(
    ("pair", "expected"),
    [
        ((PREMISE.upper(), "A man  is outside .", E), {"same_pair", *SENTENCES}),
        ((PREMISE, HYPOTHESIS, N), {"same_pair", "same_pair_other_label", *SENTENCES}),
        ((HYPOTHESIS, PREMISE, N), {"swapped", "any_sentence"}),
        (("A tall man rides a red bike", "A man, is outside!", E), {"same_pair", *SENTENCES}),
        (("A man rides a red bike.", "A man is not outside.", C), {"near_duplicate"}),
        (("A man is outdoors.", "A tall man rides a blue bike.", C), {"near_duplicate"}),
        (("A short man rides a blue bike.", HYPOTHESIS, E), {"same_hypothesis", "any_sentence"}),
        ((PREMISE, "Nobody moves.", C), {"same_premise", "any_sentence"}),
        (("It rains.", PREMISE, N), {"any_sentence"}),
        (("It rains.", "It is wet.", E), set()),
    ],
)
def test_each_kind_of_match(pair, expected):
    assert kinds_of(pair) == expected


@pytest.mark.parametrize("hypotheses", [("A man sleeps.", "A man runs."), ("😀", "😡")])
def test_sentences_with_under_three_words_in_common_are_no_near_copies(hypotheses):
    first, second = ((PREMISE, hypothesis, N) for hypothesis in hypotheses)
    assert "near_duplicate" not in kinds_of(first, [second])


def with_premises(first, second):
    return kinds_of((first, HYPOTHESIS, E), [(second, HYPOTHESIS, E)])


@pytest.mark.parametrize(
    "typings",
    [
        ["It isn't.", "it isnt", "It is n't .", "It isn t", "It isn’t", "It isn´t", "It isnʼt"],
        ["Well-known in the U.S.", "wellknown in the US", "well known in the u s"],
        ['He said "no" (twice)', "He said `` no '' -LRB- twice -RRB-", "He said «no» twice…"],
        ["Café Straße", unicodedata.normalize("NFD", "café straße"), "ＣＡＦÉ\u00a0STRAS\u00adSE"],
        ["他说：“有３个人。”", "他说有3个人", "他 说 : 有 3 个 人 ."],
        [
            "It is 1.5 by 1,000.",
            "it is 1 . 5 by 1 , 000",
            "It is 1,5 by 1000",
            "it is 1 5 by 1 000",
        ],
        ["On May 5, 2003, an F-16", "on may 5 2003 an f16", "On May 5 , 2003 , an F - 16"],
        ["It is -5.", "it is −5", "It is (–5)"],
        ["?!", "? !", "？！"],
        ["😀!", "😀"],
    ],
)
def test_typings_of_a_sentence_are_the_same(typings):
    for other in typings[1:]:
        assert with_premises(typings[0], other) == {"same_pair", *SENTENCES}


@pytest.mark.parametrize(
    "premises",
    [
        ("It is 1.5", "It is 15"),
        ("It is -5", "It is 5"),
        ("It is .5", "It is 5"),
        ("It is 3.142", "It is 3142"),
        ("气温是-5度", "气温是5度"),
        ("x < y", "x > y"),
        ("Learn C++", "Learn C"),
        ("$1.5 or $2.5", "15 or 25"),
    ],
)
def test_a_symbol_or_the_mark_of_a_number_makes_a_near_duplicate(premises):
    assert with_premises(*premises) == {"near_duplicate", "same_hypothesis", "any_sentence"}


@pytest.mark.parametrize("premises", [("?", "!"), ("+", "-"), ("...", "😀"), ("काम", "कम")])
def test_bare_marks_and_vowel_signs_tell_sentences_apart(premises):
    assert with_premises(*premises) == {"same_hypothesis", "any_sentence"}


def test_a_copy_that_was_both_stripped_and_edited_is_found():
    assert "near_duplicate" in with_premises(
        "He isn't a well-known man.", "he isnt a well known boy"
    )


@pytest.mark.parametrize("file", ["tasks/mrpc_test.tsv.gz", "corpora/ocnli_dev.json"])
@pytest.mark.parametrize("mark", ["", " "])
def test_every_published_pair_is_found_without_its_punctuation(data, file, mark):
    corpus = read_corpus(data / file)
    sides = (corpus.premises, corpus.hypotheses)
    stripped = ([re.sub(r"[^\w\s]", mark, text) for text in side] for side in sides)
    assert is_leaked(read_corpus(list(zip(*stripped, corpus.labels, strict=True))), corpus).all()


def test_two_way_labels_are_compared_with_three_way_ones_as_two_way():
    two_way, three_way = (PREMISE, HYPOTHESIS, "not_entailment"), (PREMISE, HYPOTHESIS, N)
    assert "same_pair_other_label" not in kinds_of(two_way, [three_way])
    assert "same_pair_other_label" not in kinds_of(three_way, [two_way])
    assert "same_pair_other_label" in kinds_of(two_way)


def test_corpora_that_were_tokenised_differently_are_refused():
    pairs = [(PREMISE, HYPOTHESIS, E)]
    with pytest.raises(BiasAuditError, match="would not compare"):
        matches(read_corpus(pairs), read_corpus(pairs, pretokenized=True))


def letters(sentence):
    return re.sub("[ ?]", "", sentence.lower()) or sentence.replace(" ", "")


def variants(sentence):
    words = sentence.lower().replace("?", "").split()
    shortened = {"".join(words[:i] + words[i + 1 :]) for i in range(len(words)) if len(words) > 3}
    return {letters(sentence), *shortened}


def plain_matches(pair, training):
    orders = [order for a, b, _ in training for order in ((a, b), (b, a))]
    near = any(
        variants(a) & variants(pair[0]) and variants(b) & variants(pair[1]) for a, b in orders
    )
    (p, h, label), *training = (
        (letters(p), letters(h), label) for p, h, label in [pair, *training]
    )
    same = [theirs for a, b, theirs in training if (a, b) == (p, h)]
    swapped = not same and any((b, a) == (p, h) for a, b, _ in training)
    return {
        "leaked": bool(same or swapped or near),
        "same_pair": bool(same),
        "same_pair_other_label": any(theirs not in (label, "-") for theirs in same),
        "swapped": swapped,
        "near_duplicate": near and not same and not swapped,
        "same_premise": any(a == p for a, _, _ in training),
        "same_hypothesis": any(b == h for _, b, _ in training),
        "any_sentence": any({a, b} & {p, h} for a, b, _ in training),
    }


@st.composite
def two_corpora(draw):
    sentence = st.lists(st.sampled_from(["a", "A", "b", "ab", "c", "?"]), min_size=1, max_size=6)
    pool = st.sampled_from(draw(st.lists(sentence.map(" ".join), min_size=2, max_size=10)))
    pairs = st.lists(st.tuples(pool, pool, st.sampled_from(LABELS)), min_size=1, max_size=12)
    unlabelled = draw(st.lists(st.tuples(pool, pool, st.just("-")), max_size=3))
    return draw(pairs), draw(st.permutations(draw(pairs) + unlabelled))


@settings(max_examples=100)
@given(two_corpora())
def test_matches_agree_with_a_plain_loop(corpora):
    scored, training = map(read_corpus, corpora)
    found, leaked = matches(scored, training), is_leaked(scored, training)
    for index, pair in enumerate(corpora[0]):
        expected = plain_matches(pair, corpora[1])
        assert {kind: flags[index] for kind, flags in found.items()} == expected
        assert leaked[index] == expected["leaked"]


@settings(max_examples=25)
@given(two_corpora(), st.randoms())
def test_many_corpora_at_once_match_as_two_at_a_time_do(corpora, chooser):
    pool = [*corpora[0], *corpora[1]]
    relabelled = [{}, {N: "not_entailment", C: "not_entailment"}, dict.fromkeys(LABELS, "-")]
    relabelled.append({E: "paraphrase", N: "not_paraphrase", C: "not_paraphrase"})

    def drawn(names):
        pairs = [(p, h, names.get(label, label)) for p, h, label in chooser.choices(pool, k=5)]
        return with_unlabelled(read_corpus(pairs, require_labels=False))

    matcher = Matcher.of([drawn(chooser.choice(relabelled)) for _ in range(10)])  # over a byte
    for place, found in enumerate(matcher.among_each_other(slice(None))):
        each = {other: matcher.matching(place, other) for other in range(10) if other != place}
        assert found.counts == {other: matching.counts for other, matching in each.items()}
        for flags, kind in ((found.is_leaked, "leaked"), (found.shares_a_sentence, "any_sentence")):
            assert flags.tolist() == [
                any(m.flags[kind][i] for m in each.values()) for i in range(5)
            ]


def test_mrpc_has_the_copies_that_sets_of_its_letters_show(data):
    test, train = (
        read_corpus(data / "tasks" / f"mrpc_{each}.tsv.gz") for each in ("test", "train")
    )

    def pairs_of(corpus):
        pairs = zip(corpus.premises, corpus.hypotheses, strict=True)
        return [tuple(re.sub(r"[^\w<]|_", "", text.lower()) for text in pair) for pair in pairs]

    known, found = set(pairs_of(train)), matches(test, train)
    sentences = {text for pair in known for text in pair}
    assert found["same_pair"].tolist() == [pair in known for pair in pairs_of(test)]
    assert found["any_sentence"].tolist() == [bool(sentences & {*pair}) for pair in pairs_of(test)]
