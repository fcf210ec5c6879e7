"""The command that probes models."""

from typing import Annotated

import bias_audit
from bias_audit.cli.ending import tell
from bias_audit.cli.old_options import (
    By,
    Corpora,
    Examples,
    Option,
    Seed,
    Texts,
    TrainedOn,
    command,
)
from bias_audit.cli.old_outputs import Files, FormatOrPage, Outputs
from bias_audit.cli.old_reading import Reading
from bias_audit.core.errors import UsageError
from bias_audit.models.stored.options import Probed


@command
def probe(
    probed: Probed,
    suite: Annotated[
        Texts,
        Option(
            "--suite NAME",
            "Also score pairs that were built so that a shortcut misleads: comparisons, syntax, "
            "lexical, logic, or all; repeatable.",
        ),
    ],
    edit: Annotated[
        Texts,
        Option(
            "--edit NAME",
            "Change one thing in the corpus's pairs, and see whether the answers move: tautology, "
            "negated_tautology, long_premise, typos, giveaways, shuffled_words, other_premise, "
            "or all; repeatable.",
        ),
    ],
    sample: Annotated[
        int | None,
        Option(
            "--sample N",
            "Take at most this many pairs of the corpus and of each suite. [default: score all, "
            "and edit 400]",
        ),
    ],
    seed: Seed,
    reference: Annotated[
        str | None, Option("--reference NAME", "The model or column to compare the others with.")
    ],
    trained_on: TrainedOn,
    top: Annotated[
        Texts,
        Option(
            "--top N|P%",
            "How many of the pairs of --trained-on count as having high word overlap. [default: "
            "10%]",
        ),
    ],
    save_predictions: Annotated[
        str | None,
        Option("--save-predictions FILE", "Write one model's labels and logits as JSON Lines."),
    ],
    format: FormatOrPage,
    files: Files,
    by: By,
    examples: Examples,
    reading: Reading,
    corpus: Corpora,
) -> None:
    """Which shortcuts does a model rely on?

    It scores the model on CORPUS, and looks for shortcuts in up to three ways: --suite, --edit and
    --trained-on. Repeat --model, --prompt or --predictions to compare models. With no CORPUS and no
    --suite, it takes the test split that `comparisons` generates.

    \b
      bias-audit probe dev.jsonl --model hf:FOLDER --suite all --edit all
      bias-audit probe dev.jsonl --predictions a.csv --trained-on train.jsonl
    """
    from bias_audit.cli.old_running import Run

    if not probed.source_count:
        raise UsageError("There is nothing to probe. Give --model or --predictions.")
    if not (corpus or suite):
        tell("No corpus was given, so this is the test split of the generated Comparisons.")
    outputs = Outputs(format, files, also=[save_predictions], has_page=True)
    run = Run(reading, outputs, [*corpus, *trained_on], probed.files, by)
    pairs = run.read(corpus)
    run.finish(
        bias_audit.probe.evaluate,
        corpus=pairs,
        trained_on=run.read(trained_on),
        model=probed.load(run, pairs),
        top=top,
        save_predictions=save_predictions,
        by=by,
        examples=examples,
        suites=suite,
        edits=edit,
        sample=sample,
        seed=seed,
        reference=reference,
    )
