"""The options that name the models to run."""

import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

import bias_audit
from bias_audit.core.errors import UsageError, flag_of, warn
from bias_audit.core.options import Option

if TYPE_CHECKING:
    from bias_audit.data.corpus import Corpus

Device = Annotated[
    str | None,
    Option(
        "--device NAME",
        "Where to run the model: cpu, cuda, cuda:1 or mps.",
        default="a GPU, if there is one",
    ),
]


class Models(NamedTuple):
    model: Annotated[
        tuple[str, ...],
        Option(
            "--model FILE|hf:NAME|lm:NAME",
            "A checkpoint file, a Hugging Face classifier (hf:), or a language model to prompt "
            "(lm:). NAME is a name on the hub or a folder.",
        ),
    ]
    vectors: Annotated[
        tuple[str, ...],
        Option(
            "--vectors FILE",
            "A checkpoint's GloVe or fastText vectors. Give this and the next two options once "
            "for all models, or once for each --model.",
        ),
    ]
    infersent_version: Annotated[
        tuple[int, ...],
        Option(
            "--infersent-version 1|2",
            "A checkpoint's version of InferSent.",
            default="what it records, or else 1 with GloVe vectors",
        ),
    ]
    pooling: Annotated[
        tuple[str, ...],
        Option(
            "--pooling max|max-zero|mean",
            "How a checkpoint pools its word states.",
            default="what it records, or else max",
        ),
    ]
    prompt: Annotated[
        tuple[str, ...],
        Option(
            "--prompt FILE|NAME",
            "The prompt of an lm: model: a TOML file, or nli, two-way-nli, fact-verification or "
            "paraphrase.",
            default="that of the corpus's task",
        ),
    ]
    calibrate: Annotated[
        bool,
        Option(
            "--calibrate", "Take out an lm: model's lean towards one answer, whatever the pair."
        ),
    ]
    batch_size: Annotated[
        int | None,
        Option("--batch-size N", "How much a model takes at once; results do not depend on it."),
    ]
    dtype: Annotated[
        Literal["float32", "bfloat16", "float16", "auto"] | None,
        Option(
            "--dtype",
            "The type of a Hugging Face model's numbers.",
            default="float32, unless it is quantized",
        ),
    ]
    device: Device

    @property
    def files(self) -> list[str]:
        return [*self.model, *self.prompt, *(name for name in self.vectors if name != "-")]

    def load(
        self, label_names: Sequence[Any], pretokenized: bool, corpus: "Corpus | None" = None
    ) -> list[Any]:
        """The models, with one for each prompt of a prompted model.

        `label_names` has an entry for each --model, and may go on with entries for other inputs.
        The prompts are checked against the task of `corpus` before any model loads.
        """
        options = self._options_of_each(pretokenized)
        prompts = self._checked_prompts(corpus)
        # transformers would draw bars into a log, and explain at length what one message here says.
        os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", str(int(not sys.stderr.isatty())))
        loaded: list[Any] = []
        for name, names, own in zip(self.model, label_names, options, strict=False):
            own_prompts = prompts if own.pop("prompt", None) else []
            model: Any = bias_audit.probe.load_model(
                name,
                model_label_names=names,
                device=self.device,
                batch_size=self.batch_size,
                prompt=next(iter(own_prompts), None),
                **own,
            )
            loaded += map(model.with_prompt, own_prompts) if len(own_prompts) > 1 else [model]
        return loaded

    def _checked_prompts(self, corpus: "Corpus | None") -> list[Any]:
        from bias_audit.data.unlabelled import has_labels
        from bias_audit.models.loaders import loader_for
        from bias_audit.models.prompted.prompts import prompt_for, read_prompt

        prompts: list[Any] = list(map(read_prompt, self.prompt))
        is_prompted = any(loader_for(name).takes("prompt") for name in self.model)
        if is_prompted and corpus is not None and has_labels(corpus):
            for prompt in prompts or [None]:
                prompt_for(corpus, prompt)
        return prompts

    def _options_of_each(self, pretokenized: bool) -> list[dict[str, Any]]:
        """An option that is given once goes to those of the models that can use it."""
        from bias_audit.models.loaders import CHECKPOINT, LOADERS, loader_for

        if not self.model and (self.batch_size is not None or self.device is not None):
            warn("--batch-size and --device do nothing without --model.")
        loaders = list(map(loader_for, self.model))
        options: list[dict[str, Any]] = [
            {"pretokenized": pretokenized and loader.takes("pretokenized")} for loader in loaders
        ]
        given: dict[str, Sequence[Any]] = {
            "vectors": self.vectors,
            "infersent_version": self.infersent_version,
            "pooling": self.pooling,
            "dtype": [self.dtype] if self.dtype else [],
            "prompt": [self.prompt] if self.prompt else [],  # all prompts go to each model
            "calibrate": [True] if self.calibrate else [],
        }
        for keyword, values in given.items():
            if values and not any(loader.takes(keyword) for loader in loaders):
                kind = next(
                    each.kind for each in (CHECKPOINT, *LOADERS.values()) if each.takes(keyword)
                )
                raise UsageError(f"{flag_of(keyword)} is for {kind}, and --model names none.")
            for index, value in enumerate(one_each(keyword, values, len(loaders))):
                if len(values) > 1 or loaders[index].takes(keyword):
                    options[index][keyword] = value
        return options


def one_each(keyword: str, values: Sequence[Any], number: int) -> list[Any]:
    """From one value for all, or one for each. A dash stands for no value."""
    if len(values) not in (0, min(number, 1), number):
        raise UsageError(
            f"Give {flag_of(keyword)} once, or once for each of the {number} that it applies to."
        )
    spread = values if len(values) == number else [next(iter(values), None)] * number
    return [None if value == "-" else value for value in spread]
