"""Options that several commands share. One that is not given is left to the library's default."""

from collections.abc import Callable
from typing import Any

import click

from bias_audit.cli.command import Command

Decorator = Callable[[Any], Any]


def option(names: str, help: str, **settings: Any) -> Decorator:
    """`names` is as the help shows it: `--top N|P%`, or `--paper` for a flag."""
    flags = [name for name in names.split() if name.startswith("-")]
    metavar = names.split()[-1] if len(flags) < len(names.split()) else None
    if metavar is None and "type" not in settings:
        settings["is_flag"] = True
    return click.option(*flags, metavar=metavar, help=help, **settings)


def choice(*choices: str) -> click.Choice[str]:
    return click.Choice(choices, case_sensitive=False)


def command(*decorators: Decorator) -> Callable[[Any], click.Command]:
    def build(function: Any) -> click.Command:
        for decorator in reversed(decorators):
            function = decorator(function)
        return click.command(cls=Command)(function)

    return build


CORPUS = click.argument("corpus", nargs=-1)
TOP = option(
    "--top N|P%",
    "A subset with the highest overlap; repeat for several. [default: 10000 and 1000, or 10%]",
    multiple=True,
)
PAPER = option("--paper", "Follow the exact rules of Dasgupta et al. 2018.")
SEED = option("--seed N", "Random seed. [default: 0]", type=int)
DEVICE = option("--device NAME", "cpu, cuda, cuda:1, mps. [default: the best at hand]")
TRAINED_ON = option(
    "--trained-on CORPUS", "Check whether models follow this corpus's cues.", multiple=True
)
FORMATS = ("text", "markdown", "latex", "csv", "json")
FORMAT = option("--format", "[default: text]", type=choice(*FORMATS))
PLOT = option("--plot FILE", "Draw the figure, as .png, .svg or .pdf.")

READING = (
    option("--premise-column NAME", "[default: found by its usual names]", multiple=True),
    option("--hypothesis-column NAME", "A nested field is outer.inner.", multiple=True),
    option("--label-column NAME", "The column of gold labels.", multiple=True),
    option(
        "--label-names NAMES",
        "What integers mean, in order (entailment,neutral,contradiction), or other spellings "
        "(yes=entailment). FILE:NAMES aims it at one file, as for any reading option.",
        multiple=True,
    ),
    option("--encoding NAME", "[default: utf-8]", multiple=True),
    option(
        "--input-format FORM",
        "jsonl, json, csv, tsv, tsv-quoted, tsv-literal, parquet, arrow, xlsx or infersent. "
        "[default: told from the content]",
        multiple=True,
    ),
    option("--pretokenized", "Split on white space only."),
)


def result_options(*more_formats: str) -> tuple[Decorator, ...]:
    formats = choice(*FORMATS, *more_formats)
    return (
        option("--format", "[default: text, or from the ending of -o]", type=formats),
        option("-o --output FILE", "Write the result here."),
        option("--by COLUMN", "Also each part of the corpus; `file` is a column too."),
        option("--examples N", "How many example pairs to show.", type=int),
        option("--pairs FILE", "Write a row for each pair, as .csv, .tsv, .jsonl or .parquet."),
        PLOT,
    )


MODELS = (
    option(
        "--model FILE|hf:NAME", "A checkpoint or a Hugging Face model; repeatable.", multiple=True
    ),
    option(
        "--predictions FILE",
        "A label a line, or a predicted_label column; repeatable.",
        multiple=True,
    ),
    option(
        "--vectors FILE",
        "GloVe or fastText vectors: once, or once for each --model.",
        multiple=True,
    ),
    option(
        "--infersent-version 1|2",
        "Likewise. [default: the file's, else 1]",
        multiple=True,
        type=int,
    ),
    option(
        "--pooling max|max-zero|mean", "Likewise. [default: the file's, else max]", multiple=True
    ),
    option(
        "--model-label-names NAMES",
        "The labels of a model's outputs, in order: once, or once for each model and file.",
        multiple=True,
    ),
    option(
        "--batch-size N", "How much a model takes at once; results do not depend on it.", type=int
    ),
    DEVICE,
)
