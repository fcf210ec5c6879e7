"""`report`: every audit of one corpus, which is read and tokenised once."""

from collections.abc import Iterable
from importlib import import_module
from typing import Any

from bias_audit.analyzers.common import audit
from bias_audit.analyzers.ranking import Top, parse_top
from bias_audit.corpus.default import corpus_or_default
from bias_audit.corpus.pairs import Corpus
from bias_audit.corpus.reading import CorpusLike, read_corpus
from bias_audit.errors import UsageError, require_at_least, require_choice
from bias_audit.reporting.findings import Report
from bias_audit.reporting.summary import Gate, rank
from bias_audit.results import Result
from bias_audit.work import progress

# Each is a module of `analyzers`, with the report's options that its `analyze` takes.
ANALYZERS = {
    "baseline": (),
    "ngrams": ("examples",),
    "overlap": ("top", "examples"),
    "containment": ("examples",),
    "antonyms": ("top", "examples"),
    "negation": ("top", "examples"),
    "length": (),
}
_MOST_EXAMPLES = 50  # keeps the page small


def report(
    corpus: CorpusLike | None = None,
    *,
    only: str | Iterable[str] | None = None,
    top: Top = None,
    fail_above: float | None = None,
    model: Any = None,
    trained_on: CorpusLike | None = None,
    details: bool = False,
    by: str | None = None,
    examples: int = 3,
) -> Result:
    """Run every audit, or `only` some, and rank the shortcuts that are present by their gain.

    `fail_above`, in points, fills the result's `gate`. A `model`, as for `probe.evaluate`, is
    probed on the corpus and checked for the cues of `trained_on`, or else of the corpus itself.
    `details` prints each audit's tables under the summary; the HTML page and JSON always have them.
    """
    names = _chosen(only)
    parse_top(top)
    if not 0 <= examples <= _MOST_EXAMPLES:
        raise UsageError(f"--examples must be from 0 to {_MOST_EXAMPLES} in a report.")
    require_at_least("--fail-above", fail_above or 0, 0)
    if trained_on is not None and model is None:
        raise UsageError("--trained-on is about a model, so it needs --model or --predictions.")
    whole, options = corpus_or_default(corpus), {"top": top, "examples": examples}
    probed = {}
    if model is not None:
        from bias_audit.probe import evaluation

        training = whole if trained_on is None else read_corpus(trained_on)
        probed["probe"] = evaluation.analyze(model, whole, training, by, None, {}, 0)

    def analyze(part: Corpus) -> Report:
        results, shortcuts = {}, {}
        with progress("Auditing", len(names), " audits") as advance:
            for name in names:
                analyzer = import_module(f"bias_audit.analyzers.{name}")
                results[name] = analyzer.analyze(
                    part, **{key: options[key] for key in ANALYZERS[name]}
                )
                shortcuts[name] = results[name].shortcut()
                advance(1)
        ranked = rank(shortcuts)
        if part is not whole:
            return Report(part, results, ranked, None, details)
        gate = None if fail_above is None else Gate(float(fail_above), ranked)
        return Report(part, results | probed, ranked, gate, details)

    return audit(analyze, whole, by)


def _chosen(only: str | Iterable[str] | None) -> list[str]:
    entries = [only] if isinstance(only, str) else list(only or ANALYZERS)
    names = [name.strip().lower() for entry in entries for name in entry.split(",")]
    for name in names:
        require_choice("--only", name, ANALYZERS)
    return [name for name in ANALYZERS if name in names]
