"""Which label each of a model's outputs stands for."""

import re
from collections.abc import Sequence

from bias_audit.core.errors import BiasAuditError, listed, option
from bias_audit.data.readers.label_names import (
    KNOWN_LABELS,
    UNLABELLED,
    LabelNames,
    NamesArgument,
    is_integer,
    usual_label,
)
from bias_audit.data.schemes import spelling

_PLACEHOLDER = re.compile(r"(label|class)?\d+")  # what a library calls an output that has no name


def output_labels(names: NamesArgument, own: Sequence[str], model: str) -> tuple[str, ...]:
    """The label of each output, of any task: from the user's names, or else the model's own."""
    given = LabelNames.parse(names, "model_label_names")
    repeats_own = set(map(spelling, own)) <= set(map(spelling, given.integers.values()))
    if given.only_if_needed and (repeats_own or all(map(usual_label, own))):
        given = LabelNames()
    # Each loader warns when a user's names replace the model's own, so no warning is wanted here.
    meanings, _ = given.name_integers(None if given.integers else own, model)
    labels = [meanings.get(str(output), UNLABELLED) for output in range(len(own))]
    if not given.integers and not set(labels) <= set(KNOWN_LABELS):
        # Among a task's own labels, `c` is no abbreviation of contradiction.
        labels = [given.meanings.get(spelling(name), name) for name in own]
    has_placeholder = any(
        _PLACEHOLDER.fullmatch(spelling(label)) and label not in given.own_labels
        for label in labels
    )
    if len(meanings) != len(own) or UNLABELLED in labels or has_placeholder:
        raise _request(f"{model} has {len(own)} outputs, called {listed(own)}.", len(own))
    return tuple(labels)


def labels_from_user(names: NamesArgument, outputs: int, model: str, why: str) -> tuple[str, ...]:
    """The label of each output, where nothing else tells them. `why` is a sentence that says so."""
    if not LabelNames.parse(names, "model_label_names").integers:
        raise _request(why, outputs)
    return output_labels(names, list(map(str, range(outputs))), model)


def are_numbers(labels: Sequence[str]) -> bool:
    """Whether these are the integers of a corpus that did not name them."""
    return bool(labels) and all(map(is_integer, labels))


def names_of_numbers(names: LabelNames, numbers: Sequence[str], model: str) -> tuple[str, ...]:
    """Name the integers that a model was trained on, by their values or else in order."""
    if set(numbers) <= set(names.integers):
        by_output = {str(output): names.integers[number] for output, number in enumerate(numbers)}
        names = LabelNames(by_output, names.keyword)
    return output_labels(names, numbers, model)


def _request(why: str, outputs: int) -> BiasAuditError:
    return BiasAuditError(
        f"{why} Fill in {option('model_label_names', ','.join('?' * outputs))} with the label of "
        "each output, in order. The model's documentation or its training script should have them."
    )
