"""What a suite is: a way to make pairs, and a statement of how they are scored."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Item(NamedTuple):
    premise: str
    hypothesis: str
    label: str
    type: str  # the group that it is scored in


class Twins(NamedTuple):
    """Pairs that differ as little as their different labels allow. A pair may stand alone."""

    template: str
    items: Sequence[Item]


class Heuristic(NamedTuple):
    """A rule of thumb, which gives one answer. A model that uses it gives that answer wrongly."""

    name: str
    rule: str  # a clause that states it: "a negation means contradiction"
    answer: str
    helps: Callable[[Item], bool]  # like pairs, on which it does no harm
    misleads: Callable[[Item], bool]
    special_case_of: Sequence[str] = ()  # the heuristics that make all of its errors too
    only_label: str | None = None  # if every pair gets it, a mere lean to that label looks the same


@dataclass(frozen=True)
class Suite:
    """`generate` takes a seed and a number of pairs, which is None for the usual number."""

    about: str  # what it tests, in a sentence
    generate: Callable[[int, int | None], Sequence[Twins]]
    heuristics: Sequence[Heuristic] = ()
    tests_word_order: bool = False  # only the order of the words tells its labels apart
