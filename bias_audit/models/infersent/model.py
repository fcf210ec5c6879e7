"""A checkpoint, its word vectors and what the user says about them, as a model that predicts."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from torch import Tensor

from bias_audit.core.errors import BiasAuditError, flag_of, option, warn
from bias_audit.core.files import note_input
from bias_audit.data.arrays import Floats
from bias_audit.data.readers.label_names import LabelNames
from bias_audit.data.tokens import Tokens
from bias_audit.models.device import choose_device, memory_explained
from bias_audit.models.infersent.checkpoints import Checkpoint, read_checkpoint
from bias_audit.models.infersent.config import Config
from bias_audit.models.infersent.encoding import SENTENCES_AT_ONCE, encode, logits_of
from bias_audit.models.infersent.network import shares_of_maxima
from bias_audit.models.infersent.words import (
    MARKERS,
    VectorFile,
    as_rows,
    vector_coverage,
    with_markers,
    with_whole_abbreviations,
    words_of,
)
from bias_audit.models.labels import are_numbers, labels_from_user, names_of_numbers, output_labels
from bias_audit.models.options import LoadOptions
from bias_audit.models.protocol import (
    Classifier,
    ModelSettings,
    Pairs,
    Predictions,
    UnlabelledPairs,
    as_texts,
    require_lists,
)


@dataclass(eq=False, repr=False)
class InferSent(Classifier):
    """Public, beside `predict`, `logits` and `label_names`: `encode`, and `history` if trained."""

    name: str
    checkpoint: Checkpoint
    vector_file: VectorFile | None
    device: torch.device
    batch_size: int = SENTENCES_AT_ONCE
    pretokenized: bool = False
    notes: list[str] = field(default_factory=list)
    paths: tuple[Path, ...] = ()
    history: Any = None  # the `Result` that `train` attaches

    def __post_init__(self) -> None:
        config, file = self.config, self.vector_file
        self.label_names = config.label_names
        if file is not None and self.checkpoint.has_learnt_vectors:
            self.notes.append(warn(f"{self.name} learnt its own vectors; {file.name} is not used."))
            self.vector_file = None
        elif file is not None and file.dimension != config.word_dim:
            raise BiasAuditError(
                f"{self.name} takes word vectors of {config.word_dim} dimensions, but {file.name} "
                f"has {file.dimension}. Give the vectors that the model was trained with."
            )

    def __repr__(self) -> str:
        return f"<Model {self.name}: {self.config.arch}>"

    @property
    def config(self) -> Config:
        return self.checkpoint.network.config

    @memory_explained()
    def encode(self, sentences: Sequence[str]) -> Floats:
        """A vector for each sentence."""
        require_lists(sentences)
        network = self.checkpoint.network.to(self.device)
        if len(sentences) == 0:
            return np.empty((0, network.config.sentence_dim), np.float32)
        rows, table, _ = self.look_up(self._words_of(as_texts(sentences)))
        return encode(network, table, rows, self.batch_size).cpu().numpy()

    @property
    def pools_by_maximum(self) -> bool:
        return self.config.arch == "infersent" and self.config.pooling != "mean"

    @memory_explained()
    def pooled_shares(
        self, sentences: Sequence[str], pretokenized: bool
    ) -> tuple[list[list[tuple[str, float]]], list[str]]:
        """Each sentence's tokens with their shares of its vector, and any warnings.

        The markers have shares too, which are not listed. A token with no vector has none.
        """
        network, texts = self.checkpoint.network.to(self.device), as_texts(sentences)
        words = self._words_of(texts, pretokenized)
        rows, table, notes = self.look_up(words)
        marked, found = with_markers(words, network.config), []
        for sentence in range(len(words)):
            tokens = marked[sentence]
            is_known, shares = np.array([t in rows.index for t in tokens]), np.zeros(len(tokens))
            if is_known.any():
                vectors = table[[rows.index[token] for token in rows[sentence]]]
                shares[is_known] = shares_of_maxima(network, vectors)
            found.append(list(zip(tokens, shares.tolist(), strict=True))[1:-1])
        each = np.arange(len(words))
        _, shortfall = self._coverage(words, rows, UnlabelledPairs(texts, each, each))
        return found, [*self.notes, *notes, *shortfall]

    @memory_explained()
    def score(self, pairs: Pairs) -> Predictions:
        if not self.label_names:
            raise BiasAuditError(
                f"{self.name} holds only a sentence encoder, with no classifier, so it cannot "
                f"predict labels. Fit a head to it first, by running `train` with "
                f"{option('init', self.name)}, {option('freeze_encoder', True)} and its vectors."
            )
        network = self.checkpoint.network.to(self.device)
        words = self._words_of(pairs.sentences, pairs.pretokenized)
        rows, table, notes = self.look_up(words)
        coverage, shortfall = self._coverage(words, rows, pairs)
        logits = logits_of(network, table, rows, pairs, f"Running {self.name}", self.batch_size)
        if not np.isfinite(logits).all():
            raise BiasAuditError(f"{self.name} gives logits that are not finite. Train it again.")
        notes = [*self.notes, *notes, *shortfall, *self._check_tokens(words, pairs)]
        if assumed := self.describe_assumptions():
            notes.append(warn(assumed))
        settings = self.settings()
        return self.as_predictions(
            logits, settings=settings, vector_coverage=coverage, warnings=notes
        )

    def _words_of(self, sentences: pa.Array, pretokenized: bool = False) -> Tokens:
        pretokenized = pretokenized or self.pretokenized
        words = words_of(sentences, pretokenized, self.config)
        is_as_upstream = self.checkpoint.is_upstream and not pretokenized
        return with_whole_abbreviations(words) if is_as_upstream else words

    def _check_tokens(self, words: Tokens, pairs: Pairs) -> list[str]:
        """Warn where this text may have been split otherwise than the model's training text."""
        if not self.config.pretokenized:
            return []
        if len(words.ids) == len(pc.utf8_split_whitespace(pairs.sentences).values):
            return []
        message = (
            f"{self.name} was trained with --pretokenized, and this text was tokenised for it. "
            "If its training text was not really tokenised, add --pretokenized here too."
        )
        return [warn(message)]

    def settings(self) -> ModelSettings:
        return {
            "arch": self.config.arch,
            "infersent_version": self.config.infersent_version,
            "pooling": self.config.pooling,
            "label_names": list(self.config.label_names),
            "vectors": self.vector_file.name if self.vector_file else "checkpoint",
            "assumed": list(self.checkpoint.unknown),
        }

    def describe_assumptions(self) -> str:
        if not self.checkpoint.unknown:
            return ""
        settings = {**self.settings(), "label_names": ",".join(self.label_names)}
        assumed = [
            f"{flag_of('model_label_names' if name == 'label_names' else name)} {settings[name]}"
            for name in self.checkpoint.unknown
        ]
        return (
            f"{self.name} does not record these, so they are the defaults of InferSent's "
            f"training script: {' '.join(assumed)}."
        )

    def look_up(self, words: Tokens) -> tuple[Tokens, Tensor, list[str]]:
        """The sentences as rows of a table of word vectors, the table, and any warning."""
        stored = self.checkpoint
        tokens = with_markers(words, self.config)
        if self.vector_file is None:
            if not stored.words:
                raise BiasAuditError(
                    f"{self.name} holds no word vectors. Name them with {option('vectors')}: GloVe "
                    "840B for InferSent version 1, fastText crawl for version 2."
                )
            return as_rows(tokens, stored.words), stored.vectors.detach().to(self.device), []
        # Some 200 of the words that training saw show whether these are the same vectors.
        sample = stored.words[:: len(stored.words) // 200 + 1]
        wanted = [*tokens.vocabulary, *sample]
        found = self.vector_file.look_up(wanted)
        own = dict(zip(stored.words, stored.vectors.detach().cpu().numpy(), strict=True))
        agree = [np.allclose(found[word], own[word], atol=1e-3) for word in sample if word in found]
        if sample and not (agree and all(agree)):
            raise BiasAuditError(
                f"{self.name} was trained with other word vectors ({stored.vector_file}) than "
                f"those in {self.vector_file.name}. Give {option('vectors')} that file."
            )
        notes = self._check_markers(found) if stored.is_upstream else []
        known = own | found
        found = {word: known[word] for word in wanted if word in known}
        table = np.array(list(found.values()), np.float32).reshape(-1, self.vector_file.dimension)
        return as_rows(tokens, list(found)), torch.from_numpy(table).to(self.device), notes

    def _check_markers(self, found: Collection[str]) -> list[str]:
        """The original code needs vectors for both markers in version 1, but not in version 2."""
        version = self.config.infersent_version
        lacking = [marker for marker in MARKERS[version] if marker not in found]
        if not lacking:
            return []
        fault = (
            f"The vectors lack {' and '.join(lacking)}, which InferSent version {version} puts "
            "around each sentence"
        )
        if version == 1:
            raise BiasAuditError(
                f"{fault}, so they are not those that {self.name} was trained with. Give "
                f"{option('vectors')} that file whole, usually glove.840B.300d.txt."
            )
        return [warn(f"{fault}. As in its own code, what has no vector is dropped.")]

    @property
    def lacking_file(self) -> str | None:
        """The file of word vectors that it was trained with, if none was given on loading."""
        return None if self.vector_file else self.checkpoint.vector_file

    def _coverage(self, words: Tokens, rows: Tokens, pairs: Pairs) -> tuple[float, list[str]]:
        return vector_coverage(self.name, pairs, words, rows.vocabulary, self.lacking_file)


def load_infersent(name: str, options: LoadOptions, notes: list[str]) -> InferSent:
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


def open_vectors(options: LoadOptions) -> VectorFile | None:
    return None if options.vectors is None else VectorFile(os.fspath(options.vectors))


def _configured(
    checkpoint: Checkpoint, name: str, options: LoadOptions
) -> tuple[Checkpoint, list[str]]:
    """Apply the user's settings. Warn of those that override the file's, or that do nothing."""
    config, notes = checkpoint.network.config, []
    given = {k: v for k, v in options.given().items() if k in ("infersent_version", "pooling")}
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
