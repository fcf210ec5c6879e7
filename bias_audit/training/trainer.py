"""From corpora and options to a trained model and its history."""

import os
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import torch

from bias_audit.core.errors import BiasAuditError, option
from bias_audit.core.files import PathLike
from bias_audit.core.stats import Clusters
from bias_audit.data.arrays import Floats, Integers
from bias_audit.data.corpus import Corpus
from bias_audit.data.folds import premise_ranks
from bias_audit.data.parts import pairs_of
from bias_audit.data.schemes import require_names
from bias_audit.models.device import memory_explained
from bias_audit.models.infersent.model import InferSent
from bias_audit.training.history import Epoch, History
from bias_audit.training.learner import Learner
from bias_audit.training.loop import Run, fit
from bias_audit.training.scoring import scorer_for
from bias_audit.training.starting_point import Start, starting_model
from bias_audit.training.vocabulary import with_words
from bias_audit.training.weights import weights_in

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
