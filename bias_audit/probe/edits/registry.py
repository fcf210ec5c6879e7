"""The edits, and the choice among them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from bias_audit.core.errors import BiasAuditError, UsageError, option, require_choice, shortened
from bias_audit.probe.edits import changes
from bias_audit.probe.edits.changes import Change, Edit, Material, Pair

ALL = "all"

EDITS = {
    "tautology": Edit(
        changes.tautology,
        "word overlap",
        f"'{changes.TAUTOLOGY}' is added to the hypothesis",
        source="naik2018",
        adds_clause=True,
    ),
    "negated_tautology": Edit(
        changes.negated_tautology,
        "negation",
        f"'{changes.NEGATED_TAUTOLOGY}' is added to the hypothesis",
        source="naik2018",
        control="the negated clause with a clause that has no negation",
        adds_clause=True,
    ),
    "long_premise": Edit(
        changes.long_premise,
        "premise length",
        f"'{changes.TAUTOLOGY}' is added to the premise {changes.REPEATS_IN_PREMISE} times",
        source="naik2018",
        adds_clause=True,
        is_at_premises_end=True,
    ),
    "typos": Edit(
        changes.typos,
        "spelling",
        "one word is misspelt, in both sentences if both have it",
        source="naik2018",
    ),
    "giveaways": Edit(
        changes.giveaways,
        "give-away words",
        "the hypothesis merely mentions a give-away word",
        control="each give-away word with an equally frequent word that favours no label",
        adds_clause=True,
        needs_training=True,
    ),
    "shuffled_words": Edit(
        changes.shuffled_words,
        "words without their order",
        "the words of both sentences are shuffled",
        source="sinha2021",
        keeps_label=False,
    ),
    "other_premise": Edit(
        changes.other_premise,
        "hypothesis alone",
        "the premise is replaced by an unrelated one",
        keeps_label=False,
    ),
}

OwnEdit = Callable[[str, str], Any]
EditsArgument = str | OwnEdit | Mapping[str, OwnEdit] | Iterable[Any]


def names_in(given: str | Iterable[object]) -> list[str]:
    """From one or several lists as people type them: `Typos, long-premise`."""
    text = given if isinstance(given, str) else ",".join(map(str, given))
    return [name.strip().lower().replace("-", "_") for name in text.split(",") if name.strip()]


def chosen_edits(given: EditsArgument, *, has_training: bool) -> dict[str, Edit]:
    """`all` leaves out what needs a training corpus, if there is none."""
    chosen: dict[str, Edit] = {}
    is_one = isinstance(given, str | Mapping) or not isinstance(given, Iterable)
    for entry in [given] if is_one else given:  # type: ignore[union-attr]
        if isinstance(entry, str):
            for name in names_in(entry):
                chosen |= _built_in(name, has_training)
            continue
        named = entry if isinstance(entry, Mapping) else {getattr(entry, "__name__", "own"): entry}
        for key, function in named.items():
            if not callable(function):
                raise UsageError(
                    f"An edit is a name, or a function of a premise and a hypothesis, and not "
                    f"{shortened(repr(function))}."
                )
            name = str(key).strip("<>")
            while name in (*EDITS, *chosen, "original"):
                name = f"own_{name}"
            chosen[name] = _own_edit(name, function)
    return chosen


def edit_named(name: str) -> Edit:
    """For pairs that were edited already. An unknown name is that of a user's own edit."""
    return EDITS.get(name) or _own_edit(name, lambda premise, hypothesis: None)


def _own_edit(name: str, function: OwnEdit) -> Edit:
    make = partial(_own_changes, name, function)
    return Edit(make, f"what {name} changes", f"your edit {name} is made")


def _built_in(name: str, has_training: bool) -> dict[str, Edit]:
    require_choice("edits", name, (*EDITS, ALL))
    if name == ALL:
        return {key: edit for key, edit in EDITS.items() if has_training or not edit.needs_training}
    if EDITS[name].needs_training and not has_training:
        raise UsageError(
            f"The edit {name} takes its words from the corpus that the model learnt from, so it "
            f"needs {option('trained_on')}."
        )
    return {name: EDITS[name]}


def _own_changes(name: str, function: OwnEdit, material: Material) -> Iterator[Change]:
    for index, pair in material.pairs():
        match function(*pair):
            case None:
                continue
            case (str() as premise, str() as hypothesis):
                yield Change(index, Pair(premise, hypothesis))
            case other:
                raise BiasAuditError(
                    f"The edit '{name}' returned {shortened(repr(other))}. It must return a "
                    "premise and a hypothesis, or None to leave a pair out."
                )
