"""The options that name what a probe is about: models to run, and files of predictions."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import bias_audit
from bias_audit.core.errors import UsageError
from bias_audit.core.options import Option
from bias_audit.models.command_options import Models, one_each

if TYPE_CHECKING:
    from bias_audit.data.corpus import Corpus


PredictionColumns = Annotated[
    tuple[str, ...],
    Option(
        "--prediction-column NAME",
        "The column of a model's answers, or a pattern such as 'bert_*'; repeatable. With no "
        "--predictions, it is a column of the scored corpus.",
    ),
]
IdColumn = Annotated[
    str | None,
    Option(
        "--id-column NAME",
        "The column that joins answers to pairs, or `none` to join them by position.",
        default="an id that both have",
    ),
]


class Probed(NamedTuple):
    models: Models
    predictions: Annotated[
        tuple[str, ...],
        Option("--predictions FILE", "A file of a model's labels, scores or replies; repeatable."),
    ]
    prediction_column: PredictionColumns
    id_column: IdColumn
    model_label_names: Annotated[
        tuple[str, ...],
        Option(
            "--model-label-names NAMES",
            "The label of each integer, score or output of a model, in order. Give it once, or "
            "once for each --model and then each file.",
        ),
    ]

    @property
    def source_count(self) -> int:
        """The models and the files. The corpus counts as a file if it has the predictions."""
        files = len(self.predictions) or int(bool(self.prediction_column))
        return len(self.models.model) + files

    @property
    def files(self) -> list[str]:
        return [*self.models.files, *self.predictions]

    def load(self, run: Any, corpus: "Corpus | None" = None) -> list[Any]:
        """Models come first, then prediction files."""
        from bias_audit.data.readers.label_names import LabelNames

        sources: list[Any] = list(self.predictions)
        if self.prediction_column and not sources:
            if corpus is None:
                raise UsageError("--prediction-column needs a table. Name it with --predictions.")
            sources = [corpus]
        if self.id_column is not None and not sources:
            raise UsageError("--id-column is for a file of predictions, so it needs --predictions.")
        is_shared = len(self.model_label_names) < self.source_count
        meanings = [
            text and replace(LabelNames.parse(text, "model_label_names"), only_if_needed=is_shared)
            for text in one_each("model_label_names", self.model_label_names, self.source_count)
        ]
        loaded = self.models.load(meanings, run.reader.pretokenized, corpus)
        for source, meaning in zip(sources, meanings[len(self.models.model) :], strict=True):
            found = bias_audit.probe.load_predictions(
                source,
                model_label_names=meaning,
                id_column=self.id_column,
                prediction_column=self.prediction_column,
                encoding=run.reader.encoding_of(source),
            )
            for each in found if isinstance(found, list) else [found]:
                is_ambiguous = len(sources) > 1 and each.name != each.file.name
                loaded.append(
                    replace(each, name=f"{source}: {each.name}") if is_ambiguous else each
                )
                run.paths += each.paths
        return loaded
