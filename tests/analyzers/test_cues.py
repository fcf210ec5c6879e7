import pytest
from helpers import C, E, N, write

import bias_audit
from bias_audit import BiasAuditError
from bias_audit.data import corpus as pairs


@pytest.mark.parametrize(
    ("premise", "hypothesis", "options", "expected"),
    [
        ("Two men sit.", "A woman sits.", {}, True),
        ("A man sits.", "Two women sit.", {}, False),
        ("A man sits.", "Two women sit.", {"lemmatize": True}, True),
        ("A man and a woman.", "A woman.", {}, True),
        ("A man and a woman.", "A woman.", {"strict": True}, False),
        ("A man and women.", "A woman.", {"strict": True, "lemmatize": True}, False),
        ("A man.", "Woman here.", {}, True),
        ("A man.", "Woman here.", {"paper": True}, False),
        ("A dog.", "A cat.", {"word_pairs": [("Cat", "dog")]}, True),
        ("我喜欢猫", "我讨厌猫", {"word_pairs": [("喜欢", "讨厌")]}, True),
        ("It isn't.", "It is.", {"word_pairs": [("is", "isn't")]}, True),
        ("Up it got.", "He sat down.", {"word_pairs": [("got up", "sat down")]}, False),
        ("A man.", "A woman.", {"word_pairs": [("cat", "dog")]}, False),
    ],
)
def test_antonyms_by_hand(premise, hypothesis, options, expected):
    result = bias_audit.antonyms([(premise, hypothesis, C)], **options)
    assert result.pairs["antonym"].tolist() == [expected]


def test_word_pairs_are_counted_by_label_across_blocks(monkeypatch):
    monkeypatch.setattr(pairs, "_BLOCK_TOKENS", 3)
    triples = [("x", "y", E), ("hot", "cold", C), ("man", "woman", C), ("man woman", "woman", E)]
    result = bias_audit.antonyms(triples)
    rows = [
        (r["premise_word"], r["antonym"], r["with_cue"]) for r in result.to_dict()["word_pairs"]
    ]
    assert rows == [("man", "woman", {E: 1, C: 1}), ("hot", "cold", {E: 0, C: 1})]
    assert result.to_dict()["antonym_also_in_premise"] == 1
    assert result.pairs["antonym_words"].tolist() == ["", "hot/cold", "man/woman", "man/woman"]


def test_a_file_of_word_pairs(file):
    triples = [("a dog", "a cat", C)]
    result = bias_audit.antonyms(triples, word_pairs=write(file, "# pets\r\nCat; dog\r\n\r\n"))
    assert result.pairs["antonym"].all()
    with pytest.raises(BiasAuditError, match="line 2: expected two words"):
        bias_audit.antonyms(triples, word_pairs=write(file, "a,b\nhot,dog,cat"))


NEGATED = [
    ("It isn't.", "It is.", C),
    ("He came.", "No one came.", C),
    ("not a", "not b", E),
    ("A knot.", "Never a note.", N),
]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [1, 1, 1, 0]),
        ({"paper": True}, [1, 0, 1, 0]),
        ({"extended": True}, [1, 1, 1, 1]),
        ({"side": "premise"}, [1, 0, 1, 0]),
        ({"side": "hypothesis"}, [0, 1, 1, 0]),
        ({"side": "exactly-one"}, [1, 1, 0, 0]),
        ({"ngram": ["no one", "isn’t"]}, [1, 1, 0, 0]),
    ],
)
def test_negation_by_hand(options, expected):
    assert bias_audit.negation(NEGATED, **options).pairs["negation"].tolist() == expected


def test_the_papers_negation_drops_identical_pairs_after_the_cut():
    triples = [("not a", "not a", E), ("not a", "not b", C), ("a", "b", N)]
    top = bias_audit.negation(triples, top=2, paper=True).to_dict()["subsets"][1]
    assert (top["top"], top["labels"]) == (2, {E: 0, N: 0, C: 1})


def test_a_cue_table_by_hand():
    whole = bias_audit.negation(NEGATED).to_dict()["subsets"][0]
    assert whole["with_cue"] == {E: 1, N: 0, C: 2}
    assert whole["label_given_cue"][C]["value"] == 2 / 3
    assert whole["cue_given_label"][C]["value"] == 1
    assert whole["share"][C]["value"] == 1 / 2


def test_a_share_of_nothing_is_missing():
    result = bias_audit.negation([("a", "b", E)])
    assert result.to_dict()["subsets"][0]["label_given_cue"] == {E: None}
    assert "No pair here has a negation." in str(result)


def test_only_the_english_list_warns_on_german():
    german = [("Ein Mann schläft auf einer Bank im Park", "Der Mann ist nicht wach", E)] * 2
    german += [(f"Zwei Hunde laufen schnell über eine {w} Wiese", f"Tiere {w}", N) for w in "xyz"]
    assert "does not look like English" in bias_audit.negation(german).warnings[0]
    assert bias_audit.negation(german, ngram="nicht").warnings == []


def test_containment_by_hand():
    triples = [
        ("The tall man, he sings.", "Man he sings!", E),
        ("The dog bit the man.", "The man bit the dog.", C),
        ("The woman sings.", "man sings", N),
        ("A dog.", "...", N),
    ]
    found = bias_audit.containment(triples).pairs
    assert found["containment_words"].tolist() == [1, 1, 0, 0]
    assert found["containment_subsequence"].tolist() == [1, 0, 0, 0]


def test_length_by_hand():
    triples = [("p", "w " * size, label) for size, label in [(1, E), (2, E), (3, C), (4, C)]]
    result = bias_audit.length(triples).to_dict()
    assert [result["lengths"][label]["median"] for label in (E, C)] == [1.5, 3.5]
    # H = 12 / (4 * 5) * (3^2 / 2 + 7^2 / 2) - 3 * 5 = 2.4, over n - 1 = 3.
    assert result["epsilon_squared"] == pytest.approx(0.8)


def test_containment_and_length_on_snli_dev(snli_dev):
    cues = bias_audit.containment(snli_dev).to_dict()["cues"]
    assert cues["words"]["with_cue"] == {E: 326, N: 1, C: 7}
    assert cues["subsequence"]["with_cue"] == {E: 85, N: 0, C: 0}
    lengths = bias_audit.length(snli_dev).to_dict()["lengths"]
    assert [lengths[label]["median"] for label in (E, N, C)] == [7, 9, 8]


@pytest.mark.parametrize(
    "cue", [lambda premise, hypothesis: "?" in hypothesis, [True, False], [True, True, False]]
)
def test_an_own_cue_is_a_function_or_a_flag_for_each_pair_or_row(cue):
    triples = [("a", "b?", N), ("a", "c?", "-"), ("a", "d", E)]
    assert bias_audit.cue_table(triples, cue).to_dict()["subsets"][0]["with_cue"] == {E: 0, N: 1}


@pytest.mark.parametrize(
    "cue", [[True], [0.3, None], ["yes", "no"], lambda *pair: float("nan"), lambda *pair: "long"]
)
def test_an_own_cue_of_another_shape_is_refused(cue):
    with pytest.raises(BiasAuditError, match="for each pair"):
        bias_audit.cue_table([("a", "b", N), ("a", "d", E)], cue)


def test_a_list_given_as_one_ngram_is_refused():
    with pytest.raises(bias_audit.BiasAuditError, match="repeat --ngram"):
        bias_audit.negation(NEGATED, ngram="no,not")
