"""Phrases that one part of a corpus overuses, and that give its labels away."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations, islice

import numpy as np

from bias_audit.analyzers.learners import giveaways
from bias_audit.analyzers.learners.ngram_matrix import NgramMatrix
from bias_audit.core import stats
from bias_audit.data.arrays import Flags, Integers, combined_ids
from bias_audit.data.corpus import Corpus
from bias_audit.data.parts import pairs_of

_SEARCH = giveaways.Search(max_n=3)
_TIMES_AS_OFTEN, _MOST_FOR_EACH_PART = 2, 3


@dataclass(frozen=True)
class PetPhrase:
    text: str
    label: str
    pairs: int  # of the part that have it
    with_label: int  # of those
    pairs_elsewhere: int
    test: stats.Test  # of its link with the label in the part, corrected over all parts


def pet_phrases(whole: Corpus, parts: Mapping[str, Corpus]) -> dict[str, list[PetPhrase]]:
    """For each part that has any, the most distinctive first.

    Only overused phrases are tested. They are picked without a look at which pairs have which
    label, so the test need only be corrected for those few.
    """
    found = giveaways.pair_ngrams(whole, _SEARCH)
    members = {name: pairs_of(part, whole) for name, part in parts.items()}
    overused = {name: own for name, own in _overused(whole, members).items() if own.any()}
    uses, phrases = found.matrix.sum(axis=0), {}
    for name, flags in overused.items():
        columns = np.flatnonzero(flags)
        matrix = found.matrix[members[name]][:, columns]
        own = replace(
            found, matrix=matrix, starts=found.starts[columns], sizes=found.sizes[columns]
        )
        listed = _giving_away(parts[name], own, uses[columns], len(overused))
        phrases[name] = list(islice(listed, _MOST_FOR_EACH_PART))
    return {name: own for name, own in phrases.items() if own}


def _giving_away(
    part: Corpus, ngrams: NgramMatrix, uses: Integers, part_count: int
) -> Iterator[PetPhrase]:
    """A phrase stands for its pieces, whose `uses` in the whole corpus are less special."""
    evidence = giveaways.test_ngrams(part, ngrams, _SEARCH)
    logs = evidence.log10_pvalues + math.log10(part_count)

    def distinctness(cell: tuple[int, ...]) -> tuple[float, int]:
        words = ngrams.words(cell[1])
        length = sum(1 if any(map(str.isalnum, word)) else -1 for word in words)
        return evidence.with_label[cell] ** 2 / uses[cell[1]], length

    def has_harmless_piece(label: int, column: int) -> bool:
        """As "well not" has, where a writer always says "well" and everyone gives "not" away."""
        words = ngrams.words(column)
        pieces = (words[start:end] for start, end in combinations(range(len(words) + 1), 2))
        return any(evidence.z[label, columns[p]] < stats.Z_95 for p in pieces if p in columns)

    columns = {ngrams.words(column): column for column in range(len(uses))}
    significant = map(tuple, np.argwhere(logs < math.log10(stats.ALPHA)).tolist())
    cells = [cell for cell in significant if not has_harmless_piece(*cell)]
    is_explained = np.zeros(len(part), bool)
    for label, column in sorted(cells, key=distinctness, reverse=True):
        has_it = ngrams.matrix[:, [column]].toarray().ravel()
        if is_explained[has_it & (part.label_ids == label)].mean() < 0.5:
            is_explained |= has_it
            yield PetPhrase(
                " ".join(ngrams.words(column)),
                part.label_names[label],
                int(has_it.sum()),
                int(evidence.with_label[label, column]),
                int(uses[column] - has_it.sum()),
                stats.Test("binomial", float(logs[label, column])),
            )


def _overused(whole: Corpus, members: Mapping[str, Integers]) -> dict[str, Flags]:
    """The n-grams that each part has clearly more often than its mix of labels explains."""
    matrix, labels = giveaways.pair_ngrams(whole, _SEARCH).matrix, whole.label_ids
    units = combined_ids(whole.wordings("hypothesis"), labels)  # a repeated sentence counts once
    distinct = {
        name: pairs[np.unique(units[pairs], return_index=True)[1]]
        for name, pairs in members.items()
    }
    everyone, size = np.concatenate(list(distinct.values())), len(whole.label_names)
    by_label = np.array([matrix[everyone[labels[everyone] == i]].sum(axis=0) for i in range(size)])
    totals, label_counts = by_label.sum(axis=0), np.bincount(labels[everyone], minlength=size)
    level = math.log10(stats.ALPHA / max(len(totals) * len(members), 1))
    overused = {}
    for name, pairs in distinct.items():
        uses = matrix[pairs].sum(axis=0)
        shares = np.bincount(labels[pairs], minlength=size) / label_counts.clip(1)
        expected = np.einsum("l,ln->n", shares, by_label)
        flags = uses * (totals - expected) > _TIMES_AS_OFTEN * (totals - uses) * expected
        flags &= uses >= _SEARCH.min_count
        tails = stats.binomial_tail(uses[flags], totals[flags], expected[flags] / totals[flags])
        flags[flags] = tails < level
        overused[name] = flags
    return overused
