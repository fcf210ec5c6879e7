"""The kinds of model that can be loaded, by the prefix of their name.

A loader imports its libraries only when it is called.
"""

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
from bias_audit.models.base import Classifier
from bias_audit.models.prompted.prompt_files import PromptLike, read_prompt

if TYPE_CHECKING:
    from bias_audit.models.infersent.model import InferSent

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
    from bias_audit.models.infersent.loading import load_infersent

    return load_infersent(name, options, notes)


def _load_hugging_face(name: str, options: LoadOptions, notes: list[str]) -> Classifier:
    require_extra("hf")
    from bias_audit.models.huggingface.loading import load_classifier

    return load_classifier(name, options, notes)


def _load_language_model(name: str, options: LoadOptions, notes: list[str]) -> Classifier:
    prompt = None if options.prompt is None else read_prompt(options.prompt)
    require_extra("hf")
    from bias_audit.models.prompted.loading import load_prompted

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
