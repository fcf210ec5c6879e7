"""How well one sentence alone tells the label (Gururangan et al. 2018; Poliak et al. 2018)."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import entr

from bias_audit import stats
from bias_audit.analyzers.common import audit
from bias_audit.analyzers.examples import example_records, examples_block, spread_over
from bias_audit.analyzers.gain import FOLDS, Shortcut, folds_of, gain_of
from bias_audit.analyzers.linear_model import Guesses, guess
from bias_audit.corpus.arrays import Flags, Integers, combined_ids, first_of_each
from bias_audit.corpus.default import corpus_or_default
from bias_audit.corpus.originals import original_columns
from bias_audit.corpus.pairs import Corpus, concatenate, label_ids_in
from bias_audit.corpus.parts import rows_by
from bias_audit.corpus.reading import CorpusLike, each_source, read_corpus
from bias_audit.errors import require_at_least, require_choice, warn
from bias_audit.files import PathLike, check_outputs
from bias_audit.output.blocks import Block, Paragraph, Table
from bias_audit.output.charts import Chart, Intervals
from bias_audit.output.data_files import save_frame, writer_for
from bias_audit.output.numbers import MISSING, cited, count, flat, percent, plain, with_interval
from bias_audit.results import Findings, Result, describe

if TYPE_CHECKING:
    import pandas as pd


def baseline(
    corpus: CorpusLike | None = None,
    *,
    eval: CorpusLike | None = None,
    side: str = "hypothesis",
    seed: int = 0,
    save_hard: PathLike | None = None,
    by: str | None = None,
    examples: int = 0,
) -> Result:
    """Fit a linear model to the n-grams of the `hypothesis` or the `premise` alone.

    It is scored on `eval`, or else by five folds that keep each premise's pairs together.
    `save_hard` writes the scored pairs that it gets wrong, with their original columns.
    """
    require_choice("--side", side, ("hypothesis", "premise"))
    require_at_least("--seed", seed, 0)
    require_at_least("--examples", examples, 0)
    training = corpus_or_default(corpus)
    evals = [] if eval is None else list(map(read_corpus, each_source(eval)))
    if save_hard is not None:
        writer_for(save_hard)
        check_outputs([save_hard], [path for each in (training, *evals) for path in each.paths])
    if evals:
        result = _on_other_pairs(training, concatenate(evals), side, by, examples)
    else:
        result = audit(partial(analyze, side=side, seed=seed, examples=examples), training, by)
    if save_hard is not None:
        originals = original_columns(concatenate(evals or [training]))
        save_frame(originals[result.pairs["hard"].to_numpy()], save_hard)
    return result


def analyze(
    corpus: Corpus, side: str = "hypothesis", seed: int = 0, examples: int = 0
) -> "Baseline":
    folds = folds_of(corpus, seed)
    held_out = [folds == fold for fold in np.unique(folds)]
    few = f"{corpus.name} has fewer than {FOLDS} premises, too few to cross-validate the baseline."
    notes = [warn(few)] if len(held_out) < FOLDS else []
    options = {"side": side, "folds": FOLDS, "seed": seed}
    guesses = guess(corpus, side, held_out)
    return Baseline(corpus, corpus, corpus.label_names, guesses, options, examples, notes)


def _on_other_pairs(
    training: Corpus, scored: Corpus, side: str, by: str | None, examples: int
) -> Result:
    rows = rows_by(scored, by) if by is not None else {}
    both = concatenate([training, scored])
    is_scored = np.arange(len(both)) >= len(training)
    guesses = guess(both, side, [is_scored]).take(is_scored)
    options = {"side": side, "eval": scored.name}
    whole = Baseline(training, scored, both.label_names, guesses, options, examples)
    parts = {
        name: replace(
            whole,
            scored=scored.select(rows[name]),
            guesses=guesses.take(scored.pairs_in(rows[name])),
        )
        for name in rows
    }
    return Result(whole, parts, by)


@dataclass(frozen=True, eq=False)
class Baseline(Findings):
    analysis = "baseline"
    title = "One-sentence baseline"

    corpus: Corpus
    scored: Corpus
    label_names: Sequence[str]
    guesses: Guesses
    options: Mapping[str, Any]
    examples: int
    notes: Sequence[str] = field(default_factory=list)

    @cached_property
    def gold(self) -> Integers:
        return label_ids_in(self.label_names, self.scored)

    @cached_property
    def is_right(self) -> Flags:
        return self.guesses.probabilities.argmax(axis=1) == self.gold

    @cached_property
    def majority(self) -> int:
        return int(np.bincount(self.gold).argmax())

    @cached_property
    def test(self) -> stats.Test | None:
        """Against the majority label, on each distinct sentence and label that training lacked."""
        once = first_of_each(combined_ids(self.scored.wordings(self.options["side"]), self.gold))
        once = once[~self.guesses.seen[once]]
        model, majority = self.is_right[once], self.gold[once] == self.majority
        wins, losses = int((model & ~majority).sum()), int((majority & ~model).sum())
        return stats.mcnemar(wins, losses, two_sided=False) if len(once) else None

    @cached_property
    def groups(self) -> dict[str, Flags]:
        groups = {
            "all": np.ones(len(self.gold), bool),
            "unseen": ~self.guesses.seen,
            "seen": self.guesses.seen,
        }
        sources = self.scored.pair_rows.source_ids
        if "eval" in self.options and len(np.unique(sources)) > 1:
            groups |= {self.scored.rows.sources[i].name: sources == i for i in np.unique(sources)}
        return groups

    def settings(self) -> dict[str, Any]:
        return dict(self.options)

    def other_corpora(self) -> Sequence[Corpus]:
        return [self.scored]

    def warnings(self) -> Sequence[str]:
        return self.notes

    def figures(self) -> dict[str, Any]:
        whole, unseen, seen, *files = self.records()
        return {
            **{name: value for name, value in whole.items() if name != "subset"},
            "majority_label": self.label_names[self.majority],
            "better_than_majority": bool(self.test and self.test.significant),
            "test": plain(self.test),
            "unseen": unseen,
            "seen": seen,
            "eval": self.scored.summary() | {"each": files} if "eval" in self.options else None,
            "examples": example_records(self.scored, spread_over(self.is_right, self.examples)),
        }

    def records(self) -> list[dict[str, Any]]:
        records = []
        for name, pairs in self.groups.items():
            accuracy, majority = self._accuracies(pairs)
            figures = flat("accuracy", accuracy) | flat("majority_accuracy", majority)
            records.append(
                {"subset": name, "pairs": int(pairs.sum()), **figures, "bits": self._bits(pairs)}
            )
        return records

    def blocks(self) -> list[Block]:
        side = self.options["side"]
        names = {
            "all": "All",
            "unseen": f"{side.title()} not in training",
            "seen": f"{side.title()} in training",
        }
        rows = [
            [
                names.get(name, name),
                count(pairs.sum()),
                *map(with_interval, self._accuracies(pairs)),
                MISSING if (bits := self._bits(pairs)) is None else f"{bits:z.3f}",
            ]
            for name, pairs in self.groups.items()
        ]
        headers = ["Pairs scored", "Pairs", "Accuracy %", "Majority label %", "Bits gained"]
        how = "five folds by premise" if "folds" in self.options else "scored on other pairs"
        scored_on = [Paragraph(f"Scored on {self.scored.name}: {describe(self.scored)}")]
        easy = spread_over(self.is_right, self.examples)
        return [
            *scored_on * ("eval" in self.options),
            Table(f"The {side} alone, {how}", headers, rows, self._reading()),
            examples_block(f"Pairs that the {side} alone gets right", self.scored, easy),
        ]

    def pair_columns(self) -> dict[str, Any]:
        probabilities = self.guesses.probabilities
        return {
            "baseline_label": np.array(self.label_names, object)[probabilities.argmax(axis=1)],
            "baseline_probability": probabilities[np.arange(len(self.gold)), self.gold],
            "seen_in_training": self.guesses.seen,
            "hard": ~self.is_right,
        }

    def pairs(self) -> "pd.DataFrame":
        return self.scored.to_frame().assign(**self.pair_columns())

    def charts(self) -> list[Chart]:
        model, majority = zip(*map(self._accuracies, self.groups.values()), strict=True)
        series = {"model": model, "majority label": majority}
        return [
            Intervals(
                f"The {self.options['side']} alone", "Accuracy (%)", list(self.groups), series
            )
        ]

    def shortcut(self) -> Shortcut:
        gain = gain_of(self.corpus, self.guesses.balanced_labels)
        # Each fold trains on the others, which can double the variance of a cross-validated score.
        gain = gain and replace(gain, error=gain.error * math.sqrt(2))
        return Shortcut(
            title="Hypothesis alone",
            gain=gain,
            test=gain.test() if gain else None,
            coverage=1.0,
            meaning=f"The label can be guessed without reading the premise. {self._reading()}",
            remedy="Report this baseline beside model scores, evaluate on the hard pairs "
            "(baseline --save-hard), and use each hypothesis under more than one label.",
        )

    def _accuracies(self, pairs: Flags) -> list[stats.Estimate | None]:
        right = self.is_right[pairs], self.gold[pairs] == self.majority
        return [stats.proportion(each.sum(), len(each)) for each in right]

    def _bits(self, pairs: Flags) -> float | None:
        """The labels' entropy, less the model's cross-entropy."""
        gold = self.gold[pairs]
        if len(gold) == 0:
            return None
        entropy = entr(np.bincount(gold) / len(gold)).sum() / math.log(2)
        return float(entropy + np.log2(self.guesses.probabilities[pairs, gold]).mean())

    def _reading(self) -> str:
        side = self.options["side"]
        accuracy, majority = map(percent, self._accuracies(self.groups["all"]))
        opening = (
            f"The {side} alone gets {accuracy} right, against {majority} for the majority label"
        )
        if self.test is None:
            return f"{opening}; training had every sentence, so this may be mere repetition."
        if self.test.significant:
            return f"{opening}, and is better on unseen sentences too ({cited(self.test)})."
        return f"{opening}; on unseen sentences it is not clearly better ({cited(self.test)})."
