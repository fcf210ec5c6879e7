"""List the strongest n-grams of each label, with those that only repeat another folded into it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations, count

import numpy as np

from bias_audit.analyzers.learners.giveaways import Evidence
from bias_audit.analyzers.learners.ngram_matrix import NgramMatrix
from bias_audit.core import stats
from bias_audit.data.arrays import Flags, Integers
from bias_audit.data.corpus import Corpus

_REPEAT_SHARE = 0.9  # an n-gram repeats another if this share of its pairs has that one too
_MOST_PAIRS_INDEXED = 1_000
_SPARES_FOR_EACH_ROW = 10  # n-grams that are not significant, looked through to fill a short list


@dataclass(eq=False)
class Giveaway:
    column: int
    label: int
    words: tuple[str, ...]
    pairs: Integers
    z: float
    is_significant: bool
    folded: list[tuple[str, ...]] = field(default_factory=list)

    @property
    def cell(self) -> tuple[int, int]:
        """Where it stands in the arrays of the `Evidence`."""
        return self.label, self.column

    @property
    def text(self) -> str:
        return " ".join(self.words)


def strongest(
    corpus: Corpus, ngrams: NgramMatrix, evidence: Evidence, limit: int
) -> list[Giveaway]:
    """For each label the significant n-grams, then the others, by z."""
    by_column = ngrams.matrix.tocsc()
    is_word, ids = ngrams.tokens.is_word, ngrams.tokens.ids
    # Of phrases with the same pairs, the longest says most, unless it only adds punctuation.
    punctuated_ends = (
        2 - is_word[ids[ngrams.starts]] - is_word[ids[ngrams.starts + ngrams.sizes - 1]]
    )

    def candidates(label: int) -> Iterator[Giveaway]:
        z, significant = evidence.z[label], evidence.significant[label]
        order = np.lexsort((-ngrams.sizes, punctuated_ends, -z, ~significant))
        most = significant.sum() + _SPARES_FOR_EACH_ROW * max(limit, 100)
        for column in order[(evidence.tested & (z > 0))[order]][:most].tolist():
            pairs = by_column.indices[by_column.indptr[column] : by_column.indptr[column + 1]]
            strength = float(z[column]), bool(significant[column])
            yield Giveaway(column, label, ngrams.words(column), pairs.copy(), *strength)

    found: list[Giveaway] = []
    for label in range(len(evidence.z)):
        listing = _Listing(corpus.label_ids == label)
        for candidate in candidates(label):
            if candidate.is_significant and listing.replace_with(candidate):
                continue
            if original := listing.original_of(candidate):
                listing.fold(candidate, original)
            elif len(listing.listed) == limit:
                break
            else:
                listing.add(candidate)
        found += sorted(listing.listed, key=lambda each: (not each.is_significant, -each.z))
    return found


class _Listing:
    """One label's list so far, with indexes that spare a new n-gram a look at every listed one."""

    def __init__(self, has_label: Flags) -> None:
        self.has_label, self.share, self.counter = has_label, has_label.mean(), count()
        self.listed: dict[Giveaway, int] = {}  # with the order in which they came
        self.tokens: dict[Giveaway, set[str]] = {}  # their own, and those folded into them
        self.having_just_words: dict[frozenset[str], list[Giveaway]] = defaultdict(list)
        self.containing_words: dict[frozenset[str], list[Giveaway]] = defaultdict(list)
        self.occurring_in_pair: dict[int, list[Giveaway]] = defaultdict(list)
        self.common: list[Giveaway] = []  # few, and quicker to look at than to index

    def add(self, new: Giveaway) -> None:
        self.listed[new], self.tokens[new] = next(self.counter), set(new.words).union(*new.folded)
        self.having_just_words[frozenset(new.words)].append(new)
        for words in _proper_subsets(new.words):
            self.containing_words[words].append(new)
        if len(new.pairs) > _MOST_PAIRS_INDEXED:
            self.common.append(new)
        else:
            for pair in new.pairs.tolist():
                self.occurring_in_pair[pair].append(new)

    def fold(self, new: Giveaway, old: Giveaway) -> None:
        old.folded.append(new.words)
        self.tokens[old].update(new.words)

    def replace_with(self, new: Giveaway) -> bool:
        """List it in place of any that it says better, and tell whether there were any."""
        keys = [*_proper_subsets(new.words), frozenset((*new.words, "."))]
        related = self._in_order(
            [old for key in keys for old in self.having_just_words.get(key, ())]
        )
        replaced = [old for old in related if _says_it_better(new, old)]
        for old in replaced:
            new.folded += [old.words, *old.folded]
            del self.listed[old]
        if replaced:
            self.add(new)
        return bool(replaced)

    def original_of(self, new: Giveaway) -> Giveaway | None:
        """The listed n-gram that this one only repeats, if there is one."""
        # An n-gram in nine tenths of these pairs must be in one of any sample larger than a tenth.
        enough = new.pairs[: int((1 - _REPEAT_SHARE) * len(new.pairs)) + 1].tolist()
        related = [old for pair in enough for old in self.occurring_in_pair.get(pair, ())]
        related += [*self.common, *self.containing_words.get(frozenset(new.words), ())]
        return next((old for old in self._in_order(related) if self._repeats(new, old)), None)

    def _in_order(self, some: list[Giveaway]) -> list[Giveaway]:
        return sorted(filter(self.listed.__contains__, set(some)), key=self.listed.__getitem__)

    def _repeats(self, new: Giveaway, old: Giveaway) -> bool:
        """It shares a token with a listed phrase, and says nothing in the pairs that lack that."""
        if self.tokens[old].isdisjoint(new.words):
            return False
        nearest = np.searchsorted(old.pairs, new.pairs).clip(max=len(old.pairs) - 1)
        others = new.pairs[old.pairs[nearest] != new.pairs]
        if set(new.words) < set(old.words):
            leaning = stats.z_scores(self.has_label[others].sum(), len(others), self.share)
            if leaning < stats.Z_95:
                return True
        return len(others) <= (1 - _REPEAT_SHARE) * len(new.pairs)


def _says_it_better(new: Giveaway, old: Giveaway) -> bool:
    """As "is sleeping" does "is sleeping .", or "at least" does a "least" that it always holds."""
    is_whole_phrase = set(old.words) < set(new.words) and all(w[0].isalnum() for w in new.words)
    has_its_pairs = is_whole_phrase and np.isin(old.pairs, new.pairs).mean() >= _REPEAT_SHARE
    return bool(has_its_pairs) or old.words == (*new.words, ".")


def _proper_subsets(words: tuple[str, ...]) -> list[frozenset[str]]:
    """Every set of some of these words, but not all."""
    distinct = set(words)
    sizes = range(1, len(distinct))
    return [frozenset(some) for size in sizes for some in combinations(distinct, size)]
