"""`load_model`."""

import os
from typing import TYPE_CHECKING

from bias_audit.core.files import PathLike
from bias_audit.data.readers.label_names import NamesArgument
from bias_audit.models.base import Classifier
from bias_audit.models.loaders import LoadOptions, load
from bias_audit.models.prompted.prompt_files import PromptLike

if TYPE_CHECKING:
    pass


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
