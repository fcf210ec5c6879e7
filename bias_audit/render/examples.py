"""Real pairs to show, with the words that carry a cue marked."""

from collections.abc import Callable, Collection, Sequence
from itertools import groupby
from typing import Annotated, Any, NamedTuple

import numpy as np

from bias_audit.data.arrays import Flags, Integers
from bias_audit.data.corpus import Corpus
from bias_audit.data.tokens import normalised
from bias_audit.data.unlabelled import UNLABELLED
from bias_audit.render.blocks import Example, Examples, MarkedText

SHOWN_CHARACTERS = 280  # of each sentence

Phrases = Collection[Sequence[str]]
Marker = Callable[[int], tuple[Phrases, Phrases]]  # a pair's marks in its premise and hypothesis


class ExamplePair(NamedTuple):
    file: Annotated[str, "The file that the pair comes from."]
    row: Annotated[int, "Its row there, from 1 and without the header."]
    premise: Annotated[str, "Its first sentence."]
    hypothesis: Annotated[str, "Its second sentence."]
    label: Annotated[str | None, "Its gold label, if it has one."]


def spread_over(flags: Flags, number: int) -> Integers:
    """Evenly spaced among the flagged pairs, so that none is picked for what it says."""
    flagged = np.flatnonzero(flags)
    number = min(number, len(flagged))
    return flagged[np.arange(number) * len(flagged) // max(number, 1)]


def spread_by_value(values: Any, number: int) -> Integers:
    """Evenly spaced from the lowest value to the highest."""
    ranks = np.linspace(0, len(values) - 1, min(number, len(values)))
    return np.argsort(values, kind="stable")[ranks.astype(int)]


def example_pairs(corpus: Corpus, pairs: Integers) -> list[ExamplePair]:
    rows = corpus.pair_rows.take(pairs)
    labels = [None if label == UNLABELLED else label for label in corpus.label_names]
    return [
        ExamplePair(
            rows.sources[source].name,
            int(number),
            corpus.sentences[int(corpus.premise_ids[pair])].as_py(),
            corpus.sentences[int(corpus.hypothesis_ids[pair])].as_py(),
            labels[corpus.label_ids[pair]],
        )
        for pair, source, number in zip(pairs, rows.source_ids, rows.numbers(), strict=True)
    ]


def examples_block(
    caption: str,
    corpus: Corpus,
    pairs: Integers,
    marker: Marker = lambda pair: ((), ()),
    detail: Callable[[int], str] = lambda pair: "",
    characters: int = SHOWN_CHARACTERS,
) -> Examples:
    items = []
    for pair, record in zip(pairs.tolist(), example_pairs(corpus, pairs), strict=True):
        source = corpus.rows.sources[corpus.pair_rows.source_ids[pair]]
        file = f" of {source.display_name}" if len(corpus.rows.sources) > 1 else ""
        about = [record.label, detail(pair), f"row {record.row:,}{file}"]
        premise, hypothesis = (
            _marked(
                getattr(record, side), corpus.tokens[corpus.side(side)[pair]], phrases, characters
            )
            for side, phrases in zip(("premise", "hypothesis"), marker(pair), strict=True)
        )
        items.append(Example(", ".join(filter(None, about)), premise, hypothesis))
    return Examples(caption, items, corpus.scheme.sentences)


def _marked(text: str, tokens: list[str], phrases: Phrases, characters: int) -> MarkedText:
    text = normalised(text)
    # Character by character, since lower-casing can change a text's length.
    lowered = text.lower() if text.isascii() else "".join(c.lower()[0] for c in text)
    wanted = set(map(tuple, phrases))
    lengths = set(map(len, wanted))
    is_cue, position, marked_until = np.zeros(len(text), bool), 0, 0
    for index, token in enumerate(tokens if wanted else ()):
        for length in lengths:
            if tuple(tokens[index : index + length]) in wanted:
                marked_until = max(marked_until, index + length)
        # The tokenizer rewrites quotation marks, so a token may not be in the text.
        start = lowered.find(token, position, position + len(token) + 20)
        if start >= 0:
            follows_a_mark = (
                position > 0 and is_cue[position - 1] and text[position:start].isspace()
            )
            end = start + len(token)
            is_cue[position if follows_a_mark else start : end] = index < marked_until
            position = end
    first = max(min(int(is_cue.argmax()) - 80, len(text) - characters), 0)
    shown = range(first, min(first + characters, len(text)))
    stretches = [
        ("".join(text[i] for i in run), bool(mark))
        for mark, run in groupby(shown, is_cue.__getitem__)
    ]
    if first > 0:
        stretches.insert(0, ("...", False))
    if shown.stop < len(text):
        stretches.append(("...", False))
    return stretches
