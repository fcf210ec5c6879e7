"""The command that trains a model."""

from typing import Annotated, Any, Literal, NamedTuple

import bias_audit
from bias_audit.cli.ending import tell
from bias_audit.cli.old_options import Option, RequiredCorpora, Seed, Texts, command, under_heading
from bias_audit.cli.old_outputs import Files, ForPaper, Outputs, PrintedFormat
from bias_audit.cli.old_reading import Reading
from bias_audit.models.command_options import Device


@under_heading("The model to start from")
class Start(NamedTuple):
    arch: Annotated[
        Literal["infersent", "bow"] | None,
        Option("--arch", "InferSent, or a bag of words. [default: infersent, or that of --init]"),
    ]
    vectors: Annotated[
        str | None,
        Option(
            "--vectors FILE", "GloVe or fastText vectors, which stay fixed. [default: learn them]"
        ),
    ]
    init: Annotated[str | None, Option("--init FILE", "Fine-tune this checkpoint.")]
    freeze_encoder: Annotated[
        bool,
        Option(
            "--freeze-encoder",
            "Train only the classifier of --init, and leave its sentence encoder as it is.",
        ),
    ]
    resume: Annotated[
        bool, Option("--resume", "Go on from the last epoch of the checkpoint that -o names.")
    ]
    pooling: Annotated[
        Literal["max", "max-zero", "mean"] | None,
        Option(
            "--pooling",
            "How word states become a sentence vector. [default: max, or that of --init]",
        ),
    ]
    infersent_version: Annotated[
        int | None,
        Option(
            "--infersent-version 1|2",
            "Whose tokens and sentence markers to use: 1 suits GloVe, and 2 fastText. [default: 1]",
        ),
    ]
    model_label_names: Annotated[
        str | None,
        Option("--model-label-names NAMES", "The label of each output of --init, in order."),
    ]


@under_heading("Sizes and learning")
class Recipe(NamedTuple):
    paper: Annotated[
        bool,
        Option("--paper", "Use the sizes and the schedule of Conneau et al. 2017, as shown below."),
    ]
    width: Annotated[
        int | None,
        Option(
            "--width N", "The size of the LSTM in each direction. [default: 128; --paper: 2048]"
        ),
    ]
    word_dim: Annotated[
        int | None,
        Option(
            "--word-dim N", "The size of word vectors that are learnt. [default: 64; --paper: 300]"
        ),
    ]
    head: Annotated[
        Literal["tanh", "linear"] | None,
        Option(
            "--head",
            "What stands between the classifier's layers. [default: tanh; --paper: linear]",
        ),
    ]
    head_width: Annotated[
        int | None,
        Option(
            "--head-width N",
            "The size of the classifier's hidden layers. [default: 256; --paper: 512]",
        ),
    ]
    optimizer: Annotated[
        Literal["adam", "sgd"] | None,
        Option("--optimizer", "The optimiser. [default: adam; --paper: sgd]"),
    ]
    learning_rate: Annotated[
        float | None,
        Option(
            "--learning-rate X",
            "The rate of the first epoch. [default: 0.002 for adam, 0.1 for sgd]",
        ),
    ]
    decay: Annotated[
        float | None,
        Option(
            "--decay X", "Multiply the rate by this after each epoch. [default: 0.8; --paper: 0.99]"
        ),
    ]
    shrink: Annotated[
        float | None,
        Option(
            "--shrink X",
            "Divide the rate by this when dev accuracy does not improve. [default: 2; --paper: 5]",
        ),
    ]
    min_learning_rate: Annotated[
        float | None,
        Option("--min-learning-rate X", "Stop when the rate falls below this. [default: 1e-5]"),
    ]
    epochs: Annotated[
        int | None, Option("--epochs N", "Stop after this many epochs. [default: 5; --paper: 20]")
    ]
    batch_size: Annotated[
        int | None, Option("--batch-size N", "The pairs in each step. [default: 64]")
    ]
    max_grad_norm: Annotated[
        float | None,
        Option("--max-grad-norm X", "Clip gradients to this norm; 0 for never. [default: 5]"),
    ]
    seed: Seed


@command
def train(
    output: Annotated[
        str, Option("-o --output FILE", "The checkpoint to write after each epoch.", required=True)
    ],
    start: Start,
    dev: Annotated[
        Texts,
        Option(
            "--dev CORPUS",
            "The corpus that picks the best epoch. [default: premises held out of CORPUS]",
        ),
    ],
    eval: Annotated[
        Texts,
        Option(
            "--eval CORPUS",
            "Also score this corpus, before training and after each epoch; repeatable.",
        ),
    ],
    weight_column: Annotated[
        str | None,
        Option(
            "--weight-column NAME",
            "Weight each pair's loss by this column, such as the one that `mend --weights` adds.",
        ),
    ],
    recipe: Recipe,
    device: Device,
    format: PrintedFormat,
    for_paper: ForPaper,
    reading: Reading,
    corpus: RequiredCorpora,
) -> None:
    """Train or fine-tune InferSent, or a bag of words.

    The checkpoint holds the epoch that is best on dev, and `probe --model` takes it. Several
    corpora are mixed into one.

    \b
      bias-audit train train.jsonl --dev dev.jsonl -o model.pt
    """
    from bias_audit.cli.old_running import Run

    def history(**options: Any) -> Any:
        return bias_audit.probe.train(output=output, on_epoch=_tell_epoch, **options).history

    outputs = Outputs(format, Files(for_paper=for_paper), also=[output])
    run = Run(reading, outputs, [*corpus, *dev, *eval], [start.vectors, start.init])
    run.finish(
        history,
        corpus=run.read(corpus),
        dev=run.read(dev),
        eval=run.read_each(eval),
        weight_column=weight_column,
        device=device,
        **start._asdict(),
        **recipe._asdict(),
    )


def _tell_epoch(history: Any) -> None:
    last = history.to_dict()["epochs"][-1]
    tell(f"Epoch {last['epoch']}: loss {last['loss']:.3f}, dev {last['dev']['accuracy']:.1%}")
