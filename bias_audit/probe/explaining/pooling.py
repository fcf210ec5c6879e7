"""InferSent's own explanation: each word's share of the dimensions in which it is the maximum."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bias_audit.core.errors import BiasAuditError, option
from bias_audit.data.arrays import Floats
from bias_audit.probe.explaining.sentences import Pair, Sentence
from bias_audit.probe.explaining.words import Word, count_letters


def require_max_pooling(model: Any) -> None:
    if not getattr(model, "pools_by_maximum", False):
        raise BiasAuditError(
            f"{option('method', 'pooling')} needs an InferSent encoder with max pooling, and "
            f"{model.name} is not one. Leave the option out."
        )


def pooled_shares(
    texts: Sequence[Sequence[str]],
    words: Sequence[Sequence[Sequence[Word]]],
    model: Any,
    pretokenized: bool,
) -> tuple[list[Pair], list[str]]:
    """The pairs, and the model's warnings."""
    flat = [text for pair in texts for text in pair]
    of_tokens, notes = model.pooled_shares(flat, pretokenized)
    sentences = [
        Sentence(text, own, _by_word(own, tokens), [range(i, i + 1) for i in range(len(own))])
        for text, own, tokens in zip(
            flat, (own for pair in words for own in pair), of_tokens, strict=True
        )
    ]
    return list(zip(sentences[::2], sentences[1::2], strict=True)), notes


def _by_word(words: Sequence[Word], tokens: Sequence[tuple[str, float]]) -> Floats:
    """Words and the model's tokens cut the same letters in other places, so letters tie them.

    `isn't` gets the shares of `is` and `n't`. Those of punctuation go to no word.
    """
    owners = np.repeat(np.arange(len(words)), [count_letters(word.text) for word in words])
    shares, start = np.zeros(len(words)), 0
    for token, share in tokens:
        end = start + count_letters(token)
        covered = np.unique(owners[start:end])
        shares[covered] += share / max(len(covered), 1)
        start = end
    return shares
