"""Edits that destroy the label: what a prediction survives, it did not need."""

from collections.abc import Iterator
from itertools import pairwise

from bias_audit.data.tokens import chunks_of
from bias_audit.probe.edits.edit import Change, Material, Pair

_TRIES = 20


def shuffled_words(material: Material) -> Iterator[Change]:
    """Of both sentences, after Sinha et al. 2021."""
    for index, pair in material.pairs():
        yield Change(index, Pair(*(_shuffled(sentence, material) for sentence in pair)))


def _shuffled(sentence: str, material: Material) -> str:
    words = sentence.split() if material.sample.pretokenized else chunks_of(sentence)
    is_unspaced = len(words) > 2 * len(sentence.split())
    for _ in range(_TRIES):
        shuffled = material.chooser.sample(words, len(words))
        if shuffled != words:
            return _joined_closely(shuffled) if is_unspaced else " ".join(shuffled)
    return sentence


def _joined_closely(words: list[str]) -> str:
    """With a space only between two that would otherwise become one."""
    text = words[0]
    for previous, word in pairwise(words):
        text += word if len(chunks_of(previous + word)) == 2 else f" {word}"
    return text


def other_premise(material: Material) -> Iterator[Change]:
    """Each hypothesis gets the premise of a pair that shares neither sentence with its own."""
    sample = material.sample
    premises = sample.premises
    wordings = list(zip(sample.wordings("premise"), sample.wordings("hypothesis"), strict=True))
    known = set(wordings)
    for index, pair in material.pairs():
        others = (material.chooser.randrange(len(sample)) for _ in range(_TRIES))
        unrelated = (i for i in others if (wordings[i][0], wordings[index][1]) not in known)
        if (other := next(unrelated, None)) is not None:
            yield Change(index, Pair(premises[other], pair.hypothesis))
