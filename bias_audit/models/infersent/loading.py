"""A checkpoint file and what the user says about it, as a model."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from bias_audit.core.errors import BiasAuditError, flag_of, option, require_choice, warn
from bias_audit.core.files import note_input
from bias_audit.data.readers.label_names import LabelNames
from bias_audit.models.device import choose_device
from bias_audit.models.infersent.checkpoints import Checkpoint, read_checkpoint
from bias_audit.models.infersent.encoding import SENTENCES_AT_ONCE
from bias_audit.models.infersent.model import InferSent
from bias_audit.models.infersent.network import POOLINGS
from bias_audit.models.infersent.vectors import VectorFile
from bias_audit.models.infersent.words import MARKERS
from bias_audit.models.labels import are_numbers, labels_from_user, names_of_numbers, output_labels
from bias_audit.models.loaders import LoadOptions


def load_infersent(name: str, options: LoadOptions, notes: list[str]) -> InferSent:
    check_choices(options)
    note_input(name)
    checkpoint, overridden = _configured(read_checkpoint(name), name, options)
    vector_file = open_vectors(options)
    if "infersent_version" in checkpoint.unknown and vector_file and vector_file.is_fasttext:
        raise BiasAuditError(
            f"{name} does not record its version of InferSent, and {vector_file.name} is in "
            f"fastText's form, which either can take. Give {option('infersent_version', 2)} for "
            f"infersent2.pkl, or {option('infersent_version', 1)} for a model from train_nli.py."
        )
    return InferSent(
        name,
        checkpoint,
        vector_file,
        choose_device(options.device),
        batch_size=options.batch_size or SENTENCES_AT_ONCE,
        pretokenized=options.pretokenized,
        notes=[*notes, *overridden],
        paths=(Path(name).absolute(), *(vector_file.paths if vector_file else ())),
    )


def check_choices(options: LoadOptions) -> None:
    if options.infersent_version is not None:
        require_choice("infersent_version", options.infersent_version, MARKERS)
    if options.pooling is not None:
        require_choice("pooling", options.pooling, POOLINGS)


def open_vectors(options: LoadOptions) -> VectorFile | None:
    return None if options.vectors is None else VectorFile(os.fspath(options.vectors))


def _configured(
    checkpoint: Checkpoint, name: str, options: LoadOptions
) -> tuple[Checkpoint, list[str]]:
    """Apply the user's settings. Warn of those that override the file's, or that do nothing."""
    config, notes = checkpoint.network.config, []
    given: dict[str, Any] = {
        setting: getattr(options, setting)
        for setting in ("infersent_version", "pooling")
        if setting in options.given()
    }
    if config.arch == "bow":
        notes += [
            f"{name} is a bag of words, so it does not use {flag_of(setting)}."
            for setting, value in given.items()
            if value != getattr(config, setting)
        ]
        given = {}
    if config.label_names:
        given |= _named_outputs(checkpoint, name, options)
    elif options.model_label_names is not None:
        notes.append(f"{name} has no classifier, so it does not use --model-label-names.")
    notes += [
        f"{name} records {setting} {getattr(config, setting)}; using {value}, as you asked."
        for setting, value in given.items()
        if setting not in checkpoint.unknown
        and value != getattr(config, setting)
        and not (setting == "label_names" and are_numbers(config.label_names))
    ]
    checkpoint.network.config = replace(config, **given)
    unknown = tuple(setting for setting in checkpoint.unknown if setting not in given)
    return replace(checkpoint, unknown=unknown), list(map(warn, notes))


def _named_outputs(checkpoint: Checkpoint, name: str, options: LoadOptions) -> dict[str, Any]:
    own = checkpoint.network.config.label_names
    names = LabelNames.parse(options.model_label_names, "model_label_names")
    if "label_names" in checkpoint.unknown and (names.integers or are_numbers(own)):
        why = f"{name} has {len(own)} outputs, and does not record what they mean."
        return {"label_names": labels_from_user(names, len(own), name, why)}
    if options.model_label_names is None:
        return {}
    if are_numbers(own):  # by value, since a corpus may count from 1
        return {"label_names": names_of_numbers(names, own, name)}
    return {"label_names": output_labels(names, own, name)}
