"""Which duplicate pairs cross from one part of a corpus to another."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bias_audit.data.arrays import Flags, Integers, combined_ids, count_cells
from bias_audit.data.corpus import Corpus
from bias_audit.data.matching import sides_of
from bias_audit.data.near_duplicates import copies_in
from bias_audit.data.parts import pairs_of


class Crossing(NamedTuple):
    """How many pairs of one part are also in another, and how many have another label there."""

    part: str
    also_in: str
    pairs: int
    other_label: int


@dataclass(frozen=True, eq=False)
class Crossings:
    rows: list[Crossing]  # the largest first
    crosses: Flags  # for each pair, whether another part has it too


def crossings_in(whole: Corpus, parts: Mapping[str, Corpus]) -> Crossings:
    from scipy.sparse import csr_array

    names, part_ids = list(parts), np.zeros(len(whole), np.int64)
    for number, part in enumerate(parts.values()):
        part_ids[pairs_of(part, whole)] = number

    def copies_in_each_part(ids: Integers) -> csr_array:
        shape = int(ids.max()) + 1, len(names)
        return csr_array((np.ones(len(ids), np.int64), (ids, part_ids)), shape)[ids]

    def between_parts(found: csr_array) -> Integers:
        pairs, other_parts = found.nonzero()
        return count_cells(part_ids[pairs], other_parts, (len(names), len(names)))

    pair_ids = combined_ids(*copies_in([whole]).same[sides_of(whole)])
    copies = copies_in_each_part(pair_ids)
    with_its_label = copies_in_each_part(combined_ids(pair_ids, whole.label_ids))
    repeated, conflicting = between_parts(copies), between_parts(copies - with_its_label)
    rows = [
        Crossing(names[i], names[j], int(repeated[i, j]), int(conflicting[i, j]))
        for i, j in np.argwhere(repeated)
        if i != j
    ]
    return Crossings(sorted(rows, key=lambda row: -row.pairs), np.diff(copies.indptr) > 1)
