"""The commands that audit a corpus."""

import os
from typing import Any

import click

import bias_audit
from bias_audit.cli.command import LIMIT_PASSED, tell
from bias_audit.cli.options import (
    CORPUS,
    MODELS,
    PAPER,
    READING,
    SEED,
    TOP,
    TRAINED_ON,
    choice,
    command,
    option,
    result_options,
)

_SHARED = (*result_options(), *READING, CORPUS)
_SENTENCE = option("--side", "[default: hypothesis]", type=choice("hypothesis", "premise"))


def _audit(name: str, options: dict[str, Any]) -> Any:
    if not options.get("model"):
        # Audits multiply no dense matrices, and idle BLAS threads spin on the cores that they need.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from bias_audit.cli.running import run

    return run(getattr(bias_audit, name), options, has_page=name == "report")


@command(
    option("--only NAMES", "Run just these audits, as in overlap,negation.", multiple=True),
    option("--details", "Print each audit's tables under the summary."),
    option(
        "--fail-above POINTS", "Exit with status 3 if a gain is clearly above this.", type=float
    ),
    TOP,
    *result_options("html"),
    *MODELS,
    TRAINED_ON,
    *READING,
    CORPUS,
)
def report(**options: Any) -> None:
    """Run every audit, and rank the shortcuts found.

    With -o report.html it writes one page, with figures and examples, to share.
    """
    result = _audit("report", options)
    if options["fail_above"] is not None:
        gate = result.to_dict()["gate"]
        tell(gate["message"])
        click.get_current_context().exit(0 if gate["passed"] else LIMIT_PASSED)


@command(
    TOP,
    option("--measure", "[default: rate, the paper's]", type=choice("rate", "jaccard", "coverage")),
    PAPER,
    *_SHARED,
)
def overlap(**options: Any) -> None:
    """Do the pairs that share most words share a label?"""
    _audit("overlap", options)


@command(
    TOP,
    PAPER,
    option("--strict", "Ignore an antonym that the premise holds too."),
    option("--lemmatize", "Also match inflected antonyms in the hypothesis."),
    option("--word-pairs FILE", "Your own opposites, two words a line, in place of WordNet's."),
    *_SHARED,
)
def antonyms(**options: Any) -> None:
    """Does an antonym give the label away?"""
    _audit("antonyms", options)


@command(
    TOP,
    PAPER,
    option(
        "--ngram TEXT", "A word or phrase in place of no, not and n't; repeatable.", multiple=True
    ),
    option("--ngram-file FILE", "The same from a file, one a line."),
    option("--extended", "Add the longer built-in list: never, nobody, nothing, ..."),
    option(
        "--side", "[default: either]", type=choice("either", "premise", "hypothesis", "exactly-one")
    ),
    *_SHARED,
)
def negation(**options: Any) -> None:
    """Does a negating word give the label away?"""
    _audit("negation", options)


@command(
    option(
        "--side",
        "new is in the hypothesis and not in the premise. [default: hypothesis]",
        type=choice("hypothesis", "premise", "new"),
    ),
    option("--min-n N", "The fewest tokens in a phrase. [default: 1]", type=int),
    option("--max-n N", "The most, up to 6. [default: 2]", type=int),
    option("--min-count N", "Test n-grams that are in this many pairs. [default: 5]", type=int),
    option("--smoothing K", "What PMI adds to each count. [default: 100]", type=float),
    option("--limit N", "How many to list for each label. [default: 15]", type=int),
    *_SHARED,
)
def ngrams(**options: Any) -> None:
    """Which words and phrases give the label away?"""
    _audit("ngrams", options)


@command(*_SHARED)
def containment(**options: Any) -> None:
    """Is a hypothesis inside its premise always entailed?"""
    _audit("containment", options)


@command(_SENTENCE, *_SHARED)
def length(**options: Any) -> None:
    """Do the labels differ in sentence length?"""
    _audit("length", options)


@command(
    option("--eval CORPUS", "Score on this, not by cross-validation; repeatable.", multiple=True),
    _SENTENCE,
    option("--save-hard FILE", "Write the pairs that it gets wrong, with their original columns."),
    SEED,
    *_SHARED,
)
def baseline(**options: Any) -> None:
    """How well does the hypothesis alone tell the label?"""
    _audit("baseline", options)


COMMANDS = (report, overlap, antonyms, negation, ngrams, containment, length, baseline)
