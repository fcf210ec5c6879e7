"""From sentences to InferSent's words, and their vectors in a GloVe or fastText text file."""

import re
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pyarrow as pa

from bias_audit.core.errors import BiasAuditError, listed, option, warn
from bias_audit.core.work import progress
from bias_audit.data.arrays import Floats
from bias_audit.data.readers.opening import open_stream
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


class VectorFile:
    """A file of up to millions of words, of which only the wanted ones are parsed."""

    def __init__(self, name: str) -> None:
        self.stream, _ = open_stream(name)
        self.name, self.paths = Path(self.stream.name).name, (self.stream.path,)
        first = next(self.stream.blocks(), b"").lstrip().partition(b"\n")[0].split()
        has_header = len(first) == 2 and all(map(bytes.isdigit, first))
        self._declared_words = int(first[0]) if has_header else None
        self.dimension = int(first[1]) if has_header else _trailing_numbers(first[1:])
        if self.dimension == 0:
            raise BiasAuditError(
                f"{self.stream.name} is not a file of word vectors, with a word and its numbers on "
                "each line. If it is a download, check that it is not an error page."
            )
        self._known: dict[str, Floats] = {}
        self._looked_for: set[str] = set()

    @property
    def is_fasttext(self) -> bool:
        return self._declared_words is not None

    def look_up(self, words: Collection[str]) -> dict[str, Floats]:
        if new := set(words) - self._looked_for:
            self._known |= self._scan({word.encode() for word in new})
            self._looked_for |= new
        return {word: self._known[word] for word in words if word in self._known}

    def _scan(self, wanted: set[bytes]) -> dict[str, Floats]:
        found: dict[str, Floats] = {}
        number, last = 0, (0, b"")
        with progress(f"Reading {self.name}", None, " words") as advance:
            for block in self.stream.blocks():
                lines = block.removesuffix(b"\n").split(b"\n")
                for number, line in enumerate(lines, number + 1):  # noqa: B020
                    if line[: line.find(b" ")] in wanted and not self._is_header(number):
                        word, vector = self._parse(number, line)
                        if word in wanted:  # of two lines for one word, the later wins
                            found[word.decode()] = vector
                last = next(((number, line) for line in reversed(lines) if line.strip()), last)
                advance(len(lines))
        self._parse(*last)  # a download that stopped early ends in part of a line
        if self._declared_words is not None and number - 1 < self._declared_words:
            raise BiasAuditError(
                f"{self.stream.name} has {number - 1:,} of the {self._declared_words:,} words that "
                "its first line promises. Download it again or, if you cut it, mend that line."
            )
        return found

    def _is_header(self, number: int) -> bool:
        return number == 1 and self.is_fasttext

    def _parse(self, number: int, line: bytes) -> tuple[bytes, Floats]:
        # Some GloVe words hold spaces, so the vector is the last fields.
        word, *fields = line.rstrip().rsplit(b" ", self.dimension)
        try:
            vector = np.array(fields, np.float32)
        except ValueError:
            vector = np.empty(0, np.float32)
        if len(vector) != self.dimension or not np.isfinite(vector).all():
            raise BiasAuditError(
                f"{self.stream.name}, line {number}: expected a word and {self.dimension} numbers. "
                "If the file was cut short, download it again."
            )
        return word, vector


def _trailing_numbers(fields: list[bytes]) -> int:
    for count, field in enumerate(reversed(fields)):
        try:
            float(field)
        except ValueError:
            return count
    return len(fields)
