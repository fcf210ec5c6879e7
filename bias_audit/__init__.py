"""Find the shortcuts in an NLI corpus, and test whether a model learnt them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bias_audit import probe
    from bias_audit.analyzers.antonyms import antonyms
    from bias_audit.analyzers.baseline import baseline
    from bias_audit.analyzers.containment import containment
    from bias_audit.analyzers.custom import cue_table
    from bias_audit.analyzers.length import length
    from bias_audit.analyzers.negation import negation
    from bias_audit.analyzers.ngrams import ngrams
    from bias_audit.analyzers.overlap import overlap
    from bias_audit.corpus.pairs import Corpus
    from bias_audit.corpus.reading import read_corpus
    from bias_audit.errors import BiasAuditError, BiasAuditWarning
    from bias_audit.reporting.audit import report
    from bias_audit.results import Result

__version__ = "0.1.0"

__all__ = [
    "BiasAuditError",
    "BiasAuditWarning",
    "Corpus",
    "Result",
    "antonyms",
    "baseline",
    "containment",
    "cue_table",
    "length",
    "negation",
    "ngrams",
    "overlap",
    "probe",
    "read_corpus",
    "report",
]

# Names load on first use, so that `--help` imports no numerical library.
_HOMES = {
    "BiasAuditError": "errors",
    "BiasAuditWarning": "errors",
    "Corpus": "corpus.pairs",
    "Result": "results",
    "antonyms": "analyzers.antonyms",
    "baseline": "analyzers.baseline",
    "containment": "analyzers.containment",
    "cue_table": "analyzers.custom",
    "length": "analyzers.length",
    "negation": "analyzers.negation",
    "ngrams": "analyzers.ngrams",
    "overlap": "analyzers.overlap",
    "read_corpus": "corpus.reading",
    "report": "reporting.audit",
}


def __getattr__(name: str) -> Any:
    if name == "probe":
        return import_module(f"{__name__}.probe")
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
