"""What an edit is."""

import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from bias_audit.data.corpus import Corpus


class Pair(NamedTuple):
    premise: str
    hypothesis: str


class Change(NamedTuple):
    original: int  # the pair's index in the sample
    edited: Pair
    control: Pair | None = None  # a like change, without the one thing that is being tested
    towards: str | None = None  # the label that it should lure a model to, if there is one


@dataclass(frozen=True)
class Material:
    """What an edit works on."""

    sample: Corpus
    training: Corpus | None
    chooser: random.Random

    def pairs(self) -> Iterable[tuple[int, Pair]]:
        return enumerate(map(Pair, self.sample.premises, self.sample.hypotheses))


@dataclass(frozen=True)
class Edit:
    changes: Callable[[Material], Iterable[Change]]
    habit: str  # what a model relies on, if it reacts to the edit as it should not
    does: str  # a clause that follows "when": "the premise is longer"
    keeps_label: bool = True
    adds_clause: bool = False  # an English one, which keeps only the labels of inference
    needs_training: bool = False
    is_at_premises_end: bool = False  # where a model that cuts long pairs does not see it
