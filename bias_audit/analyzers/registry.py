"""The shortcuts. The report, the gate, the probe and the command line all take them from here."""

from __future__ import annotations

from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from bias_audit.analyzers.shortcut import Shortcut


class Entry(NamedTuple):
    """It names its class, so that `--help` can list the shortcuts without loading NumPy."""

    place: str  # a file in `shortcuts/`, and a class there
    question: str  # what `--help` says of its command

    def load(self) -> type[Shortcut]:
        return resolve_name(f"bias_audit.analyzers.shortcuts.{self.place}")


SHORTCUTS = {
    "baseline": Entry("baseline:Baseline", "How well does the hypothesis alone tell the label?"),
    "ngrams": Entry("ngrams:Ngrams", "Which words and phrases give the label away?"),
    "overlap": Entry("overlap:Overlap", "Do the pairs that share most words share a label?"),
    "content": Entry("shared_words:ContentWords", "Do shared content words give the label away?"),
    "order": Entry("shared_words:WordOrder", "Does shared word order give the label away?"),
    "changes": Entry("changes:Changes", "Do added or dropped words give the label away?"),
    "containment": Entry(
        "containment:Containment", "Does a hypothesis inside its premise give the label away?"
    ),
    "antonyms": Entry("antonyms:Antonyms", "Does an antonym give the label away?"),
    "negation": Entry("negation:Negation", "Does a negating word give the label away?"),
    "length": Entry("length:Length", "Do the labels differ in sentence length?"),
    "premise": Entry("baseline:PremiseBaseline", "How well does the premise alone tell the label?"),
    "surface": Entry("surface:Surface", "Do case, spacing or punctuation give the label away?"),
}
