"""`train`."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bias_audit.core.errors import BiasAuditError, UsageError, option
from bias_audit.core.files import PathLike, check_outputs, guarding, guards_inputs
from bias_audit.data.readers.label_names import NamesArgument
from bias_audit.data.readers.opening import split_name
from bias_audit.data.readers.reading import CorpusLike, each_source, read_corpus
from bias_audit.models.loaders import LoadOptions, require_extra
from bias_audit.probe.groups import clusters_of
from bias_audit.render.result import Result
from bias_audit.training.history import History
from bias_audit.training.recipe import recipe_from
from bias_audit.training.view import TrainingView

if TYPE_CHECKING:
    from bias_audit.models.infersent.model import InferSent


@guards_inputs
def train(
    corpus: CorpusLike,
    *,
    arch: str | None = None,
    output: PathLike | None = None,
    vectors: PathLike | None = None,
    init: PathLike | None = None,
    freeze_encoder: bool = False,
    weight_column: str | None = None,
    dev: CorpusLike | None = None,
    eval: CorpusLike | None = None,
    paper: bool = False,
    resume: bool = False,
    infersent_version: int | None = None,
    pooling: str | None = None,
    model_label_names: NamesArgument | None = None,
    device: str | None = None,
    on_epoch: Callable[[Result], object] | None = None,
    **settings: Any,
) -> "InferSent":
    """Train a classifier of sentence pairs, and return the epoch that is best on dev.

    The model is InferSent (Conneau et al. 2017), or the same classifier over mean word vectors.

    Parameters
    ----------
    corpus
        Anything that `read_corpus` takes, of any task. A list of corpora is mixed.
    arch
        `infersent` (the default) or `bow`, a bag of words.
    output, resume
        The checkpoint to write after each epoch, and whether to go on from its last epoch.
    vectors
        A GloVe or fastText text file. These vectors stay fixed; without them, vectors are learnt.
    init, freeze_encoder
        A checkpoint to fine-tune, and whether to fit only its head.
    weight_column
        The column that weights each pair's loss, such as the one that `mend(weights=True)` adds.
    dev
        The corpus that picks the best epoch. By default a tenth of the premises are held out.
    eval
        A corpus, or a list of them, to score before training and after each epoch.
    paper
        Take the defaults of Conneau et al. 2017.
    infersent_version, pooling, model_label_names, device
        As for `load_model`.
    on_epoch
        Called after each epoch with the history so far.
    **settings
        `word_dim`, `width`, `head`, `head_width`, `batch_size`, `optimizer`, `learning_rate`,
        `decay`, `shrink`, `min_learning_rate`, `epochs`, `max_grad_norm` and `seed`.

    Returns
    -------
    model
        As from `load_model`. Its `history` is a `Result` with the accuracy of each epoch.

    Examples
    --------
    >>> from bias_audit import probe
    >>> rows = [(f"question {n}", f"answer {n % 2}", ("even", "odd")[n % 2]) for n in range(40)]
    >>> probe.train(rows, arch="bow", epochs=1).label_names
    ('even', 'odd')
    """
    recipe = recipe_from(paper, settings)
    if freeze_encoder and init is None:
        raise UsageError(
            f"{option('freeze_encoder', True)} keeps the encoder of a checkpoint, so it needs "
            f"{option('init')}."
        )
    if resume and (output is None or not Path(output).exists()):
        raise BiasAuditError(
            f"There is no checkpoint at {output or option('output')} to resume. "
            f"Leave {option('resume', True)} out."
        )
    require_extra("models")
    from bias_audit.training.starting_point import Start
    from bias_audit.training.trainer import Corpora, train_model

    corpora = Corpora(
        read_corpus(corpus),
        None if dev is None else read_corpus(dev),
        [] if eval is None else [read_corpus(source) for source in each_source(eval)],
        clusters_of,
        weight_column,
    )
    files = [split_name(os.fspath(path))[0] for path in (vectors, init) if path is not None]
    read = [corpora.whole, corpora.dev or corpora.whole, *corpora.evals]
    check_outputs([output], [*files, *(path for each in read for path in each.paths)])
    checkpoint = [] if output is None else [output]

    def as_result(history: History) -> Result:
        with guarding(checkpoint):
            return Result(TrainingView(history))

    def tell(history: History) -> None:
        if on_epoch is not None:
            with guarding():  # it may load the checkpoint, which the next epoch still replaces
                on_epoch(as_result(history))

    options = LoadOptions(
        vectors=vectors,
        infersent_version=infersent_version,
        pooling=pooling,
        model_label_names=model_label_names,
        device=device,
    )
    start = Start(init, freeze_encoder, options, recipe, asked={"arch": arch, **settings})
    model, history = train_model(corpora, start, output, resume, tell)
    model.history = as_result(history)
    return model
