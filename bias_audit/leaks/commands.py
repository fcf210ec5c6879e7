"""The command that finds leakage between splits."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import bias_audit
from bias_audit.cli.ending import tell
from bias_audit.cli.old_options import (
    Option,
    RequiredCorpora,
    Seed,
    Texts,
    command,
    given,
    under_heading,
)
from bias_audit.cli.old_outputs import Files, Format, ForPaper, Outputs, Overwrite, PrintedFormat
from bias_audit.cli.old_reading import Reading
from bias_audit.core.errors import UsageError, flag_of
from bias_audit.core.files import making_folder
from bias_audit.models.stored.options import IdColumn, PredictionColumns

if TYPE_CHECKING:
    from bias_audit.cli.old_running import Run
    from bias_audit.data.corpus import Corpus


@under_heading("Saved predictions")
class Predicted(NamedTuple):
    predictions: Annotated[
        Texts,
        Option(
            "--predictions FILE",
            "A model's answers, to score on the leaked pairs and on the rest. With several "
            "--eval, give one file for each in the same order, or `none`.",
        ),
    ]
    prediction_column: PredictionColumns
    id_column: IdColumn
    model_label_names: Annotated[
        str | None,
        Option(
            "--model-label-names NAMES",
            "The label of each integer or score in the predictions, in order.",
        ),
    ]

    @property
    def files(self) -> list[str]:
        return [name for name in self.predictions if name != "none"]

    @property
    def reading_options(self) -> dict[str, Any]:
        return given(**self._replace(predictions=())._asdict())

    def check(self, evals: int) -> None:
        if evals > 1 and len(self.predictions) not in (0, evals):
            raise UsageError(
                f"With {evals} --eval splits, give --predictions {evals} times, in the same order. "
                "Write --predictions none for a split that has none."
            )
        are_in_splits = self.prediction_column and not self.predictions
        if self.reading_options and not (self.files or are_in_splits):
            flag = flag_of(next(iter(self.reading_options)))
            raise UsageError(f"{flag} is about predictions, so it needs --predictions.")

    def load(self, run: "Run", evals: list["Corpus"]) -> list[Any] | None:
        """The models of each evaluated split."""
        if not self.predictions:
            return (
                [self._models_in(run, [each]) for each in evals] if self.prediction_column else None
            )
        if len(evals) == 1:
            return [self._models_in(run, self.files)]
        return [
            self._models_in(run, [name] if name in self.files else []) for name in self.predictions
        ]

    def _models_in(self, run: "Run", sources: list[Any]) -> list[Any] | None:
        models = []
        for source in sources:
            found = bias_audit.probe.load_predictions(
                source, encoding=run.encoding_of(source), **self.reading_options
            )
            models += found if isinstance(found, list) else [found]
        return models or None


@command
def leakage(
    eval: Annotated[
        Texts, Option("--eval CORPUS", "A dev or test split; repeatable.", required=True)
    ],
    predicted: Predicted,
    format: Format,
    files: Files,
    examples: Annotated[
        int | None,
        Option("--examples N", "How many examples of each kind of match to show. [default: 1]"),
    ],
    reading: Reading,
    train: RequiredCorpora,
) -> None:
    """Do the dev and test splits repeat the training corpus?

    It counts repeated, swapped and near-duplicate pairs, and shared sentences. It then says how
    much accuracy a model would gain by copying their labels. The splits need not have labels.

    \b
      bias-audit leakage train.jsonl --eval dev.jsonl --eval test.jsonl
    """
    from bias_audit.cli.old_running import Run

    predicted.check(len(eval))
    run = Run(
        reading, Outputs(format, files), [*train, *eval], predicted.files, require_labels=False
    )
    training, evals = run.read_each(train), run.read_each(eval)
    run.finish(
        bias_audit.leakage,
        corpus=training,
        eval=evals,
        predictions=predicted.load(run, evals),
        examples=examples,
    )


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
    from bias_audit.leaks.api import split_paths, splits_folder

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
