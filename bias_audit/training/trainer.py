"""From corpora and options to a trained model and its history."""

import hashlib
import os
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import torch

from bias_audit.core.errors import BiasAuditError, listed, option
from bias_audit.core.files import PathLike
from bias_audit.core.stats import Clusters
from bias_audit.data.arrays import Floats, Integers
from bias_audit.data.corpus import Corpus
from bias_audit.data.folds import premise_ranks
from bias_audit.data.parts import pairs_of
from bias_audit.data.schemes import require_names
from bias_audit.models.device import memory_explained
from bias_audit.models.infersent.checkpoints import Checkpoint, read_checkpoint
from bias_audit.models.infersent.model import InferSent
from bias_audit.training.corpora import Scorer, scorer_for, weights_in
from bias_audit.training.history import Epoch, History, best_epoch
from bias_audit.training.learner import Learner
from bias_audit.training.recipe import Recipe
from bias_audit.training.starting_point import Start, starting_model, with_words

_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.1, 10_000


@dataclass(frozen=True)
class Corpora:
    whole: Corpus
    dev: Corpus | None  # None to hold some of `whole` out
    evals: Sequence[Corpus]
    clusters_of: Callable[[Corpus], Clusters]  # the pairs that a model may get wrong together
    weight_column: str | None = None


@memory_explained()
def train_model(
    corpora: Corpora,
    start: Start,
    output: PathLike | None,
    resume: bool,
    on_epoch: Callable[[History], object],
) -> tuple[InferSent, History]:
    whole, recipe = corpora.whole, start.recipe
    if len(whole.label_names) < 2:
        raise BiasAuditError(f"{whole.name} has only one label, so there is nothing to learn.")
    others = [*corpora.evals] if corpora.dev is None else [corpora.dev, *corpora.evals]
    require_names("Scoring a model on another file", whole, *others, alike_will_do=True)
    training, dev = hold_out(whole, recipe.seed) if corpora.dev is None else (whole, corpora.dev)
    weights = _weights_of(training, corpora)
    scored = [dev, *corpora.evals]
    names = ["held out" if corpora.dev is None else dev.name, *(c.name for c in corpora.evals)]

    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(recipe.seed)
        model = starting_model(start, whole, [training, *scored])
        scorers = [scorer_for(c, corpora.clusters_of(c), model.label_names) for c in scored]
        is_new = start.init is None
        learns_words = model.checkpoint.has_learnt_vectors or (is_new and not model.vector_file)
        initial, rows, word_notes = with_words(
            model, [training, *scored], learns_words and not start.freeze_encoder
        )
    config = initial.network.config = replace(
        initial.network.config, pretokenized=whole.pretokenized
    )

    settings: dict[str, Any] = {"arch": config.arch} | asdict(recipe) | asdict(config)
    settings |= {
        "init": start.init,
        "freeze_encoder": start.freeze_encoder,
        "vectors": initial.vector_file or "learnt",
        "dev": names[0],
        "weight_column": corpora.weight_column,
        "pretokenized": None,  # the signature has `tokens`
    }
    notes = [*model.notes, *word_notes, *(note for each in scorers for note in each.warnings)]

    def history(epochs: Sequence[Epoch]) -> History:
        named, clusters = list(zip(names, scored, strict=True)), [each.clusters for each in scorers]
        return History(whole, named, clusters, list(epochs), settings, notes)

    def predict_before(corpus: Corpus) -> Integers:
        if learns_words and not is_new:
            # New words have random vectors by now, which the model as given would not use.
            return model.score(corpus).logits.argmax(axis=1)
        return learner.predict(corpus)

    learner = Learner(initial, rows, recipe, start.freeze_encoder, model.device)
    run = Run(training, scorers, recipe, start.freeze_encoder, output, weights)
    best, epochs = fit(run, learner, predict_before, resume, lambda e: on_epoch(history(e)))
    trained = replace(model, name=config.arch, checkpoint=best, notes=[])
    if output is not None:
        trained.name, trained.paths = os.fspath(output), (Path(output).absolute(), *model.paths)
    return trained, history(epochs)


def hold_out(corpus: Corpus, seed: int) -> tuple[Corpus, Corpus]:
    """Training and dev parts that share no premise."""
    ranks = premise_ranks(corpus, seed)
    distinct = int(ranks.max()) + 1
    if distinct < 2:
        raise BiasAuditError(
            f"{corpus.name} has one premise, so none can be held out. Add {option('dev')}."
        )
    share = min(_HELD_OUT_SHARE, _MOST_HELD_OUT / len(corpus))
    is_dev = ranks < max(share * distinct, 1)
    return corpus.take(~is_dev), corpus.take(is_dev)


def _weights_of(training: Corpus, corpora: Corpora) -> Floats | None:
    """With a mean of 1, so that their scale does not act as a learning rate."""
    if corpora.weight_column is None:
        return None
    weights = weights_in(corpora.whole, corpora.weight_column)[pairs_of(training, corpora.whole)]
    if not weights.any():
        raise BiasAuditError(f"Every training pair of {corpora.whole.name} has the weight 0.")
    return weights / weights.mean()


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
