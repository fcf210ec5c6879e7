"""Which pairs a probe puts to its models: the corpus or a sample of it, suites, and edits."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from bias_audit.core.errors import UsageError, listed, option, require_choice
from bias_audit.data.corpus import Corpus
from bias_audit.data.schemes import require_names
from bias_audit.probe.edits.experiment import SAMPLE, Experiment, design, experiment_in
from bias_audit.probe.edits.registry import ALL, EditsArgument, chosen_edits, names_in
from bias_audit.probe.suites.comparisons import generate_comparisons
from bias_audit.probe.suites.generated import (
    is_all_suites,
    sample_of_twins,
    suite_corpus,
    suites_in,
)
from bias_audit.probe.suites.registry import SUITES


@dataclass(frozen=True, eq=False)
class Plan:
    whole: Corpus  # as it was given, which is what stored predictions answer
    probed: Corpus  # the part of it that is scored
    suites: Mapping[str, Corpus] = field(default_factory=dict)  # parts of `probed`
    new_suites: Mapping[str, Corpus] = field(default_factory=dict)
    experiment: Experiment | None = None
    sample: int | None = None
    seed: int = 0

    @property
    def seed_used(self) -> int | None:
        return self.seed if self.sample or self.has_new_edits else None

    @property
    def has_new_edits(self) -> bool:
        return self.experiment is not None and self.experiment.corpus is not self.whole


def plan_for(
    corpus: Corpus | None,
    suites: str | Iterable[str],
    edits: EditsArgument | None,
    training: Corpus | None,
    sample: int | None,
    seed: int,
) -> Plan:
    names = _suite_names(suites)
    if corpus is None:
        corpus = suite_corpus(names[0]) if names else generate_comparisons("test")
    if names:
        require_names("A suite", corpus)
    if names and not corpus.scheme.is_inference:
        raise UsageError(
            f"The suites test inference, and {corpus.name} has the labels "
            f"{listed(corpus.label_names)}. Leave out {option('suites')}; edits suit any task."
        )

    if experiment := experiment_in(corpus):
        experiment = _as_exported(experiment, edits, sample)
        probed = experiment.sample
    else:
        probed = sample_of(corpus, sample, seed)
        if chosen := chosen_edits(edits or (), has_training=training is not None):
            experiment = design(sample_of(probed, sample or SAMPLE, seed), chosen, training, seed)
    new = [name for name in names if name not in suites_in(corpus)]
    new_suites = {name: sample_of(suite_corpus(name), sample, seed) for name in new}
    return Plan(corpus, probed, suites_in(probed), new_suites, experiment, sample, seed)


def _suite_names(given: str | Iterable[str]) -> list[str]:
    names = names_in(given)
    for name in names:
        require_choice("suites", name, (*SUITES, ALL))
    return list(SUITES if ALL in names else dict.fromkeys(names))


def _as_exported(
    experiment: Experiment, edits: EditsArgument | None, sample: int | None
) -> Experiment:
    name = experiment.corpus.name
    if sample is not None:
        raise UsageError(f"{name} is a sample with its edits, so it takes no {option('sample')}.")
    if not edits:
        return experiment
    if isinstance(edits, str | list | tuple):
        wanted = set(names_in(edits))
        if ALL in wanted:
            return experiment
        if wanted <= set(experiment.edits):
            return experiment.with_only(wanted)
    raise UsageError(
        f"{name} is edited already, with {listed(experiment.edits)}. "
        f"{option('edits')} can only choose among these."
    )


def sample_of(corpus: Corpus, size: int | None, seed: int) -> Corpus:
    if size is None or size >= len(corpus):
        return corpus
    if is_all_suites(corpus):
        return corpus.take(sample_of_twins(corpus, size, seed))
    return corpus.take(np.sort(np.random.default_rng(seed).permutation(len(corpus))[:size]))
