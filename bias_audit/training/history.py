"""A training run, epoch by epoch (Dasgupta et al. 2018, Tables 8 and 9)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NotRequired, TypedDict

from bias_audit.core.stats import Clusters, Estimate, proportion
from bias_audit.data.corpus import Corpus


class Epoch(TypedDict):
    """Plain data, since checkpoints keep it. Epoch 0 is the model before training."""

    epoch: int
    learning_rate: float | None
    loss: float | None
    train_accuracy: float | None
    right: list[int]  # on dev, then on each further corpus
    design_effects: NotRequired[list[float]]  # of those counts; a checkpoint may lack them


def best_epoch(epochs: Sequence[Epoch]) -> Epoch:
    return max(epochs[1:], key=lambda epoch: epoch["right"][0])


@dataclass(frozen=True, eq=False)
class History:
    corpus: Corpus
    scored: Sequence[tuple[str, Corpus]]  # with their names, and dev first
    clusters: Sequence[Clusters]  # of their pairs
    epochs: Sequence[Epoch]
    settings: dict[str, Any]
    warnings: Sequence[str]

    def accuracies(self, epoch: Epoch) -> list[Estimate]:
        """Where only counts were kept, related pairs are taken to be right or wrong together."""
        effects = epoch.get("design_effects") or [each.effect_of_copies for each in self.clusters]
        shares = map(proportion, epoch["right"], map(len, self.clusters), effects)
        return [share for share in shares if share]
