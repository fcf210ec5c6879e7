"""Carry out a plan, and gather what each model answered."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bias_audit.analyzers.shortcut import Shortcut
from bias_audit.core.errors import UsageError, listed, warn, warning_about
from bias_audit.data.arrays import Integers
from bias_audit.data.corpus import Corpus
from bias_audit.data.parts import pairs_of
from bias_audit.data.schemes import LabelScheme
from bias_audit.data.unlabelled import UNLABELLED
from bias_audit.models.protocol import Model, Predictions
from bias_audit.models.scales import answers_on_scale
from bias_audit.models.stored.interpreting import NothingAnswered
from bias_audit.probe.ability import (
    EDITED_PAIRS,
    Ability,
    ability_of,
    collapse_on_suite,
    collapse_under_edits,
)
from bias_audit.probe.edits.experiment import Experiment
from bias_audit.probe.evaluation import Probe, analyze
from bias_audit.probe.planning import Plan
from bias_audit.probe.suites.checks import HeuristicCheck, check_heuristics
from bias_audit.probe.suites.generated import is_all_suites
from bias_audit.probe.suites.registry import SUITES


class AskedOnce(Model):
    """A model that answers a whole corpus, and from that any part of it."""

    def __init__(self, model: Model, whole: Corpus) -> None:
        self.model, self.whole = model, whole
        self.name, self.is_stored = model.name, model.is_stored

    @property
    def display_name(self) -> str:
        return self.model.display_name

    @cached_property
    def _answers(self) -> Predictions:
        return self.model.answer(self.whole)

    def answer(self, corpus: Corpus) -> Predictions:
        if corpus is self.whole:
            return self._answers
        return self._answers.take(pairs_of(corpus, self.whole))


def answer_new_pairs(
    name: str, model: Model, corpus: Corpus, known: Corpus, answers: Integers, scale: LabelScheme
) -> tuple[Integers, list[str]]:
    """An answer on the scale for each pair, and any warning. `answers` are those to `known`."""
    of_pair = dict(zip(_texts(known), answers.tolist(), strict=True))
    predicted = np.array([of_pair.get(pair, -1) for pair in _texts(corpus)])
    new = np.flatnonzero(predicted < 0)
    if len(new) == 0:
        return predicted, []
    # An edit may destroy a pair's label, so the model must not check its answers against it.
    no_labels = np.zeros_like(corpus.label_ids[new])
    try:
        predictions = model.answer(
            replace(corpus.take(new), label_ids=no_labels, label_names=(UNLABELLED,))
        )
    except NothingAnswered:  # though it answered the known pairs, so its labels are not at fault
        predicted[new] = len(scale.labels)
        return predicted, []
    predicted[new] = answers_on_scale(name, predictions, scale)
    return predicted, list(predictions.warnings)


def _texts(corpus: Corpus) -> "zip[tuple[str, str]]":
    return zip(corpus.premises, corpus.hypotheses, strict=True)


@dataclass(frozen=True, eq=False)
class SuiteProbe:
    name: str
    probe: Probe

    @property
    def title(self) -> str:
        return f"the {self.name} suite"

    @cached_property
    def heuristics(self) -> dict[str, list[HeuristicCheck]]:
        """By the name of the model."""
        suite, corpus = SUITES[self.name], self.probe.corpus
        return {
            model.name: check_heuristics(suite, corpus, model.predicted, self.probe.scale)
            for model in self.probe.models
        }


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """A model that only has stored predictions is missing from the new suites and edits."""

    plan: Plan
    probe: Probe
    asked: Mapping[str, AskedOnce]
    suites: Sequence[SuiteProbe]
    edited_answers: Mapping[str, Integers]  # for each pair of the experiment's corpus
    abilities: Mapping[str, Ability]
    collapses: Mapping[str, Mapping[str, str]]  # for each model, where it cannot be cleared and why
    reference: str | None
    notes: Sequence[str]

    @property
    def warnings(self) -> list[str]:
        probes = [self.probe, *(suite.probe for suite in self.suites)]
        return [*self.notes, *(warning for probe in probes for warning in probe.warnings)]


def diagnose(
    models: Mapping[str, Model],
    plan: Plan,
    shortcuts: Mapping[str, Shortcut],
    by: str | None,
    reference: str | None,
) -> Diagnosis:
    live = {name: model for name, model in models.items() if not model.is_stored}
    notes = _check_stored([name for name in models if name not in live], plan, bool(live))
    is_exported = plan.experiment is not None and not plan.has_new_edits
    asked = {
        name: AskedOnce(model, plan.whole if model.is_stored or is_exported else plan.probed)
        for name, model in models.items()
    }
    probe = analyze(asked, plan.probed, shortcuts, by, reference)

    suites = []
    for name, part in {**plan.suites, **plan.new_suites}.items():
        if part is plan.probed and by in (None, "type"):
            suites.append(SuiteProbe(name, probe))
            continue
        with warning_about(f"the {name} suite"):
            answering = live if name in plan.new_suites else asked
            suites.append(SuiteProbe(name, analyze(answering, part, {}, None, reference)))

    edited = {}
    for score in probe.models if plan.experiment else ():
        name = score.name
        with warning_about(EDITED_PAIRS):
            if is_exported:
                edited[name] = answers_on_scale(name, asked[name].answer(plan.whole), probe.scale)
            elif plan.experiment and name in live:
                corpus, known = plan.experiment.corpus, (plan.probed, score.predicted)
                edited[name], warnings = answer_new_pairs(
                    name, live[name], corpus, *known, probe.scale
                )
                notes += warnings
            if plan.experiment and name in edited:
                notes += _check_answered(name, edited[name], plan.experiment, probe.scale)

    probes = [suite.probe for suite in suites]
    if not (plan.suites and is_all_suites(plan.probed)):
        probes.append(probe)
    abilities = {name: ability_of(name, probes) for name in models}
    unable = [name for name in models if abilities[name].above_chance is False]
    if unable and (suites or edited or shortcuts):
        notes.append(
            warn(f"Not judged, for being unable to do the task here: {', '.join(unable)}.")
        )
    collapses = {
        name: {} if abilities[name].doubt else _collapses(name, suites, plan, edited, probe.scale)
        for name in models
    }
    for name, places in collapses.items():
        if places:
            where = f"{name} on {', '.join(places)}"
            notes.append(warn(f"Not cleared, for mostly giving one answer or none: {where}."))
    return Diagnosis(plan, probe, asked, suites, edited, abilities, collapses, reference, notes)


def _collapses(
    name: str,
    suites: Sequence[SuiteProbe],
    plan: Plan,
    edited: Mapping[str, Integers],
    scale: LabelScheme,
) -> dict[str, str]:
    found = {each.title: collapse_on_suite(name, SUITES[each.name], each.probe) for each in suites}
    if plan.experiment and name in edited:
        found[EDITED_PAIRS] = collapse_under_edits(plan.experiment, edited[name], scale)
    return {place: fault for place, fault in found.items() if fault}


def _check_answered(
    name: str, answers: Integers, experiment: Experiment, scale: LabelScheme
) -> list[str]:
    is_unanswered = np.delete(answers, experiment.originals) == len(scale.labels)
    if not is_unanswered.any():
        return []
    message = (
        f"{name} names no label, or several, for {is_unanswered.sum():,} of "
        f"{len(is_unanswered):,} pairs. They are left out of the edits' figures."
    )
    return [warn(message)]


def _check_stored(stored: Sequence[str], plan: Plan, has_live: bool) -> list[str]:
    wanted = [f"the {name} suite" for name in plan.new_suites]
    if plan.has_new_edits:
        wanted.append("edits")
    if not (stored and wanted):
        return []
    fault = f"Stored predictions ({listed(stored, 3)}) cannot answer {listed(wanted)}"
    if has_live:
        return [warn(f"{fault}, so they are left out there.")]
    raise UsageError(
        f"{fault}. Write the new pairs to a file with `suite`, let your model answer them, and "
        "probe that file with its answers."
    )
