"""Bound a probe's work with a seeded sample."""

import numpy as np

from bias_audit.data.corpus import Corpus
from bias_audit.probe.suites.generated import is_all_suites, sample_of_twins


def sample_of(corpus: Corpus, size: int | None, seed: int) -> Corpus:
    if size is None or size >= len(corpus):
        return corpus
    if is_all_suites(corpus):
        return corpus.take(sample_of_twins(corpus, size, seed))
    return corpus.take(np.sort(np.random.default_rng(seed).permutation(len(corpus))[:size]))
