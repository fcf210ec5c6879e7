"""What every analyzer does in the same way."""

import hashlib
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from bias_audit.corpus.arrays import Integers
from bias_audit.corpus.default import corpus_or_default
from bias_audit.corpus.pairs import Corpus
from bias_audit.corpus.parts import rows_by
from bias_audit.corpus.reading import CorpusLike
from bias_audit.errors import warn
from bias_audit.results import Findings, Result

# A fifth or more of English text; in other languages they are absent or rare.
_ENGLISH = "the of and to is are was were with that this it for on at from by not his her they"
_ENGLISH_OR_NOT = "a an in i he no"


def audit(
    analyze: Callable[[Corpus], Findings], source: CorpusLike | None, by: str | None
) -> Result:
    """Analyze a corpus and, with `by`, each of its parts."""
    corpus = corpus_or_default(source)
    rows = rows_by(corpus, by) if by is not None else {}
    return Result(analyze(corpus), {name: analyze(corpus.select(rows[name])) for name in rows}, by)


def cross(corpus: Corpus, categories: Any, size: int, pairs: Any = slice(None)) -> Integers:
    """Count pairs: a row for each category, from 0 to `size`, and a column for each label."""
    labels = len(corpus.label_names)
    cells = categories[pairs].astype(np.int64) * labels + corpus.label_ids[pairs]
    return np.bincount(cells, minlength=size * labels).reshape(size, labels)


def check_english(corpus: Corpus, option: str) -> list[str]:
    tokens = corpus.tokens
    uses = np.bincount(
        tokens.ids[:: len(tokens.ids) // 500_000 + 1], minlength=len(tokens.vocabulary)
    )
    words = {tokens.vocabulary[i]: uses[i] for i in np.flatnonzero(uses)}
    total = sum(n for word, n in words.items() if word.isalpha())
    foreign = sum(n for word, n in words.items() if word.isalpha() and not word.isascii())
    english = sum(words.get(word, 0) for word in _ENGLISH.split())
    articles = sum(words.get(word, 0) for word in _ENGLISH_OR_NOT.split())
    has_no_english = total >= 30 and english < 0.04 * total and english + articles < 0.15 * total
    if foreign <= total / 2 and not has_no_english:
        return []
    return [
        warn(
            f"{corpus.name} does not look like English, and the built-in list is English, so few "
            f"hits prove nothing. Give a list in its language with {option}."
        )
    ]


def digest(entries: Iterable[str]) -> str:
    """A short name for a user's list, for the signature."""
    return "custom-" + hashlib.sha256("\n".join(sorted(entries)).encode()).hexdigest()[:8]
