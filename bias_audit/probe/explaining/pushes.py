"""Over many pairs, the words that push hardest towards each label."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bias_audit.data.schemes import SIDES
from bias_audit.data.tokens import normalised
from bias_audit.probe.explaining.sentences import Pair

_LISTED_FOR_EACH_LABEL = 10
_LEAST_PUSH = 1e-6  # less is the rounding of the model's arithmetic


@dataclass(frozen=True)
class Push:
    """A word's mean, lowest and highest push, in the pairs that have it on this side."""

    label: str | None  # None for shares of the pooled dimensions, which know no label
    word: str
    side: str
    pairs: int
    mean: float
    lowest: float
    highest: float


def fewest_pairs(explained: int) -> int:
    """How many pairs must have a word for it to be listed, so that accidents do not lead."""
    return 2 if explained < 50 else 3 if explained < 500 else 5


def hardest_pushes(pairs: Sequence[Pair], labels: Sequence[str | None]) -> list[Push]:
    """A push counts whatever was predicted. A word in a span has none of its own."""
    found = defaultdict(list)
    for pair in pairs:
        for side, sentence in zip(SIDES, pair, strict=True):
            values = sentence.importances[:, None] if sentence.pushes is None else sentence.pushes
            in_sentence = defaultdict(list)
            for index in (span[0] for span in sentence.spans if len(span) == 1):
                in_sentence[normalised(sentence.words[index].text).lower()].append(values[index])
            for word, rows in in_sentence.items():
                found[word, side].append(np.mean(rows, axis=0))
    tables = {
        key: np.array(rows) for key, rows in found.items() if len(rows) >= fewest_pairs(len(pairs))
    }
    listed = []
    for column, label in enumerate(labels):
        pushes = [
            Push(label, word, side, len(own), float(own.mean()), float(own.min()), float(own.max()))
            for (word, side), table in tables.items()
            if (own := table[:, column]).mean() > _LEAST_PUSH
        ]
        listed += sorted(pushes, key=lambda push: -push.mean)[:_LISTED_FOR_EACH_LABEL]
    return listed
