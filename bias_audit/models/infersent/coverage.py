"""How many of a corpus's tokens have a word vector. A model drops the others."""

import numpy as np

from bias_audit.core.errors import BiasAuditError, listed, option, warn
from bias_audit.data.tokens import Tokens
from bias_audit.models.base import Pairs
from bias_audit.models.infersent.checkpoints import Checkpoint

_POOR_COVERAGE = 0.95


def vector_coverage(
    name: str,
    checkpoint: Checkpoint,
    words: Tokens,
    pairs: Pairs,
    *,
    known: list[str],
    has_vector_file: bool,
) -> tuple[float, list[str]]:
    """The share of the pairs' tokens that are `known`, and a warning if that is poor.

    `words` are the tokens of the pairs' sentences.
    """
    uses = np.bincount(np.append(pairs.premise_ids, pairs.hypothesis_ids), minlength=len(words))
    counts = np.bincount(words.ids, np.repeat(uses, words.lengths), len(words.vocabulary))
    known_words = set(known)
    missing = counts * np.array([word not in known_words for word in words.vocabulary], bool)
    coverage = float(1 - missing.sum() / max(counts.sum(), 1))
    commonest = listed(repr(words.vocabulary[i]) for i in np.argsort(-missing)[:5] if missing[i])
    if coverage < 1 and not has_vector_file and checkpoint.vector_file is not None:
        raise BiasAuditError(
            f"{name} holds only the word vectors that its training met, and this text has other "
            f"words, such as {commonest}. Give {option('vectors')} the file that it was trained "
            f"with, {checkpoint.vector_file}."
        )
    if coverage >= _POOR_COVERAGE:
        return coverage, []
    message = (
        f"{name} has vectors for {coverage:.1%} of the tokens and drops the rest, "
        f"such as {commonest}."
    )
    return coverage, [warn(message)]
