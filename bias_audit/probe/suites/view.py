"""What the `suite` command wrote, and how its answers are read back."""

import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from bias_audit.data.corpus import Corpus
from bias_audit.probe.edits.exported import EDITS_SUITE, ORIGINAL
from bias_audit.probe.suites.generated import column_of
from bias_audit.render.blocks import Block, Command, Hint, Table
from bias_audit.render.charts import Chart
from bias_audit.render.numbers import count
from bias_audit.render.view import View


@dataclass(frozen=True, eq=False)
class SuiteView(View):
    analysis = "suite"
    title = "Suite"

    corpus: Corpus
    name: str
    output: str
    options: dict[str, Any]
    sources: Sequence[Corpus] = ()

    def settings(self) -> dict[str, Any]:
        return {"name": self.name} | self.options

    def other_corpora(self) -> Sequence[Corpus]:
        return self.sources

    def figures(self) -> dict[str, Any]:
        return {"name": self.name, "groups": self.records()}

    def records(self) -> list[dict[str, Any]]:
        column = "edit" if self.name == EDITS_SUITE else "type"
        groups = [group or ORIGINAL for group in column_of(self.corpus, column)]
        counts = Counter(zip(groups, self.corpus.labels, strict=True))
        return [
            {"name": group, "pairs": pairs}
            | {f"label:{label}": counts[group, label] for label in self.corpus.label_names}
            for group, pairs in Counter(groups).items()
        ]

    def blocks(self) -> list[Block]:
        rows = [[name, *map(count, counts)] for name, *counts in map(dict.values, self.records())]
        heading, reading = "Type", ""
        if self.name == EDITS_SUITE:
            heading = "Edit"
            reading = "Each pair keeps the label of its original, even if the edit makes it wrong."
        return [
            Table(
                f"Pairs by {heading.lower()} and label",
                [heading, "All", *self.corpus.label_names],
                rows,
                reading,
            ),
            Hint("Let your model answer every row, and save each answer with its id. Then run:"),
            Command(f"bias-audit probe {shlex.quote(self.output)} --predictions ANSWERS"),
        ]

    def charts(self) -> list[Chart]:
        return []
