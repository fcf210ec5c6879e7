"""The command that runs every audit."""

from typing import Annotated

import click

import bias_audit
from bias_audit.analyzers.commands import Encoder, Ngram, NgramFile, Top, WordPairs
from bias_audit.cli.ending import LIMIT_PASSED, tell
from bias_audit.cli.old_options import By, Corpora, Examples, Option, Texts, TrainedOn, command
from bias_audit.cli.old_outputs import Files, FormatOrPage, Outputs
from bias_audit.cli.old_reading import Reading
from bias_audit.cli.process import share_freed_memory, use_one_blas_thread
from bias_audit.models.stored.options import Probed


@command
def report(
    only: Annotated[
        Texts,
        Option(
            "--only NAMES",
            "Look for just these shortcuts, as in overlap,negation. Their names are those of "
            "their commands.",
        ),
    ],
    details: Annotated[bool, Option("--details", "Print each audit's tables under the summary.")],
    eval: Annotated[
        Texts,
        Option(
            "--eval CORPUS",
            "A dev or test split; repeatable. The shortcuts of CORPUS are tried on it, and its "
            "leaked pairs are counted.",
        ),
    ],
    tolerance: Annotated[
        float | None,
        Option("--tolerance POINTS", "A gain under this is too small to matter. [default: 2]"),
    ],
    fail_above: Annotated[
        float | None,
        Option("--fail-above POINTS", "Exit with status 3 if a gain is shown to be above this."),
    ],
    fail_undecided: Annotated[
        bool,
        Option(
            "--fail-undecided",
            "Also exit with status 3 where it cannot tell that every gain is under that limit, or "
            "else under the tolerance.",
        ),
    ],
    word_pairs: WordPairs,
    ngram: Ngram,
    ngram_file: NgramFile,
    encoder: Encoder,
    top: Top,
    format: FormatOrPage,
    files: Files,
    by: By,
    examples: Examples,
    probed: Probed,
    trained_on: TrainedOn,
    reading: Reading,
    corpus: Corpora,
) -> None:
    """Find the corpus's shortcuts, and rank them.

    Each shortcut gets a gain: how many percentage points better than chance a rule does that uses
    only that shortcut. With no CORPUS, this and the single audits run on a small bundled example.
    With --model or --predictions, the report also probes that model.

    \b
      bias-audit report train.jsonl --eval test.jsonl
      bias-audit report train.jsonl -o report.html
    """
    if not (probed.models.model or encoder):
        use_one_blas_thread()
        share_freed_memory()
    from bias_audit.cli.old_running import Run

    outputs = Outputs(format, files, has_page=True)
    run = Run(
        reading, outputs, [*corpus, *eval, *trained_on], [word_pairs, ngram_file, *probed.files], by
    )
    whole = run.read_or_default(corpus)
    result = run.finish(
        bias_audit.report,
        corpus=whole,
        trained_on=run.read(trained_on),
        model=probed.load(run, whole),
        eval=run.read_each(eval),
        only=only,
        tolerance=tolerance,
        fail_undecided=fail_undecided,
        details=details,
        fail_above=fail_above,
        word_pairs=word_pairs,
        ngram=ngram,
        ngram_file=ngram_file,
        encoder=encoder,
        top=top,
        by=by,
        examples=examples,
    )
    if fail_above is not None or fail_undecided:
        gate = result.to_dict()["gate"]
        tell(gate["message"])
        click.get_current_context().exit(0 if gate["passed"] else LIMIT_PASSED)
