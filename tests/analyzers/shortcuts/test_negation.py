import pytest
from helpers import C, E, N

import bias_audit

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


def test_a_list_given_as_one_ngram_is_refused():
    with pytest.raises(bias_audit.BiasAuditError, match="repeat --ngram"):
        bias_audit.negation(NEGATED, ngram="no,not")
