"""The result of `explain`: pairs with shaded words, and then what they have in common."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from bias_audit.core.errors import BiasAuditError
from bias_audit.core.stats import Estimate
from bias_audit.data.corpus import Corpus
from bias_audit.data.schemes import SIDES
from bias_audit.models.methods import signed_settings
from bias_audit.probe.explaining import data, summaries, wording
from bias_audit.probe.explaining.explanation import POOLING, Explanation
from bias_audit.probe.explaining.shading import shaded
from bias_audit.render.blocks import (
    Block,
    Example,
    Examples,
    Heading,
    Hint,
    Note,
    Page,
    Paragraph,
    Section,
    Signature,
)
from bias_audit.render.charts import Chart, Intervals
from bias_audit.render.examples import spread_over
from bias_audit.render.numbers import count
from bias_audit.render.view import View, describe, signature_of, warnings_of

if TYPE_CHECKING:
    import pandas as pd

_SHOWN = 20
_PAIRS_TO_SUMMARISE = 4  # with fewer, a figure shows each pair
_WORDS_DRAWN = 25


@dataclass(frozen=True, eq=False)
class ExplanationView(View):
    analysis = "explain"
    title = "Explanation"

    explanation: Explanation
    examples: int | None = None

    @property
    def corpus(self) -> Corpus:  # type: ignore[override]
        return self.explanation.corpus

    def methods(self, by: str | None) -> Any:
        from bias_audit.probe.explaining.methods import explain  # OLD

        return [explain(self)]

    def settings(self) -> dict[str, Any]:
        found, choice = self.explanation, self.explanation.choice
        chosen: dict[str, Any] = {"row": list(choice.rows)}
        if not choice.rows:
            chosen = {"wrong": choice.wrong or None, "sample": choice.sample, "seed": choice.seed}
        of_model = {"name": found.model} | self._model_settings
        return {
            "method": found.method,
            **chosen,
            "trained_on": found.training and found.training.name,
            **signed_settings("model", of_model),
        }

    def other_corpora(self) -> Sequence[Corpus]:
        return [self.explanation.training] if self.explanation.training else []

    def warnings(self) -> Sequence[str]:
        return self.explanation.warnings

    def figures(self) -> dict[str, Any]:
        found = self.explanation
        weighings = list(map(data.weighing_json, found.weighings))
        return {
            "model": {"name": found.model, "settings": self._model_settings},
            "method": found.method,
            "pairs": list(data.pairs_json(found)),
            "cues_looked_for": list(found.cues.flags) if found.cues else [],
            "cues_not_checked": found.cues.not_checked if found.cues else [],
            "words": list(map(data.push_json, found.pushes)),
            "trained_on": found.training.summary() if found.training else None,
            "giveaways": weighings[0] | {"labels": weighings[1:]} if weighings else None,
        }

    def records(self) -> list[dict[str, Any]]:
        """A row for each word."""
        return [
            {key: pair[key] for key in data.OF_PAIR} | {"side": side} | word
            for pair in self._pairs
            for side in SIDES
            for word in pair[side]
        ]

    def record_columns(self) -> list[str]:
        return [*data.OF_PAIR, "side", *data.OF_WORD]

    def pair_blocks(self) -> Iterator[pd.DataFrame]:
        """Only the pairs that were explained."""
        keys = ("label", "predicted_label", "probability", "correct")
        columns = {key: [pair[key] for pair in self._pairs] for key in keys}
        for side in SIDES:
            tops = [
                max(pair[side], key=lambda word: word["importance"], default=None)
                for pair in self._pairs
            ]
            tops = [top if top and top["importance"] > 0 else None for top in tops]
            columns[f"top_{side}_word"] = [top and top["word"] for top in tops]
            columns[f"top_{side}_importance"] = [top and top["importance"] for top in tops]
        cues = self.explanation.cues.flags if self.explanation.cues else {}
        of_cues = {f"cue:{name}": flags for name, flags in cues.items()}
        yield self.explanation.explained.to_frame().assign(**columns, **of_cues)

    def blocks(self) -> list[Block]:
        blocks = [Paragraph(wording.describe_choice(self.explanation)), *self._shaded_pairs()]
        for section in self._sections():
            blocks += [Heading(section.title), *section.blocks]
        return blocks

    def charts(self) -> list[Chart]:
        charts = [chart for section in self._sections() for chart in section.charts]
        charts = charts or [
            self._pair_chart(pair)
            for pair in self._pairs[: _PAIRS_TO_SUMMARISE - 1]
            if pair["premise"] or pair["hypothesis"]
        ]
        if not charts:
            raise BiasAuditError("No word was explained, so there is no figure to draw.")
        return charts

    def page(self, parts: Mapping[str, Any], by: str | None) -> Page:
        found = self.explanation
        headline = wording.describe_choice(found)
        if found.weighings:
            headline += f" {wording.describe_verdict(found)}"
        return Page(
            title=self.title,
            subject=self.corpus.name,
            description=describe(self.corpus),
            notes=list(map(Note, warnings_of(self))),
            headline=headline,
            summary=Section("pairs", "Word by word", self._shaded_pairs(), []),
            advice=[],
            remarks=[],
            comparisons=[],
            sections=self._sections(),
            footer=[Signature(signature_of(self))],
        )

    @cached_property
    def _pairs(self) -> list[dict[str, Any]]:
        return list(data.pairs_json(self.explanation))

    @property
    def _model_settings(self) -> dict[str, Any]:
        return dict(self.explanation.scored.settings) if self.explanation.scored else {}

    def _shaded_pairs(self) -> list[Block]:
        found, total = self.explanation, len(self._pairs)
        usual = total if found.choice.rows else _SHOWN
        shown = spread_over(np.ones(total, bool), usual if self.examples is None else self.examples)
        items = [
            Example(
                wording.describe_pair(self._pairs[index], len(self.corpus.rows.sources) > 1),
                *(shaded(sentence, found.method == POOLING) for sentence in found.pairs[index]),
            )
            for index in shown
        ]
        caption, hints = count(total, "pair"), []
        if len(items) < total:
            caption = f"{count(len(items))} of the {caption}"
            hints.append(Hint("`--examples N` shows more."))
        examples = Examples(caption, items, self.corpus.scheme.sentences)
        return [Paragraph(wording.legend(found)), examples, *hints] if items else []

    def _sections(self) -> list[Section]:
        found, sections = self.explanation, []
        if len(found.pairs) >= _PAIRS_TO_SUMMARISE:
            blocks, charts = summaries.push_blocks(found), summaries.push_charts(found)
            sections.append(Section("words", "The words that weigh most", blocks, charts))
        if found.weighings:
            verdict = wording.describe_verdict(found)
            blocks = [Paragraph(verdict), summaries.weighing_table(found.weighings)]
            charts = summaries.weighing_charts(found.weighings)
            sections.append(Section("giveaways", "Give-aways", blocks, charts, is_wide=True))
        return sections

    def _pair_chart(self, pair: dict[str, Any]) -> Chart:
        """The words that weigh most, in the order of the text."""
        words = [(side, word) for side in SIDES for word in pair[side]]
        by_weight = np.argsort([-abs(word["importance"]) for _, word in words], kind="stable")
        drawn = [words[index] for index in np.sort(by_weight[:_WORDS_DRAWN])]
        values = [(side, word["importance"]) for side, word in drawn]
        series = {
            self.corpus.scheme.noun(name): [
                Estimate(value, min(value, 0), max(value, 0)) if side == name else None
                for side, value in values
            ]
            for name in SIDES
        }
        title, axis = f"Row {pair['row']}", "Share of the dimensions (%)"
        if self.explanation.method != POOLING:
            title = f"{title}: predicted {pair['predicted_label']}"
            axis = "Fall in its probability (points)"
        return Intervals(title, axis, [word["word"] for _, word in drawn], series, reference=0)
