"""From sentences to the words that an InferSent model looks up."""

import numpy as np
import pyarrow as pa

from bias_audit.corpus.tokens import Tokens
from bias_audit.models.network import Design

MARKERS = {1: ("<s>", "</s>"), 2: ("<p>", "</p>")}


def words_of(sentences: pa.Array, pretokenized: bool, design: Design) -> Tokens:
    tokens = Tokens.from_texts(sentences, pretokenized)
    if design.infersent_version == 2 and not pretokenized and "n't" in tokens.index:
        tokens = Tokens.from_lists([_as_moses(tokens[i]) for i in range(len(tokens))])
    return tokens.respelt(str.lower) if design.lowercase else tokens


def with_markers(tokens: Tokens, design: Design) -> Tokens:
    return tokens if design.arch == "bow" else tokens.between(*MARKERS[design.infersent_version])


def as_rows(tokens: Tokens, words: list[str]) -> Tokens:
    """Ids become places in `words`, and words that are not there are dropped."""
    places = {word: place for place, word in enumerate(words)}
    rows = np.array([places.get(word, -1) for word in tokens.vocabulary], np.int32)
    known = tokens.keeping(rows >= 0)
    return Tokens(rows[known.ids], known.offsets, words)


def _as_moses(words: list[str]) -> list[str]:
    """fastText's vectors have `isn` `'t` where the Treebank has `is` `n't`."""
    for place in range(1, len(words)):
        if words[place] == "n't":
            words[place - 1 : place + 1] = words[place - 1] + "n", "'t"
    return words
