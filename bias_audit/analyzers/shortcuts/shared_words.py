"""How much of the hypothesis is in the premise: of its content words, and of its word pairs."""

from dataclasses import dataclass, replace
from typing import Annotated, Self

import numpy as np
from scipy.sparse import csr_array

from bias_audit.analyzers.audit import audit
from bias_audit.analyzers.plain_views import AnyNumber, BinsView, Deciles, range_names
from bias_audit.analyzers.shortcut import NumericShortcut, Shortcut
from bias_audit.analyzers.views import view_for
from bias_audit.core.options import By, Details, Examples, public
from bias_audit.core.work import cached_property
from bias_audit.data.arrays import Flags, Floats, Integers, offsets_of
from bias_audit.data.corpus import Corpus, per_corpus
from bias_audit.data.readers.reading import Audited, corpus_or_default
from bias_audit.data.tokens import Tokens
from bias_audit.render.blocks import Block, Paragraph, Table
from bias_audit.render.result import Result

COMMON_SHARE = 0.05
CONTENT_WORDS = (
    f"Content words are those in at most {COMMON_SHARE:.0%} of the distinct sentences of the "
    "corpus that the rules learn from."
)

_TOO_COMMON = f"Words in over {COMMON_SHARE:.0%} of the sentences do not count as content words"
_HASHES, _ODD_MULTIPLIER = 2**62, np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class ReadsContentWords(Shortcut):
    """A corpus's commonest words stand in for a list of stop words, so any language will do."""

    learnt_words: tuple[str, ...] | None = None  # those of the corpus that it came from

    needs_words = True

    def on(self, corpus: Corpus) -> Self:
        """The common words go along, so that a pair has the same features in any company."""
        return replace(self, corpus=corpus, learnt_words=self.common_words)

    @property
    def common_words(self) -> tuple[str, ...]:
        return commonest_words(self.corpus) if self.learnt_words is None else self.learnt_words

    @cached_property
    def is_content(self) -> Flags:
        """For each entry of the vocabulary."""
        tokens = self.corpus.tokens
        flags = tokens.is_word.copy()
        flags[[tokens.index[word] for word in self.common_words if word in tokens.index]] = False
        return flags


@dataclass(frozen=True, eq=False)
class ContentWords(ReadsContentWords, NumericShortcut):
    title = "Shared content words"
    family = "overlap"
    probe_order = 8

    def measure(self) -> Floats:
        """A hypothesis that has only common words is measured by those."""
        tokens = self.corpus.tokens
        kinds = np.column_stack([self.is_content, tokens.is_word]).astype(np.int32)

        def of_block(premise_ids: Integers, hypothesis_ids: Integers) -> Floats:
            hypotheses = tokens.counts[hypothesis_ids].astype(bool)
            shared = hypotheses.multiply(tokens.counts[premise_ids].astype(bool))
            words = hypotheses @ kinds
            of_content, of_all = (shared @ kinds / np.maximum(words, 1)).T
            return np.where(words[:, 0] > 0, of_content, of_all)

        return np.concatenate(self.corpus.map_blocks(of_block))


@dataclass(frozen=True, eq=False)
class WordOrder(NumericShortcut):
    title = "Shared word order"
    family = "overlap"
    needs_words = True
    probe_order = 9

    def measure(self) -> Floats:
        """A hypothesis of one word has no pair of words, and shares none."""

        def of_block(*sides: Integers) -> Floats:
            used, rows = np.unique(sides, return_inverse=True)
            bigrams = _runs_in(self.corpus.tokens.take(used), self.corpus.tokens.is_word, 2)
            premises, hypotheses = (bigrams[side] for side in rows)
            shared = hypotheses.multiply(premises)
            return np.diff(shared.indptr) / np.maximum(np.diff(hypotheses.indptr), 1)

        return np.concatenate(self.corpus.map_blocks(of_block))


@per_corpus
def commonest_words(corpus: Corpus) -> tuple[str, ...]:
    """Those in more than a twentieth of the distinct sentences, in alphabetical order."""
    tokens = corpus.tokens
    sentences = np.zeros(len(tokens.vocabulary), np.int64)
    np.add.at(sentences, tokens.counts.indices, 1)  # `bincount` would copy them as 64-bit numbers
    common = np.flatnonzero(tokens.is_word & (sentences > COMMON_SHARE * len(tokens)))
    return tuple(sorted(tokens.vocabulary[word] for word in common))


def word_runs(corpus: Corpus, length: int) -> csr_array:
    """A row for each sentence, and a column for each run of this many words, by its hash."""
    return _runs_in(corpus.tokens, corpus.tokens.is_word, length)


def _runs_in(tokens: Tokens, is_word: Flags, length: int) -> csr_array:
    words = tokens.keeping(is_word)
    owners, starts = words.owners(), max(len(words.ids) - length + 1, 0)
    hashes = np.zeros(starts, np.uint64)
    for offset in range(length):
        hashes += words.ids[offset : offset + starts].astype(np.uint64)
        hashes *= _ODD_MULTIPLIER
    hashes &= _HASHES - 1
    columns = hashes[owners[length - 1 :] == owners[:starts]].view(np.int64)
    offsets = offsets_of(np.maximum(words.lengths - length + 1, 0))
    matrix = csr_array((np.ones(len(columns), bool), columns, offsets), (len(words), _HASHES))
    matrix.sum_duplicates()
    return matrix


class ShareView(BinsView[AnyNumber]):
    """The share of some units of the hypothesis that are in the premise too."""

    units = ""
    rule = "Its rule predicts from the decile."

    @property
    def quantity(self) -> str:
        return f"how many {self.units} of {self.hypothesis} are in {self.premise}"

    def bin_names(self) -> list[str]:
        return range_names(self.shortcut, ".0%")

    def havings(self) -> list[str]:
        return [f"{share} of them there" for share in self.bin_names()]

    def about(self, pair: int) -> str:
        return f"{self.shortcut.values[pair]:.0%} of them there"

    @property
    def what_hints(self) -> str:
        return self.quantity.replace("how", "How", 1)


@dataclass(frozen=True)
class ContentFigures(Deciles):
    """The value is the share of the hypothesis's content words that are in the premise."""

    common_words: Annotated[list[str], "The words that are too common to be content words."]


@view_for(ContentWords)
class ContentWordsView(ShareView[ContentWords]):
    units = "content words"

    def remedy(self) -> str:
        return f"Under every label, both reuse the words of {self.premise} and bring in new ones."

    def method(self) -> str:
        return (
            f"{CONTENT_WORDS} Content overlap is the share of the distinct content words of "
            f"{self.hypothesis} that occur in {self.premise}, or of all its words if it has none."
        )

    def figures(self) -> ContentFigures:
        bins = super().figures()
        return ContentFigures(bins.bins, bins.test, bins.examples, list(self.shortcut.common_words))

    def table(self) -> Table:
        table = super().table()
        return replace(table, footnotes=[f"{_TOO_COMMON}.", *table.footnotes])

    def tables(self) -> list[Block]:
        if self.shortcut.learnt_words is not None:  # a part has those of the whole
            return super().tables()
        common = ", ".join(self.shortcut.common_words) or "none"
        return [*super().tables(), Paragraph(f"{_TOO_COMMON}: {common}.")]


@view_for(WordOrder)
class WordOrderView(ShareView[WordOrder]):
    units = "word pairs"

    def remedy(self) -> str:
        return (
            f"Under every label, both copy phrases of {self.premise} and put its words in new "
            "orders."
        )

    def method(self) -> str:
        return (
            f"Shared word order is the share of the distinct word bigrams of {self.hypothesis} "
            f"that occur in {self.premise}, with punctuation left out."
        )


@public
def content(
    corpus: Audited = None, *, by: By = None, examples: Examples = 3, details: Details = False
) -> Result:
    """Compare the labels by the share of the hypothesis's content words that are in the premise.

    Content words are those in at most 5% of the corpus's distinct sentences, so any language will
    do. A hypothesis that has none is measured by all its words.

    Returns
    -------
    Result
        The labels in each decile of that share, a test, and the words too common to count.

    Examples
    --------
    >>> import bias_audit
    >>> rows = [(f"The dog{n} runs.", f"The cat{n} runs.", "neutral") for n in range(50)]
    >>> result = bias_audit.content(rows)
    >>> result.to_dict()["common_words"], result.pairs.content.unique().tolist()
    (['runs', 'the'], [0.0])
    """
    return audit("content", ContentWords(corpus_or_default(corpus)), by, examples, details)


@public
def order(
    corpus: Audited = None, *, by: By = None, examples: Examples = 3, details: Details = False
) -> Result:
    """Compare the labels by the share of the hypothesis's word pairs that are in the premise.

    A word pair is two words in a row, whatever their case and the punctuation between them.

    Returns
    -------
    Result
        The labels in each decile of that share, and a test.

    Examples
    --------
    >>> import bias_audit
    >>> rows = [("A dog bit a man.", "A man bit a dog.", "neutral")]
    >>> bias_audit.order(rows).pairs.order.tolist()
    [0.75]
    """
    return audit("order", WordOrder(corpus_or_default(corpus)), by, examples, details)
