import pytest

from bias_audit.data.families import families
from bias_audit.data.tokens import Tokens

SENTENCE = "two old men play chess in the park ."


def families_of(*sentences):
    return families(Tokens.from_lists([each.split() for each in sentences])).tolist()


@pytest.mark.parametrize(
    ("other", "is_near"),
    [
        ("two old men play chess , in the park", True),
        ("two old men play chess in the big park .", True),
        ("old men play chess in the park .", True),
        ("two old men play cards in the park .", True),
        ("two young men play cards in the park .", False),
        ("park the in chess play men old two .", False),
        ("...", False),
    ],
)
def test_near_copies_differ_in_punctuation_or_one_word(other, is_near):
    first, _, second = families_of(SENTENCE, "something else", other)
    assert (first == second) == is_near


def test_a_common_short_start_makes_no_family():
    assert len(set(families_of(*(f"a man is doing{n}" for n in range(11))))) == 11
    assert len(set(families_of(*(f"a tall old man is doing{n}" for n in range(11))))) == 1
