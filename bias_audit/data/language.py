"""Tell whether the built-in word lists, which are English, and the tokenizer suit a corpus."""

import operator
import unicodedata
from collections.abc import Iterable

import numpy as np

from bias_audit.core.errors import warn
from bias_audit.data.arrays import Integers
from bias_audit.data.corpus import Corpus, per_corpus
from bias_audit.data.tokens import are_cut_into_letters

# A fifth or more of English text; in other languages they are absent or rare.
_ENGLISH = "the of and to is are was were with that this it for on at from by not his her they"
_ENGLISH_OR_NOT = "a an in i he no"
# Neighbours of English, such as Dutch, share "is" or "was" with it, but use these far more.
_NOT_ENGLISH = "de het een der die das und ein ist le la les un une el los il di en og och ett nie"
# With those, enough that an English pair of any length has one, and a pair in another language few.
_MORE_ENGLISH = """
be been has have had does did can could would should you your we she him them their there its what
who how why when where which but or if than some people two up out into about n't 's
"""

_SAMPLE_PAIRS, _FEWEST_WORDS_IN_PAIR, _MOST_FOREIGN_PAIRS = 2_000, 10, 0.05
_SAMPLE_TOKENS = 500_000
_FEWEST_WORDS_TO_TELL = 30


@per_corpus
def has_whole_words(corpus: Corpus) -> bool:
    return corpus.pretokenized or not are_cut_into_letters(corpus.sentences)


@per_corpus
def may_be_english(corpus: Corpus) -> bool:
    return _is_mostly_english(corpus) and _foreign_share(corpus) <= _MOST_FOREIGN_PAIRS


def _foreign_share(corpus: Corpus) -> float:
    """Of the pairs. A corpus of several languages can have much English, and yet many others."""
    tokens, size = corpus.tokens, min(len(corpus), _SAMPLE_PAIRS)
    pairs = np.random.default_rng(0).choice(len(corpus), size, replace=False)
    sides = (tokens.take(ids[pairs]).counts for ids in (corpus.premise_ids, corpus.hypothesis_ids))
    counts = operator.add(*sides)

    def uses_of(words: Iterable[str]) -> Integers:
        return np.asarray(counts[:, [tokens.index[w] for w in words if w in tokens.index]].sum(1))

    met = (tokens.vocabulary[i] for i in np.unique(counts.indices))
    words = [word for word in met if _is_of_letters(word)]
    english = uses_of(f"{_ENGLISH} {_MORE_ENGLISH}".split())
    foreign = uses_of({*_NOT_ENGLISH.split(), *(word for word in words if not word.isascii())})
    has_none = english + uses_of(_ENGLISH_OR_NOT.split()) == 0
    # Titles and keywords have none either, but their words also occur in the English pairs.
    in_english = {tokens.vocabulary[i] for i in np.unique(counts[english > foreign + 1].indices)}
    lengths, familiar = uses_of(words), uses_of(in_english.intersection(words))
    is_strange = (lengths >= _FEWEST_WORDS_IN_PAIR) & (familiar < lengths / 4)
    return float(np.mean((foreign > 2 * english + 1) | (has_none & is_strange)))


def _is_mostly_english(corpus: Corpus) -> bool:
    tokens = corpus.tokens
    sample = tokens.ids[:: len(tokens.ids) // _SAMPLE_TOKENS + 1]
    uses = np.bincount(sample, minlength=len(tokens.vocabulary))
    words = {tokens.vocabulary[i]: uses[i] for i in np.flatnonzero(uses)}
    words = {word: n for word, n in words.items() if _is_of_letters(word)}
    total = sum(words.values())
    if sum(n for word, n in words.items() if not word.isascii()) > total / 2:
        return False
    if total < _FEWEST_WORDS_TO_TELL:
        return True
    english = sum(words.get(word, 0) for word in _ENGLISH.split())
    articles = sum(words.get(word, 0) for word in _ENGLISH_OR_NOT.split())
    has_no_english = english < 0.04 * total and english + articles < 0.15 * total
    others = sum(words.get(word, 0) for word in _NOT_ENGLISH.split())
    is_a_neighbour = others > max(english, 0.08 * total)
    return not (has_no_english or is_a_neighbour)


def _is_of_letters(word: str) -> bool:
    """`isalpha` refuses the vowel marks of scripts such as Thai and Hindi."""
    return all(unicodedata.category(character)[0] in "LM" for character in word)


def check_english(corpus: Corpus, flags: str) -> list[str]:
    if may_be_english(corpus):
        return []
    return [
        warn(
            f"{corpus.name} does not look like English throughout, and the built-in list is "
            f"English, so few hits prove nothing. Give a list in its language with {flags}."
        )
    ]
