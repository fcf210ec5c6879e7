"""The view of the one-sentence baseline."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from bias_audit.analyzers.gain import Gain
from bias_audit.analyzers.shortcuts.baseline import Baseline
from bias_audit.analyzers.shortcuts.baseline_score import Score
from bias_audit.analyzers.views import ShortcutView
from bias_audit.core.records import as_json
from bias_audit.data.arrays import Flags
from bias_audit.data.corpus import Corpus
from bias_audit.data.folds import FOLDS
from bias_audit.render import terms
from bias_audit.render.blocks import Block, Paragraph, Table
from bias_audit.render.charts import Chart, Intervals
from bias_audit.render.examples import example_records, examples_block, spread_over
from bias_audit.render.numbers import MISSING, cited, count, flat, percent, plain, with_interval
from bias_audit.render.view import describe

if TYPE_CHECKING:
    import pandas as pd


class _Subset(NamedTuple):
    key: str
    heading: str
    pairs: Flags


@dataclass(frozen=True, eq=False)
class BaselineView(ShortcutView[Baseline]):
    on_other_pairs: Score | None = None  # in place of cross-validation
    eval_name: str | None = None

    @property
    def score(self) -> Score:
        return self.on_other_pairs or self.shortcut.score

    @property
    def sentence(self) -> str:
        return self.scheme.the(self.shortcut.side)

    @property
    def title(self) -> str:
        return self.summary_title if self.name == "premise" else super().title

    @property
    def summary_title(self) -> str:
        return f"{self.scheme.noun(self.shortcut.side).capitalize()} alone"

    def meaning(self, gain: Gain) -> str:
        other = self.scheme.the("premise" if self.shortcut.side == "hypothesis" else "hypothesis")
        meaning = (
            f"The label can be guessed without reading {other}: the balanced accuracy is "
            f"{percent(gain.chance + gain.value)}, where chance is {percent(gain.chance)}."
        )
        if remembered := self.score.predictions.seen.sum():
            meaning += (
                f" In {count(remembered, 'pair')} the rule could also look up the labels of "
                f"other pairs that have {self._same_sentence}, or nearly."
            )
        return meaning

    def remedy(self) -> str:
        return (
            "Report this baseline beside model scores, test models on the pairs that it gets "
            f"wrong, and use each {self.scheme.noun(self.shortcut.side)} under more than one label."
        )

    def hint(self) -> str:
        side = " --side premise" if self.shortcut.side == "premise" else ""
        return (
            f"`bias-audit baseline CORPUS{side} --save-hard FILE` saves the pairs that "
            f"{self.sentence} alone gets wrong."
        )

    def settings(self) -> dict[str, Any]:
        if self.on_other_pairs:
            return {"side": self.shortcut.side, "eval": self.eval_name, "seed": self.shortcut.seed}
        return {"side": self.shortcut.side, "folds": FOLDS, "seed": self.shortcut.seed}

    @property
    def split_corpus(self) -> Corpus:
        return self.score.corpus

    def other_corpora(self) -> Sequence[Corpus]:
        return [self.score.corpus]

    def warnings(self) -> Sequence[str]:
        return () if self.on_other_pairs else self.shortcut.warnings

    def figures(self) -> dict[str, Any]:
        score, (whole, unseen, seen, *files) = self.score, self.records()
        return {
            **{name: value for name, value in whole.items() if name != "subset"},
            "majority_label": score.label_names[score.majority],
            "better_than_majority": bool(score.test and score.test.significant),
            "test": plain(score.test),
            "unseen": unseen,
            "seen": seen,
            "eval": as_json(score.corpus.summary()) | {"each": files}
            if self.on_other_pairs
            else None,
            "examples": example_records(score.corpus, spread_over(score.is_right, self.examples)),
        }

    def records(self) -> list[dict[str, Any]]:
        records = []
        for name, _, pairs in self._subsets:
            accuracy, majority = self.score.accuracies(pairs)
            figures = flat("accuracy", accuracy) | flat("majority_accuracy", majority)
            bits = self.score.bits(pairs)
            records.append({"subset": name, "pairs": int(pairs.sum()), **figures, "bits": bits})
        return records

    def blocks(self) -> list[Block]:
        score = self.score
        rows = [
            [
                heading,
                count(pairs.sum()),
                *map(with_interval, score.accuracies(pairs)),
                MISSING if (bits := score.bits(pairs)) is None else f"{bits:z.3f}",
            ]
            for _, heading, pairs in self._shown_subsets
        ]
        headers = ["Pairs scored", "Pairs", "Accuracy %", "Majority label %", "Bits gained"]
        blocks: list[Block] = []
        how = f"by {FOLDS}-fold cross-validation"
        if self.on_other_pairs:
            how = "on pairs of another corpus"
            blocks.append(Paragraph(f"Scored on {score.corpus.name}: {describe(score.corpus)}"))
        caption = f"The label guessed from {self.sentence} alone, {how}"
        easy = spread_over(score.is_right, self.examples)
        return [
            *blocks,
            Table(caption, headers, rows, f"{self._reading()} {self._key()}"),
            examples_block(f"Pairs that {self.sentence} alone gets right", score.corpus, easy),
        ]

    def pair_columns(self) -> dict[str, Any]:
        return self.score.pair_columns() if self.on_other_pairs else super().pair_columns()

    def pair_blocks(self) -> Iterator["pd.DataFrame"]:
        yield self.score.corpus.to_frame().assign(**self.pair_columns())

    def charts(self) -> list[Chart]:
        _, headings, subsets = zip(*self._shown_subsets, strict=True)
        model, majority = zip(*map(self.score.accuracies, subsets), strict=True)
        series = {"model": model, "majority label": majority}
        return [Intervals(f"{self.sentence.capitalize()} alone", "Accuracy (%)", headings, series)]

    @cached_property
    def _subsets(self) -> list[_Subset]:
        scored, seen = self.score.corpus, self.score.predictions.seen
        unseen_heading, seen_heading = "By its words only", "With recalled labels"
        if self.on_other_pairs:
            unseen_heading, seen_heading = "Not in training", "Seen in training"
        subsets = [
            _Subset("all", "All", np.ones(len(scored), bool)),
            _Subset("unseen", unseen_heading, ~seen),
            _Subset("seen", seen_heading, seen),
        ]
        sources = scored.pair_rows.source_ids
        if self.on_other_pairs and len(np.unique(sources)) > 1:
            names = {source: scored.rows.sources[source].name for source in np.unique(sources)}
            subsets += [_Subset(name, name, sources == source) for source, name in names.items()]
        return subsets

    @property
    def _shown_subsets(self) -> list[_Subset]:
        """Where no sentence was seen, the rows for the unseen and the seen would add nothing."""
        whole, unseen, seen, *files = self._subsets
        return [whole, unseen, seen, *files] if seen.pairs.any() else [whole, *files]

    def _reading(self) -> str:
        accuracy, majority = map(percent, self.score.accuracies(self._subsets[0].pairs))
        test = self.score.test
        opening = (
            f"{self.sentence.capitalize()} alone gets {accuracy} right, against {majority} for "
            "always giving the commonest (majority) label."
        )
        if test is None:
            return f"{opening} Training had every sentence, so it may only be recalling them."
        better = "better" if test.significant else "not clearly better"
        return f"{opening} On sentences that are new to it, it is {better} ({cited(test)})."

    def _key(self) -> str:
        key = f"The model is a logistic regression on the words of {self.sentence}."
        if self.score.predictions.seen.any() and self.on_other_pairs:
            key += f" A pair was seen in training if a training pair has {self._same_sentence}."
        elif self.score.predictions.seen.any():
            key += (
                f" It also recalls the labels of other pairs that have {self._same_sentence}, or "
                "nearly, as a neural network could."
            )
        return (
            f"{key} Bits gained is how much less uncertain the model makes the label; at 0 it has "
            f"learnt nothing. {terms.INTERVALS}"
        )

    @property
    def _same_sentence(self) -> str:
        return f"the same {self.scheme.noun(self.shortcut.side)}"
