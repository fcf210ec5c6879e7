"""A model that can do the task may yet give one answer, or none, to a suite or to edited pairs."""

import numpy as np

from bias_audit.data.arrays import Integers
from bias_audit.data.schemes import LabelScheme
from bias_audit.models.scales import counterpart, on_scale
from bias_audit.probe.ability import fault_in
from bias_audit.probe.edits.experiment import Experiment
from bias_audit.probe.edits.registry import edit_named
from bias_audit.probe.evaluation import Probe
from bias_audit.probe.suites.suite import Suite

EDITED_PAIRS = "the edited pairs"


def collapse_on_suite(model: str, suite: Suite, probe: Probe) -> str | None:
    """None too where a heuristic predicts that answer for every pair."""
    if (score := probe.model_named(model)) is None:
        return None
    labels = probe.scale.labels
    predicted = {counterpart(h.only_label, probe.scale) for h in suite.heuristics if h.only_label}
    commonest = int(score.confusion.sum(axis=0).argmax())
    if commonest < len(labels) and labels[commonest] in predicted:
        return None
    return fault_in(score.confusion, probe.scale)


def collapse_under_edits(
    experiment: Experiment, answers: Integers, scale: LabelScheme
) -> str | None:
    """One answer may be right where the label is destroyed, and under one edit it is the habit."""
    corpus, size = experiment.corpus, len(scale.labels)
    trials = [trial for trial in experiment.trials if edit_named(trial.edit).keeps_label]
    if len({trial.edit for trial in trials}) < 2:
        return None
    pairs = np.concatenate([trial.edited for trial in trials])
    gold = on_scale(corpus.label_ids, corpus.label_names, scale)
    confusion = np.zeros((size, size + 1), np.int64)
    np.add.at(confusion, (gold[pairs], answers[pairs]), 1)
    return fault_in(confusion, scale)
