"""From sentences to the words that an InferSent model looks up, and how many have a vector."""

import re

import numpy as np
import pyarrow as pa

from bias_audit.core.errors import BiasAuditError, listed, option, warn
from bias_audit.data.tokens import Tokens
from bias_audit.models.infersent.config import Config
from bias_audit.models.protocol import Pairs

MARKERS = {1: ("<s>", "</s>"), 2: ("<p>", "</p>")}
# Without its last full stop: a title, an initial, or letters with stops between them as in U.S.
_ABBREVIATION = re.compile(r"Mrs?|Ms|Dr|St|Jr|Sr|Inc|Corp|Co|Ltd|Prof|vs|[A-Z]|(\w\.)+[A-Za-z]")
_POOR_COVERAGE = 0.95


def words_of(sentences: pa.Array, pretokenized: bool, config: Config) -> Tokens:
    tokens = Tokens.from_texts(sentences, pretokenized)
    if config.infersent_version == 2 and not pretokenized and "n't" in tokens.index:
        tokens = Tokens.from_lists([_as_moses(tokens[i]) for i in range(len(tokens))])
    return tokens.respelt(str.lower) if config.lowercase else tokens


def with_whole_abbreviations(tokens: Tokens) -> Tokens:
    """Inside a sentence, the original code leaves `Mr.` and `U.S.` their last full stop."""
    short = set(filter(_ABBREVIATION.fullmatch, tokens.vocabulary))

    def joined(words: list[str]) -> list[str]:
        for index in reversed(range(len(words) - 1)):
            is_cut = words[index] in short and words[index + 1] == "."
            if is_cut and any(map(str.isalnum, "".join(words[index + 2 :]))):
                words[index : index + 2] = [words[index] + "."]
        return words

    return Tokens.from_lists([joined(tokens[i]) for i in range(len(tokens))]) if short else tokens


def with_markers(tokens: Tokens, config: Config) -> Tokens:
    return tokens if config.arch == "bow" else tokens.between(*MARKERS[config.infersent_version])


def as_rows(tokens: Tokens, words: list[str]) -> Tokens:
    """Ids become indices in `words`, and words that are not there are dropped."""
    row_of = {word: row for row, word in enumerate(words)}
    rows = np.array([row_of.get(word, -1) for word in tokens.vocabulary], np.int32)
    known = tokens.keeping(rows >= 0)
    return Tokens(rows[known.ids], known.offsets, words)


def _as_moses(words: list[str]) -> list[str]:
    """fastText's vectors have `isn` `'t` where the Treebank has `is` `n't`."""
    for index in range(1, len(words)):
        if words[index] == "n't":
            words[index - 1 : index + 1] = words[index - 1] + "n", "'t"
    return words


def vector_coverage(
    name: str, pairs: Pairs, words: Tokens, known: list[str], lacking_file: str | None
) -> tuple[float, list[str]]:
    """The share of the pairs' tokens that are `known`, and a warning if that is poor.

    `words` are the tokens of the pairs' sentences. `lacking_file` has the vectors that the model
    was trained with, if it was not given again.
    """
    uses = np.bincount(np.append(pairs.premise_ids, pairs.hypothesis_ids), minlength=len(words))
    counts = np.bincount(words.ids, np.repeat(uses, words.lengths), len(words.vocabulary))
    known_words = set(known)
    missing = counts * np.array([word not in known_words for word in words.vocabulary], bool)
    coverage = float(1 - missing.sum() / max(counts.sum(), 1))
    commonest = listed(repr(words.vocabulary[i]) for i in np.argsort(-missing)[:5] if missing[i])
    if coverage < 1 and lacking_file is not None:
        raise BiasAuditError(
            f"{name} holds only the word vectors that its training met, and this text has other "
            f"words, such as {commonest}. Give {option('vectors')} the file that it was trained "
            f"with, {lacking_file}."
        )
    if coverage >= _POOR_COVERAGE:
        return coverage, []
    message = (
        f"{name} has vectors for {coverage:.1%} of the tokens and drops the rest, "
        f"such as {commonest}."
    )
    return coverage, [warn(message)]
