"""The words whose rates differ between two corpora."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from bias_audit.core.stats import Estimate
from bias_audit.data.corpus import Corpus
from bias_audit.probe.vocabulary import WordRate
from bias_audit.render import methods, terms
from bias_audit.render.blocks import Block, Paragraph, Table
from bias_audit.render.charts import Chart, Intervals
from bias_audit.render.numbers import count
from bias_audit.render.view import View


@dataclass(frozen=True, eq=False)
class VocabularyView(View):
    analysis = "comparisons"  # the command that shows it
    title = "Vocabulary"

    corpus: Corpus
    reference: Corpus
    words: Sequence[WordRate]

    def methods(self, by: str | None) -> list[list[str]]:
        compared = (
            f"With {methods.PROGRAM}, we compared each word's share of the tokens in "
            f"{methods.named(self.corpus)} with its share in {methods.named(self.reference)}, and "
            "list the words that differ by more than 1 percentage point, after @dasgupta2018."
        )
        return [[compared, methods.tokens(self.corpus)]]

    def settings(self) -> dict[str, Any]:
        return {"reference": self.reference.name}

    def other_corpora(self) -> list[Corpus]:
        return [self.reference]

    def figures(self) -> dict[str, Any]:
        return {"reference": self.reference.summary(), "words": self.records()}

    def record_columns(self) -> list[str]:
        return list(WordRate._fields)

    def records(self) -> list[dict[str, Any]]:
        return [each._asdict() for each in self.words]

    def blocks(self) -> list[Block]:
        rows = [
            [
                each.word,
                f"{100 * each.rate:.2f}",
                f"{100 * each.reference_rate:.2f}",
                f"{100 * each.difference:+.2f}",
            ]
            for each in self.words
        ]
        finding = (
            f"For {count(len(rows), 'word')}, the share of all tokens differs by more than one "
            f"percentage point from that in {self.reference.name}."
        )
        headers = ["Word", "Generated pairs", "The given corpus", "Difference"]
        return [Paragraph(finding), Table("Share of all tokens, %", headers, rows, terms.TOKENS)]

    def charts(self) -> list[Chart]:
        words = [each.word for each in self.words] or ["(no word differs)"]
        values = (each.difference for each in self.words)
        # Whole corpora are counted, so the differences have no interval.
        differences: list[Estimate | None] = [Estimate(x, x, x) for x in values] or [None]
        return [Intervals("Word rates", "Difference (points)", words, {"words": differences}, 0)]
