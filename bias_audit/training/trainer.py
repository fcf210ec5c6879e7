"""Train epoch by epoch: keep the best on dev, and leave a checkpoint that a run can resume from."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch

from bias_audit.core.errors import BiasAuditError, listed, option
from bias_audit.core.files import PathLike
from bias_audit.data.arrays import Integers
from bias_audit.data.corpus import Corpus
from bias_audit.models.device import memory_explained
from bias_audit.models.infersent.checkpoints import Checkpoint, read_checkpoint
from bias_audit.models.infersent.model import InferSent
from bias_audit.training.corpora import Corpora, scorer_for
from bias_audit.training.history import Epoch, History, best_epoch
from bias_audit.training.learner import Learner
from bias_audit.training.recipe import Start
from bias_audit.training.starting_point import starting_model, with_words


@memory_explained()
def train_model(
    corpora: Corpora,
    start: Start,
    output: PathLike | None,
    resume: bool,
    on_epoch: Callable[[History], object],
) -> tuple[InferSent, History]:
    read, is_new = [corpora.training, *corpora.scored], start.init is None
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(start.recipe.seed)
        model = starting_model(start, corpora.whole, read)
        scorers = [scorer_for(corpus, model.label_names) for corpus in corpora.scored]
        learns_words = model.checkpoint.has_learnt_vectors or (is_new and not model.vector_file)
        initial, rows, word_notes = with_words(
            model, read, learns_words and not start.freeze_encoder
        )
    config = replace(initial.network.config, pretokenized=corpora.whole.pretokenized)
    initial.network.config = config
    notes = [*model.notes, *word_notes, *(note for each in scorers for note in each.warnings)]
    history = History(corpora, scorers, start, config, initial.vector_file, notes)
    learner = Learner(initial, rows, start.recipe, start.freeze_encoder, model.device)

    def predict_before(corpus: Corpus) -> Integers:
        if learns_words and not is_new:
            # New words have random vectors by now, which the model as given would not use.
            return model.score(corpus).label_ids
        return learner.predict(corpus)

    best, history = _fit(history, learner, predict_before, output, resume, on_epoch)
    trained = replace(model, name=config.arch, checkpoint=best, notes=[])
    if output is not None:
        trained.name, trained.paths = os.fspath(output), (Path(output).absolute(), *model.paths)
    return trained, history


def _fit(
    history: History,
    learner: Learner,
    before: Callable[[Corpus], Integers],
    output: PathLike | None,
    resume: bool,
    on_epoch: Callable[[History], object],
) -> tuple[Checkpoint, History]:
    """`history` has no epoch yet. `before` predicts as the model did before training."""
    corpora, recipe = history.corpora, history.start.recipe
    identity = _identity(corpora, history.start, learner.start)

    def scored(number: int, rate: float | None, loss: float | None, share: float | None) -> Epoch:
        predict = learner.predict if number else before
        scores = [scorer.score(predict(scorer.corpus)) for scorer in history.scorers]
        right, effects = map(list, zip(*scores, strict=True))
        return Epoch(
            epoch=number,
            learning_rate=rate,
            loss=loss,
            train_accuracy=share,
            right=right,
            design_effects=effects,
        )

    if resume:
        best = _resumable(str(output), identity)
        epochs, rate = best.training["epochs"], best.training["next_learning_rate"]
        learner.restore(best.training["learner"])
    else:
        best, rate, epochs = learner.start, recipe.learning_rate, [scored(0, None, None, None)]
    while len(epochs) <= recipe.epochs and (len(epochs) == 1 or rate >= recipe.min_learning_rate):
        loss, accuracy = learner.run_epoch(corpora.training, corpora.weights, len(epochs), rate)
        epochs.append(scored(len(epochs), rate, loss, accuracy))
        if best_epoch(epochs) is epochs[-1]:
            best = learner.snapshot()
        else:
            rate /= recipe.shrink
        rate *= recipe.decay
        if output is not None:
            state = {"identity": identity, "epochs": epochs, "next_learning_rate": rate}
            replace(best, training=state | {"learner": learner.state()}).save(output)
        on_epoch(replace(history, stored=list(epochs)))
    return replace(best, training={}), replace(history, stored=epochs)


def _resumable(output: str, identity: dict[str, Any]) -> Checkpoint:
    saved = read_checkpoint(output)
    if not saved.training:
        raise BiasAuditError(f"{output} was not written by `train`, so cannot be resumed.")
    was = saved.training["identity"]
    if changed := [name for name, value in identity.items() if was.get(name, value) != value]:
        raise BiasAuditError(
            f"{output} comes from a run that differs in {listed(changed, 3)}. Repeat that "
            f"run's options, or leave {option('resume', True)} out to start again."
        )
    return saved


def _identity(corpora: Corpora, start: Start, initial: Checkpoint) -> dict[str, Any]:
    """What must be the same for a run to go on. It may be given more epochs.

    Checkpoints keep this, so its keys and digests must stay as they are.
    """
    tensors, weights = [*initial.network.state_dict().values(), initial.vectors], corpora.weights
    identity = asdict(start.recipe) | asdict(initial.network.config)
    del identity["epochs"]
    return identity | {
        "freeze_encoder": start.freeze_encoder,
        "training pairs": _digest(corpora.training),
        "weights": None if weights is None else _sha256(weights.astype("<f8").tobytes()),
        "dev and eval pairs": list(map(_digest, corpora.scored)),
        "init or vectors": _sha256(*(tensor.cpu().numpy().tobytes() for tensor in tensors)),
    }


def _digest(corpus: Corpus) -> str:
    ids = (corpus.premise_ids, corpus.hypothesis_ids, corpus.label_ids)
    text = "\n".join([*corpus.label_names, *corpus.sentences.to_pylist()])
    return _sha256(text.encode(), *(each.astype("<i8").tobytes() for each in ids))


def _sha256(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()
