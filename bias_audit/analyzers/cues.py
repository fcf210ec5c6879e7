"""Cross a cue, a yes or no for each pair, with the gold labels."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from bias_audit import stats
from bias_audit.analyzers.common import cross
from bias_audit.analyzers.examples import Phrases, example_records, examples_block, spread_over
from bias_audit.analyzers.ranking import Subset
from bias_audit.corpus.arrays import Flags, Integers
from bias_audit.corpus.pairs import Corpus
from bias_audit.output.blocks import Block, Examples, Table
from bias_audit.output.charts import Chart, Intervals
from bias_audit.output.numbers import cited, count, flat, flat_test, percent, plain, with_interval
from bias_audit.results import Findings
from bias_audit.stats import Estimate, proportion


@dataclass(frozen=True)
class CueTable:
    label_names: Sequence[str]
    labels: Integers
    with_cue: Integers

    @classmethod
    def of(cls, corpus: Corpus, cue: Flags, pairs: Any = slice(None)) -> CueTable:
        counts = cross(corpus, cue, 2, pairs)
        return cls(corpus.label_names, counts.sum(axis=0), counts[1])

    @cached_property
    def test(self) -> stats.Test | None:
        return stats.association([self.with_cue, self.labels - self.with_cue])

    @property
    def favoured(self) -> int | None:
        """The label whose count with the cue lies furthest above its share."""
        if self.test is None:
            return None
        shares = self.labels / self.labels.sum()
        return int(stats.z_scores(self.with_cue, self.with_cue.sum(), shares).argmax())

    def shares(self, label: int) -> dict[str, Estimate | None]:
        return {
            "share": proportion(self.labels[label], self.labels.sum()),
            "cue_given_label": proportion(self.with_cue[label], self.labels[label]),
            "label_given_cue": proportion(self.with_cue[label], self.with_cue.sum()),
        }

    def reading(self, having: str) -> str:
        """One sentence; `having` completes "pairs with ...", as in "an antonym"."""
        if not self.with_cue.any():
            return f"No pair here has {having}."
        if self.with_cue.sum() == self.labels.sum():
            return f"Every pair here has {having}, so there is nothing to compare with."
        hits = f"{count(self.with_cue.sum(), 'pair')} with {having}"
        if self.test is None or self.favoured is None:
            return f"All pairs here have one label, so the {hits} can give nothing away."
        if not self.test.significant:
            return f"There is no clear link with the label in the {hits} ({cited(self.test)})."
        shares = self.shares(self.favoured)
        return (
            f"Of the {hits}, {percent(shares['label_given_cue'])} are "
            f"{self.label_names[self.favoured]}, against {percent(shares['share'])} of all pairs "
            f"here ({cited(self.test)})."
        )

    def block(self, caption: str, having: str) -> Table:
        headers = ["Label", "Pairs", "Share %", "With cue", "P(cue | label) %", "P(label | cue) %"]
        rows = []
        for label, name in enumerate(self.label_names):
            share, *given = map(with_interval, self.shares(label).values())
            rows.append(
                [name, count(self.labels[label]), share, count(self.with_cue[label]), *given]
            )
        return Table(caption, headers, rows, self.reading(having))

    def to_dict(self) -> dict[str, Any]:
        shares = {name: self.shares(label) for label, name in enumerate(self.label_names)}
        return {
            "pairs": int(self.labels.sum()),
            "labels": dict(zip(self.label_names, self.labels.tolist(), strict=True)),
            "with_cue": dict(zip(self.label_names, self.with_cue.tolist(), strict=True)),
            **{
                kind: {name: plain(shares[name][kind]) for name in shares}
                for kind in self.shares(0)
            },
            "test": plain(self.test),
        }

    def records(self, **keys: Any) -> list[dict[str, Any]]:
        records = []
        for label, name in enumerate(self.label_names):
            counts = {"pairs": int(self.labels[label]), "with_cue": int(self.with_cue[label])}
            record = {**keys, "label": name, **counts}
            for kind, share in self.shares(label).items():
                record |= flat(kind, share)
            records.append(record | flat_test(self.test))
        return records


def cue_chart(title: str, tables: Mapping[str, CueTable]) -> Intervals:
    names = next(iter(tables.values())).label_names
    series = {
        name: [table.shares(label)["cue_given_label"] for table in tables.values()]
        for label, name in enumerate(names)
    }
    return Intervals(title, "Pairs of each label with the cue (%)", list(tables), series)


@dataclass(frozen=True, eq=False, kw_only=True)
class CueFindings(Findings):
    """One cue, in the whole corpus and in each high-overlap subset."""

    corpus: Corpus
    cue: Flags
    name: str
    having: str
    subsets: Sequence[Subset]
    examples: int
    options: Mapping[str, Any]
    notes: Sequence[str] = ()

    @cached_property
    def tables(self) -> list[tuple[Subset, CueTable]]:
        return [(s, CueTable.of(self.corpus, self.cue, s.members)) for s in self.subsets]

    def settings(self) -> dict[str, Any]:
        return {**self.options, "top": [subset.top for subset in self.subsets[1:]]}

    def warnings(self) -> Sequence[str]:
        return self.notes

    def figures(self) -> dict[str, Any]:
        return {
            "subsets": [subset.to_dict() | table.to_dict() for subset, table in self.tables],
            "examples": example_records(self.corpus, self._shown_pairs()),
        }

    def blocks(self) -> list[Block]:
        tables = (
            table.block(subset.name + " by overlap" * (subset.top is not None), self.having)
            for subset, table in self.tables
        )
        return [*tables, *self.detail_blocks(), self._examples()]

    def detail_blocks(self) -> list[Block]:
        return []

    def marks(self, pair: int) -> tuple[Phrases, Phrases]:
        return (), ()

    def records(self) -> list[dict[str, Any]]:
        return [row for subset, table in self.tables for row in table.records(subset=subset.key)]

    def pair_columns(self) -> dict[str, Any]:
        return {self.name: self.cue}

    def charts(self) -> list[Chart]:
        return [cue_chart(f"Pairs with {self.having}", {s.name: t for s, t in self.tables})]

    def _shown_pairs(self) -> Integers:
        return spread_over(self.cue & self.subsets[0].members, self.examples)

    def _examples(self) -> Examples:
        caption = f"Examples with {self.having}"
        return examples_block(caption, self.corpus, self._shown_pairs(), self.marks)
