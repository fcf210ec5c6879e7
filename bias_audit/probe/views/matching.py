"""Sentences on how predictions were tied to pairs, and labels to labels."""

from collections.abc import Mapping

from bias_audit.core.errors import listed
from bias_audit.data.readers.predictions.names import GOLD_COLUMNS, called
from bias_audit.models.protocol import Provenance
from bias_audit.probe.evaluation import Probe
from bias_audit.render.blocks import Block, Hint, Paragraph, last_parts


def matching_blocks(probe: Probe, short_names: Mapping[str, str]) -> list[Block]:
    """Models that come from one file share their sentences."""
    provenances = [m.predictions.provenance for m in probe.models if m.predictions.provenance]
    files = last_parts([each.source for each in provenances])
    sentences = [_of_file(each, files[each.source]) for each in provenances]
    owners: dict[str, list[str]] = {}
    for model in probe.models:
        if model.counterparts:
            owners.setdefault(_counting(model.counterparts), []).append(short_names[model.name])
    if probe.training and probe.training_counterparts:
        owners.setdefault(_counting(probe.training_counterparts), []).append(probe.training.name)
    sentences += [
        f"The labels of {listed(names)} are those of another task: {counting}."
        for counting, names in owners.items()
    ]
    blocks: list[Block] = [Paragraph(" ".join(dict.fromkeys(sentences)))] if sentences else []
    if any(each.assumed_labels for each in provenances):
        blocks.append(Hint("If the model has another order, add --model-label-names."))
    return blocks


def _of_file(provenance: Provenance, name: str) -> str:
    columns = f" ({listed(provenance.columns)})" if provenance.columns else ""
    sentence = f"The rows of {name} were matched with the pairs by {provenance.matched_by}{columns}"
    if provenance.checked_columns and provenance.matched_by != "sentences":
        sentence += ", and their sentences were checked"
    # In some files these names stand for the right answers, or for another model's.
    if called(
        [*GOLD_COLUMNS, "output", "completion", "model_label"], [provenance.prediction_column or ""]
    ):
        sentence += f". Its column {provenance.prediction_column} was read as predictions"
    if not provenance.assumed_labels:
        return f"{sentence}."
    meanings = listed(f"{number}={label}" for number, label in provenance.assumed_labels.items())
    return (
        f"{sentence}. Its predictions were assumed to be numbered like {provenance.assumed_from} "
        f"({meanings})."
    )


def _counting(counterparts: Mapping[str, str]) -> str:
    return ", ".join(f"{own} counts as {theirs}" for own, theirs in counterparts.items())
