"""`evaluate`: read, analyse, attach the view."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from bias_audit.analyzers.ranking import Top, parse_top
from bias_audit.analyzers.selection import shortcuts_of
from bias_audit.analyzers.shortcut import Options, Shortcut
from bias_audit.analyzers.shortcuts.own_cues import OwnValues
from bias_audit.core.errors import UsageError, listed, option, require_at_least
from bias_audit.core.files import PathLike, check_outputs, guards_inputs, note_input, replacing
from bias_audit.data.corpus import Corpus
from bias_audit.data.readers.predictions.names import PREDICTED_LABEL
from bias_audit.data.readers.reading import CorpusLike, read_corpus
from bias_audit.models.own import as_model
from bias_audit.models.protocol import Model, Predictions
from bias_audit.models.stored.predictions import rejoined
from bias_audit.probe.diagnosis import diagnose
from bias_audit.probe.edits.registry import EditsArgument
from bias_audit.probe.planning import Plan, plan_for
from bias_audit.probe.views.view import ProbeView
from bias_audit.render.blocks import last_parts
from bias_audit.render.data_files import write_jsonl
from bias_audit.render.result import Result

if TYPE_CHECKING:
    import pandas as pd


@guards_inputs
def evaluate(
    model: Any,
    corpus: CorpusLike | None = None,
    *,
    by: str | None = None,
    trained_on: CorpusLike | None = None,
    top: Top = None,
    cues: Mapping[str, Any] | None = None,
    save_predictions: PathLike | None = None,
    examples: int | None = None,
    suites: str | Iterable[str] = (),
    edits: EditsArgument | None = None,
    sample: int | None = None,
    seed: int = 0,
    reference: str | None = None,
) -> Result:
    """Score models on a corpus, and find the shortcuts that they rely on.

    There are three ways to look. `suites` are pairs that were built so that a shortcut misleads.
    `edits` change one thing in the corpus's pairs, to see whether the answers move. `trained_on`
    asks whether a model's errors go where the cues of its training corpus point.

    Parameters
    ----------
    model
        What `load_model` or `load_predictions` returns, or any object whose
        `predict(premises, hypotheses)` returns a label for each pair; or a list or dict of these.
    corpus
        As for `read_corpus`. By default the first of `suites`, or else the Comparisons test split.
        What `generate_suite` made is scored as that suite, or as those edits.
    by
        The column that groups the pairs. By default `type`, if the corpus has it.
    trained_on
        The corpus that the models learnt from. Their errors are checked against its cues, such as
        high overlap, negation, give-away words and the hypothesis alone.
    top
        How many pairs of `trained_on` count as having high overlap. By default `"10%"`.
    cues
        Your own cues by name: each a function of a premise and a hypothesis, or a tuple of the
        values for `trained_on` and for `corpus`. Of a numeric cue, the top tenth counts as present.
    save_predictions
        A JSON Lines file for one model's labels and scores, which `load_predictions` reads.
    examples
        How many wrong predictions to show in each section. By default 3 on a page, and else none.
    suites
        Any of `comparisons`, `syntax`, `lexical` and `logic`, or `all`.
    edits
        Names of edits, or `all`. Your own edit is a function from a premise and a hypothesis to
        new ones that have the same label, or to `None`; a dict gives such functions names.
    sample, seed
        Score and edit at most this many pairs of the corpus, and of each suite. By default all
        pairs are scored, and 400 are edited.
    reference
        The name of one of the models, such as an annotator, that the others are compared with.

    Returns
    -------
    Result
        Each model's accuracy, whether it is better than guessing, and if so the shortcuts that it
        is shown to rely on. Its `pairs` have each model's answers.

    Examples
    --------
    >>> from bias_audit import probe
    >>> pairs = [("It runs.", "It moves.", "entailment"), ("It runs.", "It is old.", "neutral")]
    >>> answers = probe.load_predictions(["entailment", "entailment"])
    >>> probe.evaluate(answers, pairs).to_frame().accuracy.tolist()
    [0.5]
    """
    require_at_least("examples", examples or 0, 0)
    require_at_least("sample", 1 if sample is None else sample, 1)
    require_at_least("seed", seed, 0)
    if trained_on is None and (cues or top is not None):
        raise UsageError(
            f"Cues take their favoured label from a corpus, so they need {option('trained_on')}."
        )
    given = None if corpus is None else read_corpus(corpus)
    models, given, by = _named_models(model, given, by, in_batches=bool(suites or edits or sample))
    reference = None if reference is None else _reference_among(list(models), reference)
    if save_predictions is not None and len(models) != 1:
        raise UsageError(f"{option('save_predictions')} takes one model at a time.")
    training = None if trained_on is None else read_corpus(trained_on)
    check_outputs([save_predictions])
    plan = plan_for(given, suites, edits, training, sample, seed)
    shortcuts: dict[str, Shortcut] = {}
    if training is not None:
        if cues and training is plan.whole:
            training = replace(training)  # a cue may have other values for each
        own = [_own_values(str(name), c, training, plan.whole) for name, c in (cues or {}).items()]
        shortcuts = shortcuts_of(training, Options(top=parse_top(top)), own)
    diagnosis = diagnose(models, plan, shortcuts, by, reference)
    if save_predictions is not None:
        (asked,) = diagnosis.asked.values()
        with replacing(save_predictions) as draft:
            write_jsonl([saved_predictions(asked.answer(asked.whole), asked.whole)], draft)
    return Result(ProbeView(diagnosis, examples))


def probe_view(
    model: Any, corpus: Corpus, shortcuts: Mapping[str, Shortcut], by: str | None
) -> ProbeView:
    """The probe as a section of a report."""
    models, probed, by = _named_models(model, corpus, by)
    assert probed is not None
    return ProbeView(diagnose(models, Plan(probed, probed), shortcuts, by, None))


def _reference_among(names: Sequence[str], given: str) -> str:
    """A file may be named without its folder."""
    found = [name for name, short in last_parts(names).items() if given in (name, short)]
    if len(names) < 2 or not found:
        raise UsageError(
            f"{option('reference')} must name one of several models, not {given!r}. The models "
            f"are: {listed(names)}."
        )
    return found[0]


def _named_models(
    given: Any, corpus: Corpus | None, by: str | None, in_batches: bool = False
) -> tuple[dict[str, Model], Corpus | None, str | None]:
    """From a model, or a list or dict of them, to models under names that tell them apart.

    If the corpus is itself a long table, that may change the pairs to probe, or their groups.
    """
    named: dict[str, Model] = {}
    for key, entry in given.items() if isinstance(given, Mapping) else [(None, given)]:
        models = [as_model(each, in_batches) for each in _listed(entry)]
        if corpus is not None:
            models, corpus, by = rejoined(models, corpus, by)
        for model in models:
            name = model.name
            if key is not None:
                name = str(key) if len(models) == 1 else f"{key}: {model.name}"
            named[f"{name} ({len(named) + 1})" if name in named else name] = model
            for path in getattr(model, "paths", ()):
                note_input(path)
    if not named:
        raise UsageError(f"There is nothing to probe. Give {option('model')} at least one model.")
    return named, corpus, by


def _listed(given: Any) -> list[Any]:
    return (
        [m for each in given for m in _listed(each)] if isinstance(given, list | tuple) else [given]
    )


def _own_values(name: str, cue: Any, training: Corpus, probed: Corpus) -> OwnValues:
    is_two_lists = isinstance(cue, tuple) and len(cue) == 2 and np.ndim(cue[0]) == 1
    if not (is_two_lists or callable(cue) or _have_same_pairs(training, probed)):
        raise UsageError(
            f"The cue '{name}' must be a function, or a tuple of values for the training "
            "corpus and values for the probed one."
        )
    given = OwnValues(name)
    for corpus, values in zip((training, probed), cue if is_two_lists else (cue, cue), strict=True):
        given.add(corpus, values)
    return given


def _have_same_pairs(one: Corpus, other: Corpus) -> bool:
    return one.premises == other.premises and one.hypotheses == other.hypotheses


def saved_predictions(predictions: Predictions, corpus: Corpus) -> pd.DataFrame:
    """In the model's own labels. A pair with no answer has none."""
    names = np.array([*predictions.label_names, None], object)
    frame = corpus.to_frame().assign(**{PREDICTED_LABEL: names[predictions.label_ids]})
    frame["logits"] = None
    if predictions.scores is not None:
        # Two outputs may share a label; the larger is the one that decides.
        columns = {
            name: predictions.scores[:, names[:-1] == name].max(axis=1)
            for name in predictions.label_names
        }
        scores = np.column_stack(list(columns.values()))
        rows = np.ma.masked_invalid(scores).tolist()  # JSON has no NaN, and these become null
        frame["logits"] = [dict(zip(columns, row, strict=True)) for row in rows]
    return frame
