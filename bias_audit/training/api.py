"""`train` and its command: read the corpora, train, and attach the history."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from bias_audit.cli.commands import Run, command
from bias_audit.cli.ending import tell
from bias_audit.core.errors import BiasAuditError, UsageError, option
from bias_audit.core.files import PathLike, check_outputs, guarding
from bias_audit.core.options import Details, Option, OptionsOf, public, python_only
from bias_audit.data.readers.label_names import NamesArgument
from bias_audit.data.readers.opening import split_name
from bias_audit.data.readers.reading import CorpusLike
from bias_audit.models.infersent.config import Architecture, Pooling, Version
from bias_audit.models.loaders import require_extra
from bias_audit.models.options import INFERSENT_VERSION, POOLING, Device, LoadOptions
from bias_audit.models.protocol import Classifier
from bias_audit.render.result import Result
from bias_audit.training.corpora import read_corpora
from bias_audit.training.history import History
from bias_audit.training.recipe import SETTINGS, Paper, Recipe, Start, recipe_from
from bias_audit.training.view import TrainingView


@public
def train(
    corpus: Annotated[
        CorpusLike,
        Option(
            "CORPUS",
            "Anything that `read_corpus` takes, of any task. A list of corpora is mixed.",
            file="corpus",
        ),
    ],
    *,
    output: Annotated[
        PathLike | None,
        Option(
            "-o --output FILE",
            "The checkpoint to write after each epoch. It holds the best so far.",
            required=True,
            file="output",
        ),
    ] = None,
    dev: Annotated[
        CorpusLike | None,
        Option(
            "--dev CORPUS",
            "The corpus that picks the best epoch.",
            default="premises held out of `corpus`",
            file="corpus",
        ),
    ] = None,
    eval: Annotated[
        CorpusLike | None,
        Option(
            "--eval CORPUS",
            "Also score each such corpus, before training and after each epoch.",
            python="It may be a list.",
            file="corpora",
        ),
    ] = None,
    arch: Annotated[
        Architecture | None,
        Option("--arch", "InferSent, or a bag of words.", default="infersent, or that of `init`"),
    ] = None,
    vectors: Annotated[
        PathLike | None,
        Option(
            "--vectors FILE",
            "GloVe or fastText vectors, which stay fixed. Without them, vectors are learnt.",
            file="input",
        ),
    ] = None,
    init: Annotated[
        PathLike | None, Option("--init FILE", "Fine-tune this checkpoint.", file="input")
    ] = None,
    freeze_encoder: Annotated[
        bool,
        Option(
            "--freeze-encoder",
            "Train only the classifier of `init`, and leave its sentence encoder as it is.",
        ),
    ] = False,
    model_label_names: Annotated[
        NamesArgument | None,
        Option("--model-label-names NAMES", "The label of each output of `init`, in order."),
    ] = None,
    resume: Annotated[
        bool, Option("--resume", "Go on from the last epoch of the checkpoint in `output`.")
    ] = False,
    weight_column: Annotated[
        str | None,
        Option(
            "--weight-column NAME",
            "Weight each pair's loss by this column, such as the one that `mend --weights` adds.",
        ),
    ] = None,
    paper: Paper = False,
    infersent_version: Annotated[Version | None, INFERSENT_VERSION] = None,
    pooling: Annotated[Pooling | None, POOLING] = None,
    device: Device = None,
    details: Details = False,
    on_epoch: Annotated[
        Callable[[Result], object] | None,
        python_only("Called after each epoch with the history so far."),
    ] = None,
    **settings: Annotated[Any, OptionsOf(Recipe)],
) -> Classifier:
    """Train or fine-tune a classifier of sentence pairs, and keep the epoch that is best on dev.

    The model is InferSent (Conneau et al. 2017), or the same classifier over mean word vectors.
    Several corpora are mixed into one.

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
    corpora = read_corpora(corpus, dev, eval, weight_column, recipe.seed)
    files = [split_name(os.fspath(path))[0] for path in (vectors, init) if path is not None]
    read = [path for each in (corpora.whole, *corpora.scored) for path in each.paths]
    check_outputs([output], [*files, *read])
    from bias_audit.training.trainer import train_model  # it imports PyTorch

    def as_result(history: History) -> Result:
        with guarding([] if output is None else [output]):
            return Result(TrainingView(history), details=details)

    def after_epoch(history: History) -> None:
        if on_epoch is not None:
            with guarding():  # it may load the checkpoint, which the next epoch still replaces
                on_epoch(as_result(history))

    options = LoadOptions(vectors, infersent_version, pooling, model_label_names, device=device)
    start = Start(init, freeze_encoder, options, recipe, asked={"arch": arch, **settings})
    model, history = train_model(corpora, start, output, resume, after_epoch)
    model.history = as_result(history)
    return model


@command(
    train,
    first=["output", "dev", "eval", "arch", "vectors", "epochs"],
    sections={
        "Fine-tuning": ["init", "freeze_encoder", "model_label_names"],
        "Sizes and learning": ["paper", *SETTINGS, "pooling", "infersent_version"],
    },
    outputs=["plot", "methods"],
)
def train_command(run: Run) -> None:
    """`probe --model` takes the checkpoint.

    \b
      bias-audit train train.jsonl --dev dev.jsonl -o model.pt
      bias-audit train more.jsonl --init model.pt --eval test.jsonl -o tuned.pt
    """
    run.outputs.write(run.call(on_epoch=_tell_epoch).history)


def _tell_epoch(history: Result) -> None:
    last = history.to_dict()["epochs"][-1]
    tell(f"Epoch {last['epoch']}: loss {last['loss']:.3f}, dev {last['dev']['accuracy']:.1%}")
