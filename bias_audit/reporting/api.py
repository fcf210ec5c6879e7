"""`report`: every audit of one corpus, which is read and tokenised once."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from bias_audit.analyzers.plain_views import view_of
from bias_audit.analyzers.ranking import Top, parse_top
from bias_audit.analyzers.selection import shortcuts_of
from bias_audit.analyzers.shortcut import Shortcut
from bias_audit.analyzers.shortcuts.own_cues import CueLike
from bias_audit.core.errors import UsageError, option, require_at_least, warn
from bias_audit.core.files import PathLike, guards_inputs
from bias_audit.data.corpus import Corpus
from bias_audit.data.parts import parts_by
from bias_audit.data.readers.reading import CorpusLike, corpus_or_default, each_source, read_corpus
from bias_audit.data.schemes import require_names
from bias_audit.leaks.leakage import find_leakage
from bias_audit.leaks.view import LeakageView
from bias_audit.render.result import Result
from bias_audit.reporting.choosing import (
    chosen_names,
    embeddings_of,
    own_values,
    require_tolerance,
    word_lists,
)
from bias_audit.reporting.crossing import crossings_in
from bias_audit.reporting.gate import Gate
from bias_audit.reporting.part_comparison import compare_parts
from bias_audit.reporting.part_comparison_view import PartComparisonView
from bias_audit.reporting.summary import summarize
from bias_audit.reporting.summary_view import SummaryView
from bias_audit.reporting.transfer import summarize_on
from bias_audit.reporting.view import ReportView

_MOST_EXAMPLES = 50  # keeps the page small


@guards_inputs
def report(
    corpus: CorpusLike | None = None,
    *,
    only: str | Iterable[str] | None = None,
    cues: Mapping[str, CueLike] | None = None,
    word_pairs: PathLike | Iterable[tuple[str, str]] | None = None,
    ngram: str | Iterable[str] = (),
    ngram_file: PathLike | None = None,
    encoder: str | None = None,
    top: Top = None,
    eval: CorpusLike | None = None,
    tolerance: float = 2,
    fail_above: float | None = None,
    fail_undecided: bool = False,
    model: Any = None,
    trained_on: CorpusLike | None = None,
    details: bool = False,
    by: str | None = None,
    examples: int = 3,
) -> Result:
    """Run every audit, and rank the shortcuts by their gain.

    A shortcut's gain is how much better than chance a rule does that uses only that shortcut: its
    balanced accuracy on held-out pairs, less that of chance, in percentage points. The shortcut is
    `present` if the gain is significantly above 0, `absent` if the gain is shown to be under
    `tolerance`, and otherwise `undecided`.

    Parameters
    ----------
    corpus
        Anything that `read_corpus` takes. By default, a small bundled example.
    only
        The shortcuts to look for, by the names of their functions. By default, all.
    cues
        Your own cues by name, each as for `cue_table`. They are ranked beside the others.
    word_pairs
        Your own opposites, as for `antonyms`.
    ngram, ngram_file
        Your own negating words, as for `negation`.
    encoder
        `hf:` and a Hugging Face model's name or folder. It adds a rule on that model's frozen
        embedding of the hypothesis.
    top
        The subsets with the highest word overlap to look at too, as for `overlap`.
    eval
        A dev or test split, or a list of them. The rules that `corpus` teaches are scored on each,
        and its leaked pairs are counted as by `leakage`.
    tolerance
        A gain under this many points is too small to matter.
    fail_above
        A limit in points. `to_dict()["gate"]["passed"]` is false if a gain is shown to be above it.
    fail_undecided
        Pass the gate only if every gain is shown to be under `fail_above`, or else `tolerance`.
    model
        A model or its predictions, as for `probe.evaluate`, to be probed on the corpus.
    trained_on
        The corpus that `model` learnt from, whose cues its errors are checked against. By default,
        `corpus` itself.
    details
        Print each audit's tables under the summary. The page and the JSON always have them.
    by
        A column. The result then has a part for each of its values.
    examples
        How many example pairs to show for each shortcut, up to 50.

    Returns
    -------
    Result
        Its `to_frame()` has a row for each shortcut, and `save("report.html")` writes a page.

    Examples
    --------
    >>> import bias_audit
    >>> rows = [(f"p{n}", f"not h{n}", "contradiction") for n in range(100)]
    >>> rows += [(f"p{n}", f"so h{n}", "entailment") for n in range(100, 200)]
    >>> result = bias_audit.report(rows, only="negation")
    >>> result.to_frame()[["name", "verdict", "gain_points"]]
           name  verdict  gain_points
    0  negation  present         50.0
    """
    cues = dict(cues or {})
    names = chosen_names(only, cues, encoder)
    options = replace(word_lists(names, word_pairs, ngram, ngram_file), top=parse_top(top))
    if not 0 <= examples <= _MOST_EXAMPLES:
        raise UsageError(f"{option('examples')} must be from 0 to {_MOST_EXAMPLES} in a report.")
    require_tolerance(tolerance)
    require_at_least("fail_above", fail_above or 0, 0)
    if trained_on is not None and model is None:
        raise UsageError(
            f"{option('trained_on')} is about a model, so it needs a model or its predictions."
        )

    whole = corpus_or_default(corpus)
    training = whole if trained_on is None else read_corpus(trained_on)
    evals = [] if eval is None else list(map(read_corpus, each_source(eval)))
    require_names("Scoring the rules of one file on another", whole, *evals, alike_will_do=True)
    parts, own = parts_by(whole, by), own_values(cues, whole, *evals, training)
    probe = None
    if model is not None:
        from bias_audit.probe.api import probe_view

        of_training = shortcuts_of(training, replace(options, top=None), own)
        probe = probe_view(model, whole, of_training, by)
    options = replace(options, embeddings=embeddings_of(encoder, [whole, *evals]))

    def report_of(part: Corpus) -> ReportView:
        shortcuts = shortcuts_of(part, options, own, names)
        views = {
            name: view_of(name, shortcut, examples if shortcut.shows_examples else 0)
            for name, shortcut in shortcuts.items()
        }
        summary = SummaryView(summarize(part, shortcuts, float(tolerance)), views)
        return ReportView(part, views, summary, details, summary.warnings())

    view = _scored_on(evals, replace(report_of(whole), probe=probe), examples)
    if fail_above is not None or fail_undecided:
        limit = float(tolerance if fail_above is None else fail_above)
        view = replace(view, gate=Gate(view.summary.summary, limit, fail_undecided))
    if options.top and not any("top" in each.settings() for each in view.shortcuts.values()):
        view = replace(
            view, notes=[*view.notes, "--top does nothing for the audits that were chosen."]
        )
    for note in view.notes:
        warn(note)
    view.warnings()
    of_parts = {name: report_of(part) for name, part in parts.items()}
    return Result(_with_parts(of_parts, view) if of_parts else view, of_parts, by)


def _scored_on(evals: Sequence[Corpus], view: ReportView, examples: int) -> ReportView:
    if not evals:
        return view
    summaries = summarize_on(evals, view.summary.summary, _shortcuts_in(view))
    views = [SummaryView(each, view.shortcuts, is_own_corpus=False) for each in summaries]
    notes = (note for each in views for note in each.warnings())
    leakage = LeakageView(view.corpus, find_leakage(view.corpus, evals), examples)
    return replace(view, evals=views, leakage=leakage, notes=[*view.notes, *notes])


def _with_parts(parts: Mapping[str, ReportView], view: ReportView) -> ReportView:
    corpora = {name: part.corpus for name, part in parts.items()}
    alone = {name: part.summary for name, part in parts.items()}
    summaries = {name: each.summary for name, each in alone.items()}
    found = compare_parts(view.summary.summary, _shortcuts_in(view), summaries)
    comparison = PartComparisonView(found, view.summary, alone)
    return replace(view, parts=comparison, crossings=crossings_in(view.corpus, corpora))


def _shortcuts_in(view: ReportView) -> dict[str, Shortcut]:
    return {name: each.shortcut for name, each in view.shortcuts.items()}
