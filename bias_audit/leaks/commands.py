"""The commands `leakage` and `split`."""

from typing import Annotated, Any, NamedTuple

import bias_audit
from bias_audit.cli.commands import Run, command, given
from bias_audit.cli.ending import tell
from bias_audit.core.errors import UsageError, flag_of
from bias_audit.core.options import Option
from bias_audit.models.stored.options import (
    IdColumn,
    PredictedLabelNames,
    PredictionColumns,
    models_in,
)


class Predicted(NamedTuple):
    predictions: Annotated[
        tuple[str, ...],
        Option(
            "--predictions FILE",
            "A model's answers, to score on the leaked pairs and on the rest. With several "
            "--eval, give one file for each in the same order, or `none`.",
        ),
    ]
    prediction_column: PredictionColumns
    id_column: IdColumn
    model_label_names: PredictedLabelNames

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

    def load(self, run: Run) -> list[Any]:
        """The models of each evaluated split, or None."""
        evals = run.keywords["eval"]
        if not self.predictions:
            sources = [[each] if self.prediction_column else [] for each in evals]
        elif len(evals) == 1:
            sources = [self.files]
        else:
            sources = [[name] if name in self.files else [] for name in self.predictions]
        options = self.reading_options
        return [
            [model for source in of_split for model in models_in(source, run, **options)] or None
            for of_split in sources
        ]


@command(
    bias_audit.leakage,
    first=["eval", "predictions", "pairs", "details"],
    sections={"Saved predictions": Predicted._fields},
    require_labels=False,
)
def leakage(run: Run, predicted: Predicted) -> None:
    """
    \b
      bias-audit leakage train.jsonl --eval dev.jsonl --eval test.jsonl
      bias-audit leakage train.jsonl --eval test.jsonl --predictions answers.txt
    """
    predicted.check(len(run.given["eval"]))
    models = predicted.load(run)
    run.finish(predictions=models if any(models) else None, details="examples" in run.given)


@command(bias_audit.split, first=["output", "sizes", "seed"], require_labels=False)
def split(run: Run) -> None:
    """
    \b
      bias-audit split all.jsonl -o splits --sizes 80,10,10
    """
    result = run.call()
    run.outputs.write(result)
    for path in result.files:
        tell(f"Wrote {path}")
