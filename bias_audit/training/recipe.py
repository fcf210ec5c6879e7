"""The settings of a training run, and the model that it starts from."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Annotated, Any, Literal

from bias_audit.core.errors import UsageError, listed, option
from bias_audit.core.files import PathLike
from bias_audit.core.options import Option, Seed
from bias_audit.models.infersent.config import Head
from bias_audit.models.options import LoadOptions

_LEARNING_RATES = {"adam": 0.002, "sgd": 0.1}

# Where Conneau et al. 2017, as Dasgupta et al. 2018 used it, differs from the defaults.
PAPER = {
    "word_dim": 300,
    "width": 2048,
    "head": "linear",
    "head_width": 512,
    "optimizer": "sgd",
    "decay": 0.99,
    "shrink": 5.0,
    "epochs": 20,
}

Paper = Annotated[
    bool,
    Option(
        "--paper",
        "Take the defaults of Conneau et al. 2017: "
        f"{', '.join(f'`{name}` {value}'.removesuffix('.0') for name, value in PAPER.items())}.",
    ),
]


@dataclass(frozen=True)
class Recipe:
    """The defaults make a useful small model in minutes on a laptop."""

    word_dim: Annotated[
        int, Option("--word-dim N", "The size of word vectors that are learnt.", least=1)
    ] = 64
    width: Annotated[
        int, Option("--width N", "The size of the LSTM in each direction.", least=1)
    ] = 128
    head: Annotated[Head, Option("--head", "What stands between the classifier's layers.")] = "tanh"
    head_width: Annotated[
        int, Option("--head-width N", "The size of the classifier's hidden layers.", least=1)
    ] = 256
    batch_size: Annotated[int, Option("--batch-size N", "The pairs in each step.", least=1)] = 64
    optimizer: Annotated[Literal["adam", "sgd"], Option("--optimizer", "The optimiser.")] = "adam"
    learning_rate: Annotated[
        float,
        Option(
            "--learning-rate X",
            "The rate of the first epoch.",
            default=", ".join(f"{rate} for {name}" for name, rate in _LEARNING_RATES.items()),
            least=0,
        ),
    ] = _LEARNING_RATES[optimizer]
    decay: Annotated[
        float, Option("--decay X", "Multiply the rate by this after each epoch.", least=0)
    ] = 0.8
    shrink: Annotated[
        float,
        Option("--shrink X", "Divide the rate by this when dev does not improve.", least=1),
    ] = 2.0
    min_learning_rate: Annotated[
        float, Option("--min-learning-rate X", "Stop when the rate falls below this.", least=0)
    ] = 1e-5
    epochs: Annotated[int, Option("--epochs N", "Stop after this many epochs.", least=1)] = 5
    max_grad_norm: Annotated[
        float, Option("--max-grad-norm X", "Clip gradients to this norm; 0 for never.", least=0)
    ] = 5.0
    seed: Seed = 0


SETTINGS = [setting.name for setting in fields(Recipe)]


@dataclass(frozen=True)
class Start:
    init: PathLike | None
    freeze_encoder: bool
    options: LoadOptions
    recipe: Recipe
    asked: Mapping[str, Any]  # `arch` and the settings that the user gave, without any default


def recipe_from(paper: bool, given: Mapping[str, Any]) -> Recipe:
    if unknown := sorted(set(given) - set(SETTINGS)):
        raise UsageError(f"train has no setting {listed(unknown)}. It has {listed(SETTINGS)}.")
    if given.get("seed", 0) >= 2**63:
        raise UsageError(f"{option('seed')} must be below 2**63.")
    settings: dict[str, Any] = {**(PAPER if paper else {}), **given}
    usual_rate = _LEARNING_RATES[settings.get("optimizer", Recipe.optimizer)]
    return Recipe(**{"learning_rate": usual_rate, **settings})
