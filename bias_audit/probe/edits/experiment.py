"""A sample of pairs with all their edited forms, and which is compared with which.

For a model that runs elsewhere, an experiment goes out as the rows of a file, and is read back.
"""

import random
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from bias_audit.core.errors import BiasAuditError
from bias_audit.data.arrays import Integers, distinct
from bias_audit.data.corpus import Corpus
from bias_audit.data.language import may_be_english
from bias_audit.models.protocol import as_texts
from bias_audit.probe.edits.changes import Change, Edit, Material, Pair
from bias_audit.probe.edits.registry import edit_named
from bias_audit.probe.suites.generated import column_of, has_columns, id_of

SAMPLE = 400  # with this many pairs, all suites and edits take under 12,000 predictions
EDITS_SUITE = "edits"
ORIGINAL, EDITED, CONTROL = "original", "edited", "control"
_COLUMNS = ("edit", "role", "original", "towards")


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


def roles_in(experiment: Experiment) -> list[dict[str, Any]]:
    """For each pair, what it is there for. `original` numbers the sampled pairs from 1."""
    numbers = {pair: number for number, pair in enumerate(experiment.originals.tolist(), 1)}
    roles = {
        pair: {"edit": "", "role": ORIGINAL, "original": number, "towards": ""}
        for pair, number in numbers.items()
    }
    for trial in experiment.trials:
        about = {"edit": trial.edit, "towards": trial.towards or ""}
        for role, pairs in ((EDITED, trial.edited), (CONTROL, trial.control)):
            for pair, original in zip(() if pairs is None else pairs, trial.original, strict=False):
                roles[int(pair)] = roles[int(original)] | about | {"role": role}
    return [roles.get(pair, {}) for pair in range(len(experiment.corpus))]


def rows_of(experiment: Experiment) -> list[dict[str, Any]]:
    corpus = experiment.corpus
    columns = roles_in(experiment), corpus.premises, corpus.hypotheses, corpus.labels
    return [
        {"id": id_of(EDITS_SUITE, premise, hypothesis, *role.values()), "suite": EDITS_SUITE}
        | role
        | {"premise": premise, "hypothesis": hypothesis, "label": label}
        for role, premise, hypothesis, label in zip(*columns, strict=True)
    ]


def experiment_in(corpus: Corpus) -> Experiment | None:
    """If the corpus is what `rows_of` gave, in any order and with any edits left out."""
    if not has_columns(corpus, _COLUMNS) or EDITED not in column_of(corpus, "role"):
        return None
    found: dict[tuple[str, str, str], dict[str, int]] = defaultdict(dict)
    rows = zip(*(column_of(corpus, column) for column in _COLUMNS), strict=True)
    for pair, (edit, role, original, towards) in enumerate(rows):
        if role not in (ORIGINAL, EDITED, CONTROL) or original in found[edit, towards, role]:
            raise _damaged(corpus, f"pair {pair + 1:,} is repeated, or has no known role")
        found[edit, towards, role][original] = pair
    originals = found.get(("", "", ORIGINAL), {})

    trials = []
    for edit, towards in dict.fromkeys(key[:2] for key in found if key != ("", "", ORIGINAL)):
        edited, control = (found.get((edit, towards, role), {}) for role in (EDITED, CONTROL))
        lacks_control = (control or towards) and control.keys() != edited.keys()
        if not edited or not edited.keys() <= originals.keys() or lacks_control:
            raise _damaged(corpus, f"some pairs of {edit} lack their original or their control")
        original_of, edited_of, control_of = (
            np.array([pairs[number] for number in edited]) if pairs else np.empty(0, int)
            for pairs in (originals, edited, control)
        )
        trials.append(
            Trial(edit, towards or None, original_of, edited_of, control_of if control else None)
        )
    edits = list(dict.fromkeys(trial.edit for trial in trials))
    pairs = np.array(list(originals.values()))
    sample = corpus.take(pairs)
    unfit = {edit: why for edit in edits if (why := why_unfit(edit_named(edit), sample))}
    return Experiment(corpus, pairs, edits, [t for t in trials if t.edit not in unfit], unfit)


def _damaged(corpus: Corpus, fault: str) -> BiasAuditError:
    return BiasAuditError(
        f"{corpus.name} holds edits, but {fault}. Give one whole file from `suite edits`."
    )


def with_sentences(corpus: Corpus, sources: Integers, texts: Sequence[Sequence[str]]) -> Corpus:
    """Each premise and hypothesis keeps the label and the row of the pair that it was made from."""
    sentences, ids = distinct(as_texts([sentence for pair in texts for sentence in pair]))
    return replace(
        corpus,
        sentences=sentences,
        premise_ids=ids[::2],
        hypothesis_ids=ids[1::2],
        label_ids=corpus.label_ids[sources],
        padding=corpus.padding[sources],
        rows=corpus.pair_rows.take(sources),
        origin=None,
    )
