import pytest
from helpers import write

from bias_audit import BiasAuditError
from bias_audit.data.readers.word_lists import read_phrases, read_word_pairs


@pytest.mark.parametrize(
    "line",
    [
        "hot,cold",
        "hot cold",
        "hot: cold",
        "hot:cold",
        "hot -> cold",
        "hot = cold",
        "hot - cold",
        '"hot": "cold",',
        "'hot', 'cold'",
        "“hot”\t“cold”",
        '"hot,cold"',
    ],
)
def test_ways_to_write_a_word_pair(file, line):
    assert read_word_pairs(write(file, line)) == (("hot", "cold"),)


def test_punctuation_inside_an_entry_does_not_divide_it(file):
    pairs = read_word_pairs(write(file, "ice cold: red-hot\n10:30 noon\n's,n't"))
    assert pairs == (("ice cold", "red-hot"), ("10:30", "noon"), ("'s", "n't"))


def test_a_line_of_three_words_is_an_error(file):
    with pytest.raises(BiasAuditError, match="line 2: expected two"):
        read_word_pairs(write(file, "hot,cold\nvery hot cold"))


def test_quotes_around_a_phrase_are_not_part_of_it(file):
    write(file, "\"nobody\"\n'no one',\n“isn't”\nn't\n\"\n''\n")
    assert read_phrases((), file) == ("nobody", "no one", "isn't", "n't", '"', "''")
