"""Carry out a plan: put its pairs to the models, so that none is asked twice."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bias_audit.analyzers.shortcut import Shortcut
from bias_audit.core.errors import UsageError, listed, warn, warning_about
from bias_audit.data.arrays import Integers
from bias_audit.data.corpus import Corpus
from bias_audit.data.parts import pairs_of
from bias_audit.data.unlabelled import UNLABELLED
from bias_audit.models.protocol import Model, Predictions
from bias_audit.models.scales import answers_on_scale
from bias_audit.models.stored.interpreting import NothingAnswered
from bias_audit.probe.ability import Ability, ability_of, collapse_on_suite
from bias_audit.probe.evaluation import ModelScore, Probe, analyze
from bias_audit.probe.planning import Plan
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


class Answers(NamedTuple):
    predicted: Integers  # indices into the probe's scale, after which comes no answer
    warnings: Sequence[str] = ()


class SuiteProbe(NamedTuple):
    name: str
    probe: Probe

    @property
    def title(self) -> str:
        return f"the {self.name} suite"


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """A model that only has stored predictions is missing from the new suites."""

    plan: Plan
    probe: Probe
    asked: Mapping[str, AskedOnce]
    suites: Sequence[SuiteProbe]
    shortcuts: Mapping[str, Shortcut]  # of the corpus that the models learnt from, if it is known
    warnings: Sequence[str]  # beside those of its probes

    @property
    def probes(self) -> list[Probe]:
        return [self.probe, *(suite.probe for suite in self.suites)]

    @property
    def other_suites(self) -> list[SuiteProbe]:
        """Without a suite that is itself the probed corpus."""
        return [suite for suite in self.suites if suite.probe is not self.probe]

    @property
    def are_all_stored(self) -> bool:
        return all(model.is_stored for model in self.asked.values())

    @cached_property
    def abilities(self) -> dict[str, Ability]:
        probes = [suite.probe for suite in self.suites]
        if not (self.plan.suites and is_all_suites(self.plan.probed)):
            probes.append(self.probe)
        return {name: ability_of(name, probes) for name in self.asked}

    def collapses_on_suites(self, model: str) -> dict[str, str]:
        """What it does there, by the title of the suite."""
        return {
            suite.title: fault
            for suite in self.suites
            if (fault := collapse_on_suite(model, SUITES[suite.name], suite.probe))
        }

    def ask(self, score: ModelScore, corpus: Corpus) -> Answers | None:
        """Put pairs to a model that has answered the probed ones. None if it cannot be asked."""
        name, scale, asked = score.name, self.probe.scale, self.asked[score.name]
        if corpus is asked.whole:
            return Answers(answers_on_scale(name, asked.answer(corpus), scale))
        if asked.is_stored:
            return None
        known = dict(zip(_texts(self.plan.probed), score.predicted.tolist(), strict=True))
        predicted = np.array([known.get(pair, -1) for pair in _texts(corpus)])
        new = np.flatnonzero(predicted < 0)
        if len(new) == 0:
            return Answers(predicted)
        # An edit may destroy a pair's label, so the model must not check its answers against it.
        no_labels = np.zeros_like(corpus.label_ids[new])
        try:
            predictions = asked.model.answer(
                replace(corpus.take(new), label_ids=no_labels, label_names=(UNLABELLED,))
            )
        except NothingAnswered:  # though it answered the others, so its labels are not at fault
            predicted[new] = len(scale.labels)
            return Answers(predicted)
        predicted[new] = answers_on_scale(name, predictions, scale)
        return Answers(predicted, predictions.warnings)


def diagnose(
    models: Mapping[str, Model],
    plan: Plan,
    shortcuts: Mapping[str, Shortcut],
    by: str | None,
    reference: str | None,
) -> Diagnosis:
    live = {name: model for name, model in models.items() if not model.is_stored}
    warnings = _check_stored([name for name in models if name not in live], plan, bool(live))
    is_exported = plan.experiment is not None and not plan.has_new_edits
    asked = {
        name: AskedOnce(model, plan.whole if model.is_stored or is_exported else plan.probed)
        for name, model in models.items()
    }
    training = next((shortcut.corpus for shortcut in shortcuts.values()), None)
    probe = analyze(asked, plan.probed, training, by, reference)

    suites = []
    for name, part in {**plan.suites, **plan.new_suites}.items():
        if part is plan.probed and by in (None, "type"):
            suites.append(SuiteProbe(name, probe))
            continue
        with warning_about(f"the {name} suite"):
            answering = live if name in plan.new_suites else asked
            suites.append(SuiteProbe(name, analyze(answering, part, None, None, reference)))
    return Diagnosis(plan, probe, asked, suites, shortcuts, warnings)


def _texts(corpus: Corpus) -> Iterator[tuple[str, str]]:
    return zip(corpus.premises, corpus.hypotheses, strict=True)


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
