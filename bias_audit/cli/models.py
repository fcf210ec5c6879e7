"""The commands about models: make diagnostic pairs, probe, train."""

from pathlib import Path
from typing import Any

import click

import bias_audit
from bias_audit.cli.command import tell
from bias_audit.cli.options import (
    CORPUS,
    DEVICE,
    FORMAT,
    MODELS,
    PLOT,
    READING,
    SEED,
    TRAINED_ON,
    choice,
    command,
    option,
    result_options,
)
from bias_audit.errors import UsageError


@command(
    option("-o --output FOLDER", "Where train.jsonl, dev.jsonl and test.jsonl go.", required=True),
    SEED,
    option("--size N", "Pairs in all three splits together. [default: 44010]", type=int),
    option("--hold-out-words", "Give dev and test words that train never sees."),
    option("--noun-phrases FILE", "Your own singular noun phrases, one a line."),
    option("--adjectives FILE", "Your own adjectives that read well after 'more'."),
    FORMAT,
    *READING,
    CORPUS,
)
def comparisons(**options: Any) -> None:
    """Generate pairs that only word order tells apart.

    Given a CORPUS, it also lists the words whose rate differs from that corpus's.
    """
    from bias_audit.cli.running import Inputs, Outputs, given
    from bias_audit.probe.comparisons import SPLITS, write_comparisons

    options = given(options)
    folder, inputs, outputs = Path(options.pop("output")), Inputs(options), Outputs(options)
    reference = inputs.read_each(options.pop("corpus", ()))
    splits = {split: bias_audit.probe.generate_comparisons(split, **options) for split in SPLITS}
    write_comparisons(folder, splits, inputs.paths)
    for split, corpus in splits.items():
        tell(f"Wrote {folder / split}.jsonl: {len(corpus):,} pairs")
    if reference:
        outputs.write(bias_audit.probe.compare_vocabulary(list(splits.values()), reference))


@command(
    *MODELS,
    TRAINED_ON,
    option(
        "--top N|P%", "Where high overlap is cut in --trained-on. [default: 10%]", multiple=True
    ),
    option("--save-predictions FILE", "Write one model's labels and logits as JSON Lines."),
    *result_options(),
    *READING,
    CORPUS,
)
def probe(**options: Any) -> None:
    """Does a model use word order, or follow shortcuts?

    With no CORPUS it takes the test split of the generated Comparisons.
    """
    from bias_audit.cli.running import run

    if not (options["model"] or options["predictions"]):
        raise UsageError("There is nothing to probe. Give --model or --predictions.")
    if not options["corpus"]:
        tell("No corpus was given, so this is the test split of the generated Comparisons.")
    run(bias_audit.probe.evaluate, options, default=bias_audit.probe.generate_comparisons)


@command(
    option("-o --output FILE", "The checkpoint, written after each epoch.", required=True),
    option("--arch", "[default: infersent, or that of --init]", type=choice("infersent", "bow")),
    option("--vectors FILE", "GloVe or fastText vectors, which stay fixed. [default: learn them]"),
    option("--init FILE", "Fine-tune this checkpoint."),
    option("--freeze-encoder", "Fit only a head to --init, encoding each sentence once."),
    option("--dev CORPUS", "Picks the best epoch. [default: held out by premise]", multiple=True),
    option(
        "--eval CORPUS", "Scored before training and after each epoch; repeatable.", multiple=True
    ),
    option("--resume", "Go on from the last epoch in the checkpoint."),
    option("--paper", "The original protocol: the second of each pair of defaults below."),
    option("--width N", "Of each LSTM direction. [default: 128, 2048]", type=int),
    option("--word-dim N", "Of learnt word vectors. [default: 64, 300]", type=int),
    option("--head", "[default: tanh, linear]", type=choice("tanh", "linear")),
    option("--head-width N", "[default: 256, 512]", type=int),
    option("--optimizer", "[default: adam, sgd]", type=choice("adam", "sgd")),
    option("--learning-rate X", "[default: 0.002 for adam, 0.1 for sgd]", type=float),
    option("--decay X", "Multiplies the rate after each epoch. [default: 0.8, 0.99]", type=float),
    option("--shrink X", "Divides it when dev does not improve. [default: 2, 5]", type=float),
    option("--min-learning-rate X", "Stop below this. [default: 1e-5]", type=float),
    option("--epochs N", "Stop after this many. [default: 5, 20]", type=int),
    option("--batch-size N", "[default: 64]", type=int),
    option("--max-grad-norm X", "Clip gradients here; 0 for never. [default: 5]", type=float),
    option(
        "--pooling", "[default: max, or that of --init]", type=choice("max", "max-zero", "mean")
    ),
    option("--infersent-version 1|2", "Sets the markers and the tokens. [default: 1]", type=int),
    option("--model-label-names NAMES", "The labels of the outputs of --init, in order."),
    SEED,
    DEVICE,
    FORMAT,
    PLOT,
    *READING,
    click.argument("corpus", nargs=-1, required=True),
)
def train(**options: Any) -> None:
    """Train or fine-tune InferSent, or a bag of words.

    Several corpora are mixed.
    """
    from bias_audit.cli.running import run

    def fit(checkpoint: str, **settings: Any) -> Any:
        return bias_audit.probe.train(output=checkpoint, on_epoch=_tell_epoch, **settings).history

    options["checkpoint"] = options.pop("output")
    run(fit, options)


def _tell_epoch(history: Any) -> None:
    last = history.to_dict()["epochs"][-1]
    tell(f"Epoch {last['epoch']}: loss {last['loss']:.3f}, dev {last['dev']['accuracy']:.1%}")


COMMANDS = (comparisons, probe, train)
