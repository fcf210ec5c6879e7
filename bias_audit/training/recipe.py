"""The settings of a training run."""

from dataclasses import dataclass, fields, replace
from typing import Any

from bias_audit.core.errors import UsageError, listed, option, require_at_least, require_choice


@dataclass(frozen=True)
class Recipe:
    """The defaults make a useful small model in minutes on a laptop."""

    word_dim: int = 64  # where vectors are learnt
    width: int = 128
    head: str = "tanh"
    head_width: int = 256
    batch_size: int = 64
    optimizer: str = "adam"
    learning_rate: float = 0.002
    decay: float = 0.8
    shrink: float = 2.0
    min_learning_rate: float = 1e-5
    epochs: int = 5
    max_grad_norm: float = 5.0
    seed: int = 0

    def __post_init__(self) -> None:
        require_choice("head", self.head, ("linear", "tanh"))
        require_choice("optimizer", self.optimizer, _LEARNING_RATES)
        for name in ("word_dim", "width", "head_width", "batch_size", "epochs", "shrink"):
            require_at_least(name, getattr(self, name), 1)
        for name in ("learning_rate", "decay", "min_learning_rate", "max_grad_norm", "seed"):
            require_at_least(name, getattr(self, name), 0)
        if self.seed >= 2**63:
            raise UsageError(f"{option('seed')} must be below 2**63.")


_LEARNING_RATES = {"adam": Recipe.learning_rate, "sgd": 0.1}

# Conneau et al. 2017, as Dasgupta et al. 2018 used it.
PAPER = Recipe(
    word_dim=300,
    width=2048,
    head="linear",
    head_width=512,
    optimizer="sgd",
    learning_rate=0.1,
    decay=0.99,
    shrink=5.0,
    epochs=20,
)


def recipe_from(paper: bool, settings: dict[str, Any]) -> Recipe:
    names = [setting.name for setting in fields(Recipe)]
    if unknown := set(settings) - set(names):
        raise UsageError(f"train has no setting {listed(sorted(unknown))}. It has {listed(names)}.")
    if settings.get("optimizer") in _LEARNING_RATES:
        settings = {"learning_rate": _LEARNING_RATES[settings["optimizer"]]} | settings
    return replace(PAPER if paper else Recipe(), **settings)
