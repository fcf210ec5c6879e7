"""The four labels, their usual spellings, and the names that users give to others."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from bias_audit.errors import BiasAuditError, UsageError, listed

ENTAILMENT, NEUTRAL, CONTRADICTION = THREE_WAY = ("entailment", "neutral", "contradiction")
NOT_ENTAILMENT = "not_entailment"
TWO_WAY = (ENTAILMENT, NOT_ENTAILMENT)
LABELS = (*THREE_WAY, NOT_ENTAILMENT)
UNLABELLED = "-"

_SPELLINGS = {
    ENTAILMENT: "entailment e entail entails entailed entailing",
    NEUTRAL: "neutral n",
    CONTRADICTION: "contradiction c contradict contradicts contradicted contradictory",
    NOT_ENTAILMENT: "notentailment nonentailment noentailment notentailed nonentailed "
    "notentail notentails",
}
_USUAL = {word: label for label, words in _SPELLINGS.items() for word in words.split()}
_USUAL |= {"": UNLABELLED, "-1": UNLABELLED}
_INTEGER = re.compile(r"([-+]?\d{1,18})(?:[.,]0*)?")


def spelling(value: object) -> str:
    """A label as written, less what does not matter: case, padding, dashes, a trailing `.0`."""
    text = "" if value is None else str(value).strip().replace("−", "-")
    if integer := _INTEGER.fullmatch(text):
        return str(int(integer[1]))
    return re.sub(r"[\s_\-–—]", "", text.casefold())


def usual_label(value: object) -> str | None:
    return _USUAL.get(spelling(value))


def is_integer(value: object) -> bool:
    return spelling(value).lstrip("-").isdecimal() and spelling(value) != "-1"


def as_two_way(label: str) -> str:
    return ENTAILMENT if label == ENTAILMENT else NOT_ENTAILMENT


@dataclass
class LabelNames:
    """What a user says that labels mean: `entailment,neutral,...` or `yes=entailment,...`."""

    meanings: dict[str, str] = field(default_factory=dict)
    only_if_needed: bool = False  # given to several models, so it yields to their own names
    _integer_file: str | None = None

    @classmethod
    def parse(cls, names: NamesArgument | None, option: str = "--label-names") -> LabelNames:
        if isinstance(names, LabelNames):
            return names
        if isinstance(names, str):
            names = names.split(",")
        if isinstance(names, Mapping):
            names = [f"{written}={meant}" for written, meant in names.items()]
        meanings: dict[str, str] = {}
        position = 0
        for entry in names or ():
            written, equals, meant = entry.rpartition("=")
            label = usual_label(meant)
            if label is None or not meant.strip():
                raise UsageError(
                    f"{option}: {meant.strip()!r} is not a label. "
                    f"Use {listed(LABELS)}, or {UNLABELLED} to skip such rows."
                )
            if not equals:
                written, position = str(position), position + 1
            if meanings.setdefault(spelling(written), label) != label:
                raise UsageError(f"{option} gives {written.strip()!r} two meanings.")
        return cls(meanings)

    @property
    def integers(self) -> dict[str, str]:
        """With any merging applied, so that `neutral=-` holds for numbered labels too."""
        named = {written: label for written, label in self.meanings.items() if is_integer(written)}
        return {
            number: self.meanings.get(spelling(label), label) for number, label in named.items()
        }

    @property
    def spellings(self) -> dict[str, str]:
        return {text: label for text, label in self.meanings.items() if not is_integer(text)}

    def label_of(self, value: object) -> str | None:
        if spelling(value) in self.meanings:
            return self.meanings[spelling(value)]
        usual = usual_label(value)
        return self.meanings.get(spelling(usual), usual) if usual else None

    def claim_integers_for(self, file: str) -> None:
        """Files number their labels differently, so one list of names serves only one."""
        if self._integer_file not in (None, file):
            raise BiasAuditError(
                f"{self._integer_file} and {file} both have integer labels, so --label-names must "
                "say which file it is for: give --label-names FILE:NAMES for each, or '*:NAMES' "
                "for all. In Python, read each file by itself and pass the corpora together."
            )
        self._integer_file = file


NamesArgument = str | Sequence[str] | Mapping[Any, str] | LabelNames
