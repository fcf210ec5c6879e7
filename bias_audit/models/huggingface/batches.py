"""Divide pairs into batches whose rows have one length, for a Hugging Face model.

Nothing is ever padded. Padding costs time, and it changes the result of many architectures, such
as GPT-2 when it is padded on the left, or FNet, which has no attention mask.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from bias_audit.models.base import Pairs

_PAIRS_TOKENISED_AT_ONCE = 20_000


def blocks_of(pairs: Pairs) -> Iterator[tuple[slice, list[str], list[str]]]:
    """Some of the pairs at a time: where they stand, their premises and their hypotheses."""
    for first in range(0, len(pairs.premise_ids), _PAIRS_TOKENISED_AT_ONCE):
        block = slice(first, first + _PAIRS_TOKENISED_AT_ONCE)
        premises, hypotheses = (
            pairs.sentences.take(ids[block]).to_pylist()
            for ids in (pairs.premise_ids, pairs.hypothesis_ids)
        )
        yield block, premises, hypotheses


def batches_of(ids: list[list[int]], size: int, end_token: Any = None) -> Iterator[list[int]]:
    """The rows of each batch. All rows of one have the same length, and equally many end tokens."""
    alike = defaultdict(list)
    for row, tokens in enumerate(ids):
        alike[len(tokens), tokens.count(end_token)].append(row)
    # The longest go first, so that a lack of memory shows at once.
    for _, rows in sorted(alike.items(), reverse=True):
        for start in range(0, len(rows), size):
            yield rows[start : start + size]
