"""A training run, epoch by epoch."""

from collections.abc import Sequence
from typing import Any

from bias_audit.data.corpus import Corpus
from bias_audit.render import terms
from bias_audit.render.blocks import Block, Table
from bias_audit.render.charts import Chart, Curves
from bias_audit.render.corpus_names import short_names
from bias_audit.render.numbers import MISSING, count, flat, percent, with_interval
from bias_audit.render.view import View
from bias_audit.training.history import Epoch, History, best_epoch


class TrainingView(View):
    analysis = "train"
    title = "Training"

    def __init__(self, history: History) -> None:
        self.history, self.corpus = history, history.corpus
        self.scored, self.epochs = history.scored, history.epochs

    def methods(self, by: str | None) -> Any:
        from bias_audit.models.methods import train  # OLD

        return [train(self)]

    def settings(self) -> dict[str, Any]:
        return self.history.settings

    def other_corpora(self) -> Sequence[Corpus]:
        return [corpus for _, corpus in self.scored]

    def warnings(self) -> Sequence[str]:
        return self.history.warnings

    def figures(self) -> dict[str, Any]:
        def scores(epoch: Epoch) -> dict[str, Any]:
            dev, *others = (
                {
                    "name": name,
                    "pairs": len(corpus),
                    "accuracy": share.value,
                    "interval": share.interval,
                }
                for (name, corpus), share in zip(
                    self.scored, self.history.accuracies(epoch), strict=True
                )
            )
            return {"dev": dev, "eval": others}

        return {
            "best_epoch": best_epoch(self.epochs)["epoch"],
            "epochs": [_progress_of(epoch) | scores(epoch) for epoch in self.epochs],
        }

    def blocks(self) -> list[Block]:
        best = best_epoch(self.epochs)
        rows = [
            [
                f"{epoch['epoch']} (kept)" if epoch is best else str(epoch["epoch"]),
                MISSING if epoch["loss"] is None else f"{epoch['loss']:.3f}",
                percent(epoch["train_accuracy"]).rstrip("%"),
                *map(with_interval, self.history.accuracies(epoch)),
            ]
            for epoch in self.epochs
        ]
        dev_name, dev = self.scored[0]
        reading = (
            f"Epoch {best['epoch']} did best on dev ({dev_name}, {count(len(dev), 'pair')}) and is "
            "the model kept. Epoch 0 is before training. Loss and Train are the mean loss and the "
            f"accuracy on the training pairs, taken during the epoch. {terms.INTERVALS}"
        )
        headers = ["Epoch", "Loss", "Train", *self._names()]
        return [Table("Accuracy after each epoch, %", headers, rows, reading)]

    def records(self) -> list[dict[str, Any]]:
        return [
            _progress_of(epoch) | {"corpus": name} | flat("accuracy", accuracy)
            for epoch in self.epochs
            for name, accuracy in zip(self._names(), self.history.accuracies(epoch), strict=True)
        ]

    def charts(self) -> list[Chart]:
        curves = zip(*map(self.history.accuracies, self.epochs), strict=True)
        series = dict(zip(self._names(), curves, strict=True))
        return [
            Curves("Accuracy in training", "Epoch", "Accuracy", range(len(self.epochs)), series)
        ]

    def _names(self) -> list[str]:
        """A name for each scored corpus. They head columns, so no two may be alike."""
        paths = [name for name, _ in self.scored[1:]]
        names = ["Dev"]
        for number, name in enumerate(map(short_names(paths).__getitem__, paths), 1):
            names.append(f"{name} ({number})" if name in names else name)
        return names


def _progress_of(epoch: Epoch) -> dict[str, Any]:
    return {key: value for key, value in epoch.items() if key not in ("right", "design_effects")}
