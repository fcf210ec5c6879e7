import itertools
import subprocess
import sys

import pyarrow as pa
import pytest
from helpers import plain_tokens
from hypothesis import given, settings
from hypothesis import strategies as st

from bias_audit import BiasAuditError
from bias_audit.data import tokens as tokens_module
from bias_audit.data.tokens import Tokens, tokenize

PIECES = [
    *"aZ9_é-.,'\"’“()?!;$: \t\u00a0\u2003猫",
    "e\u0301",
    "n't",
    "'s",
    "Cannot",
    "wanna",
    "...",
]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("He isn’t here. She is.", "He is n't here . She is ."),
        ("I cannot, gonna t-shirt's", "I can not , gon na t-shirt 's"),
        ("猫がsleeps", "猫 が sleeps"),
    ],
)
def test_tokens_by_hand(text, expected):
    assert tokenize(text) == expected.split()


def test_pretokenized_text_is_only_split_on_white_space():
    assert tokenize("isn’t 小猫 here.", pretokenized=True) == ["isn't", "小猫", "here."]


@settings(max_examples=300)
@given(st.lists(texts, min_size=1, max_size=6))
def test_arrays_of_tokens_are_nltks(sentences):
    tokens = Tokens.from_texts(pa.array(sentences, pa.large_string()), pretokenized=False)
    assert [tokens[i] for i in range(len(tokens))] == list(map(plain_tokens, sentences))


def test_tokens_do_not_depend_on_the_block_size(example, monkeypatch):
    monkeypatch.setattr(tokens_module, "_BLOCK_BYTES", 100)
    tokens = Tokens.from_texts(example.sentences, pretokenized=False)
    expected = list(map(plain_tokens, example.sentences.to_pylist()))
    assert [tokens[i] for i in range(len(tokens))] == expected


def test_a_phrase_does_not_run_across_sentences():
    tokens = Tokens.from_lists([["a", "no"], ["one", "b"], ["no", "one"]])
    assert tokens.containing(["no", "one"]).tolist() == [False, False, True]


def test_plain_words_need_no_import_of_nltk():
    program = (
        "import sys; from bias_audit.data.tokens import tokenize;"
        "print(tokenize('(a)'), 'nltk' in sys.modules, tokenize('[a]'), 'nltk' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert output.strip() == "['(', 'a', ')'] False ['[', 'a', ']'] True"


def test_text_that_nltk_gives_up_on_is_a_clear_error(monkeypatch):
    def gives_up(chunk):
        raise TimeoutError

    monkeypatch.setattr(tokens_module, "_nltk_tokenizer", lambda: gives_up)
    with pytest.raises(BiasAuditError, match="run of 99 characters"):
        tokenize("." * 99)


def test_the_shortcut_for_plain_words_agrees_with_nltk_in_every_setting():
    words = ["dog", "7", "t-shirt", "é_", "s", "d", "tis", "Gonna"]
    for parts in itertools.product(["", '"', "("], words, ["", "'s"], ["", *".,;!?"], ["", *'")']):
        assert tokenize("".join(parts)) == plain_tokens("".join(parts))


@pytest.mark.parametrize("times", [1, 63, 64, 127, 128, 20_000])
def test_counts_of_words_do_not_overflow_when_added(times):
    counts = Tokens.from_lists([["a"] * times + list(map(str, range(300)))]).counts
    assert (counts + counts)[0, 0] == 2 * times
    assert counts.sum(axis=1).tolist() == [times + 300]
