"""The first two heuristics of HANS (McCoy et al. 2019): the hypothesis is inside the premise."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from operator import contains
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bias_audit.analyzers.cues import CueTable
from bias_audit.analyzers.shortcut import CategoryShortcut, ProbedCue
from bias_audit.data.arrays import Flags, Integers
from bias_audit.data.corpus import Corpus, per_corpus
from bias_audit.data.folds import Folds
from bias_audit.data.tokens import Tokens


@dataclass(frozen=True, eq=False)
class Containment(CategoryShortcut):
    title = "Containment"
    needs_words = True
    probe_order = 4

    @cached_property
    def cues(self) -> dict[str, Flags]:
        corpus, all_words = self.corpus, has_all_words(self.corpus)
        premises, hypotheses = (
            _spelt_out(corpus.tokens.take(ids[all_words]).keeping(corpus.tokens.is_word))
            for ids in (corpus.premise_ids, corpus.hypothesis_ids)
        )
        in_a_run = all_words.copy()
        in_a_run[all_words] = list(map(contains, premises, hypotheses))
        return {"words": all_words, "subsequence": in_a_run}

    @cached_property
    def tables(self) -> dict[str, CueTable]:
        return {name: CueTable.of(self.corpus, cue) for name, cue in self.cues.items()}

    def categorize(self) -> Integers:
        """0 for neither, 1 for all the words, and 2 for all of them in a run."""
        return self.cues["words"].astype(int) + self.cues["subsequence"]

    def applies(self, folds: Folds) -> Flags:
        return self.cues["words"]

    def pair_columns(self, name: str) -> dict[str, Any]:
        return {f"{name}_{kind}": cue for kind, cue in self.cues.items()}

    def probed_cues(self, name: str, probed: Corpus) -> Iterator[ProbedCue]:
        yield ProbedCue(name, has_all_words(self.corpus), has_all_words(probed))


@per_corpus
def has_all_words(corpus: Corpus) -> Flags:
    is_word, counts = corpus.tokens.is_word, corpus.tokens.counts

    def of_block(premise_ids: Integers, hypothesis_ids: Integers) -> Flags:
        hypotheses = counts[hypothesis_ids] > 0
        words = hypotheses @ is_word.astype(np.int32)
        shared = hypotheses.multiply(counts[premise_ids] > 0) @ is_word.astype(np.int32)
        return (words > 0) & (shared == words)

    return np.concatenate(corpus.map_blocks(of_block))


def _spelt_out(tokens: Tokens) -> list[str]:
    """Each sentence as `<7><12><3>`, so that a run of tokens is a substring."""
    names = pa.array([f"<{token}>" for token in range(len(tokens.vocabulary))], pa.large_string())
    sentences = pa.LargeListArray.from_arrays(tokens.offsets, names.take(tokens.ids))
    return pc.binary_join(sentences, pa.scalar("", pa.large_string())).to_pylist()
