"""Deal groups of pairs out to splits, so that each gets its share of pairs and of labels."""

import numpy as np

from bias_audit.data.arrays import (
    Floats,
    Integers,
    combined_ids,
    count_cells,
    first_of_each,
    offsets_of,
)


def deal(groups: Integers, labels: Integers, shares: Floats, seed: int) -> Integers:
    """The split of each pair. `groups` are numbered from 0 with no gaps.

    Groups with the same count of each label are of one kind. The kinds are dealt in turn, from the
    largest groups to the smallest, and each tops the splits up to their shares of all that has been
    dealt. So a small split gets its share of large groups too, and not just the single pairs.
    """
    counts = count_cells(groups, labels, (int(groups.max()) + 1, int(labels.max()) + 1))
    shuffled = np.random.default_rng(seed).permutation(len(counts))
    counts = np.column_stack([counts.sum(axis=1), counts])[shuffled]  # the size counts too
    kinds = combined_ids(*counts.T)
    of_kinds, numbers = counts[first_of_each(kinds)], np.bincount(kinds)
    members, starts = shuffled[np.argsort(kinds, kind="stable")], offsets_of(numbers)

    splits, lacking = np.empty(len(counts), np.int8), np.zeros((len(shares), counts.shape[1]))
    for kind in np.argsort(-of_kinds[:, 0], kind="stable"):
        lacking += np.outer(shares, numbers[kind] * of_kinds[kind])
        given = _apportioned((lacking * of_kinds[kind]).sum(axis=1), numbers[kind], of_kinds[kind])
        lacking -= np.outer(given, of_kinds[kind])
        splits[members[starts[kind] : starts[kind + 1]]] = np.arange(len(shares)).repeat(given)
    return _with_none_empty(splits, np.bincount(groups), len(shares))[groups]


def _apportioned(needs: Floats, number: int, group: Integers) -> Integers:
    """How many of these equal groups each split gets, by largest remainders."""
    wanted = (needs / np.square(group).sum()).clip(0)
    wanted *= number / wanted.sum()
    given = np.floor(wanted).astype(np.int64)
    given[np.argsort(given - wanted, kind="stable")[: number - given.sum()]] += 1
    return given


def _with_none_empty(splits: Integers, sizes: Integers, number: int) -> Integers:
    """An empty split takes the smallest group that another can spare."""
    for split in range(number):
        held = np.bincount(splits, minlength=number)
        spare = np.flatnonzero(held[splits] > 1)
        if held[split] == 0 and len(spare):
            splits[spare[sizes[spare].argmin()]] = split
    return splits
