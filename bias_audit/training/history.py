"""A training run, epoch by epoch (Dasgupta et al. 2018, Tables 8 and 9)."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Annotated, Any, NamedTuple, NotRequired, TypedDict

from bias_audit.core.records import Interval, Share
from bias_audit.core.stats import Estimate, proportion
from bias_audit.models.infersent.config import Config
from bias_audit.training.corpora import Corpora, Scorer
from bias_audit.training.recipe import Start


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


@dataclass(frozen=True)
class EpochScore:
    name: Annotated[str, "The corpus, or `held out`."]
    pairs: Annotated[int, "Its size."]
    estimate: Estimate

    @property
    def accuracy(self) -> Annotated[Share, "The pairs that the model got right."]:
        return self.estimate.value

    @property
    def interval(self) -> Annotated[Interval, "Wilson's, allowing for shared sentences."]:
        return self.estimate.interval


class ScoredEpoch(NamedTuple):
    epoch: Annotated[int, "Its number. Epoch 0 is the model before training."]
    learning_rate: Annotated[float | None, "The rate that it used."]
    loss: Annotated[
        float | None, "The mean cross-entropy on its batches, in nats, with any `--weight-column`."
    ]
    train_accuracy: Annotated[Share | None, "On those batches, while the weights were changing."]
    dev: Annotated[EpochScore, "On the dev pairs, after the epoch."]
    eval: Annotated[list[EpochScore], "On each `--eval` corpus."]

    @property
    def accuracies(self) -> list[Estimate]:
        return [score.estimate for score in (self.dev, *self.eval)]


@dataclass(frozen=True, eq=False)
class History:
    corpora: Corpora
    scorers: Sequence[Scorer]  # dev first
    start: Start
    config: Config
    vector_file: str | None  # None where the vectors were learnt
    warnings: Sequence[str]
    stored: Sequence[Epoch] = ()

    @property
    def best_epoch(self) -> Annotated[int, "The most accurate on dev, whose weights were kept."]:
        return best_epoch(self.stored)["epoch"]

    @cached_property
    def epochs(self) -> Annotated[list[ScoredEpoch], "Each epoch."]:
        return list(map(self._scored, self.stored))

    @property
    def settings(self) -> dict[str, Any]:
        """A fine-tuned model may differ from the recipe, and then its own settings are given."""
        return {
            "arch": self.config.arch,
            **asdict(self.start.recipe),
            **asdict(self.config),
            "init": self.start.init,
            "freeze_encoder": self.start.freeze_encoder,
            "vectors": self.vector_file or "learnt",
            "dev": self.corpora.names[0],
            "weight_column": self.corpora.weight_column,
            "pretokenized": None,  # the signature has `tokens`
        }

    def _scored(self, epoch: Epoch) -> ScoredEpoch:
        """Where only counts were kept, related pairs are taken to be right or wrong together."""
        effects = epoch.get("design_effects") or [s.clusters.effect_of_copies for s in self.scorers]
        sizes = list(map(len, self.corpora.scored))
        shares = filter(None, map(proportion, epoch["right"], sizes, effects))
        dev, *evals = map(EpochScore, self.corpora.names, sizes, shares)
        rate, loss, accuracy = epoch["learning_rate"], epoch["loss"], epoch["train_accuracy"]
        return ScoredEpoch(epoch["epoch"], rate, loss, accuracy, dev, evals)
