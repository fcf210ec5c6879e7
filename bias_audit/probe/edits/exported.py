"""An experiment as rows of a file, for a model that runs elsewhere, and back again."""

from collections import defaultdict
from typing import Any

import numpy as np

from bias_audit.core.errors import BiasAuditError
from bias_audit.data.corpus import Corpus
from bias_audit.probe.edits.experiment import Experiment, Trial, why_unfit
from bias_audit.probe.edits.registry import edit_named
from bias_audit.probe.suites.generated import column_of, has_columns, id_of

EDITS_SUITE = "edits"
ORIGINAL, EDITED, CONTROL = "original", "edited", "control"
_COLUMNS = ("edit", "role", "original", "towards")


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
