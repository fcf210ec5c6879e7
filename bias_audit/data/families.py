"""Which of a corpus's pairs and sentences count as the same: exactly, or as near-copies."""

import numpy as np

from bias_audit.data.arrays import Flags, Integers, combined_ids, compacted, first_of_each
from bias_audit.data.corpus import Corpus, per_corpus
from bias_audit.data.near_copies import families
from bias_audit.data.schemes import SIDES

_LARGEST_SHARE = 0.1  # of the pairs: half of a fold
_NEVER_TOO_LARGE = 10  # pairs


@per_corpus
def pair_ids(corpus: Corpus) -> Integers:
    """A number for each pair, shared by those that have the same two sentences."""
    return combined_ids(*map(corpus.wordings, SIDES))


@per_corpus
def sentence_families(corpus: Corpus) -> Integers:
    """A row for each side, with a number that a sentence shares with its near-copies.

    A family that fills a tenth of the corpus is its template, and its members stay apart.
    """
    of_sentences = families(corpus.tokens) + len(corpus.sentences)
    sides = ((of_sentences[corpus.side(side)], corpus.wordings(side)) for side in SIDES)
    numbers = [np.where(is_too_large(own, corpus)[own], exact, own) for own, exact in sides]
    return compacted(np.concatenate(numbers))[1].astype(np.int32).reshape(2, -1)


@per_corpus
def pair_families(corpus: Corpus) -> Integers:
    """A number for each pair, shared by those whose two sentences are near-copies of its own."""
    return combined_ids(*sentence_families(corpus))


def is_too_large(groups: Integers, corpus: Corpus) -> Flags:
    """For each group of pairs, whether it has too many of them to go into one fold."""
    distinct_pairs = first_of_each(pair_ids(corpus))
    sizes = np.bincount(groups[distinct_pairs], minlength=groups.max() + 1)
    return sizes > max(_LARGEST_SHARE * len(distinct_pairs), _NEVER_TOO_LARGE)
