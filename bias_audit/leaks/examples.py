"""Leaked pairs beside the training pairs that they match."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from bias_audit.data.arrays import Integers
from bias_audit.data.corpus import Corpus
from bias_audit.data.schemes import SIDES, LabelScheme
from bias_audit.data.unlabelled import UNLABELLED
from bias_audit.leaks.leakage import Leakage
from bias_audit.leaks.wording import titles_of
from bias_audit.render.blocks import Block, Example, Examples
from bias_audit.render.examples import example_records, examples_block, spread_over

Marks = list[list[list[str]]]  # for each side, its phrases


def examples_json(leakage: Leakage, number: int) -> list[dict[str, Any]]:
    return [
        {
            "kind": kind,
            "pair": _record(leakage.corpus, pair),
            "training_pair": _record(leakage.matching.training, partner),
        }
        for kind, pairs, partners in _chosen(leakage, number)
        for pair, partner in zip(pairs, partners, strict=True)
    ]


def example_blocks(leakage: Leakage, number: int, scheme: LabelScheme) -> list[Block]:
    scored, training = leakage.corpus, leakage.matching.training
    blocks: list[Block] = []
    for kind, pairs, partners in _chosen(leakage, number):
        items = []
        for pair, partner in zip(pairs, partners, strict=True):
            marks: tuple[Marks, Marks] = [[], []], [[], []]
            if kind == "near_duplicate":
                marks = _differing(scored, pair, training, partner)
            items.append(_example("here", scored, pair, marks[0]))
            items.append(_example("in training", training, partner, marks[1]))
        blocks.append(
            Examples(f"Examples: {titles_of(scheme)[kind].lower()}", items, scheme.sentences)
        )
    return blocks


def _chosen(leakage: Leakage, number: int) -> Iterator[tuple[str, Integers, Integers]]:
    """For each kind, some of its pairs and the training pair that each matches."""
    matching = leakage.matching
    conflicts = matching.flags["same_pair_other_label"]
    for kind, partners in matching.partners().items():
        pairs = spread_over(leakage.kinds[kind].pairs & ~conflicts, number)
        yield kind, pairs, partners[pairs]
        if kind == "same_pair":
            pairs = spread_over(conflicts, number)
            yield "same_pair_other_label", pairs, matching.other_label_partners()[pairs]


def _differing(scored: Corpus, pair: int, training: Corpus, partner: int) -> tuple[Marks, Marks]:
    """For both pairs, the words of each sentence that its counterpart lacks."""
    ours = [set(scored.tokens[scored.side(side)[pair]]) for side in SIDES]
    theirs = [set(training.tokens[training.side(side)[partner]]) for side in SIDES]
    straight, crossed = (len(ours[0] ^ theirs[i]) + len(ours[1] ^ theirs[1 - i]) for i in (0, 1))
    step = -1 if crossed < straight else 1  # a swapped pair's sentences are compared crosswise

    def lacking(own: list[set[str]], other: list[set[str]]) -> Marks:
        return [[[word] for word in a - b] for a, b in zip(own, other[::step], strict=True)]

    return lacking(ours, theirs), lacking(theirs, ours)


def _example(where: str, corpus: Corpus, pair: int, marks: Marks) -> Example:
    block = examples_block("", corpus, np.array([pair]), lambda _: (marks[0], marks[1]))
    about = block.items[0].about.removeprefix(f"{UNLABELLED}, ")
    return replace(block.items[0], about=f"{where}: {about}")


def _record(corpus: Corpus, pair: int) -> dict[str, Any]:
    record = example_records(corpus, np.array([pair]))[0]
    return record | {"label": None} if record["label"] == UNLABELLED else record
