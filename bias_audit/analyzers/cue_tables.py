"""Cue tables, which cross a yes or no with the labels, as sentences, tables and a chart."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from bias_audit.analyzers.cues import CueTable
from bias_audit.analyzers.ranking import Subset
from bias_audit.analyzers.views import AnyShortcut, Gist, ShortcutView
from bias_audit.core.stats import Estimate, flat, flat_test
from bias_audit.data.arrays import Integers
from bias_audit.render import terms
from bias_audit.render.blocks import Block, Table
from bias_audit.render.charts import Chart, Intervals, Series
from bias_audit.render.numbers import MISSING, cited, count, percent, pvalue, with_interval

_GIVEN = ["P(cue | label) %", "P(label | cue) %"]
_GIVEN_KEY = (
    "P(cue | label) is the share of a label's pairs that have the cue, and P(label | cue) is that "
    "label's share of the pairs with the cue."
)
_LEANS_KEY = (
    "A row leans to the label that is most over-represented among its pairs. p tests whether their "
    "labels differ from those of the other pairs, and is not corrected for the number of rows."
)


class Cue(NamedTuple):
    """A cue table, with what each format calls it."""

    table: CueTable
    name: str  # in a cell, or on an axis
    having: str = ""  # what completes "pairs with ...", as in "an antonym"
    keys: Mapping[str, str] = {}  # its first columns in a CSV file
    among: str = ""  # for a caption, the pairs that the table is about

    @property
    def caption(self) -> str:
        return f"Pairs with {self.having}{self.among}"

    def verdict(self) -> str:
        table, with_cue = self.table, self.table.with_cue.sum()
        if not with_cue:
            return f"No pair here has {self.having}."
        if with_cue == table.labels.sum():
            return f"Every pair here has {self.having}, so there is nothing to compare with."
        pairs = f"{count(with_cue, 'pair')} with {self.having}"
        if table.test is None or table.favoured is None:
            return f"All pairs here have one label, so the {pairs} can give nothing away."
        if not table.test.significant:
            return f"There is no clear link with the label in the {pairs} ({cited(table.test)})."
        return f"{self.leaning(table.favoured).removesuffix('.')} ({cited(table.test)})."

    def leaning(self, label: int) -> str:
        table = self.table
        return leaning(table.label_names[label], table.with_cue, table.labels, label, self.having)

    def label_rows(self) -> list[list[str]]:
        """For each label: its name, its pairs, their share, those with the cue, and `_GIVEN`."""
        table, rows = self.table, []
        for label, name in enumerate(table.label_names):
            share, *given = map(with_interval, table.shares(label).values())
            pairs, with_cue = count(table.labels[label]), count(table.with_cue[label])
            rows.append([name, pairs, share, with_cue, *given])
        return rows

    def records(self) -> list[dict[str, Any]]:
        table, rows = self.table, []
        for label, name in enumerate(table.label_names):
            counts = {"pairs": int(table.labels[label]), "with_cue": int(table.with_cue[label])}
            row = {**self.keys, "label": name, **counts}
            for kind, share in table.shares(label).items():
                row |= flat(kind, share)
            rows.append(row | flat_test(table.test))
        return rows


class CuesView(ShortcutView[AnyShortcut]):
    """For a shortcut that is shown as a list of cues."""

    @abstractmethod
    def cues(self) -> list[Cue]: ...

    @property
    def caption(self) -> str:
        return self.title

    def records(self) -> list[dict[str, Any]]:
        return [row for cue in self.cues() for row in cue.records()]

    def charts(self) -> list[Chart]:
        title, cues = self.drawn()
        labels, groups = self.corpus.label_names, [cue.name for cue in cues] or ["none"]
        rows = [cue.table.cue_given_label for cue in cues] or [[None] * len(labels)]
        return [Intervals(title, "Share of the label's pairs (%)", groups, series(labels, rows))]

    def drawn(self) -> tuple[str, list[Cue]]:
        """The chart's title, and its cues."""
        return self.caption, self.cues()


class CueTablesView(CuesView[AnyShortcut]):
    """A few cues, each with a row for each label. The verdict is on the first."""

    header = "Cue"  # over the cues' names

    def definition(self) -> str:
        """For the tables' footnote: which pairs have the cue."""
        return ""

    def verdict(self) -> str:
        return self.cues()[0].verdict()

    def gist(self) -> Gist:
        return gist(self.cues()[0].table, {}, self.definition())

    def table(self) -> Table:
        rows = [
            ["" if place else cue.name, label, pairs, *with_cue]
            for cue in self.cues()
            for place, (label, pairs, _, *with_cue) in enumerate(cue.label_rows())
        ]
        headers = [self.header, "Label", "Pairs", "With cue", *_GIVEN]
        return Table(self.caption, headers, rows, text_columns=(0, 1), footnotes=self._key())

    def tables(self) -> list[Block]:
        headers, key = ["Label", "Pairs", "Share %", "With cue", *_GIVEN], self._key()
        return [
            Table(cue.caption, headers, cue.label_rows(), cue.verdict(), footnotes=key)
            for cue in self.cues()
        ]

    def _key(self) -> list[str]:
        return list(filter(None, [self.definition(), _GIVEN_KEY, terms.INTERVALS]))


def leaning(name: str, counts: Integers, totals: Integers, label: int, having: str) -> str:
    """One label's share of the pairs that have something, against its share of all."""
    return (
        f"Of the {count(counts.sum(), 'pair')} with {having}, "
        f"{percent(counts[label] / counts.sum())} are {name}, against "
        f"{percent(totals[label] / totals.sum())} of all pairs here."
    )


def row_for_each(caption: str, header: str, cues: Iterable[Cue], *notes: str) -> Table:
    """For many cues, such as words: only the label that each leans to."""

    def cells(table: CueTable) -> list[str]:
        if (label := table.favoured) is None:
            return [MISSING] * 4
        share = with_interval(table.label_given_cue[label])
        return [table.label_names[label], count(table.with_cue[label]), share, pvalue(table.test)]

    return Table(
        caption,
        [header, "Pairs", "Leans to", "With that label", "Share %", "p"],
        [[cue.name, count(cue.table.with_cue.sum()), *cells(cue.table)] for cue in cues],
        text_columns=(0, 2),
        footnotes=[*notes, _LEANS_KEY, terms.INTERVALS],
    )


def gist(table: CueTable | None, words: Mapping[str, str], definition: str) -> Gist:
    """`words` name the cue."""
    leans_to, share, test = MISSING, None, None
    if table and (label := table.favoured) is not None:
        leans_to, share, test = table.label_names[label], table.label_given_cue[label], table.test
    with_cue = count(table.with_cue.sum()) if table else MISSING
    return Gist(
        test,
        {**words, "Leans to": leans_to},
        {"With cue": with_cue, "Share %": with_interval(share), "p": pvalue(test)},
        f"{definition} The share is that label's among the pairs with the cue, and p tests whether "
        "their labels differ from those of the other pairs.".lstrip(),
    )


def series(names: Sequence[str], rows: Sequence[Sequence[Estimate | None]]) -> Series:
    """For a chart: the columns of these rows, by their names."""
    return {name: [row[column] for row in rows] for column, name in enumerate(names)}


def in_subset(subset: Subset, table: CueTable, having: str = "") -> Cue:
    if subset.top is None:
        return Cue(table, "All pairs", having, {"subset": "all"}, ", among all pairs")
    among = f", among the {count(subset.top, 'pair')} with the highest word overlap"
    if subset.is_nearly_all:
        among += f" ({percent(subset.top / len(subset.members))} of the corpus)"
    return Cue(table, f"Top {subset.top:,}", having, {"subset": f"top {subset.top}"}, among)
