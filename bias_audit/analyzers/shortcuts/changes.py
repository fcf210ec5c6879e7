"""The words that the hypothesis adds to the premise, and those that it drops."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack, vstack
from scipy.special import softmax

from bias_audit.analyzers.audit import audit
from bias_audit.analyzers.cue_tables import Cue, CuesView, gist, row_for_each
from bias_audit.analyzers.cues import CueAndLabel, CueTable
from bias_audit.analyzers.gain import Gain
from bias_audit.analyzers.learners import linear_model
from bias_audit.analyzers.learners.linear_model import calibrated_odds
from bias_audit.analyzers.shortcut import ProbedCue
from bias_audit.analyzers.shortcuts.shared_words import CONTENT_WORDS, ReadsContentWords
from bias_audit.analyzers.views import Gist, view_for
from bias_audit.core import stats
from bias_audit.core.options import By, Details, Examples, public
from bias_audit.core.records import INLINE
from bias_audit.core.work import cached_property
from bias_audit.data.arrays import Flags, Floats, Integers
from bias_audit.data.corpus import Corpus
from bias_audit.data.folds import Folds
from bias_audit.data.readers.reading import Audited, corpus_or_default
from bias_audit.render.blocks import Table
from bias_audit.render.examples import ExamplePair, Phrases, spread_over
from bias_audit.render.numbers import MISSING, count
from bias_audit.render.result import Result

KINDS = ("added", "dropped")
_NEW_WORDS = np.array([1, 2, 3, 4, 5, 7, 10])  # the rule sees which of these counts is reached
_LISTED = 10
_BY_LUCK = "Of so many changes, some will look strong by luck."


@dataclass(frozen=True, eq=False)
class Changes(ReadsContentWords):
    title = "Words added and dropped"
    is_word_model = True
    probe_order = 10

    @cached_property
    def features(self) -> csr_array:
        """A row for each pair. Its columns are the vocabulary as added, the vocabulary as dropped,
        and each count of new content words.
        """
        tokens, is_content = self.corpus.tokens, self.is_content.astype(np.int32)

        def words_of(sentences: Integers) -> csr_array:
            words = tokens.counts[sentences]
            words.data = tokens.is_word[words.indices]
            return words

        def of_block(premise_ids: Integers, hypothesis_ids: Integers) -> csr_array:
            premises, hypotheses = words_of(premise_ids), words_of(hypothesis_ids)
            added = hypotheses > premises
            counts = csr_array((added @ is_content)[:, None] >= _NEW_WORDS)
            return hstack([added, premises > hypotheses, counts], "csr")

        return vstack(self.corpus.map_blocks(of_block), "csr")

    @cached_property
    def has_any(self) -> Flags:
        return np.diff(self.features.indptr) > 0

    @cached_property
    def new_content_words(self) -> Integers:
        counted = np.zeros(self.features.shape[1], np.int32)
        counted[: len(self.is_content)] = self.is_content
        return self.features @ counted

    def predict(self, folds: Folds) -> Floats:
        labels, size = self.corpus.label_ids, len(self.corpus.label_names)
        pairs, schedule = np.arange(len(labels)), linear_model.FOR_MANY_FEATURES
        fit = linear_model.fit(self.features, pairs, labels, size, folds, schedule)
        return softmax(calibrated_odds(fit, labels, folds) - fit.log_priors, axis=1)

    def indicators(self) -> list[csr_array]:
        return [self.features]

    def forget_features(self) -> None:
        _ = self.has_any, self.strongest, self.new_content_words  # all that its view needs of them
        vars(self).pop("features", None)

    @cached_property
    def strongest(self) -> dict[tuple[str, str], CueTable]:
        """The kinds and words with which some label's count lies furthest above its share."""
        corpus, vocabulary = self.corpus, self.corpus.tokens.vocabulary
        is_label = np.eye(len(corpus.label_names), dtype=np.int32)[corpus.label_ids]
        counts = (self.features.T @ is_label)[: len(KINDS) * len(vocabulary)]
        pairs = counts.sum(axis=1, keepdims=True)
        z = stats.z_scores(counts, pairs, corpus.count_labels() / len(corpus)).max(axis=1)
        order = np.argsort(-z, kind="stable")
        columns = order[pairs[order, 0] > 0][:_LISTED]
        cues = self.features[:, columns].toarray("F").T
        kinds, words = np.divmod(columns, len(vocabulary))
        return {
            (KINDS[kind], vocabulary[word]): CueTable.of(corpus, cue)
            for kind, word, cue in zip(kinds, words, cues, strict=True)
        }

    def pair_columns(self, name: str) -> dict[str, Any]:
        return {
            f"{name}_label": self.predicted_labels(),
            "new_content_words": self.new_content_words,
        }

    def probed_cues(self, name: str, probed: Corpus) -> Iterator[ProbedCue]:
        return self.telling_cues(name, probed)


class Change(NamedTuple):
    kind: Annotated[str, "`added` if only the hypothesis has it, `dropped` if only the premise."]
    word: Annotated[str, "The word."]
    link: Annotated[CueAndLabel, INLINE]


class ChangeFigures(NamedTuple):
    common_words: Annotated[list[str], "The words that do not count as new content words."]
    changes: Annotated[list[Change], "The ten changes that say most about the label."]
    examples: Annotated[list[ExamplePair], "Pairs whose sentences differ in their words."]


@view_for(Changes)
class ChangesView(CuesView[Changes]):
    rule = "Their rule is a logistic regression on those words and that number."
    examples_caption = "Examples, with the words that differ marked"

    def meaning(self, gain: Gain) -> str:
        opening = (
            f"The words that {self.hypothesis} adds to {self.premise}, or drops, hint at the label."
        )
        return f"{opening} {self.leaning(gain.labels)}".rstrip()

    def remedy(self) -> str:
        return "Under every label, make the same kinds of change and add about as many words."

    def method(self) -> str:
        return self.method_among(())

    def method_among(self, names: Collection[str]) -> str:
        changes = (
            f"A pair's changes are the words that only {self.hypothesis} has, those that only "
            f"{self.premise} has, and the number of content words among the former."
        )
        return changes if "content" in names else f"{CONTENT_WORDS} {changes}"

    def cues(self) -> list[Cue]:
        return [
            Cue(table, f"'{word}' {kind}", f"'{word}' {kind}", {"kind": kind, "word": word})
            for (kind, word), table in self.shortcut.strongest.items()
        ]

    def leaning(self, labels: Flags) -> str:
        for cue in self.cues():
            if (label := cue.table.favoured) is not None and labels[label]:
                return cue.leaning(label)
        return ""

    def figures(self) -> ChangeFigures:
        strongest = [Change(*key, table.link()) for key, table in self.shortcut.strongest.items()]
        return ChangeFigures(list(self.shortcut.common_words), strongest, self.example_pairs())

    def verdict(self) -> str:
        if not self.shortcut.strongest:
            return "In no pair do the two sentences differ in their words."
        if leaning := self.leaning(self.labels_in_use):
            return f"{leaning} {_BY_LUCK}"
        return "No change sets the pairs of one label apart."

    def table(self) -> Table:
        note = (
            f"A word is added if only {self.hypothesis} has it, and dropped if only "
            f"{self.premise} does."
        )
        caption = "The changes that say most about the label"
        return row_for_each(caption, "Change", self.cues(), note)

    def gist(self) -> Gist:
        table, name, *_ = next(iter(self.cues()), (None, MISSING))
        return gist(table, {"Cue": name}, f"The cue is a part's strongest change. {_BY_LUCK}")

    def choose_examples(self) -> Integers:
        return spread_over(self.shortcut.has_any, self.examples)

    def marks(self, pair: int) -> tuple[Phrases, Phrases]:
        tokens, (premise, hypothesis) = self.corpus.tokens, self.tokens_in(pair)
        words = [[word] for word in premise ^ hypothesis if tokens.is_word[tokens.index[word]]]
        return words, words

    def about(self, pair: int) -> str:
        return count(self.shortcut.new_content_words[pair], "new content word")


@public
def changes(
    corpus: Audited = None, *, by: By = None, examples: Examples = 3, details: Details = False
) -> Result:
    """Find the words that give the label away when the hypothesis adds or drops them.

    A word is added if only the hypothesis has it, and dropped if only the premise does.

    Returns
    -------
    Result
        The ten changes that say most about the label.

    Examples
    --------
    >>> import bias_audit
    >>> rows = [(f"p{n} runs", f"p{n} sleeps", "contradiction") for n in range(20)]
    >>> rows += [(f"p{n} runs", f"p{n} moves", "entailment") for n in range(20, 60)]
    >>> strongest = bias_audit.changes(rows).to_dict()["changes"][0]
    >>> strongest["word"], strongest["kind"]
    ('sleeps', 'added')
    """
    return audit("changes", Changes(corpus_or_default(corpus)), by, examples, details)
