"""The duplicates that cross from one part of a corpus to another."""

from collections.abc import Mapping

from bias_audit.render.blocks import Block, Hint, Paragraph, Table
from bias_audit.render.numbers import count
from bias_audit.reporting.crossing import Crossings

_MOST_ROWS = 20


def crossing_blocks(crossings: Crossings, names: Mapping[str, str]) -> list[Block]:
    """`names` says what each part is shown as."""
    if not crossings.rows:
        return [Paragraph("No pair is in more than one part.")]
    rows = [
        [names[row.part], names[row.also_in], count(row.pairs), count(row.other_label)]
        for row in crossings.rows[:_MOST_ROWS]
    ]
    reading = "Pairs are the same if they differ only in case, spacing or punctuation."
    hint = Hint(
        "`--pairs FILE` marks these pairs in its column in_other_part. `bias-audit leakage` also "
        "finds swapped pairs and near-duplicates."
    )
    if len(crossings.rows) > _MOST_ROWS:
        reading += f" {_MOST_ROWS} rows are shown; the JSON has all {len(crossings.rows):,}."
    headers = ["Part", "Also in", "Pairs", "With another label there"]
    caption = "Pairs that are in more than one part"
    return [Table(caption, headers, rows, reading, text_columns=(0, 1)), hint]
