from helpers import C, E, N

import bias_audit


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


def test_containment_on_snli_dev(snli_dev):
    cues = bias_audit.containment(snli_dev).to_dict()["cues"]
    assert cues["words"]["with_cue"] == {E: 326, N: 1, C: 7}
    assert cues["subsequence"]["with_cue"] == {E: 85, N: 0, C: 0}
