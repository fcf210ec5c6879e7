"""The commands that write challenge pairs."""

from pathlib import Path
from typing import Annotated

import bias_audit
from bias_audit.cli.ending import tell
from bias_audit.cli.old_options import (
    Argument,
    Corpora,
    Option,
    Seed,
    Texts,
    command,
    given,
)
from bias_audit.cli.old_outputs import Files, Outputs, Overwrite, PrintedFormat
from bias_audit.cli.old_reading import Reading
from bias_audit.core.errors import UsageError


@command
def comparisons(
    output: Annotated[
        str,
        Option(
            "-o --output FOLDER",
            "The folder for train.jsonl, dev.jsonl and test.jsonl.",
            required=True,
        ),
    ],
    overwrite: Overwrite,
    seed: Seed,
    size: Annotated[
        int | None,
        Option("--size N", "How many pairs to make in all three splits together. [default: 44010]"),
    ],
    hold_out_words: Annotated[
        bool,
        Option(
            "--hold-out-words",
            "Keep some noun phrases and adjectives out of train, for dev and test.",
        ),
    ],
    noun_phrases: Annotated[
        str | None,
        Option(
            "--noun-phrases FILE", "A file of your own singular noun phrases, one on each line."
        ),
    ],
    adjectives: Annotated[
        str | None,
        Option(
            "--adjectives FILE", 'A file of your own adjectives, which must read well after "more".'
        ),
    ],
    format: PrintedFormat,
    reading: Reading,
    corpus: Corpora,
) -> None:
    """Generate pairs that only word order tells apart.

    "A is more cheerful than B" entails "B is less cheerful than A", and contradicts "A is less
    cheerful than B". Given a CORPUS, it also lists the words that are much commoner or rarer in the
    generated pairs than there.

    \b
      bias-audit comparisons -o comparisons
    """
    from bias_audit.cli.old_running import Run
    from bias_audit.probe.suites.comparisons import SPLITS
    from bias_audit.probe.suites.vocabulary import write_comparisons

    run = Run(reading, Outputs(format, Files()), corpus, [noun_phrases, adjectives])
    reference = run.read_each(corpus)
    options = given(
        seed=seed,
        size=size,
        hold_out_words=hold_out_words,
        noun_phrases=noun_phrases,
        adjectives=adjectives,
    )
    splits = {split: bias_audit.probe.generate_comparisons(split, **options) for split in SPLITS}
    write_comparisons(Path(output), splits, run.paths, overwrite)
    for split, pairs in splits.items():
        tell(f"Wrote {Path(output) / split}.jsonl: {len(pairs):,} pairs")
    if reference:
        run.finish(
            bias_audit.probe.compare_vocabulary, corpus=list(splits.values()), reference=reference
        )


@command
def suite(
    output: Annotated[
        str,
        Option(
            "-o --output FILE",
            "Write the pairs here, as .jsonl, .csv, .tsv or .parquet.",
            required=True,
        ),
    ],
    seed: Seed,
    size: Annotated[
        int | None,
        Option(
            "--size N",
            "About how many pairs to make, if you want to train on the suite. [default: the suite "
            "that `probe --suite` uses]",
        ),
    ],
    edit: Annotated[
        Texts,
        Option(
            "--edit NAME",
            "For `edits`: make just this edit; repeatable. `probe --help` lists them. [default: "
            "all]",
        ),
    ],
    sample: Annotated[
        int | None, Option("--sample N", "For `edits`: how many pairs to edit. [default: 400]")
    ],
    trained_on: Annotated[
        Texts,
        Option(
            "--trained-on CORPUS",
            "For `edits`: the corpus whose give-away words the edit `giveaways` adds.",
        ),
    ],
    format: PrintedFormat,
    reading: Reading,
    name: Annotated[str, Argument(required=True)],
    corpus: Corpora,
) -> None:
    """Write challenge pairs for a model that runs elsewhere.

    NAME is comparisons, syntax, lexical or logic. Or it is `edits`, which writes edited copies of
    the pairs of CORPUS. Let your model answer each row, and give its answers to `probe`.

    \b
      bias-audit suite syntax -o pairs.jsonl
      bias-audit probe pairs.jsonl --predictions answers.jsonl
    """
    from bias_audit.cli.old_running import Run
    from bias_audit.probe.suites.api import suite_result

    if output == "-":
        raise UsageError("The summary goes to standard output, so give -o a file.")
    run = Run(reading, Outputs(format, Files(), also=[output]), [*corpus, *trained_on])
    run.finish(
        suite_result,
        name=name,
        output=output,
        corpus=run.read(corpus),
        trained_on=run.read(trained_on),
        seed=seed,
        size=size,
        edits=edit,
        sample=sample,
    )
