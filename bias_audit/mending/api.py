"""`mend`: drop or weight pairs until the shortcuts stop working, and test that."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from bias_audit.analyzers.plain_views import view_of
from bias_audit.analyzers.selection import shortcuts_of
from bias_audit.analyzers.shortcut import Shortcut
from bias_audit.analyzers.shortcuts.own_cues import CueLike
from bias_audit.core.errors import UsageError, option, require_at_least, require_choice, warn
from bias_audit.core.files import PathLike, guarding, guards_inputs
from bias_audit.data.corpus import Corpus
from bias_audit.data.originals import Added
from bias_audit.data.readers.reading import CorpusLike, each_source, read_corpus
from bias_audit.data.writers.rows import check_output, rows_as_given, write_rows
from bias_audit.mending.jobs import mend_test, mend_training
from bias_audit.mending.joint_overlap import JOINT_OVERLAP
from bias_audit.mending.judge import JUDGES
from bias_audit.mending.outcome import METHODS, Mending, Settings
from bias_audit.mending.view import MendingView
from bias_audit.render.result import Result
from bias_audit.reporting.choosing import (
    chosen_names,
    embeddings_of,
    own_values,
    require_tolerance,
    word_lists,
)
from bias_audit.reporting.summary import Summary
from bias_audit.reporting.summary_view import SummaryView


class MendResult(Result):
    _view: MendingView

    @cached_property
    def kept(self) -> Any:
        """The kept rows: a `Dataset` or an Arrow table if one was given, and else a DataFrame."""
        return rows_as_given(*_rows_left(self._view.mending))


@guards_inputs
def mend(
    corpus: CorpusLike,
    output: PathLike | None = None,
    *,
    trained_on: CorpusLike | None = None,
    eval: CorpusLike | None = None,
    only: str | Iterable[str] | None = None,
    cues: Mapping[str, CueLike] | None = None,
    word_pairs: PathLike | Iterable[tuple[str, str]] | None = None,
    ngram: str | Iterable[str] = (),
    ngram_file: PathLike | None = None,
    encoder: str | None = None,
    method: str = "balance",
    weights: bool = False,
    tolerance: float = 2,
    seed: int = 0,
) -> MendResult:
    """Drop the pairs that give labels away, and test on other pairs whether that worked.

    Duplicate, conflicting and leaked pairs are dropped too. The test compares the shortcuts' gains
    in the mended corpus with those in the original, and in a random subset of the same size.

    Parameters
    ----------
    corpus
        Anything that `read_corpus` takes. It is a training corpus, unless `trained_on` is given.
    output
        The file for the kept rows. With the ending of the input they are copied as they are, and
        `.jsonl`, `.json`, `.csv`, `.tsv`, `.parquet` or `.arrow` asks for that form.
    trained_on
        Mend `corpus` as a test corpus, for models that were trained on this one.
    eval
        A corpus, or a list of them, to test the mended training corpus on. Pairs that repeat theirs
        are dropped. By default some premises of `corpus` are held out for the test.
    only, cues, word_pairs, ngram, ngram_file, encoder
        The shortcuts to remove, as for `report`.
    method
        `balance`, which keeps as many pairs as it can while no feature goes with a label;
        `z-filter` (Wu et al. 2022); or `aflite` (Le Bras et al. 2020), which runs on the
        embeddings if there is an `encoder`.
    weights
        Keep every pair, and add a column of weights.
    tolerance
        The target: each rule that is tested should be within this many points of chance.
    seed
        The same seed gives the same rows.

    Returns
    -------
    Result
        The verdict, and the test that it rests on. Its `kept` holds the kept rows, in the kind of
        object that was given, and its `pairs` give the `reason` why each other was dropped.

    Examples
    --------
    >>> import bias_audit
    >>> rows = [(f"a {n}", f"b {n}", ("even", "odd")[n % 2]) for n in range(100)]
    >>> bias_audit.mend(rows + rows[:3]).to_dict()["dropped"]["duplicate"]
    3
    """
    cues = dict(cues or {})
    if taken := cues.keys() & {*JUDGES, JOINT_OVERLAP}:
        raise UsageError(f"mend has a rule of its own called {min(taken)!r}. Rename your cue.")
    names = chosen_names(only, cues, encoder)
    options = word_lists(names, word_pairs, ngram, ngram_file)
    settings = Settings(method, weights, float(tolerance), seed)
    _require_sense(settings, is_test=trained_on is not None, has_eval=eval is not None)

    whole = read_corpus(corpus)
    others = [] if eval is None else list(map(read_corpus, each_source(eval)))
    others += [] if trained_on is None else [read_corpus(trained_on)]
    if output is not None:
        check_output(output, whole, others, with_added=weights)
    options = replace(options, embeddings=embeddings_of(encoder, [whole, *others]))
    taught_by = whole if trained_on is None else others[0]
    learnt = shortcuts_of(taught_by, options, own_values(cues, whole, *others), names)
    shortcuts = {name: each.on(whole) for name, each in learnt.items()}
    if trained_on is None:
        mending = mend_training(whole, others, shortcuts, settings)
    else:
        mending = mend_test(whole, others[0], shortcuts, settings)

    before = _summary_view(mending.before, shortcuts)
    after = _summary_view(mending.after, mending.shortcuts_after) if mending.after else None
    view = MendingView(mending, before, after)
    for note in [*before.warnings(), *view.proof.warnings()]:
        warn(note)
    view.warnings()
    if output is not None:
        _write(mending, output)
    with guarding([] if output is None else [output]):
        return MendResult(view)


def _require_sense(settings: Settings, is_test: bool, has_eval: bool) -> None:
    require_choice("method", settings.method, METHODS)
    require_at_least("seed", settings.seed, 0)
    require_tolerance(settings.tolerance)
    if settings.weights and settings.method != "balance":
        raise UsageError(
            f"{settings.method} only drops pairs, so leave {option('weights', True)} out."
        )
    for keyword, is_given in (
        (option("weights", True), settings.weights),
        (option("eval"), has_eval),
    ):
        if is_test and is_given:
            raise UsageError(
                f"{keyword} is for a training corpus, and {option('trained_on')} makes this a "
                "test corpus. Leave one of them out."
            )


def _summary_view(summary: Summary, shortcuts: Mapping[str, Shortcut]) -> SummaryView:
    return SummaryView(summary, {name: view_of(name, each, 0) for name, each in shortcuts.items()})


def _rows_left(mending: Mending) -> tuple[Corpus, Added]:
    if mending.settings.weights:
        return mending.corpus, {"weight": mending.weights}
    return mending.left, {}


def _write(mending: Mending, output: PathLike) -> None:
    corpus, added = _rows_left(mending)
    if added and any(source.has_column("weight") for source in corpus.rows.sources):
        warn(f"{corpus.name} has a column 'weight', so the new one is 'audit_weight'.")
    write_rows(corpus, [output], added=added)
