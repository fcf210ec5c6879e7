"""`leakage`: read the splits, match them, attach the view."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from bias_audit.core.errors import BiasAuditError, UsageError, option, require_at_least, warn
from bias_audit.core.files import guards_inputs
from bias_audit.data.corpus import Corpus
from bias_audit.data.readers.reading import CorpusLike, each_source, read_corpus
from bias_audit.data.unlabelled import has_labels
from bias_audit.leaks.leakage import find_leakage
from bias_audit.leaks.view import LeakageView
from bias_audit.models.protocol import Model
from bias_audit.render.result import Result

if TYPE_CHECKING:
    from bias_audit.probe.views.view import ProbeView


@guards_inputs
def leakage(
    corpus: CorpusLike, eval: CorpusLike, *, predictions: Any = None, examples: int = 1
) -> Result:
    """Count the pairs of each evaluated split that repeat the training corpus, or each other.

    A pair is leaked if a training pair is the same, the same swapped, or a near-duplicate. Pairs
    that share only a sentence are counted too. The result says what copying their labels is worth.
    Case, spacing and punctuation play no part, and rows with no label are compared too.

    Parameters
    ----------
    corpus
        The training corpus, as for `read_corpus`. It need not have labels.
    eval
        An evaluated split, or a list of them. They need not have labels.
    predictions
        A model's answers, which are scored on the leaked pairs and on the rest: anything that
        `probe.load_predictions` takes or returns, or a model. With several evaluated splits, a
        list that has such an entry, or None, for each.
    examples
        How many pairs of each kind to show beside the training pair that they match.

    Returns
    -------
    Result
        The counts for each evaluated split. Its `pairs` say which pairs are `leaked`, and how.

    Examples
    --------
    >>> import bias_audit
    >>> train = [("A dog runs.", "It moves.", "entailment"), ("It rains.", "It is wet.", "neutral")]
    >>> test = [("a dog runs.", "it moves.", "entailment"), ("He sings.", "He is old.", "neutral")]
    >>> bias_audit.leakage(train, test).pairs.leaked.tolist()
    [True, False]
    """
    require_at_least("examples", examples, 0)
    if eval is None or (isinstance(eval, list | tuple) and not eval):
        raise UsageError(f"{option('eval')} needs at least one split to compare with the corpus.")
    training = read_corpus(corpus, require_labels=False)
    evals = [read_corpus(source, require_labels=False) for source in each_source(eval)]
    found = find_leakage(training, evals)
    probes = {
        each.name: _probe(split, entry)
        for each, split, entry in zip(found, evals, _one_for_each(predictions, evals), strict=True)
        if entry is not None
    }
    view = LeakageView(found[0].matching.training, found, examples, probes)
    for note in view.warnings_about_tasks():
        warn(note)
    return Result(view)


def _one_for_each(predictions: Any, evals: Sequence[Corpus]) -> list[Any]:
    """An entry for each split. With one split, `predictions` may be that entry itself."""
    if predictions is None:
        return [None] * len(evals)
    is_one_each = isinstance(predictions, list | tuple) and len(predictions) == len(evals)
    # For a split of a single pair, a list of one item is that pair's label.
    if len(evals) == 1 and not (is_one_each and len(evals[0]) > 1):
        return [predictions]
    if not is_one_each:
        raise UsageError(
            f"With {len(evals)} evaluated splits, {option('predictions')} must be a list with an "
            "entry for each, in the same order. Give None for a split that has none."
        )
    return list(predictions)


def _probe(split: Corpus, entry: Any) -> "ProbeView":
    from bias_audit.models.stored.predictions import load_predictions
    from bias_audit.probe.api import probe_view

    if not has_labels(split):
        raise BiasAuditError(f"{split.name} has no labels, so predictions cannot be scored on it.")
    return probe_view(entry if _holds_models(entry) else load_predictions(entry), split, {}, None)


def _holds_models(entry: Any) -> bool:
    if isinstance(entry, Mapping | list | tuple):
        members = entry.values() if isinstance(entry, Mapping) else entry
        return bool(entry) and all(map(_holds_models, members))
    return isinstance(entry, Model) or callable(getattr(entry, "predict", None))
