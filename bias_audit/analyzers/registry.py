"""The shortcuts. The report, the gate, the probe and the command line all take them from here."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from bias_audit import analyzers

if TYPE_CHECKING:
    from bias_audit.analyzers.shortcut import Shortcut

# Each is behind a lambda, so that `--help` can list the names without loading NumPy.
SHORTCUTS: dict[str, Callable[[], type[Shortcut]]] = {
    "baseline": lambda: analyzers.baseline.Baseline,
    "ngrams": lambda: analyzers.ngrams.Ngrams,
    "overlap": lambda: analyzers.overlap.Overlap,
    "content": lambda: analyzers.shared_words.ContentWords,
    "order": lambda: analyzers.shared_words.WordOrder,
    "changes": lambda: analyzers.changes.Changes,
    "containment": lambda: analyzers.containment.Containment,
    "antonyms": lambda: analyzers.antonyms.Antonyms,
    "negation": lambda: analyzers.negation.Negation,
    "length": lambda: analyzers.length.Length,
    "premise": lambda: analyzers.baseline.PremiseBaseline,
    "surface": lambda: analyzers.surface.Surface,
}
