"""The shortcuts that compare the two sentences, and how a summary shows their family."""

import random
import re
from itertools import pairwise

import pytest
from helpers import EXAMPLE, LABELS, C, E, N

import bias_audit

# They make "the" and "runs" common, and leave every other word rare.
FILLER = [(f"The p{n} runs.", f"The h{n} runs.", N) for n in range(100)]


def test_content_words_by_hand():
    rows = [
        ("The dog runs home.", "The DOG, the dog and the cat!", E),  # dog, of dog, and, cat
        ("The dog runs.", "The cow runs.", C),
        ("The owl sits.", "The runs.", C),  # no content word: the, of the, runs
        ("The owl sits.", "?", C),
    ]
    result = bias_audit.content(rows + FILLER)
    assert result.to_dict()["common_words"] == ["runs", "the"]
    assert result.pairs["content"][:4].tolist() == [1 / 3, 0, 1 / 2, 0]


def test_word_order_is_that_of_a_plain_loop():
    generator = random.Random(0)

    def sentence():
        return " ".join(generator.choices("abcd,", k=generator.randint(1, 6)))

    def bigrams(text):
        return set(pairwise(re.findall(r"\w", text)))

    rows = [(sentence(), sentence(), E) for _ in range(300)]
    expected = [len(bigrams(p) & bigrams(h)) / max(len(bigrams(h)), 1) for p, h, _ in rows]
    assert bias_audit.order(rows).pairs["order"].tolist() == expected


def test_changes_by_hand():
    rows = [("A dog sits.", "The old dog runs off!", N), ("A dog sits.", "A dog", E)]
    assert bias_audit.changes(rows + FILLER).pairs["new_content_words"][:2].tolist() == [2, 0]


def corpus_of(hypothesis_of, size=600):
    """Each hypothesis is as likely under either label. Only its link to the premise tells."""
    generator = random.Random(0)
    for number in range(size):
        words = [f"w{n}" for n in generator.sample(range(400), 8)]
        label = LABELS[number % 2]
        premise, hypothesis = hypothesis_of(words, label == E)
        yield " ".join(premise), " ".join(hypothesis), label


def gains_in(rows):
    records = bias_audit.report(list(rows)).to_dict()["summary"]["shortcuts"]
    return {each["name"]: each["gain_points"] for each in records if each["verdict"] == "present"}


def test_only_word_order_sees_a_reversed_copy():
    gains = gains_in(corpus_of(lambda w, yes: (w, w[:4] if yes else w[3::-1])))
    assert (gains.keys(), gains["order"]) == ({"order", "containment"}, 50)


def test_content_words_see_past_common_ones():
    def pair(words, yes):
        common, other = ["the", "of"], ["a", "to"]
        if yes:
            return [*words[:4], *random.Random(words[0]).choice([common, other])], words[1::-1]
        return [*words[:4], *common], common + words[4:6]

    rows = list(corpus_of(pair))
    assert gains_in(rows)["content"] == 50


def test_only_changes_see_a_word_that_one_sentence_has():
    def pair(words, yes):
        if yes:  # in both sentences, or in neither
            both = ["not"] * (words[0] < words[1])
            return words[:4] + both, words[4:] + both
        first = ["not"] * (words[0] < words[1])
        return words[:4] + first, words[4:] + ["not"] * (not first)

    gains = gains_in(corpus_of(pair))
    assert gains["changes"] > 40 and not {"baseline", "premise", "ngrams"} & gains.keys()


def test_a_summary_has_a_row_for_the_strongest_of_a_family():
    rows = list(corpus_of(lambda w, yes: (w, w[:4] if yes else w[3::-1])))
    result = bias_audit.report(rows, eval=rows[:100])
    text = " ".join(str(result).split())
    assert "Shared word order present" in text
    assert "Word overlap" not in text and "Shared content words" not in text
    assert "word overlap (absent, 0.0 [" in text and "Of the 12 shortcuts checked, 2 are" in text
    assert {"overlap", "content", "order"} < set(result.to_frame()["name"])


@pytest.mark.parametrize("options", [{"details": True}, {"only": "overlap,content,order"}])
def test_whoever_asks_is_shown_the_whole_family(options):
    text = str(bias_audit.report(EXAMPLE, **options))
    for title in ("Word overlap", "Shared content words", "Shared word order"):
        assert re.search(f"^{title}  +(present|undecided|absent)", text, re.MULTILINE)
