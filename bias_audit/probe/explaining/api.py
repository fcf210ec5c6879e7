"""`explain`: the words that a model's predictions rest on."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import replace
from numbers import Integral
from typing import Any

from bias_audit.core.errors import (
    BiasAuditWarning,
    UsageError,
    option,
    require_at_least,
    require_choice,
    shortened,
)
from bias_audit.core.files import guards_inputs, note_input
from bias_audit.data.corpus import Corpus
from bias_audit.data.readers.reading import CorpusLike, read_corpus
from bias_audit.data.readers.tables import RecordList
from bias_audit.models.own import with_scores
from bias_audit.probe.explaining.choosing import SAMPLE, Choice
from bias_audit.probe.explaining.explanation import LEAVE_ONE_OUT, METHODS, POOLING, Cost, analyze
from bias_audit.probe.explaining.view import ExplanationView
from bias_audit.probe.explaining.wording import describe_cost
from bias_audit.render.result import Result


@guards_inputs
def explain(
    model: Any,
    corpus: CorpusLike | None = None,
    *,
    premise: str | None = None,
    hypothesis: str | None = None,
    row: int | Iterable[int] | None = None,
    wrong: bool = False,
    sample: int | None = None,
    seed: int = 0,
    trained_on: CorpusLike | None = None,
    method: str = LEAVE_ONE_OUT,
    examples: int | None = None,
    on_start: Callable[[str], object] | None = None,
) -> Result:
    """Give each word of some pairs an importance for the label that a model predicts.

    A word's importance is that label's probability, less its probability once the word is left out.
    It is positive for a word that supports the prediction, and negative for one that opposes it.

    Parameters
    ----------
    model
        What `load_model` returns, or any object with `label_names` and either
        `logits(premises, hypotheses)` or `predict_proba(premises, hypotheses)`, which return a row
        for each pair. A `predict` that returns such rows will do too.
    corpus
        As for `read_corpus`. It needs no labels.
    premise, hypothesis
        One pair, in place of a corpus.
    row
        The number of a row to explain, from 1, or several.
    wrong
        Take only pairs that the model gets wrong.
    sample, seed
        Unless rows are named, this many pairs are drawn at random; 100 by default.
    trained_on
        The corpus that the model learnt from. Its give-away words are tested for weighing more
        than other words of like frequency.
    method
        `leave-one-out`; or for InferSent `pooling`, a word's share of the max-pooled dimensions.
    examples
        How many of the pairs to show: by default 20, or all that `row` names. The data has all.
    on_start
        A function, such as `print`, that is told the cost before the model is put to work.

    Returns
    -------
    Result
        Its `to_frame()` has a row for each word, with its offsets and importance.

    Examples
    --------
    >>> from bias_audit import probe
    >>> class FearsNot:
    ...     label_names = ["entailment", "contradiction"]
    ...     def predict_proba(self, premises, hypotheses):
    ...         return [[0.1, 0.9] if "not" in text else [0.6, 0.4] for text in hypotheses]
    >>> result = probe.explain(FearsNot(), premise="It runs.", hypothesis="It is not old.")
    >>> result.to_frame().nlargest(1, "importance")[["word", "start", "end", "importance"]]
      word  start  end  importance
    4  not      6    9         0.5
    """
    choice = checked_choice(row, wrong, sample, seed)
    require_choice("method", method, METHODS)
    _require_whole("examples", examples or 0, 0)
    if method == POOLING and trained_on is not None:
        raise UsageError(
            f"Pooling knows no label, so it cannot test the give-aways of {option('trained_on')}. "
            f"Leave out that, or {option('method', POOLING)}."
        )
    scorer = with_scores(model)
    for path in getattr(scorer, "paths", ()):
        note_input(path)
    pairs = _pairs(corpus, premise, hypothesis)
    training = None if trained_on is None else read_corpus(trained_on)

    def announce(cost: Cost) -> None:
        if on_start is not None:
            on_start(describe_cost(cost))

    return Result(
        ExplanationView(analyze(scorer, pairs, training, choice, method, announce), examples)
    )


def checked_choice(row: Any, wrong: bool, sample: int | None, seed: int) -> Choice:
    rows = [] if row is None else [row] if _is_one(row) else list(row)
    if row is not None and not rows:
        raise UsageError(f"{option('row')} names no row. Give one, or leave it out for a sample.")
    if rows and (wrong or sample is not None):
        raise UsageError(
            f"{option('row')} names the pairs, so it cannot go with {option('wrong')} or "
            f"{option('sample')}."
        )
    sample = SAMPLE if sample is None else sample
    for each in rows:
        _require_whole("row", each, 1)
    _require_whole("sample", sample, 1)
    _require_whole("seed", seed, 0)
    return Choice(sorted(set(map(int, rows))), bool(wrong), int(sample), int(seed))


def _is_one(value: Any) -> bool:
    return isinstance(value, str) or not isinstance(value, Iterable)


def _require_whole(keyword: str, value: Any, least: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise UsageError(f"{option(keyword)} takes whole numbers, not {shortened(repr(value))}.")
    require_at_least(keyword, int(value), least)


def _pairs(corpus: CorpusLike | None, premise: str | None, hypothesis: str | None) -> Corpus:
    if corpus is not None and premise is None and hypothesis is None:
        return read_corpus(corpus, require_labels=False)
    are_texts = all(isinstance(each, str) and each.strip() for each in (premise, hypothesis))
    if corpus is not None or not are_texts:
        raise UsageError("Give either a corpus, or a sentence each as premise= and hypothesis=.")
    table = RecordList("your pair", [{"premise": premise, "hypothesis": hypothesis}])
    # That it has no label needs no warning.
    with warnings.catch_warnings(action="ignore", category=BiasAuditWarning):
        return replace(read_corpus(table, require_labels=False), warnings=())
