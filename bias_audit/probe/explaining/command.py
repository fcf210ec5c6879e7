"""The command that explains a model's predictions."""

from typing import Annotated, Literal

import bias_audit
from bias_audit.cli.ending import tell
from bias_audit.cli.old_options import Option, RequiredCorpora, Seed, Texts, command
from bias_audit.cli.old_outputs import Files, FormatOrPage, Outputs
from bias_audit.cli.old_reading import Reading
from bias_audit.core.errors import UsageError
from bias_audit.models.command_options import Models


@command
def explain(
    row: Annotated[
        tuple[int, ...],
        Option("--row N", "Explain this row of the corpus, counted from 1; repeatable."),
    ],
    wrong: Annotated[bool, Option("--wrong", "Explain only pairs that the model gets wrong.")],
    sample: Annotated[
        int | None, Option("--sample N", "How many pairs to draw at random. [default: 100]")
    ],
    seed: Seed,
    trained_on: Annotated[
        Texts,
        Option(
            "--trained-on CORPUS",
            "The corpus that the model learnt from. Its give-away words are tested for weighing "
            "more than other words.",
        ),
    ],
    method: Annotated[
        Literal["leave-one-out", "pooling"] | None,
        Option(
            "--method",
            "pooling is for InferSent, and gives each word its share of the sentence vector. "
            "[default: leave-one-out]",
        ),
    ],
    examples: Annotated[
        int | None,
        Option(
            "--examples N", "How many of the pairs to show; JSON and CSV have all. [default: 20]"
        ),
    ],
    models: Models,
    model_label_names: Annotated[
        str | None,
        Option("--model-label-names NAMES", "The label of each of the model's outputs, in order."),
    ],
    format: FormatOrPage,
    files: Files,
    reading: Reading,
    corpus: RequiredCorpora,
) -> None:
    """Which words does a model's prediction rest on?

    Each word is left out in turn. Its importance is how far the probability of the predicted label
    then falls. Give one --model. CORPUS needs labels only for --wrong.

    \b
      bias-audit explain dev.jsonl --model hf:FOLDER --row 7
      bias-audit explain dev.jsonl --model model.pt --wrong -o mistakes.html
    """
    from bias_audit.cli.old_running import Run
    from bias_audit.probe.explaining.api import checked_choice

    if len(models.model) != 1:
        raise UsageError("Give one --model, and only one: explain asks it about altered pairs.")
    if len(models.prompt) > 1:
        raise UsageError("Give one --prompt: each makes a model, and explain takes one at a time.")
    checked_choice(row or None, wrong, sample, seed or 0)  # before a model takes its time to load
    outputs = Outputs(format, files, has_page=True)
    run = Run(reading, outputs, [*corpus, *trained_on], models.files, require_labels=False)
    pairs, training = run.read(corpus), run.read(trained_on)
    (model,) = models.load([model_label_names], reading.pretokenized, pairs)
    run.finish(
        bias_audit.probe.explain,
        model=model,
        corpus=pairs,
        row=row,
        wrong=wrong,
        sample=sample,
        seed=seed,
        trained_on=training,
        method=method,
        examples=examples,
        on_start=tell,
    )
