"""The first two heuristics of HANS (McCoy et al. 2019): the hypothesis is inside the premise."""

from collections.abc import Iterator
from dataclasses import dataclass
from operator import contains
from typing import Annotated, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bias_audit.analyzers.audit import audit
from bias_audit.analyzers.cue_tables import Cue, CueTablesView
from bias_audit.analyzers.cues import CueCounts, CueTable
from bias_audit.analyzers.plain_views import strongest_category
from bias_audit.analyzers.shortcut import CategoryShortcut, ProbedCue
from bias_audit.analyzers.views import view_for
from bias_audit.core.options import By, Details, Examples, public
from bias_audit.core.work import cached_property
from bias_audit.data.arrays import Flags, Integers
from bias_audit.data.corpus import Corpus, per_corpus
from bias_audit.data.folds import Folds
from bias_audit.data.readers.reading import Audited, corpus_or_default
from bias_audit.data.tokens import Tokens
from bias_audit.render.examples import ExamplePair, Phrases, spread_over
from bias_audit.render.result import Result


@dataclass(frozen=True, eq=False)
class Containment(CategoryShortcut):
    title = "Containment"
    needs_words = True
    has_fixed_cues = True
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


class ContainmentCues(NamedTuple):
    words: Annotated[CueCounts, "Every word of the hypothesis is in the premise."]
    subsequence: Annotated[CueCounts, "The hypothesis is an unbroken run of the premise's words."]


class ContainmentFigures(NamedTuple):
    cues: Annotated[ContainmentCues, "The two ways in which a hypothesis can be contained."]
    examples: Annotated[list[ExamplePair], "Pairs that have such a cue."]


@view_for(Containment)
class ContainmentView(CueTablesView[Containment]):
    @property
    def caption(self) -> str:
        return f"{self.scheme.noun('hypothesis').capitalize()} inside {self.premise}"

    @property
    def what_hints(self) -> str:
        return f"Whether {self.hypothesis} uses only words of {self.premise}"

    def leaning(self, labels: Flags) -> str:
        havings = [None, f"{self._all_words}, but not in one piece", self._one_piece]
        return strongest_category(self.shortcut, havings, labels)

    def remedy(self) -> str:
        if self.scheme.is_nli:
            return (
                "Add pairs whose hypothesis uses only the premise's words and does not follow "
                "from it, as in the HANS test set."
            )
        return f"Add pairs with {self._all_words} under the other labels too."

    def method(self) -> str:
        return (
            f"Containment means that every word of {self.hypothesis} occurs in {self.premise}, "
            "anywhere or as an unbroken run: the lexical overlap and subsequence heuristics of "
            "@mccoy2019."
        )

    def figures(self) -> ContainmentFigures:
        cues = ContainmentCues(*(table.counts() for table in self.shortcut.tables.values()))
        return ContainmentFigures(cues, self.example_pairs())

    def definition(self) -> str:
        return (
            f"The cue is that {self.hypothesis} has no word that {self.premise} lacks, whatever "
            "their order, case and punctuation."
        )

    def cues(self) -> list[Cue]:
        words, subsequence = self.shortcut.tables.values()
        return [
            Cue(words, "All its words", self._all_words, {"cue": "words"}),
            Cue(subsequence, "In one piece", self._one_piece, {"cue": "subsequence"}),
        ]

    @property
    def examples_caption(self) -> str:
        return f"Examples with {self._all_words}"

    def choose_examples(self) -> Integers:
        return spread_over(self.shortcut.cues["words"], self.examples)

    def marks(self, pair: int) -> tuple[Phrases, Phrases]:
        tokens, (_, hypothesis) = self.corpus.tokens, self.tokens_in(pair)
        words = [[word] for word in hypothesis if tokens.is_word[tokens.index[word]]]
        return words, words

    @property
    def _one_piece(self) -> str:
        return f"{self.hypothesis} in one piece inside {self.premise}"

    @property
    def _all_words(self) -> str:
        if self.hypothesis.startswith("the "):
            return f"every {self.scheme.noun('hypothesis')} word in {self.premise}"
        return f"every word of {self.hypothesis} in {self.premise}"


@public
def containment(
    corpus: Audited = None, *, by: By = None, examples: Examples = 3, details: Details = False
) -> Result:
    """Count the labels of the pairs whose hypothesis is contained in the premise.

    These are the first two heuristics of HANS (McCoy et al. 2019). The cue `words` is that every
    word of the hypothesis is in the premise, and `subsequence` that they are an unbroken run of it.

    Returns
    -------
    Result
        For each of the two cues, its counts and shares by label, and a test.

    Examples
    --------
    >>> import bias_audit
    >>> rows = [("A dog bit a man.", "A man bit a dog.", "neutral")]
    >>> bias_audit.containment(rows).pairs[["containment_words", "containment_subsequence"]]
       containment_words  containment_subsequence
    0               True                    False
    """
    return audit("containment", Containment(corpus_or_default(corpus)), by, examples, details)
