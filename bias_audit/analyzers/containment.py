"""The first two heuristics of HANS (McCoy et al. 2019): the hypothesis is inside the premise."""

from dataclasses import dataclass
from functools import cached_property, partial
from operator import contains
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bias_audit.analyzers.common import audit
from bias_audit.analyzers.cues import CueTable, cue_chart
from bias_audit.analyzers.examples import Phrases, example_records, examples_block, spread_over
from bias_audit.analyzers.gain import Shortcut, category_shortcut
from bias_audit.corpus.arrays import Flags, Integers
from bias_audit.corpus.pairs import Corpus
from bias_audit.corpus.reading import CorpusLike
from bias_audit.corpus.tokens import Tokens
from bias_audit.errors import require_at_least
from bias_audit.output.blocks import Block
from bias_audit.output.charts import Chart
from bias_audit.results import Findings, Result

_HAVING = {
    "words": "every hypothesis word in the premise",
    "subsequence": "the hypothesis as a run of the premise",
}


def containment(
    corpus: CorpusLike | None = None, *, by: str | None = None, examples: int = 3
) -> Result:
    """Cross labels with whether the hypothesis's words are all in the premise, and in a run."""
    require_at_least("--examples", examples, 0)
    return audit(partial(analyze, examples=examples), corpus, by)


def has_all_words(corpus: Corpus) -> Flags:
    is_word, counts = corpus.tokens.is_word, corpus.tokens.counts

    def of_block(premise_ids: Integers, hypothesis_ids: Integers) -> Flags:
        hypotheses = counts[hypothesis_ids] > 0
        words = hypotheses @ is_word.astype(np.int32)
        shared = hypotheses.multiply(counts[premise_ids] > 0) @ is_word.astype(np.int32)
        return (words > 0) & (shared == words)

    return np.concatenate(corpus.map_blocks(of_block))


def analyze(corpus: Corpus, examples: int = 3) -> "Containment":
    all_words = has_all_words(corpus)
    premises, hypotheses = (
        _spelt_out(corpus.tokens.take(ids[all_words]).keeping(corpus.tokens.is_word))
        for ids in (corpus.premise_ids, corpus.hypothesis_ids)
    )
    in_a_run = all_words.copy()
    in_a_run[all_words] = list(map(contains, premises, hypotheses))
    return Containment(corpus, {"words": all_words, "subsequence": in_a_run}, examples)


def _spelt_out(tokens: Tokens) -> list[str]:
    """Each sentence as `<7><12><3>`, so that a run of tokens is a substring."""
    names = pa.array([f"<{place}>" for place in range(len(tokens.vocabulary))], pa.large_string())
    sentences = pa.LargeListArray.from_arrays(tokens.offsets, names.take(tokens.ids))
    return pc.binary_join(sentences, pa.scalar("", pa.large_string())).to_pylist()


@dataclass(frozen=True, eq=False)
class Containment(Findings):
    analysis = "containment"
    title = "Containment"

    corpus: Corpus
    cues: dict[str, Flags]
    examples: int

    @cached_property
    def tables(self) -> dict[str, CueTable]:
        return {name: CueTable.of(self.corpus, cue) for name, cue in self.cues.items()}

    def settings(self) -> dict[str, Any]:
        return {}

    def figures(self) -> dict[str, Any]:
        return {
            "cues": {name: table.to_dict() for name, table in self.tables.items()},
            "examples": example_records(self.corpus, self._shown_pairs()),
        }

    def blocks(self) -> list[Block]:
        caption = f"Examples with {_HAVING['words']}"
        return [
            *(table.block(name.title(), _HAVING[name]) for name, table in self.tables.items()),
            examples_block(caption, self.corpus, self._shown_pairs(), self._marks),
        ]

    def records(self) -> list[dict[str, Any]]:
        return [record for name, table in self.tables.items() for record in table.records(cue=name)]

    def pair_columns(self) -> dict[str, Any]:
        return {f"containment_{name}": cue for name, cue in self.cues.items()}

    def charts(self) -> list[Chart]:
        return [cue_chart("Hypothesis inside the premise", self.tables)]

    def shortcut(self) -> Shortcut:
        return category_shortcut(
            self.corpus,
            self.cues["words"].astype(int) + self.cues["subsequence"],
            title="Containment",
            coverage=float(self.cues["words"].mean()),
            meaning="A hypothesis cut from the premise hints at the label. "
            + self.tables["words"].reading(_HAVING["words"]),
            remedy="Add pairs whose hypothesis uses only the premise's words and does not follow "
            "from it, as HANS does.",
        )

    def _shown_pairs(self) -> Integers:
        return spread_over(self.cues["words"], self.examples)

    def _marks(self, pair: int) -> tuple[Phrases, Phrases]:
        tokens = self.corpus.tokens
        hypothesis = tokens[self.corpus.hypothesis_ids[pair]]
        words = [[word] for word in hypothesis if tokens.is_word[tokens.index[word]]]
        return words, words
