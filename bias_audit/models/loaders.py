"""The kinds of model that can be loaded, by the prefix of their name.

A loader imports its libraries only when it is called.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from importlib.util import find_spec
from typing import TYPE_CHECKING

from bias_audit.core.errors import (
    BiasAuditError,
    flag_of,
    listed,
    require_at_least,
    require_choice,
    warn,
)
from bias_audit.core.files import PathLike
from bias_audit.data.readers.label_names import NamesArgument
from bias_audit.models.prompted.prompts import PromptLike, read_prompt
from bias_audit.models.protocol import Classifier

if TYPE_CHECKING:
    from bias_audit.models.infersent.model import InferSent
if TYPE_CHECKING:
    pass

DTYPES = ("float32", "bfloat16", "float16", "auto")


@dataclass(frozen=True)
class LoadOptions:
    """The keywords of `load_model`. One that was not given is None or False."""

    vectors: PathLike | None = None
    infersent_version: int | None = None
    pooling: str | None = None
    model_label_names: NamesArgument | None = None
    pretokenized: bool = False
    device: str | None = None
    batch_size: int | None = None
    dtype: str | None = None
    prompt: PromptLike | None = None
    calibrate: bool = False

    def __post_init__(self) -> None:
        if self.batch_size is not None:
            require_at_least("batch_size", self.batch_size, 1)
        if self.dtype is not None:
            require_choice("dtype", self.dtype, DTYPES)

    def given(self) -> list[str]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return [name for name, value in values.items() if value is not None and value is not False]


@dataclass(frozen=True)
class Loader:
    """`load` gets the model's name, the options, and warnings for the model to keep."""

    kind: str
    load: Callable[[str, LoadOptions, list[str]], Classifier]
    own_options: tuple[str, ...]

    def takes(self, keyword: str) -> bool:
        return keyword in ("device", "batch_size", *self.own_options)


def require_extra(extra: str) -> None:
    """Say which of the package's extras to install, if a library of it is missing."""
    for package in {"models": ["torch"], "hf": ["torch", "transformers"]}[extra]:
        if find_spec(package) is None:
            raise BiasAuditError(
                f"This needs {package}, which is not installed. In your clone of bias-audit, "
                f"run: pip install '.[{extra}]'"
            )


def _load_checkpoint(name: str, options: LoadOptions, notes: list[str]) -> "InferSent":
    require_extra("models")
    from bias_audit.models.infersent.model import load_infersent

    return load_infersent(name, options, notes)


def _load_hugging_face(name: str, options: LoadOptions, notes: list[str]) -> Classifier:
    require_extra("hf")
    from bias_audit.models.huggingface.classifier import load_classifier

    return load_classifier(name, options, notes)


def _load_language_model(name: str, options: LoadOptions, notes: list[str]) -> Classifier:
    prompt = None if options.prompt is None else read_prompt(options.prompt)
    require_extra("hf")
    from bias_audit.models.prompted.model import load_prompted

    return load_prompted(name, prompt, options, notes)


CHECKPOINT = Loader(
    "a checkpoint",
    _load_checkpoint,
    ("model_label_names", "vectors", "infersent_version", "pooling", "pretokenized"),
)
LOADERS = {
    "hf:": Loader("a Hugging Face model", _load_hugging_face, ("model_label_names", "dtype")),
    "lm:": Loader("a prompted model (lm:)", _load_language_model, ("dtype", "prompt", "calibrate")),
}


def loader_for(name: str) -> Loader:
    """A name with no known prefix is that of a checkpoint file."""
    return next((each for prefix, each in LOADERS.items() if name.startswith(prefix)), CHECKPOINT)


def load(name: str, options: LoadOptions) -> Classifier:
    loader, notes = loader_for(name), []
    are_shared = getattr(options.model_label_names, "only_if_needed", False)
    if are_shared and not loader.takes("model_label_names"):
        options = replace(options, model_label_names=None)  # they were meant for another model
    if unused := [flag_of(keyword) for keyword in options.given() if not loader.takes(keyword)]:
        notes.append(warn(f"{name} is {loader.kind}, so it does not use {listed(unused)}."))
    return loader.load(name, options, notes)


def load_model(
    model: PathLike,
    *,
    vectors: PathLike | None = None,
    infersent_version: int | None = None,
    pooling: str | None = None,
    model_label_names: NamesArgument | None = None,
    pretokenized: bool = False,
    device: str | None = None,
    batch_size: int | None = None,
    dtype: str | None = None,
    prompt: PromptLike | None = None,
    calibrate: bool = False,
) -> Classifier:
    """Load a model to probe. No code in its files is run.

    Parameters
    ----------
    model
        A checkpoint that `train` wrote, or an InferSent checkpoint. Or a Hugging Face name or
        folder, after `hf:` for a classifier and after `lm:` for a language model to prompt.
    vectors
        For a checkpoint, a GloVe or fastText text file.
    infersent_version, pooling
        For a checkpoint that does not record them: 1 or 2, and `max`, `max-zero` or `mean`.
    model_label_names
        The label of each output, in order, or a mapping from the model's own names.
    pretokenized
        For a checkpoint, split sentences on white space only.
    device
        Such as `cpu`, `cuda:1` or `mps`. By default a GPU, if there is one.
    batch_size
        How much the model takes at once. Results do not depend on it.
    dtype
        For a Hugging Face model: `float32`, `bfloat16`, `float16`, or `auto` for the type that it
        was saved in. The default is `float32`, or `auto` for a quantized model.
    prompt
        For `lm:`, a TOML or JSON file with a `template` and its `answers`, a dict with those keys,
        or one of `nli`, `two-way-nli`, `fact-verification` and `paraphrase`. By default each
        corpus gets the prompt of its task, and `predict` and `logits` that of NLI.
    calibrate
        For `lm:`, take out the model's lean towards an answer.

    Returns
    -------
    model
        It has `predict(premises, hypotheses)`, `logits` with the same arguments, and `label_names`.
        A checkpoint also has `encode(sentences)`. A prompted model's logits are the log-likelihoods
        of the answers, and its `with_prompt(prompt)` is the same model with another prompt.

    Examples
    --------
    >>> import tempfile
    >>> from bias_audit import probe
    >>> rows = [(f"question {n}", f"answer {n % 2}", ("even", "odd")[n % 2]) for n in range(40)]
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = probe.train(rows, arch="bow", epochs=1, output=f"{folder}/model.pt")
    ...     model = probe.load_model(f"{folder}/model.pt")
    >>> model.logits(["question 1"], ["answer 1"]).shape
    (1, 2)
    """
    options = LoadOptions(
        vectors=vectors,
        infersent_version=infersent_version,
        pooling=pooling,
        model_label_names=model_label_names,
        pretokenized=pretokenized,
        device=device,
        batch_size=batch_size,
        dtype=dtype,
        prompt=prompt,
        calibrate=calibrate,
    )
    return load(os.fspath(model), options)
