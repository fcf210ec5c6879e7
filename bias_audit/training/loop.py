"""Train epoch by epoch: keep the best on dev, and leave a checkpoint that a run can resume from."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from bias_audit.core.errors import BiasAuditError, listed, option
from bias_audit.core.files import PathLike
from bias_audit.data.arrays import Floats, Integers
from bias_audit.data.corpus import Corpus
from bias_audit.models.infersent.checkpoints import Checkpoint, read_checkpoint
from bias_audit.training.history import Epoch, best_epoch
from bias_audit.training.learner import Learner
from bias_audit.training.recipe import Recipe
from bias_audit.training.scoring import Scorer


@dataclass(frozen=True)
class Run:
    training: Corpus
    scorers: Sequence[Scorer]  # dev first
    recipe: Recipe
    freeze_encoder: bool
    output: PathLike | None
    weights: Floats | None = None  # of the training pairs

    def identity(self, start: Checkpoint) -> dict[str, Any]:
        """What must be the same for a run to go on. It may be given more epochs.

        Checkpoints keep this, so its keys and digests must stay as they are.
        """
        tensors = [*start.network.state_dict().values(), start.vectors]
        identity = asdict(self.recipe) | asdict(start.network.config)
        identity |= {
            "freeze_encoder": self.freeze_encoder,
            "training pairs": _digest(self.training),
            "weights": None
            if self.weights is None
            else _sha256(self.weights.astype("<f8").tobytes()),
            "dev and eval pairs": [_digest(scorer.corpus) for scorer in self.scorers],
            "init or vectors": _sha256(*(tensor.cpu().numpy().tobytes() for tensor in tensors)),
        }
        return {name: value for name, value in identity.items() if name != "epochs"}


def fit(
    run: Run,
    learner: Learner,
    before: Callable[[Corpus], Integers],
    resume: bool,
    on_epoch: Callable[[Sequence[Epoch]], object],
) -> tuple[Checkpoint, list[Epoch]]:
    """`before` gives the predictions of the model as it was before training."""
    recipe, identity = run.recipe, run.identity(learner.start)

    def scored(
        number: int,
        predict: Callable[[Corpus], Integers],
        rate: float | None = None,
        loss: float | None = None,
        accuracy: float | None = None,
    ) -> Epoch:
        scores = [scorer.score(predict(scorer.corpus)) for scorer in run.scorers]
        return Epoch(
            epoch=number,
            learning_rate=rate,
            loss=loss,
            train_accuracy=accuracy,
            right=[right for right, _ in scores],
            design_effects=[effect for _, effect in scores],
        )

    if resume:
        best = _resumable(run, identity)
        epochs, rate = best.training["epochs"], best.training["next_learning_rate"]
        learner.restore(best.training["learner"])
    else:
        best, rate = learner.start, recipe.learning_rate
        epochs = [scored(0, before)]
    while len(epochs) <= recipe.epochs and (len(epochs) == 1 or rate >= recipe.min_learning_rate):
        loss, accuracy = learner.run_epoch(run.training, run.weights, len(epochs), rate)
        epoch = scored(len(epochs), learner.predict, rate, loss, accuracy)
        epochs.append(epoch)
        if best_epoch(epochs) is epoch:
            best = learner.snapshot()
        else:
            rate /= recipe.shrink
        rate *= recipe.decay
        if run.output is not None:
            state = {"identity": identity, "epochs": epochs, "next_learning_rate": rate}
            replace(best, training=state | {"learner": learner.state()}).save(run.output)
        on_epoch(epochs)
    return replace(best, training={}), epochs


def _resumable(run: Run, identity: dict[str, Any]) -> Checkpoint:
    saved = read_checkpoint(str(run.output))
    if not saved.training:
        raise BiasAuditError(f"{run.output} was not written by `train`, so cannot be resumed.")
    was = saved.training["identity"]
    if changed := [name for name, value in identity.items() if was.get(name, value) != value]:
        raise BiasAuditError(
            f"{run.output} comes from a run that differs in {listed(changed, 3)}. Repeat that "
            f"run's options, or leave {option('resume', True)} out to start again."
        )
    return saved


def _digest(corpus: Corpus) -> str:
    ids = (corpus.premise_ids, corpus.hypothesis_ids, corpus.label_ids)
    text = "\n".join([*corpus.label_names, *corpus.sentences.to_pylist()])
    return _sha256(text.encode(), *(each.astype("<i8").tobytes() for each in ids))


def _sha256(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()
