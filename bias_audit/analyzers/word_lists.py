"""How a list of words that a user gave stands in a signature."""

import hashlib
from collections.abc import Iterable
from typing import Any

from bias_audit.analyzers.shortcuts.negation import NEGATIONS
from bias_audit.render.view import View


def digest(entries: Iterable[str]) -> str:
    """A short name that changes whenever the list does."""
    return "custom-" + hashlib.sha256("\n".join(sorted(entries)).encode()).hexdigest()[:8]


def own_lists(views: Iterable[View]) -> dict[str, Any]:
    """Of these views' settings, the encoder, and the word lists that are not the built-in ones."""
    return {
        name: value
        for view in views
        for name, value in view.settings().items()
        if name in ("word_pairs", "ngrams", "encoder")
        and value not in ("wordnet-3.0", list(NEGATIONS))
    }
