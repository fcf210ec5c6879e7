"""A cue table, which crosses a yes or no with the labels, as text, data and a chart."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from bias_audit.analyzers.cues import CueTable
from bias_audit.data.arrays import Integers
from bias_audit.render import terms
from bias_audit.render.blocks import Block, Table
from bias_audit.render.charts import Intervals
from bias_audit.render.numbers import (
    MISSING,
    cited,
    count,
    flat,
    flat_test,
    percent,
    plain,
    pvalue,
    with_interval,
)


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
    label = table.favoured
    sentence = leaning(table.label_names[label], table.with_cue, table.labels, label, having)
    return f"{sentence.removesuffix('.')} ({cited(table.test)})."


def leaning(name: str, counts: Integers, totals: Integers, label: int, having: str) -> str:
    """One label's share of the pairs that have something, against its share of all."""
    return (
        f"Of the {count(counts.sum(), 'pair')} with {having}, "
        f"{percent(counts[label] / counts.sum())} are {name}, against "
        f"{percent(totals[label] / totals.sum())} of all pairs here."
    )


def block(table: CueTable, caption: str, having: str) -> Table:
    headers = ["Label", "Pairs", "Share %", "With cue", "P(cue | label) %", "P(label | cue) %"]
    rows = []
    for label, name in enumerate(table.label_names):
        share, *given = map(with_interval, table.shares(label).values())
        rows.append([name, count(table.labels[label]), share, count(table.with_cue[label]), *given])
    return Table(caption, headers, rows, reading(table, having))


def with_key(tables: Sequence[Table], definition: str) -> list[Block]:
    """The first table also says what the cue is, and what the columns of all of them mean."""
    first, *others = tables
    key = (
        "P(cue | label) is the share of a label's pairs that have the cue, and P(label | cue) is "
        f"that label's share of the pairs with the cue. {terms.INTERVALS}"
    )
    reading = " ".join(filter(None, [first.reading, definition, key]))
    return [replace(first, reading=reading), *others]


def as_json(table: CueTable) -> dict[str, Any]:
    shares = {name: table.shares(label) for label, name in enumerate(table.label_names)}
    return {
        "pairs": int(table.labels.sum()),
        "labels": dict(zip(table.label_names, table.labels.tolist(), strict=True)),
        "with_cue": dict(zip(table.label_names, table.with_cue.tolist(), strict=True)),
        **{kind: {name: plain(shares[name][kind]) for name in shares} for kind in table.shares(0)},
        "test": plain(table.test),
    }


def records(table: CueTable, **keys: Any) -> list[dict[str, Any]]:
    rows = []
    for label, name in enumerate(table.label_names):
        counts = {"pairs": int(table.labels[label]), "with_cue": int(table.with_cue[label])}
        row = {**keys, "label": name, **counts}
        for kind, share in table.shares(label).items():
            row |= flat(kind, share)
        rows.append(row | flat_test(table.test))
    return rows


def chart(title: str, tables: Mapping[str, CueTable]) -> Intervals:
    names = next(iter(tables.values())).label_names
    series = {
        name: [table.cue_given_label[label] for table in tables.values()]
        for label, name in enumerate(names)
    }
    return Intervals(title, "Share of the label's pairs (%)", list(tables), series)


def word_row_json(table: CueTable) -> dict[str, Any]:
    whole = as_json(table)
    return {key: whole[key] for key in ("with_cue", "cue_given_label", "label_given_cue", "test")}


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
        f"{note} {key}",
        text_columns=(*range(len(headers)), len(headers) + 1),
    )
