"""The usual spellings of known labels, and the names that users give to other values."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from bias_audit.core.errors import BiasAuditError, UsageError, flag_of, listed, option, warn
from bias_audit.data.schemes import NLI, OTHER_TASK, scheme_of, spelling
from bias_audit.data.sources import without_shard_number
from bias_audit.data.unlabelled import UNLABELLED

_SPELLINGS = {
    "entailment": "e entail entails entailed entailing",
    "neutral": "n",
    "contradiction": "c contradict contradicts contradicted contradictory",
    "not_entailment": "nonentailment noentailment notentailed nonentailed notentail notentails",
    "supports": "support supported",
    "refutes": "refute refuted",
    "not_enough_info": "nei notenoughinformation notenoughevidence",
    "paraphrase": "duplicate equivalent",
    "not_paraphrase": "nonparaphrase noparaphrase notduplicate nonduplicate notequivalent",
}
KNOWN_LABELS = tuple(_SPELLINGS)
_USUAL = {
    spelling(word): label for label, words in _SPELLINGS.items() for word in (label, *words.split())
}
_USUAL |= {"": UNLABELLED, "-1": UNLABELLED}

_QUOTED = r'\s*"(?:[^"\\]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"\s*'  # a string as in JSON
_ENTRY = re.compile(rf"(?:({_QUOTED}|[^,]*)=)?({_QUOTED}|[^,=]*),")


def usual_label(value: object) -> str | None:
    """The known label that a value spells, `UNLABELLED`, or None."""
    return _USUAL.get(spelling(value)) or _USUAL.get(spelling(value).strip("_-–—"))


def is_integer(value: object) -> bool:
    return spelling(value).removeprefix("-").isdecimal() and spelling(value) != "-1"


@dataclass
class LabelNames:
    """What a user says that values mean: `entailment,neutral,...` or `yes=entailment,...`."""

    meanings: dict[str, str] = field(default_factory=dict)  # by the value's spelling
    keyword: str = "label_names"  # the option that gave them
    only_if_needed: bool = False  # given to several models, so it yields to their own names
    _integer_file: str | None = None

    @classmethod
    def parse(cls, names: NamesArgument | None, keyword: str = "label_names") -> LabelNames:
        if isinstance(names, LabelNames):
            return names
        given: dict[str, str] = {}
        position = 0
        for written, meant in _entries(names):
            if not meant.strip():
                raise UsageError(
                    f"{option(keyword)} has an entry with no label. Give each value a label, or "
                    f"{UNLABELLED} to skip such rows."
                )
            if meant.strip() == "?":
                raise UsageError(f"{option(keyword)} still has a ?. Put a label in its place.")
            if written is None:
                written, position = str(position), position + 1
            earlier = given.setdefault(spelling(written), meant.strip())
            if (usual_label(earlier) or earlier) != (usual_label(meant) or meant.strip()):
                raise UsageError(f"{option(keyword)} gives {written.strip()!r} two meanings.")
        return cls(_as_labels(given, keyword), keyword)

    def __str__(self) -> str:
        return ",".join(
            f"{_quoted(text)}={_quoted(label)}" for text, label in self.meanings.items()
        )

    @property
    def integers(self) -> dict[str, str]:
        """With any merging applied, so that `neutral=-` holds for numbered labels too."""
        named = {written: label for written, label in self.meanings.items() if is_integer(written)}
        return {n: self.spellings.get(spelling(label), label) for n, label in named.items()}

    @property
    def spellings(self) -> dict[str, str]:
        return {text: label for text, label in self.meanings.items() if not is_integer(text)}

    @property
    def own_labels(self) -> set[str]:
        """The labels named here that belong to no known task."""
        return set(self.meanings.values()) - {*KNOWN_LABELS, UNLABELLED}

    def label_of(self, value: object) -> str | None:
        if spelling(value) in self.meanings:
            return self.meanings[spelling(value)]
        usual = usual_label(value)
        if usual is None or self._is_plain_letter(spelling(value), usual):
            return None
        return self.meanings.get(spelling(usual), usual)

    def _is_plain_letter(self, key: str, label: str) -> bool:
        """Beside `yes=`, `n` is not neutral. Beside `b=contradiction`, `c` is a third option."""
        if key == "n" and not {"y", "yes"}.isdisjoint(self.meanings):
            return True
        taken = (
            meant for text, meant in self.meanings.items() if len(text) == 1 and text.isalpha()
        )
        return len(key) == 1 and label != UNLABELLED and label in taken

    def labels_among(self, words: Iterable[str], given: Iterable[str] = ()) -> dict[str, str]:
        """`label_of` for each word that has one, judged beside the others and the `given` labels.

        `n` is neutral beside `e` and `c`, but not beside `y`; nor is `c` special in a, b, c.
        """
        labels = {word: self.label_of(word) for word in words}
        unknown = {spelling(word) for word, label in labels.items() if label is None}
        known = {spelling(word) for word in labels if usual_label(word) in KNOWN_LABELS} - unknown
        letters = {key for key in known if len(key) == 1 and key not in self.meanings}
        evidence = len(known) + len(set(given) & set(NLI.labels))
        are_abbreviations = "y" not in unknown and (known != letters or evidence > len(unknown))
        return {
            word: label
            for word, label in labels.items()
            if label and (are_abbreviations or spelling(word) not in letters)
        }

    def name_integers(
        self, own_names: Sequence[str] | None, source: str
    ) -> tuple[dict[str, str], list[str]]:
        """What a file's or a model's integers mean, and a warning if its own names are overridden.

        The user's names come first, then those that the source has. An own name that spells no
        known label stays as it is. With no names from either, the meanings are empty.
        """
        known = self.labels_among(own_names or ())
        own = {str(n): known.get(name, name) for n, name in enumerate(own_names or ())}
        is_named = bool(own) and all(label in KNOWN_LABELS for label in own.values())
        if not self.integers or (self.only_if_needed and is_named):
            return own, []
        notes = []
        if any(own.get(n) in KNOWN_LABELS and own[n] != new for n, new in self.integers.items()):
            message = (
                f"{source} names its own integers ({shown(own)}), "
                f"and {flag_of(self.keyword)} overrides them ({shown(self.integers)})."
            )
            notes.append(warn(message))
        return own | self.integers, notes

    def claim_integers_for(self, file: str) -> None:
        """Files number their labels differently, so one list of names serves only one."""
        if without_shard_number(self._integer_file or file) != without_shard_number(file):
            raise BiasAuditError(
                f"{self._integer_file} and {file} both have integer labels, so "
                f"{option(self.keyword)} must say which file it is for. On the command line, give "
                "FILE:NAMES for each, or '*:NAMES' for all. In Python, read each file by itself "
                "and pass the corpora together."
            )
        self._integer_file = file


NamesArgument = str | Sequence[str] | Mapping[Any, str] | LabelNames


def shown(meanings: Mapping[str, str]) -> str:
    return listed(f"{value}={label}" for value, label in meanings.items())


def blanks(values: Iterable[str], blank: str = "?") -> str:
    """`VALUE=?` for each value, for a user to fill in. `LabelNames.parse` reads it back."""
    distinct = {spelling(value): value for value in values}.values()
    return ",".join(f"{_quoted(value)}={blank}" for value in distinct)


def _quoted(text: str) -> str:
    if text and text.isprintable() and set(text).isdisjoint(',=:"?'):
        return text
    return json.dumps(text, ensure_ascii=not text.isprintable())


def _unquoted(text: str) -> str:
    return json.loads(text.strip(), strict=False) if re.fullmatch(_QUOTED, text) else text


def _entries(names: str | Sequence[str] | Mapping[Any, str] | None) -> list[tuple[str | None, str]]:
    """Each value with what it means. The value is None where the entry's position stands for it."""
    if isinstance(names, Mapping):
        return [(str(written), str(meant)) for written, meant in names.items()]
    if isinstance(names, str):
        entries = (entry.groups() for entry in _ENTRY.finditer(f"{names},"))
        return [(written and _unquoted(written), _unquoted(meant)) for written, meant in entries]
    parts = (str(entry).rpartition("=") for entry in names or ())
    return [(written if equals else None, meant) for written, equals, meant in parts]


def _as_labels(given: Mapping[str, str], keyword: str) -> dict[str, str]:
    """Names of known labels in their usual form. Among a task's own, each stays as it was typed."""
    is_kept = spelling(given.get("-1")) == "-1"  # `-1=-1` makes it a label like any other
    usual = {
        written: meant if is_kept and spelling(meant) == "-1" else usual_label(meant) or meant
        for written, meant in given.items()
    }
    unknown = [label for label in dict.fromkeys(usual.values()) if usual_label(label) != label]
    if not unknown:
        return usual
    # A single letter beside names of the user's own is one of them, and no abbreviation.
    known = [usual[w] for w, meant in given.items() if usual[w] in KNOWN_LABELS and len(meant) > 1]
    unconfirmed = [
        meant for meant in unknown if spelling(given.get(spelling(meant))) != spelling(meant)
    ]
    if known and unconfirmed:
        scheme = scheme_of(known)
        labels = KNOWN_LABELS if scheme.task == OTHER_TASK else scheme.labels
        raise UsageError(
            f"{option(keyword)} mixes known labels with {listed(map(repr, unconfirmed))}. If that "
            f"is a slip of typing, the known labels are {listed(labels)}. To confirm a label of "
            "your own, add an entry of the form NAME=NAME for it."
        )
    first_typed = {spelling(meant): meant for meant in reversed([*given.values()])}
    return {
        written: UNLABELLED if usual[written] == UNLABELLED else first_typed[spelling(meant)]
        for written, meant in given.items()
    }
