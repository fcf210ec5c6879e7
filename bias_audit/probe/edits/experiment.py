"""A sample of pairs with all their edited forms, and which is compared with which."""

import random
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from bias_audit.data.arrays import Integers
from bias_audit.data.corpus import Corpus
from bias_audit.data.language import may_be_english
from bias_audit.probe.altered import with_sentences
from bias_audit.probe.edits.edit import Change, Edit, Material, Pair

SAMPLE = 400  # with this many pairs, all suites and edits take under 12,000 predictions


@dataclass(frozen=True, eq=False)
class Trial:
    """One edit's pairs, as indices into the experiment's corpus."""

    edit: str
    towards: str | None
    original: Integers
    edited: Integers
    control: Integers | None


@dataclass(frozen=True, eq=False)
class Experiment:
    """In `corpus`, an edited pair has the label of its original."""

    corpus: Corpus
    originals: Integers
    edits: Sequence[str]
    trials: Sequence[Trial]
    not_checked: Mapping[str, str] = field(default_factory=dict)  # with the reason

    @cached_property
    def sample(self) -> Corpus:
        return self.corpus.take(self.originals)

    def with_only(self, edits: Collection[str]) -> "Experiment":
        trials = [trial for trial in self.trials if trial.edit in edits]
        return replace(self, edits=[edit for edit in self.edits if edit in edits], trials=trials)


def why_unfit(edit: Edit, corpus: Corpus) -> str | None:
    if edit.adds_clause and not corpus.scheme.is_inference:
        return "an added clause need not keep this task's labels"
    return "needs English" if edit.adds_clause and not may_be_english(corpus) else None


def design(
    sample: Corpus, edits: Mapping[str, Edit], training: Corpus | None, seed: int
) -> Experiment:
    pairs = list(map(Pair, sample.premises, sample.hypotheses))
    sources = list(range(len(sample)))

    def added(changes: Sequence[Change], new: Sequence[Pair | None]) -> Integers:
        pairs.extend(filter(None, new))
        sources.extend(change.original for change in changes)
        return np.arange(len(pairs) - len(new), len(pairs))

    trials, not_checked = [], {}
    for name, edit in edits.items():
        if reason := why_unfit(edit, sample):
            not_checked[name] = reason
            continue
        # A generator for each edit, so that its pairs do not depend on which others were chosen.
        made = edit.changes(Material(sample, training, random.Random(f"{name} {seed}")))
        changes = [change for change in made if change.edited != pairs[change.original]]
        if edit.needs_training and not changes:
            not_checked[name] = "no give-away words"
        for towards in dict.fromkeys(change.towards for change in changes):
            own = [change for change in changes if change.towards == towards]
            edited = added(own, [change.edited for change in own])
            control = added(own, [change.control for change in own]) if own[0].control else None
            original = np.array([change.original for change in own])
            trials.append(Trial(name, towards, original, edited, control))
    corpus = with_sentences(sample, np.array(sources), pairs)
    return Experiment(corpus, np.arange(len(sample)), list(edits), trials, not_checked)
