import pytest
from helpers import C, E, write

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


def test_a_pair_lists_its_antonyms_in_alphabetical_order():
    found = bias_audit.antonyms([("young man, hot", "cold old woman", C), ("a", "b", E)]).pairs
    assert found["antonym_words"].tolist() == ["hot/cold; man/woman; young/old", ""]
