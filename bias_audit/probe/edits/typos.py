"""Misspell one word of the hypothesis by swapping two of its inner letters."""

import re
from collections.abc import Container, Iterator
from functools import partial

from bias_audit.analyzers.shortcuts.negation import MORE_NEGATIONS
from bias_audit.probe.edits.edit import Change, Material, Pair

_WORD = re.compile(r"(?<![\w'’])[^\W\d_]{4,}(?![\w'’])")
_SPARED = (*MORE_NEGATIONS, "cannot")  # so that a model's habit of negation is not disturbed


def typos(material: Material) -> Iterator[Change]:
    """The premise gets the same slip if it has the word, so that the overlap stays as it was."""
    real_words = material.sample.tokens.index
    for index, pair in material.pairs():
        words = dict.fromkeys(word.lower() for word in _WORD.findall(pair.hypothesis))
        slips = {word: _slips(word, real_words) for word in words if word not in _SPARED}
        if candidates := [word for word in slips if slips[word]]:
            word = material.chooser.choice(candidates)
            misspell = partial(_misspelt, word, material.chooser.choice(slips[word]))
            yield Change(index, Pair(*(_WORD.sub(misspell, sentence) for sentence in pair)))


def _slips(word: str, real_words: Container[str]) -> list[int]:
    """Where a swap makes no other word. In a script with no case, a sign may be a whole word."""
    inner = range(1, len(word) - 2) if all(map(str.islower, word)) else ()
    return [at for at in inner if word[at] != word[at + 1] and _swapped(word, at) not in real_words]


def _misspelt(word: str, at: int, found: re.Match[str]) -> str:
    return _swapped(found[0], at) if found[0].lower() == word else found[0]


def _swapped(word: str, at: int) -> str:
    return word[:at] + word[at + 1] + word[at] + word[at + 2 :]
