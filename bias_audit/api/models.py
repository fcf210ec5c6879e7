"""`load_model` and `train`."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bias_audit.errors import BiasAuditError, UsageError, option
from bias_audit.files import PathLike, check_outputs, guarding, guards_inputs
from bias_audit.models.base import Classifier
from bias_audit.models.loaders import LoadOptions, load, require_extra
from bias_audit.models.prompted.prompt_files import PromptLike
from bias_audit.models.training.history import History
from bias_audit.models.training.recipe import recipe_from
from bias_audit.probe.clustering import clusters_of
from bias_audit.readers.formats import split_name
from bias_audit.readers.label_names import NamesArgument
from bias_audit.readers.reading import CorpusLike, each_source, read_corpus
from bias_audit.results import Result
from bias_audit.views.training import TrainingView

if TYPE_CHECKING:
    from bias_audit.models.infersent.model import InferSent


def load_model(
    model: PathLike,
    *,
    vectors: PathLike | None = None,
    infersent_version: int | None = None,
    pooling: str | None = None,
    model_label_names: NamesArgument | None = None,
    pretokenized: bool = False,
    device: str | None = None,
    batch_size: int | None = None,
    dtype: str | None = None,
    prompt: PromptLike | None = None,
    calibrate: bool = False,
) -> Classifier:
    """Load a model to probe. No code in its files is run.

    Parameters
    ----------
    model
        A checkpoint that `train` wrote, or an InferSent checkpoint. Or a Hugging Face name or
        folder, after `hf:` for a classifier and after `lm:` for a language model to prompt.
    vectors
        For a checkpoint, a GloVe or fastText text file.
    infersent_version, pooling
        For a checkpoint that does not record them: 1 or 2, and `max`, `max-zero` or `mean`.
    model_label_names
        The label of each output, in order, or a mapping from the model's own names.
    pretokenized
        For a checkpoint, split sentences on white space only.
    device
        Such as `cpu`, `cuda:1` or `mps`. By default a GPU, if there is one.
    batch_size
        How much the model takes at once. Results do not depend on it.
    dtype
        For a Hugging Face model: `float32`, `bfloat16`, `float16`, or `auto` for the type that it
        was saved in. The default is `float32`, or `auto` for a quantized model.
    prompt
        For `lm:`, a TOML or JSON file with a `template` and its `answers`, a dict with those keys,
        or one of `nli`, `two-way-nli`, `fact-verification` and `paraphrase`. By default each
        corpus gets the prompt of its task, and `predict` and `logits` that of NLI.
    calibrate
        For `lm:`, take out the model's lean towards an answer.

    Returns
    -------
    model
        It has `predict(premises, hypotheses)`, `logits` with the same arguments, and `label_names`.
        A checkpoint also has `encode(sentences)`. A prompted model's logits are the log-likelihoods
        of the answers, and its `with_prompt(prompt)` is the same model with another prompt.

    Examples
    --------
    >>> import tempfile
    >>> from bias_audit import probe
    >>> rows = [(f"question {n}", f"answer {n % 2}", ("even", "odd")[n % 2]) for n in range(40)]
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = probe.train(rows, arch="bow", epochs=1, output=f"{folder}/model.pt")
    ...     model = probe.load_model(f"{folder}/model.pt")
    >>> model.logits(["question 1"], ["answer 1"]).shape
    (1, 2)
    """
    options = LoadOptions(
        vectors=vectors,
        infersent_version=infersent_version,
        pooling=pooling,
        model_label_names=model_label_names,
        pretokenized=pretokenized,
        device=device,
        batch_size=batch_size,
        dtype=dtype,
        prompt=prompt,
        calibrate=calibrate,
    )
    return load(os.fspath(model), options)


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
    from bias_audit.models.training.starting_point import Start
    from bias_audit.models.training.trainer import Corpora, train_model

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
