"""The design of a network. It stands apart so that options and results need no PyTorch."""

from dataclasses import dataclass
from typing import Literal, get_args

Architecture = Literal["infersent", "bow"]
Head = Literal["tanh", "linear"]
Pooling = Literal["max", "max-zero", "mean"]
Version = Literal[1, 2]


@dataclass(frozen=True)
class Config:
    """Everything but the weights. An encoder with no head has no `label_names`.

    Checkpoints keep these fields under their names.
    """

    arch: str
    word_dim: int
    width: int
    pooling: str
    head: str
    head_width: int
    label_names: tuple[str, ...]
    infersent_version: int
    lowercase: bool = False
    pretokenized: bool = False  # how the training text was split

    @property
    def sentence_dim(self) -> int:
        return self.word_dim if self.arch == "bow" else 2 * self.width

    @property
    def is_known(self) -> bool:
        """A damaged file may hold anything."""
        return (
            self.arch in get_args(Architecture)
            and self.head in get_args(Head)
            and self.pooling in get_args(Pooling)
            and all(isinstance(label, str) for label in self.label_names)
        )
