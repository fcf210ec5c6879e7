"""Negating words (Dasgupta et al. 2018, Tables 6 and 7)."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from bias_audit.analyzers.common import audit, check_english, digest
from bias_audit.analyzers.cues import CueFindings, CueTable
from bias_audit.analyzers.examples import Phrases
from bias_audit.analyzers.gain import Shortcut, category_shortcut
from bias_audit.analyzers.ranking import Top, subsets
from bias_audit.analyzers.word_rows import word_row_dict, word_rows_block
from bias_audit.corpus.arrays import Flags
from bias_audit.corpus.pairs import Corpus
from bias_audit.corpus.reading import CorpusLike
from bias_audit.corpus.treebank import tokenize
from bias_audit.corpus.word_lists import read_entries
from bias_audit.errors import require_at_least, require_choice, warn
from bias_audit.files import PathLike
from bias_audit.output.blocks import Block
from bias_audit.results import Result

NEGATIONS = ("no", "not", "n't")
MORE_NEGATIONS = ("never", "nobody", "nothing", "none", "nowhere", "neither", "nor", "without")
SIDES: dict[str, Callable[[Flags, Flags], Flags]] = {
    "either": np.logical_or,
    "premise": lambda premise, hypothesis: premise,
    "hypothesis": lambda premise, hypothesis: hypothesis,
    "exactly-one": np.logical_xor,
}


def negation(
    corpus: CorpusLike | None = None,
    *,
    top: Top = None,
    paper: bool = False,
    ngram: str | Iterable[str] = (),
    ngram_file: PathLike | None = None,
    extended: bool = False,
    side: str = "either",
    by: str | None = None,
    examples: int = 3,
) -> Result:
    """Cross labels with whether `no`, `not` or `n't` occurs.

    `ngram` and `ngram_file` give words or phrases to use instead, and `extended` adds the longer
    built-in list. `side` is `either`, `premise`, `hypothesis` or `exactly-one`. With `paper`, case
    counts, and pairs of identical sentences leave each subset after it is cut.
    """
    require_choice("--side", side, SIDES)
    require_at_least("--examples", examples, 0)
    own = read_entries([ngram] if isinstance(ngram, str) else ngram)
    own += read_entries(ngram_file) if ngram_file is not None else []
    phrases = [*own, *NEGATIONS, *MORE_NEGATIONS] if extended else own or NEGATIONS
    options: dict[str, Any] = {
        "top": top,
        "phrases": phrases,
        "side": side,
        "paper": paper,
        "examples": examples,
    }
    return audit(partial(analyze, **options), corpus, by)


def has_negation(corpus: Corpus) -> Flags:
    return analyze(corpus, top=[]).cue


def analyze(
    corpus: Corpus,
    top: Top = None,
    phrases: Sequence[str] = NEGATIONS,
    side: str = "either",
    paper: bool = False,
    examples: int = 3,
) -> "Negation":
    tokens = corpus.cased_tokens if paper else corpus.tokens
    ngrams = [tokenize(text if paper else text.lower(), corpus.pretokenized) for text in phrases]
    in_sentence = {" ".join(ngram): tokens.containing(ngram) for ngram in ngrams}

    def in_pair(found: Flags) -> Flags:
        return SIDES[side](found[corpus.premise_ids], found[corpus.hypothesis_ids])

    cue = in_pair(np.any(list(in_sentence.values()), axis=0))
    chosen = subsets(corpus, top)
    if paper:
        wordings = tokens.sequence_ids
        differs = wordings[corpus.premise_ids] != wordings[corpus.hypothesis_ids]
        chosen = [replace(subset, members=subset.members & differs) for subset in chosen]
    unmatched_lists = [
        text for text, found in in_sentence.items() if "," in text and not found.any()
    ]
    notes = [
        warn(f"'{text}' never occurs. For several n-grams, repeat --ngram.")
        for text in unmatched_lists
    ]
    is_built_in = set(phrases) <= {*NEGATIONS, *MORE_NEGATIONS}
    return Negation(
        corpus=corpus,
        cue=cue,
        name="negation",
        having="a negation"
        + {"either": "", "exactly-one": " on just one side"}.get(side, f" in the {side}"),
        subsets=chosen,
        examples=examples,
        options={
            "ngrams": list(in_sentence) if is_built_in else digest(in_sentence),
            "side": side,
            "paper": paper,
        },
        notes=check_english(corpus, "--ngram or --ngram-file") if is_built_in else notes,
        # An n-gram's row counts only pairs that have the cue, which matters for `exactly-one`.
        ngrams={ngram: in_pair(found) & cue for ngram, found in in_sentence.items()},
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class Negation(CueFindings):
    analysis = "negation"
    title = "Negation"

    ngrams: Mapping[str, Flags]

    @cached_property
    def ngram_tables(self) -> dict[str, CueTable]:
        pairs = self.subsets[0].members
        return {ngram: CueTable.of(self.corpus, cue, pairs) for ngram, cue in self.ngrams.items()}

    def figures(self) -> dict[str, Any]:
        rows = [{"ngram": ngram} | word_row_dict(t) for ngram, t in self.ngram_tables.items()]
        return super().figures() | {"identical_pairs_left_out": self._left_out(), "ngrams": rows}

    def detail_blocks(self) -> list[Block]:
        reading = "A pair with several n-grams counts in each of their rows."
        if self._left_out():
            reading += (
                f" All tables leave out the {self._left_out():,} pairs of identical sentences."
            )
        return [word_rows_block("Each n-gram, in all pairs", "N-gram", self.ngram_tables, reading)]

    def marks(self, pair: int) -> tuple[Phrases, Phrases]:
        found = [ngram.lower().split() for ngram, cue in self.ngrams.items() if cue[pair]]
        side = self.options["side"]
        return found * (side != "hypothesis"), found * (side != "premise")

    def shortcut(self) -> Shortcut:
        return category_shortcut(
            self.corpus,
            self.cue,
            title="Negation",
            coverage=float(self.cue.mean()),
            meaning=f"A negating word hints at the label. {self.tables[0][1].reading(self.having)}",
            remedy="Add negated sentences under the other labels, and ask writers not to "
            "contradict by adding 'not'.",
        )

    def _left_out(self) -> int:
        return int((~self.subsets[0].members).sum())
