"""A cue table, which crosses a yes or no with the labels, as sentences, tables and a chart."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from bias_audit.analyzers.cues import CueTable
from bias_audit.analyzers.ranking import Subset
from bias_audit.core.stats import Estimate, Test
from bias_audit.data.arrays import Integers
from bias_audit.render import terms
from bias_audit.render.blocks import Table
from bias_audit.render.charts import Intervals, Series
from bias_audit.render.numbers import (
    MISSING,
    cited,
    count,
    flat,
    flat_test,
    percent,
    pvalue,
    with_interval,
)

_GIVEN = ["P(cue | label) %", "P(label | cue) %"]
_GIVEN_KEY = (
    "P(cue | label) is the share of a label's pairs that have the cue, and P(label | cue) is that "
    "label's share of the pairs with the cue."
)


class Gist(NamedTuple):
    """What an audit found, as one row of a table: cells by their headers."""

    test: Test | None
    words: Mapping[str, str]
    numbers: Mapping[str, str]
    key: str  # what the columns mean

    @property
    def log10_pvalue(self) -> float:
        return self.test.log10_pvalue if self.test else 0


def reading(table: CueTable, having: str) -> str:
    """One sentence; `having` completes "pairs with ...", as in "an antonym"."""
    if not table.with_cue.any():
        return f"No pair here has {having}."
    if table.with_cue.sum() == table.labels.sum():
        return f"Every pair here has {having}, so there is nothing to compare with."
    with_cue = f"{count(table.with_cue.sum(), 'pair')} with {having}"
    if table.test is None or table.favoured is None:
        return f"All pairs here have one label, so the {with_cue} can give nothing away."
    if not table.test.significant:
        return f"There is no clear link with the label in the {with_cue} ({cited(table.test)})."
    sentence = leaning_to(table.favoured, table, having)
    return f"{sentence.removesuffix('.')} ({cited(table.test)})."


def leaning_to(label: int, table: CueTable, having: str) -> str:
    return leaning(table.label_names[label], table.with_cue, table.labels, label, having)


def leaning(name: str, counts: Integers, totals: Integers, label: int, having: str) -> str:
    """One label's share of the pairs that have something, against its share of all."""
    return (
        f"Of the {count(counts.sum(), 'pair')} with {having}, "
        f"{percent(counts[label] / counts.sum())} are {name}, against "
        f"{percent(totals[label] / totals.sum())} of all pairs here."
    )


def block(table: CueTable, caption: str, having: str, definition: str) -> Table:
    rows = []
    for label, name in enumerate(table.label_names):
        share, *given = map(with_interval, table.shares(label).values())
        rows.append([name, count(table.labels[label]), share, count(table.with_cue[label]), *given])
    headers = ["Label", "Pairs", "Share %", "With cue", *_GIVEN]
    return Table(caption, headers, rows, reading(table, having), footnotes=_key(definition))


def stacked(caption: str, header: str, tables: Mapping[str, CueTable], definition: str) -> Table:
    """Several cue tables as one, whose first column has their names."""
    rows = [
        [
            "" if label else name,
            label_name,
            count(table.labels[label]),
            count(table.with_cue[label]),
            with_interval(table.cue_given_label[label]),
            with_interval(table.label_given_cue[label]),
        ]
        for name, table in tables.items()
        for label, label_name in enumerate(table.label_names)
    ]
    headers = [header, "Label", "Pairs", "With cue", *_GIVEN]
    return Table(caption, headers, rows, text_columns=(0, 1), footnotes=_key(definition))


def _key(definition: str) -> list[str]:
    return list(filter(None, [definition, _GIVEN_KEY, terms.INTERVALS]))


def word_rows(
    caption: str, headers: Sequence[str], rows: Mapping[Any, CueTable], note: str
) -> Table:
    """A row for each word or phrase behind a cue. `headers` head the cells in each key."""

    def cells(table: CueTable) -> list[str]:
        pairs, label = count(table.with_cue.sum()), table.favoured
        if label is None:
            return [pairs, *[MISSING] * 4]
        share = with_interval(table.label_given_cue[label])
        with_label = count(table.with_cue[label])
        return [pairs, table.label_names[label], with_label, share, pvalue(table.test)]

    key = (
        "A row leans to the label that is most over-represented among its pairs. p tests whether "
        "their labels differ from those of the other pairs, and is not corrected for the number "
        "of rows."
    )
    return Table(
        caption,
        [*headers, "Pairs", "Leans to", "With that label", "Share %", "p"],
        [[*names, *cells(table)] for names, table in rows.items()],
        text_columns=(*range(len(headers)), len(headers) + 1),
        footnotes=list(filter(None, [note, key, terms.INTERVALS])),
    )


def gist(table: CueTable | None, words: Mapping[str, str] = {}, cue: str = "") -> Gist:
    """`words` name the cue, and `cue` is a sentence on it."""
    label = table and table.favoured
    leans_to, share, test = MISSING, None, None
    if table and isinstance(label, int):
        leans_to, share, test = table.label_names[label], table.label_given_cue[label], table.test
    with_cue = count(table.with_cue.sum()) if table else MISSING
    return Gist(
        test,
        {**words, "Leans to": leans_to},
        {"With cue": with_cue, "Share %": with_interval(share), "p": pvalue(test)},
        f"{cue} The share is that label's among the pairs with the cue, and p tests whether their "
        "labels differ from those of the other pairs.".lstrip(),
    )


def records(table: CueTable, **keys: Any) -> list[dict[str, Any]]:
    rows = []
    for label, name in enumerate(table.label_names):
        counts = {"pairs": int(table.labels[label]), "with_cue": int(table.with_cue[label])}
        row = {**keys, "label": name, **counts}
        for kind, share in table.shares(label).items():
            row |= flat(kind, share)
        rows.append(row | flat_test(table.test))
    return rows


def records_by_subset(tables: Iterable[tuple[Subset, CueTable]]) -> list[dict[str, Any]]:
    return [row for subset, table in tables for row in records(table, subset=subset_key(subset))]


def chart(title: str, tables: Mapping[str, CueTable]) -> Intervals:
    names = next(iter(tables.values())).label_names
    shares = series(names, [table.cue_given_label for table in tables.values()])
    return Intervals(title, "Share of the label's pairs (%)", list(tables), shares)


def series(label_names: Sequence[str], rows: Sequence[Sequence[Estimate | None]]) -> Series:
    """For a chart: each label's column of these rows."""
    return {name: [row[label] for row in rows] for label, name in enumerate(label_names)}


def subset_name(subset: Subset, ranked_by: str = "") -> str:
    """For a cell or an axis."""
    return "All pairs" if subset.top is None else f"Top {subset.top:,}{ranked_by}"


def subset_phrase(subset: Subset) -> str:
    """For a caption or a sentence."""
    if subset.top is None:
        return "all pairs"
    pairs = f"the {count(subset.top, 'pair')} with the highest word overlap"
    if subset.is_nearly_all:
        return f"{pairs} ({percent(subset.top / len(subset.members))} of the corpus)"
    return pairs


def subset_key(subset: Subset) -> str:
    """For a data table."""
    return "all" if subset.top is None else f"top {subset.top}"
