"""The command that trains a model."""

from dataclasses import fields

from bias_audit.cli.commands import Run, command
from bias_audit.cli.ending import tell
from bias_audit.render.result import Result
from bias_audit.training import api
from bias_audit.training.recipe import Recipe


@command(
    api.train,
    first=["output", "dev", "eval", "arch", "vectors", "epochs"],
    sections={
        "Fine-tuning": ["init", "freeze_encoder", "model_label_names"],
        "Sizes and learning": [
            "paper",
            *(setting.name for setting in fields(Recipe)),
            "pooling",
            "infersent_version",
        ],
    },
    outputs=["plot", "methods"],
)
def train(run: Run) -> None:
    """`probe --model` takes the checkpoint.

    \b
      bias-audit train train.jsonl --dev dev.jsonl -o model.pt
      bias-audit train more.jsonl --init model.pt --eval test.jsonl -o tuned.pt
    """
    run.outputs.write(run.call(on_epoch=_tell_epoch).history)


def _tell_epoch(history: Result) -> None:
    last = history.to_dict()["epochs"][-1]
    tell(f"Epoch {last['epoch']}: loss {last['loss']:.3f}, dev {last['dev']['accuracy']:.1%}")
