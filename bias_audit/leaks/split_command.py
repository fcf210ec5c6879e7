"""The command that makes splits."""

from pathlib import Path
from typing import Annotated

import bias_audit
from bias_audit.cli.ending import tell
from bias_audit.cli.old_options import Option, RequiredCorpora, Seed, command, given
from bias_audit.cli.old_outputs import Files, ForPaper, Outputs, Overwrite, PrintedFormat
from bias_audit.cli.old_reading import Reading
from bias_audit.core.errors import UsageError
from bias_audit.core.files import making_folder


@command
def split(
    output: Annotated[
        str,
        Option(
            "-o --output FOLDER", "The folder for the train, dev and test files.", required=True
        ),
    ],
    sizes: Annotated[
        str | None,
        Option(
            "--sizes A,B,C",
            "The percentages for train, dev and test, or for just train and test. [default: "
            "80,10,10]",
        ),
    ],
    seed: Seed,
    ending: Annotated[
        str | None,
        Option(
            "--ending FORM",
            "The form of the files: jsonl, json, csv, tsv, parquet or arrow. [default: the form "
            "of CORPUS]",
        ),
    ],
    overwrite: Overwrite,
    format: PrintedFormat,
    pairs: Annotated[
        str | None,
        Option(
            "--pairs FILE",
            "Write every pair with its split, and the group of pairs that it had to stay with.",
        ),
    ],
    for_paper: ForPaper,
    reading: Reading,
    corpus: RequiredCorpora,
) -> None:
    """Make train, dev and test splits that do not leak.

    No two splits share a premise or a near-duplicate pair. Each gets its share of every label, and
    its rows are copied as they are.

    \b
      bias-audit split all.jsonl -o splits --sizes 80,10,10
    """
    from bias_audit.cli.old_running import Run
    from bias_audit.data.readers.reading import read_corpus
    from bias_audit.leaks.split_api import split_paths, splits_folder

    outputs = Outputs(format, Files(pairs=pairs, for_paper=for_paper))
    with making_folder(splits_folder(output)):  # where the other outputs may go too
        run = Run(reading, outputs, corpus, require_labels=False)
        whole = read_corpus(run.read_each(corpus), require_labels=False)
        paths = list(split_paths(whole, output, **given(sizes=sizes, ending=ending)).values())
        for name in outputs.paths:
            if Path(name).resolve() in [path.resolve() for path in paths]:
                raise UsageError(f"{name} is also one of the splits. Choose another output file.")
        options = {"sizes": sizes, "seed": seed, "ending": ending, "overwrite": overwrite}
        run.finish(bias_audit.split, corpus=whole, output=output, **options)
    for path in paths:
        tell(f"Wrote {path}")
